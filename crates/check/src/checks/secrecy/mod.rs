//! Tracks secrecy bit by bit, by running the shared semantics on [`Bits`] beside the machine.
//!
//! The machine keeps the values and this keeps which of their bits are secret.

mod bits;
mod shadow;

use std::collections::BTreeMap;

use avrprof_isa::semantics::{self, Control};
use avrprof_isa::{Flow, Instruction, Op, WordAddress};
use avrprof_sim::Machine;
use bits::Sources;
use shadow::{Secrecy, Shadow, Step};

use crate::layout::Slot;
use crate::plan::Plan;
use crate::runner::Probe;

/// What a secret decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leak {
    Branch,
    Skip,
    Jump,
    /// In internal RAM or flash, where every access takes the same time.
    Address,
    /// In I/O or external RAM, where it may not.
    OuterAddress,
}

impl Leak {
    pub fn takes_time(self) -> bool {
        self != Self::Address
    }

    /// Goes between the instruction and the arguments in a message.
    pub fn deed(self) -> &'static str {
        match self {
            Self::Branch => "branches on a secret from",
            Self::Skip => "skips on a secret from",
            Self::Jump => "goes to a secret address from",
            Self::Address => "uses a secret address, at no cost in time, from",
            Self::OuterAddress => "uses a secret address outside internal RAM, from",
        }
    }
}

pub type Leaks = BTreeMap<(WordAddress, Leak), Sources>;

pub struct Tracker {
    shadow: Shadow,
    pub leaks: Leaks,
}

impl Tracker {
    pub fn new(plan: &Plan) -> Self {
        let mut shadow = Shadow::new(plan.layout.last.index() + 1);
        for (index, argument) in plan.arguments.iter().enumerate().filter(|(_, a)| a.is_secret()) {
            let bytes = match plan.layout.slots[index] {
                _ if argument.is_pointer() => &mut shadow.memory[plan.layout.buffer(index)],
                Slot::Register(first) => &mut shadow.cells[first..],
                Slot::Stack(first) => &mut shadow.memory[first..],
            };
            bytes[..argument.bytes()].fill(Secrecy { bits: 0xff, sources: 1 << index });
        }
        Self { shadow, leaks: Leaks::new() }
    }
}

impl Probe for Tracker {
    fn step(&mut self, machine: &mut Machine, instruction: &Instruction) {
        let mut step = Step::new(machine, instruction, &mut self.shadow);
        let steering = match semantics::execute(&mut step, instruction) {
            Control::Conditional { condition, .. } if instruction.flow() == Flow::Skip => {
                Some((Leak::Skip, condition.sources))
            }
            Control::Conditional { condition, .. } => Some((Leak::Branch, condition.sources)),
            // No instruction pushed a handler's return address, so its shadow is stale.
            Control::ReturnTo(_) if instruction.op == Op::Reti => None,
            Control::JumpTo(to) | Control::CallTo(to) | Control::ReturnTo(to) => {
                Some((Leak::Jump, to.sources))
            }
            Control::Next | Control::Jump | Control::Call => None,
        };
        let steering = steering.filter(|&(_, sources)| sources != 0);
        for (leak, sources) in [steering, step.secret_address].into_iter().flatten() {
            *self.leaks.entry((machine.pc, leak)).or_default() |= sources;
        }
    }
}
