//! Compares what a function gives with arithmetic, with fixed bytes or with another function.

use std::ops::Range;

use avrprof_image::demangle;
use avrprof_report::wording::counted;
use avrprof_report::{Mismatch, Severity, Stop, Warning, WarningKind};
use avrprof_sim::{Access, Machine, State};
use num_bigint::BigUint;

use super::wording::{byte_ranges, ending};
use crate::argument::Argument;
use crate::case::Case;
use crate::check::{Check, Conclusion, Ended, Finding, Runs};
use crate::layout::Zone;
use crate::plan::Plan;
use crate::request::extent;
use crate::runner::{Run, Runner};
use crate::step::{Reach, Step};
use avrprof_run::hex;

/// With `--partly-reduced`, one run in so many is also tried with operands above the modulus.
const UNREDUCED_PERIOD: u64 = 4;

pub struct Comparison<'a> {
    plan: &'a Plan<'a>,
    /// The result of the arithmetic on the present case.
    expected: Vec<u8>,
    has_inspected: bool,
    /// Whether an inspected run wrote anything that is compared with the reference's.
    has_written: bool,
}

impl Check for Comparison<'_> {
    fn start(&mut self, state: &mut State, case: &Case, _: bool) {
        let plan = self.plan;
        plan.numbers.compute(&case.values, &mut self.expected);
        // No byte of the result is in the buffer beforehand, so one that is never written is wrong.
        if let Some(result) = plan.numbers.fresh_result(&plan.arguments) {
            let garbage = &mut state.data[plan.layout.buffer(result)];
            for (garbage, &expected) in garbage.iter_mut().zip(&self.expected) {
                *garbage ^= u8::from(*garbage == expected);
            }
        }
    }

    fn step(&mut self, _: &mut Machine, step: &Step) {
        if let (false, Some(Reach::Data(address, Access::Write))) = (self.has_written, step.memory)
        {
            self.has_written = match self.plan.layout.zone(address) {
                Zone::Static => !self.is_scratch(address),
                zone => matches!(zone, Zone::Buffer(_)),
            };
        }
    }

    fn judge(&mut self, ended: &mut Ended) -> Option<Vec<Finding>> {
        let (plan, runner) = (self.plan, ended.runner);
        if !ended.has_returned() {
            let message = format!("there is no result: {}", ending(&ended.run.stop));
            let finding = Finding::new(Severity::Error, "no-result", message);
            return (ended.run.stop != Stop::Interrupted).then(|| vec![finding]);
        }
        self.has_inspected |= ended.is_inspected;
        if ended.is_inspected {
            let before = plan.target.config().eeprom.iter().chain(std::iter::repeat(&0xff));
            self.has_written |= runner.machine.bus.eeprom().iter().zip(before).any(|(a, b)| a != b);
        }
        let mut findings = Vec::from_iter(self.compare_arithmetic(ended.case, runner));
        for expected in &plan.options.expect {
            findings.extend(self.compare_buffer(expected.argument, &expected.bytes, runner));
        }
        if let Some(entry) = plan.reference {
            let (run, reference) = ended.spare.call(entry, ended.case, ended.limit, |_| {});
            match run.stop {
                Stop::Returned => {
                    findings.extend(self.compare_runs(reference, runner));
                    findings.extend(
                        self.compare_surroundings([(&run, reference), (ended.run, runner)]),
                    );
                }
                Stop::Interrupted => return None,
                stop => {
                    let message = format!("the reference did not return: {}", ending(&stop));
                    findings.push(Finding::new(Severity::Error, "no-reference", message));
                }
            }
        }
        if findings.is_empty() && plan.options.partly_reduced {
            findings.extend(self.try_above_modulus(ended));
        }
        Some(findings)
    }

    fn conclude(&self, runs: &Runs) -> Conclusion {
        let (options, returns) = (self.plan.options, self.plan.returns);
        let partly = if options.partly_reduced { ", partly reduced" } else { "" };
        let formula = self.plan.numbers.formula().map(|formula| formula + partly);
        let fixed = (!options.expect.is_empty()).then(|| "the expected bytes".to_owned());
        let return_type = returns.return_type();
        let reference =
            options.against.as_ref().map(|name| format!("`{name}`, returning {return_type}"));
        let sources: Vec<_> = [formula, fixed, reference].into_iter().flatten().collect();

        let has_compared = self.has_written || returns.bytes > 0 || runs.have_failed;
        let is_empty = options.against.is_some() && self.has_inspected && !has_compared;
        let nothing = "nothing was compared with the reference: the function wrote no buffer and no \
                       static data, and returns void";
        let guess = format!(
            "no debugging information gives the reference's return type, so {return_type} is a \
             guess; say it with `--returns`, or build with `-g`"
        );
        Conclusion {
            summary: format!("compared with {}", sources.join(" and ")),
            findings: Vec::from_iter(
                is_empty.then(|| Finding::new(Severity::Error, "nothing-compared", nothing)),
            ),
            warnings: returns
                .is_guess
                .then(|| Warning::new(WarningKind::GuessedReturnType, guess))
                .into_iter()
                .chain(self.doubt())
                .collect(),
        }
    }
}

impl<'a> Comparison<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self, &'static str> {
        if !plan.options.compares() {
            return Err("there is nothing to compare with");
        }
        let bytes = plan.numbers.result.map_or(0, |result| plan.arguments[result].bytes());
        Ok(Self { plan, expected: vec![0; bytes], has_inspected: false, has_written: false })
    }

    /// Why agreeing with the reference may mean less than it seems to.
    fn doubt(&self) -> Option<Warning> {
        let (plan, reference) = (self.plan, self.plan.reference?);
        let declared =
            [plan.entry, reference].map(|it| plan.target.image().return_bytes(it.byte()));
        let message = match declared {
            _ if reference == plan.entry => {
                "the reference is the function itself, so comparing them shows no wrong result"
                    .into()
            }
            [Some(own), Some(other)] if own != other && plan.options.returns.is_none() => {
                let [own, other] = [own, other].map(|bytes| counted(bytes.into(), "byte"));
                format!(
                    "the function returns {own} and the reference {other}, which is what is compared"
                )
            }
            _ => return None,
        };
        Some(Warning::new(WarningKind::NotChecked, message))
    }

    fn compare_arithmetic(&self, case: &Case, runner: &Runner) -> Option<Finding> {
        let result = self.plan.numbers.result?;
        let actual = runner.buffer(result);
        if actual == self.expected {
            return None;
        }
        let is_congruent = self.is_congruent(case, &self.expected, actual);
        if is_congruent && self.plan.options.partly_reduced {
            return None;
        }
        let mut finding = self.compare_buffer(result, &self.expected, runner)?;
        if is_congruent {
            finding.kind = "unreduced-result";
            finding.message += "; it is congruent to the right result but not reduced, which \
                                `--partly-reduced` accepts";
        }
        Some(finding)
    }

    fn is_congruent(&self, case: &Case, reduced: &[u8], actual: &[u8]) -> bool {
        self.plan.numbers.modulus(&case.values).is_some_and(|modulus| {
            BigUint::from_bytes_le(actual) % &*modulus == BigUint::from_bytes_le(reduced)
        })
    }

    fn compare_buffer(&self, index: usize, expected: &[u8], runner: &Runner) -> Option<Finding> {
        let actual = runner.buffer(index);
        (actual != expected).then(|| {
            let mismatch = Mismatch { argument: Some(index as u32), ..mismatch(expected, actual) };
            wrong(
                format!("{} is wrong in {}", self.plan.name(index), differing(expected, actual)),
                mismatch,
            )
        })
    }

    /// Compares all that two functions leave behind for their callers.
    fn compare_runs(&self, reference: &Runner, runner: &Runner) -> Vec<Finding> {
        let plan = self.plan;
        let buffers = plan.layout.buffers.iter().map(|buffer| buffer.argument);
        let compare = |index| self.compare_buffer(index, reference.buffer(index), runner);
        let mut findings: Vec<_> = buffers.filter_map(compare).collect();

        let [expected, actual] = [reference, runner].map(|it| it.returned(plan.returns.bytes));
        if expected != actual {
            let [right, got] = [expected, actual].map(BigUint::from_bytes_le);
            let message = format!("the function returns {got:#x}, and the reference {right:#x}");
            findings.push(wrong(message, mismatch(expected, actual)));
        }

        let [expected, actual] = [reference, runner].map(|it| &it.machine.state.data);
        for data in
            plan.layout.static_data.iter().filter(|&it| expected[it.clone()] != actual[it.clone()])
        {
            let mut rest = data.clone();
            while let Some(address) =
                rest.find(|&at| expected[at] != actual[at] && !self.is_scratch(at))
            {
                let (name, bytes) = self.variable_at(address, data);
                let [expected, actual] = [expected, actual].map(|data| &data[bytes.clone()]);
                let message = format!(
                    "`{name}` differs from the reference's in {}; if it holds no result, name it \
                     with `--scratch`",
                    differing(expected, actual)
                );
                findings.push(wrong(
                    message,
                    Mismatch { variable: Some(name), ..mismatch(expected, actual) },
                ));
                rest.start = bytes.end;
            }
        }
        findings
    }

    /// Two functions may rightly differ in what they print and leave in I/O registers and the heap, so
    /// those are warnings.
    fn compare_surroundings(&self, both: [(&Run, &Runner); 2]) -> Vec<Finding> {
        let layout = &self.plan.layout;
        let [expected, actual] = both.map(|(_, runner)| &runner.machine);
        let mut findings = Vec::new();
        let eeproms = [expected, actual].map(|machine| machine.bus.eeprom());
        if eeproms[0] != eeproms[1] {
            let message = format!(
                "the EEPROM differs from the reference's in {}",
                differing(eeproms[0], eeproms[1])
            );
            findings.push(Finding::new(Severity::Error, "wrong-eeprom", message));
        }
        let differs =
            |range: Range<usize>| expected.state.data[range.clone()] != actual.state.data[range];
        let [heap, other_heap] = [expected, actual].map(|machine| layout.heap(machine));
        let others = [
            ("other-output", "what the function prints", both[0].0.output != both[1].0.output),
            ("other-io", "what the function leaves in I/O registers", differs(0..layout.ram_start)),
            (
                "other-heap",
                "what the function leaves on the heap",
                heap != other_heap || differs(heap),
            ),
        ];
        for (kind, what, _) in others.into_iter().filter(|&(_, _, differs)| differs) {
            let message = format!("{what} differs from the reference's; that is not judged");
            findings.push(Finding::new(Severity::Warning, kind, message));
        }
        findings
    }

    fn is_scratch(&self, address: usize) -> bool {
        self.plan.scratch.iter().any(|bytes| bytes.contains(&address))
    }

    /// The name and the bytes of the variable that holds `address`, which lies in `data`.
    fn variable_at(&self, address: usize, data: &Range<usize>) -> (String, Range<usize>) {
        let image = self.plan.target.image();
        let below = image.symbols().iter().filter(|symbol| {
            symbol
                .data_address()
                .is_some_and(|start| (data.start..=address).contains(&start.index()))
        });
        // The linker's own labels have no size, and start with two underscores.
        let nearest = below.max_by_key(|it| (it.value, it.size, !it.name.starts_with("__")));
        let found = nearest.and_then(|symbol| Some((symbol, extent(image, symbol)?)));
        match found.filter(|(_, bytes)| bytes.contains(&address)) {
            Some((symbol, bytes)) => {
                (demangle(&symbol.name).into_owned(), bytes.start..bytes.end.min(data.end))
            }
            None => (format!("{address:#06x}"), address..data.end),
        }
    }

    /// A function whose results are partly reduced will be given them as operands, but it may promise
    /// less than the whole width of the buffer. So a failure is only a warning.
    fn try_above_modulus(&self, ended: &mut Ended) -> Option<Finding> {
        let (plan, id) = (self.plan, ended.case.id);
        let is_due = id.is_solved || id.run % UNREDUCED_PERIOD == 1;
        let case = is_due.then(|| ended.case.unreduced(plan))??;
        let mut expected = self.expected.clone();
        plan.numbers.compute(&case.values, &mut expected);
        let limit = ended.limit.near(ended.run.cycles);
        let (run, runner) = ended.spare.call(plan.entry, &case, limit, |_| {});
        let failure = match run.stop {
            Stop::Returned
                if self.is_congruent(&case, &expected, runner.buffer(plan.numbers.result?)) =>
            {
                return None;
            }
            Stop::Returned => "the result is wrong".to_owned(),
            // Reducing by repeated subtraction may rightly take far longer on such operands.
            Stop::Limit | Stop::Interrupted => return None,
            stop => ending(&stop),
        };
        let arguments: Vec<_> = case.arguments(plan).iter().map(Argument::spelling).collect();
        let message =
            format!("with an operand above the modulus {failure}, as on `{}`", arguments.join(" "));
        Some(Finding::new(Severity::Warning, "above-modulus", message))
    }
}

fn wrong(message: String, mismatch: Mismatch) -> Finding {
    Finding { mismatch: Some(mismatch), ..Finding::new(Severity::Error, "wrong-result", message) }
}

fn mismatch(expected: &[u8], actual: &[u8]) -> Mismatch {
    Mismatch { expected: hex::encode(expected), actual: hex::encode(actual), ..Mismatch::default() }
}

fn differing(expected: &[u8], actual: &[u8]) -> String {
    byte_ranges(&Vec::from_iter((0..actual.len()).filter(|&at| actual[at] != expected[at])))
}
