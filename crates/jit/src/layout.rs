//! The memory that compiled code shares with the runtime, apart from the machine's state.

use avrprof_isa::WordAddress;
use avrprof_sim::Config;
use avrprof_sim::program::Program;

/// The most cycles that compiled code runs at a stretch, which bounds what it logs.
pub const SLICE_CYCLES: u64 = 1 << 16;
/// For the exits and detours of all traces together.
pub const MAX_COUNTERS: usize = 1 << 17;

/// One block of 64-bit words, by word index: the run's own four, a counter for each exit, the
/// host code for each flash address, and a copy of flash.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub program_words: u32,
    pub program_bytes: u32,
    pub flash_mask: u32,
}

impl Layout {
    /// Where compiled code left off.
    pub const PC: usize = 0;
    /// The cycles that may still pass.
    pub const BUDGET: usize = 1;
    /// The host's address of the next entry of the call log.
    pub const LOG_END: usize = 2;
    /// How many quick laps a loop may make.
    pub const LAPS: usize = 3;
    pub const COUNTERS: usize = 4;
    pub const ENTRIES: usize = Self::COUNTERS + MAX_COUNTERS;

    pub fn new(config: &Config, program: &Program) -> Self {
        let program_bytes = program.flash.filled().len() as u32;
        let program_words = program_bytes.div_ceil(2);
        Self { program_words, program_bytes, flash_mask: config.flash_mask() }
    }

    /// Where the word with this index lies in the block.
    pub fn offset(index: usize) -> i32 {
        i32::try_from(8 * index).expect("flash is a few megabytes at most")
    }

    /// The entry for `address`, which outside the program is the way out.
    pub fn entry(self, address: WordAddress) -> usize {
        Self::ENTRIES + address.0.min(self.program_words) as usize
    }

    /// The entry after the program's last, which always leads back to the runtime.
    pub fn way_out(self) -> usize {
        Self::ENTRIES + self.program_words as usize
    }

    /// The program, and then at least one erased byte.
    pub fn flash(self) -> usize {
        self.way_out() + 1
    }

    pub fn words(self) -> usize {
        self.flash() + self.program_bytes as usize / 8 + 1
    }
}
