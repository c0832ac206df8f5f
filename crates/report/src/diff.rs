//! The report of `diff`: what changed between two runs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Executions, Mix, ReportKind};

/// Something before and after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change<T = u64> {
    pub old: T,
    pub new: T,
}

impl Change {
    /// Negative if it shrank.
    pub fn growth(self) -> i128 {
        i128::from(self.new) - i128::from(self.old)
    }
}

impl<T> Change<T> {
    /// The change of one part of the whole.
    pub fn of<'a, U>(&'a self, part: impl Fn(&'a T) -> U) -> Change<U> {
        Change { old: part(&self.old), new: part(&self.new) }
    }
}

/// The report of `diff`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    pub format: u32,
    /// The command that made it. Reports of avrprof 0.1.0 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<ReportKind>,
    /// The two files, with no more of their paths than tells them apart.
    pub files: Change<String>,
    /// Why the two may not be comparable.
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub changes: Changes,
    /// The mnemonics whose counts or cycles changed.
    pub mnemonics: BTreeMap<String, Change<Executions>>,
}

/// The differences between two sets of [`Figures`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    pub cycles: Change,
    pub stack_bytes: Change,
    pub code_bytes: Change,
    /// Only if both sides measured it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub data_bytes: Option<Change>,
    pub mix: Change<Mix>,
    /// The functions that changed, by their effect on cycles, then on code, then on the stack.
    pub functions: Vec<FunctionChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionChange {
    pub name: String,
    pub status: Presence,
    pub calls: Change,
    pub self_cycles: Change,
    pub total_cycles: Change,
    pub stack_bytes: Change,
    pub code_bytes: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Added,
    Removed,
    Changed,
}

impl Changes {
    /// Each class of instruction whose count changed.
    pub fn classes(&self) -> impl Iterator<Item = (&'static str, Change)> {
        let pairs = self.mix.old.entries().into_iter().zip(self.mix.new.entries());
        let changes = pairs.map(|((class, old), (_, new))| (class, Change { old, new }));
        changes.filter(|(_, change)| change.growth() != 0)
    }
}

impl FunctionChange {
    /// Whether anything changed in the function itself, and not only in what it calls.
    pub fn is_own(&self) -> bool {
        let own = [self.calls, self.self_cycles, self.code_bytes, self.stack_bytes];
        own.iter().any(|change| change.growth() != 0)
    }
}
