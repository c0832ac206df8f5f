//! From code over values to instructions.
//!
//! [`evict`] decides which values wait in memory and when, [`slots`] where, [`lower`] writes those
//! loads and stores out, [`assign`] gives each value a register, and [`emit`] spells the result.

mod assign;
mod emit;
mod evict;
mod lifetimes;
mod lower;
mod slots;

pub use emit::{either, operate};
use lifetimes::Lifetimes;

use super::trace::{Code, Input, Kind, Step};
use crate::builder::{Asm, Reg, Y};

/// r0 to r29. Z stays on the result.
const REGISTERS: usize = 30;

/// Why code cannot be made to fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// This many values have no place in memory.
    Homeless(usize),
    /// X would have to move in the middle of a carry chain.
    SeekInChain,
}

/// Code that never has more values at hand than there are registers.
pub struct Fitted {
    code: Code,
    lifetimes: Lifetimes,
    pub stack_bytes: usize,
}

pub struct Allocated {
    pub asm: Asm,
    /// The registers of the values that the code yields.
    pub yielded: Vec<Reg>,
}

/// Adds loads and stores until `code` fits. Values wait in bytes of the result that are not yet
/// due, and on the stack if that is not enough.
pub fn fit(mut code: Code) -> Result<Fitted, Misfit> {
    let mut absences = evict::absences(&code);
    let mut homes = slots::place(&code, &absences);
    if homes.is_err() {
        point_at_stack(&mut code);
        absences = evict::absences(&code);
        homes = slots::place(&code, &absences);
    }
    let homes = homes?;
    let code = lower::lower(code, &absences, &homes)?;
    Ok(Fitted { lifetimes: Lifetimes::of(&code), code, stack_bytes: homes.stack_bytes })
}

/// Gives Y to the stack from its last load of an input to the end.
fn point_at_stack(code: &mut Code) {
    let last = code.steps.iter().rposition(|step| matches!(step.kind, Kind::Load(Input::Y, _)));
    if let Some(last) = last {
        let pointer = [code.value(Some(Y)), code.value(Some(Y.high()))];
        code.steps.insert(last + 1, Step::new(Kind::PointAtStack, &[], &pointer));
        code.steps.push(Step::new(Kind::Yield, &pointer, &[]));
    }
}

impl Fitted {
    fn cycles_without_moves(&self) -> u32 {
        let steps: u32 = self.code.steps.iter().map(|step| step.kind.cycles()).sum();
        steps + emit::stack_cycles(self.stack_bytes)
    }

    /// The cycles if every product that has to wait finds a free pair.
    pub fn least_cycles(&self) -> u32 {
        self.cycles_without_moves() + self.lifetimes.least_moves(&self.code)
    }

    /// The cycles of what [`allocate`](Self::allocate) gives.
    pub fn cycles(&self) -> u32 {
        self.cycles_without_moves() + assign::assign(&self.code, &self.lifetimes).moves
    }

    pub fn allocate(&self) -> Allocated {
        let assignment = assign::assign(&self.code, &self.lifetimes);
        emit::emit(self, &assignment.decisions)
    }
}
