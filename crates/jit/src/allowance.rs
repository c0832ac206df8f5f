//! Limits the time that a run spends on compiling.
//!
//! A run may end at any moment, and should then be hardly slower than the interpreter would have been.
//! So it may spend a small share of the time that it has interpreted, and most of what compiled code
//! has saved it.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

/// What the interpreter may take for a cycle. A measurement beyond this has included a pause.
const NANOSECONDS_PER_CYCLE: RangeInclusive<f64> = 2.0..=8.0;
const SHARE_OF_INTERPRETED: f64 = 0.06;
const SHARE_OF_COMPILED: f64 = 0.8;

pub struct Allowance {
    created: Instant,
    /// The interpreter's speed, as it was up to the first question.
    nanoseconds_per_cycle: Option<f64>,
    spent: Duration,
}

impl Allowance {
    pub fn new() -> Self {
        Self { created: Instant::now(), nanoseconds_per_cycle: None, spent: Duration::ZERO }
    }

    pub fn spend(&mut self, time: Duration) {
        self.spent += time;
    }

    /// Whether more time may be spent, after so many cycles of each kind.
    pub fn has_room(&mut self, interpreted: u64, compiled: u64) -> bool {
        let each = *self.nanoseconds_per_cycle.get_or_insert_with(|| {
            let measured = self.created.elapsed().as_nanos() as f64 / interpreted.max(1) as f64;
            measured.clamp(*NANOSECONDS_PER_CYCLE.start(), *NANOSECONDS_PER_CYCLE.end())
        });
        let cycles =
            SHARE_OF_INTERPRETED * interpreted as f64 + SHARE_OF_COMPILED * compiled as f64;
        self.spent.as_nanos() as f64 <= each * cycles
    }
}
