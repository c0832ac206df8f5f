//! Files that hold the EEPROM, as raw bytes or in Intel HEX.

use std::path::Path;

use avrprof_image::{LoadError, hex};

use crate::{Error, ErrorKind, files};

/// Room for the largest EEPROM in Intel HEX of one byte to a line, in UTF-16.
const MOST_FILE_BYTES: usize = 4 << 20;
/// A new file with one of these extensions is written in Intel HEX.
const HEX_EXTENSIONS: [&str; 4] = ["hex", "ihex", "ihx", "eep"];

/// The form in which a file holds the EEPROM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Raw,
    Hex,
}

impl Form {
    /// The file's contents for these bytes of EEPROM.
    pub fn encode(self, eeprom: &[u8]) -> Vec<u8> {
        match self {
            Self::Raw => eeprom.to_vec(),
            Self::Hex => hex::write(eeprom).into_bytes(),
        }
    }
}

/// As [`read`], for the file that keeps the EEPROM from one run to the next, and may not exist yet.
pub fn load(path: &Path, eeprom: &mut [u8]) -> Result<Form, Error> {
    match files::is_missing(path) {
        true => fill(path, Vec::new(), eeprom),
        false => read(path, eeprom).map_err(|error| match error.kind {
            ErrorKind::InvalidFile => error.help("name a new file, and it will be made"),
            _ => error,
        }),
    }
}

/// Puts what the file has into `eeprom`, and gives the file's form.
pub fn read(path: &Path, eeprom: &mut [u8]) -> Result<Form, Error> {
    match files::read(path, MOST_FILE_BYTES) {
        Err(error) if error.kind == ErrorKind::InvalidFile => Err(too_large(path, eeprom)),
        file => fill(path, file?, eeprom),
    }
}

fn too_large(path: &Path, eeprom: &[u8]) -> Error {
    let (path, size) = (path.display(), eeprom.len());
    Error::new(format!("{path} is larger than this part's {size} bytes of EEPROM"))
        .of_kind(ErrorKind::InvalidFile)
}

fn fill(path: &Path, file: Vec<u8>, eeprom: &mut [u8]) -> Result<Form, Error> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let (form, runs) = if hex::is_wholly_hex(&file) {
        let runs = hex::eeprom(&file).map_err(|cause| LoadError { path: path.into(), cause })?;
        (Form::Hex, runs)
    } else if file.is_empty() && HEX_EXTENSIONS.iter().any(|known| extension == *known) {
        (Form::Hex, Vec::new())
    } else {
        (Form::Raw, vec![(0, file)])
    };
    for (start, bytes) in runs {
        match eeprom.get_mut(start as usize..).and_then(|rest| rest.get_mut(..bytes.len())) {
            Some(room) => room.copy_from_slice(&bytes),
            None => return Err(too_large(path, eeprom)),
        }
    }
    Ok(form)
}
