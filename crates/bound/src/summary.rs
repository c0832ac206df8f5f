//! All that a caller needs to know of a function.

use std::collections::BTreeSet;

use avrprof_isa::WordAddress;

use crate::finding::Finding;
use crate::path::{Cycles, Visits};
use crate::state::State;
use crate::step::Usage;

/// The index of a summary.
pub type Id = usize;

/// The point at which a function's stack is deepest.
#[derive(Clone, Copy, Default)]
pub struct Deepest {
    /// Without the function's own return address.
    pub bytes: u32,
    pub at: WordAddress,
    pub callee: Option<Id>,
}

/// A step into another function that is no call. A profile counts it as one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Jump {
    pub to: WordAddress,
    /// Whether the stack is as at the entry.
    pub is_tail_call: bool,
    /// Whether the zero register is zero.
    pub has_zero: bool,
}

#[derive(Default)]
pub struct Summary {
    pub entry: WordAddress,
    /// At its returns, if it has any.
    pub exit: Option<State>,
    /// The cycles of the paths on which the program ends.
    pub ends: Option<Cycles>,
    pub deepest: Deepest,
    /// Whether a finding, in it or in a callee, leaves the stack without a bound.
    pub hides_stack: bool,
    /// The first instruction at which it may have enabled interrupts.
    pub opens: Option<WordAddress>,
    /// Whether it or a callee has an indirect call that a known argument might settle.
    pub is_indirect: bool,
    pub usage: Usage,
    pub findings: BTreeSet<(WordAddress, Finding)>,
    pub callees: BTreeSet<Id>,
    pub jumps: BTreeSet<Jump>,
    pub worst_path: Vec<Visits>,
}

impl Summary {
    pub fn stack_bytes(&self) -> Option<u32> {
        (!self.hides_stack).then_some(self.deepest.bytes)
    }

    /// `None` if no path leads to a return or to the end of the program.
    pub fn cycles(&self) -> Option<Cycles> {
        let returns = self.exit.as_ref().map(|exit| exit.cycles);
        returns.into_iter().chain(self.ends).reduce(Cycles::either)
    }

    /// Whether no knowledge of its arguments could improve its figures.
    pub fn is_exact(&self) -> bool {
        !self.hides_stack && !self.is_indirect && self.cycles().is_some_and(|it| it.min == it.max)
    }

    pub fn find(&mut self, at: WordAddress, finding: Finding) {
        self.hides_stack |= finding.hides_stack();
        self.findings.insert((at, finding));
    }

    pub fn end(&mut self, cycles: Cycles) {
        self.ends = Some(self.ends.map_or(cycles, |ends| ends.either(cycles)));
    }

    /// Notes that the stack is in use down to `lowest` bytes above SP at the entry.
    pub fn reach(&mut self, lowest: i32, at: WordAddress, callee: Option<Id>) {
        let bytes = (1 - lowest).max(0) as u32;
        if bytes > self.deepest.bytes {
            self.deepest = Deepest { bytes, at, callee };
        }
    }
}
