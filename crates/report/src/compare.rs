//! The report of `compare`: methods side by side, over sizes.

use serde::{Deserialize, Serialize};

use crate::{Body, Mix, ReportKind};

/// The result of `avrprof compare`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    pub format: u32,
    /// The command that made it. Reports of avrprof 0.1.0 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<ReportKind>,
    /// The part that the kernels were made for and run on. Reports of avrprof 0.1.0 do not say.
    #[serde(default = "first_part")]
    pub mcu: String,
    pub methods: Vec<String>,
    /// Those of `methods` that come from saved reports.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub saved: Vec<String>,
    /// In ascending order.
    pub bits: Vec<u32>,
    /// By method and then by size, without the sizes that a method does not serve.
    pub results: Vec<MethodAtSize>,
    pub crossovers: Vec<Crossover>,
    /// Each kernel that gave a wrong result.
    pub failures: Vec<String>,
    /// Whether Ctrl-C came before all of `results` were measured.
    pub interrupted: bool,
}

fn first_part() -> String {
    "atmega128".to_owned()
}

/// One method at one size. The figures are the whole function's, but for `body`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MethodAtSize {
    /// With its options, as in `hybrid:width=5`.
    pub method: String,
    /// Only methods that compute the same compete.
    pub computes: String,
    pub bits: u32,
    pub cycles: u64,
    pub code_bytes: u32,
    pub stack_bytes: u32,
    pub mix: Mix,
    pub body: Body,
    /// Whether the kernel needs more flash than the part has.
    pub enlarged_flash: bool,
}

/// A method that took more cycles than another at `behind_at` bits, and takes fewer at `bits`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crossover {
    pub method: String,
    pub overtakes: String,
    pub behind_at: u32,
    pub bits: u32,
}

impl Comparison {
    pub fn entry(&self, method: &str, bits: u32) -> Option<&MethodAtSize> {
        self.results.iter().find(|entry| entry.method == method && entry.bits == bits)
    }

    /// Whether `entry` has rivals, and none of them has a lower `figure`.
    pub fn is_best(&self, entry: &MethodAtSize, figure: impl Fn(&MethodAtSize) -> u64) -> bool {
        let mut rivals = self.results.iter().filter(|other| entry.competes_with(other)).peekable();
        rivals.peek().is_some() && rivals.all(|rival| figure(entry) <= figure(rival))
    }
}

impl MethodAtSize {
    pub fn competes_with(&self, other: &Self) -> bool {
        (&self.computes, self.bits) == (&other.computes, other.bits) && self.method != other.method
    }
}
