//! Does what the firmware asks of the simulator.

use avrprof_isa::{DataAddress, Instruction, WordAddress};

use crate::flash::Flash;
use crate::host::{Classified, WarningKind};
use crate::machine::Machine;
use crate::regions::Regions;
use crate::request::{ARGUMENT, Request};
use crate::stop::{FaultKind, Stop};

/// The registers of a 32-bit result, or of two 16-bit ones.
const RESULT: std::ops::Range<usize> = 22..26;

impl Machine {
    /// Does what the instruction at the program counter requests. Returns where to go on, unless
    /// the run ends here or has to wait.
    #[cold]
    pub(super) fn serve(&mut self, instruction: &Instruction) -> Option<WordAddress> {
        let (request, next) = Request::at(&self.program.flash, self.pc, instruction)?;
        self.bus.polls.note_progress();
        let registers = &self.state.registers;
        match request {
            Request::Begin(name) => self.mark_region(name, Regions::begin),
            Request::End(name) => self.mark_region(name, Regions::end),
            Request::PrintLiteral(start) => self.host.print(self.program.flash.text(start)),
            Request::PrintString(pointer) => {
                let addresses = (self.state.pair(pointer)..=u16::MAX).map(DataAddress);
                let text = addresses.map_while(|at| self.peek(at).filter(|&byte| byte != 0));
                self.host.print(&Vec::from_iter(text));
            }
            Request::Print(register) => self.host.print(&[registers[register.index()]]),
            Request::PrintError(register) => {
                self.host.error_output.push(registers[register.index()]);
            }
            Request::Read => {
                let byte = self.host.input.next();
                if byte.is_none() && self.host.input.is_open() {
                    self.host.await_input();
                    return None;
                }
                self.state.set_pair(ARGUMENT, byte.map_or(u16::MAX, u16::from));
            }
            Request::Exit(status) => {
                self.host.stop(Stop::Exit(self.state.pair(status) as i16));
                return None;
            }
            Request::Classify { pointer, bytes, is_secret } => {
                let start = usize::from(self.state.pair(pointer));
                let end = (start + usize::from(self.state.pair(bytes))).min(self.state.data.len());
                let classified = Classified { addresses: start..end, is_secret };
                self.host.classify(classified, &self.state.data[start..end]);
            }
            Request::Abort => {
                self.fault(FaultKind::Abort);
                return None;
            }
            Request::Counters => self.use_counters(registers[ARGUMENT.index()]),
            Request::AbortIfRepeated => {
                if std::mem::replace(&mut self.host.has_started, true) {
                    self.fault(FaultKind::StartedAgain);
                    return None;
                }
            }
            Request::Arguments => self.state.registers[RESULT].fill(0),
            Request::Unknown(number) => self.warn(WarningKind::UnknownCall(number)),
        }
        Some(next)
    }

    fn mark_region(
        &mut self,
        name: u16,
        mark: impl Fn(&mut Regions, &Flash, u16, u64) -> Result<(), WarningKind>,
    ) {
        let now = self.thread_time();
        if let Err(warning) = mark(&mut self.profiler.regions, &self.program.flash, name, now) {
            self.warn(warning);
        }
    }

    /// Command 0 reads the cycles and 1 the instructions. Bits 3 and 4 reset them.
    fn use_counters(&mut self, command: u8) {
        for (index, origin) in self.host.counter_origins.into_iter().enumerate() {
            let (reads, resets) = (usize::from(command) == index, command & 8 << index != 0);
            if !reads && !resets {
                continue;
            }
            let count = if index == 0 { self.cycles } else { self.instructions() };
            if resets {
                self.host.counter_origins[index] = count;
            } else {
                let since = count.wrapping_sub(origin) as u32;
                self.state.registers[RESULT].copy_from_slice(&since.to_le_bytes());
            }
        }
        if (2..8).contains(&command) {
            self.warn(WarningKind::UnknownCounter(command));
        }
    }
}
