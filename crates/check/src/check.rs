//! What a check is.
//!
//! Most runs are made at full speed, and a check sees only how they ended. A few are then made again
//! and *inspected*: the check sees each instruction. Between them, the inspected runs reach every
//! instruction and branch direction that any run reached, and repeat every kind of finding.
//!
//! Each thread has its own checks, and only the set that sees the inspected runs concludes.
//! Whatever a conclusion needs must therefore be gathered in those runs.

use avrprof_isa::semantics::Cell;
use avrprof_isa::{Flag, WordAddress};
use avrprof_report::{Mismatch, Severity, Stop, Warning};
use avrprof_sim::{Machine, State};

use crate::accesses::AccessLog;
use crate::case::{Case, CaseId};
use crate::runner::{Limit, Run, Runner, Spare};
use crate::step::Step;

pub trait Check {
    /// The machine stands at the function's first instruction.
    fn start(&mut self, _state: &mut State, _case: &Case, _is_inspected: bool) {}

    /// The machine is about to take `step`, in an inspected run.
    fn step(&mut self, _machine: &mut Machine, _step: &Step) {}

    /// What is wrong with a run that has ended. `None` if the check cannot judge it, and a check that
    /// has judged no run is not reported as passed.
    fn judge(&mut self, ended: &mut Ended) -> Option<Vec<Finding>>;

    /// Says what was checked, and what only all the runs together show.
    fn conclude(&self, runs: &Runs) -> Conclusion;

    /// Why it has judged no run, if it has not.
    fn why_unjudged(&self) -> &'static str {
        "no run got far enough"
    }

    /// Whether it fails a call by comparing two runs. One case alone cannot then repeat the failure.
    fn compares_runs(&self) -> bool {
        false
    }
}

/// A run that has just ended.
pub struct Ended<'r, 'a> {
    pub case: &'r Case,
    pub run: &'r Run,
    pub is_inspected: bool,
    /// Holds the machine as the run left it.
    pub runner: &'r Runner<'a>,
    /// The `RET` that ended it.
    pub returned_by: Option<WordAddress>,
    /// What the memory guard trapped.
    pub trapped: &'r mut AccessLog<'a>,
    /// The cycles of the first run, where this run is to be compared with that.
    pub first_cycles: Option<u64>,
    pub spare: &'r mut Spare<'a>,
    pub limit: Limit<'r>,
}

impl Ended<'_, '_> {
    pub fn has_returned(&self) -> bool {
        self.run.stop == Stop::Returned
    }

    /// Calls `entry` on the same case with the interrupt flag at `is_set`, and tells whether it
    /// returns with the flag the other way.
    pub fn flips_interrupt_flag(&mut self, entry: WordAddress, is_set: bool) -> bool {
        let prepare = |state: &mut State| state.set(Cell::Flag(Flag::I), is_set.into());
        let (run, runner) =
            self.spare.call(entry, self.case, self.limit.near(self.run.cycles), prepare);
        run.stop == Stop::Returned && runner.machine.state.flag(Flag::I) != is_set
    }
}

/// What all the runs came to.
pub struct Runs {
    pub count: u64,
    pub min_cycles: u64,
    pub max_cycles: u64,
    /// Whether this check found an error in any one of them.
    pub have_failed: bool,
}

#[derive(Default)]
pub struct Conclusion {
    /// What was checked, in one line.
    pub summary: String,
    pub findings: Vec<Finding>,
    /// Reasons to doubt that a pass means much.
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub severity: Severity,
    /// A name for findings like this one. Of those with one kind at one instruction, the report has
    /// only the first run's.
    pub kind: &'static str,
    pub at: Option<WordAddress>,
    /// The calls that led there, innermost first.
    pub callers: Vec<WordAddress>,
    pub message: String,
    /// For a secret branch, whether its sides take the same time, if that is known.
    pub balanced: Option<bool>,
    pub mismatch: Option<Mismatch>,
    /// The case that showed it. A check need only set this in its conclusion.
    pub case: CaseId,
}

impl Finding {
    pub fn new(severity: Severity, kind: &'static str, message: impl Into<String>) -> Self {
        Self {
            severity,
            kind,
            at: None,
            callers: Vec::new(),
            message: message.into(),
            balanced: None,
            mismatch: None,
            case: CaseId::default(),
        }
    }

    pub fn at(self, at: impl Into<Option<WordAddress>>) -> Self {
        Self { at: at.into(), ..self }
    }

    pub fn called_from(self, callers: Vec<WordAddress>) -> Self {
        Self { callers, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
