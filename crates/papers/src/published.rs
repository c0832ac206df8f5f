//! The papers' figures, and those that our kernels are known to miss.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// One figure of one paper: a row of `data/tables.csv`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figure {
    pub paper: String,
    pub table: String,
    pub method: String,
    pub bits: Option<u32>,
    /// The method's options, like `unroll=8 window=4`.
    pub variant: String,
    pub metric: Metric,
    pub published: u64,
    pub role: Role,
    /// The cycles of pointer moves that the paper counts on top of the body's.
    pub argument_movw: Option<u64>,
    pub note: String,
}

/// What the project does with a figure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Our kernel must be at or below it.
    Target,
    /// Ours stands beside it, and may differ either way.
    Shown,
    /// No AVR can run it, so it comes from the method's formula.
    Model,
    /// Someone else's code, or another processor.
    Cited,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Cycles,
    /// The body's.
    CodeBytes,
    FunctionBytes,
    /// The body's.
    StackBytes,
    Load,
    Store,
    Mul,
    Add,
    Movw,
    Other,
    /// `MOV` and `MOVW`.
    Mov,
    Clr,
    InnerLoopCycles,
    DiagonalCycles,
    ExtraCodeBytes,
    TableBytes,
    Multiplications,
}

impl Metric {
    pub fn label(self) -> &'static str {
        match self {
            Self::Cycles => "cycles",
            Self::CodeBytes => "code bytes",
            Self::FunctionBytes => "function bytes",
            Self::StackBytes => "stack bytes",
            Self::Load => "load",
            Self::Store => "store",
            Self::Mul => "mul",
            Self::Add => "add",
            Self::Movw => "movw",
            Self::Other => "other",
            Self::Mov => "mov",
            Self::Clr => "clr",
            Self::InnerLoopCycles => "inner loop cycles",
            Self::DiagonalCycles => "diagonal cycles",
            Self::ExtraCodeBytes => "extra code bytes",
            Self::TableBytes => "table bytes",
            Self::Multiplications => "multiplications",
        }
    }
}

/// A target that repeated effort has not reached: a row of `data/known-gaps.csv`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Gap {
    pub paper: String,
    pub table: String,
    pub method: String,
    pub bits: Option<u32>,
    pub variant: String,
    pub metric: Metric,
    /// Our figure, which must not grow.
    pub measured: u64,
}

impl Gap {
    pub fn concerns(&self, figure: &Figure) -> bool {
        let Figure { paper, table, method, bits, variant, metric, .. } = figure;
        (&self.paper, &self.table, &self.method) == (paper, table, method)
            && (&self.bits, &self.variant, &self.metric) == (bits, variant, metric)
    }
}

pub fn figures() -> Vec<Figure> {
    rows(include_str!("../data/tables.csv"))
}

pub fn known_gaps() -> Vec<Gap> {
    rows(include_str!("../data/known-gaps.csv"))
}

fn rows<T: DeserializeOwned>(text: &str) -> Vec<T> {
    let rows = csv::Reader::from_reader(text.as_bytes()).into_deserialize();
    rows.collect::<Result<_, _>>().expect("the crate's own data is well formed")
}

/// Chooses figures by paper, table or method, or by several of those with `/` between them.
///
/// A term that is a whole name means that name alone. Any other means every name that contains it.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    /// Each with whether it is a whole name.
    terms: Vec<(String, bool)>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no paper, table or method matches {0:?}")]
pub struct NoMatch(pub String);

impl Filter {
    pub fn new(text: &str) -> Result<Self, NoMatch> {
        let figures = figures();
        let is_name = |term: &str| figures.iter().any(|figure| figure.names().contains(&term));
        let terms = text.split('/').map(|term| term.trim().to_lowercase());
        let filter = Self { terms: terms.map(|term| (term.clone(), is_name(&term))).collect() };
        let matches_any = figures.iter().any(|figure| filter.accepts(figure));
        if matches_any { Ok(filter) } else { Err(NoMatch(text.to_owned())) }
    }

    pub fn accepts(&self, figure: &Figure) -> bool {
        let names = figure.names();
        self.terms.iter().all(|(term, whole)| {
            // `liu` is a method's whole name, and also how people call a paper.
            figure.paper.starts_with(term)
                || names.iter().any(|name| if *whole { name == term } else { name.contains(term) })
        })
    }
}

impl Figure {
    fn names(&self) -> [&str; 3] {
        [&self.paper, &self.table, &self.method]
    }
}
