//! The three kinds of Karatsuba kernel.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    BranchFree,
    /// Branches on its operands, to sides that take the same time.
    Branched,
    Square,
}

impl Variant {
    pub const ALL: [Self; 3] = [Self::BranchFree, Self::Branched, Self::Square];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|variant| variant.name() == name)
    }

    /// The name of its method.
    pub fn name(self) -> &'static str {
        match self {
            Self::BranchFree => "karatsuba",
            Self::Branched => "karatsuba-branched",
            Self::Square => "square",
        }
    }
}
