//! One case of `avrprof.toml`.

use std::fmt;
use std::str::FromStr;

use avrprof_report::WarningKind;
use avrprof_run::input::Input;
use avrprof_run::units::{Count, Size, Span};
use avrprof_run::{Error, MachineOptions, RunOptions, option_value};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::metrics::{Classes, Limit, Metrics, Others, Percent};

/// A direct call, a whole program, or one function, interrupt, task or region within a program's run.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Case {
    /// What reports, filters and the baseline call it.
    #[serde(default)]
    pub name: String,
    /// The function to measure. Without it, the whole program is measured.
    pub function: Option<String>,
    /// The marked region to measure within the program's run.
    pub region: Option<String>,
    /// The interrupt whose slowest entry is measured, by its name in the datasheet.
    pub interrupt: Option<String>,
    /// The task whose cycles and stack are measured.
    pub task: Option<String>,
    /// How the function is reached. The default is `call`.
    pub mode: Option<Mode>,
    /// Whether to leave out the frame that the calling convention forces, as papers do.
    #[serde(default)]
    pub body: bool,
    /// The arguments of a direct call, as `avrprof call` takes them.
    #[serde(default)]
    pub args: Vec<String>,
    /// Whether a direct call must also be proved for every input, as by `avrprof prove`.
    #[serde(default)]
    pub prove: bool,

    /// The growth that is allowed. It overrides the top-level limits, figure by figure.
    pub(crate) limits: Option<Metrics<Limit>>,
    /// A ceiling on cycles, whatever the baseline says.
    max_cycles: Option<Count>,
    /// A ceiling on the stack.
    max_stack_bytes: Option<Size>,
    /// A ceiling on code.
    max_code_bytes: Option<Size>,
    /// A ceiling on tables and variables.
    max_data_bytes: Option<Size>,
    /// Ceilings on the instructions of each class.
    max_mix: Option<Classes<Count>>,
    /// Ceilings on what the class `other` is made of.
    max_other: Option<Others<Count>>,
    /// A ceiling on the interrupt's latency, in cycles or as a time such as 20us.
    max_latency: Option<Span>,
    /// A ceiling on the events that the interrupt misses.
    max_missed: Option<Count>,
    /// A ceiling on the longest span with interrupts off, in cycles or as a time.
    max_interrupts_off: Option<Span>,
    /// A ceiling on the cycles of the whole run that do not pass asleep.
    max_awake_cycles: Option<Count>,
    /// A ceiling on the RAM in use at once: static data, heap and stack.
    max_ram_bytes: Option<Size>,
    /// A floor on the RAM that stays free.
    min_free_bytes: Option<Size>,
    /// A floor on the share of the source lines that run.
    min_line_coverage: Option<Percent>,
    /// A floor on the share of the ways out of branches that are taken.
    min_branch_coverage: Option<Percent>,
    /// The fewest calls of the function, entries into the interrupt or passes through the region.
    /// The default is half of the baseline's.
    pub(crate) min_calls: Option<Count>,
    /// The kinds of warning that the case may have, though its baseline lacks them.
    #[serde(default)]
    allow_warnings: Vec<Allowed>,

    #[serde(flatten)]
    pub(crate) input: Input,
    #[serde(flatten)]
    pub(crate) machine: MachineOptions,
    #[serde(flatten)]
    pub(crate) run: RunOptions,
    #[serde(flatten)]
    pub(crate) call: avrprof_check::Options,
    #[serde(flatten)]
    pub(crate) proving: avrprof_prove::Options,
    #[serde(flatten)]
    pub(crate) bound: avrprof_bound::Options,
    #[serde(flatten)]
    pub(crate) requirements: avrprof_bound::Requirements,

    #[serde(skip)]
    pub(crate) line: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// Call the function directly, as `avrprof call` does.
    Call,
    /// Run the whole program, and take the function's slowest call.
    Within,
    /// Bound the function or the whole program over every path, as `avrprof bound` does.
    Bound,
}

/// What a case measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject<'a> {
    Program,
    Call(&'a str),
    Within(&'a str),
    Region(&'a str),
    Interrupt(&'a str),
    Task(&'a str),
    /// The static bounds of a function, or of the whole program.
    Bound(Option<&'a str>),
}

impl Case {
    pub(crate) fn subject(&self) -> Subject<'_> {
        match (&self.function, self.mode, &self.region) {
            (function, Some(Mode::Bound), _) => Subject::Bound(function.as_deref()),
            (Some(function), Some(Mode::Within), _) => Subject::Within(function),
            (Some(function), ..) => Subject::Call(function),
            (None, _, Some(region)) => Subject::Region(region),
            (None, _, None) => {
                let interrupt = self.interrupt.as_deref().map(Subject::Interrupt);
                interrupt.or(self.task.as_deref().map(Subject::Task)).unwrap_or(Subject::Program)
            }
        }
    }

    /// All that decides how its program runs.
    pub(crate) fn options(&self) -> (&Input, &MachineOptions, &RunOptions) {
        (&self.input, &self.machine, &self.run)
    }

    pub(crate) fn call_options(&self) -> avrprof_check::Options {
        avrprof_check::Options { input: self.input.clone(), ..self.call.clone() }
    }

    /// A ceiling that is a time becomes the cycles that fit in it on a clock of `hertz`.
    pub(crate) fn ceilings(&self, hertz: u64) -> Metrics<Count> {
        let cycles = |ceiling: Option<Span>| ceiling.map(|span| Count(span.whole_cycles(hertz)));
        let count = |ceiling: Option<Size>| ceiling.map(|bytes| Count(bytes.0.into()));
        Metrics {
            cycles: self.max_cycles,
            stack_bytes: count(self.max_stack_bytes),
            code_bytes: count(self.max_code_bytes),
            data_bytes: count(self.max_data_bytes),
            mix: self.max_mix,
            other: self.max_other,
            latency: cycles(self.max_latency),
            missed: self.max_missed,
            interrupts_off: cycles(self.max_interrupts_off),
            awake_cycles: self.max_awake_cycles,
            ram_bytes: count(self.max_ram_bytes),
        }
    }

    pub(crate) fn has_ceiling_in_time(&self) -> bool {
        [self.max_latency, self.max_interrupts_off]
            .iter()
            .any(|it| matches!(it, Some(Span::Nanoseconds(_))))
    }

    pub(crate) fn floor(&self, figure: &str) -> Option<u64> {
        match figure {
            "free_bytes" => self.min_free_bytes.map(|bytes| bytes.0.into()),
            "line_coverage" => self.min_line_coverage.map(|percent| percent.0),
            "branch_coverage" => self.min_branch_coverage.map(|percent| percent.0),
            _ => None,
        }
    }

    pub(crate) fn allows(&self, kind: WarningKind) -> bool {
        self.allow_warnings.contains(&Allowed(kind))
    }
}

/// A kind of warning that a case may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Allowed(WarningKind);

impl Allowed {
    /// A run that missed its stop has measured something else, so nothing allows that.
    fn names() -> Vec<&'static str> {
        let kinds = WarningKind::ALL.iter().filter(|&&kind| kind != WarningKind::MissedStop);
        kinds.map(|kind| kind.name()).collect()
    }
}

impl FromStr for Allowed {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (name, names) = (text.trim().to_lowercase().replace('_', "-"), Self::names());
        let kind = WarningKind::named(&name).filter(|kind| names.contains(&kind.name()));
        kind.map(Self).ok_or_else(|| Error::new(format!("expected one of {}", names.join(", "))))
    }
}

impl fmt::Display for Allowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name())
    }
}

option_value!(text Allowed, "enum": Allowed::names());
