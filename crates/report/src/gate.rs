//! The report of `gate`.

use serde::{Deserialize, Serialize};

use crate::diff::{Change, Changes};
use crate::{ReportKind, Warning};

/// The report of `gate`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GateReport {
    pub format: u32,
    /// The command that made it. Reports of avrprof 0.1.0 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<ReportKind>,
    /// The configuration, by a path relative to the working folder, or else by its name.
    pub config: String,
    /// The same from the root of its repository, where that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config_in_repository: Option<String>,
    /// The baseline's name.
    pub baseline: String,
    pub passed: bool,
    /// Whether the user asked for the baseline to be updated. It was, if the gate also passed.
    pub update: bool,
    /// Whether the user asked for any change to fail.
    #[serde(default)]
    pub exact: bool,
    /// About the configuration and the baseline. Each case has the warnings of its own run.
    pub warnings: Vec<String>,
    pub cases: Vec<CaseReport>,
    /// The baseline's cases that the filter picks, and that the configuration no longer has. They
    /// fail an exact gate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseReport {
    pub name: String,
    /// Where the configuration has it.
    pub line: usize,
    pub verdict: Verdict,
    /// What went wrong in the run itself: a fault, a failed check, a stop that it never reached.
    pub problems: Vec<String>,
    /// The warnings of the run and of its checks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<Warning>,
    /// What the gate did not judge, and why.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Cycles, stack and code, data, and the other figures that are gated. Empty after a problem.
    pub measures: Vec<Measure>,
    /// What differs from the baseline, if anything does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changes: Option<Changes>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Unchanged,
    /// Something shrank, and nothing grew.
    Improved,
    /// Something grew, within its limit or in an update.
    Grew,
    /// An update measured it for the first time, or with a new setup.
    New,
    Failed,
    Interrupted,
}

/// One figure of one case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Measure {
    /// Its key among the limits: `cycles`, `stack_bytes`, `code_bytes`, `mix.load` and so on.
    pub name: String,
    pub value: u64,
    /// Null if there is nothing to compare it with.
    pub baseline: Option<u64>,
    /// The baseline with the growth that is allowed. Null if any growth is.
    pub limit: Option<u64>,
    pub ceiling: Option<u64>,
    /// The least that is allowed, of a figure of which more is better.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub floor: Option<u64>,
    pub passed: bool,
}

impl Measure {
    pub fn change(&self) -> Option<Change> {
        self.baseline.map(|old| Change { old, new: self.value })
    }
}
