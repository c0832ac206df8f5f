//! A proof, with what a test asks of it.

use std::fmt;

use avrprof_render::Format;
use avrprof_report::proof as model;

/// What came of an attempt to prove something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It holds for every input.
    Proved,
    /// The simulator has shown it to fail.
    Refuted,
    /// Neither was shown.
    Unknown,
}

impl Verdict {
    fn of(verdict: model::Verdict) -> Self {
        match verdict {
            model::Verdict::Proved => Self::Proved,
            model::Verdict::Refuted => Self::Refuted,
            model::Verdict::Unknown => Self::Unknown,
        }
    }
}

/// The report of [`Call::prove`](crate::Call::prove). It displays as the text that the command line
/// prints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Proof(pub(super) model::Proof);

impl Proof {
    /// The worst verdict of any property.
    pub fn verdict(&self) -> Verdict {
        Verdict::of(self.0.verdict)
    }

    /// The verdict on `result`, `abi`, `memory` or `constant-time`, if that was asked for.
    pub fn property(&self, name: &str) -> Option<Verdict> {
        self.0.properties.iter().find(|it| it.name == name).map(|it| Verdict::of(it.verdict))
    }

    /// Arguments on which the call fails.
    pub fn counterexample(&self) -> Option<&[String]> {
        self.0.counterexample.as_deref()
    }

    /// All of it, as `--format json` writes it.
    pub fn to_json(&self) -> String {
        avrprof_render::json(&self.0)
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = avrprof_render::proof::document(&self.0)
            .render(Format::Text)
            .map_err(|_| fmt::Error)?;
        write!(f, "{}", anstream::adapter::strip_str(&text))
    }
}
