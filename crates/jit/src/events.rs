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
/// How many events one estimate is taken over.
const SAMPLE: u64 = 16;

#[derive(Default)]
pub struct Events {
    deadline: u64,
    /// The events since the cycle `since`, which is a sample's start or the one before.
    count: u64,
    since: u64,
    next_since: u64,
}

impl Events {
    /// Notes that compiled code may run from the cycle `now` up to `deadline`.
    pub fn note(&mut self, now: u64, deadline: u64) {
        if now >= std::mem::replace(&mut self.deadline, deadline) {
            self.count += 1;
            if self.count.is_multiple_of(SAMPLE) {
                self.count = SAMPLE;
                self.since = std::mem::replace(&mut self.next_since, now);
            }
        }
    }

    /// The best length in cycles for a trace recorded at the cycle `now`.
    pub fn trace_cycles(&self, now: u64) -> u32 {
        let between = (now - self.since).checked_div(self.count.saturating_sub(1));
        let best = between.map_or(LONGEST, |cycles| cycles.saturating_mul(ENTRY_COST).isqrt());
        best.clamp(SHORTEST, LONGEST) as u32
    }
}
