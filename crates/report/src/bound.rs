//! The report of `bound`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Place, ReportKind};

/// What no run of a function or of a program can exceed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Bounds {
    /// The version of this format.
    pub format: u32,
    /// The command that it comes from.
    pub kind: Option<ReportKind>,
    /// The name of the file.
    pub program: String,
    /// The part.
    pub mcu: String,
    /// Null for the whole program, with its interrupts.
    pub function: Option<String>,
    /// What the exit status says.
    pub verdict: Verdict,
    /// Whether the verdict needs a bound on the cycles too.
    pub needs_cycles: bool,
    #[serde(flatten)]
    pub figures: Figures,
    /// The RAM that is left beside static data and the deepest stack. It is negative if some is lacking.
    pub free_bytes: Option<i64>,
    /// The calls and handlers that are under way when the stack is deepest, the outermost first.
    pub chain: Vec<Frame>,
    /// The blocks that the slowest path runs.
    pub worst_path: Vec<Stretch>,
    /// Each function over all the calls of it that can happen, the deepest first.
    pub functions: Vec<Function>,
    /// Why figures are null.
    pub unknown: Vec<Unknown>,
    /// What the figures rest on.
    pub assumptions: Vec<String>,
    /// What one run reached.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measured: Option<Figures>,
    /// The figures that the run went past, which shows an answer or an assumption to be wrong.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exceeded: Vec<String>,
}

/// Whether the stack fits in RAM.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "BoundVerdict")]
pub enum Verdict {
    /// It does, and the cycles are bounded if that was asked for.
    Fits,
    /// Its bound is more than the free RAM.
    MayNotFit,
    /// A bound is missing, or a run has exceeded one.
    #[default]
    Unknown,
}

/// They mean what they do in a profile, and null is no bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "BoundFigures")]
pub struct Figures {
    /// The most stack.
    pub stack_bytes: Option<u32>,
    /// The fewest cycles.
    pub min_cycles: Option<u64>,
    /// The most cycles.
    pub max_cycles: Option<u64>,
}

impl Figures {
    /// The bounds that hold for both.
    pub fn either(self, other: Self) -> Self {
        Self {
            stack_bytes: self.stack_bytes.zip(other.stack_bytes).map(|(a, b)| a.max(b)),
            min_cycles: self.min_cycles.into_iter().chain(other.min_cycles).min(),
            max_cycles: self.max_cycles.zip(other.max_cycles).map(|(a, b)| a.max(b)),
        }
    }
}

/// The bounds of one function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "BoundFunction")]
pub struct Function {
    /// As a profile has it.
    pub name: String,
    /// Its entry.
    pub address: u32,
    /// Whether it is a handler, whose cycles include its entry.
    pub interrupt: bool,
    #[serde(flatten)]
    pub figures: Figures,
    /// What its calls reached in one run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured: Option<Figures>,
}

/// One call or handler of the deepest chain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "BoundFrame")]
pub struct Frame {
    /// Its name.
    pub function: String,
    /// The file and line at which it is deepest.
    pub source: Option<String>,
    /// Its return address included.
    pub bytes: u32,
}

/// One block of the slowest path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stretch {
    /// Its start.
    pub place: Place,
    /// The file and line of that.
    pub source: Option<String>,
    /// How often the path runs it.
    pub times: u64,
    /// Over all those times, its calls included.
    pub cycles: u64,
}

/// Something that the code does not say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unknown {
    /// A loop leaves the stack bounded, and the other kinds do not.
    pub kind: Kind,
    /// The function that holds it.
    pub function: String,
    /// The instruction's address.
    pub address: u32,
    /// Its file and line.
    pub source: Option<String>,
    /// It names the option that answers it, if there is one.
    pub message: String,
}

/// What is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "UnknownKind")]
pub enum Kind {
    /// How often a loop runs, or how long a wait lasts.
    Loop,
    /// How deep a recursion goes.
    Recursion,
    /// Where a call or a jump goes.
    Indirect,
    /// How large a frame is.
    Frame,
    /// How often a handler interrupts itself.
    Nesting,
}

impl Kind {
    pub const fn name(self) -> &'static str {
        match self {
            Self::Loop => "loop",
            Self::Recursion => "recursion",
            Self::Indirect => "indirect",
            Self::Frame => "frame",
            Self::Nesting => "nesting",
        }
    }
}

impl Bounds {
    /// The same, with a verdict that needs a bound on the cycles too if `needs_cycles`.
    #[must_use]
    pub fn needing_cycles(self, needs_cycles: bool) -> Self {
        let lacks =
            needs_cycles && self.figures.max_cycles.is_none() && self.verdict == Verdict::Fits;
        Self { needs_cycles, verdict: if lacks { Verdict::Unknown } else { self.verdict }, ..self }
    }

    /// Those of the unknowns that keep the verdict from being known.
    pub fn obstacles(&self) -> impl Iterator<Item = &Unknown> {
        self.unknown.iter().filter(|unknown| self.needs_cycles || unknown.kind != Kind::Loop)
    }
}
