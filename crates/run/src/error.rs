//! Why nothing could run.

use std::fmt::Display;

use avrprof_image::{BuildError, Cause, LoadError, LookupError};

/// Wrong usage or unusable input. What goes wrong in a run is no error: its report tells it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The next step, where there is an obvious one.
    pub help: Option<String>,
}

/// What sort of thing is wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ErrorKind {
    /// An argument or an option is malformed, or does not go with the others.
    Usage,
    /// A file is missing, or cannot be read or written.
    Io,
    /// A file is damaged, too large, or of the wrong sort.
    InvalidFile,
    /// avr-gcc is not installed, or could not build the source.
    Build,
    /// No function has the name, or several have.
    Symbol,
    /// The part is not simulated, or the firmware does not fit it.
    Part,
}

impl Error {
    /// An error of usage.
    pub fn new(message: impl Display) -> Self {
        Self { kind: ErrorKind::Usage, message: message.to_string(), help: None }
    }

    pub fn help(self, help: impl Display) -> Self {
        self.maybe_help(Some(help))
    }

    pub fn maybe_help(self, help: Option<impl Display>) -> Self {
        Self { help: help.map(|help| help.to_string()), ..self }
    }

    /// The same error, as one of `kind`.
    pub fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// The same error, after the place where it arose.
    pub fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// The same error, with its message and its help put through `reword`.
    pub fn reworded(self, reword: impl Fn(&str) -> String) -> Self {
        Self { message: reword(&self.message), help: self.help.as_deref().map(&reword), ..self }
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Self {
        let kind = match error.cause {
            Cause::Missing | Cause::Unreadable(_) => ErrorKind::Io,
            _ => ErrorKind::InvalidFile,
        };
        Self::new(&error).of_kind(kind).maybe_help(error.help())
    }
}

impl From<BuildError> for Error {
    fn from(error: BuildError) -> Self {
        match error {
            BuildError::Load(error) => error.into(),
            _ => Self::new(&error).of_kind(ErrorKind::Build).maybe_help(error.help()),
        }
    }
}

impl From<LookupError> for Error {
    fn from(error: LookupError) -> Self {
        Self::new(&error).of_kind(ErrorKind::Symbol).maybe_help(error.help())
    }
}
