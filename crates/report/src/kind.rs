//! What every saved report starts with: its version and its kind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The version of the JSON that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// The command that a report comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ReportKind {
    /// `run` or `profile`.
    Profile,
    /// `call`.
    Call,
    /// `papers`.
    Papers,
    /// `compare`.
    Compare,
    /// `gate`.
    Gate,
    /// `diff`.
    Diff,
    /// `prove`.
    Prove,
    /// `bound`.
    Bound,
}

impl ReportKind {
    /// Whether the report is a [`crate::Report`].
    pub fn is_of_a_run(self) -> bool {
        matches!(self, Self::Profile | Self::Call)
    }
}
