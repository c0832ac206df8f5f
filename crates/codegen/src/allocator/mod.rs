//! The register allocator, which takes code over values to instructions.
//!
//! It works in five passes. `evict` chooses which values to spill and when, and `slots` chooses where.
//! `lower` writes those loads and stores out. `assign` gives each value a register, with the help of
//! `lifetimes`, and `emit` writes the instructions.

mod assign;
mod emit;
mod error;
mod evict;
mod lifetimes;
mod lower;
mod slots;

pub use error::AllocationError;
use lifetimes::Lifetimes;

use crate::builder::{Asm, Cost, CpuVersion, Reg, Y};
use crate::ir::{Code, Operation, Step};

/// The steps that a conditional branch is sure to span, with a move before every other one.
const MOST_STEPS_IN_BRANCH: usize = 40;

/// Code that never needs more registers than there are.
pub struct Fitted {
    code: Code,
    lifetimes: Lifetimes,
    pub stack_bytes: usize,
}

pub struct Allocated {
    pub asm: Asm,
    /// The moves between registers that it has added, on one side of each fork.
    moves: u32,
    /// The registers of the values that the code yields.
    pub yielded: Vec<Reg>,
}

/// Adds loads and stores until `code` fits. Values wait in bytes of the result that are not yet
/// due, and on the stack if that is not enough.
pub fn fit(mut code: Code) -> Result<Fitted, AllocationError> {
    let mut spills = evict::spills(&code);
    let mut placed = slots::place(&code, &spills);
    if placed.is_err() {
        point_at_stack(&mut code);
        spills = evict::spills(&code);
        placed = slots::place(&code, &spills);
    }
    let placed = placed?;
    let code = lower::lower(code, &spills, &placed)?;
    let on_t =
        |step: &Step| matches!(step.operation, Operation::Fork { .. }) && step.reads[0].is_none();
    if forks(&code).any(|steps| on_t(&steps[0]) && steps.len() > MOST_STEPS_IN_BRANCH) {
        return Err(AllocationError::LongFork);
    }
    Ok(Fitted { lifetimes: Lifetimes::of(&code), code, stack_bytes: placed.stack_bytes })
}

/// The steps from each fork to its join.
fn forks(code: &Code) -> impl Iterator<Item = &[Step]> {
    code.steps.split(|step| step.operation == Operation::Join).filter_map(|steps| {
        let start =
            steps.iter().position(|step| matches!(step.operation, Operation::Fork { .. }))?;
        Some(&steps[start..])
    })
}

/// Gives Y to the stack from its last load of an input to the end.
fn point_at_stack(code: &mut Code) {
    if let Some((last, _)) = code.last_load_through_y() {
        let pointer = [code.value(Some(Y)), code.value(Some(Y.high()))];
        code.steps.insert(last + 1, Step::new(Operation::PointAtStack, &[], &pointer));
        code.steps.push(Step::new(Operation::Yield, &pointer, &[]));
    }
}

impl Fitted {
    /// A bound that is quick to find: it holds if every product that has to wait finds a free pair.
    pub fn least_cost(&self, core: CpuVersion) -> Cost {
        let second_sides = forks(&self.code).flat_map(|steps| &steps[1..]);
        let words: u32 = self.code.steps.iter().chain(second_sides).map(Step::words).sum();
        let moves = self.lifetimes.least_moves(&self.code);
        let stack = emit::stack_cost(core, self.stack_bytes);
        Cost { cycles: self.cycles(core) + moves, bytes: 2 * (words + moves) + stack.bytes }
    }

    /// The exact cost of what [`Fitted::allocate`] gave. Its cycles count one side of each fork.
    pub fn cost(&self, core: CpuVersion, allocated: &Allocated) -> Cost {
        Cost { cycles: self.cycles(core) + allocated.moves, ..allocated.asm.cost(core) }
    }

    /// Without the moves between registers.
    fn cycles(&self, core: CpuVersion) -> u32 {
        let steps: u32 = self.code.steps.iter().map(|step| step.cycles(core.timing())).sum();
        steps + emit::stack_cost(core, self.stack_bytes).cycles
    }

    pub fn allocate(&self) -> Allocated {
        let assignment = assign::assign(&self.code, &self.lifetimes);
        let (asm, yielded) =
            emit::emit(&self.code, &self.lifetimes, self.stack_bytes, &assignment.decisions);
        Allocated { asm, moves: assignment.moves, yielded }
    }
}
