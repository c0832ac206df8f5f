//! The inputs of one run, which follow from the seed and the run's number alone.

use num_bigint::BigUint;

use crate::argument::Argument;
use crate::arithmetic::{negated_inverse, number, power_of_two};
use crate::hard_results;
use crate::operands::{Operands, store};
use crate::plan::Plan;

/// The seeds of successive runs lie this far apart, so those of nearby `--seed`s never meet.
const SEED_STEP: u64 = 0xd134_2543_de82_ef95;
/// Keeps a run's operands independent of its garbage.
const OPERAND_STREAM: u64 = 0x6f70_6572_616e_6473;
const SOLVED_STREAM: u64 = 0x0000_736f_6c76_6564;
/// The solved case of one run in so many has a product that is a multiple of its modulus.
const MULTIPLE_PERIOD: u64 = 16;

/// Names a case, and is enough to draw it again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct CaseId {
    /// Counting from 0.
    pub run: u64,
    /// Whether it is the second case of that run, the one of [`Case::solved`].
    pub is_solved: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    pub id: CaseId,
    /// Of the garbage. As `--seed`, it gives the first run the same garbage.
    pub seed: u64,
    /// Each input's bytes, by argument.
    pub values: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Uniform,
    Filled(u8),
    Hard,
}

impl Case {
    pub fn first(plan: &Plan) -> Self {
        Self::new(plan, CaseId::default())
    }

    pub fn new(plan: &Plan, id: CaseId) -> Self {
        let value = |argument: &Argument| match argument.fixed_bytes() {
            Some(bytes) => bytes.to_vec(),
            None => vec![0; argument.bytes()],
        };
        let mut case = Self { id, seed: 0, values: plan.arguments.iter().map(value).collect() };
        case.redraw(plan, id.run);
        id.is_solved.then(|| case.solved(plan)).flatten().unwrap_or(case)
    }

    /// A second case for the same run, whose result is hard to reduce. Only some runs have one, and
    /// only if the arithmetic is modular.
    pub fn solved(&self, plan: &Plan) -> Option<Self> {
        let run = self.id.run;
        // Solving takes longer than most runs do, so it becomes rarer. The gate makes 100 runs.
        let period = match run {
            ..100 => 1,
            100..1500 => 3,
            _ => 30,
        };
        let is_modular = plan.numbers.operation.is_some() && plan.numbers.has_modulus();
        if !is_modular || plan.options.uniform || run == 0 || !run.is_multiple_of(period) {
            return None;
        }
        let mut source = Operands::new(self.seed ^ SOLVED_STREAM);
        let mut case = Self { id: CaseId { run, is_solved: true }, ..self.clone() };
        // A small known operand makes a small product, which needs no reduction.
        if !source.one_in(4) {
            case.draw(plan, Style::Uniform, &mut source);
        }
        let (numbers, arguments, values) = (&plan.numbers, &plan.arguments, &mut case.values);
        if run % MULTIPLE_PERIOD != 3
            || hard_results::aim_at_multiple(numbers, arguments, values).is_none()
        {
            hard_results::aim_at_residue(numbers, arguments, values, &mut source)?;
        }
        case.spread_over_range(plan, &mut source);
        case.settle(plan);
        Some(case)
    }

    /// Solved operands lie below the modulus. Where more is allowed, a multiple of it is added to
    /// some, which keeps their hard result.
    fn spread_over_range(&mut self, plan: &Plan, source: &mut Operands) {
        let (Some(bound), Some(n)) =
            (&plan.numbers.operands_below, plan.numbers.modulus(&self.values))
        else {
            return;
        };
        for index in plan.bounded() {
            let (value, end) =
                (number(&self.values, index), power_of_two(8 * self.values[index].len()));
            let end = bound.min(&end);
            if value < *end && source.one_in(2) {
                store(&mut self.values[index], &((end - 1u8 - &value) / &*n * &*n + value));
            }
        }
    }

    /// Brings values that were drawn or solved for back within what the function accepts.
    fn settle(&mut self, plan: &Plan) {
        if let Some(bound) = &plan.numbers.operands_below {
            plan.bounded().for_each(|index| reduce(&mut self.values[index], bound));
        }
        if !plan.numbers.is_defined(&self.values) {
            plan.bounded().for_each(|index| store(&mut self.values[index], &1u8.into()));
        }
        self.derive(plan);
    }

    /// Becomes the first case of `run`.
    pub fn redraw(&mut self, plan: &Plan, run: u64) {
        self.id = CaseId { run, is_solved: false };
        self.seed = plan.options.seed().wrapping_add(run.wrapping_mul(SEED_STEP));
        let mut source = Operands::new(self.seed ^ OPERAND_STREAM);
        // A single run shows typical cycles, and the next two the extremes.
        let style = match run {
            _ if plan.options.uniform || run == 0 => Style::Uniform,
            1 => Style::Filled(0xff),
            2 => Style::Filled(0),
            _ if source.one_in(8) => Style::Uniform,
            _ => Style::Hard,
        };
        self.draw(plan, style, &mut source);
        if style == Style::Hard && source.one_in(6) {
            hard_results::aim_at_shape(
                &plan.numbers,
                &plan.arguments,
                &mut self.values,
                &mut source,
            );
        }
        self.settle(plan);
    }

    fn draw(&mut self, plan: &Plan, style: Style, source: &mut Operands) {
        let mut previous: &[u8] = &[];
        let values = self.values.iter_mut().zip(&plan.arguments);
        for (value, _) in values.filter(|(_, argument)| argument.is_random()) {
            match style {
                Style::Uniform => source.uniform(value),
                Style::Filled(byte) => value.fill(byte),
                Style::Hard if previous.len() == value.len() && source.one_in(6) => {
                    value.copy_from_slice(previous);
                    source.vary(value);
                }
                Style::Hard => source.hard(value),
            }
            previous = value;
        }
        if let Some(index) = plan.random_modulus() {
            let modulus = &mut self.values[index];
            let top = modulus.len() - 1;
            modulus[0] |= 1;
            modulus[top] |= 0x80;
        }
        let Some(bound) = plan.numbers.bound(&self.values) else { return };
        for index in plan.bounded() {
            let value = &mut self.values[index];
            match style {
                Style::Hard => source.bring_below(value, &bound),
                Style::Uniform => reduce(value, &bound),
                Style::Filled(_) => {
                    let capped = BigUint::from_bytes_le(value).min(&bound - 1u8);
                    store(value, &capped);
                }
            }
        }
    }

    /// The same case with operands that need not lie below the modulus, if their buffers have room.
    pub fn unreduced(&self, plan: &Plan) -> Option<Self> {
        let (bound, n) = (plan.numbers.bound(&self.values)?, plan.numbers.modulus(&self.values)?);
        let (mut case, mut source) = (self.clone(), Operands::new(!self.seed));
        for index in plan.bounded() {
            let value = &mut case.values[index];
            if self.id.run == 1 {
                value.fill(0xff);
            } else if !self.id.is_solved && source.one_in(2) {
                source.hard(value);
            } else {
                // Adding a multiple of n keeps a hard result.
                let before = BigUint::from_bytes_le(value);
                let most = (power_of_two(8 * value.len()) - 1u8 - &before) / &*n;
                store(value, &(before + (most >> source.pick(3).saturating_sub(1)) * &*n));
            }
        }
        plan.bounded().any(|index| number(&case.values, index) >= bound).then_some(case)
    }

    /// Puts back the fixed parts of buffers, and works out the arguments that follow from the modulus.
    pub fn derive(&mut self, plan: &Plan) {
        for (value, segments) in
            self.values.iter_mut().zip(&plan.segments).filter(|it| it.1.len() > 1)
        {
            for segment in segments {
                segment
                    .fixed
                    .iter()
                    .for_each(|fixed| value[segment.offsets.clone()].copy_from_slice(fixed));
            }
        }
        for (index, argument) in plan.arguments.iter().enumerate() {
            if let Argument::N0 { bytes, .. } = *argument
                && let Some(modulus) = plan.numbers.modulus(&self.values)
            {
                store(&mut self.values[index], &negated_inverse(&modulus, 8 * bytes));
            }
        }
    }

    /// The arguments that give this case in every run.
    pub fn arguments(&self, plan: &Plan) -> Vec<Argument> {
        let fixed = |(index, value): (usize, &Vec<u8>)| {
            let plain = plan.arguments[index].fixed_to(value);
            match &plan.typed[index] {
                // The options may have made an input of an output, or filled in the modulus.
                Argument::Placed(register, inner) if matches!(**inner, Argument::Out(_)) => {
                    Argument::Placed(*register, plain.into())
                }
                Argument::Out(_) | Argument::Same(_) | Argument::N0 { .. } => plain,
                typed => typed.fixed_to(value),
            }
        };
        self.values.iter().enumerate().map(fixed).collect()
    }

    /// Whether a run could have drawn these values.
    pub fn is_valid(&self, plan: &Plan) -> bool {
        let is_modulus = |bytes: &[u8]| bytes[0] & 1 == 1 && bytes[bytes.len() - 1] >= 0x80;
        plan.random_modulus().is_none_or(|index| is_modulus(&self.values[index]))
            && plan.numbers.is_defined(&self.values)
            && plan.numbers.bound(&self.values).is_none_or(|bound| {
                plan.bounded().all(|index| BigUint::from_bytes_le(&self.values[index]) < bound)
            })
    }

    /// This case with the secrets of `other`, if they go with its public inputs.
    pub fn with_secrets_of(&self, other: &Self, plan: &Plan) -> Option<Self> {
        let mut twin = self.clone();
        let is_secret = |&index: &usize| plan.arguments[index].is_secret();
        for (index, segments) in plan.segments.iter().enumerate() {
            for offsets in
                segments.iter().filter(|segment| segment.is_secret).map(|segment| &segment.offsets)
            {
                twin.values[index][offsets.clone()]
                    .copy_from_slice(&other.values[index][offsets.clone()]);
            }
        }
        if let Some(bound) = plan.numbers.bound(&twin.values) {
            plan.bounded().filter(is_secret).for_each(|at| reduce(&mut twin.values[at], &bound));
        }
        twin.derive(plan);
        twin.is_valid(plan).then_some(twin)
    }
}

fn reduce(value: &mut [u8], bound: &BigUint) {
    store(value, &(BigUint::from_bytes_le(value) % bound));
}
