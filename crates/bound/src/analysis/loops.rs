//! Repeats a loop until no path comes back to its head.
//!
//! That counts any loop whose counter the ranges or the links can follow, whatever its shape. Where
//! what its exits test stops changing, the loop is left to the user's answer.

use std::hash::{Hash, Hasher};

use avrprof_isa::WordAddress;
use rustc_hash::{FxHashMap, FxHasher};

use super::{Limit, Tests, Uncounted, Walk};
use crate::finding::Finding;
use crate::graph::{Block, Element, Located};
use crate::path::Cycles;
use crate::state::State;

/// The instructions after which the counting of one loop is given up, with patience and without.
const LONGEST_COUNT: [u64; 2] = [3_000_000, 20_000];
/// The most iterations that only narrow a range. A byte has no more values.
const MOST_UNSURE: u64 = 256;

/// Each loop around a block multiplies its runs. Loops nest deeper than this only through `goto`.
const DEEPEST_NESTING: usize = 7;

/// The most iterations of any loop in these functions of libgcc and avr-libc. Such a loop shifts a number
/// of several bytes until it is zero, or until its top bit is set. Ranges do not see that, but the
/// number's width bounds it.
const LIBRARY_LOOPS: [(&str, u64); 12] = [
    ("__mulhi3", 16),
    ("__mulsi3", 32),
    ("__mulsi3_helper", 32),
    ("__addsf3x", 40),
    ("__mulsf3x", 48),
    ("__mulsf3_pse", 48),
    ("__divsf3x", 32),
    ("__divsf3_pse", 32),
    ("__floatsisf", 8),
    ("__floatunsisf", 8),
    ("__fixunssfsi", 8),
    ("__fp_norm2", 24),
];

impl Walk<'_, '_> {
    pub(super) fn run(&mut self, elements: &[Element]) {
        for element in elements {
            match element {
                Element::Block(block) => self.run_block(*block),
                Element::Loop(head, body) => self.run_loop(*head, body),
            }
        }
    }

    pub(super) fn note_test(&mut self, block: &Block, state: &State, is_sure: bool) {
        if block.leaves == 0 {
            return;
        }
        let mut hasher = FxHasher::default();
        // A test of the sign reads only the top byte of a counter, which changes rarely.
        let below =
            if is_sure && block.code.last().is_some_and(Located::tests_sign) { 3 } else { 0 };
        let is_operand = |index: &usize| {
            block.operands.iter().any(|operand| (*index..=index + below).contains(operand))
                || is_sure && block.operands.is_empty()
        };
        for (index, value) in (0..32).filter(is_operand).map(|index| (index, state.cells[index])) {
            // The name of an unknown byte is new in each iteration, which is no progress.
            let is_tested =
                is_sure && (block.operands.contains(&index) || block.operands.is_empty());
            (value.low, value.high, is_tested.then_some(value.link)).hash(&mut hasher);
        }
        for tests in self.tests.iter_mut().rev().take(block.leaves) {
            let sum = if is_sure { &mut tests.sure } else { &mut tests.unsure };
            *sum = sum.wrapping_add(hasher.finish());
        }
    }

    fn iterate(&mut self, head: usize, body: &[Element]) -> Tests {
        self.tests.push(Tests::default());
        self.run_block(head);
        self.run(body);
        self.tests.pop().unwrap_or_default()
    }

    fn run_loop(&mut self, head: usize, body: &[Element]) {
        if body.is_empty() {
            self.skip_delay(head);
        }
        if nesting(body) >= DEEPEST_NESTING {
            return self.run_flat(head, body);
        }
        let start = self.instructions;
        let (mut last, mut unsure) = (self.iterate(head, body), 0);
        if self.pending[head].is_none() {
            return;
        }
        let limit = self.limit(head, body);
        let mut repeats = 1;
        while !self.uncounted.contains_key(&head) {
            let tests = self.iterate(head, body);
            let Some(around) = &self.pending[head] else { return };
            let is_sure = tests.sure != last.sure && tests.sure != 0;
            unsure += u64::from(!is_sure);
            repeats += 1;
            if !is_sure && limit.is_some_and(|(most, _)| unsure >= most) {
                self.pending[head] = None;
                return self.note_limit(head, body, limit);
            }
            let is_in_vain = around.cycles.bound().is_none();
            let longest = LONGEST_COUNT[usize::from(is_in_vain || !self.analysis.is_patient())];
            if self.instructions - start > longest || unsure > MOST_UNSURE || tests == last {
                let why = match (is_sure, is_in_vain) {
                    (false, _) => Uncounted::Open,
                    (true, false) => Uncounted::TooLong,
                    (true, true) => Uncounted::InVain,
                };
                self.uncounted.insert(head, why);
                // An answer for the function's other loops is plainly not meant for this one.
                if is_sure && limit.is_some_and(|(most, _)| most < repeats) {
                    self.limits.insert(head, None);
                }
            }
            last = tests;
        }
        self.settle(head, body, unsure + 1);
    }

    /// Finds a state that holds in all further iterations, and leaves the loop from that.
    fn settle(&mut self, head: usize, body: &[Element], repeats: u64) {
        let Some(mut state) = self.pending[head].take() else { return };
        let (at, limit) = (self.place(head, body), self.limit(head, body));
        self.note_limit(head, body, limit);
        if limit.is_none() {
            match self.uncounted[&head] {
                Uncounted::InVain if state.cycles.bound().is_none() => {}
                Uncounted::Open if self.exits(head, body, true).is_empty() => {
                    self.give_up(&mut state, at, Finding::EndlessLoop);
                }
                Uncounted::Open => self.give_up(&mut state, at, Finding::Loop),
                _ => self.give_up(&mut state, at, Finding::LongLoop),
            }
            // Its exits may all turn out to be closed.
            self.summary.end(Cycles::NEVER);
        }
        let around = loop {
            self.pending[head] = Some(state.clone());
            self.iterate(head, body);
            let Some(around) = self.pending[head].take() else { return };
            if around.sp < state.sp {
                self.summary.find(at, Finding::GrowingFrame);
            }
            if !state.widen(&around) {
                break around.cycles;
            }
        };
        if let Some((most, _)) = limit.filter(|_| state.cycles.bound().is_some()) {
            self.paths.repeat(&mut state.cycles, around, most.saturating_sub(repeats));
            self.pending[head] = Some(state);
            self.iterate(head, body);
            self.pending[head] = None;
        }
    }

    /// Finds states that hold in all iterations of a loop and of those in it, and counts none of them.
    fn run_flat(&mut self, head: usize, body: &[Element]) {
        let (members, at) = (Self::members(head, body, true), self.graph.blocks[head].last);
        let mut at_heads = FxHashMap::<usize, Option<Box<State>>>::default();
        for (position, &from) in members.iter().enumerate() {
            let back = self.graph.blocks[from].successors.iter();
            at_heads
                .extend(back.filter(|to| members[..=position].contains(to)).map(|&to| (to, None)));
        }
        while members.iter().any(|&block| self.pending[block].is_some()) {
            for &block in &members {
                let Some(mut state) = self.pending[block].take() else { continue };
                match at_heads.get_mut(&block) {
                    Some(Some(known)) => {
                        if state.sp < known.sp {
                            self.summary.find(at, Finding::GrowingFrame);
                        }
                        if !known.widen(&state) {
                            continue;
                        }
                        state.clone_from(known);
                    }
                    Some(none) => {
                        self.give_up(&mut state, at, Finding::DeepLoops);
                        self.summary.end(Cycles::NEVER);
                        // A path that comes later may be shorter.
                        state.cycles.min = 0;
                        *none = Some(state.clone());
                    }
                    None => {}
                }
                self.pending[block] = Some(state);
                self.run_block(block);
            }
        }
    }

    fn note_limit(&mut self, head: usize, body: &[Element], limit: Limit) {
        if let Some((most, true)) = limit {
            self.summary.find(self.place(head, body), Finding::LibraryLoop(most));
        }
    }

    /// The blocks of a loop, with those of the loops in it if `is_deep`.
    fn members(head: usize, body: &[Element], is_deep: bool) -> Vec<usize> {
        let rest = body.iter().flat_map(|element| match element {
            Element::Block(block) => vec![*block],
            Element::Loop(head, body) if is_deep => Self::members(*head, body, true),
            Element::Loop(..) => Vec::new(),
        });
        [head].into_iter().chain(rest).collect()
    }

    /// The last addresses of the blocks that can leave a loop.
    fn exits(&self, head: usize, body: &[Element], is_deep: bool) -> Vec<WordAddress> {
        let mut all = Self::members(head, body, true);
        all.sort_unstable();
        let blocks =
            Self::members(head, body, is_deep).into_iter().map(|it| &self.graph.blocks[it]);
        let is_outside = |to: &usize| all.binary_search(to).is_err();
        blocks.filter(|it| it.successors.iter().any(is_outside)).map(|it| it.last).collect()
    }

    /// What stands for a loop: the test that is first in the source, or else its head.
    fn place(&self, head: usize, body: &[Element]) -> WordAddress {
        let image = self.analysis.code.image;
        let line =
            |at: &WordAddress| image.line_at(at.byte()).map(|it| (it.inlined.len(), it.number));
        let test = self.exits(head, body, false).into_iter().min_by_key(line);
        test.unwrap_or(self.graph.blocks[head].last)
    }

    /// An answer for a line is about the loop that the line can leave, and none around that one.
    fn limit(&mut self, head: usize, body: &[Element]) -> Limit {
        if let Some(&limit) = self.limits.get(&head) {
            return limit;
        }
        let (code, at) = (self.analysis.code, self.place(head, body));
        let tests = self.exits(head, body, false);
        let by_line = [&at].into_iter().chain(&tests).find_map(|at| code.answers.lines.get(at));
        let answer = by_line.or_else(|| code.answers.loops.get(&code.start(at)));
        let library = LIBRARY_LOOPS.iter().find(|(name, _)| *name == code.name(at));
        let limit = answer.map(|&most| (most, false)).or(library.map(|&(_, most)| (most, true)));
        self.limits.insert(head, limit);
        limit
    }
}

/// How deeply loops nest in `body`.
fn nesting(body: &[Element]) -> usize {
    let depths = body.iter().map(|element| match element {
        Element::Block(_) => 0,
        Element::Loop(_, body) => 1 + nesting(body),
    });
    depths.max().unwrap_or(0)
}
