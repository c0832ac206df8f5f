//! Picks the runs that are worth inspecting: those that show something that no earlier run did.
//!
//! Each thread offers its runs to a [`Selector`] of its own, and what that admits is offered again,
//! in order of run, to a common one. A thread knows only some of the earlier runs, so it admits
//! more than the common selector does, and never less. The outcome is the same with any number of
//! threads.

use std::collections::{BTreeMap, BTreeSet};

use avrprof_isa::WordAddress;
use avrprof_report::Stop;
use rustc_hash::FxHashSet;

use crate::case::CaseId;
use crate::check::Finding;
use crate::coverage::Edge;
use crate::options::CheckName;
use crate::worker::{Failure, Outcome};

/// A function that fails in every run shows nothing new after this many, unless it reaches new code.
const FAILING_RUNS: u64 = 16;

/// A case that has run, with what is needed to decide whether it can be inspected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sample {
    pub case: CaseId,
    pub cycles: u64,
    /// Whether it was cut short, by the limit or by the user.
    pub is_unfinished: bool,
}

impl Sample {
    pub fn new(case: CaseId, outcome: &Outcome) -> Self {
        let is_unfinished = matches!(outcome.run.stop, Stop::Limit | Stop::Interrupted);
        Self { case, cycles: outcome.run.cycles, is_unfinished }
    }
}

pub struct Candidate {
    pub sample: Sample,
    /// What the checks found at full speed.
    pub findings: Vec<(CheckName, Finding)>,
    pub failures: BTreeSet<Failure>,
    /// Among them are all that no earlier run reached.
    pub edges: Vec<Edge>,
}

#[derive(Clone)]
pub struct Selector {
    /// The runs before this one are inspected whatever they show.
    leading_runs: u64,
    edges: FxHashSet<Edge>,
    findings: FxHashSet<(CheckName, &'static str, Option<WordAddress>)>,
    failures: BTreeMap<Failure, u64>,
}

impl Selector {
    pub fn new(leading_runs: u64) -> Self {
        let (edges, findings, failures) = Default::default();
        Self { leading_runs, edges, findings, failures }
    }

    /// Whether `candidate` is to be inspected. Candidates must come in order of run.
    pub fn admits(&mut self, candidate: &mut Candidate) -> bool {
        candidate.edges.retain(|&edge| self.edges.insert(edge));
        let case = candidate.sample.case;
        let mut is_admitted = case.run < self.leading_runs && !case.is_solved;
        for (check, finding) in &candidate.findings {
            is_admitted |= self.findings.insert((*check, finding.kind, finding.at));
        }
        for &failure in &candidate.failures {
            let count = self.failures.entry(failure).or_default();
            is_admitted |= *count < FAILING_RUNS;
            *count += 1;
        }
        is_admitted || !candidate.edges.is_empty()
    }
}
