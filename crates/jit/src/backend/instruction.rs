//! Defines the operations that both hosts have, and an instruction whose operands have their places.

/// A host register, by its index in the architecture's own list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

impl Register {
    pub const STATE: Self = Self(0);
    pub const SHARED: Self = Self(1);
    pub const BUDGET: Self = Self(2);
    /// Any instruction may overwrite this. Between traces it holds the program counter.
    pub const SCRATCH: Self = Self(3);
    /// The registers above are pinned, and the allocator has those from this one on.
    pub const PINNED: usize = 4;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(pub(super) u32);

/// An operation on 64 bits. The count of a shift is a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
}

impl Binary {
    pub fn commutes(self) -> bool {
        !matches!(self, Self::Subtract | Self::ShiftLeft | Self::ShiftRight)
    }
}

/// How two values relate. `Below` takes them as unsigned, and `Less` as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    NotEqual,
    Below,
    NotBelow,
    Less,
    NotLess,
    /// No bit is set in both.
    Disjoint,
    NotDisjoint,
}

impl Condition {
    pub fn inverse(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Below => Self::NotBelow,
            Self::NotBelow => Self::Below,
            Self::Less => Self::NotLess,
            Self::NotLess => Self::Less,
            Self::Disjoint => Self::NotDisjoint,
            Self::NotDisjoint => Self::Disjoint,
        }
    }
}

/// An operation on up to three operands. One that has an `offset` accesses memory there, beyond
/// the sum of the first two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Copies its operand, and leaves the host's flags as they are.
    Move,
    /// A constant that is too wide for an operand.
    Constant(i64),
    Binary(Binary),
    /// Keeps so many low bits, and clears the others.
    Mask(u8),
    /// Loads 1, 2, 4 or 8 bytes, and extends them with zeros.
    Load {
        bytes: u8,
        offset: i32,
    },
    Store {
        bytes: u8,
        offset: i32,
    },
    AddToMemory {
        offset: i32,
    },
    /// Has the cache fetch a line that will be written. It accesses nothing.
    Prefetch {
        offset: i32,
    },
    /// Sets the host's flags for the next `Set`, `Select` or `Branch`, which has this condition.
    Compare(Condition),
    /// Gives 1 if the condition holds, and otherwise 0.
    Set(Condition),
    /// Gives the first operand if the condition holds, and otherwise the second.
    Select(Condition),
    /// Goes to a cold block if the condition holds.
    Branch(Condition, Label),
    /// Starts a cold block, which ends at a `Jump` or a `Leave`. The main path goes round it.
    Cold(Label),
    /// Starts a loop. No value lives across this but the arguments, which are its parameters.
    Header(Label),
    /// A value for the parameter with this index, at the next `Header` or `Jump`.
    Argument(u8),
    Parameter(u8),
    /// Goes to a header.
    Jump(Label),
    /// Goes to the code whose address is in memory, with the third operand as the program counter.
    Leave {
        offset: i32,
    },
    Return,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Constant(i32),
    /// The spill slot at this offset in the shared block. No part of an address is in one.
    Spilled(i32),
}

impl Operand {
    /// This also stands for an operand that an operation does not have.
    pub const ZERO: Self = Self::Constant(0);
}

/// One operation, which takes a host one instruction or a few.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub op: Op,
    /// Where the result goes, if there is one. It may be the register of any operand.
    pub to: Register,
    pub operands: [Operand; 3],
}

/// What differs between hosts.
pub struct Architecture {
    /// How many registers compiled code may use, the pinned ones included.
    pub registers: usize,
    pub encode: fn(&mut Vec<u8>, &Instruction),
    /// Completes the last four bytes of a branch whose target lies so far beyond its end.
    pub patch: fn(&mut [u8; 4], i32),
}
