//! Puts each cycle down to compiled code, or to the reason why it was interpreted.

use avrprof_report::engine::{EngineStats, Reason};

/// Collects the statistics of one machine, and hands them over when it is dropped.
pub struct Collector {
    pub stats: EngineStats,
    /// Why the interpreter last took over.
    pub reason: Reason,
    /// How many of the machine's cycles awake have been counted.
    counted: u64,
    receiver: Box<dyn FnMut(&EngineStats) + Send>,
}

impl Collector {
    pub fn new(receiver: Box<dyn FnMut(&EngineStats) + Send>) -> Self {
        Self { stats: EngineStats::default(), reason: Reason::Cold, counted: 0, receiver }
    }

    /// Notes that the interpreter has run, for `reason`, until `now` cycles have passed awake.
    pub fn interpreted(&mut self, now: u64, reason: Reason) {
        let before = std::mem::replace(&mut self.counted, now);
        self.stats.interpreted_cycles[reason as usize] += now.saturating_sub(before);
    }

    pub fn compiled(&mut self, cycles: u64) {
        self.stats.compiled_cycles += cycles;
        self.counted += cycles;
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        (self.receiver)(&self.stats);
    }
}
