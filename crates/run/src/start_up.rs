//! Reads from a program's start-up code where its stack begins.

use avrprof_image::Image;
use avrprof_isa::{DataAddress, Flow, Instruction, Op, WordAddress, decode, port};
use avrprof_sim::Config;

use crate::Error;

/// More instructions than the start-up code has before it calls `main`.
const START_UP_LENGTH: usize = 200;

/// The instructions from `start` on, in the order in which they lie in flash.
pub(crate) fn code_from(
    image: &Image,
    start: WordAddress,
) -> impl Iterator<Item = (WordAddress, Instruction)> {
    let at = |address: WordAddress| {
        Some((address, decode(image.word(address)?, image.word(address.offset(1)).unwrap_or(0))?))
    };
    std::iter::successors(at(start), move |(address, last)| at(address.offset(last.words() as i32)))
}

/// The first instructions that run after the reset vector's jump, if it has one.
pub(crate) fn start_up_code(image: &Image) -> impl Iterator<Item = (WordAddress, Instruction)> {
    let jump = code_from(image, WordAddress(0)).next().filter(|(_, it)| it.flow() == Flow::Jump);
    let start = jump.and_then(|(reset, jump)| image.target(&jump, reset));
    code_from(image, start.unwrap_or_default()).take(START_UP_LENGTH)
}

/// The constant that the start-up code has put in SP when it first branches, jumps or calls.
pub(crate) fn initial_sp(image: &Image) -> Option<DataAddress> {
    let (mut constants, mut sp) = ([None; 32], [None; 2]);
    for (_, it) in start_up_code(image).take_while(|(_, it)| it.flow() == Flow::Next) {
        match (it.op, it.k as u8) {
            (Op::Out, port::SPL) => sp[0] = constants[it.r.index()],
            (Op::Out, port::SPH) => sp[1] = constants[it.r.index()],
            (op, _) => constants[it.d.index()] = (op == Op::Ldi).then_some(it.k as u8),
        }
    }
    Some(DataAddress(u16::from_le_bytes([sp[0]?, sp[1]?])))
}

/// The machine guards static data only from a stack that lies above it, since the stacks of threads
/// are static data themselves. So the first stack must not start inside it.
pub(crate) fn check_stack(image: &Image, config: &Config) -> Result<(), Error> {
    let sp = initial_sp(image).unwrap_or(DataAddress(config.reset_sp()));
    let data = image.static_data().find(|data| data.contains(&sp));
    let Some(data) = data.filter(|_| config.checks_stack) else { return Ok(()) };
    let (name, ram_end) = (image.name(), *config.ram().end());
    let last = DataAddress(data.end.0 - 1);
    let remedy = match last < ram_end {
        true => format!("link it with `-Wl,--defsym=__stack={ram_end}`, the end of RAM"),
        false => "make room for a stack with `--ram`".to_owned(),
    };
    let message =
        format!("the stack of {name} starts at {sp}, inside its static data, which ends at {last}");
    Err(Error::new(message).help(format!("{remedy}; if it is meant to, add `--no-stack-check`")))
}
