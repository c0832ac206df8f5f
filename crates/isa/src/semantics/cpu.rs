//! The state on which the semantics act.

use super::cell::Cell;
use super::des::DesOperands;
use super::domain::Domain;
use crate::address::DataAddress;
use crate::core::Core;
use crate::register::{Flag, Reg};

/// What an instruction asks of the machine around the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// I has been written, so an interrupt may be due after one more instruction.
    InterruptsMayOpen,
    Sleep,
    Break,
    RestartWatchdog,
    WriteFlash,
    /// `RETI` on a core with an interrupt controller, which ends the highest level that runs.
    ReturnFromInterrupt,
}

/// Where control goes after an instruction. Direct targets are the caller's to work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control<V> {
    Next,
    /// Takes the branch or the skip if the bit `condition` equals `when`.
    Conditional {
        condition: V,
        when: bool,
    },
    Jump,
    JumpTo(V),
    /// The return address has been pushed.
    Call,
    CallTo(V),
    ReturnTo(V),
}

/// Registers and memory that hold the values of a [`Domain`].
pub trait Cpu: Domain {
    fn core(&self) -> &Core;
    /// The word address of the instruction after this one.
    fn return_address(&self) -> u32;

    fn get(&mut self, cell: Cell) -> Self::Value;
    /// `value` has at most [`Cell::bits`] bits.
    fn set(&mut self, cell: Cell, value: Self::Value);
    /// Sets `flag` to bit `index` of `value`.
    #[inline(always)]
    fn set_flag_from(&mut self, flag: Flag, value: Self::Value, index: u32) {
        let bit = self.field(value, index, 1);
        self.set(Cell::Flag(flag), bit);
    }
    /// Reads through a pointer. It may reach a cell, which [`super::load_direct`] would resolve.
    fn load(&mut self, address: Self::Value) -> Self::Value;
    fn store(&mut self, address: Self::Value, value: Self::Value);
    /// Reads a known address that is no cell: RAM or a peripheral.
    fn load_address(&mut self, address: DataAddress) -> Self::Value;
    fn store_address(&mut self, address: DataAddress, value: Self::Value);
    fn load_flash(&mut self, address: Self::Value) -> Self::Value;
    fn store_port_bit(&mut self, port: DataAddress, bit: u8, set: bool);
    /// Is told that a push has taken SP down to `_sp`.
    fn grow_stack(&mut self, _sp: Self::Value) {}
    /// A write to the port `_half`, which is SPL or SPH, makes SP `sp`.
    fn write_stack_pointer(&mut self, sp: Self::Value, _half: u8) {
        self.set(Cell::StackPointer, sp);
    }
    /// Is told that `_page` is the third byte of the data address that comes next. No memory is
    /// modelled where that is other than 0.
    fn select_page(&mut self, _cell: Cell, _page: Self::Value) {}
    /// The block after [`super::des_round`], which no few operations of a domain could state.
    fn des_round(&mut self, operands: DesOperands<Self::Value>) -> [Self::Value; 8];
    fn signal(&mut self, signal: Signal);
}

/// Shorthands on the primitives.
pub(super) trait CpuExt: Cpu {
    #[inline(always)]
    fn register(&mut self, register: Reg) -> Self::Value {
        self.get(Cell::Register(register))
    }

    #[inline(always)]
    fn set_register(&mut self, register: Reg, value: Self::Value) {
        self.set(Cell::Register(register), value);
    }

    #[inline(always)]
    fn pair(&mut self, low: Reg) -> Self::Value {
        let (low, high) = (self.register(low), self.register(low.high()));
        self.join(low, 8, high)
    }

    #[inline(always)]
    fn set_pair(&mut self, low: Reg, word: Self::Value) {
        let bytes = [self.byte(word, 0), self.byte(word, 1)];
        self.set_register(low, bytes[0]);
        self.set_register(low.high(), bytes[1]);
    }

    #[inline(always)]
    fn flag(&mut self, flag: Flag) -> Self::Value {
        self.get(Cell::Flag(flag))
    }

    #[inline(always)]
    fn set_flag(&mut self, flag: Flag, bit: Self::Value) {
        self.set(Cell::Flag(flag), bit);
    }

    #[inline(always)]
    fn bit(&mut self, value: Self::Value, index: u32) -> Self::Value {
        self.field(value, index, 1)
    }

    #[inline(always)]
    fn byte(&mut self, value: Self::Value, index: u32) -> Self::Value {
        self.field(value, 8 * index, 8)
    }

    #[inline(always)]
    fn mask(&mut self, value: Self::Value, mask: u32) -> Self::Value {
        let mask = self.constant(mask);
        self.and(value, mask)
    }
}

impl<C: Cpu> CpuExt for C {}
