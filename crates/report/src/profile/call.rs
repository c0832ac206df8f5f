//! What only `call` reports: its runs, its buffers and its checks.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Body, Mix, Place};

/// The runs of a direct call. A report's figures are those of the first failing run, or else of
/// the first of the slowest. Its stack is the deepest of all runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Call {
    /// The function that was called.
    #[serde(default)]
    pub function: String,
    /// Its arguments, as on the command line.
    #[serde(default)]
    pub arguments: Vec<String>,
    /// How many runs.
    pub runs: u64,
    /// The fastest run.
    pub min_cycles: u64,
    /// The slowest run.
    pub max_cycles: u64,
    /// The buffers after the reported run, in argument order, as hex.
    pub buffers: Vec<String>,
    /// r18 to r25 after the reported run, as hex.
    pub returned: String,
    /// What it returned, if its type is known and it is a finite number.
    #[serde(default)]
    pub return_value: Option<serde_json::Number>,
    /// The buffers that it may write, after the reported run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub outputs: Vec<Output>,
    /// The operation of `--check`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<String>,
    /// With `--vectors`, the record whose run is reported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub record: Option<String>,
    /// The loads and stores of the reported run, by buffer.
    #[serde(default)]
    pub accesses: Vec<BufferAccesses>,
    /// How many runs took how long, in equal steps from the fastest. Empty if all took the same.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spread: Vec<SpreadBin>,
    /// The first failing run, made as simple as it can be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<FailingCase>,
    /// The checks that have no verdict.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_checked: Vec<NotChecked>,
}

/// What a function left in one buffer.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Output {
    /// The argument that points to it, from 0.
    pub argument: u32,
    /// Its bytes in memory order, as hex.
    pub bytes: String,
}

/// The figures of a call at one value of `--sweep`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SweepPoint {
    /// The value, whatever the sweep calls it.
    pub n: u64,
    /// Those of the slowest run.
    pub cycles: u64,
    /// The most stack of any run.
    pub stack_bytes: u32,
    /// The instructions executed, by class.
    pub mix: Mix,
    /// The figures without the frame.
    pub body: Body,
}

/// The straight line that fits a sweep's cycles best, by least squares.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SweepFit {
    /// Its slope.
    pub cycles_per_byte: f64,
    /// Its cycles at n = 0.
    pub fixed_cycles: f64,
    /// How far from it the furthest point lies, in cycles.
    pub largest_residual: f64,
}

impl SweepFit {
    /// `None` unless the points have two values of n.
    pub fn of(points: &[SweepPoint]) -> Option<Self> {
        let points = || points.iter().map(|point| (point.n as f64, point.cycles as f64));
        let count = points().count() as f64;
        let (sum_x, sum_y) = points().fold((0.0, 0.0), |sums, (x, y)| (sums.0 + x, sums.1 + y));
        let (mean_x, mean_y) = (sum_x / count, sum_y / count);
        let variance: f64 = points().map(|(x, _)| (x - mean_x).powi(2)).sum();
        let slope = points().map(|(x, y)| (x - mean_x) * (y - mean_y)).sum::<f64>() / variance;
        let fixed = mean_y - slope * mean_x;
        let residuals = points().map(|(x, y)| (y - fixed - slope * x).abs());
        let rounded = |value: f64| (value * 1000.0).round() / 1000.0 + 0.0;
        (variance > 0.0).then(|| Self {
            cycles_per_byte: rounded(slope),
            fixed_cycles: rounded(fixed),
            largest_residual: rounded(residuals.fold(0.0, f64::max)),
        })
    }
}

/// A check that was not made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NotChecked {
    /// The check's name.
    pub name: String,
    /// Why it was not made.
    pub reason: String,
}

/// The runs whose cycles lie in one range.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SpreadBin {
    /// The first figure of the range.
    pub min_cycles: u64,
    /// The last figure of the range.
    pub max_cycles: u64,
    /// How many runs.
    pub runs: u64,
}

/// Arguments on which a function fails.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FailingCase {
    /// The run that they were shrunk from, counting from 1.
    pub run: u64,
    /// The arguments, as on the command line.
    pub arguments: Vec<String>,
    /// What is wrong in the function's results on them.
    pub mismatches: Vec<Mismatch>,
    /// With `--vectors`, how many records fail at full speed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failing_records: Option<u64>,
    /// The shell command that repeats the failure.
    pub command: String,
}

/// A result that is not what it should be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mismatch {
    /// The argument that holds it, from 0; none for a variable or the returned value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub argument: Option<u32>,
    /// The static variable that holds it, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// The right bytes, in memory order, as hex.
    pub expected: String,
    /// The function's bytes.
    pub actual: String,
}

/// The loads and stores of one buffer, of the stack or of other memory.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct BufferAccesses {
    /// What a reader knows it by: its argument (`out:40`), `stack`, `static data`, `flash` or
    /// `other`.
    pub name: String,
    /// The argument that points to it, from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub argument: Option<u32>,
    /// Its size.
    pub bytes: u32,
    /// The bytes loaded from it.
    pub loads: u64,
    /// The bytes stored to it.
    pub stores: u64,
    /// When and where those were.
    #[serde(default)]
    pub timeline: Timeline,
}

/// Accesses on a grid of time against offset in a buffer, or depth in the stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Timeline {
    /// The cycles that one column spans.
    pub cycles_per_bin: u64,
    /// The bytes that one row spans.
    pub bytes_per_bin: u32,
    /// `[column, row, count]` for each cell with a load.
    pub loads: Vec<[u32; 3]>,
    /// `[column, row, count]` for each cell with a store.
    pub stores: Vec<[u32; 3]>,
}

impl Timeline {
    /// The most columns that a timeline has.
    pub const COLUMNS: u32 = 400;
    /// The most rows that a timeline has.
    pub const ROWS: u32 = 128;
}

/// The outcome of one check, over all runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Check {
    /// As `--skip-check` takes it, such as `abi`.
    pub name: String,
    /// Whether it found no error.
    pub passed: bool,
    /// What it examined, in one line.
    #[serde(default)]
    pub summary: String,
    /// What it found.
    pub findings: Vec<Finding>,
}

/// One thing that a check found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// Whether it fails the check.
    pub severity: Severity,
    /// A name for findings like this one, such as `stray-write`. Empty in reports of avrprof 0.1.0.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub kind: String,
    /// The instruction at fault, or the function's entry if no one instruction is.
    pub address: u32,
    /// The instruction at fault by function and offset, if one is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    /// That instruction's file and line, as `file.c:12`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// The calls that led to it from the function that was called, innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<Caller>,
    /// For a branch on a secret, whether its sides take the same time, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub balanced: Option<bool>,
    /// What happened.
    pub message: String,
}

/// A call that was under way at a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Caller {
    /// The instruction that made the call.
    pub place: Place,
    /// Its file and line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

/// How much a finding matters.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Fails the check.
    Error,
    /// Likely a fault, but fails nothing.
    Warning,
    /// Harmless on an AVR.
    Note,
}
