//! Chooses the length of traces from how often events, such as timer interrupts, cut into the run.
//!
//! A trace runs only if all of it fits before the next event, so each event leaves about one trace's
//! length to the interpreter. Shorter traces lose less there, but are entered and left more often.
//! The two losses are equal at a length that grows with the square root of the time between events.

/// Entering and leaving a trace takes as long as interpreting this many cycles.
const ENTRY_COST: u64 = 1;
const SHORTEST: u64 = 40;
/// Longer traces gain little, and a run has to wait longer until it can afford one.
const LONGEST: u64 = 500;

/// Counts the deadlines that a run has met, of which a cycle limit is one. The count covers the
/// whole run, so a burst of events, as while a line is printed, changes little.
pub struct TraceLength {
    deadline: u64,
    count: u64,
}

impl Default for TraceLength {
    fn default() -> Self {
        Self { deadline: u64::MAX, count: 0 }
    }
}

impl TraceLength {
    /// Notes that compiled code may run from the cycle `now` up to `deadline`.
    pub fn note(&mut self, now: u64, deadline: u64) {
        self.count += u64::from(now >= std::mem::replace(&mut self.deadline, deadline));
    }

    /// Returns the best length, in cycles, for a trace that is recorded at the cycle `now`.
    pub fn best(&self, now: u64) -> u32 {
        let between = now.checked_div(self.count);
        let best = between.map_or(LONGEST, |cycles| cycles.saturating_mul(ENTRY_COST).isqrt());
        best.clamp(SHORTEST, LONGEST) as u32
    }
}
