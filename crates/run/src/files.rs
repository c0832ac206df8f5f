//! Reads users' files, none without a limit, and text however Windows saved it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use crate::Error;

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
}

pub fn cannot_read(path: &Path, error: &io::Error) -> Error {
    Error::new(match error.kind() {
        io::ErrorKind::NotFound => format!("{} does not exist", path.display()),
        _ => format!("{} cannot be read: {error}", path.display()),
    })
}

/// Whether there is certainly no file at `path`.
pub fn is_missing(path: &Path) -> bool {
    matches!(path.try_exists(), Ok(false))
}

/// The text without a byte-order mark. Windows PowerShell's `>` saves UTF-16.
pub fn decode(bytes: Vec<u8>) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let units = bytes.as_chunks().0.iter().map(|&pair| unit(pair));
        char::decode_utf16(units).map(|unit| unit.unwrap_or(char::REPLACEMENT_CHARACTER)).collect()
    };
    let mut text: String = match bytes[..] {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8(bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned()),
    };
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    text
}
