//! The requests that a debugger may make.

use std::convert::Infallible;

use avrprof_isa::{ByteAddress, Core, DataAddress, port};
use gdbstub::arch::{self, Arch};
use gdbstub::common::Signal;
use gdbstub::outputln;
use gdbstub::target::ext::base::BaseOps;
use gdbstub::target::ext::base::singlethread::*;
use gdbstub::target::ext::breakpoints::*;
use gdbstub::target::ext::monitor_cmd::{ConsoleOutput, MonitorCmd, MonitorCmdOps};
use gdbstub::target::{Target, TargetError, TargetResult};

use super::debuggee::{Debuggee, Watchpoint};

/// Where the data space and the EEPROM lie among GDB's addresses, which are those of ELF files.
const RAM: u32 = avrprof_image::RAM.start;
const EEPROM: u32 = avrprof_image::EEPROM.start;

pub enum Avr {}

impl Arch for Avr {
    type Usize = u32;
    type Registers = Registers;
    type BreakpointKind = usize;
    type RegId = ();
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Registers {
    general: [u8; 32],
    sreg: u8,
    sp: [u8; 2],
    pc: ByteAddress,
}

impl arch::Registers for Registers {
    type ProgramCounter = u32;

    fn pc(&self) -> u32 {
        self.pc.0
    }

    fn gdb_serialize(&self, write_byte: impl FnMut(Option<u8>)) {
        let bytes = [&self.general[..], &[self.sreg], &self.sp, &self.pc.0.to_le_bytes()].concat();
        bytes.into_iter().map(Some).for_each(write_byte);
    }

    fn gdb_deserialize(&mut self, bytes: &[u8]) -> Result<(), ()> {
        let Some((&general, &[sreg, low, high, ref pc @ ..])) = bytes.split_first_chunk() else {
            return Err(());
        };
        let pc = ByteAddress(u32::from_le_bytes(pc.try_into().map_err(drop)?));
        *self = Self { general, sreg, sp: [low, high], pc };
        Ok(())
    }
}

fn data_address(address: u32) -> Option<DataAddress> {
    u16::try_from(address.checked_sub(RAM)?).ok().map(DataAddress)
}

/// GDB takes a bare number for a data address, even after `break *`.
fn code_address(address: u32) -> ByteAddress {
    ByteAddress(address % RAM)
}

fn watchpoint(core: &Core, address: u32, length: u32, kind: WatchKind) -> Option<Watchpoint> {
    let last = address.checked_add(length.checked_sub(1)?)?;
    // The registers never go through the bus, where accesses are watched.
    let first = data_address(address).filter(|first| *first >= core.address_of_port(0))?;
    Some(Watchpoint { addresses: first..=data_address(last)?, kind })
}

impl Debuggee<'_> {
    fn read(&self, address: u32) -> Option<u8> {
        let machine = &self.machine;
        match address {
            ..RAM => (address < machine.config().flash_bytes)
                .then(|| machine.program.flash.byte(address)),
            RAM..EEPROM => machine.peek(data_address(address)?),
            EEPROM.. => machine.bus.eeprom().get((address - EEPROM) as usize).copied(),
        }
    }

    fn write(&mut self, address: u32, byte: u8) -> Option<()> {
        match address {
            // Flash cannot change, but `load` may write what is already there.
            ..RAM => (self.read(address)? == byte).then_some(()),
            RAM..EEPROM => self.machine.poke(data_address(address)?, byte).then_some(()),
            EEPROM.. => {
                *self.machine.bus.eeprom_mut().get_mut((address - EEPROM) as usize)? = byte;
                Some(())
            }
        }
    }
}

impl Target for Debuggee<'_> {
    type Arch = Avr;
    type Error = Infallible;

    fn base_ops(&mut self) -> BaseOps<'_, Avr, Infallible> {
        BaseOps::SingleThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_monitor_cmd(&mut self) -> Option<MonitorCmdOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadBase for Debuggee<'_> {
    fn read_registers(&mut self, registers: &mut Registers) -> TargetResult<(), Self> {
        let (state, pc) = (&self.machine.state, self.machine.pc.byte());
        let sp = state.sp.to_le_bytes();
        *registers = Registers { general: state.registers, sreg: state.sreg(), sp, pc };
        Ok(())
    }

    fn write_registers(&mut self, registers: &Registers) -> TargetResult<(), Self> {
        let machine = &mut *self.machine;
        machine.state.registers = registers.general;
        machine.state.set_sreg(registers.sreg);
        if machine.state.sp.to_le_bytes() != registers.sp {
            machine.poke(machine.core().address_of_port(port::SPL), registers.sp[0]);
            machine.poke(machine.core().address_of_port(port::SPH), registers.sp[1]);
        }
        machine.pc = machine.program.flash.wrap(code_address(registers.pc.0).word());
        Ok(())
    }

    fn read_addrs(&mut self, start: u32, data: &mut [u8]) -> TargetResult<usize, Self> {
        let bytes = (start..u32::MAX).map_while(|address| self.read(address));
        match data.iter_mut().zip(bytes).map(|(slot, byte)| *slot = byte).count() {
            0 => Err(TargetError::NonFatal),
            read => Ok(read),
        }
    }

    fn write_addrs(&mut self, start: u32, data: &[u8]) -> TargetResult<(), Self> {
        let mut bytes = (start..=u32::MAX).zip(data);
        bytes
            .try_for_each(|(address, &byte)| self.write(address, byte))
            .ok_or(TargetError::NonFatal)
    }

    fn support_resume(&mut self) -> Option<SingleThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadResume for Debuggee<'_> {
    fn resume(&mut self, _: Option<Signal>) -> Result<(), Infallible> {
        self.is_stepping = false;
        Ok(())
    }

    fn support_single_step(&mut self) -> Option<SingleThreadSingleStepOps<'_, Self>> {
        Some(self)
    }
}

impl SingleThreadSingleStep for Debuggee<'_> {
    fn step(&mut self, _: Option<Signal>) -> Result<(), Infallible> {
        self.is_stepping = true;
        Ok(())
    }
}

impl Breakpoints for Debuggee<'_> {
    fn support_sw_breakpoint(&mut self) -> Option<SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_breakpoint(&mut self) -> Option<HwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl SwBreakpoint for Debuggee<'_> {
    fn add_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.add_breakpoint(code_address(address).word());
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.remove_breakpoint(code_address(address).word());
        Ok(true)
    }
}

impl HwBreakpoint for Debuggee<'_> {
    fn add_hw_breakpoint(&mut self, address: u32, kind: usize) -> TargetResult<bool, Self> {
        self.add_sw_breakpoint(address, kind)
    }

    fn remove_hw_breakpoint(&mut self, address: u32, kind: usize) -> TargetResult<bool, Self> {
        self.remove_sw_breakpoint(address, kind)
    }
}

impl HwWatchpoint for Debuggee<'_> {
    fn add_hw_watchpoint(
        &mut self,
        at: u32,
        length: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        Ok(watchpoint(self.machine.core(), at, length, kind)
            .map(|it| self.add_watchpoint(it))
            .is_some())
    }

    fn remove_hw_watchpoint(
        &mut self,
        at: u32,
        length: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        Ok(watchpoint(self.machine.core(), at, length, kind)
            .map(|it| self.remove_watchpoint(&it))
            .is_some())
    }
}

impl MonitorCmd for Debuggee<'_> {
    fn handle_monitor_cmd(
        &mut self,
        command: &[u8],
        mut out: ConsoleOutput<'_>,
    ) -> Result<(), Infallible> {
        let cycles = self.machine.cycles;
        match command.trim_ascii() {
            b"cycles" => outputln!(out, "{cycles} cycles"),
            b"lap" => {
                outputln!(out, "{} cycles", cycles - std::mem::replace(&mut self.lap, cycles))
            }
            // Scripts that were written for OpenOCD add one of these words.
            b"reset" | b"reset halt" | b"reset init" => {
                self.reset();
                outputln!(out, "reset; GDB shows the old registers until the next step or stop");
            }
            _ => {
                outputln!(out, "monitor cycles  the cycles since power-on");
                outputln!(out, "monitor lap     the cycles since the last `monitor lap`");
                outputln!(out, "monitor reset   reset the chip, as its RESET pin does");
            }
        }
        Ok(())
    }
}
