//! The secrecy of every register, flag and byte of memory, as a core for the shared semantics.

use avrprof_isa::semantics::{self, Cell, Cpu, Domain, Signal};
use avrprof_isa::{Core, DataAddress, Instruction, Op};
use avrprof_sim::Machine;

use super::Leak;
use super::bits::{Bits, Sources};

#[derive(Clone, Copy, Default)]
pub struct Secrecy {
    pub bits: u32,
    pub sources: Sources,
}

pub struct Shadow {
    /// By [`Cell::index`].
    pub cells: [Secrecy; Cell::COUNT],
    /// By address. What lies beyond is public until it is written.
    pub memory: Vec<Secrecy>,
}

impl Shadow {
    pub fn new(addresses: usize) -> Self {
        Self { cells: [Secrecy::default(); _], memory: vec![Secrecy::default(); addresses] }
    }
}

/// One instruction, which the machine has not executed yet.
pub struct Step<'a> {
    machine: &'a Machine,
    shadow: &'a mut Shadow,
    /// The operation, if both its operands are one register, and so equal even where secret.
    on_itself: Option<Op>,
    /// A call moves SP more than once.
    sp: u32,
    pub secret_address: Option<(Leak, Sources)>,
}

impl<'a> Step<'a> {
    #[inline(always)]
    pub fn new(machine: &'a Machine, instruction: &Instruction, shadow: &'a mut Shadow) -> Self {
        let on_itself = (instruction.d == instruction.r).then_some(instruction.op);
        Self { machine, shadow, on_itself, sp: machine.state.sp.into(), secret_address: None }
    }

    /// Whatever goes through a secret address is secret.
    #[inline(always)]
    fn through(&mut self, address: Bits, is_internal: bool, byte: Bits) -> Bits {
        if address.secret == 0 {
            return byte;
        }
        let leak = if is_internal { Leak::Address } else { Leak::OuterAddress };
        self.secret_address = Some((leak, address.sources));
        Bits::new(byte.value, 0xff, byte.sources | address.sources)
    }

    /// Indexing the registers through the data space is an old trick, and takes constant time.
    #[inline(always)]
    fn is_internal(&self, address: DataAddress) -> bool {
        self.machine.config().ram().contains(&address) || address.0 < 32
    }

    #[inline(never)]
    fn load_anywhere(&mut self, address: DataAddress) -> Bits {
        semantics::load_direct(self, address)
    }

    #[inline(never)]
    fn store_anywhere(&mut self, address: DataAddress, value: Bits) {
        semantics::store_direct(self, address, value);
    }
}

impl Domain for Step<'_> {
    type Value = Bits;

    #[inline(always)]
    fn constant(&mut self, value: u32) -> Bits {
        Bits::public(value)
    }

    #[inline(always)]
    fn and(&mut self, a: Bits, b: Bits) -> Bits {
        a.and(b)
    }

    #[inline(always)]
    fn or(&mut self, a: Bits, b: Bits) -> Bits {
        a.or(b)
    }

    #[inline(always)]
    fn xor(&mut self, a: Bits, b: Bits) -> Bits {
        a.xor(b)
    }

    #[inline(always)]
    fn add(&mut self, a: Bits, b: Bits, carry: Bits) -> [Bits; 2] {
        // `LSL` and `ROL` only move bits.
        let is_shift = matches!(self.on_itself, Some(Op::Add | Op::Adc));
        let sum = if is_shift { carry.join(1, a) } else { a.sum(b, carry) };
        [sum.field(0, 8), sum.field(8, 1)]
    }

    #[inline(always)]
    fn subtract(&mut self, a: Bits, b: Bits, borrow: Bits) -> [Bits; 2] {
        let difference = a.difference(b, borrow);
        [difference.field(0, 8), difference.field(8, 1)]
    }

    #[inline(always)]
    fn multiply(&mut self, a: Bits, b: Bits) -> Bits {
        a.product(b)
    }

    #[inline(always)]
    fn offset(&mut self, word: Bits, delta: i32) -> Bits {
        word.sum(Bits::public(delta as u32 & 0xffff), Bits::public(0)).field(0, 16)
    }

    #[inline(always)]
    fn field(&mut self, value: Bits, shift: u32, width: u32) -> Bits {
        value.field(shift, width)
    }

    #[inline(always)]
    fn join(&mut self, low: Bits, width: u32, high: Bits) -> Bits {
        low.join(width, high)
    }

    #[inline(always)]
    fn is_zero(&mut self, value: Bits) -> Bits {
        value.is_zero()
    }
}

impl Cpu for Step<'_> {
    fn core(&self) -> &Core {
        self.machine.core()
    }

    fn return_address(&self) -> u32 {
        0
    }

    #[inline(always)]
    fn get(&mut self, cell: Cell) -> Bits {
        let value = if cell == Cell::StackPointer { self.sp } else { self.machine.state.get(cell) };
        let is_compared_with_itself = matches!(self.on_itself, Some(Op::Cp | Op::Cpc | Op::Cpse));
        if is_compared_with_itself && matches!(cell, Cell::Register(_)) {
            return Bits::public(value);
        }
        let Secrecy { bits, sources } = self.shadow.cells[cell.index()];
        Bits { value, secret: bits, sources }
    }

    #[inline(always)]
    fn set(&mut self, cell: Cell, value: Bits) {
        if cell == Cell::StackPointer {
            self.sp = value.value;
        }
        self.shadow.cells[cell.index()] = Secrecy { bits: value.secret, sources: value.sources };
    }

    #[inline(always)]
    fn load(&mut self, address: Bits) -> Bits {
        let at = DataAddress(address.value as u16);
        let byte = self.load_anywhere(at);
        self.through(address, self.is_internal(at), byte)
    }

    #[inline(always)]
    fn store(&mut self, address: Bits, value: Bits) {
        let at = DataAddress(address.value as u16);
        let byte = self.through(address, self.is_internal(at), value);
        self.store_anywhere(at, byte);
    }

    fn load_address(&mut self, address: DataAddress) -> Bits {
        let secrecy = self.shadow.memory.get(address.index()).copied().unwrap_or_default();
        Bits::new(self.machine.state.data[address.index()].into(), secrecy.bits, secrecy.sources)
    }

    fn store_address(&mut self, address: DataAddress, value: Bits) {
        let memory = &mut self.shadow.memory;
        memory.resize(memory.len().max(address.index() + 1), Secrecy::default());
        memory[address.index()] = Secrecy { bits: value.secret, sources: value.sources };
    }

    fn load_flash(&mut self, address: Bits) -> Bits {
        let byte = Bits::public(self.machine.program.flash.byte(address.value).into());
        self.through(address, true, byte)
    }

    fn store_port_bit(&mut self, port: DataAddress, bit: u8, _set: bool) {
        self.shadow.memory[port.index()].bits &= !(1 << bit);
    }

    fn signal(&mut self, _signal: Signal) {}
}
