//! Finds avr-libc's `_exit` and `abort`, which end a run in ways that the processor cannot see.

use std::ops::Range;

use avrprof_image::Image;
use avrprof_isa::{CpuVersion, Flag, Flow, Instruction, Op, WordAddress};
use avrprof_sim::{Machine, Stop};

use crate::start_up::{code_from, start_up_code};

/// The functions named `abort`. That of avr-libc ends in `_exit`, so it is caught at its entry. A
/// program's own may do anything, and has aborted only once it halts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Aborts {
    functions: Vec<Range<WordAddress>>,
    /// The entry of avr-libc's, and each jump to itself in the others.
    pub breakpoints: Vec<WordAddress>,
}

impl Aborts {
    pub fn find(image: &Image) -> Self {
        let mut aborts = Self::default();
        let named = image.symbols().iter().filter(|symbol| symbol.name == "abort");
        for function in named.filter_map(|it| image.functions().starting_at(it.flash_address()?)) {
            let words = function.start.word()..function.end.word();
            if is_libc_abort(image, words.start) {
                aborts.breakpoints.push(words.start);
            }
            let code = code_from(image, words.start).take_while(|(at, _)| words.contains(at));
            let spins =
                code.filter(|&(at, it)| it.flow() == Flow::Jump && it.target(at) == Some(at));
            aborts.breakpoints.extend(spins.map(|(at, _)| at));
            aborts.functions.push(words);
        }
        aborts
    }

    /// The call of `abort`, if `stop` means that the program has aborted.
    pub fn caller(&self, machine: &mut Machine, stop: Stop) -> Option<WordAddress> {
        let here = match stop {
            Stop::Breakpoint if self.breakpoints.contains(&machine.pc) => machine.pc,
            Stop::Halt => machine.pc,
            Stop::Sleep => machine.pc.offset(-1),
            _ => return None,
        };
        let is_inside = |at: &WordAddress| self.functions.iter().any(|words| words.contains(at));
        let places = [here].into_iter().chain(machine.profiler.calls.stack().backtrace());
        let mut outward = places.skip_while(|at| !is_inside(at));
        outward.next().map(|inside| outward.next().unwrap_or(inside))
    }
}

/// avr-libc's `abort` loads a status, clears I and jumps to `exit`.
fn is_libc_abort(image: &Image, start: WordAddress) -> bool {
    let mut code = code_from(image, start).filter(|(_, it)| it.op != Op::Ldi);
    let (Some((_, first)), Some((at, second))) = (code.next(), code.next()) else { return false };
    let exits = ["_exit", "exit"].map(|name| symbol(image, name));
    (first.op, first.flag(), second.flow()) == (Op::Bclr, Flag::I, Flow::Jump)
        && image.target(&second, at).is_some_and(|target| exits.contains(&Some(target)))
}

pub(crate) fn find_exit(image: &Image) -> Option<WordAddress> {
    symbol(image, "_exit").or_else(|| after_main(image))
}

fn symbol(image: &Image, name: &str) -> Option<WordAddress> {
    let address = image.symbol(name)?.flash_address()?;
    // A label of that name inside some assembly function is not the library's.
    image.functions().starting_at(address).map(|function| function.start.word())
}

/// Without symbols: avr-libc's start-up code clears its zero register and SREG, and ends
/// `CALL main; JMP exit`.
fn after_main(image: &Image) -> Option<WordAddress> {
    let start_up: Vec<_> = start_up_code(image).collect();
    let clears_zero = [CpuVersion::AvrePlus, CpuVersion::Avrrc].map(|core| {
        let zero = core.convention().zero;
        Instruction { d: zero, r: zero, ..Instruction::new(Op::Eor) }
    });
    let pairs = start_up.array_windows();
    let mut rest = pairs.skip_while(|[(_, first), (_, second)]| {
        !clears_zero.contains(first) || second.op != Op::Out
    });
    let [_, (address, jump)] = rest.find(|[(_, first), (_, second)]| {
        (first.flow(), second.flow()) == (Flow::Call, Flow::Jump)
    })?;
    image.target(jump, *address)
}
