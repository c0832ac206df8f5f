//! The report of `prove`.

use serde::{Deserialize, Serialize};

use crate::{Mismatch, NotChecked, Place, ReportKind};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Proof {
    pub format: u32,
    pub kind: Option<ReportKind>,
    pub program: String,
    pub mcu: String,
    pub function: String,
    /// As on the command line.
    pub arguments: Vec<String>,
    /// With `--sweep` or `--vectors`, the calls that were tried. The rest is about the last of them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub records: Vec<String>,
    /// The worst of the properties'.
    pub verdict: Verdict,
    pub properties: Vec<Property>,
    /// The properties that were not asked for.
    pub not_checked: Vec<NotChecked>,
    /// Arguments on which `call` fails.
    pub counterexample: Option<Vec<String>>,
    /// The shell command that shows that.
    pub command: Option<String>,
    /// What is wrong in the results on the counterexample.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mismatches: Vec<Mismatch>,
    pub assumptions: Vec<String>,
    pub warnings: Vec<String>,
    /// How many were executed symbolically, on both sides of each branch.
    pub instructions: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Property {
    /// That of the check in `call`.
    pub name: String,
    pub verdict: Verdict,
    /// The instruction that is to blame, or at which the proof stopped.
    pub address: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// Its file and line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    pub message: String,
}

/// From the best to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    #[default]
    Unknown,
    Refuted,
}

impl Verdict {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Proved => "proved",
            Self::Unknown => "unknown",
            Self::Refuted => "refuted",
        }
    }
}
