//! What each instruction does, stated once against [`Core`].
//!
//! A core of plain values is the interpreter, one that records expressions is the JIT's front
//! end, and one whose values carry secrecy is the constant-time check.

mod alu;
mod execute;
mod memory;

use avrprof_isa::{DataAddress, Flag, Reg};

pub use execute::execute;
pub use memory::{load_direct, push_return_address, store_direct};

use crate::Config;

/// A piece of the processor's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Register(Reg),
    Flag(Flag),
    StackPointer,
    Rampz,
    Eind,
    /// That of the what-if multiply-accumulate unit.
    Accumulator,
}

impl Cell {
    pub const COUNT: usize = 44;

    /// A number below [`Cell::COUNT`], for tables with an entry for each cell.
    pub const fn index(self) -> usize {
        match self {
            Self::Register(register) => register.index(),
            Self::Flag(flag) => 32 + flag as usize,
            Self::StackPointer => 40,
            Self::Rampz => 41,
            Self::Eind => 42,
            Self::Accumulator => 43,
        }
    }

    pub const fn bits(self) -> u32 {
        match self {
            Self::Flag(_) => 1,
            Self::Register(_) | Self::Rampz | Self::Eind => 8,
            Self::StackPointer => 16,
            Self::Accumulator => 32,
        }
    }
}

/// What an instruction asks of the machine around the processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// I has been written, so an interrupt may be due after one more instruction.
    InterruptsMayOpen,
    Sleep,
    Break,
    RestartWatchdog,
    WriteFlash,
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

/// The primitive operations. A value is an unsigned number of up to 32 bits, and a bit is 0 or 1.
pub trait Core {
    type Value: Copy;

    fn config(&self) -> &Config;
    /// The word address of the instruction after this one.
    fn return_address(&self) -> u32;

    fn constant(&mut self, value: u32) -> Self::Value;
    fn and(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn or(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn xor(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// Two bytes and a bit: their sum's byte, and the carry.
    fn add(&mut self, a: Self::Value, b: Self::Value, carry: Self::Value) -> [Self::Value; 2];
    /// `a - b - borrow`: its byte, and the borrow.
    fn subtract(&mut self, a: Self::Value, b: Self::Value, borrow: Self::Value)
    -> [Self::Value; 2];
    /// The product of two values of up to 16 bits.
    fn multiply(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// `word + delta`, modulo 2^16.
    fn offset(&mut self, word: Self::Value, delta: i32) -> Self::Value;
    /// `width` bits of `value`, from bit `shift` up.
    fn field(&mut self, value: Self::Value, shift: u32, width: u32) -> Self::Value;
    /// `low | high << width`, where `low` has at most `width` bits.
    fn join(&mut self, low: Self::Value, width: u32, high: Self::Value) -> Self::Value;
    fn is_zero(&mut self, value: Self::Value) -> Self::Value;

    fn get(&mut self, cell: Cell) -> Self::Value;
    /// `value` has at most [`Cell::bits`] bits.
    fn set(&mut self, cell: Cell, value: Self::Value);
    /// Sets `flag` to bit `index` of `value`.
    #[inline(always)]
    fn set_flag_from(&mut self, flag: Flag, value: Self::Value, index: u32) {
        let bit = self.field(value, index, 1);
        self.set(Cell::Flag(flag), bit);
    }
    /// Reads through a pointer. It may reach a cell, which [`load_direct`] would resolve.
    fn load(&mut self, address: Self::Value) -> Self::Value;
    fn store(&mut self, address: Self::Value, value: Self::Value);
    /// Reads a known address that is no cell: RAM or a peripheral.
    fn load_address(&mut self, address: DataAddress) -> Self::Value;
    fn store_address(&mut self, address: DataAddress, value: Self::Value);
    fn load_flash(&mut self, address: Self::Value) -> Self::Value;
    fn store_port_bit(&mut self, port: DataAddress, bit: u8, set: bool);
    /// A push has taken SP down to `sp`.
    fn grow_stack(&mut self, sp: Self::Value);
    /// A write to SPL or SPH makes SP `sp`.
    fn write_stack_pointer(&mut self, sp: Self::Value);
    fn signal(&mut self, signal: Signal);
}

/// Shorthands on the primitives.
trait CoreExt: Core {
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

impl<C: Core> CoreExt for C {}
