//! Reads `avrprof.toml`.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};

use avrprof_image::did_you_mean;
use avrprof_report::wording::{abridged, listed};
use avrprof_run::{Error, files, writing};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::case::Case;
use crate::keys;
use crate::metrics::{Limit, Metrics};

/// Room for ten thousand cases. Parsing can take 250 times as much memory.
const MOST_BYTES: usize = 2 << 20;

/// The cases that `avrprof gate` measures, and how much they may grow.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "avrprof.toml")]
#[expect(dead_code, reason = "a case is read once the defaults have been added to it")]
pub struct ConfigFile {
    /// The growth that is allowed in every case. The default is 0.
    limits: Option<Metrics<Limit>>,
    /// Keys for every case that can use them, and does not have them itself.
    #[serde(default)]
    #[schemars(with = "CaseKeys", skip_serializing)]
    defaults: Table,
    /// The things to measure.
    #[serde(default)]
    #[schemars(with = "Vec<CaseKeys>", skip_serializing)]
    case: Vec<Table>,
}

type Table = HashMap<String, IgnoredAny>;

/// Stands for a case in the schema.
struct CaseKeys;

impl JsonSchema for CaseKeys {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Case".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        keys::schema(generator)
    }
}

/// A configuration that has at least one case, and no two of one name.
#[derive(Debug)]
pub struct Config {
    path: PathBuf,
    /// The limits of `[defaults]`, and then the top-level ones.
    pub(crate) limits: Vec<Metrics<Limit>>,
    pub(crate) cases: Vec<Case>,
    /// The keys of `[defaults]` that no case can use.
    pub(crate) idle_defaults: Vec<String>,
}

impl Config {
    pub const DEFAULT_NAME: &str = "avrprof.toml";

    pub fn read(path: &Path) -> Result<Self, Error> {
        let help = "write one with `avrprof init FILE`, or name another with `--config`";
        let explain = |error: Error| error.maybe_help(files::is_missing(path).then_some(help));
        Self::parse(path, &files::decode(&files::read(path, MOST_BYTES).map_err(explain)?))
    }

    pub fn parse(path: &Path, text: &str) -> Result<Self, Error> {
        let line_ends = text.match_indices('\n').map(|(at, _)| at).collect();
        let reader = Reader { path, line_ends };
        let root = DeTable::parse(text).map_err(|error| reader.explain(&error, 0..0, None))?;
        let file: ConfigFile = reader.read(root.clone())?;
        let section = |name: &str| root.get_ref().get(name);
        let mut defaults =
            section("defaults").map(|it| reader.keys(it)).transpose()?.unwrap_or_default();
        if let Some((name, _)) = defaults.get_key_value("name") {
            return Err(reader.at(name.span(), Error::new("`name` cannot have a default")));
        }
        let shared: Case = reader.read(Spanned::new(0..0, defaults.clone()))?;
        defaults.remove("limits");

        let limits = shared.limits.into_iter().chain(file.limits).collect();
        let mut config =
            Self { path: path.into(), limits, cases: Vec::new(), idle_defaults: Vec::new() };
        let (mut lines, mut used) = (HashMap::new(), HashSet::new());
        for table in section("case").and_then(|it| it.get_ref().as_array()).into_iter().flatten() {
            let mut keys = reader.keys(table)?;
            used.extend(add_defaults(&mut keys, &defaults));
            let missing = ["name", "file"].into_iter().find(|&key| !keys.contains_key(key));
            if let Some(key) = missing {
                return Err(reader.at(table.span(), Error::new(format!("missing key `{key}`"))));
            }
            let mut case = config.located(reader.read(Spanned::new(table.span(), keys.clone()))?);
            case.line = reader.line(table.span());
            let repeated = lines.insert(case.name.clone(), case.line);
            let repeated =
                repeated.map(|line| format!("the case on line {line} has the same name"));
            let unnamed = case.name.trim().is_empty().then(|| "its name is empty".to_owned());
            if let Some(problem) = unnamed.or(repeated).or_else(|| first_misfit(&keys)) {
                return Err(config.blame(&case, Error::new(problem)));
            }
            config.cases.push(case);
        }
        if config.cases.is_empty() {
            let help = "add a `[[case]]` with a `name` and a `file`";
            return Err(Error::new(format!("{} has no cases", path.display())).help(help));
        }
        let names = defaults.keys().map(|key| key.get_ref().to_string());
        config.idle_defaults = names.filter(|key| !used.contains(key)).collect();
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

    /// `case` with paths that lead from the working folder. The compiler runs beside the
    /// configuration, so that `-I` and `__FILE__` mean the same from anywhere.
    fn located(&self, mut case: Case) -> Case {
        // It may have been written on Windows.
        let portable = |path: &Path| match self.folder().join(path).exists() {
            true => path.to_owned(),
            false => path.to_string_lossy().replace('\\', "/").into(),
        };
        let input = &mut case.input;
        input.paths_mut().for_each(|path| *path = portable(path));
        case.call.vectors.iter_mut().for_each(|path| *path = portable(path));
        input.folder = Some(self.folder().into()).filter(|folder| folder != Path::new(""));
        case.run.relocate(|path| self.folder().join(portable(path)));
        case
    }

    /// The files that the gate reads or writes, once it is known that nothing that a case writes
    /// replaces another of them. Cases that share a run may share its waveform.
    pub fn paths(&self) -> Result<Vec<PathBuf>, Error> {
        let mut paths = vec![self.path.clone(), self.baseline_path()];
        for case in &self.cases {
            paths.extend(case.call_options().inputs(&case.args));
            paths.extend(case.run.inputs());
        }
        for case in &self.cases {
            for path in case.call_options().saved() {
                writing::claim("saved buffer", &path, &mut paths)
                    .map_err(|error| self.blame(case, error))?;
            }
        }
        let mut runs = HashSet::new();
        for case in self.cases.iter().filter(|case| runs.insert(case.options())) {
            let Some(path) = &case.run.board.vcd else { continue };
            writing::claim("waveform", path, &mut paths)
                .map_err(|error| self.blame(case, error))?;
        }
        Ok(paths)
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
        error.reworded(keys::as_keys).at(format!(
            "{}, line {}, case `{}`",
            self.path.display(),
            case.line,
            case.name
        ))
    }
}

pub(crate) fn matches(filter: &str, name: &str) -> bool {
    let Some((prefix, rest)) = filter.split_once('*') else { return name.contains(filter) };
    let (middle, suffix) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = name.strip_prefix(prefix).and_then(|name| name.strip_suffix(suffix));
    let after = |name, part| Some(str::split_once(name, part)?.1);
    between.and_then(|name| middle.split('*').try_fold(name, after)).is_some()
}

/// Gives `case` each of the `defaults` that it can use and lacks. Returns those that it can use.
fn add_defaults<'t>(case: &mut DeTable<'t>, defaults: &DeTable<'t>) -> Vec<String> {
    let rank = |key: &str| keys::DECIDING.iter().position(|&it| it == key).unwrap_or(usize::MAX);
    let mut defaults = Vec::from_iter(defaults);
    defaults.sort_by_key(|(key, _)| rank(key.get_ref()));
    defaults.retain(|&(key, value)| {
        let fits = keys::misfit(key.get_ref(), value.get_ref(), case).is_none();
        if fits {
            case.entry(key.clone()).or_insert_with(|| value.clone());
        }
        fits
    });
    defaults.into_iter().map(|(key, _)| key.get_ref().to_string()).collect()
}

fn first_misfit(case: &DeTable) -> Option<String> {
    let mut set = case.iter().filter(|(_, value)| keys::is_set(value.get_ref()));
    set.find_map(|(key, value)| {
        let reason = keys::misfit(key.get_ref(), value.get_ref(), case)?;
        Some(format!("`{}` {reason}", key.get_ref()))
    })
}

/// Reads the tables of one file, and says where a mistake is.
struct Reader<'a> {
    path: &'a Path,
    line_ends: Vec<usize>,
}

impl Reader<'_> {
    fn line(&self, span: Range<usize>) -> usize {
        1 + self.line_ends.partition_point(|&end| end < span.start)
    }

    fn at(&self, span: Range<usize>, error: Error) -> Error {
        error.at(format!("{}, line {}", self.path.display(), self.line(span)))
    }

    /// The keys of a case, each known and under its present name, and a list where it takes one.
    fn keys<'t>(&self, table: &Spanned<DeValue<'t>>) -> Result<DeTable<'t>, Error> {
        let mut case = DeTable::new();
        for (key, value) in table.get_ref().as_table().into_iter().flatten() {
            let (mut key, mut value) = (key.clone(), value.clone());
            if key.get_ref() == keys::SYNONYM.0 {
                *key.get_mut() = keys::SYNONYM.1.into();
            }
            if !keys::ALL.contains_key(&**key.get_ref()) {
                let known = keys::ALL.keys().map(String::as_str).collect();
                return Err(self.at(key.span(), unknown_key(key.get_ref(), known)));
            }
            if keys::takes_list(key.get_ref()) && !value.get_ref().is_array() {
                value = Spanned::new(value.span(), DeValue::Array([value].into_iter().collect()));
            }
            if case.insert(key.clone(), value).is_some() {
                let (old, new) = keys::SYNONYM;
                return Err(self.at(key.span(), Error::new(format!("`{old}` repeats `{new}`"))));
            }
        }
        Ok(case)
    }

    fn read<T: DeserializeOwned>(&self, table: Spanned<DeTable>) -> Result<T, Error> {
        let read = |table| T::deserialize(Deserializer::from(table));
        read(table.clone()).map_err(|error| {
            // Serde forgets which key a flattened field came from, so each is tried alone.
            let alone = table.get_ref().iter().find_map(|(key, value)| {
                let alone = DeTable::from_iter([(key.clone(), value.clone())]);
                Some((key, read(Spanned::new(key.span(), alone)).err()?))
            });
            match alone {
                Some((key, error)) if error.span().is_none_or(|span| span == key.span()) => {
                    self.explain(&error, key.span(), Some(key.get_ref()))
                }
                _ => self.explain(&error, table.span(), None),
            }
        })
    }

    /// `error` arose within `span`, and perhaps in the value of `key`.
    fn explain(&self, error: &toml::de::Error, span: Range<usize>, key: Option<&str>) -> Error {
        let message = error.message();
        let misspelt =
            message.strip_prefix("unknown field `").and_then(|rest| rest.split_once("`, expected"));
        let explained = match (misspelt, key) {
            (Some((key, known)), _) => {
                unknown_key(key, known.split('`').skip(1).step_by(2).collect())
            }
            (None, Some(key)) => Error::new(format!("bad `{key}`: {message:.1000}")),
            (None, None) => {
                let help = "write a path with `/`, or put it in single quotes";
                Error::new(abridged(message)).maybe_help(message.contains("escape").then_some(help))
            }
        };
        self.at(error.span().unwrap_or(span), explained)
    }
}

fn unknown_key(key: &str, known: Vec<&str>) -> Error {
    let help = did_you_mean(key, known.iter().copied())
        .unwrap_or_else(|| format!("the keys here are {}", known.join(", ")));
    Error::new(format!("unknown key `{key:.100}`")).help(help)
}
