//! Defines the operations that an expression can be.

/// The number of a node in its graph. A node's operands always have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(super) u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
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
    /// A byte of RAM, as it is at the point where this node was made.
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
    pub fn operands(self) -> impl Iterator<Item = Id> {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Carried(_) => [None; 3],
            Self::Load(Address { base: a, .. })
            | Self::Flash(a)
            | Self::Field { of: a, .. }
            | Self::Carry(a)
            | Self::Offset(a, _)
            | Self::IsZero(a) => [Some(a), None, None],
            Self::Join { low: a, high: b, .. }
            | Self::Product(a, b)
            | Self::Bitwise(_, a, b)
            | Self::Min(a, b) => [Some(a), Some(b), None],
            Self::Select(a, b, c) => [Some(a), Some(b), Some(c)],
            Self::Sum(sum) => [Some(sum.a), Some(sum.b), Some(sum.carry)],
        }
        .into_iter()
        .flatten()
    }
}
