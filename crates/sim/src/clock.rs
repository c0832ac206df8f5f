//! The clocks that peripherals run on, and the sleep modes that stop them.

use avrprof_parts::io::{Generation, SleepMode};

pub const NEVER: u64 = u64::MAX;
/// How long the clock takes to come back from standby, and on the factory's fuses from any mode.
pub const SHORTEST_START_UP: u32 = 6;
const CRYSTAL_HERTZ: u128 = 32_768;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// The system clock, as most peripherals get it.
    Io,
    /// The system clock, as the asynchronous timer gets it.
    AsynchronousTimer,
    /// A 32,768 Hz watch crystal.
    Crystal,
}

/// What one clock has missed while it stood still.
#[derive(Clone, Copy, Debug)]
struct Gate {
    lag: u64,
    closed_at: u64,
}

/// A time is in cycles of the oscillator since reset. Each clock follows it except while a sleep
/// mode stops that clock.
#[derive(Clone, Copy, Debug)]
pub struct Clocks {
    frequency: u64,
    generation: Generation,
    gates: [Gate; 3],
    sleep: Option<SleepMode>,
}

impl Clocks {
    pub fn new(frequency: u64, generation: Generation) -> Self {
        Self { frequency, generation, gates: [Gate { lag: 0, closed_at: NEVER }; _], sleep: None }
    }

    pub fn restart(&mut self) {
        *self = Self::new(self.frequency, self.generation);
    }

    pub fn runs_in(&self, clock: Clock, mode: SleepMode) -> bool {
        match mode {
            SleepMode::Idle => true,
            SleepMode::AdcNoiseReduction => clock == Clock::Crystal,
            SleepMode::PowerSave | SleepMode::ExtendedStandby => {
                clock == Clock::Crystal
                    || clock == Clock::AsynchronousTimer && self.generation == Generation::Newer
            }
            SleepMode::PowerDown | SleepMode::Standby => false,
        }
    }

    /// Stops the clocks that do not run in `sleep`, and starts the others.
    pub fn set_sleep(&mut self, sleep: Option<SleepMode>, now: u64) {
        self.sleep = sleep;
        for clock in [Clock::Io, Clock::AsynchronousTimer, Clock::Crystal] {
            let runs = sleep.is_none_or(|mode| self.runs_in(clock, mode));
            let gate = &mut self.gates[clock as usize];
            gate.lag += now.saturating_sub(gate.closed_at);
            gate.closed_at = if runs { NEVER } else { now };
        }
    }

    pub fn sleep(&self) -> Option<SleepMode> {
        self.sleep
    }

    pub fn runs(&self, clock: Clock) -> bool {
        self.gates[clock as usize].closed_at == NEVER
    }

    /// The periods that `clock` has made by `time`.
    #[inline]
    pub fn periods(&self, clock: Clock, time: u64) -> u64 {
        let Gate { lag, closed_at } = self.gates[clock as usize];
        let cycles = time.min(closed_at).saturating_sub(lag);
        match clock {
            Clock::Crystal => {
                narrow(u128::from(cycles) * CRYSTAL_HERTZ / u128::from(self.frequency))
            }
            _ => cycles,
        }
    }

    /// The time at which `clock` will have made `periods`.
    pub fn when(&self, clock: Clock, periods: u64) -> u64 {
        let cycles = match clock {
            _ if !self.runs(clock) => NEVER,
            Clock::Crystal => {
                narrow((u128::from(periods) * u128::from(self.frequency)).div_ceil(CRYSTAL_HERTZ))
            }
            _ => periods,
        };
        cycles.saturating_add(self.gates[clock as usize].lag)
    }

    /// The time `microseconds` after `time`, and at least a cycle after it.
    pub fn after(&self, time: u64, microseconds: u64) -> u64 {
        let cycles = u128::from(microseconds) * u128::from(self.frequency) / 1_000_000;
        narrow(u128::from(time) + cycles.max(1))
    }
}

fn narrow(time: u128) -> u64 {
    time.try_into().unwrap_or(NEVER)
}
