//! Limits the time that a run spends on compiling.
//!
//! A run may end at any moment, and should then be hardly slower than the interpreter would have been.
//! So it may spend a small share of the time that it has interpreted, and most of what compiled code
//! has saved it.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

/// What the interpreter may take for a cycle. A measurement beyond this has included a pause.
const NANOSECONDS_PER_CYCLE: RangeInclusive<f64> = 2.0..=8.0;
const SHARE_OF_INTERPRETED: f64 = 0.04;
const SHARE_OF_COMPILED: f64 = 0.75;

pub struct Allowance {
    created: Instant,
    /// The lowest estimate so far. The first is high, since it includes the decoding of all new code.
    nanoseconds_per_cycle: f64,
    spent: Duration,
}

impl Allowance {
    pub fn new() -> Self {
        Self {
            created: Instant::now(),
            nanoseconds_per_cycle: *NANOSECONDS_PER_CYCLE.end(),
            spent: Duration::ZERO,
        }
    }

    pub fn spend(&mut self, time: Duration) {
        self.spent += time;
    }

    /// Whether more time may be spent, after so many cycles of each kind.
    pub fn has_room(&mut self, interpreted: u64, compiled: u64) -> bool {
        let running = self.created.elapsed().saturating_sub(self.spent);
        let measured = running.as_nanos() as f64 / interpreted.max(1) as f64;
        let each = measured.clamp(*NANOSECONDS_PER_CYCLE.start(), self.nanoseconds_per_cycle);
        self.nanoseconds_per_cycle = each;
        let cycles =
            SHARE_OF_INTERPRETED * interpreted as f64 + SHARE_OF_COMPILED * compiled as f64;
        self.spent.as_nanos() as f64 <= each * cycles
    }
}
