//! One case of `avrprof.toml`: its keys, and which of them go together.

use avrprof_run::MachineOptions;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::metrics;
use crate::metrics::{Classes, Limits, PerMetric};
use crate::values::{Count, Duration, Frequency, Size};

/// A direct call, a whole program, or one function or region within a program's run.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Case {
    /// What reports, filters and the baseline call it.
    pub name: String,
    /// The firmware or source file, relative to the configuration.
    pub file: String,
    /// The function to measure. Without it, the whole program is measured.
    pub function: Option<String>,
    /// The marked region to measure within the program's run.
    pub region: Option<String>,
    /// How the function is reached. The default is `call`.
    pub mode: Option<Mode>,
    /// Whether to leave out the frame that the calling convention forces, as papers do.
    #[serde(default)]
    pub body: bool,

    /// Overrides the top-level limits, figure by figure.
    #[serde(default)]
    pub(crate) limits: Limits,
    /// A ceiling on cycles, whatever the baseline says.
    pub(crate) max_cycles: Option<Count>,
    /// A ceiling on the stack.
    pub(crate) max_stack_bytes: Option<Size>,
    /// A ceiling on code.
    pub(crate) max_code_bytes: Option<Size>,
    /// Ceilings on the instructions of each class.
    pub(crate) max_mix: Option<Classes<Count>>,

    /// The arguments of a direct call, as `avrprof call` takes them.
    pub args: Option<Vec<String>>,
    /// As `--check`.
    pub check: Option<String>,
    /// As `--modulus`.
    pub modulus: Option<String>,
    /// As `--partly-reduced`.
    pub partly_reduced: Option<bool>,
    /// As `--expect`, each `I=HEX`.
    pub expect: Option<Vec<String>>,
    /// As `--against`.
    pub against: Option<String>,
    /// As `--returns`.
    pub returns: Option<String>,
    /// As `--runs`. The default is 100.
    pub runs: Option<Count>,
    /// As `--seed`.
    pub seed: Option<u64>,
    /// As `--skip-check`.
    pub skip_checks: Option<Vec<String>>,
    /// As `--allow-balanced`.
    pub allow_balanced: Option<bool>,

    /// As `--input`: what the program's serial line receives, relative to the configuration.
    pub input: Option<String>,
    /// As `--stop-after`, for a program that never ends.
    pub stop_after: Option<Duration>,
    /// As `--stop-at`.
    pub stop_at: Option<String>,
    /// As `--stop-on`.
    pub stop_on: Option<String>,

    /// As `--mcu`.
    pub mcu: Option<String>,
    /// As `--frequency`.
    pub frequency: Option<Frequency>,
    /// As `--ram`.
    pub ram: Option<Size>,
    /// As `--flash`.
    pub flash: Option<Size>,
    /// As `--extension`.
    pub extension: Option<Extension>,
    /// As `--no-stack-check`.
    #[serde(default)]
    pub no_stack_check: bool,
    /// As `--symbols`, relative to the configuration.
    pub symbols: Option<String>,
    /// As `--link`, each relative to the configuration.
    #[serde(default)]
    pub link: Vec<String>,
    /// As `--cflags`.
    pub cflags: Option<String>,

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Extension {
    /// Multiply-accumulate.
    Mac,
}

/// What a case measures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Subject<'a> {
    Program,
    Call(&'a str),
    Within(&'a str),
    Region(&'a str),
}

impl Case {
    pub(crate) fn subject(&self) -> Subject<'_> {
        match (&self.function, self.mode, &self.region) {
            (Some(function), Some(Mode::Within), _) => Subject::Within(function),
            (Some(function), ..) => Subject::Call(function),
            (None, _, Some(region)) => Subject::Region(region),
            (None, _, None) => Subject::Program,
        }
    }

    pub(crate) fn machine(&self) -> MachineOptions {
        MachineOptions {
            mcu: self.mcu.clone(),
            frequency: self.frequency.map(|frequency| frequency.0),
            ram_bytes: self.ram.map(|size| size.0),
            flash_bytes: self.flash.map(|size| size.0),
            mac_extension: self.extension == Some(Extension::Mac),
            no_stack_check: self.no_stack_check,
            ..MachineOptions::default()
        }
    }

    pub(crate) fn ceilings(&self) -> PerMetric<Option<u64>> {
        let bytes = |ceiling: Option<Size>| ceiling.map(|bytes| bytes.0.into());
        let cycles = self.max_cycles.map(|count| count.0);
        metrics::ceilings(
            [cycles, bytes(self.max_stack_bytes), bytes(self.max_code_bytes)],
            self.max_mix,
        )
    }

    /// A key that would be ignored might be a check that the user is counting on.
    pub(crate) fn validate(&self) -> Result<(), String> {
        let is_call = matches!(self.subject(), Subject::Call(_));
        let is_region = matches!(self.subject(), Subject::Region(_));
        let of_a_call = [
            ("args", self.args.as_ref().is_some_and(|args| !args.is_empty())),
            ("check", self.check.is_some()),
            ("modulus", self.modulus.is_some()),
            ("partly_reduced", self.partly_reduced.is_some()),
            ("expect", self.expect.is_some()),
            ("against", self.against.is_some()),
            ("returns", self.returns.is_some()),
            ("runs", self.runs.is_some()),
            ("seed", self.seed.is_some()),
            ("skip_checks", self.skip_checks.is_some()),
            ("allow_balanced", self.allow_balanced.is_some()),
        ];
        let of_a_run = [
            ("region", self.region.is_some()),
            ("input", self.input.is_some()),
            ("stop_after", self.stop_after.is_some()),
            ("stop_at", self.stop_at.is_some()),
            ("stop_on", self.stop_on.is_some()),
        ];
        let given = |keys: &[(&'static str, bool)]| keys.iter().find(|key| key.1).map(|key| key.0);
        let beyond_cycles = self.ceilings()[1..].iter().any(Option::is_some)
            || self.limits.each()[1..].iter().any(Option::is_some);
        Err(match (given(&of_a_call), given(&of_a_run)) {
            _ if self.name.trim().is_empty() => "its name is empty".into(),
            _ if self.function.is_some() && self.region.is_some() => {
                "it has both a function and a region".into()
            }
            (Some(key), _) if !is_call => {
                format!("`{key}` is for a direct call, and this case runs the program")
            }
            (_, Some(key)) if is_call => {
                format!("`{key}` is for a program's run, and this case is a direct call")
            }
            _ if self.function.is_none() && (self.body || self.mode == Some(Mode::Call)) => {
                format!("`{}` needs a `function`", if self.body { "body" } else { "mode" })
            }
            _ if self.mode.is_some() && self.subject() == Subject::Program => {
                "`mode` needs a `function`".into()
            }
            _ if is_region && beyond_cycles => "a region has no figure but its cycles".into(),
            _ if self.stop_on.as_deref() == Some("") => "`stop_on` is empty".into(),
            _ => return Ok(()),
        })
    }
}
