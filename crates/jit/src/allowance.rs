//! Limits the time that the run's own thread spends on recording, compiling and installing traces.
//!
//! A run may end at any moment, and should then be hardly slower than the interpreter would have been.
//! So the thread may spend a small share of the time that it has interpreted, and most of what compiled
//! code has saved it.

use std::time::Duration;

/// What the interpreter takes for a cycle on a fast host. A slower one compiles more slowly too, which
/// is measured.
const NANOSECONDS_PER_CYCLE: f64 = 4.0;
const SHARE_OF_INTERPRETED: f64 = 0.06;
const SHARE_OF_COMPILED: f64 = 0.5;

#[derive(Default)]
pub struct Allowance {
    spent: Duration,
}

impl Allowance {
    pub fn spend(&mut self, time: Duration) {
        self.spent += time;
    }

    /// Whether more time may be spent, after so many cycles of each kind.
    pub fn has_room(&self, interpreted: u64, compiled: u64) -> bool {
        let cycles =
            SHARE_OF_INTERPRETED * interpreted as f64 + SHARE_OF_COMPILED * compiled as f64;
        self.spent.as_nanos() as f64 <= NANOSECONDS_PER_CYCLE * cycles
    }
}
