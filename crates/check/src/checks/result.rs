//! Compares what a function gives with arithmetic, with fixed bytes or with another function.

use avrprof_report::{Finding, Mismatch, Severity, Stop};
use num_bigint::BigUint;

use super::{Evidence, byte_ranges, ending, finding};
use crate::bench::Failing;
use crate::case::Case;
use crate::plan::Plan;
use crate::runner::{Conduct, Runner};
use crate::{ReturnType, hex};

/// Knows the right answer.
pub struct Oracle<'a> {
    plan: &'a Plan<'a>,
    /// The result of the arithmetic on the present case.
    expected: Vec<u8>,
    /// A machine of its own keeps the reference out of the profile.
    reference: Option<Runner<'a>>,
    pub returned_bytes: usize,
}

pub enum Wrong {
    /// In an argument's buffer, or else in the returned value.
    Bytes { argument: Option<usize>, expected: Vec<u8>, actual: Vec<u8> },
    /// How the reference function ended instead of returning.
    Reference(Stop),
}

impl Wrong {
    pub fn mismatch(&self) -> Option<Mismatch> {
        let Self::Bytes { argument, expected, actual } = self else { return None };
        let (expected, actual) = (hex::encode(expected), hex::encode(actual));
        Some(Mismatch { argument: argument.map(|index| index as u32), expected, actual })
    }
}

impl<'a> Oracle<'a> {
    pub fn new(plan: &'a Plan<'a>, returned_bytes: usize) -> Self {
        let bytes = plan.numbers.result().map_or(0, |result| plan.arguments[result].bytes());
        let reference = plan.reference.map(|_| Runner::new(plan, plan.machine()));
        Self { plan, expected: vec![0; bytes], reference, returned_bytes }
    }

    /// Works out the result, and sees that no byte of it is in the buffer beforehand. An output
    /// byte that is never written is then sure to be wrong.
    pub fn prepare(&mut self, case: &Case, runner: &mut Runner) {
        let plan = self.plan;
        plan.numbers.compute(case, &mut self.expected);
        if let Some(result) = plan.numbers.fresh_result(&plan.arguments) {
            let garbage = &mut runner.machine.state.data[plan.layout.buffer(result)];
            for (garbage, &expected) in garbage.iter_mut().zip(&self.expected) {
                *garbage ^= u8::from(*garbage == expected);
            }
        }
    }

    /// `runner` has returned from `case`. `None` if the user interrupts the reference.
    pub fn judge(
        &mut self,
        case: &Case,
        runner: &Runner,
        go_on: &dyn Fn() -> bool,
    ) -> Option<Vec<Wrong>> {
        let plan = self.plan;
        let mut wrong = Vec::new();
        let mut compare = |argument, expected: &[u8], actual: &[u8]| {
            if expected != actual {
                let (expected, actual) = (expected.to_vec(), actual.to_vec());
                wrong.push(Wrong::Bytes { argument, expected, actual });
            }
        };
        if let Some(result) = plan.numbers.result()
            && !(plan.options.partly_reduced && self.is_congruent(case, runner.buffer(result)))
        {
            compare(Some(result), &self.expected, runner.buffer(result));
        }
        for expected in &plan.options.expect {
            compare(Some(expected.argument), &expected.bytes, runner.buffer(expected.argument));
        }
        if let (Some(reference), Some(entry)) = (&mut self.reference, plan.reference) {
            reference.enter(entry, case);
            match reference.finish(Conduct::new(plan.max_cycles(), go_on), None).stop {
                Stop::Returned => {}
                Stop::Interrupted => return None,
                stop => return Some(vec![Wrong::Reference(stop)]),
            }
            for index in plan.layout.buffers.iter().map(|buffer| buffer.argument) {
                compare(Some(index), reference.buffer(index), runner.buffer(index));
            }
            let bytes = self.returned_bytes;
            compare(None, reference.returned(bytes), runner.returned(bytes));
        }
        Some(wrong)
    }

    fn is_congruent(&self, case: &Case, actual: &[u8]) -> bool {
        self.plan.numbers.modulus(case).is_some_and(|modulus| {
            BigUint::from_bytes_le(actual) % &*modulus == BigUint::from_bytes_le(&self.expected)
        })
    }

    fn summary(&self) -> String {
        let options = self.plan.options;
        let partly = if options.partly_reduced { ", partly reduced" } else { "" };
        let formula = self.plan.numbers.formula().map(|formula| formula + partly);
        let fixed = (!options.expect.is_empty()).then(|| "the expected bytes".to_owned());
        let returns = ReturnType { bytes: self.returned_bytes };
        let reference =
            options.against.as_ref().map(|name| format!("`{name}`, returning {returns}"));
        let sources: Vec<_> = [formula, fixed, reference].into_iter().flatten().collect();
        format!("compared with {}", sources.join(" and "))
    }
}

pub fn conclude(oracle: &Oracle, evidence: &Evidence) -> (String, Vec<Finding>) {
    let plan = oracle.plan;
    let mut findings = Vec::new();
    for (run, examined) in evidence {
        let outcome = &examined.outcome;
        let unreturned = outcome.fails(Failing::NoReturn);
        let unreturned =
            unreturned.then(|| format!("there is no result: {}", ending(&outcome.run.stop)));
        for message in outcome.wrong.iter().map(|wrong| describe(plan, wrong)).chain(unreturned) {
            let message = format!("in run {}, {message}", run + 1);
            findings.push(finding(plan, Severity::Error, None, message));
        }
    }
    (oracle.summary(), findings)
}

fn describe(plan: &Plan, wrong: &Wrong) -> String {
    match wrong {
        Wrong::Reference(stop) => format!("the reference did not return: {}", ending(stop)),
        Wrong::Bytes { argument: Some(argument), expected, actual } => {
            let offsets: Vec<_> =
                (0..actual.len()).filter(|&at| actual[at] != expected[at]).collect();
            format!("{} is wrong in {}", plan.name(*argument), byte_ranges(&offsets))
        }
        Wrong::Bytes { argument: None, expected, actual } => {
            let [expected, actual] = [expected, actual].map(|bytes| BigUint::from_bytes_le(bytes));
            format!("the function returns {actual:#x}, and the reference {expected:#x}")
        }
    }
}
