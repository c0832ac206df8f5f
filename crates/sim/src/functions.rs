//! Which function an address belongs to.

use std::ops::Range;

use avrprof_isa::WordAddress;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FunctionStart {
    pub address: WordAddress,
    /// Whether a symbol vouches for the function's size. If none does, a call into its middle is
    /// taken for a call of another function, which has no symbol.
    pub sized: bool,
}

/// Ranges that together cover the program.
#[derive(Clone, Debug)]
pub(crate) struct Functions {
    starts: Vec<FunctionStart>,
    end: WordAddress,
}

pub(crate) struct Function {
    pub words: Range<WordAddress>,
    pub sized: bool,
}

impl Functions {
    pub fn new(starts: &[FunctionStart], end: WordAddress) -> Self {
        let first = FunctionStart { address: WordAddress(0), sized: false };
        let mut starts: Vec<_> = starts.iter().copied().chain([first]).collect();
        starts.sort_by_key(|start| start.address);
        starts.dedup_by_key(|start| start.address);
        Self { starts, end }
    }

    /// `None` past the end of the program.
    pub fn containing(&self, address: WordAddress) -> Option<Function> {
        let after = self.starts.partition_point(|start| start.address <= address);
        let start = self.starts[after - 1];
        let end = self.starts.get(after).map_or(self.end, |next| next.address.min(self.end));
        (address < end).then_some(Function { words: start.address..end, sized: start.sized })
    }
}
