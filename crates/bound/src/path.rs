//! The fewest and the most cycles to a point, and the path that takes the most.

use std::collections::BTreeMap;

use avrprof_isa::WordAddress;

/// Stands for cycles that have no bound. Sums saturate at it.
pub const UNBOUNDED: u64 = u64::MAX;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cycles {
    pub min: u64,
    pub max: u64,
    /// The end of the worst path in its [`Paths`], or 0 if that is empty.
    end: usize,
}

impl Cycles {
    /// Those of a path that does not end.
    pub const NEVER: Self = Self { min: UNBOUNDED, max: UNBOUNDED, end: 0 };

    pub fn add(&mut self, min: u64, max: u64) {
        self.min = self.min.saturating_add(min);
        self.max = self.max.saturating_add(max);
    }

    pub fn either(self, other: Self) -> Self {
        let worst = if other.max > self.max { other } else { self };
        Self { min: self.min.min(other.min), ..worst }
    }

    pub fn bound(self) -> Option<u64> {
        (self.max != UNBOUNDED).then_some(self.max)
    }
}

/// A block of the worst path, over all the times that the path runs it.
#[derive(Clone, Copy)]
pub struct Visits {
    pub start: WordAddress,
    pub times: u64,
    /// Its calls included.
    pub cycles: u64,
}

enum Step {
    Block(Visits),
    /// The steps from here to the one with this index are repeated so often.
    Repeat(usize, u64),
}

/// A tree of paths, in which each step has the index of the one before it. They count from 1.
#[derive(Default)]
pub struct Paths(Vec<(usize, Step)>);

impl Paths {
    pub fn extend(&mut self, cycles: &mut Cycles, visits: Visits) {
        if cycles.bound().is_some() {
            self.0.push((cycles.end, Step::Block(visits)));
            cycles.end = self.0.len();
        }
    }

    /// Adds up to `times` iterations, each of which leads from `cycles` to `around`.
    pub fn repeat(&mut self, cycles: &mut Cycles, around: Cycles, times: u64) {
        let Some(end) = around.bound() else { return cycles.add(0, UNBOUNDED) };
        cycles.add(0, (end - cycles.max).saturating_mul(times));
        self.0.push((cycles.end, Step::Repeat(around.end, times)));
        cycles.end = self.0.len();
    }

    /// The blocks of the path that takes `cycles`, in the order in which it first runs them.
    pub fn worst(&self, cycles: Cycles) -> Vec<Visits> {
        let mut blocks = BTreeMap::<WordAddress, (usize, Visits)>::new();
        let mut pending = Vec::from_iter(cycles.bound().map(|_| (0, cycles.end, 1u64)));
        while let Some((start, mut end, times)) = pending.pop() {
            while end > start {
                let (before, step) = &self.0[end - 1];
                match *step {
                    Step::Repeat(around, more) => {
                        pending.push((*before, around, times.saturating_mul(more)));
                    }
                    Step::Block(block) => {
                        let none = Visits { times: 0, cycles: 0, ..block };
                        let (first, sum) = blocks.entry(block.start).or_insert((end, none));
                        *first = end.min(*first);
                        sum.times += times * block.times;
                        sum.cycles += times * block.cycles;
                    }
                }
                end = *before;
            }
        }
        let mut blocks = Vec::from_iter(blocks.into_values());
        blocks.sort_by_key(|&(first, _)| first);
        blocks.into_iter().map(|(_, visits)| visits).filter(|visits| visits.times > 0).collect()
    }
}
