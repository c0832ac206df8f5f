//! The search that fills the table of plans: simulated annealing, from the plans already there.

use avrprof_codegen::allocator::AllocationError;
use avrprof_codegen::builder::{Asm, Cost, CpuVersion};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use super::plan::{Choice, Plan, TunedPlan};
use super::{MOST_UNROLLED_BYTES, Variant, framed, unrolled};

/// Shorter operands are never split.
const LEAST_SPLIT_BYTES: usize = 6;

/// What the search pays, in cycles, for each byte of code, and for each byte of code or stack that
/// is above its limit or has no spill slot.
const CODE_BYTE: f64 = 1.0 / 256.0;
const EXCESS_BYTE: f64 = 10.0;
const UNFIT: f64 = 100_000.0;

const ROUGH_ROUNDS_PER_EXACT: u32 = 200;

/// The kernel of one plan.
pub struct Trial {
    /// A function that C can call.
    pub asm: Asm,
    pub core: CpuVersion,
    /// Of its body.
    pub cost: Cost,
    pub stack_bytes: usize,
    /// Its cycles if a free pair were there for every product that has to wait.
    pub least_cycles: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TrialError {
    #[error("that is not CORE METHOD BITS STACK CODE PLAN")]
    Syntax,
    #[error("the plan is for too many bits, or splits them too often")]
    Size,
    #[error(transparent)]
    AllocationError(#[from] AllocationError),
}

/// Tries `rounds` changes to each plan that `wanted` picks by core, variant and bits, and gives the
/// whole table's lines. No plan gets worse, and the same arguments give the same table.
pub fn tune(
    wanted: impl Fn(CpuVersion, Variant, usize) -> bool,
    rounds: u32,
    seed: u64,
) -> Vec<String> {
    let mut table: Vec<_> = TunedPlan::all().collect();
    for index in 0..table.len() {
        let entry = &table[index];
        if wanted(entry.core, entry.variant, 8 * entry.bytes) {
            let random = Random(ChaCha8Rng::seed_from_u64(seed));
            let mut search = Search { entry, known: known_plans(&table, entry), random };
            table[index].plan = search.improve(rounds);
        }
    }
    table.iter().map(TunedPlan::to_string).collect()
}

/// Builds the kernel for a line like those of the table, without any choices that do not apply.
pub fn trial(line: &str) -> Result<Trial, TrialError> {
    let TunedPlan { core, variant, bytes, mut plan, .. } =
        TunedPlan::parse(line).ok_or(TrialError::Syntax)?;
    plan.reconcile(variant);
    let blocks = LEAST_SPLIT_BYTES / 2..=MOST_UNROLLED_BYTES;
    if !levels(&plan, bytes).iter().all(|(_, bytes)| blocks.contains(bytes)) {
        return Err(TrialError::Size);
    }
    let fitted = unrolled(variant, bytes, &plan)?;
    let allocated = fitted.allocate();
    let cost = fitted.cost(core, &allocated);
    let (stack_bytes, least_cycles) = (fitted.stack_bytes, fitted.least_cost(core).cycles);
    Ok(Trial { asm: framed(variant, allocated.asm), core, cost, stack_bytes, least_cycles })
}

/// Every level of every plan for the same operation as `entry`, with its operands' length.
fn known_plans(table: &[TunedPlan], entry: &TunedPlan) -> Vec<(usize, Plan)> {
    let squares = |entry: &TunedPlan| entry.variant == Variant::Square;
    let mut known = Vec::new();
    for other in table.iter().filter(|other| squares(other) == squares(entry)) {
        let mut plan = other.plan.clone();
        for (path, bytes) in levels(&plan, other.bytes) {
            known.push((bytes, descend(&mut plan, &path).clone()));
        }
    }
    known
}

/// Assigning registers takes far longer than all the rest, so only an `exact` cost includes it.
fn cost(entry: &TunedPlan, plan: &Plan, exact: bool) -> f64 {
    match unrolled(entry.variant, entry.bytes, plan) {
        Ok(fitted) => {
            let Cost { cycles, bytes } = if exact {
                fitted.cost(entry.core, &fitted.allocate())
            } else {
                fitted.least_cost(entry.core)
            };
            let excess = (fitted.stack_bytes as u32).saturating_sub(entry.stack_limit)
                + bytes.saturating_sub(entry.code_limit);
            f64::from(cycles) + CODE_BYTE * f64::from(bytes) + EXCESS_BYTE * f64::from(excess)
        }
        Err(AllocationError::NoSpillSlot(bytes)) => UNFIT + EXCESS_BYTE * bytes as f64,
        Err(AllocationError::SeekInChain | AllocationError::LongFork) => 2.0 * UNFIT,
    }
}

struct Search<'a> {
    entry: &'a TunedPlan,
    /// Plans to borrow from, by the length of their operands.
    known: Vec<(usize, Plan)>,
    random: Random,
}

impl Search<'_> {
    /// Roams on the rough cost, then polishes what it found, and the old plan, on the exact one.
    fn improve(&mut self, rounds: u32) -> Plan {
        let (_, rough) = self.anneal(self.entry.plan.clone(), rounds, 5.0, false);
        let polished = [self.entry.plan.clone(), rough]
            .map(|plan| self.anneal(plan, rounds / ROUGH_ROUNDS_PER_EXACT, 0.7, true));
        let best = polished.into_iter().min_by(|x, y| x.0.total_cmp(&y.0));
        let mut plan = best.expect("two plans").1;
        self.simplify(&mut plan);
        plan
    }

    /// `heat` is the loss in cycles that is accepted at first, about one time in three.
    fn anneal(&mut self, mut plan: Plan, rounds: u32, heat: f64, exact: bool) -> (f64, Plan) {
        let mut current = cost(self.entry, &plan, exact);
        let mut best = (current, plan.clone());
        for round in 0..rounds {
            let mut changed = plan.clone();
            while changed == plan {
                self.change(&mut changed);
            }
            let temperature = heat * f64::from(rounds - round) / f64::from(rounds);
            let bearable = current - temperature * self.random.fraction().ln();
            let mut new = cost(self.entry, &changed, false);
            if exact && new <= bearable {
                new = cost(self.entry, &changed, true);
            }
            if new <= bearable {
                (current, plan) = (new, changed);
                if current < best.0 {
                    best = (current, plan.clone());
                }
            }
        }
        best
    }

    /// Changes one level: a few of its choices, whether it splits, or all of it for another's.
    fn change(&mut self, plan: &mut Plan) {
        let levels = levels(plan, self.entry.bytes);
        let (path, bytes) = self.random.pick(&levels);
        let peers: Vec<_> = self.known.iter().filter(|(other, _)| other == bytes).collect();
        let peer = (!peers.is_empty()).then(|| self.random.pick(&peers).1.clone());
        let level = descend(plan, path);
        match self.random.below(10) {
            0 | 1 => *level = peer.unwrap_or_default(),
            2 if *bytes >= LEAST_SPLIT_BYTES => {
                let splits = level.parts.is_some();
                *level = Plan::default();
                if !splits {
                    level.parts = Some(Box::default());
                    self.toggle_some(level, 5);
                }
            }
            _ => self.toggle_some(level, 3),
        }
        self.make_valid(plan);
    }

    /// A kernel of Karatsuba's splits at least once, and a branched one branches there.
    fn make_valid(&self, plan: &mut Plan) {
        let variant = self.entry.variant;
        if variant != Variant::Square {
            plan.parts.get_or_insert_default();
        }
        if variant == Variant::Branched && !plan.has(Choice::Branch) {
            plan.toggle(Choice::Branch);
        }
        plan.reconcile(variant);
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
        for (path, _) in levels(plan, self.entry.bytes) {
            let splits = descend(plan, &path).parts.is_some();
            for &choice in Choice::open_to(self.entry.variant, splits) {
                if descend(plan, &path).has(choice) {
                    let mut plainer = plan.clone();
                    descend(&mut plainer, &path).toggle(choice);
                    self.make_valid(&mut plainer);
                    let promising = cost(self.entry, &plainer, false) <= current;
                    let new =
                        if promising { cost(self.entry, &plainer, true) } else { f64::INFINITY };
                    if new <= current {
                        (current, *plan) = (new, plainer);
                    }
                }
            }
        }
    }
}

/// The path to each level of `plan`, and the length of that level's operands.
fn levels(plan: &Plan, bytes: usize) -> Vec<(Vec<usize>, usize)> {
    let mut all = vec![(Vec::new(), bytes)];
    for (index, part) in plan.parts.iter().flat_map(|parts| parts.iter()).enumerate() {
        let bytes = if index == 0 { bytes / 2 } else { bytes.div_ceil(2) };
        let below = levels(part, bytes).into_iter();
        all.extend(below.map(|(path, bytes)| ([vec![index], path].concat(), bytes)));
    }
    all
}

fn descend<'a>(plan: &'a mut Plan, path: &[usize]) -> &'a mut Plan {
    path.iter().fold(plan, |level, &index| &mut level.parts.as_mut().expect("it splits")[index])
}

struct Random(ChaCha8Rng);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }

    fn pick<'a, T>(&mut self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// Above 0, and at most 1.
    fn fraction(&mut self) -> f64 {
        ((self.0.next_u64() >> 11) + 1) as f64 / (1u64 << 53) as f64
    }
}
