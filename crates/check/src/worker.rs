//! Runs a case and shows it to the checks: all that one thread needs.

use avrprof_report::Stop;
use avrprof_sim::Machine;

use crate::case::Case;
use crate::check::{Check, Ended, Finding};
use crate::checks;
use crate::guard::{Guard, Openings};
use crate::options::CheckName;
use crate::plan::Plan;
use crate::runner::{Limit, Probe, Run, Runner, Spare};
use crate::step::Step;

pub struct Worker<'a> {
    pub plan: &'a Plan<'a>,
    pub runner: Runner<'a>,
    pub guard: Guard<'a>,
    spare: Spare<'a>,
    pub checks: Vec<ActiveCheck<'a>>,
    /// The cycles of the first run, with which later ones are compared.
    pub first_cycles: Option<u64>,
}

pub struct ActiveCheck<'a> {
    pub name: CheckName,
    pub check: Box<dyn Check + 'a>,
    pub has_judged: bool,
}

/// A run, and what the checks have against it.
pub struct Outcome {
    pub run: Run,
    pub findings: Vec<(CheckName, Finding)>,
}

/// A way in which a run can fail, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    NoReturn,
    Check(CheckName),
}

impl Outcome {
    /// Each way in which the run failed, perhaps more than once.
    pub fn failures(&self) -> impl Iterator<Item = Failure> {
        let has_failed = !matches!(self.run.stop, Stop::Returned | Stop::Interrupted);
        let errors = self.findings.iter().filter(|(_, finding)| finding.is_error());
        let unreturned = has_failed.then_some(Failure::NoReturn);
        unreturned.into_iter().chain(errors.map(|&(name, _)| Failure::Check(name)))
    }

    pub fn was_interrupted(&self) -> bool {
        self.run.stop == Stop::Interrupted
    }
}

impl<'a> Worker<'a> {
    pub fn new(plan: &'a Plan<'a>, mut machine: Machine) -> Self {
        let make = |&name: &CheckName| {
            Some(ActiveCheck { name, check: checks::make(name, plan)?.ok()?, has_judged: false })
        };
        Self {
            guard: Guard::new(&plan.layout, &mut machine),
            runner: Runner::new(plan, machine),
            spare: Spare::new(plan),
            checks: CheckName::ALL.iter().filter_map(make).collect(),
            first_cycles: None,
            plan,
        }
    }

    pub fn tracks_secrets(&self) -> bool {
        self.checks.iter().any(|it| matches!(it.name, CheckName::ConstantTime | CheckName::Wiped))
    }

    /// Whether one case is enough to repeat `failure`.
    pub fn is_of_one_run(&self, failure: Failure) -> bool {
        !self.checks.iter().any(|it| failure == Failure::Check(it.name) && it.check.compares_runs())
    }

    /// From now on, the memory guard lets through without a word what `openings` cover.
    pub fn open(&mut self, openings: Openings) {
        self.guard.keep(openings, &mut self.runner.machine);
    }

    /// Runs `case` at full speed.
    pub fn run(&mut self, case: &Case, limit: Limit) -> Outcome {
        self.start(case, limit, false);
        let run = self.runner.finish(limit, Some(&mut self.guard), None);
        self.judge(case, run, limit, false)
    }

    /// Runs `case` one instruction at a time, and shows each to the checks and to `probe`.
    pub fn inspect(&mut self, case: &Case, limit: Limit, probe: Probe) -> Outcome {
        self.start(case, limit, true);
        let mut show = |machine: &mut Machine, step: &Step| {
            probe(machine, step);
            self.checks.iter_mut().for_each(|active| active.check.step(machine, step));
        };
        let run = self.runner.finish(limit, Some(&mut self.guard), Some(&mut show));
        self.judge(case, run, limit, true)
    }

    fn start(&mut self, case: &Case, limit: Limit, is_inspected: bool) {
        self.guard.close(&mut self.runner.machine);
        self.runner.enter(self.plan.entry, case, limit.go_on);
        for active in &mut self.checks {
            active.check.start(&mut self.runner.machine.state, case, is_inspected);
        }
    }

    fn judge(&mut self, case: &Case, mut run: Run, limit: Limit, is_inspected: bool) -> Outcome {
        let mut ended = Ended {
            case,
            run: &run,
            is_inspected,
            runner: &self.runner,
            returned_by: self.guard.returned_by,
            trapped: &mut self.guard.log,
            first_cycles: self.first_cycles,
            spare: &mut self.spare,
            limit,
        };
        let mut findings = Vec::new();
        for active in self.checks.iter_mut().filter(|_| self.runner.has_entered()) {
            let Some(found) = active.check.judge(&mut ended) else { continue };
            active.has_judged = true;
            findings
                .extend(found.into_iter().map(|it| (active.name, Finding { case: case.id, ..it })));
        }
        if std::mem::take(&mut self.spare.was_interrupted) {
            run.stop = Stop::Interrupted;
        }
        Outcome { run, findings }
    }
}
