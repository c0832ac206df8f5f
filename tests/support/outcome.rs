//! How a program ended, with assertions that show all of it when they fail.

use std::fmt;
use std::process::{Command, Output};

use serde_json::Value;

pub struct Outcome {
    command: String,
    /// `None` if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn new(command: &Command, output: Output) -> Self {
        Self {
            command: format!("{command:?}"),
            status: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }

    #[track_caller]
    pub fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{self}");
        self
    }

    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.stdout.contains(text), "no `{text}` on stdout of {self}");
        self
    }

    /// Asserts that stderr holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no `{text}` on stderr of {self}");
        self
    }

    /// Asserts status 2, nothing on stdout, and an error that holds `text`.
    #[track_caller]
    pub fn refuses(self, text: &str) -> Self {
        assert!(self.stdout.is_empty(), "{self}");
        self.expect(2).says("error: ").says(text)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, status, stdout, stderr } = self;
        write!(f, "{command}\nstatus: {status:?}\nstdout:\n{stdout:.6000}\nstderr:\n{stderr:.6000}")
    }
}

/// The entry for `name` in a JSON report's `functions`.
#[track_caller]
pub fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    let functions = report["functions"].as_array().unwrap();
    functions.iter().find(|function| function["name"] == name).unwrap_or_else(|| {
        let names: Vec<_> = functions.iter().map(|function| &function["name"]).collect();
        panic!("no function `{name}` among {names:?}")
    })
}
