//! What the processor does between instructions: it takes interrupts, sleeps, and is reset.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Flag, Flow, Instruction, WordAddress};
use avrprof_parts::io::SleepMode;

use crate::calls::{Transfer, TransferKind};
use crate::clock::SHORTEST_START_UP;
use crate::host::WarningKind;
use crate::machine::Machine;
use crate::peripheral::ResetCause;
use crate::processor::Processor;
use crate::stop::{FaultKind, Stop};

/// The least that a machine does at a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    Instruction(Instruction),
    /// A marker, or one of avrtest's calls.
    Request,
    /// The entry into the interrupt with this vector.
    Interrupt(u8),
    Slept,
    Reset,
}

impl Machine {
    #[inline]
    pub(super) fn needs_attention(&self) -> bool {
        self.cycles >= self.bus.next_event
            || self.interrupt_is_open()
            || self.processor.sleep.is_some()
            || self.holds_interrupts()
    }

    /// Does what is due before the next instruction. `None` if that instruction can now run.
    pub(super) fn attend(&mut self, limit: u64) -> Option<Step> {
        if self.cycles >= self.bus.next_event
            && let Some(cause) = self.on_bus(|bus, master| bus.handle_events(master))
        {
            if cause == ResetCause::Watchdog {
                self.warn(WarningKind::WatchdogReset);
            }
            self.reset(cause);
            return Some(Step::Reset);
        }
        if self.interrupt_is_open() && !self.defers_interrupts() {
            return self.take_interrupt();
        }
        self.processor.sleep?;
        let cycles = self.wait_until(limit, Stop::Sleep) - self.cycles;
        self.pass_asleep(cycles);
        Some(Step::Slept)
    }

    fn pass_asleep(&mut self, cycles: u64) {
        self.cycles += cycles;
        self.sleep_cycles += cycles;
    }

    fn take_interrupt(&mut self) -> Option<Step> {
        let cycles = self.core().interrupt_cycles(self.processor.sleep.is_some());
        if let Some(mode) = self.processor.sleep.take() {
            self.pass_asleep(match mode {
                SleepMode::Idle | SleepMode::AdcNoiseReduction => 0,
                SleepMode::PowerDown | SleepMode::PowerSave => self.config.start_up_cycles.into(),
                SleepMode::Standby | SleepMode::ExtendedStandby => SHORTEST_START_UP.into(),
            });
            if mode != SleepMode::Idle {
                self.on_bus(|bus, master| bus.set_sleep(master, None));
            }
        }
        let (number, place) = self.on_bus(|bus, master| bus.acknowledge_interrupt(master))?;
        let vector = WordAddress(u32::from(place) * self.config.part.vector_words);
        let table = if self.bus.has_moved_vectors() { self.config.boot_start.0 } else { 0 };
        let vector = self.program.flash.wrap(vector.offset(table as i32));
        match self.profiler.handler(vector).map_or_else(|| self.find_handler(vector, number), Ok) {
            Err(kind) => self.fault(kind),
            Ok(_) if self.pc.0 >> (8 * self.core().return_address_bytes) != 0 => {
                self.fault(FaultKind::CallOutOfReach);
            }
            Ok(handler) => self.enter(number, vector, handler, cycles),
        }
        Some(Step::Interrupt(number))
    }

    /// The entry is charged to the vector's address, and to the handler's frame.
    fn enter(&mut self, number: u8, vector: WordAddress, handler: WordAddress, cycles: u8) {
        let (from, time, lowest_sp) = (self.pc, self.awake_cycles(), self.state.lowest_sp);
        if let Some(waveform) = &mut self.host.board.waveform {
            waveform.enter(number, self.bus.elapsed(self.cycles));
        }
        self.pc = vector;
        self.stall(cycles.into());
        self.processor.entering = true;
        self.push_return_address(from);
        self.processor.entering = false;
        let (kind, sp) =
            (TransferKind::Interrupt { vector: number, slept: self.sleep_cycles }, self.state.sp);
        self.state.lowest_sp = sp;
        self.profiler.calls.record(Transfer { kind, from, to: handler, sp, lowest_sp, time });
        if !self.core().version.has_interrupt_levels() {
            self.state.set(Cell::Flag(Flag::I), 0);
            self.note_interrupt_flag(handler, time);
        }
    }

    /// Where a vector that is taken for the first time leads.
    #[cold]
    fn find_handler(&mut self, vector: WordAddress, number: u8) -> Result<WordAddress, FaultKind> {
        self.program.fetch(vector)?;
        let target = self.jump_target(vector).filter(|&to| self.program.slot(to).is_some());
        let handler = target.unwrap_or(vector);
        if self.jump_target(handler) == Some(WordAddress(0)) {
            self.warn(WarningKind::NoHandler(number));
        }
        self.profiler.handlers.push((vector, handler));
        Ok(handler)
    }

    fn jump_target(&self, address: WordAddress) -> Option<WordAddress> {
        let jump = self.program.flash.instruction(address).filter(|it| it.flow() == Flow::Jump)?;
        Some(self.program.flash.wrap(jump.target(address)?))
    }

    /// Resets the chip as its RESET pin does, for a debugger.
    pub fn external_reset(&mut self) {
        self.reset(ResetCause::External);
    }

    /// Registers and RAM keep their contents.
    fn reset(&mut self, cause: ResetCause) {
        self.on_bus(|bus, master| bus.reset(master, cause));
        let sp = self.config.reset_sp();
        let time = self.awake_cycles();
        self.profiler.calls.stack().restart_at_reset(
            self.config.reset_address,
            self.state.lowest_sp,
            sp,
            time,
        );
        while self.end_recorded_handler() {}
        self.profiler.regions.abandon_open();
        (self.pc, self.processor) = (self.config.reset_address, Processor::default());
        self.state.pages.fill(0);
        self.state.set_sreg(0);
        self.set_stack(sp);
    }
}
