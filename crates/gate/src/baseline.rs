//! Reads a baseline, and tells when one no longer applies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use avrprof_image::limits::FILE_BYTES;
use avrprof_report::baseline::{AcceptedCase, Baseline, FORMAT};
use avrprof_report::wording::abridged;
use avrprof_run::{Error, files, saved};
use serde::Deserialize;

/// What reading a baseline can find, short of a file that must not be touched.
pub(crate) enum Stored {
    Found(Baseline),
    Missing(Error),
    Damaged(Error),
}

pub(crate) fn read(path: &Path) -> Result<Stored, Error> {
    if files::is_missing(path) {
        let message = format!("there is no baseline: {} does not exist", path.display());
        let help = "run `avrprof gate --update`, and commit the file that it writes";
        return Ok(Stored::Missing(Error::new(message).help(help)));
    }
    parse(path, &files::decode(&files::read(path, FILE_BYTES)?))
}

/// Fails if `text` is more than a baseline may hold, so that none is written that cannot be read.
pub fn check_size(path: &Path, text: &str) -> Result<(), Error> {
    let checked = match text.len() {
        ..=FILE_BYTES => saved::values::check(path.display(), text, false),
        _ => Err(files::too_large(path, FILE_BYTES)),
    };
    checked.map_err(|error| error.help("share the cases among several configurations"))
}

pub(crate) fn parse(path: &Path, text: &str) -> Result<Stored, Error> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }

    check_size(path, text)?;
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

/// How `setup` differs from the one that this entry was measured with, if it does.
pub(crate) fn staleness(
    accepted: &AcceptedCase,
    setup: &BTreeMap<String, String>,
) -> Option<String> {
    let keys: BTreeSet<_> = accepted.setup.keys().chain(setup.keys()).collect();
    let changed = keys.into_iter().filter(|&key| accepted.setup.get(key) != setup.get(key));
    let shown =
        |value: Option<&String>| value.map_or("not set".into(), |value| format!("`{value:.60}`"));
    let changes: Vec<_> = changed
        .map(|key| {
            format!("{key} was {} and is {}", shown(accepted.setup.get(key)), shown(setup.get(key)))
        })
        .collect();
    (!changes.is_empty()).then(|| changes.join("; "))
}
