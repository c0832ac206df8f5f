//! Why the gate cannot give a verdict.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::Path;

use avrprof_image::{BuildError, LoadError, LookupError};

use crate::call::{CallError, Misuse};
use crate::profile::SetupError;
use crate::text_file;

/// Far more than a configuration or a baseline of thousands of cases takes.
const LARGEST_FILE: u64 = 64 << 20;
const LISTED_NAMES: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct GateError {
    message: String,
    help: Option<String>,
}

impl GateError {
    pub fn new(message: impl Display, help: Option<impl Display>) -> Self {
        Self { message: message.to_string(), help: help.map(|help| help.to_string()) }
    }

    pub(super) fn plain(message: impl Display) -> Self {
        Self::new(message, None::<&str>)
    }

    /// The same error, after the place where it arose.
    pub(super) fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// The next step, where there is an obvious one.
    pub fn help(&self) -> Option<&str> {
        self.help.as_deref()
    }
}

macro_rules! gate_error_from {
    ($($error:ty),*) => {$(
        impl From<$error> for GateError {
            fn from(error: $error) -> Self {
                Self::new(&error, error.help())
            }
        }
    )*};
}

gate_error_from!(BuildError, CallError, Misuse, LoadError, LookupError, SetupError);

/// The text of one of the gate's files, however Windows saved it. `None` if it does not exist.
pub(super) fn read_text(path: &Path) -> Result<Option<String>, GateError> {
    let problem = match File::open(path).and_then(|file| text_file::read(file, LARGEST_FILE)) {
        Ok(Some(text)) => return Ok(Some(text)),
        Ok(None) => format!("is larger than {} MiB", LARGEST_FILE >> 20),
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => format!("cannot be read: {error}"),
    };
    Err(GateError::plain(format!("{} {problem}", path.display())))
}

/// `a`, `b` and so on in backticks, and how many more there are.
pub(super) fn listed(names: &[impl Display]) -> String {
    let quoted: Vec<_> = names.iter().take(LISTED_NAMES).map(|name| format!("`{name}`")).collect();
    match names.len() - quoted.len() {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}
