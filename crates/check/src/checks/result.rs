//! Compares what a function gives with arithmetic, fixed bytes, another function or an oracle.

use std::ops::Range;

use avrprof_image::demangle;
use avrprof_report::wording::counted;
use avrprof_report::{Mismatch, Severity, Stop, Warning, WarningKind};
use avrprof_run::hex;
use avrprof_sim::{Access, Machine, State};
use num_bigint::BigUint;

use crate::argument::Argument;
use crate::callee::extent;
use crate::case::Case;
use crate::check::{Check, Conclusion, Ended, Finding, Runs};
use crate::layout::Zone;
use crate::option_values::ReturnType;
use crate::options::Validity;
use crate::oracle::Oracle;
use crate::plan::Plan;
use crate::request::Expected;
use crate::runner::{Run, Runner};
use crate::step::{Reach, Step};
use crate::wording::{byte_ranges, ending};

/// With `--partly-reduced`, one run in so many is also tried with operands above the modulus.
const UNREDUCED_PERIOD: u64 = 4;

pub struct Comparison<'a> {
    plan: &'a Plan<'a>,
    /// The result of the arithmetic on the present case.
    expected: Vec<u8>,
    /// What the buffers held at entry, for a reference in another image to find the same garbage.
    garbage: Vec<(usize, Vec<u8>)>,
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
        if plan.foreign_plan.is_some() {
            self.garbage = plan
                .answered()
                .map(|index| (index, state.data[plan.layout.buffer(index)].to_vec()))
                .collect();
        }
    }

    fn step(&mut self, _: &mut Machine, step: &Step) {
        if let (false, Some(Reach::Data(address, Access::Write))) = (self.has_written, step.memory)
        {
            self.has_written = match self.plan.layout.zone(address) {
                Zone::Static => self.plan.foreign.is_none() && !self.is_scratch(address),
                Zone::Buffer(buffer) => self.is_compared(buffer.argument),
                _ => false,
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
        if ended.is_inspected && plan.foreign.is_none() {
            let before = plan.target.config().eeprom.iter().chain(std::iter::repeat(&0xff));
            self.has_written |= runner.machine.bus.eeprom().iter().zip(before).any(|(a, b)| a != b);
        }
        let mut findings = Vec::from_iter(self.compare_arithmetic(ended.case, runner));
        findings.extend(self.compare_expected(runner));
        if let Some(oracle) = &plan.oracle {
            let compared = self.compare_oracle(oracle, ended);
            ended.spare.was_interrupted |= compared.is_none();
            findings.extend(compared?);
        }
        if let Some((by, entry)) = plan.reference_call() {
            let (run, reference) =
                ended.spare.call_by(by, entry, ended.case, ended.limit, |reference| {
                    for (index, garbage) in &self.garbage {
                        reference.machine.state.data[by.layout.buffer(*index)]
                            .copy_from_slice(garbage);
                    }
                    reference.finish(ended.limit, None, None)
                });
            match run.stop {
                Stop::Returned => {
                    findings.extend(self.compare_runs(reference, runner));
                    // Two images share no layout of their memory.
                    if plan.foreign.is_none() {
                        findings.extend(self.compare_static_data(reference, runner));
                        findings.extend(
                            self.compare_surroundings([(&run, reference), (ended.run, runner)]),
                        );
                    }
                }
                Stop::Interrupted => return None,
                stop => {
                    let message = format!("the reference did not return: {}", ending(&stop));
                    findings.push(Finding::new(Severity::Error, "no-reference", message));
                }
            }
        }
        if findings.is_empty()
            && plan.options.partly_reduced
            && plan.numbers.operands_below.is_none()
        {
            findings.extend(self.try_above_modulus(ended));
        }
        Some(findings)
    }

    fn conclude(&self, runs: &Runs) -> Conclusion {
        let (options, returns) = (self.plan.options, self.plan.returns);
        let return_type = self.plan.return_type.unwrap_or(returns.return_type());
        let has_compared = self.has_written || returns.bytes > 0 || runs.have_failed;
        let is_empty = options.against.is_some() && self.has_inspected && !has_compared;
        let nothing = "nothing was compared with the reference: the function wrote no buffer and no \
                       static data, and returns void";
        let nothing = match self.plan.foreign {
            None => nothing,
            Some(_) => {
                "nothing was compared with the reference: the function returns void, and between two files \
                        neither static data nor a buffer that a setup gets is compared"
            }
        };
        let guess = format!(
            "no debugging information gives the reference's return type, so {return_type} is a \
             guess; say it with `--returns`, or build with `-g`"
        );
        Conclusion {
            summary: format!("compared with {}", self.plan.comparison()),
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
        Ok(Self {
            plan,
            expected: vec![0; bytes],
            garbage: Vec::new(),
            has_inspected: false,
            has_written: false,
        })
    }

    /// Why agreeing with the reference may mean less than it seems to.
    fn doubt(&self) -> Option<Warning> {
        let plan = self.plan;
        let message = match plan.declared_types().map(|it| it.map(ReturnType::bytes)) {
            _ if plan.reference == Some(plan.entry) => {
                "the reference is the function itself, so comparing them shows no wrong result"
                    .into()
            }
            [Some(own), Some(other)] if own != other && plan.options.returns.is_none() => {
                let [own, other] = [own, other].map(|bytes| counted(bytes as u64, "byte"));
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
        let bound = self.plan.numbers.result_below.as_ref();
        if actual == self.expected && bound.is_none() {
            return None;
        }
        let is_congruent =
            actual == self.expected || self.is_congruent(case, &self.expected, actual);
        if let Some(bound) = bound.filter(|_| is_congruent) {
            return (BigUint::from_bytes_le(actual) >= *bound).then(|| {
                let message = format!(
                    "{} is congruent to the right result, but not below {bound:#x}",
                    self.plan.name(result)
                );
                let mismatch =
                    Mismatch { argument: Some(result as u32), ..mismatch(&self.expected, actual) };
                Finding { kind: "result-too-large", ..wrong(message, mismatch) }
            });
        }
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

    /// `source` is what has the `expected` value, with its verb.
    fn compare_returned(&self, expected: &[u8], runner: &Runner, source: &str) -> Option<Finding> {
        let actual = runner.returned(expected.len());
        (actual != expected).then(|| {
            let [right, got] = [expected, actual].map(|bytes| {
                let signed =
                    self.plan.return_type.filter(|it| *it != ReturnType::unsigned(it.bytes()));
                let number = signed.and_then(|it| it.number(bytes));
                number.map_or_else(
                    || format!("{:#x}", BigUint::from_bytes_le(bytes)),
                    |it| it.to_string(),
                )
            });
            wrong(
                format!("the function returns {got}, and {source} {right}"),
                mismatch(expected, actual),
            )
        })
    }

    /// A function rejects its inputs by returning another value than the one that is expected, or
    /// if none is, by giving other bytes.
    fn compare_expected(&self, runner: &Runner) -> Vec<Finding> {
        let plan = self.plan;
        let compare = |(place, bytes): &Expected| match *place {
            Some(index) => self.compare_buffer(index, bytes, runner),
            None => self.compare_returned(bytes, runner, "should return").map(|mut finding| {
                if plan.options.returns.is_none() && plan.declared_types() == [None; 2] {
                    finding.message +=
                        "; its type is taken to be i16, unless `--returns` gives another";
                }
                finding
            }),
        };
        let findings: Vec<_> = plan.expected.iter().filter_map(compare).collect();
        let rejects = |expected: &Expected| expected.0.is_none() && compare(expected).is_some();
        match plan.options.validity {
            Validity::Invalid if findings.is_empty() && !plan.expected.is_empty() => {
                let message = "the record is marked invalid, and the function accepts it";
                vec![Finding::new(Severity::Error, "accepted-invalid", message)]
            }
            Validity::Invalid => Vec::new(),
            Validity::Acceptable if plan.expected.iter().any(rejects) => Vec::new(),
            _ => findings,
        }
    }

    /// `None` if there is no answer.
    fn compare_oracle(&self, oracle: &Oracle, ended: &Ended) -> Option<Vec<Finding>> {
        let plan = self.plan;
        let is_input = |&index: &usize| {
            !matches!(plan.arguments[index], Argument::Out(_) | Argument::Same(_))
                && !matches!(plan.typed[index].bare(), Argument::Null | Argument::Address(_))
        };
        let inputs: Vec<_> = (0..plan.arguments.len())
            .filter(is_input)
            .map(|at| &ended.case.values[at][..])
            .collect();
        let outputs: Vec<_> = plan.answered().collect();
        let sizes: Vec<_> = outputs.iter().map(|&index| plan.arguments[index].bytes()).collect();
        let answers = oracle.ask(&inputs, &sizes, plan.returns.bytes, ended.limit.go_on)?;
        let buffers = outputs
            .iter()
            .zip(&answers)
            .map(|(&index, bytes)| self.compare_buffer(index, bytes, ended.runner));
        let returned = answers
            .get(outputs.len())
            .map(|bytes| self.compare_returned(bytes, ended.runner, "the oracle"));
        Some(buffers.chain(returned).flatten().collect())
    }

    /// Compares the buffers and the returned values of two functions.
    fn compare_runs(&self, reference: &Runner, runner: &Runner) -> Vec<Finding> {
        let plan = self.plan;
        let buffers = plan.layout.buffers.iter().map(|buffer| buffer.argument);
        let buffers = buffers.filter(|&index| self.is_compared(index));
        let compare = |index| self.compare_buffer(index, reference.buffer(index), runner);
        let returned =
            self.compare_returned(reference.returned(plan.returns.bytes), runner, "the reference");
        buffers.filter_map(compare).chain(returned).collect()
    }

    fn compare_static_data(&self, reference: &Runner, runner: &Runner) -> Vec<Finding> {
        let (plan, mut findings) = (self.plan, Vec::new());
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

    /// Whether a buffer is compared with the reference's. Two images may each keep a setup's context
    /// in a form of their own.
    fn is_compared(&self, argument: usize) -> bool {
        self.plan.foreign.is_none() || !self.plan.is_set_up(argument)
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
