//! Everything that an instruction does beyond plain RAM and registers.
//!
//! Here `pc` is the instruction in progress, and `cycles` is the cycle at which it ends.

use avrprof_isa::DataAddress;

use crate::calls::TransferKind;
use crate::part::io::SPM;
use crate::stack_write::StackWrite;
use crate::{Access, FaultKind, Machine, Stop, WarningKind};
use avrprof_isa::semantics::Signal;

impl Machine {
    /// Reads an address that is neither a cell nor plain RAM.
    pub(crate) fn read_bus(&mut self, address: DataAddress) -> u8 {
        self.reach(address, Access::Read);
        if address < self.config.part.ram_start {
            self.read_peripheral(address)
        } else {
            self.state.data[address.index()]
        }
    }

    pub(crate) fn write_bus(&mut self, address: DataAddress, value: u8) {
        self.reach(address, Access::Write);
        if address < self.config.part.ram_start {
            self.write_peripheral(address, value);
        } else {
            self.peripherals.external_ram_written |= address > *self.config.ram().end();
            self.state.data[address.index()] = value;
        }
    }

    pub(crate) fn write_port_bit(&mut self, port: DataAddress, bit: u8, set: bool) {
        let value = self.with_bit(port, bit, set);
        self.write_bus(port, value);
    }

    /// What comes of an access apart from its data: a stall, a watchpoint or a fault.
    #[inline]
    fn reach(&mut self, address: DataAddress, access: Access) {
        let in_ram = self.config.ram().contains(&address);
        if !in_ram && address >= self.config.part.ram_start {
            match self.wait_states(address) {
                Some(wait_states) => self.wait_for_bus(wait_states),
                None => self.fault(FaultKind::OutsideMemory { address, access }),
            }
        }
        if in_ram || self.watched_beyond_ram.contains(&(address, access)) {
            self.stop(Stop::Watched { by: self.pc, address, access });
        }
    }

    /// Makes the instruction in progress take `cycles` longer.
    pub(crate) fn stall(&mut self, cycles: u64) {
        *self.stalls.entry(self.pc).or_default() += cycles;
        if self.processor.held_at == Some(self.cycles) {
            self.processor.held_at = Some(self.cycles + cycles);
        }
        self.cycles += cycles;
    }

    /// The byte at `address`, with none of the effects of reading it. `None` outside memory.
    pub fn peek(&self, address: DataAddress) -> Option<u8> {
        let state = &self.state;
        Some(match address {
            DataAddress(..32) => state.registers[address.index()],
            DataAddress::RAMPZ if self.core().rampz_mask != 0 => state.rampz,
            DataAddress::EIND if self.core().eind_mask != 0 => state.eind,
            DataAddress::SPL => state.sp as u8,
            DataAddress::SPH => (state.sp >> 8) as u8,
            DataAddress::SREG => state.sreg(),
            _ if address < self.config.part.ram_start => self.peek_peripheral(address),
            _ if self.config.ram().contains(&address) => state.data[address.index()],
            _ => self.wait_states(address).map(|_| state.data[address.index()])?,
        })
    }

    /// Writes a byte for a debugger, and returns whether there is memory at `address`.
    pub fn poke(&mut self, address: DataAddress, value: u8) -> bool {
        if self.peek(address).is_none() {
            return false;
        }
        let [low, high] = self.state.sp.to_le_bytes();
        match address {
            DataAddress::SPL => self.set_stack(u16::from_le_bytes([value, high])),
            DataAddress::SPH => self.set_stack(u16::from_le_bytes([low, value])),
            _ if address < self.config.part.ram_start => self.store(address, value.into()),
            _ => self.state.data[address.index()] = value,
        }
        true
    }

    pub(crate) fn write_stack_pointer(&mut self, to: u16) {
        let (flash, pc, is_second) = (&self.program.flash, self.pc, self.settled_sp.is_some());
        let classify = || StackWrite::at(flash, pc, is_second);
        let write = *self.stack_writes.entry((pc, is_second)).or_insert_with(classify);
        let from = self.settled_sp.take().unwrap_or(self.state.sp);
        self.state.sp = to;
        if write == StackWrite::FirstHalf {
            self.settled_sp = Some(from);
        } else if write.switches_stacks(from, to) {
            self.place_stack_floor();
            self.transfer(TransferKind::StackSwitch { left: from }, pc, pc);
        } else {
            let wrapped = to > from.max(self.config.ram().end().0) && to - from > i16::MAX as u16;
            if !self.state.grow_stack(if wrapped { 0 } else { to }) {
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
        match signal {
            Signal::InterruptsMayOpen => {
                self.processor.held_at = Some(self.cycles);
                if self.interrupt_is_open() {
                    self.pause = 0;
                }
            }
            Signal::Sleep => self.fall_asleep(),
            Signal::RestartWatchdog => self.restart_watchdog(),
            Signal::WriteFlash => self.warn(WarningKind::Unmodelled(SPM)),
            Signal::Break => self.warn(WarningKind::Break),
            Signal::Unimplemented => {
                let instruction = self.program.slots[self.pc.index()].instruction;
                self.fault(FaultKind::MissingInstruction(instruction));
            }
        }
    }
}
