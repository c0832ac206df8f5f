//! What the JIT did in a run, and the optimizations that it can do without.
//!
//! These figures depend on the host and differ from run to run, so no saved report holds them.

use std::ops::AddAssign;
use std::time::Duration;

use strum::{Display, EnumCount, EnumMessage, EnumString, IntoStaticStr, VariantArray};

/// What `--engine-stats` shows.
#[derive(Clone, Debug, Default)]
pub struct EngineStats {
    pub traces: u64,
    /// How often all traces were discarded, as for a new breakpoint.
    pub flushes: u64,
    /// The time spent on recording and compiling traces.
    pub compile_time: Duration,
    pub compiled_cycles: u64,
    /// The other cycles awake, by [`Reason`].
    pub interpreted_cycles: [u64; Reason::COUNT],
    pub obstacle: Option<Obstacle>,
}

impl EngineStats {
    /// The cycles awake. No engine spends time on those that pass asleep.
    pub fn cycles(&self) -> u64 {
        self.compiled_cycles + self.interpreted_cycles.iter().sum::<u64>()
    }

    /// The cycles that were interpreted for `reason`.
    pub fn interpreted(&self, reason: Reason) -> u64 {
        self.interpreted_cycles[reason as usize]
    }
}

impl AddAssign<&Self> for EngineStats {
    fn add_assign(&mut self, other: &Self) {
        self.traces += other.traces;
        self.flushes += other.flushes;
        self.compile_time += other.compile_time;
        self.compiled_cycles += other.compiled_cycles;
        for (sum, cycles) in self.interpreted_cycles.iter_mut().zip(other.interpreted_cycles) {
            *sum += cycles;
        }
        self.obstacle = self.obstacle.or(other.obstacle);
    }
}

/// Why the interpreter took over. It keeps that reason until the JIT next gets the machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumCount, VariantArray)]
pub enum Reason {
    #[strum(to_string = "warming up, before anything is compiled")]
    WarmUp,
    #[strum(to_string = "cold code")]
    Cold,
    #[strum(to_string = "I/O or another instruction that is never compiled")]
    Unsupported,
    #[strum(to_string = "a guard failed")]
    Guard,
    #[strum(to_string = "an event or a limit was due within the trace")]
    Event,
    #[strum(to_string = "resumed in the middle of a trace")]
    MidTrace,
    #[strum(to_string = "a loop that only waits was skipped")]
    Skipped,
    #[strum(to_string = "single steps, for a trace, a debugger or a check")]
    Stepped,
    #[strum(to_string = "the JIT cannot run here")]
    Unavailable,
}

/// Why the JIT could not compile what it wanted to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub enum Obstacle {
    #[strum(to_string = "this avrprof was built without the feature `jit`")]
    NotBuilt,
    #[strum(to_string = "it compiles only for x86-64 and AArch64")]
    Host,
    #[strum(to_string = "the host refuses executable memory")]
    ExecutableMemory,
    #[strum(to_string = "its code cache is full")]
    CacheFull,
    #[strum(to_string = "a trace has too many values at once")]
    Rejected,
}

/// One of the JIT's optimizations. None changes a result. The comments below are the help text.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, EnumMessage, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Optimization {
    /// Follow short calls within a trace
    Inlining,
    /// Unroll short loops whose count is a constant
    Unrolling,
    /// Compute both arms of a short, unpredictable branch
    IfConversion,
    /// Merge a chain of additions with carry into one wide addition
    WideSums,
    /// Assume, under a guard, that a register that adds carries is zero
    ZeroSpeculation,
    /// Reuse a stored value in place of loading it
    StoreForwarding,
    /// Move guards to the start of the trace, and merge them
    GuardHoisting,
    /// Leave out the flags and registers that the code after an exit overwrites
    DeadValues,
    /// Keep a loop's values in host registers
    RegisterPromotion,
    /// Give loops a second version without side exits
    FastLoops,
    /// Log an inlined call and all its nested calls as one entry
    CallSummaries,
    /// Jump from trace to trace without returning to the runtime
    Chaining,
}

/// The optimizations that are switched on. By default all are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Optimizations {
    /// A bit for each that is switched off.
    off: u32,
}

impl Optimizations {
    pub fn without(off: &[Optimization]) -> Self {
        Self { off: off.iter().fold(0, |bits, &optimization| bits | 1 << optimization as u32) }
    }

    pub fn has(self, optimization: Optimization) -> bool {
        self.off >> optimization as u32 & 1 == 0
    }
}
