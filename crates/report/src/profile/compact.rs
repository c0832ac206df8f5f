//! What a report holds very many of, without an allocation for each.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize, Serializer};

/// A function's name, which its instructions, loops and calls share.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(from = "String")]
pub struct Name(Arc<str>);

impl From<String> for Name {
    fn from(name: String) -> Self {
        Self(name.into())
    }
}

impl Serialize for Name {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}

impl PartialEq<String> for Name {
    fn eq(&self, other: &String) -> bool {
        **self == **other
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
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
