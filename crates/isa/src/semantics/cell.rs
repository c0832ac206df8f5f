//! The pieces of a processor's state, and sets of them.

use std::ops::{BitAnd, BitOr};

use crate::register::{Flag, Reg};

/// A piece of the processor's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    Register(Reg),
    Flag(Flag),
    StackPointer,
    Rampz,
    Eind,
    /// That of the what-if multiply-accumulate unit.
    Accumulator,
}

impl Cell {
    pub const COUNT: usize = 44;

    const OTHERS: [Self; 4] = [Self::StackPointer, Self::Rampz, Self::Eind, Self::Accumulator];

    /// A number below [`Cell::COUNT`], for tables with an entry for each cell.
    #[inline]
    pub const fn index(self) -> usize {
        match self {
            Self::Register(register) => register.index(),
            Self::Flag(flag) => 32 + flag as usize,
            Self::StackPointer => 40,
            Self::Rampz => 41,
            Self::Eind => 42,
            Self::Accumulator => 43,
        }
    }

    #[inline]
    const fn at(index: usize) -> Self {
        match index {
            ..32 => Self::Register(Reg::new(index as u8)),
            32..40 => Self::Flag(Flag::ALL[index - 32]),
            _ => Self::OTHERS[index - 40],
        }
    }

    pub const fn bits(self) -> u32 {
        match self {
            Self::Flag(_) => 1,
            Self::Register(_) | Self::Rampz | Self::Eind => 8,
            Self::StackPointer => 16,
            Self::Accumulator => 32,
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

impl BitAnd for Cells {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
