//! The stored figures that the gate compares with.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::figures::Figures;

/// The version of the baseline that this release writes, and the newest that it reads.
pub const FORMAT: u32 = 1;

/// The figures that `avrprof gate` holds each case to. `avrprof gate --update` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    /// The version of this format.
    pub format: u32,
    /// By name.
    pub cases: BTreeMap<String, AcceptedCase>,
}

/// One case, as it was last accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct AcceptedCase {
    /// What was measured, and on which part. Figures of another setup are not comparable.
    pub setup: BTreeMap<String, String>,
    /// What it cost.
    #[serde(flatten)]
    pub figures: Figures,
}

impl Default for Baseline {
    fn default() -> Self {
        Self { format: FORMAT, cases: BTreeMap::new() }
    }
}
