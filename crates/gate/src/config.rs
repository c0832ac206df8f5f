//! Reads `avrprof.toml`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use avrprof_image::did_you_mean;
use avrprof_report::wording::{abridged, listed};
use avrprof_run::input::Input;
use avrprof_run::{Error, files};
use schemars::JsonSchema;
use serde::Deserialize;
use toml::Spanned;

use crate::Case;
use crate::metrics::Limits;

/// Room for ten thousand cases. Parsing can take 250 times as much memory.
const MOST_BYTES: usize = 2 << 20;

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

/// A configuration that has at least one case, and no two of one name.
#[derive(Debug)]
pub struct Config {
    path: PathBuf,
    pub(crate) limits: Limits,
    pub(crate) cases: Vec<Case>,
}

impl Config {
    pub const DEFAULT_NAME: &str = "avrprof.toml";

    pub fn read(path: &Path) -> Result<Self, Error> {
        let help = "write one with `avrprof init FILE`, or name another with `--config`";
        let explain = |error: Error| error.maybe_help(files::is_missing(path).then_some(help));
        Self::parse(path, &files::decode(files::read(path, MOST_BYTES).map_err(explain)?))
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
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
                return Err(config.blame(case, Error::new(problem)));
            }
        }
        if config.cases.is_empty() {
            let help = "add a `[[case]]` with a `name` and a `file`";
            return Err(Error::new(format!("{} has no cases", path.display())).help(help));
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

    /// The folder that the configuration's paths start from. It is empty for the working folder.
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }

    /// Where the code of `case` comes from. The compiler runs beside the configuration, so that
    /// `-I` and `__FILE__` mean the same from any working folder.
    pub(crate) fn input(&self, case: &Case) -> Input {
        Input {
            file: self.native(&case.file),
            symbols: case.symbols.as_ref().map(|path| self.native(path)),
            link: case.link.iter().map(|path| self.native(path)).collect(),
            cflags: Vec::from_iter(case.cflags.clone()),
            folder: Some(self.folder().into()).filter(|folder| folder != Path::new("")),
        }
    }

    /// The file that the serial line of `case` receives, from the working folder.
    pub(crate) fn serial_input(&self, case: &Case) -> Option<PathBuf> {
        case.input.as_ref().map(|path| self.folder().join(self.native(path)))
    }

    /// The files that the gate reads, which no output may replace.
    pub fn paths(&self) -> Vec<PathBuf> {
        let mut paths = vec![self.path.clone(), self.baseline_path()];
        for case in &self.cases {
            paths.extend(self.input(case).paths().chain(self.serial_input(case)));
        }
        paths
    }

    /// A path of the configuration, which may have been written on Windows.
    fn native(&self, path: &str) -> PathBuf {
        if self.folder().join(path).exists() { path.into() } else { path.replace('\\', "/").into() }
    }

    /// The cases whose names hold `filter`, or match it whole if it has a `*`.
    pub(crate) fn select(&self, filter: Option<&str>) -> Result<Vec<&Case>, Error> {
        let filter = filter.unwrap_or_default();
        let selected: Vec<_> =
            self.cases.iter().filter(|case| matches(filter, &case.name)).collect();
        if !selected.is_empty() {
            return Ok(selected);
        }
        let names: Vec<_> = self.cases.iter().map(|case| case.name.as_str()).collect();
        let help = did_you_mean(filter, names.iter().copied())
            .unwrap_or_else(|| format!("the cases are {}", listed(&names)));
        Err(Error::new(format!("no case in {} matches `{filter}`", self.path.display())).help(help))
    }

    pub(crate) fn blame(&self, case: &Case, error: Error) -> Error {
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
fn explain(message: &str) -> Error {
    let misspelt =
        message.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, expected"));
    let Some((key, known)) = misspelt else {
        let is_escape = message.contains("escape");
        let help = "write a path with `/`, or put it in single quotes";
        return Error::new(abridged(&message.replace("missing field", "missing key")))
            .maybe_help(is_escape.then_some(help));
    };
    let known: Vec<_> = known.split('`').skip(1).step_by(2).collect();
    let help = did_you_mean(key, known.iter().copied())
        .unwrap_or_else(|| format!("the keys here are {}", known.join(", ")));
    Error::new(format!("unknown key `{key:.100}`")).help(help)
}
