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
    /// The system clock, as the ADC gets it.
    Adc,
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

/// A time is in cycles of the system clock since reset. Each clock follows it except while a sleep
/// mode stops that clock.
///
/// The prescaler divides the oscillator to give the system clock. What goes by real time, as the
/// watchdog and the board do, therefore counts the oscillator's cycles, from power-on.
#[derive(Clone, Copy, Debug)]
pub struct Clocks {
    frequency: u64,
    generation: Generation,
    gates: [Gate; 4],
    sleep: Option<SleepMode>,
    divisor: u64,
    /// The time at which the divisor was set, and the oscillator's cycles then.
    origin: (u64, u64),
}

impl Clocks {
    pub fn new(frequency: u64, generation: Generation) -> Self {
        let gates = [Gate { lag: 0, closed_at: NEVER }; _];
        Self { frequency, generation, gates, sleep: None, divisor: 1, origin: (0, 0) }
    }

    /// Makes `now` the time 0.
    pub fn restart(&mut self, now: u64) {
        let elapsed = self.oscillator(now);
        *self = Self { origin: (0, elapsed), ..Self::new(self.frequency, self.generation) };
        self.gates[Clock::Crystal as usize].lag = elapsed;
    }

    pub fn divide(&mut self, divisor: u64, now: u64) {
        (self.origin, self.divisor) = ((now, self.oscillator(now)), divisor);
    }

    /// The oscillator's cycles by `time`.
    pub fn oscillator(&self, time: u64) -> u64 {
        let since = time.saturating_sub(self.origin.0).saturating_mul(self.divisor);
        self.origin.1.saturating_add(since)
    }

    /// The time at which the oscillator will have made `cycles`.
    pub fn time_of(&self, cycles: u64) -> u64 {
        match cycles {
            NEVER => NEVER,
            _ => self.origin.0 + cycles.saturating_sub(self.origin.1).div_ceil(self.divisor),
        }
    }

    pub fn runs_in(&self, clock: Clock, mode: SleepMode) -> bool {
        match mode {
            SleepMode::Idle => true,
            SleepMode::AdcNoiseReduction => matches!(clock, Clock::Crystal | Clock::Adc),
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
        for clock in [Clock::Io, Clock::Adc, Clock::AsynchronousTimer, Clock::Crystal] {
            let runs = sleep.is_none_or(|mode| self.runs_in(clock, mode));
            let now = if clock == Clock::Crystal { self.oscillator(now) } else { now };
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
        let ungated = |time: u64| time.min(closed_at).saturating_sub(lag);
        match clock {
            Clock::Crystal => {
                let cycles = u128::from(ungated(self.oscillator(time)));
                narrow(cycles * CRYSTAL_HERTZ / u128::from(self.frequency))
            }
            _ => ungated(time),
        }
    }

    /// The time at which `clock` will have made `periods`.
    pub fn when(&self, clock: Clock, periods: u64) -> u64 {
        let lag = self.gates[clock as usize].lag;
        match clock {
            _ if !self.runs(clock) => NEVER,
            Clock::Crystal => {
                let cycles =
                    (u128::from(periods) * u128::from(self.frequency)).div_ceil(CRYSTAL_HERTZ);
                self.time_of(narrow(cycles).saturating_add(lag))
            }
            _ => periods.saturating_add(lag),
        }
    }

    /// The oscillator's cycles in `microseconds`, and at least one.
    pub fn cycles_in(&self, microseconds: u64) -> u64 {
        narrow(u128::from(microseconds) * u128::from(self.frequency) / 1_000_000).max(1)
    }

    /// The time `microseconds` after `time`, and at least a cycle after it.
    pub fn after(&self, time: u64, microseconds: u64) -> u64 {
        time.saturating_add(self.cycles_in(microseconds).div_ceil(self.divisor))
    }
}

fn narrow(time: u128) -> u64 {
    time.try_into().unwrap_or(NEVER)
}
