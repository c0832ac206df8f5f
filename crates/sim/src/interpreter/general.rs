//! One instruction, whatever it does.

use avrprof_isa::{Core, DataAddress, WordAddress};

use super::Onward;
use crate::calls::TransferKind;
use crate::program::{Marks, Slot};
use crate::{Access, Fault, FaultKind, Machine, Stop};
use avrprof_isa::semantics::{self, Cell, Concrete, Cpu, Signal};

/// The machine during an instruction: `pc` is on it, and `cycles` at its end.
struct General<'a> {
    machine: &'a mut Machine,
    next: WordAddress,
}

impl Machine {
    /// Runs one instruction, whatever its marks.
    pub(crate) fn step(&mut self) {
        let from = self.pc;
        let slot = match self.program.fetch(from) {
            Ok(slot) => slot,
            Err(kind @ FaultKind::EmptyFlash { .. }) => {
                let address = self.calls.stack().source_of_jump_to(from).unwrap_or(from);
                return self.stop(Stop::Fault(Fault { address, kind }));
            }
            Err(kind) => return self.fault(kind),
        };
        let (to, jumped) = if slot.marks.intersects(Marks::REQUEST) {
            let Some(next) = self.serve(&slot.instruction) else { return };
            (next, true)
        } else {
            self.execute(&slot)
        };
        self.pc = self.program.flash.wrap(to);
        // A function whose last instruction ends the run does not run into the next.
        if slot.marks.intersects(Marks::leaves(jumped)) && self.stopping != Some(Stop::Sleep) {
            self.transfer(TransferKind::Jump, from, self.pc);
        }
        if jumped && slot.marks.intersects(Marks::JUMPS_TO_ITSELF) {
            self.spin(&slot);
        }
    }

    /// Returns where control goes, and whether that is by a jump.
    fn execute(&mut self, slot: &Slot) -> (WordAddress, bool) {
        let (from, next) = (self.pc, self.pc.offset(slot.words.into()));
        self.program.slots[from.index()].count += 1;
        self.cycles += u64::from(slot.cycles);
        let control = semantics::execute(&mut General { machine: self, next }, &slot.instruction);
        match Onward::of(control, &mut self.program.slots[from.index()], &mut self.cycles) {
            Onward::Next => (next, false),
            Onward::Jump(to) => (to, true),
            Onward::Transfer(kind, to) => {
                self.transfer(kind, from, self.program.flash.wrap(to));
                (to, true)
            }
        }
    }

    fn cpu(&mut self) -> General<'_> {
        General { next: self.pc, machine: self }
    }

    /// Pushes `address` as a call does.
    pub(crate) fn push_return_address(&mut self, address: WordAddress) {
        semantics::push_return_address(&mut General { machine: self, next: address });
    }

    /// Reads through a pointer, which may reach one of the processor's own registers.
    fn load(&mut self, address: DataAddress) -> u32 {
        semantics::load_direct(&mut self.cpu(), address)
    }

    pub(crate) fn store(&mut self, address: DataAddress, value: u32) {
        semantics::store_direct(&mut self.cpu(), address, value);
    }
}

impl Concrete for General<'_> {}

impl Cpu for General<'_> {
    fn core(&self) -> &Core {
        self.machine.core()
    }

    fn return_address(&self) -> u32 {
        self.machine.program.flash.wrap(self.next).0
    }

    fn get(&mut self, cell: Cell) -> u32 {
        self.machine.state.get(cell)
    }

    fn set(&mut self, cell: Cell, value: u32) {
        self.machine.state.set(cell, value);
    }

    fn load(&mut self, address: u32) -> u32 {
        self.machine.load(DataAddress(address as u16))
    }

    fn store(&mut self, address: u32, value: u32) {
        self.machine.store(DataAddress(address as u16), value);
    }

    fn load_address(&mut self, address: DataAddress) -> u32 {
        if self.machine.state.is_plain(address, Access::Read) {
            self.machine.state.data[address.index()].into()
        } else {
            self.machine.read_bus(address).into()
        }
    }

    fn store_address(&mut self, address: DataAddress, value: u32) {
        if self.machine.state.is_plain(address, Access::Write) {
            self.machine.state.data[address.index()] = value as u8;
        } else {
            self.machine.write_bus(address, value as u8);
        }
    }

    fn load_flash(&mut self, address: u32) -> u32 {
        self.machine.program.flash.byte(address).into()
    }

    fn store_port_bit(&mut self, port: DataAddress, bit: u8, set: bool) {
        self.machine.write_port_bit(port, bit, set);
    }

    fn grow_stack(&mut self, sp: u32) {
        if !self.machine.state.grow_stack(sp as u16) {
            self.machine.overflow_stack();
        }
    }

    fn write_stack_pointer(&mut self, sp: u32) {
        self.machine.write_stack_pointer(sp as u16);
    }

    fn signal(&mut self, signal: Signal) {
        self.machine.signal(signal);
    }
}
