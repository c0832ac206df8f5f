//! Everything that an instruction does beyond plain RAM and registers.
//!
//! Here `pc` is the instruction in progress, and `cycles` is the cycle at which it ends.

use avrprof_isa::{DataAddress, Flag};

use crate::calls::TransferKind;
use crate::semantics::Signal;
use crate::stack_write::StackWrite;
use crate::{Access, FaultKind, Machine, Stop};

impl Machine {
    /// Reads an address that is neither a cell nor plain RAM.
    pub(crate) fn read_bus(&mut self, address: DataAddress) -> u8 {
        if address < self.config.part.ram_start {
            return self.read_peripheral(address);
        }
        self.trap(address, Access::Read);
        self.state.data[address.index()]
    }

    pub(crate) fn write_bus(&mut self, address: DataAddress, value: u8) {
        if address < self.config.part.ram_start {
            return self.write_peripheral(address, value);
        }
        self.trap(address, Access::Write);
        self.state.data[address.index()] = value;
    }

    pub(crate) fn write_port_bit(&mut self, port: DataAddress, bit: u8, set: bool) {
        let others = self.read_peripheral(port) & !(1 << bit);
        self.write_peripheral(port, others | u8::from(set) << bit);
    }

    fn trap(&mut self, address: DataAddress, access: Access) {
        if self.config.ram().contains(&address) {
            self.stop(Stop::Watched { by: self.pc, address, access });
        } else {
            self.fault(FaultKind::OutsideMemory { address, access });
        }
    }

    pub(crate) fn write_stack_pointer(&mut self, to: u16) {
        let (program, pc) = (&self.program, self.pc);
        let write = *self.stack_writes.entry(pc).or_insert_with(|| StackWrite::at(program, pc));
        let from = self.settled_sp.take().unwrap_or(self.state.sp);
        self.state.sp = to;
        if write == StackWrite::FirstHalf {
            self.settled_sp = Some(from);
        } else if write.switches_stacks(from, to) {
            self.place_stack_floor();
            self.transfer(TransferKind::StackSwitch { left: from }, pc, pc);
        } else {
            self.state.lowest_sp = self.state.lowest_sp.min(to);
            let wrapped = to > from.max(self.config.ram().end().0) && to - from > i16::MAX as u16;
            if to < self.state.stack_floor || wrapped && self.state.stack_floor != 0 {
                self.overflow_stack();
            }
        }
    }

    /// Guards static data from the stack in use, unless that stack is itself static data.
    pub(crate) fn place_stack_floor(&mut self) {
        let end = self.config.static_end.filter(|end| self.state.sp >= end.0);
        // SP points below the last byte pushed.
        self.state.stack_floor = end.map_or(0, |end| end.0.saturating_sub(1));
    }

    pub(crate) fn overflow_stack(&mut self) {
        let (sp, static_end) =
            (DataAddress(self.state.sp), DataAddress(self.state.stack_floor + 1));
        self.fault(FaultKind::StackOverflow { sp, static_end });
    }

    pub(crate) fn signal(&mut self, signal: Signal) {
        if signal == Signal::Sleep && !self.state.flag(Flag::I) {
            self.stop(Stop::Sleep);
        }
    }
}
