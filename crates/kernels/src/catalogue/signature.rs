//! What a kernel computes, and how C calls it.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Multiply,
    Square,
    ModAdd,
    ModSub,
    Montgomery,
    MontgomeryReduce,
    Modexp,
}

/// One argument of a kernel. A buffer's length counts operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    Result {
        operands: usize,
    },
    Input {
        name: &'static str,
        operands: usize,
    },
    /// `uint8_t words`: the length of an operand in 32-bit words.
    Words,
    /// `uint32_t n0`: -1/n mod 2^32.
    N0,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Signature {
    pub operation: Operation,
    /// Whether the caller passes the length.
    pub takes_words: bool,
}

impl Operation {
    pub fn formula(self) -> &'static str {
        match self {
            Self::Multiply => "r = a * b",
            Self::Square => "r = a * a",
            Self::ModAdd => "r = (a + b) mod n",
            Self::ModSub => "r = (a - b) mod n",
            Self::Montgomery => "r = a * b / 2^(32 words) mod n",
            Self::MontgomeryReduce => "r = t / 2^(32 words) mod n",
            Self::Modexp => "r = base^exponent mod n",
        }
    }

    /// What the caller must see to.
    pub fn conditions(self) -> &'static str {
        match self {
            Self::Multiply | Self::Square => "r is twice as long, and must not overlap an operand.",
            Self::ModAdd | Self::ModSub => "a and b must be below n. r may be a or b.",
            Self::Montgomery => {
                "n must be odd, a and b below n, and n0 = -1/n mod 2^32. r may be a or b."
            }
            Self::MontgomeryReduce => {
                "n must be odd, t twice as long and below n * 2^(32 words), and n0 = -1/n mod 2^32."
            }
            Self::Modexp => "n must be odd. r may be base, but neither exponent nor n.",
        }
    }
}

impl Signature {
    pub fn parameters(self) -> Vec<Parameter> {
        use Operation::*;
        let (result, inputs): (_, &[_]) = match self.operation {
            Multiply => (2, &[("a", 1), ("b", 1)]),
            Square => (2, &[("a", 1)]),
            ModAdd | ModSub | Montgomery => (1, &[("a", 1), ("b", 1), ("n", 1)]),
            MontgomeryReduce => (1, &[("t", 2), ("n", 1)]),
            Modexp => (1, &[("base", 1), ("exponent", 1), ("n", 1)]),
        };
        let mut parameters = vec![Parameter::Result { operands: result }];
        parameters
            .extend(inputs.iter().map(|&(name, operands)| Parameter::Input { name, operands }));
        parameters.extend(self.takes_words.then_some(Parameter::Words));
        parameters.extend(
            matches!(self.operation, Montgomery | MontgomeryReduce).then_some(Parameter::N0),
        );
        parameters
    }

    /// The C declaration, without its semicolon.
    pub fn prototype(self, name: &str) -> String {
        let declare = |parameter| match parameter {
            Parameter::Result { .. } => "uint8_t *r".to_owned(),
            Parameter::Input { name, .. } => format!("const uint8_t *{name}"),
            Parameter::Words => "uint8_t words".to_owned(),
            Parameter::N0 => "uint32_t n0".to_owned(),
        };
        let parameters: Vec<_> = self.parameters().into_iter().map(declare).collect();
        format!("void {name}({})", parameters.join(", "))
    }
}
