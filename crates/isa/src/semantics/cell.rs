//! The pieces of a processor's state, and sets of them.

use std::ops::{BitAnd, BitOr, Sub};

use crate::register::{Flag, Reg};

/// A piece of the processor's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Register(Reg),
    Flag(Flag),
    StackPointer,
    /// The third bytes of addresses: that of `LDS` and `STS`, and those of X, Y and Z.
    Rampd,
    Rampx,
    Rampy,
    Rampz,
    Eind,
    /// That of the what-if multiply-accumulate unit.
    Accumulator,
}

impl Cell {
    pub const COUNT: usize = 47;

    /// Those that extend an address, in the order of their ports.
    pub const PAGES: [Self; 5] = [Self::Rampd, Self::Rampx, Self::Rampy, Self::Rampz, Self::Eind];

    /// A number below [`Cell::COUNT`], for tables with an entry for each cell.
    #[inline]
    pub const fn index(self) -> usize {
        match self {
            Self::Register(register) => register.index(),
            Self::Flag(flag) => 32 + flag as usize,
            Self::StackPointer => 40,
            Self::Accumulator => 41,
            Self::Rampd => 42,
            Self::Rampx => 43,
            Self::Rampy => 44,
            Self::Rampz => 45,
            Self::Eind => 46,
        }
    }

    /// The cell with this [`Cell::index`].
    #[inline]
    pub const fn at(index: usize) -> Self {
        match index {
            ..32 => Self::Register(Reg::new(index as u8)),
            32..40 => Self::Flag(Flag::ALL[index - 32]),
            40 => Self::StackPointer,
            41 => Self::Accumulator,
            _ => Self::PAGES[index - 42],
        }
    }

    /// The name of one of [`Cell::PAGES`].
    pub fn page_name(self) -> &'static str {
        ["RAMPD", "RAMPX", "RAMPY", "RAMPZ", "EIND"][self.index() - Self::PAGES[0].index()]
    }

    pub const fn bits(self) -> u32 {
        match self {
            Self::Flag(_) => 1,
            Self::StackPointer => 16,
            Self::Accumulator => 32,
            _ => 8,
        }
    }
}

/// A set of cells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cells(u64);

impl Cells {
    #[inline]
    pub fn insert(&mut self, cell: Cell) {
        self.0 |= 1 << cell.index();
    }

    #[inline]
    pub const fn contains(self, cell: Cell) -> bool {
        self.0 >> cell.index() & 1 != 0
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The members, by ascending [`Cell::index`].
    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = Cell> {
        std::iter::from_fn(move || {
            let lowest = (self.0 != 0).then(|| Cell::at(self.0.trailing_zeros() as usize));
            self.0 &= self.0.wrapping_sub(1);
            lowest
        })
    }

    /// The general registers among the members.
    pub fn registers(self) -> impl DoubleEndedIterator<Item = Reg> {
        Reg::all().filter(move |&register| self.contains(Cell::Register(register)))
    }
}

impl BitOr for Cells {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl Sub for Cells {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl BitAnd for Cells {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
