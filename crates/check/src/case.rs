//! The inputs of one run, which follow from the seed and the run's number alone.

use num_bigint::BigUint;

use crate::checks::arithmetic::negated_inverse;
use crate::plan::Plan;
use crate::{Argument, Contents, Operands, store};

/// The seeds of successive runs lie this far apart, so those of nearby `--seed`s never meet.
const SEED_STEP: u64 = 0xd134_2543_de82_ef95;
/// Keeps a run's operands independent of its garbage.
const OPERAND_STREAM: u64 = 0x6f70_6572_616e_6473;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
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
    pub fn of_run(plan: &Plan, run: u64) -> Self {
        let value = |argument: &Argument| match argument.contents() {
            Some(Contents::Fixed(bytes)) => bytes.clone(),
            _ => vec![0; argument.bytes()],
        };
        let mut case = Self { seed: 0, values: plan.arguments.iter().map(value).collect() };
        case.redraw(plan, run);
        case
    }

    /// Becomes the case of `run`.
    pub fn redraw(&mut self, plan: &Plan, run: u64) {
        self.seed = plan.options.seed.wrapping_add(run.wrapping_mul(SEED_STEP));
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
        if let Some(index) = plan.random_modulus() {
            let modulus = &mut self.values[index];
            let top = modulus.len() - 1;
            modulus[0] |= 1;
            modulus[top] |= 0x80;
        }
        if let Some(bound) = plan.numbers.bound(self) {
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
        if style == Style::Hard && source.one_in(6) {
            plan.numbers.aim_at_hard_result(self, &plan.arguments, &mut source);
        }
        self.derive(plan);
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
    }

    /// Works out the arguments that follow from the modulus.
    pub fn derive(&mut self, plan: &Plan) {
        for (index, argument) in plan.arguments.iter().enumerate() {
            if let Argument::N0 { bytes, .. } = *argument
                && let Some(modulus) = plan.numbers.modulus(self)
            {
                store(&mut self.values[index], &negated_inverse(&modulus, 8 * bytes));
            }
        }
    }

    /// Whether a run could have drawn these values.
    pub fn is_valid(&self, plan: &Plan) -> bool {
        let is_modulus = |bytes: &[u8]| bytes[0] & 1 == 1 && bytes[bytes.len() - 1] >= 0x80;
        plan.random_modulus().is_none_or(|index| is_modulus(&self.values[index]))
            && plan.numbers.bound(self).is_none_or(|bound| {
                plan.bounded().all(|index| BigUint::from_bytes_le(&self.values[index]) < bound)
            })
    }

    /// This case with the secrets of `other`, if they go with its public inputs.
    pub fn with_secrets_of(&self, other: &Self, plan: &Plan) -> Option<Self> {
        let mut twin = self.clone();
        let is_secret = |&index: &usize| plan.arguments[index].is_secret();
        for index in (0..self.values.len()).filter(is_secret) {
            twin.values[index].clone_from(&other.values[index]);
        }
        if let Some(bound) = plan.numbers.bound(&twin) {
            plan.bounded().filter(is_secret).for_each(|at| reduce(&mut twin.values[at], &bound));
        }
        twin.derive(plan);
        twin.is_valid(plan).then_some(twin)
    }
}

fn reduce(value: &mut [u8], bound: &BigUint) {
    store(value, &(BigUint::from_bytes_le(value) % bound));
}
