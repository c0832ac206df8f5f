//! Finds the instruction that comes next.

use avrprof_isa::WordAddress;
use avrprof_isa::semantics::Control;

use crate::calls::TransferKind;
use crate::program::Slot;

/// Where control goes after an instruction.
pub enum Onward {
    Next,
    Jump(WordAddress),
    /// A step that the call stack is told of, to an address that is not yet wrapped.
    Transfer(TransferKind, WordAddress),
}

impl Onward {
    /// Counts a branch that is taken, in `slot` and in `cycles`.
    #[inline(always)]
    pub fn of(control: Control<u32>, slot: &mut Slot, cycles: &mut u64) -> Self {
        match control {
            Control::Conditional { condition, when } if condition == u32::from(when) => {
                take(slot, cycles);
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

/// Counts that the instruction in `slot` has taken its slower course.
#[inline(always)]
pub fn take(slot: &mut Slot, cycles: &mut u64) {
    slot.taken += 1;
    *cycles += u64::from(slot.taken_cycles);
}
