//! The stored figures that the gate compares with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use avrprof_image::limits::FILE_BYTES;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::diff::Figures;
use crate::wording::abridged;
use crate::{Error, files, saved};

/// The version of the baseline that this release writes, and the newest that it reads.
const FORMAT: u32 = 1;

/// The figures that `avrprof gate` holds each case to. `avrprof gate --update` writes it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    /// The version of this format.
    pub format: u32,
    /// By name.
    pub cases: BTreeMap<String, Entry>,
}

/// One case, as it was last accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// What was measured, and on which part. Figures of another setup are not comparable.
    pub setup: BTreeMap<String, String>,
    /// What it cost.
    #[serde(flatten)]
    pub figures: Figures,
}

/// What reading a baseline can find, short of a file that must not be touched.
pub(super) enum Stored {
    Found(Baseline),
    Missing(Error),
    Damaged(Error),
}

impl Default for Baseline {
    fn default() -> Self {
        Self { format: FORMAT, cases: BTreeMap::new() }
    }
}

impl Baseline {
    pub(super) fn read(path: &Path) -> Result<Stored, Error> {
        if files::is_missing(path) {
            let message = format!("there is no baseline: {} does not exist", path.display());
            let help = "run `avrprof gate --update`, and commit the file that it writes";
            return Ok(Stored::Missing(Error::new(message).help(help)));
        }
        Self::parse(path, &files::decode(files::read(path, FILE_BYTES)?))
    }

    /// Fails if `text` is more than a baseline may hold, so that none is written that cannot be read.
    pub fn check_size(path: &Path, text: &str) -> Result<(), Error> {
        let checked = match text.len() {
            ..=FILE_BYTES => saved::values::check(path.display(), text, false),
            _ => Err(files::too_large(path, FILE_BYTES)),
        };
        checked.map_err(|error| error.help("share the cases among several configurations"))
    }

    pub(super) fn parse(path: &Path, text: &str) -> Result<Stored, Error> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }

        Self::check_size(path, text)?;
        let path = path.display();
        let damage = match serde_json::from_str::<Version>(text).map(|version| version.format) {
            Ok(format) if format > FORMAT.into() => {
                return Err(saved::newer(format!("the baseline {path}"), format, FORMAT));
            }
            Ok(0) => "no release has written format 0".into(),
            _ if text.lines().any(|line| line.starts_with("<<<<<<<")) => {
                "it has a merge conflict".into()
            }
            _ => match serde_json::from_str(text) {
                Ok(baseline) => return Ok(Stored::Found(baseline)),
                Err(error) => abridged(&error.to_string()),
            },
        };
        let error = Error::new(format!("the baseline {path} is damaged: {damage}"));
        let help = "restore it, or measure every case anew with `avrprof gate --update`";
        Ok(Stored::Damaged(error.help(help)))
    }
}

impl Entry {
    /// How `setup` differs from the one that this entry was measured with, if it does.
    pub(super) fn staleness(&self, setup: &BTreeMap<String, String>) -> Option<String> {
        let keys: BTreeSet<_> = self.setup.keys().chain(setup.keys()).collect();
        let changed = keys.into_iter().filter(|&key| self.setup.get(key) != setup.get(key));
        let shown = |value: Option<&String>| {
            value.map_or("not set".into(), |value| format!("`{value:.60}`"))
        };
        let changes: Vec<_> = changed
            .map(|key| {
                format!("{key} was {} and is {}", shown(self.setup.get(key)), shown(setup.get(key)))
            })
            .collect();
        (!changes.is_empty()).then(|| changes.join("; "))
    }
}
