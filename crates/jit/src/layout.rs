//! Describes the block of memory that compiled code shares with the runtime.

use avrprof_isa::WordAddress;
use avrprof_sim::Config;
use avrprof_sim::program::Program;

/// Compiled code returns after at most this many cycles, which bounds the size of the call log.
pub const SLICE_CYCLES: u64 = 1 << 16;
/// All traces together may have this many exits and if-converted branches.
pub const MAX_COUNTERS: usize = 1 << 17;

/// The block is an array of 64-bit words, and the constants below are indices into it. It holds
/// four variables, the counters of all traces, the dispatch table, and a copy of flash for `LPM`.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub program_words: u32,
    pub program_bytes: u32,
    pub flash_mask: u32,
}

impl Layout {
    /// The address at which compiled code left off, perhaps with [`Layout::CHECK_FAILED`].
    pub const PC: usize = 0;
    /// The cycles that may still pass.
    pub const BUDGET: usize = 1;
    /// The host's address of the next entry of the call log.
    pub const LOG_END: usize = 2;
    /// How many fast iterations the running loop may make.
    pub const FAST_ITERATIONS: usize = 3;
    pub const COUNTERS: usize = 4;
    /// The dispatch table has the host's address of the code for each word of flash.
    pub const DISPATCH: usize = Self::COUNTERS + MAX_COUNTERS;

    /// This bit of the word `PC` says that a guard or the budget ended compiled code.
    pub const CHECK_FAILED: i64 = 1 << 32;

    pub fn new(config: &Config, program: &Program) -> Self {
        let program_bytes = program.flash.filled().len() as u32;
        let program_words = program_bytes.div_ceil(2);
        Self { program_words, program_bytes, flash_mask: config.flash_mask() }
    }

    /// Returns the offset in bytes of the word with this index.
    pub fn offset(index: usize) -> i32 {
        i32::try_from(8 * index).expect("flash is a few megabytes at most")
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
