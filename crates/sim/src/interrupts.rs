//! What the processor does between instructions: it takes interrupts, sleeps, and is reset.

use avrprof_isa::{Flag, Flow, WordAddress};

use crate::calls::{Transfer, TransferKind};
use crate::part::io::Bit;
use crate::peripherals::{NEVER, SleepMode};
use crate::program::{Marks, Slot};
use crate::{FaultKind, Machine, Step, Stop, WarningKind};
use avrprof_isa::semantics::Cell;

const VECTOR_WORDS: u32 = 2;
/// How long the clock takes to come back from standby, and on the factory's fuses from any mode.
pub(crate) const SHORTEST_START_UP: u32 = 6;

#[derive(Default)]
pub(crate) struct Processor {
    pub sleep: Option<SleepMode>,
    /// The cycle at which an instruction that wrote I ended. Another runs before any interrupt.
    pub held_at: Option<u64>,
    /// It is pushing the return address of an interrupt.
    pub entering: bool,
    /// The end of the last call or return that external RAM has delayed.
    pub delayed_at: u64,
    /// It has stopped with interrupts off, where a chip would wait for the watchdog's reset.
    reset_is_coming: bool,
    /// That wait does not end the run.
    awaits_reset: bool,
}

impl Machine {
    /// After [`Stop::Halt`] or [`Stop::Sleep`], lets the run go on until the watchdog's reset.
    /// Returns whether one is coming.
    pub fn await_reset(&mut self) -> bool {
        self.processor.awaits_reset = self.processor.reset_is_coming;
        self.processor.awaits_reset
    }

    #[inline]
    pub(crate) fn interrupt_is_open(&self) -> bool {
        self.state.interrupt_waiting && self.state.flag(Flag::I)
    }

    #[inline]
    pub(crate) fn needs_attention(&self) -> bool {
        self.cycles >= self.peripherals.next_event
            || self.interrupt_is_open()
            || self.processor.sleep.is_some()
    }

    /// Does what is due before the next instruction. `None` if that instruction can now run.
    pub(crate) fn attend(&mut self, limit: u64) -> Option<Step> {
        if self.cycles >= self.peripherals.next_event && self.handle_events() {
            self.reset();
            return Some(Step::Reset);
        }
        let is_held = self.processor.held_at == Some(self.cycles);
        if self.interrupt_is_open() && !is_held {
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

    /// The cycle up to which a wait for an interrupt can be skipped. If none can ever come, the
    /// run may end with `stop`.
    fn wait_until(&mut self, limit: u64, stop: Stop) -> u64 {
        if self.peripherals.next_event == NEVER {
            if self.input_would_interrupt() {
                self.await_input();
            } else {
                self.end_wait(stop, WarningKind::WaitsForEver("an interrupt"));
            }
            if !self.host.runs_out_clock {
                return self.cycles;
            }
        }
        // Leaves the clock room for the instructions around the wait.
        limit.min(self.peripherals.next_event).min(NEVER - (1 << 32)).max(self.cycles)
    }

    pub(crate) fn fall_asleep(&mut self) {
        let (io, data) = (&self.config.part.io, &self.state.data);
        let is_enabled = io.sleep_enable.is_set(data);
        let mode = SleepMode::selected_by(Bit::gather(&io.sleep_mode, data));
        if !self.state.flag(Flag::I) {
            self.stop(Stop::Sleep);
            self.processor.reset_is_coming = is_enabled && self.watchdog_will_reset();
            if !self.processor.reset_is_coming {
                return;
            }
        } else if !is_enabled {
            return self.warn(WarningKind::SleepNotEnabled);
        }
        (self.processor.sleep, self.pause) = (Some(mode), 0);
        if mode != SleepMode::Idle {
            self.follow_sleep_mode();
        }
    }

    /// Follows a taken jump to itself, and skips its repeats up to the next event.
    pub(crate) fn spin(&mut self, slot: &Slot) {
        if !self.state.flag(Flag::I) && !self.processor.awaits_reset {
            self.processor.reset_is_coming = self.watchdog_will_reset();
            return self.stop(Stop::Halt);
        }
        if self.interrupt_is_open() {
            return;
        }
        let until = self.wait_until(self.pause, Stop::Halt);
        if !slot.marks.intersects(Marks::BREAKPOINT) {
            let is_branch = slot.instruction.flow() == Flow::Branch;
            let period = u64::from(slot.cycles + if is_branch { slot.taken_cycles } else { 0 });
            let repeats = (until - self.cycles).div_ceil(period);
            let counters = &mut self.program.slots[self.pc.index()];
            counters.count += repeats;
            counters.taken += if is_branch { repeats } else { 0 };
            self.cycles += repeats * period;
        }
    }

    fn take_interrupt(&mut self) -> Option<Step> {
        let mut cycles = u64::from(self.core().interrupt_cycles());
        if let Some(mode) = self.processor.sleep.take() {
            self.pass_asleep(match mode {
                SleepMode::Idle | SleepMode::AdcNoiseReduction => 0,
                SleepMode::PowerDown | SleepMode::PowerSave => self.config.start_up_cycles.into(),
                SleepMode::Standby | SleepMode::ExtendedStandby => SHORTEST_START_UP.into(),
            });
            if mode != SleepMode::Idle {
                self.follow_sleep_mode();
            }
            cycles *= 2;
        }
        let number = self.acknowledge_interrupt()?;
        let vector = self.program.flash.wrap(WordAddress(u32::from(number) * VECTOR_WORDS));
        let known = self.handlers.iter().find(|&&(taken, _)| taken == vector);
        match known.copied().map_or_else(|| self.find_handler(vector), |(_, handler)| Ok(handler)) {
            Err(kind) => self.fault(kind),
            Ok(_) if self.pc.0 >> (8 * self.config.part.return_address_bytes) != 0 => {
                self.fault(FaultKind::CallOutOfReach);
            }
            Ok(handler) => self.enter(vector, handler, cycles),
        }
        Some(Step::Interrupt(number))
    }

    /// The entry is charged to the vector's address, and to the handler's frame.
    fn enter(&mut self, vector: WordAddress, handler: WordAddress, cycles: u64) {
        let (from, time, lowest_sp) = (self.pc, self.awake_cycles(), self.state.lowest_sp);
        self.pc = vector;
        self.stall(cycles);
        self.processor.entering = true;
        self.push_return_address(from);
        self.processor.entering = false;
        self.state.set(Cell::Flag(Flag::I), 0);
        let (kind, sp) = (TransferKind::Interrupt, self.state.sp);
        self.state.lowest_sp = sp;
        self.calls.record(Transfer { kind, from, to: handler, sp, lowest_sp, time });
    }

    /// Where a vector that is taken for the first time leads.
    #[cold]
    fn find_handler(&mut self, vector: WordAddress) -> Result<WordAddress, FaultKind> {
        self.program.fetch(vector)?;
        let target = self.jump_target(vector).filter(|&to| self.program.slot(to).is_some());
        let handler = target.unwrap_or(vector);
        if self.jump_target(handler) == Some(WordAddress(0)) {
            self.warn(WarningKind::NoHandler((vector.0 / VECTOR_WORDS) as u8));
        }
        self.handlers.push((vector, handler));
        Ok(handler)
    }

    fn jump_target(&self, address: WordAddress) -> Option<WordAddress> {
        let jump = self.program.flash.instruction(address).filter(|it| it.flow() == Flow::Jump)?;
        Some(self.program.flash.wrap(jump.target(address)?))
    }

    /// Resets the chip as its RESET pin does, for a debugger.
    pub fn external_reset(&mut self) {
        self.reset_peripherals(crate::peripherals::EXTERNAL_RESET_FLAG);
        self.reset();
    }

    /// Registers and RAM keep their contents.
    fn reset(&mut self) {
        let sp = self.config.reset_sp();
        let time = self.awake_cycles();
        self.calls.stack().restart_at_reset(self.state.lowest_sp, sp, time);
        self.regions.abandon_open();
        (self.pc, self.processor, self.settled_sp) = (WordAddress(0), Processor::default(), None);
        (self.state.rampz, self.state.eind) = (0, 0);
        self.state.set_sreg(0);
        self.set_stack(sp);
    }
}
