//! The stored figures that the gate compares with.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::figures::Figures;
use crate::{WarningKind, unique};

/// The version of the baseline that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// The figures that `avrprof gate` holds each case to. `avrprof gate --update` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    /// The version of this format.
    pub format: u32,
    /// By name.
    #[serde(deserialize_with = "unique::map")]
    pub cases: BTreeMap<String, AcceptedCase>,
}

/// One case, as it was last accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AcceptedCase {
    /// What was measured, and on which part. Figures of another setup are not comparable.
    #[serde(deserialize_with = "unique::map")]
    pub setup: BTreeMap<String, String>,
    /// How its run ended: `returned`, `exit`, `halt`, `sleep`, `stop_after`, `stop_at` or `stop_on`.
    /// A program that ended itself in another function than `main` has that too: `halt in done`.
    /// Baselines of avrprof 0.1.0 have neither this, nor `warnings` or `calls`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<String>,
    /// The kinds of warning that it had.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub warnings: Option<BTreeSet<WarningKind>>,
    /// For a function, an interrupt or a region within a program, its calls or its passes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<u64>,
    /// For a program that halted or slept, the lines that it had printed, if any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub printed_lines: Option<u64>,
    /// The figures that are kept only if the case gates them, such as `latency` and `other.branch`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "unique::map")]
    pub optional: BTreeMap<String, u64>,
    /// What it cost.
    #[serde(flatten)]
    pub figures: Figures,
}

impl Default for Baseline {
    fn default() -> Self {
        Self { format: FORMAT, cases: BTreeMap::new() }
    }
}
