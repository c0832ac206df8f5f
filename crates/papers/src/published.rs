//! The papers' figures, and those that our kernels are known to miss.

use avrprof_report::papers::{Figure, Metric};
use serde::Deserialize;
use serde::de::DeserializeOwned;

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
        let is_name = |term: &str| figures.iter().any(|figure| names(figure).contains(&term));
        let terms = text.split('/').map(|term| term.trim().to_lowercase());
        let filter = Self { terms: terms.map(|term| (term.clone(), is_name(&term))).collect() };
        let matches_any = figures.iter().any(|figure| filter.accepts(figure));
        if matches_any { Ok(filter) } else { Err(NoMatch(text.to_owned())) }
    }

    pub fn accepts(&self, figure: &Figure) -> bool {
        let names = names(figure);
        self.terms.iter().all(|(term, whole)| {
            // `liu` is a method's whole name, and also how people call a paper.
            figure.paper.starts_with(term)
                || names.iter().any(|name| if *whole { name == term } else { name.contains(term) })
        })
    }
}

fn names(figure: &Figure) -> [&str; 3] {
    [&figure.paper, &figure.table, &figure.method]
}
