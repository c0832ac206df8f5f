//! Schedules: where the recursion stops, and the order of work at each level.
//!
//! In text, a plan is the letters of its choices, or `.` for none. One that splits is followed by
//! the plans of L, H and M in brackets: `cA(. t .)`.

use std::fmt;

use super::Variant;

/// The best plans that the search has found.
const TABLE: &str = include_str!("plans.txt");

/// One decision. The discriminant is its letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Choice {
    /// A block takes its rows from b, not from a.
    Transpose = b't',
    /// A block loads all its rows first, which may free their pointer.
    Preload = b'p',
    /// Registers are freed by dropping what memory already holds.
    Thrifty = b'k',
    /// The differences stay in two's complement, and M is corrected for their signs.
    Correct = b'c',
    /// A branch adds or subtracts M.
    Branch = b'f',
    /// The difference of a's halves comes before H, not after it.
    EarlyA = b'A',
    EarlyB = b'B',
    /// Of two differences that come together, b's is the first.
    BFirst = b'd',
    /// The low half of a is loaded again for the difference.
    ReloadLowA = b'a',
    ReloadLowB = b'b',
    /// The high half of a is loaded for H and for the difference.
    ReloadHighA = b'x',
    ReloadHighB = b'y',
    /// The upper half of an addend waits for the final sum.
    AddendLate = b'w',
    /// M is the last term of the final sum, not the first.
    MiddleLast = b'm',
    /// The chains of the final sum wait for each other a quarter of the way up.
    PauseLow = b'1',
    /// Likewise half way.
    PauseMiddle = b'2',
    /// Likewise at three quarters.
    PauseHigh = b'3',
}

impl Choice {
    pub const EARLY: [Self; 2] = [Self::EarlyA, Self::EarlyB];
    pub const RELOAD_LOW: [Self; 2] = [Self::ReloadLowA, Self::ReloadLowB];
    pub const RELOAD_HIGH: [Self; 2] = [Self::ReloadHighA, Self::ReloadHighB];

    /// Those that mean something for a block, or for a level that splits.
    pub fn open_to(variant: Variant, splits: bool) -> &'static [Self] {
        use Choice::*;
        const SPLIT: [Choice; 15] = [
            EarlyA,
            ReloadLowA,
            ReloadHighA,
            AddendLate,
            MiddleLast,
            PauseLow,
            PauseMiddle,
            PauseHigh,
            Thrifty,
            EarlyB,
            ReloadLowB,
            ReloadHighB,
            BFirst,
            Correct,
            Branch,
        ];
        match (variant, splits) {
            (Variant::Square, false) => &[Thrifty],
            (_, false) => &[Transpose, Preload, Thrifty],
            (Variant::Square, true) => &SPLIT[..9],
            (Variant::BranchFree, true) => &SPLIT[..14],
            (Variant::Branched, true) => &SPLIT,
        }
    }

    fn bit(self) -> u128 {
        1 << self as u8
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    choices: u128,
    /// The plans of L, H and M, unless this is a block.
    pub parts: Option<Box<[Plan; 3]>>,
}

/// A line of the table.
#[derive(Clone, Debug)]
pub struct Entry {
    pub variant: Variant,
    pub bytes: usize,
    /// The most stack that the search may use.
    pub stack_limit: usize,
    pub plan: Plan,
}

impl Plan {
    pub fn has(&self, choice: Choice) -> bool {
        self.choices & choice.bit() != 0
    }

    pub fn toggle(&mut self, choice: Choice) {
        self.choices ^= choice.bit();
    }

    /// Whether the choices of this level and those below go together.
    pub fn is_coherent(&self) -> bool {
        let Some(parts) = &self.parts else { return true };
        let correctable = parts[2].parts.is_none() && !self.has(Choice::Branch);
        (correctable || !self.has(Choice::Correct)) && parts.iter().all(Self::is_coherent)
    }

    /// Reads a plan from the start of `text`, and leaves the rest.
    fn parse(text: &mut &str) -> Self {
        let (letters, rest) = text.split_at(text.find([' ', '(', ')']).unwrap_or(text.len()));
        let choices = letters.bytes().filter(|&letter| letter != b'.');
        let mut plan = Self { choices: choices.map(|letter| 1 << letter).sum(), parts: None };
        *text = rest;
        if rest.starts_with('(') {
            plan.parts = Some(Box::new(std::array::from_fn(|_| {
                *text = &text[1..];
                Self::parse(text)
            })));
            *text = &text[1..];
        }
        plan
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letters = (0..128u8).filter(|letter| self.choices >> letter & 1 == 1);
        let letters: String = letters.map(char::from).collect();
        f.write_str(if letters.is_empty() { "." } else { &letters })?;
        match self.parts.as_deref() {
            Some([l, h, m]) => write!(f, "({l} {h} {m})"),
            None => Ok(()),
        }
    }
}

impl Entry {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.lines().map(|line| Self::parse(line).expect("the table is well formed"))
    }

    pub fn find(variant: Variant, bytes: usize) -> Option<Self> {
        Self::all().find(|entry| (entry.variant, entry.bytes) == (variant, bytes))
    }

    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.splitn(4, ' ');
        let name = fields.next()?;
        Some(Self {
            variant: Variant::ALL.into_iter().find(|variant| variant.name() == name)?,
            bytes: fields.next()?.parse::<usize>().ok()? / 8,
            stack_limit: fields.next()?.parse().ok()?,
            plan: Plan::parse(&mut fields.next()?),
        })
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {} {}", self.variant.name(), 8 * self.bytes, self.stack_limit, self.plan)
    }
}
