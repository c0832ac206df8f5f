//! The report of `papers`: the published figures, with ours beside them.

use serde::{Deserialize, Serialize};

use crate::ReportKind;

/// The result of `avrprof papers`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Rerun {
    pub format: u32,
    /// The command that made it. Reports of avrprof 0.1.0 do not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<ReportKind>,
    /// One for each published figure that the filter chose.
    pub cells: Vec<Cell>,
    /// Measurements that no paper has a figure for.
    pub experiments: Vec<Experiment>,
    /// Each wrong result and each missed target. Any of them fails the run.
    pub failures: Vec<String>,
    /// Whether Ctrl-C came before all the kernels had run.
    pub interrupted: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    #[serde(flatten)]
    pub figure: Figure,
    pub measured: Option<u64>,
    /// Whether it is a target that our kernel is known to miss.
    pub known_gap: bool,
    pub status: Status,
    /// Whether the kernel needs more flash than an ATmega128 has.
    pub enlarged_flash: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Exact,
    Better,
    Worse,
    Model,
    Cited,
    /// Its kernel gave a wrong result, or Ctrl-C came first.
    Pending,
}

impl Cell {
    pub fn misses_target(&self) -> bool {
        self.figure.role == Role::Target && self.status == Status::Worse
    }
}

/// One figure of one paper.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figure {
    pub paper: String,
    pub table: String,
    pub method: String,
    pub bits: Option<u32>,
    /// The method's options, like `unroll=8 window=4`.
    pub variant: String,
    pub metric: Metric,
    pub published: u64,
    pub role: Role,
    /// The cycles of pointer moves that the paper counts on top of the body's.
    pub argument_movw: Option<u64>,
    pub note: String,
}

/// What the project does with a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Our kernel must be at or below it.
    Target,
    /// Ours stands beside it, and may differ either way.
    Shown,
    /// No AVR can run it, so it comes from the method's formula.
    Model,
    /// Someone else's code, or another processor.
    Cited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Cycles,
    /// The body's.
    CodeBytes,
    FunctionBytes,
    /// The body's.
    StackBytes,
    Load,
    Store,
    Mul,
    Add,
    Movw,
    Other,
    /// `MOV` and `MOVW`.
    Mov,
    Clr,
    InnerLoopCycles,
    DiagonalCycles,
    ExtraCodeBytes,
    TableBytes,
    Multiplications,
}

impl Metric {
    pub fn label(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::CodeBytes => "code bytes",
            Self::FunctionBytes => "function bytes",
            Self::StackBytes => "stack bytes",
            Self::Load => "load",
            Self::Store => "store",
            Self::Mul => "mul",
            Self::Add => "add",
            Self::Movw => "movw",
            Self::Other => "other",
            Self::Mov => "mov",
            Self::Clr => "clr",
            Self::InnerLoopCycles => "inner loop cycles",
            Self::DiagonalCycles => "diagonal cycles",
            Self::ExtraCodeBytes => "extra code bytes",
            Self::TableBytes => "table bytes",
            Self::Multiplications => "multiplications",
        }
    }
}

/// What one change of kernel does to one figure of the whole function.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    pub paper: String,
    /// What changes, like `unroll by 8`.
    pub change: String,
    pub bits: u32,
    pub metric: Metric,
    pub before: Side,
    pub after: Side,
    /// What the paper found on its own processor. It is never reproduced.
    pub cited: Option<Cited>,
    /// Whether `after` needs the multiply-accumulate unit, which no real part has.
    pub hypothetical: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Side {
    /// As `compare` takes it, like `montgomery:unroll=8`.
    pub kernel: String,
    pub measured: u64,
}

/// A change, in as much detail as the paper gives.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cited {
    Between { before: u64, after: u64 },
    Added { added: u64 },
    Relative { percent: f64 },
}
