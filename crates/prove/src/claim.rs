//! What is to be proved of an execution, and what is assumed of its inputs. This is trusted.

use avrprof_check::planning::{Case, Plan};
use avrprof_check::{Argument, Operation, Validity};
use num_bigint::BigUint;

use crate::algebra::{Dyadic, Hypothesis, Modulus, Polynomial, Translation};
use crate::symbolic::{Cone, Execution, Returned, Value};

pub enum Statement {
    /// These two strings of bytes are equal.
    Equal(Vec<Value>, Vec<Value>),
    /// These bytes are the result of `--check`.
    Arithmetic(Vec<Value>),
}

/// All that the options compare the result with. The error is why that cannot be stated.
pub fn statements(
    plan: &Plan,
    execution: &Execution,
    returned: &Returned,
) -> Result<Vec<Statement>, String> {
    if plan.oracle.is_some() || plan.foreign.is_some() {
        return Err(
            "only `--check`, `--expect` and a reference in the same file can be proved".into()
        );
    }
    if plan.options.validity != Validity::Valid {
        return Err("the record may be rejected, and only an answer can be proved".into());
    }
    let buffer = |returned: &Returned, index| returned.bytes(plan.layout.buffer(plan.owner(index)));
    let mut all = Vec::from_iter(
        plan.numbers.result.map(|index| Statement::Arithmetic(buffer(returned, index))),
    );
    for (argument, bytes) in &plan.expected {
        let actual = argument
            .map_or_else(|| returned.returned(bytes.len()), |index| buffer(returned, index));
        all.push(Statement::Equal(
            actual,
            bytes.iter().map(|&byte| Value::constant(byte.into())).collect(),
        ));
    }
    if let Some(reference) = &execution.reference {
        let reference =
            reference.as_ref().map_err(|it| format!("the reference stopped: {}", it.message))?;
        if reference.has_printed || returned.has_printed {
            return Err("what the two functions print cannot be compared".into());
        }
        let buffers = plan.layout.buffers.iter().map(|buffer| buffer.bytes.clone());
        let data = plan.layout.static_data.iter().flat_map(Clone::clone);
        let data =
            data.filter(|address| plan.scratch.iter().all(|scratch| !scratch.contains(address)));
        let places: Vec<_> = buffers.chain(data.map(|address| address..address + 1)).collect();
        if plan.returns.bytes == 0
            && places.iter().flat_map(Clone::clone).all(|at| returned.writer(at).is_none())
        {
            return Err("the function writes and returns nothing that could be compared".into());
        }
        all.extend(
            places
                .into_iter()
                .map(|it| Statement::Equal(returned.bytes(it.clone()), reference.bytes(it))),
        );
        all.push(Statement::Equal(
            returned.returned(plan.returns.bytes),
            reference.returned(plan.returns.bytes),
        ));
    }
    Ok(all)
}

/// A statement, with all that it depends on.
pub struct Claim<'a> {
    pub plan: &'a Plan<'a>,
    pub cone: Cone,
    /// Positions in the cone: of each argument's bytes, of the bytes that are judged, and of those
    /// that they must equal.
    pub arguments: Vec<Vec<usize>>,
    pub actual: Vec<usize>,
    expected: Option<Vec<usize>>,
}

/// The claim in the terms of a translation.
pub struct Goals {
    /// It is a multiple of the modulus.
    pub difference: Polynomial,
    pub modulus: Modulus,
    /// It is at most 0.
    pub excess: Option<Polynomial>,
}

impl<'a> Claim<'a> {
    /// `None` if the execution was too long for its graph to be kept.
    pub fn new(plan: &'a Plan<'a>, execution: &Execution, statement: &Statement) -> Option<Self> {
        let (actual, expected) = match statement {
            Statement::Equal(actual, expected) => (actual, Some(expected)),
            Statement::Arithmetic(actual) => (actual, None),
        };
        let roots = execution.arguments.iter().chain([actual]).chain(expected).flatten();
        let cone = execution.graph.cone(roots.map(|value| value.id))?;
        let positions =
            |values: &Vec<Value>| values.iter().filter_map(|it| cone.position(it.id)).collect();
        let arguments = execution.arguments.iter().map(positions).collect();
        let (actual, expected) = (positions(actual), expected.map(positions));
        Some(Self { plan, cone, arguments, actual, expected })
    }

    /// The positions whose values decide whether it holds.
    pub fn roots(&self) -> impl Iterator<Item = usize> {
        let operands =
            self.arguments.iter().filter(|_| self.expected.is_none() || self.has_hypotheses());
        let inputs =
            operands.zip(&self.plan.arguments).filter(|it| !matches!(it.1, Argument::Out(_)));
        inputs.map(|it| it.0).chain([&self.actual]).chain(&self.expected).flatten().copied()
    }

    /// How many runs may be tried before the algebra, and to guide it.
    pub fn most_runs(&self) -> u64 {
        self.plan.options.runs.map_or(u64::MAX, |runs| runs.0)
    }

    fn has_hypotheses(&self) -> bool {
        self.plan.numbers.has_modulus() || self.plan.numbers.operands_below.is_some()
    }

    /// Whether the inputs of `case` are among those that the claim is about.
    pub fn admits(&self, case: &Case) -> bool {
        let (plan, values) = (self.plan, &case.values);
        let number = |index: usize| BigUint::from_bytes_le(&values[index]);
        let is_modulus = |n: BigUint| n.bit(0) || !needs_odd_modulus(plan) && n != BigUint::ZERO;
        plan.random_modulus().map(number).is_none_or(is_modulus)
            && plan.numbers.is_defined(values)
            && plan
                .numbers
                .bound(values)
                .is_none_or(|bound| plan.bounded().all(|it| number(it) < bound))
    }

    /// Whether it holds in `case`, for which the nodes of the cone have these `values`.
    pub fn holds(&self, case: &Case, values: &[u32]) -> bool {
        let bytes =
            |positions: &[usize]| Vec::from_iter(positions.iter().map(|&at| values[at] as u8));
        let actual = bytes(&self.actual);
        if let Some(expected) = &self.expected {
            return actual == bytes(expected);
        }
        let (numbers, mut expected) = (&self.plan.numbers, vec![0; actual.len()]);
        numbers.compute(&case.values, &mut expected);
        let [actual, expected] = [actual, expected].map(|bytes| BigUint::from_bytes_le(&bytes));
        let is_loose = numbers.result_below.is_some() || self.plan.options.partly_reduced;
        let modulus = numbers.modulus(&case.values).filter(|_| is_loose);
        numbers.result_below.as_ref().is_none_or(|bound| actual < *bound)
            && modulus.map_or_else(|| actual.clone(), |modulus| &actual % &*modulus) == expected
    }

    /// `None` for an operation that is no polynomial.
    pub fn goals(&self, translation: &Translation) -> Option<Goals> {
        let (numbers, actual) = (&self.plan.numbers, number(translation, &self.actual));
        let wrap = Modulus::Constant(Dyadic::power(8 * self.actual.len() as i32));
        if let Some(expected) = &self.expected {
            let difference = &actual - &number(translation, expected);
            return Some(Goals { difference, modulus: wrap, excess: None });
        }
        let operand = |at: usize| number(translation, &self.arguments[numbers.operands[at]]);
        let radix = numbers.radix_bits as i32;
        let difference = match numbers.operation? {
            Operation::Mul => &actual - &(&operand(0) * &operand(1)),
            Operation::Sqr => &actual - &(&operand(0) * &operand(0)),
            Operation::Add | Operation::ModAdd => &actual - &(&operand(0) + &operand(1)),
            Operation::Sub | Operation::ModSub => &actual - &(&operand(0) - &operand(1)),
            Operation::Mont => &actual.shifted(radix) - &(&operand(0) * &operand(1)),
            Operation::MontReduce => &actual.shifted(radix) - &operand(0),
            Operation::ModReduce => &actual - &operand(0),
            Operation::Modexp | Operation::ModInv | Operation::MontInv => return None,
        };
        let modulus = self.modulus(translation);
        let reduced = modulus.clone().filter(|_| !self.plan.options.partly_reduced);
        let bound = numbers.result_below.as_ref().map(constant).or(reduced);
        let modulus = modulus
            .map_or(wrap, |n| n.as_constant().map_or(Modulus::Unknown(n), Modulus::Constant));
        Some(Goals {
            difference,
            modulus,
            excess: bound.map(|bound| &(&actual - &bound) + &1.into()),
        })
    }

    fn modulus(&self, translation: &Translation) -> Option<Polynomial> {
        match self.plan.random_modulus() {
            Some(index) => Some(number(translation, &self.arguments[index])),
            None => {
                self.plan.numbers.modulus(&Case::first(self.plan).values).as_deref().map(constant)
            }
        }
    }

    /// All that [`Self::admits`] asks for, or less, and what follows for n0.
    pub fn hypotheses(&self, translation: &mut Translation) -> Vec<Hypothesis> {
        let (plan, modulus) = (self.plan, self.modulus(translation));
        let bound = match plan.numbers.operation {
            _ if let Some(bound) = &plan.numbers.operands_below => Some(constant(bound)),
            Some(Operation::ModReduce) => None,
            Some(Operation::MontReduce) => {
                modulus.as_ref().map(|n| n.shifted(plan.numbers.radix_bits as i32))
            }
            _ => modulus.clone(),
        };
        let mut bounded: Vec<_> =
            plan.bounded().map(|it| number(translation, &self.arguments[it])).collect();
        bounded.dedup();
        let below = |bound: &Polynomial, value: &Polynomial| {
            Hypothesis::NotNegative(&(bound - value) - &1.into())
        };
        let mut all: Vec<_> =
            bound.iter().flat_map(|bound| bounded.iter().map(|it| below(bound, it))).collect();
        let Some(modulus) = modulus.filter(|_| plan.random_modulus().is_some()) else { return all };
        if all.is_empty() {
            all.push(below(&modulus, &Polynomial::default()));
        }
        for (argument, bytes) in plan.arguments.iter().zip(&self.arguments) {
            if let Argument::N0 { .. } = argument {
                // n0 n + 1 is a multiple of 2^width, and so is the part of it that lies below that.
                let width = 8 * bytes.len() as i32;
                let product = &(&number(translation, bytes) * &modulus) + &1.into();
                let quotient = Polynomial::from(translation.system.input((0, u32::MAX.into())));
                let low = product.filtered(|_, coefficient| coefficient.twos() < width);
                all.push(Hypothesis::Zero(&low - &quotient.shifted(width)));
            }
        }
        all
    }
}

/// A random modulus is taken to be odd only where the operation needs that.
pub fn needs_odd_modulus(plan: &Plan) -> bool {
    use Operation::{ModInv, Modexp, Mont, MontInv, MontReduce};
    matches!(plan.numbers.operation, Some(Mont | MontReduce | Modexp | ModInv | MontInv))
        || plan.arguments.iter().any(|argument| matches!(argument, Argument::N0 { .. }))
}

fn number(translation: &Translation, bytes: &[usize]) -> Polynomial {
    Polynomial::number(bytes.iter().map(|&position| &translation.values[position]))
}

fn constant(number: &BigUint) -> Polynomial {
    Dyadic::new(number.clone(), 0).into()
}
