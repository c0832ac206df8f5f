//! One record of a file of vectors.

use std::sync::Arc;

use crate::options::Validity;

/// Names with their values, as text.
pub type Fields = Vec<(String, String)>;

/// The inputs and the answers of one run.
pub struct Record {
    /// Its place in the file, from 1.
    pub number: usize,
    /// How the file's own readers know it, such as `Count = 17, line 113`.
    pub label: String,
    pub validity: Validity,
    pub(super) own: Fields,
    /// Those of its section or group.
    pub(super) shared: Arc<Fields>,
}

impl Record {
    /// The value of a sweep, as a record of one field.
    pub fn of_sweep(name: &str, value: u64) -> Self {
        let (label, own) =
            (format!("{name} = {value}"), vec![(name.to_owned(), value.to_string())]);
        Self { number: 0, label, validity: Validity::Valid, own, shared: Arc::default() }
    }

    /// Case matters only where two names differ in nothing else.
    pub fn field(&self, name: &str) -> Option<&str> {
        let exact = self.fields().find(|(each, _)| each == name);
        let found =
            exact.or_else(|| self.fields().find(|(each, _)| each.eq_ignore_ascii_case(name)));
        found.map(|(_, value)| value.as_str())
    }

    pub fn fields(&self) -> impl Iterator<Item = &(String, String)> {
        self.own.iter().chain(&*self.shared)
    }

    pub(super) fn matches(&self, condition: &str) -> bool {
        match condition.split_once('=') {
            Some((name, value)) => {
                self.field(name.trim()).is_some_and(|it| it.eq_ignore_ascii_case(value.trim()))
            }
            None => condition.trim().parse() == Ok(self.number),
        }
    }
}
