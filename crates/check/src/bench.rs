//! Runs a case and judges it: all that one thread needs.

use avrprof_report::{Severity, Stop};
use avrprof_sim::Machine;

use crate::CheckName;
use crate::case::Case;
use crate::checks::abi;
use crate::checks::abi::Breach;
use crate::checks::fence::{Fence, Openings};
use crate::checks::memory::Trespass;
use crate::checks::result::{Oracle, Wrong};
use crate::plan::Plan;
use crate::runner::{Conduct, Run, Runner};

pub struct Bench<'a> {
    pub plan: &'a Plan<'a>,
    pub runner: Runner<'a>,
    pub fence: Fence<'a>,
    pub oracle: Oracle<'a>,
}

/// A run, and what the checks that are on have against it.
pub struct Outcome {
    pub run: Run,
    pub wrong: Vec<Wrong>,
    pub breaches: Vec<Breach>,
    pub trespasses: Vec<Trespass>,
}

/// The ways in which one run can fail, the gravest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failing {
    NoReturn,
    Result,
    Memory,
    Abi,
}

impl Failing {
    pub const ALL: [Self; 4] = [Self::NoReturn, Self::Result, Self::Memory, Self::Abi];

    pub fn check(self) -> Option<CheckName> {
        match self {
            Self::NoReturn => None,
            Self::Result => Some(CheckName::Result),
            Self::Memory => Some(CheckName::Memory),
            Self::Abi => Some(CheckName::Abi),
        }
    }
}

impl Outcome {
    pub fn fails(&self, way: Failing) -> bool {
        match way {
            Failing::NoReturn => !matches!(self.run.stop, Stop::Returned | Stop::Interrupted),
            Failing::Result => !self.wrong.is_empty(),
            Failing::Memory => self.trespasses.iter().any(|t| t.severity() == Severity::Error),
            Failing::Abi => !self.breaches.is_empty(),
        }
    }

    pub fn was_interrupted(&self) -> bool {
        self.run.stop == Stop::Interrupted
    }
}

impl<'a> Bench<'a> {
    /// `returned_bytes` of the returned value are compared with the reference function's.
    pub fn new(plan: &'a Plan<'a>, mut machine: Machine, returned_bytes: usize) -> Self {
        Self {
            fence: Fence::new(&plan.layout, &mut machine),
            runner: Runner::new(plan, machine),
            oracle: Oracle::new(plan, returned_bytes),
            plan,
        }
    }

    /// From now on, lets through without a word what `openings` cover.
    pub fn open(&mut self, openings: Openings) {
        self.fence.keep(openings, &mut self.runner.machine);
    }

    pub fn run(&mut self, case: &Case, conduct: Conduct) -> Outcome {
        let (plan, go_on) = (self.plan, conduct.go_on);
        self.fence.close(&mut self.runner.machine);
        self.runner.enter(plan.entry, case);
        self.oracle.prepare(case, &mut self.runner);
        let mut run = self.runner.finish(conduct, Some(&mut self.fence));

        let returned = run.stop == Stop::Returned;
        let (mut wrong, mut breaches, mut trespasses) = (Vec::new(), Vec::new(), Vec::new());
        if returned && plan.checks(CheckName::Result) {
            match self.oracle.judge(case, &self.runner, go_on) {
                Some(found) => wrong = found,
                None => run.stop = Stop::Interrupted,
            }
        }
        if returned && plan.checks(CheckName::Abi) {
            breaches = abi::breaches(&self.runner, &plan.layout);
        }
        if plan.checks(CheckName::Memory) {
            trespasses = self.fence.log.trespasses(&self.runner.machine);
        }
        Outcome { run, wrong, breaches, trespasses }
    }
}
