//! Reads `avrprof.toml`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use avrprof_image::did_you_mean;
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use super::GateError;
use super::error::{listed, read_text};
use super::metrics::{self, Classes, Limits, PerMetric};
use super::values::{Count, Duration, Frequency, Size};

/// The cases that `avrprof gate` measures, and how much they may grow.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "avrprof.toml")]
pub struct ConfigFile {
    /// The growth that is allowed in every case.
    #[serde(default)]
    limits: Limits,
    /// The things to measure.
    #[serde(default)]
    #[schemars(with = "Vec<Case>")]
    case: Vec<Spanned<Case>>,
}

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
    pub(super) limits: Limits,
    /// A ceiling on cycles, whatever the baseline says.
    max_cycles: Option<Count>,
    /// A ceiling on the stack.
    max_stack_bytes: Option<Size>,
    /// A ceiling on code.
    max_code_bytes: Option<Size>,
    /// Ceilings on the instructions of each class.
    max_mix: Option<Classes<Count>>,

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
    pub(super) line: usize,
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
pub(super) enum Subject<'a> {
    Program,
    Call(&'a str),
    Within(&'a str),
    Region(&'a str),
}

impl Case {
    pub(super) fn subject(&self) -> Subject<'_> {
        match (&self.function, self.mode, &self.region) {
            (Some(function), Some(Mode::Within), _) => Subject::Within(function),
            (Some(function), ..) => Subject::Call(function),
            (None, _, Some(region)) => Subject::Region(region),
            (None, _, None) => Subject::Program,
        }
    }

    pub(super) fn ceilings(&self) -> PerMetric<Option<u64>> {
        let bytes = |ceiling: Option<Size>| ceiling.map(|bytes| bytes.0.into());
        let cycles = self.max_cycles.map(|count| count.0);
        metrics::ceilings(
            [cycles, bytes(self.max_stack_bytes), bytes(self.max_code_bytes)],
            self.max_mix,
        )
    }

    /// A key that would be ignored might be a check that the user is counting on.
    fn validate(&self) -> Result<(), String> {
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

/// A configuration that has at least one case, and no two of one name.
#[derive(Debug)]
pub struct Config {
    path: PathBuf,
    pub(super) limits: Limits,
    pub(super) cases: Vec<Case>,
}

impl Config {
    pub const DEFAULT_NAME: &str = "avrprof.toml";

    pub fn read(path: &Path) -> Result<Self, GateError> {
        let help = "write one with `avrprof init FILE`, or name another with `--config`";
        let missing = || GateError::new(format!("{} does not exist", path.display()), Some(help));
        Self::parse(path, &read_text(path)?.ok_or_else(missing)?)
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, GateError> {
        let line_ends: Vec<_> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line = |offset: usize| 1 + line_ends.partition_point(|&end| end < offset);
        let file: ConfigFile = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| line(span.start));
            explain(error.message()).at(format!("{}, line {line}", path.display()))
        })?;
        let numbered =
            |case: Spanned<Case>| Case { line: line(case.span().start), ..case.into_inner() };
        let cases = file.case.into_iter().map(numbered).collect();
        let config = Self { path: path.to_owned(), limits: file.limits, cases };

        let mut lines = HashMap::new();
        for case in &config.cases {
            let repeated = lines.insert(&case.name, case.line);
            let repeated =
                repeated.map(|line| format!("the case on line {line} has the same name"));
            if let Some(problem) = repeated.or(case.validate().err()) {
                return Err(config.blame(case, GateError::plain(problem)));
            }
        }
        if config.cases.is_empty() {
            let help = "add a `[[case]]` with a `name` and a `file`";
            return Err(GateError::new(format!("{} has no cases", path.display()), Some(help)));
        }
        Ok(config)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// `x-baseline.json` beside `x.toml`.
    pub fn baseline_path(&self) -> PathBuf {
        let mut name = self.path.file_stem().unwrap_or_default().to_owned();
        name.push("-baseline.json");
        self.path.with_file_name(name)
    }

    /// The folder that the configuration's paths start from.
    pub fn folder(&self) -> &Path {
        self.path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
    }

    /// A path of the configuration, from the working folder.
    pub fn resolve(&self, path: &str) -> PathBuf {
        self.path.with_file_name(self.native(path))
    }

    /// A path that may have been written on Windows, from the configuration's folder.
    pub(super) fn native(&self, path: &str) -> PathBuf {
        if self.path.with_file_name(path).exists() {
            path.into()
        } else {
            path.replace('\\', "/").into()
        }
    }

    /// The cases whose names hold `filter`, or match it whole if it has a `*`.
    pub(super) fn select(&self, filter: Option<&str>) -> Result<Vec<&Case>, GateError> {
        let filter = filter.unwrap_or_default();
        let selected: Vec<_> =
            self.cases.iter().filter(|case| matches(filter, &case.name)).collect();
        if !selected.is_empty() {
            return Ok(selected);
        }
        let names: Vec<_> = self.cases.iter().map(|case| case.name.as_str()).collect();
        let help = did_you_mean(filter, names.iter().copied())
            .unwrap_or_else(|| format!("the cases are {}", listed(&names)));
        Err(GateError::new(
            format!("no case in {} matches `{filter}`", self.path.display()),
            Some(help),
        ))
    }

    pub(super) fn blame(&self, case: &Case, error: GateError) -> GateError {
        error.at(format!("{}, line {}, case `{}`", self.path.display(), case.line, case.name))
    }
}

fn matches(filter: &str, name: &str) -> bool {
    let Some((prefix, rest)) = filter.split_once('*') else { return name.contains(filter) };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix));
    let after = |name, part| Some(str::split_once(name, part)?.1);
    between.and_then(|name| middle.split('*').try_fold(name, after)).is_some()
}

/// Turns serde's list of every key into a suggestion.
fn explain(message: &str) -> GateError {
    let misspelt =
        message.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, expected"));
    let Some((key, known)) = misspelt else {
        let is_escape = message.contains("escape");
        let help = "write a path with `/`, or put it in single quotes";
        return GateError::new(
            message.replace("missing field", "missing key"),
            is_escape.then_some(help),
        );
    };
    let known: Vec<_> = known.split('`').skip(1).step_by(2).collect();
    let help = did_you_mean(key, known.iter().copied())
        .unwrap_or_else(|| format!("the keys here are {}", known.join(", ")));
    GateError::new(format!("unknown key `{key}`"), Some(help))
}
