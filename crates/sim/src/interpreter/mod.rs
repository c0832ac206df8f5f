//! The semantics on plain values, in two cores: one for any instruction, and a quicker one for the
//! many that need only registers and plain RAM.

mod general;
mod plain;

use avrprof_isa::WordAddress;

use crate::Machine;
use crate::calls::TransferKind;
use crate::program::{Marks, Slot};
use avrprof_isa::semantics::Control;

/// Where control goes after an instruction.
enum Onward {
    Next,
    Jump(WordAddress),
    /// A step that the call stack is told of, to an address that is not yet wrapped.
    Transfer(TransferKind, WordAddress),
}

impl Onward {
    /// Counts a branch that is taken, in `slot` and in `cycles`.
    #[inline(always)]
    fn of(control: Control<u32>, slot: &mut Slot, cycles: &mut u64) -> Self {
        match control {
            Control::Conditional { condition, when } if condition == u32::from(when) => {
                slot.taken += 1;
                *cycles += u64::from(slot.taken_cycles);
                Self::Jump(slot.target)
            }
            Control::Next | Control::Conditional { .. } => Self::Next,
            Control::Jump => Self::Jump(slot.target),
            Control::JumpTo(to) => Self::Transfer(TransferKind::Jump, WordAddress(to)),
            Control::Call => Self::Transfer(TransferKind::Call, slot.target),
            Control::CallTo(to) => Self::Transfer(TransferKind::Call, WordAddress(to)),
            Control::ReturnTo(to) => Self::Transfer(TransferKind::Return, WordAddress(to)),
        }
    }
}

impl Machine {
    /// Runs at least one instruction, and goes on until the cycle `pause`, a stop, or an
    /// instruction at which the accelerator or a breakpoint is waiting.
    pub(crate) fn interpret(&mut self) {
        loop {
            self.step();
            self.interpret_plain();
            let marks = Marks::MAY_STOP.union(Marks::ACCELERATED);
            // A direct call may return to beyond the program.
            let waiting =
                self.program.slot(self.pc).is_none_or(|slot| slot.marks.intersects(marks));
            if waiting || self.cycles >= self.pause {
                break;
            }
        }
    }
}
