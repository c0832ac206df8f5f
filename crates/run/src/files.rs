//! Reads users' files, none without a limit, and text however Windows saved it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::{Error, ErrorKind};

/// All of the file at `path`, which may have at most `most` bytes.
pub fn read(path: &Path, most: usize) -> Result<Vec<u8>, Error> {
    let file = File::open(path).map_err(|error| cannot_read(path, &error))?;
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    if size > most as u64 {
        return Err(too_large(path, most));
    }
    read_from(path, file, most)
}

/// The same for a file that is open, and that messages call `path`.
pub fn read_from(path: &Path, file: impl Read, most: usize) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    match file.take(most as u64 + 1).read_to_end(&mut bytes) {
        Err(error) => Err(cannot_read(path, &error)),
        Ok(length) if length <= most => Ok(bytes),
        Ok(_) => Err(too_large(path, most)),
    }
}

pub fn too_large(path: &Path, most: usize) -> Error {
    let limit = match most % (1 << 20) {
        0 => format!("{} MiB", most >> 20),
        _ => format!("{most} bytes"),
    };
    Error::new(format!("{} is too large: the limit is {limit}", path.display()))
        .of_kind(ErrorKind::InvalidFile)
}

pub fn cannot_read(path: &Path, error: &io::Error) -> Error {
    Error::new(match error.kind() {
        io::ErrorKind::NotFound => format!("{} does not exist", path.display()),
        _ => format!("{} cannot be read: {error}", path.display()),
    })
    .of_kind(ErrorKind::Io)
}

/// Whether there is certainly no file at `path`.
pub fn is_missing(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}

/// The text of a file in UTF-8, or with a byte-order mark in UTF-16, as Windows PowerShell saves it.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}
