//! Why nothing could run.

use std::fmt::Display;

use avrprof_image::{BuildError, LoadError, LookupError};

/// Wrong usage or unusable input. What goes wrong in a run is no error: its report tells it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub message: String,
    /// The next step, where there is an obvious one.
    pub help: Option<String>,
}

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), help: None }
    }

    pub fn help(self, help: impl Display) -> Self {
        self.maybe_help(Some(help))
    }

    pub fn maybe_help(self, help: Option<impl Display>) -> Self {
        Self { help: help.map(|help| help.to_string()), ..self }
    }

    /// The same error, after the place where it arose.
    pub fn at(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

macro_rules! error_from {
    ($($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self::new(&error).maybe_help(error.help())
            }
        }
    )*};
}

error_from!(BuildError, LoadError, LookupError);
