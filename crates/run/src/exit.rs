//! Finds avr-libc's `_exit` and `abort`, which end a run in ways that the processor cannot see.

use std::iter::successors;

use avrprof_image::Image;
use avrprof_isa::{Flow, Instruction, Op, Reg, WordAddress, decode};

/// More instructions than the start-up code has before it calls `main`.
const START_UP_LENGTH: usize = 200;

pub(crate) fn find_abort(image: &Image) -> Option<WordAddress> {
    symbol(image, "abort")
}

pub(crate) fn find_exit(image: &Image) -> Option<WordAddress> {
    symbol(image, "_exit").or_else(|| after_main(image))
}

fn symbol(image: &Image, name: &str) -> Option<WordAddress> {
    let address = image.symbol(name)?.flash_address()?;
    // A label of that name inside some assembly function is not the library's.
    image.functions().starting_at(address).map(|function| function.start.word())
}

/// Without symbols: avr-libc's start-up code clears r1 and SREG, and ends `CALL main; JMP exit`.
fn after_main(image: &Image) -> Option<WordAddress> {
    let at = |address: WordAddress| {
        Some((address, decode(image.word(address)?, image.word(address.offset(1)).unwrap_or(0))?))
    };
    let next =
        |(address, last): &(WordAddress, Instruction)| at(address.offset(last.words() as i32));
    let (reset, jump) = at(WordAddress(0))?;
    let start_up: Vec<_> =
        successors(at(jump.target(reset)?), next).take(START_UP_LENGTH).collect();

    let clears_r1 = Instruction { d: Reg::R1, r: Reg::R1, ..Instruction::new(Op::Eor) };
    let pairs = start_up.array_windows();
    let mut rest =
        pairs.skip_while(|[(_, first), (_, second)]| *first != clears_r1 || second.op != Op::Out);
    let [_, (address, jump)] = rest.find(|[(_, first), (_, second)]| {
        (first.flow(), second.flow()) == (Flow::Call, Flow::Jump)
    })?;
    jump.target(*address)
}
