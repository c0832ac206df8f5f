//! Schedules: where the recursion stops, and the order of work at each level.
//!
//! In text, a plan is the letters of its choices, or `.` for none. One that splits is followed by
//! the plans of L, H and M in brackets: `cA(. t .)`.

use std::fmt;

use avrprof_codegen::builder::CpuVersion;

use super::variant::Variant;

/// The best plans that the search has found: one [`TunedPlan`] a line.
const TABLE: &str = include_str!("plans.txt");

/// The cores that have a multiplier. Each has plans of its own, since loads and stores differ.
pub const CORES: [CpuVersion; 3] = [CpuVersion::AvrePlus, CpuVersion::Avrxm, CpuVersion::Avrxt];

/// One decision. The discriminant is its letter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Choice {
    /// A block takes its rows from b, not from a.
    Transpose = b't',
    /// A block loads all its rows first, which may free their pointer.
    Preload = b'p',
    /// A block's strips are at most four bytes long.
    Narrow = b'n',
    /// A block that squares starts from half its addend.
    HalveAddend = b'h',
    /// Y stays on its input, however scarce registers are.
    HoldY = b'v',
    /// Registers are freed by dropping what memory already holds.
    Thrifty = b'k',
    /// The differences stay in two's complement, and M is corrected for their signs.
    Correct = b'c',
    /// A branch adds or subtracts M.
    Branch = b'f',
    /// The sign for that branch waits in the T flag.
    SignInT = b'T',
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
    /// The chains of the final sum wait for each other a quarter of the way up. In a block that
    /// squares, the first quarter is finished before the rest.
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
        // Those for any level, those for products, and those for branches.
        #[rustfmt::skip]
        const SPLIT: [Choice; 17] = [
            EarlyA, ReloadLowA, ReloadHighA, AddendLate, MiddleLast, Thrifty, HoldY,
            PauseLow, PauseMiddle, PauseHigh,
            EarlyB, ReloadLowB, ReloadHighB, BFirst, Correct,
            Branch, SignInT,
        ];
        match (variant, splits) {
            (Variant::Square, false) => {
                &[Thrifty, HoldY, Narrow, HalveAddend, PauseLow, PauseMiddle, PauseHigh]
            }
            (_, false) => &[Thrifty, HoldY, Narrow, Transpose, Preload],
            (Variant::Square, true) => &SPLIT[..10],
            (Variant::BranchFree, true) => &SPLIT[..15],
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

/// A line of the table: `CORE METHOD BITS STACK CODE PLAN`.
#[derive(Clone, Debug)]
pub struct TunedPlan {
    pub core: CpuVersion,
    pub variant: Variant,
    pub bytes: usize,
    /// The most stack and code, in bytes, that the search may use.
    pub stack_limit: u32,
    pub code_limit: u32,
    pub plan: Plan,
}

impl Plan {
    pub fn has(&self, choice: Choice) -> bool {
        self.choices & choice.bit() != 0
    }

    pub fn toggle(&mut self, choice: Choice) {
        self.choices ^= choice.bit();
    }

    /// Those of the three places at which this plan pauses.
    pub fn pauses(&self, places: [usize; 3]) -> Vec<usize> {
        let choices = [Choice::PauseLow, Choice::PauseMiddle, Choice::PauseHigh];
        let chosen = choices.into_iter().zip(places).filter(|&(choice, _)| self.has(choice));
        let mut pauses: Vec<_> = chosen.map(|(_, place)| place).collect();
        pauses.dedup();
        pauses
    }

    /// Drops the choices, here and below, that are not open to `variant` or do not go together.
    pub fn reconcile(&mut self, variant: Variant) {
        let open = Choice::open_to(variant, self.parts.is_some());
        self.choices &= open.iter().map(|choice| choice.bit()).sum::<u128>();
        let Some(parts) = &mut self.parts else { return };
        parts.iter_mut().for_each(|part| part.reconcile(variant));
        let (m_splits, t_is_taken) =
            (parts[2].parts.is_some(), parts[1..].iter().any(Self::uses_t));
        if m_splits || self.has(Choice::Branch) {
            self.choices &= !Choice::Correct.bit();
        }
        if t_is_taken || !self.has(Choice::Branch) {
            self.choices &= !Choice::SignInT.bit();
        }
    }

    fn uses_t(&self) -> bool {
        self.has(Choice::SignInT) || self.parts.iter().any(|parts| parts.iter().any(Self::uses_t))
    }

    /// Reads a plan from the start of `text`, and leaves the rest.
    fn parse(text: &mut &str) -> Option<Self> {
        let (letters, rest) = text.split_at(text.find([' ', '(', ')']).unwrap_or(text.len()));
        let mut plan = Self::default();
        for letter in letters.chars().filter(|&letter| letter != '.') {
            plan.choices |= 1u128.checked_shl(letter.into())?;
        }
        *text = rest;
        if rest.starts_with('(') {
            let mut part = |before| {
                *text = text.strip_prefix(before)?;
                Self::parse(text)
            };
            plan.parts = Some(Box::new([part('(')?, part(' ')?, part(' ')?]));
            *text = text.strip_prefix(')')?;
        }
        Some(plan)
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

impl TunedPlan {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.lines().map(|line| Self::parse(line).expect("the table is well formed"))
    }

    pub fn find(core: CpuVersion, variant: Variant, bytes: usize) -> Option<Self> {
        Self::all().find(|entry| (entry.core, entry.variant, entry.bytes) == (core, variant, bytes))
    }

    pub fn parse(line: &str) -> Option<Self> {
        let mut fields = line.splitn(6, ' ');
        let core = fields.next()?;
        Some(Self {
            core: CORES.into_iter().find(|it| it.to_string() == core)?,
            variant: Variant::named(fields.next()?)?,
            bytes: fields.next()?.parse::<usize>().ok()? / 8,
            stack_limit: fields.next()?.parse().ok()?,
            code_limit: fields.next()?.parse().ok()?,
            plan: Plan::parse(&mut fields.next()?)?,
        })
    }
}

impl fmt::Display for TunedPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { core, variant, bytes, stack_limit, code_limit, plan } = self;
        write!(f, "{core} {} {} {stack_limit} {code_limit} {plan}", variant.name(), 8 * bytes)
    }
}
