//! The edges of the control-flow graph, as the machine code alone gives them.

use avrprof_isa::{Flow, Instruction, WordAddress};
use avrprof_sim::Flash;

/// Where control can go after one instruction.
#[derive(Clone, Copy)]
pub struct Edges {
    /// The instruction after it, if control goes on there or a call returns there.
    pub next: Option<WordAddress>,
    /// Where a branch, a skip or a direct jump goes.
    pub taken: Option<WordAddress>,
    /// Where a direct call goes.
    pub callee: Option<WordAddress>,
}

impl Edges {
    pub fn of(flash: &Flash, address: WordAddress, instruction: &Instruction) -> Self {
        let next = flash.wrap(address.offset(instruction.words() as i32));
        let target = instruction.target(address).map(|target| flash.wrap(target));
        let (next, taken, callee) = match instruction.flow() {
            Flow::Call if !instruction.reserves_stack() => (Some(next), None, target),
            Flow::Next | Flow::Call => (Some(next), None, None),
            Flow::Branch => (Some(next), target, None),
            Flow::Skip => {
                let skipped = flash.instruction(next).map_or(1, |skipped| skipped.words());
                (Some(next), Some(flash.wrap(next.offset(skipped as i32))), None)
            }
            Flow::Jump => (None, target, None),
            Flow::Return => (None, None, None),
        };
        Self { next, taken, callee }
    }
}
