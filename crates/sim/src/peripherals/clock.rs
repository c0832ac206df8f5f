//! The clocks that peripherals run on.

use super::NEVER;

const CRYSTAL_HERTZ: u128 = 32_768;

/// A time is in cycles of the oscillator. The I/O clock follows it except in deep sleep.
#[derive(Clone, Copy, Debug)]
pub struct Clocks {
    frequency: u64,
    /// How far the I/O clock has fallen behind.
    lag: u64,
    stopped_at: u64,
}

impl Clocks {
    pub fn new(frequency: u64) -> Self {
        Self { frequency, lag: 0, stopped_at: NEVER }
    }

    pub fn stop_io(&mut self, now: u64) {
        self.stopped_at = now;
    }

    pub fn start_io(&mut self, now: u64) {
        self.lag += now - std::mem::replace(&mut self.stopped_at, NEVER).min(now);
    }

    pub fn io_runs(&self) -> bool {
        self.stopped_at == NEVER
    }

    /// What the I/O clock shows at `time`.
    pub fn io(&self, time: u64) -> u64 {
        time.min(self.stopped_at).saturating_sub(self.lag)
    }

    /// When the I/O clock will show `io`.
    pub fn when_io(&self, io: u64) -> u64 {
        if self.io_runs() { io.saturating_add(self.lag) } else { NEVER }
    }

    /// The periods of a watch crystal up to `time`.
    pub fn crystal(&self, time: u64) -> u64 {
        narrow(u128::from(time) * CRYSTAL_HERTZ / u128::from(self.frequency))
    }

    pub fn when_crystal(&self, periods: u64) -> u64 {
        narrow((u128::from(periods) * u128::from(self.frequency)).div_ceil(CRYSTAL_HERTZ))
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
