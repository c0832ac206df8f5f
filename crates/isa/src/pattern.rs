//! Bit patterns as the instruction set manual writes them.

/// A parsed pattern. The first word is the high half of each mask, and any second the low half.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pattern {
    /// Which bits are fixed, and their values.
    pub fixed: u32,
    pub bits: u32,
    pub words: u8,
    fields: [u32; LETTERS.len()],
}

const LETTERS: [u8; 4] = *b"drbk";

const fn letter_index(letter: u8) -> usize {
    let mut index = 0;
    while LETTERS[index] != letter {
        index += 1;
    }
    index
}

impl Pattern {
    pub const fn parse(text: &str) -> Self {
        let text = text.as_bytes();
        let mut pattern = Self { fixed: 0, bits: 0, words: 0, fields: [0; LETTERS.len()] };
        let (mut at, mut length) = (0, 0);
        while at < text.len() {
            let symbol = text[at];
            at += 1;
            if symbol == b' ' {
                continue;
            }
            let bit = 1 << (31 - length);
            length += 1;
            match symbol {
                b'0' => pattern.fixed |= bit,
                b'1' => (pattern.fixed, pattern.bits) = (pattern.fixed | bit, pattern.bits | bit),
                letter => pattern.fields[letter_index(letter)] |= bit,
            }
        }
        assert!(length == 16 || length == 32);
        pattern.words = length / 16;
        pattern
    }

    /// How many bits carry `letter`.
    pub fn width(&self, letter: u8) -> u32 {
        self.fields[letter_index(letter)].count_ones()
    }

    /// Gathers the bits of `code` that carry `letter`.
    pub fn extract(&self, letter: u8, code: u32) -> u32 {
        self.places(letter).enumerate().map(|(to, from)| (code >> from & 1) << to).sum()
    }

    /// Scatters `field` over the bits that carry `letter`.
    pub fn deposit(&self, letter: u8, field: u32) -> u32 {
        self.places(letter).enumerate().map(|(from, to)| (field >> from & 1) << to).sum()
    }

    fn places(&self, letter: u8) -> impl Iterator<Item = u32> {
        let mut mask = self.fields[letter_index(letter)];
        std::iter::from_fn(move || {
            let place = (mask != 0).then(|| mask.trailing_zeros())?;
            mask &= mask - 1;
            Some(place)
        })
    }
}
