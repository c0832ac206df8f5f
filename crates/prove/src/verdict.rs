//! Gives each property of one call its verdict.
//!
//! A property is proved when all its claims are. It is refuted only when `call` fails it on the
//! simulator, so a mistake in the symbolic execution cannot make up a counterexample.

use avrprof_check::CheckName;
use avrprof_check::planning::{Case, Plan};
use avrprof_isa::WordAddress;
use avrprof_report::proof::{Proof, Property, Verdict};
use avrprof_report::wording::{counted, grouped};
use avrprof_report::{NotChecked, Report, Severity, Stop};
use avrprof_run::place;
use avrprof_sim::Machine;

use crate::budget::Budget;
use crate::claim::{Statement, statements};
use crate::decide::{Decision, Method, decide};
use crate::symbolic::{Doubt, Execution, Returned, Value};

/// A counterexample may depend on the garbage in the registers, so it gets this many runs.
const CONFIRMING_RUNS: u64 = 64;

pub struct Judge<'a> {
    pub plan: &'a Plan<'a>,
    pub budget: &'a Budget<'a>,
    pub proof: Proof,
}

impl Judge<'_> {
    /// `machine` has run the start-up code.
    pub fn judge(mut self, machine: &mut Machine) -> Proof {
        let plan = self.plan;
        let execution = Execution::new(plan, machine, false, self.budget);
        let has_given_secret = plan.declares_secrets || given_secrets(plan).next().is_some();
        let forgetful = has_given_secret.then(|| Execution::new(plan, machine, true, self.budget));
        let timed = forgetful.as_ref().unwrap_or(&execution);
        self.proof.instructions = execution.instructions;
        self.proof.warnings = warnings(plan, &execution, timed);

        let mut names = Vec::new();
        for name in CheckName::ALL.iter().copied().filter(|&name| plan.options.asks_for(name)) {
            let reason = match name {
                _ if plan.options.skip_check.contains(&name) => "it was turned off",
                CheckName::Result if !plan.options.compares() => "there is nothing to compare with",
                CheckName::ConstantTime if !timed.has_secret => "no argument is secret",
                _ => {
                    names.push(name);
                    continue;
                }
            };
            self.proof
                .not_checked
                .push(NotChecked { name: name.to_string(), reason: reason.into() });
        }
        let open = |name: &CheckName| self.property(*name, Verdict::Unknown, None, String::new());
        self.proof.properties = names.iter().map(open).collect();
        // The result comes last, since it may take all the time that there is.
        for (index, &name) in names.iter().enumerate().rev() {
            if self.proof.properties[index].verdict == Verdict::Unknown {
                let execution = if name == CheckName::ConstantTime { timed } else { &execution };
                let property = self.decide(name, execution);
                if self.proof.properties[index].verdict == Verdict::Unknown {
                    self.proof.properties[index] = property;
                }
            }
        }
        if self.proof.properties.iter().all(|it| it.verdict != Verdict::Refuted)
            && self.proof.properties.iter().any(|it| it.verdict == Verdict::Unknown)
        {
            self.confirm(None);
        }
        self.proof.verdict =
            self.proof.properties.iter().map(|it| it.verdict).max().unwrap_or(Verdict::Unknown);
        self.proof
    }

    fn property(
        &self,
        name: CheckName,
        verdict: Verdict,
        at: Option<WordAddress>,
        message: String,
    ) -> Property {
        let (image, at) = (self.plan.target.image(), at.map(WordAddress::byte));
        Property {
            name: name.to_string(),
            verdict,
            address: at.map(|at| at.0),
            place: at.map(|at| place(image.functions(), at)),
            source: at.and_then(|at| image.line_at(at)).map(|it| it.to_string()),
            message,
        }
    }

    fn decide(&mut self, name: CheckName, execution: &Execution) -> Property {
        let unknown =
            |judge: &Self, at, message| judge.property(name, Verdict::Unknown, at, message);
        let returned = match &execution.ending {
            Ok(returned) => returned,
            Err(stopped) => {
                // The search may find the inputs that lead there.
                let is_first =
                    self.proof.properties.last().is_some_and(|last| last.name == name.to_string());
                if is_first
                    && let Decision::Fails(case, _) =
                        self.rule_out(execution, [stopped.condition, Value::ZERO])
                {
                    self.confirm(Some(&case));
                }
                return unknown(
                    self,
                    Some(stopped.at),
                    format!("the execution stopped: {}", stopped.message),
                );
            }
        };
        let summary = match name {
            CheckName::Result => return self.decide_result(execution, returned),
            CheckName::Abi => {
                "it restores the call-saved registers, SP and the interrupt flag".into()
            }
            CheckName::Memory => "writes stay in outputs, stack, heap and static data".into(),
            CheckName::ConstantTime => describe_time(execution, returned),
            CheckName::Wiped | CheckName::Interrupts => {
                return unknown(
                    self,
                    None,
                    "`prove` has no method for it, though `call` tests it".into(),
                );
            }
        };
        for Doubt { sides, at, message, .. } in
            returned.doubts.iter().filter(|doubt| doubt.check == name)
        {
            match self.rule_out(execution, *sides) {
                Decision::Proved(_) if !execution.forgets_secrets => continue,
                Decision::Fails(case, _) => self.confirm(Some(&case)),
                _ => {}
            }
            return unknown(self, Some(*at), message.clone());
        }
        self.property(name, Verdict::Proved, None, summary)
    }

    /// Tries to show that two bytes never differ, and leaves most of the time for the result.
    fn rule_out(&self, execution: &Execution, [a, b]: [Value; 2]) -> Decision {
        decide(self.plan, execution, &Statement::Equal(vec![a], vec![b]), &self.budget.share(4))
    }

    fn decide_result(&mut self, execution: &Execution, returned: &Returned) -> Property {
        let (plan, name) = (self.plan, CheckName::Result);
        let statements = match statements(plan, execution, returned) {
            Ok(statements) => statements,
            Err(reason) => return self.property(name, Verdict::Unknown, None, reason),
        };
        let mut hardest = Method::Execution;
        for statement in &statements {
            match decide(plan, execution, statement, self.budget) {
                Decision::Proved(method) => hardest = hardest.max(method),
                Decision::Open(at, reason) => {
                    let quote = at.map(|at| format!("at {}, ", plan.quote(at))).unwrap_or_default();
                    return self.property(name, Verdict::Unknown, at, quote + &reason);
                }
                Decision::Fails(case, lost) => {
                    self.confirm(Some(&case));
                    self.blame(returned, lost);
                    let reason =
                        "it seems to fail on some inputs, but the simulator does not confirm that";
                    return self.property(name, Verdict::Unknown, lost, reason.into());
                }
            }
        }
        let method = match hardest {
            Method::Execution => "by symbolic execution alone".into(),
            Method::Algebra(0) => "by algebra".into(),
            Method::Algebra(lemmas) => {
                format!("by algebra, with {}", counted(lemmas as u64, "lemma"))
            }
            Method::Exhaustion(inputs) => format!("by trying all {} inputs", grouped(inputs)),
        };
        self.property(
            name,
            Verdict::Proved,
            None,
            format!("it agrees with {}; {method}", plan.comparison()),
        )
    }

    /// Points a wrong result at the instruction that `lost` a carry, or else at one that stored it.
    fn blame(&mut self, returned: &Returned, lost: Option<WordAddress>) {
        let (plan, property) = (self.plan, &self.proof.properties[0]);
        let bytes = self.proof.mismatches.iter().find_map(|mismatch| {
            let pairs = [&mismatch.expected, &mismatch.actual].map(|hex| hex.as_bytes().chunks(2));
            let [expected, actual] = pairs;
            let offset = expected.zip(actual).position(|(a, b)| a != b)?;
            Some(plan.layout.buffer(mismatch.argument? as usize).start + offset)
        });
        let (at, deed) = match (lost, bytes.and_then(|address| returned.writer(address))) {
            _ if property.verdict != Verdict::Refuted => return,
            (Some(at), _) => (at, "makes a carry that is lost on these operands"),
            (None, Some(at)) => (at, "stores the first wrong byte"),
            (None, None) => return,
        };
        let message = format!("{} {deed}; {}", plan.quote(at), property.message);
        self.proof.properties[0] =
            self.property(CheckName::Result, Verdict::Refuted, Some(at), message);
    }

    /// Makes the call on the simulator, on `case` or on operands of its own, and takes in what fails.
    fn confirm(&mut self, case: Option<&Case>) {
        // A proof that has run out of time may still be refuted by the first few runs.
        let budget = self.budget.at_least(std::time::Duration::from_secs(2));
        let Ok(Report { stop, checks, call, .. }) =
            self.plan.call_on(case, CONFIRMING_RUNS, &budget)
        else {
            return;
        };
        let Some(failure) = call.and_then(|call| call.failure).filter(|_| stop != Stop::Limit)
        else {
            return;
        };
        let errors = checks.into_iter().flatten().filter_map(|check| {
            let error =
                check.findings.into_iter().find(|finding| finding.severity == Severity::Error)?;
            Some((check.name.parse().ok()?, error.place.map(|place| place.address), error.message))
        });
        let fault = match stop {
            Stop::Fault { message, address } => {
                Some((CheckName::Abi, Some(address), format!("it does not return: {message}")))
            }
            _ => None,
        };
        let mut is_of_result = false;
        for (name, address, message) in fault.into_iter().chain(errors) {
            let at = address.map(|address| avrprof_isa::ByteAddress(address).word());
            let refuted = self.property(name, Verdict::Refuted, at, message);
            let Some(property) =
                self.proof.properties.iter_mut().find(|it| it.name == refuted.name)
            else {
                continue;
            };
            *property = refuted;
            is_of_result |= name == CheckName::Result;
            if is_of_result || self.proof.counterexample.is_none() {
                self.proof.counterexample = Some(failure.arguments.clone());
                self.proof.command = Some(failure.command.clone());
                self.proof.mismatches.clone_from(&failure.mismatches);
            }
        }
    }
}

/// The arguments of which some secret bytes have a fixed value.
fn given_secrets(plan: &Plan) -> impl Iterator<Item = usize> {
    let is_given =
        |&index: &usize| plan.segments[index].iter().any(|it| it.is_secret && it.fixed.is_some());
    (0..plan.segments.len()).filter(is_given)
}

/// Why a proof may mean less than it seems to. `timed` is the execution whose time is judged.
fn warnings(plan: &Plan, execution: &Execution, timed: &Execution) -> Vec<String> {
    let mut all = Vec::from_iter(plan.warnings.iter().map(ToString::to_string));
    if let Ok(Returned { warning: Some((at, warning)), .. }) = &execution.ending {
        all.push(format!("{}: {warning}", plan.target.image().functions().place(at.byte())));
    }
    if let Ok(returned) = &timed.ending {
        all.extend(plan.unread_secrets(returned.read_buffers).map(|it| it.message));
    }
    all.extend(given_secrets(plan).filter(|_| plan.options.compares()).map(|index| {
        format!("the result is judged only for the given value of {}", plan.name(index))
    }));
    if plan.returns.is_guess {
        let guess = plan.returns.return_type();
        all.push(format!("the return type {guess} is a guess; say it with `--returns`"));
    }
    all
}

fn describe_time(execution: &Execution, returned: &Returned) -> String {
    let branches = match execution.accepted_branches {
        0 => "no branch depends on a secret",
        _ => "the only secret branches are those that the options accept",
    };
    match [returned.min_cycles, returned.max_cycles].map(grouped) {
        [min, max] if min == max => format!("{branches}; it always takes {min} cycles"),
        [min, max] => format!("{branches}; it takes at least {min} cycles and at most {max}"),
    }
}
