//! The search that fills the table of plans: simulated annealing, from the plans already there.

use super::plan::{Choice, Entry, Plan};
use super::registers::Misfit;
use super::{Variant, unrolled};

/// Shorter operands are never split.
const LEAST_SPLIT_BYTES: usize = 6;

/// What the search pays, in cycles, for each byte of stack above the limit or without a home.
const EXCESS_BYTE: u32 = 40;
const UNFIT: u32 = 100_000;

/// A line of the table, and the cycles of its kernel's body.
pub struct Tuned {
    pub line: String,
    pub cycles: u32,
}

/// Tries `rounds` changes to each plan that `wanted` picks by variant and bits, and gives the whole
/// table. No plan gets worse, and the same arguments give the same table.
pub fn tune(
    wanted: impl Fn(Variant, usize) -> bool,
    rounds: u32,
    seed: u64,
) -> impl Iterator<Item = Tuned> {
    Entry::all().map(move |mut entry| {
        if wanted(entry.variant, 8 * entry.bytes) {
            let mut search = Search { entry: &entry, random: Random(seed) };
            entry.plan = search.improve(rounds);
        }
        Tuned { line: entry.to_string(), cycles: cost(&entry, &entry.plan, true) }
    })
}

/// Assigning registers takes far longer than all the rest, so only an `exact` cost includes it.
fn cost(entry: &Entry, plan: &Plan, exact: bool) -> u32 {
    let branches_if_named_so = plan.has(Choice::Branch) == (entry.variant == Variant::Branched);
    if !plan.is_coherent() || !branches_if_named_so {
        return u32::MAX;
    }
    match unrolled(entry.variant, entry.bytes, plan) {
        Ok(fitted) => {
            let excess = fitted.stack_bytes.saturating_sub(entry.stack_limit) as u32;
            EXCESS_BYTE * excess + if exact { fitted.cycles() } else { fitted.least_cycles() }
        }
        Err(Misfit::Homeless(bytes)) => UNFIT + EXCESS_BYTE * bytes as u32,
        Err(Misfit::SeekInChain) => 2 * UNFIT,
    }
}

struct Search<'a> {
    entry: &'a Entry,
    random: Random,
}

impl Search<'_> {
    fn improve(&mut self, rounds: u32) -> Plan {
        let rough = self.anneal(self.entry.plan.clone(), rounds, 8.0, false);
        let starts = [self.entry.plan.clone(), rough];
        let start = starts.into_iter().min_by_key(|plan| cost(self.entry, plan, true));
        let mut plan = self.anneal(start.expect("two plans"), rounds / 50, 0.5, true);
        self.simplify(&mut plan);
        plan
    }

    /// `heat` is the loss in cycles that is accepted at first, about one time in three.
    fn anneal(&mut self, mut plan: Plan, rounds: u32, heat: f64, exact: bool) -> Plan {
        let mut current = cost(self.entry, &plan, exact);
        let mut best = (current, plan.clone());
        for round in 0..rounds {
            let mut changed = plan.clone();
            self.change(&mut changed);
            let temperature = heat * f64::from(rounds - round) / f64::from(rounds);
            let bearable = f64::from(current) - temperature * self.random.fraction().ln();
            let mut new = cost(self.entry, &changed, false);
            if exact && f64::from(new) <= bearable {
                new = cost(self.entry, &changed, true);
            }
            if f64::from(new) <= bearable {
                (current, plan) = (new, changed);
                if current < best.0 {
                    best = (current, plan.clone());
                }
            }
        }
        best.1
    }

    /// Changes one level: a few of its choices, whether it splits, or all of it for another's.
    fn change(&mut self, plan: &mut Plan) {
        let places = places(plan, self.entry.bytes);
        let (path, bytes) = self.random.pick(&places);
        let peers: Vec<_> = places.iter().filter(|(_, other)| other == bytes).collect();
        let peer = descend(plan, &self.random.pick(&peers).0).clone();
        let level = descend(plan, path);
        match self.random.below(10) {
            0 => *level = peer,
            1 if !path.is_empty() && *bytes >= LEAST_SPLIT_BYTES => {
                let splits = level.parts.is_some();
                *level = Plan::default();
                if !splits {
                    level.parts = Some(Box::default());
                    self.toggle_some(level, 5);
                }
            }
            _ => self.toggle_some(level, 3),
        }
    }

    fn toggle_some(&mut self, level: &mut Plan, most: usize) {
        let choices = Choice::open_to(self.entry.variant, level.parts.is_some());
        for _ in 0..=self.random.below(most) {
            level.toggle(*self.random.pick(choices));
        }
    }

    /// Drops the choices that gain nothing.
    fn simplify(&self, plan: &mut Plan) {
        let mut current = cost(self.entry, plan, true);
        for (path, _) in places(plan, self.entry.bytes) {
            let splits = descend(plan, &path).parts.is_some();
            for &choice in Choice::open_to(self.entry.variant, splits) {
                if descend(plan, &path).has(choice) {
                    let mut plainer = plan.clone();
                    descend(&mut plainer, &path).toggle(choice);
                    let promising = cost(self.entry, &plainer, false) <= current;
                    let new = if promising { cost(self.entry, &plainer, true) } else { u32::MAX };
                    if new <= current {
                        (current, *plan) = (new, plainer);
                    }
                }
            }
        }
    }
}

/// The path to each level of `plan`, and the length of that level's operands.
fn places(plan: &Plan, bytes: usize) -> Vec<(Vec<usize>, usize)> {
    let mut all = vec![(Vec::new(), bytes)];
    for (index, part) in plan.parts.iter().flat_map(|parts| parts.iter()).enumerate() {
        let bytes = if index == 0 { bytes / 2 } else { bytes.div_ceil(2) };
        let below = places(part, bytes).into_iter();
        all.extend(below.map(|(path, bytes)| ([vec![index], path].concat(), bytes)));
    }
    all
}

fn descend<'a>(plan: &'a mut Plan, path: &[usize]) -> &'a mut Plan {
    path.iter().fold(plan, |level, &index| &mut level.parts.as_mut().expect("it splits")[index])
}

/// SplitMix64, so that a seed means the same for ever.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, bound: usize) -> usize {
        (self.next() % bound as u64) as usize
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// Above 0, and at most 1.
    fn fraction(&mut self) -> f64 {
        ((self.next() >> 11) + 1) as f64 / (1u64 << 53) as f64
    }
}
