//! Reads files of test vectors as they are published.

mod record;
mod rsp;
mod wycheproof;

use std::path::Path;

use avrprof_run::{Error, ErrorKind, files};
pub use record::Record;

const MAX_FILE_BYTES: usize = 256 << 20;

/// The records of the file at `path` that meet all `conditions`, of which there is at least one.
pub fn read(path: &Path, conditions: &[String]) -> Result<Vec<Record>, Error> {
    let bytes = files::read(path, MAX_FILE_BYTES)?;
    let text = files::decode(&bytes);
    let invalid = |error: Error| error.at(path.display()).of_kind(ErrorKind::InvalidFile);
    let read = if text.trim_start().starts_with('{') { wycheproof::read } else { rsp::read };
    let mut records = read(&text).map_err(invalid)?;
    if records.is_empty() {
        return Err(invalid(Error::new("it holds no records")));
    }
    let all = records.len();
    records.retain(|record| conditions.iter().all(|condition| record.matches(condition)));
    if records.is_empty() {
        let message = format!(
            "none of the {all} records of {} is the one that `--record` asks for",
            path.display()
        );
        return Err(Error::new(message).help("give a number from 1, or FIELD=VALUE"));
    }
    Ok(records)
}
