//! Which function an address belongs to.

use std::ops::Range;

use avrprof_isa::WordAddress;

/// Ranges that together cover the program.
#[derive(Clone, Debug)]
pub(crate) struct Functions {
    starts: Vec<WordAddress>,
    end: WordAddress,
}

impl Functions {
    pub fn new(starts: &[WordAddress], end: WordAddress) -> Self {
        let mut starts = [&[WordAddress(0)], starts].concat();
        starts.sort();
        starts.dedup();
        Self { starts, end }
    }

    /// Makes the words from the program's end up to `end` one more function.
    pub fn extend_to(&mut self, end: WordAddress) {
        if end > self.end {
            self.starts.retain(|&start| start < self.end);
            self.starts.push(std::mem::replace(&mut self.end, end));
        }
    }

    /// `None` past the end of the program.
    pub fn containing(&self, address: WordAddress) -> Option<Range<WordAddress>> {
        let after = self.starts.partition_point(|&start| start <= address);
        let end = self.starts.get(after).map_or(self.end, |&next| next.min(self.end));
        (address < end).then_some(self.starts[after - 1]..end)
    }
}
