//! Which lines of source ran, and which ways their branches went.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A source file, with all of its code that is in the firmware, whether or not that ran.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CoveredFile {
    /// Relative to the folder of the compilation.
    pub path: String,
    /// `[line, count]` for each line that has code. The count is that of its busiest instruction.
    pub lines: Vec<(u32, u64)>,
    /// `[line, taken, not taken]` for each conditional branch or skip.
    pub branches: Vec<(u32, u64, u64)>,
    /// `[line, name, calls]` for each function that starts here.
    pub functions: Vec<(u32, String, u64)>,
}

/// How many of some things ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Covered {
    pub hit: u64,
    pub all: u64,
}

impl Covered {
    fn of(counts: impl Iterator<Item = u64>) -> Self {
        counts.fold(Self::default(), |Self { hit, all }, count| Self {
            hit: hit + count.min(1),
            all: all + 1,
        })
    }

    pub fn lines(files: &[CoveredFile]) -> Self {
        Self::of(files.iter().flat_map(|file| &file.lines).map(|&(_, count)| count))
    }

    /// Each branch has two ways to go, and each of them counts.
    pub fn branches(files: &[CoveredFile]) -> Self {
        let branches = files.iter().flat_map(|file| &file.branches);
        Self::of(branches.flat_map(|&(_, taken, not_taken)| [taken, not_taken]))
    }

    pub fn functions(files: &[CoveredFile]) -> Self {
        Self::of(files.iter().flat_map(|file| &file.functions).map(|&(.., calls)| calls))
    }

    /// It is rounded down, so that only all is 100.
    pub fn percent(self) -> u64 {
        (100 * self.hit).checked_div(self.all).unwrap_or(100)
    }
}
