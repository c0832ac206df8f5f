//! Reads back the JSON that a command saved.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use avrprof_image::limits;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

use crate::report::{FORMAT, Report};
use crate::text_file;

/// The report of a program that fills 256 KiB takes a tenth of this.
pub const LARGEST_FILE: u64 = 256 << 20;
const LONGEST_LABEL: usize = 1000;
const MOST_CALL_NODES: usize = 1 << 16;

/// A saved report that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{} {cause}", path.display())]
pub struct SavedError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("cannot be read: {0}")]
    Unreadable(#[from] io::Error),
    #[error("is larger than {} MiB", LARGEST_FILE >> 20)]
    TooLarge,
    #[error("is empty")]
    Empty,
    #[error("is not a report that avrprof saved")]
    Foreign,
    #[error("is in format {0}, and this avrprof reads up to format {FORMAT}")]
    Newer(u64),
    #[error("is damaged: {0}")]
    Damaged(String),
}

impl From<serde_json::Error> for Cause {
    fn from(error: serde_json::Error) -> Self {
        // The message quotes the offending value, which may be of any length.
        let message: Vec<char> = error.to_string().chars().collect();
        Self::Damaged(match message.len().checked_sub(100) {
            Some(tail @ 101..) => {
                message[..100].iter().chain(&['…']).chain(&message[tail..]).collect()
            }
            _ => message.into_iter().collect(),
        })
    }
}

impl SavedError {
    /// The next step, where there is an obvious one.
    pub fn help(&self) -> Option<String> {
        match self.cause {
            Cause::Newer(_) => Some("install a newer avrprof".into()),
            Cause::Empty | Cause::Foreign | Cause::Damaged(_) => {
                Some("save a report with `avrprof profile FILE -o report.json`".into())
            }
            Cause::Unreadable(_) | Cause::TooLarge => None,
        }
    }
}

/// A JSON object in a format that this release reads, of a kind that is still to be told.
pub struct Saved {
    path: PathBuf,
    text: String,
    fields: BTreeMap<String, IgnoredAny>,
}

impl Saved {
    pub fn read(path: &Path) -> Result<Self, SavedError> {
        Self::from_reader(path, File::open(path).map_err(|error| blame(path, error.into()))?)
    }

    /// Reads all of `reader`, which messages call `path`.
    pub fn from_reader(path: &Path, reader: impl Read) -> Result<Self, SavedError> {
        Self::load(path, reader).map_err(|cause| blame(path, cause))
    }

    fn load(path: &Path, reader: impl Read) -> Result<Self, Cause> {
        #[derive(Deserialize)]
        struct Version {
            format: Option<serde_json::Number>,
        }

        let text = text_file::read(reader, LARGEST_FILE)?.ok_or(Cause::TooLarge)?;
        match text.trim_start().chars().next() {
            None => return Err(Cause::Empty),
            Some('{') => {}
            Some(_) => return Err(Cause::Foreign),
        }
        let fields = serde_json::from_str(&text)?;
        let version = serde_json::from_str::<Version>(&text).ok();
        match version.and_then(|version| version.format?.as_u64()) {
            None | Some(0) => Err(Cause::Foreign),
            Some(format) if format > FORMAT.into() => Err(Cause::Newer(format)),
            Some(_) => Ok(Self { path: path.to_owned(), text, fields }),
        }
    }

    /// Whether the object has `field`, which tells the commands' reports apart.
    pub fn has(&self, field: &str) -> bool {
        self.fields.contains_key(field)
    }

    /// As the model of any command.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, SavedError> {
        serde_json::from_str(&self.text).map_err(|error| blame(&self.path, error.into()))
    }

    /// The same, for a model whose tables are laid out by search, and so must be as small as real
    /// ones are: each of the `lists` has at most so many items, and they hold no long text.
    pub fn parse_within<T: DeserializeOwned>(
        &self,
        lists: &[(&str, usize)],
    ) -> Result<T, SavedError> {
        let value: Value = self.parse()?;
        let too_large = |&&(name, most): &&(&str, usize)| {
            value[name].as_array().is_some_and(|items| items.len() > most)
                || has_long_text(&value[name])
        };
        match lists.iter().find(too_large) {
            Some((name, _)) => {
                let flaw = format!("its `{name}` are larger than avrprof writes them");
                Err(blame(&self.path, Cause::Damaged(flaw)))
            }
            None => self.parse(),
        }
    }

    /// As the report of `profile` or `call`.
    pub fn report(&self) -> Result<Report, SavedError> {
        if !self.has("cycles") && !self.has("functions") {
            return Err(blame(&self.path, Cause::Foreign));
        }
        let report = self.parse()?;
        match flaw(&report) {
            Some(flaw) => Err(blame(&self.path, Cause::Damaged(flaw.to_owned()))),
            None => Ok(report),
        }
    }
}

fn has_long_text(value: &Value) -> bool {
    match value {
        Value::String(text) => text.len() > LONGEST_LABEL,
        Value::Array(items) => items.iter().any(has_long_text),
        Value::Object(fields) => fields.values().any(has_long_text),
        _ => false,
    }
}

fn blame(path: &Path, cause: Cause) -> SavedError {
    SavedError { path: path.to_owned(), cause }
}

/// What is wrong with the references within `report`, if anything is.
fn flaw(report: &Report) -> Option<&'static str> {
    let nodes = &report.call_tree.nodes;
    let mut lines = report.addresses.iter().filter_map(|address| address.source.as_ref());
    // A listing looks these up for each instruction.
    let callees = report.edges.iter().map(|edge| &edge.callee);
    let mut repeated = callees.chain(report.sources.iter().map(|file| &file.path));
    if nodes.len() > MOST_CALL_NODES {
        Some("its call tree has more nodes than avrprof writes")
    } else if (0..).zip(nodes).any(|(index, node)| node.parent >= Some(index)) {
        Some("a node of its call tree comes before its parent")
    } else if lines.any(|line| line.file as usize >= report.sources.len()) {
        Some("an instruction refers to a source file that it does not list")
    } else if repeated.any(|name| name.len() > 4 * limits::NAME_BYTES) {
        Some("it has a name longer than avrprof writes")
    } else {
        None
    }
}
