//! How a command ends: its exit status, and its messages on stderr.

use std::fmt::Display;
use std::io::Write;
use std::process::ExitCode;

use anstyle::{AnsiColor, Style};
use avrprof_analysis::call::{CallError, Misuse};
use avrprof_analysis::gate::GateError;
use avrprof_analysis::profile::SetupError;
use avrprof_analysis::report::{Report, Stop};
use avrprof_analysis::saved::SavedError;
use avrprof_image::{BuildError, LoadError, LookupError};
use avrprof_render::{Unsupported, escape};

/// The exit statuses that scripts rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Success,
    CheckFailed,
    Unusable,
    Limit,
    Fault,
    Interrupted,
    /// What the firmware gave to `exit`.
    Firmware(i32),
}

impl Status {
    pub fn of(report: &Report) -> Self {
        match report.stop {
            Stop::Limit => Self::Limit,
            Stop::Fault { .. } => Self::Fault,
            Stop::Interrupted => Self::Interrupted,
            _ if !report.checks_passed() => Self::CheckFailed,
            Stop::Exit { code } => Self::Firmware(code),
            _ => Self::Success,
        }
    }

    pub fn code(self) -> u8 {
        match self {
            Self::Success | Self::Firmware(0) => 0,
            Self::CheckFailed => 1,
            Self::Unusable => 2,
            Self::Limit => 124,
            Self::Fault => 125,
            Self::Interrupted => 130,
            // A status has eight bits, and `exit(256)` is no success.
            Self::Firmware(code) => (code as u8).max(1),
        }
    }
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        status.code().into()
    }
}

/// Wrong usage or unusable input, which ends a command with status 2 and no report.
#[derive(Debug)]
pub struct Failure {
    message: String,
    help: Option<String>,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self { message: message.to_string(), help: None }
    }

    /// Adds the next step.
    pub fn help(self, help: impl Display) -> Self {
        self.maybe_help(Some(help))
    }

    pub fn maybe_help(self, help: Option<impl Display>) -> Self {
        Self { help: help.map(|help| help.to_string()), ..self }
    }

    pub fn print(&self) {
        say("", "error", AnsiColor::Red, &self.message);
        if let Some(help) = &self.help {
            say("  ", "help", AnsiColor::Cyan, help);
        }
    }
}

/// Lets `?` take each of the library's errors that has a `help` method.
macro_rules! failure_from {
    ($($error:ty),* $(,)?) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::new(&error).maybe_help(error.help())
            }
        }
    )*};
}

failure_from!(
    GateError,
    BuildError,
    CallError,
    Misuse,
    LoadError,
    LookupError,
    SavedError,
    SetupError
);

impl From<Unsupported> for Failure {
    fn from(error: Unsupported) -> Self {
        Self::new(error)
    }
}

pub fn note(message: impl Display) {
    say("", "note", AnsiColor::Cyan, &message.to_string());
}

pub fn warn(message: impl Display) {
    say("", "warning", AnsiColor::Yellow, &message.to_string());
}

/// Writes one line to stderr. Names and paths in it cannot reach the terminal as escapes.
fn say(indent: &str, label: &str, colour: AnsiColor, message: &str) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let message = escape::visible(message);
    _ = writeln!(anstream::stderr(), "{indent}{style}{label}:{style:#} {message}");
}
