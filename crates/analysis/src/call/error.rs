//! Why a call cannot be made.

use avrprof_image::LookupError;

use crate::profile::SetupError;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum CallError {
    #[error(transparent)]
    Lookup(#[from] LookupError),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Misuse(#[from] Misuse),
}

impl CallError {
    /// The next step, where there is an obvious one.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::Lookup(error) => error.help(),
            Self::Setup(error) => error.help(),
            Self::Misuse(error) => error.help(),
        }
    }
}

/// An argument or an option that is malformed, or that does not go with the others.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Misuse {
    message: String,
    help: Option<String>,
}

impl Misuse {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None }
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(crate) fn within(self, context: &str) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// The next step, where there is an obvious one.
    pub fn help(&self) -> Option<String> {
        self.help.clone()
    }
}
