//! What a user may ask of a call.

use std::fmt;
use std::num::NonZero;
use std::str::FromStr;

use avrprof_run::{Error, MachineOptions};
use num_bigint::BigUint;

use crate::{argument, hex};

/// The cycles after which a call, or a program that is gated, is given up.
pub const DEFAULT_MAX_CYCLES: u64 = 10_000_000_000;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub machine: MachineOptions,
    /// The arithmetic that the result is compared with.
    pub check: Option<Operation>,
    pub modulus: Option<Modulus>,
    /// Accepts any result that is congruent to the right one.
    pub partly_reduced: bool,
    pub expect: Vec<Expectation>,
    /// A reference function in the same image.
    pub against: Option<String>,
    /// What the reference returns. By default debugging information says, or else it is guessed.
    pub returns: Option<ReturnType>,
    /// Variables that may differ from what the reference leaves in them.
    pub scratch: Vec<String>,
    pub seed: u64,
    /// By default one, or with a comparison or a secret as many as is worth while.
    pub runs: Option<u64>,
    /// Draws uniform operands alone, with no hard cases.
    pub uniform: bool,
    /// Moves the buffers so many bytes down from the top of RAM.
    pub offset: u8,
    /// For each run; by default [`DEFAULT_MAX_CYCLES`].
    pub max_cycles: Option<u64>,
    pub skip_checks: Vec<CheckName>,
    /// Accepts a secret branch where there is evidence that both sides take the same time.
    pub allow_balanced: bool,
    /// By default one for each core. The report is the same with any number.
    pub threads: Option<NonZero<usize>>,
    /// Inspects no run of a function that has no secrets and passes at full speed. The report then
    /// has no accesses by buffer, and none of the findings that only an inspection makes.
    pub figures_only: bool,
    /// Leaves the report's `addresses` empty, which halves the memory that unrolled code takes.
    pub without_addresses: bool,
    /// The file and the options that build it, as the command that repeats a failure
    /// is to spell them. By default the image's name.
    pub invocation: Vec<String>,
}

impl Options {
    pub(crate) fn compares(&self) -> bool {
        self.check.is_some() || self.against.is_some() || !self.expect.is_empty()
    }
}

/// Declares an enum that users spell by name.
macro_rules! named {
    ($(#[$doc:meta])* $kind:ident { $($(#[$line:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $kind { $($(#[$line])* $variant,)* }

        impl $kind {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(self.name())
            }
        }

        impl FromStr for $kind {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                let name = text.trim().to_lowercase().replace('_', "-");
                let found = Self::ALL.iter().copied().find(|each| each.name() == name);
                found.ok_or_else(|| Error::new(format!("expected one of {}", [$($name),*].join(", "))))
            }
        }
    };
}

named! {
    /// What a function computes. R is 256 to the power of the modulus's length in bytes.
    Operation {
        Mul = "mul",
        Sqr = "sqr",
        Add = "add",
        Sub = "sub",
        /// a + b mod n, with n an argument.
        ModAdd = "mod-add",
        /// a - b mod n, with n an argument.
        ModSub = "mod-sub",
        /// ab/R mod n.
        Mont = "mont",
        /// t/R mod n, for t below nR.
        MontReduce = "mont-reduce",
        Modexp = "modexp",
    }
}

named! {
    /// The checks, in the order in which a report lists them.
    CheckName {
        Result = "result",
        Abi = "abi",
        Memory = "memory",
        ConstantTime = "constant-time",
    }
}

/// A number above 0, written in hexadecimal with its most significant digit first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Modulus(pub(crate) BigUint);

impl FromStr for Modulus {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let digits = hex::digits(hex::without_prefix(text).unwrap_or(text))?;
        let number = BigUint::from_radix_be(&digits, 16).filter(|number| number.bits() > 0);
        number.map(Self).ok_or_else(|| Error::new("a modulus cannot be 0"))
    }
}

impl fmt::Display for Modulus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}", self.0)
    }
}

/// The bytes that an argument's buffer must hold after the call: `I=HEX`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Expectation {
    pub argument: usize,
    pub bytes: Vec<u8>,
}

impl FromStr for Expectation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.split_once('=');
        match parts.and_then(|(argument, bytes)| Some((argument.trim().parse().ok()?, bytes))) {
            Some((argument, bytes)) => Ok(Self { argument, bytes: hex::decode(bytes)? }),
            None => Err(Error::new("expected an argument's number and its bytes, as in 0=01ff")),
        }
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.argument, hex::encode(&self.bytes))
    }
}

/// `void`, `u8`, `u16`, `u32` or `u64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReturnType {
    pub(crate) bytes: usize,
}

impl FromStr for ReturnType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bytes = argument::width(text).or(text.eq_ignore_ascii_case("void").then_some(0));
        let bytes = bytes.ok_or_else(|| Error::new("expected one of void, u8, u16, u32, u64"))?;
        Ok(Self { bytes })
    }
}

impl fmt::Display for ReturnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bytes == 0 { f.write_str("void") } else { write!(f, "u{}", 8 * self.bytes) }
    }
}
