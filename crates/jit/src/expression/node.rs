//! Defines the operations that an expression can be.

use std::num::NonZeroU32;

/// The number of a node in its graph. A node's operands always have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(NonZeroU32);

impl Id {
    /// The constant 0, which is the first node of every graph.
    pub const ZERO: Self = Self::at(0);

    pub(super) const fn at(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bitwise {
    And,
    Or,
    Xor,
}

/// `a + b + carry` or `a - b - carry`, modulo 2^width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    pub a: Id,
    pub b: Id,
    pub carry: Id,
    pub subtract: bool,
    pub width: u32,
}

/// `base + delta` in the data space, where a guard has shown that this does not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Id,
    pub delta: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u64),
    /// What the place with this number held when the trace was entered.
    Input(usize),
    /// The loop-carried value whose first place has this number.
    Carried(usize),
    /// As many bytes of RAM as the node is wide, as they are at the point where this node was made.
    Load(Address),
    Flash(Id),
    /// `width` bits of a value, from the bit `shift` up.
    Field {
        of: Id,
        shift: u32,
        width: u32,
    },
    /// `low | high << width`.
    Join {
        low: Id,
        width: u32,
        high: Id,
    },
    Sum(Sum),
    /// The carry or borrow out of a [`Node::Sum`].
    Carry(Id),
    Product(Id, Id),
    Bitwise(Bitwise, Id, Id),
    /// A 16-bit word plus a constant, modulo 2^16.
    Offset(Id, i16),
    IsZero(Id),
    Min(Id, Id),
    /// The second operand if the first, a bit, is set, and otherwise the third.
    Select(Id, Id, Id),
}

impl Node {
    /// [`Id::ZERO`] stands for those that it does not have.
    #[inline]
    pub fn operands(self) -> [Id; 3] {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Carried(_) => [Id::ZERO; 3],
            Self::Load(Address { base: a, .. })
            | Self::Flash(a)
            | Self::Field { of: a, .. }
            | Self::Carry(a)
            | Self::Offset(a, _)
            | Self::IsZero(a) => [a, Id::ZERO, Id::ZERO],
            Self::Join { low: a, high: b, .. }
            | Self::Product(a, b)
            | Self::Bitwise(_, a, b)
            | Self::Min(a, b) => [a, b, Id::ZERO],
            Self::Select(a, b, c) => [a, b, c],
            Self::Sum(sum) => [sum.a, sum.b, sum.carry],
        }
    }
}
