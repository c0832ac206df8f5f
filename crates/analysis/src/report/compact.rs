//! What each instruction of a report holds, without an allocation for each.

use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A name that many instructions share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Name(Arc<str>);

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl From<Name> for String {
    fn from(name: Name) -> Self {
        name.to_string()
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// The machine code of one instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<u16>", into = "Vec<u16>")]
pub struct Words {
    words: [u16; 2],
    length: u8,
}

impl FromIterator<u16> for Words {
    fn from_iter<I: IntoIterator<Item = u16>>(code: I) -> Self {
        let mut words = [0; 2];
        let length = words.iter_mut().zip(code).map(|(slot, word)| *slot = word).count();
        Self { words, length: length as u8 }
    }
}

impl From<Vec<u16>> for Words {
    fn from(code: Vec<u16>) -> Self {
        code.into_iter().collect()
    }
}

impl From<Words> for Vec<u16> {
    fn from(words: Words) -> Self {
        words.to_vec()
    }
}

impl Deref for Words {
    type Target = [u16];

    fn deref(&self) -> &[u16] {
        &self.words[..self.length.into()]
    }
}
