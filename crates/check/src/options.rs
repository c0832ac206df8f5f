//! What a user may ask of a call.

use std::fmt;
use std::str::FromStr;

use avrprof_run::units::{Count, UnitError};
use avrprof_run::{Error, MachineOptions, numbers, option_names, option_value, options, units};
use num_bigint::BigUint;

use avrprof_run::hex;

/// The cycles after which a call, or a program that is gated, is given up.
pub const DEFAULT_MAX_CYCLES: u64 = 10_000_000_000;

options! {
    /// What the user may say about a direct call.
    #[command(next_help_heading = "Checks")]
    pub struct Options, listed by call_options {
        /// Compare the result with this operation on the buffers: mul, add or sub on (result, a, b);
        /// sqr on (result, a); mont, mod-add or mod-sub on (result, a, b, modulus); mont-reduce on
        /// (result, t, modulus); or modexp on (result, base, exponent, modulus)
        #[arg(value_name = "OPERATION", hide_possible_values = true)]
        pub check: Option<Operation>,

        /// Work modulo this number, written with its most significant digit first
        #[arg(value_name = "HEX")]
        pub modulus: Option<Modulus>,

        /// Accept any result that is congruent to the right one
        pub partly_reduced: bool,

        /// Expect these bytes in argument I, counting from 0; may be given more than once
        #[arg(value_name = "I=HEX")]
        pub expect: Vec<Expectation>,

        /// Compare with what this function writes and returns
        #[arg(value_name = "FUNCTION")]
        pub against: Option<String>,

        /// What that function returns: void, u8, u16, u32 or u64 [default: from debugging
        /// information, or else guessed from its code]
        #[arg(value_name = "TYPE")]
        pub returns: Option<ReturnType>,

        /// Do not compare this static variable with that function's; may be given more than once
        #[arg(value_name = "VARIABLE", value_delimiter = ',')]
        pub scratch: Vec<String>,

        /// Turn off this check; may be given more than once
        #[arg(value_name = "NAME", value_delimiter = ',')]
        pub skip_check: Vec<CheckName>,

        /// Accept a branch on a secret where there is evidence that both sides take the same time
        pub allow_balanced: bool,

        /// How many calls [default: 1; with a comparison or a secret 10,000, or what fits 10^9
        /// cycles; in the gate 100]
        #[arg(value_name = "N", help_heading = "Runs")]
        pub runs: Option<Count>,

        /// Where operands and garbage come from [default: 0]
        #[arg(value_name = "N", help_heading = "Runs")]
        pub seed: Option<Count>,

        /// Draw uniform operands alone, with no hard cases, as for an average time
        #[arg(help_heading = "Runs")]
        pub uniform: bool,

        /// Move the buffers N bytes down from the top of RAM, to cross a multiple of 256 elsewhere
        /// [default: 0]
        #[arg(value_name = "N", help_heading = "Runs")]
        pub offset: Option<Offset>,

        /// Give up on a call after N cycles, with status 124 [default: 10^10]
        #[arg(value_name = "N", help_heading = "Runs")]
        #[serde(skip)]
        pub max_cycles: Option<Count>,

        /// Use up to N threads; the report is the same with any number [default: one for each core]
        #[arg(short, value_name = "N", help_heading = "Runs")]
        pub jobs: Option<Threads>,
    }
    besides {
        #[arg(skip)]
        #[serde(skip)]
        pub machine: MachineOptions,

        /// Inspects no run of a function that has no secrets and passes at full speed. The report
        /// then has no accesses by buffer, and none of the findings that only an inspection makes.
        #[arg(skip)]
        #[serde(skip)]
        pub figures_only: bool,

        /// Leaves the report's `addresses` empty, which halves the memory that unrolled code takes.
        #[arg(skip)]
        #[serde(skip)]
        pub without_addresses: bool,

        /// The file and the options that build it, as the command that repeats a failure is to
        /// spell them. By default the image's name.
        #[arg(skip)]
        #[serde(skip)]
        pub invocation: Vec<String>,
    }
}

impl Options {
    /// Refuses options that make no sense together.
    pub fn validate(&self) -> Result<(), Error> {
        let problem = if self.runs.is_some_and(|runs| runs.0 == 0) {
            "`--runs` must be at least 1"
        } else if self.returns.is_some() && self.against.is_none() {
            "`--returns` needs `--against`"
        } else if !self.scratch.is_empty() && self.against.is_none() {
            "`--scratch` needs `--against`"
        } else if self.modulus.is_some() && self.check.is_none() && self.against.is_none() {
            "`--modulus` needs `--check` or `--against`"
        } else {
            return Ok(());
        };
        Err(Error::new(problem))
    }

    pub fn seed(&self) -> u64 {
        self.seed.map_or(0, |seed| seed.0)
    }

    pub fn offset(&self) -> usize {
        self.offset.map_or(0, |offset| offset.0.into())
    }

    /// The functions that a call of `function` needs in its image.
    pub fn called<'a>(&'a self, function: &'a str) -> Vec<&'a str> {
        [function].into_iter().chain(self.against.as_deref()).collect()
    }

    pub(crate) fn compares(&self) -> bool {
        self.check.is_some() || self.against.is_some() || !self.expect.is_empty()
    }
}

option_names! {
    /// What a function computes. R is 256 to the power of the modulus's length in bytes.
    pub enum Operation {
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

option_names! {
    /// The checks, in the order in which a report lists them.
    pub enum CheckName {
        Result = "result",
        Abi = "abi",
        Memory = "memory",
        ConstantTime = "constant-time",
    }
}

/// A number above 0, written in hexadecimal with its most significant digit first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

/// `void`, or `u8` to `u64` in steps of a byte. A small struct may have any of those sizes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ReturnType {
    pub(crate) bytes: usize,
}

impl FromStr for ReturnType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut all = (0..=8).map(|bytes| Self { bytes });
        all.find(|each| each.to_string().eq_ignore_ascii_case(text))
            .ok_or_else(|| Error::new("expected one of void, u8, u16, u32, u64"))
    }
}

impl fmt::Display for ReturnType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bytes == 0 { f.write_str("void") } else { write!(f, "u{}", 8 * self.bytes) }
    }
}

option_value!(text Modulus, "examples": ["fffffffb"]);
option_value!(text Expectation, "examples": ["0=01ff"]);
option_value!(text ReturnType, "enum": ["void", "u8", "u16", "u24", "u32", "u40", "u48", "u56", "u64"]);

numbers! {
    /// How many bytes the buffers are moved down.
    Offset(u8) = offset, [1];
    /// How many threads may run.
    Threads(usize) = threads, [4];
}

fn offset(text: &str) -> Result<u8, UnitError> {
    let bytes = units::count(text).ok().and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or(UnitError("a number of bytes from 0 to 255"))
}

fn threads(text: &str) -> Result<usize, UnitError> {
    let threads = text.trim().parse().ok().filter(|&threads| threads > 0);
    threads.ok_or(UnitError("a number of threads, 1 or more"))
}
