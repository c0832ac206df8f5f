//! Looks for a text in what the firmware prints, which arrives in pieces.

use avrprof_report::wording::abridged;

use crate::units::Text;

#[derive(Clone)]
pub(crate) struct Search {
    /// The text as messages show it.
    pub quoted: String,
    pub found: bool,
    bytes: Vec<u8>,
    /// The end of standard output and of standard error, where a match may have begun.
    tails: [Vec<u8>; 2],
}

impl Search {
    pub fn new(text: &Text) -> Self {
        let quoted = format!("`{}`", abridged(&text.to_string()));
        Self { quoted, found: false, bytes: text.bytes(), tails: Default::default() }
    }

    pub fn hear(&mut self, stream: usize, piece: &[u8]) {
        if !self.found {
            let tail = &mut self.tails[stream];
            tail.extend_from_slice(piece);
            self.found = tail.windows(self.bytes.len()).any(|window| window == self.bytes);
            tail.drain(..tail.len().saturating_sub(self.bytes.len() - 1));
        }
    }
}
