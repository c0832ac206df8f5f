//! Describes the block of memory that compiled code shares with the runtime.

use avrprof_isa::WordAddress;
use avrprof_sim::Config;
use avrprof_sim::program::Program;

use crate::trace::Place;

/// Compiled code returns after at most this many cycles, which bounds the size of the call log.
pub const SLICE_CYCLES: u64 = 1 << 16;
/// All traces together may have this many exits and if-converted branches.
pub const MAX_COUNTERS: usize = 1 << 17;

/// The block is an array of 64-bit words, and the constants below are indices into it. It holds
/// a few variables, the spill slots, the counters of all traces, the dispatch table, and a copy of flash for `LPM`.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub program_words: u32,
    pub program_bytes: u32,
    pub flash_mask: u32,
}

impl Layout {
    /// The host's address of the next entry of the call log.
    pub const LOG_END: usize = 0;
    /// How many fast iterations the running loop may make.
    pub const FAST_ITERATIONS: usize = 1;
    pub const SPILLS: usize = 2;
    /// This is several times as many values as a trace can keep alive.
    pub const SPILL_SLOTS: usize = 2048;
    /// The loop-carried values for which there is no host register.
    pub const CARRIED: usize = Self::SPILLS + Self::SPILL_SLOTS;
    pub const COUNTERS: usize = Self::CARRIED + Place::COUNT;
    /// The dispatch table has the host's address of the code for each word of flash.
    pub const DISPATCH: usize = Self::COUNTERS + MAX_COUNTERS;

    /// Compiled code has the address of this word, so that x86 reaches more with a one-byte offset.
    pub const ORIGIN: usize = 16;

    /// This bit of the program counter says that a guard or the budget ended compiled code.
    pub const CHECK_FAILED: u32 = 1 << 30;

    pub fn new(config: &Config, program: &Program) -> Self {
        let program_bytes = program.flash.filled().len() as u32;
        let program_words = program_bytes.div_ceil(2);
        Self { program_words, program_bytes, flash_mask: config.flash_mask() }
    }

    /// Returns how many bytes the word with this index lies beyond the origin.
    pub fn offset(index: usize) -> i32 {
        i32::try_from(8 * index).expect("flash is a few megabytes at most")
            - 8 * Self::ORIGIN as i32
    }

    /// Returns the dispatch table's slot for `address`. All addresses beyond the program share the
    /// last.
    pub fn dispatch(self, address: WordAddress) -> usize {
        Self::DISPATCH + address.0.min(self.program_words) as usize
    }

    /// Returns the last slot of the dispatch table, which always holds the exit stub.
    pub fn dispatch_end(self) -> usize {
        Self::DISPATCH + self.program_words as usize
    }

    /// Returns where the copy of flash starts. At least one erased byte follows the program.
    pub fn flash(self) -> usize {
        self.dispatch_end() + 1
    }

    pub fn words(self) -> usize {
        self.flash() + self.program_bytes as usize / 8 + 1
    }
}
