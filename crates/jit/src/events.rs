//! How long traces may be, given how often events cut into the run.
//!
//! A trace runs only if all of it fits before the next event, so about a trace's length is left to
//! the interpreter around each. Shorter traces lose time on being entered and left instead. The
//! two losses are equal at a length that goes with the square root of the time between events.

/// Entering and leaving a trace takes as long as interpreting this many cycles.
const ENTRY_COST: u64 = 2;
const SHORTEST: u64 = 60;
/// Longer traces gain little, and take Cranelift more time for each instruction.
const LONGEST: u64 = 500;

/// Counts the deadlines that a run has met, a cycle limit among them. It does so over the whole
/// run, so that a burst of them, as while a line is printed, changes little.
pub struct Events {
    deadline: u64,
    count: u64,
}

impl Default for Events {
    fn default() -> Self {
        Self { deadline: u64::MAX, count: 0 }
    }
}

impl Events {
    /// Notes that compiled code may run from the cycle `now` up to `deadline`.
    pub fn note(&mut self, now: u64, deadline: u64) {
        self.count += u64::from(now >= std::mem::replace(&mut self.deadline, deadline));
    }

    /// The best length in cycles for a trace recorded at the cycle `now`.
    pub fn trace_cycles(&self, now: u64) -> u32 {
        let between = now.checked_div(self.count);
        let best = between.map_or(LONGEST, |cycles| cycles.saturating_mul(ENTRY_COST).isqrt());
        best.clamp(SHORTEST, LONGEST) as u32
    }
}
