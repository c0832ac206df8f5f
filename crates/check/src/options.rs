//! What a user may ask of a call.

use std::path::{Path, PathBuf};

use avrprof_isa::semantics::Cell;
use avrprof_run::input::Input;
use avrprof_run::units::{Count, UnitError};
use avrprof_run::{Error, MachineOptions, numbers, option_names, options, units};

use crate::argument;
use crate::option_values::{Bound, Clobbers, Expectation, Modulus, ReturnType, Saving, Sweep};
use crate::oracle_function::OracleFunction;

/// The cycles after which a call, or a program that is gated, is given up.
pub const DEFAULT_MAX_CYCLES: u64 = 10_000_000_000;

options! {
    /// What the user may say about a direct call.
    #[command(next_help_heading = "Checks")]
    pub struct Options, listed by call_options {
        /// Compare the result with this operation on the buffers: mul, add or sub on (result, a, b);
        /// sqr on (result, a); mont, mod-add or mod-sub on (result, a, b, modulus); mont-reduce,
        /// mod-reduce, mod-inv or mont-inv on (result, a, modulus); or modexp on (result, base, exponent,
        /// modulus)
        #[arg(value_name = "OPERATION", hide_possible_values = true)]
        pub check: Option<Operation>,

        /// Work modulo this number: 2^255-19, p256, or hex with its most significant digit first
        #[arg(value_name = "N")]
        pub modulus: Option<Modulus>,

        /// Expect these bytes in argument I, counting from 0: 0=01ff, 0=file:PATH, or return=-1 for
        /// the returned value; may be given more than once
        #[arg(value_name = "I=HEX")]
        pub expect: Vec<Expectation>,

        /// Compare with what this function writes and returns; FILE:FUNCTION is in another file
        #[arg(value_name = "FUNCTION")]
        pub against: Option<String>,

        /// Make one run for each record of this NIST .rsp, KAT or Wycheproof file; {PT} in an
        /// argument or an expectation is that field, and {len PT} its length
        #[arg(value_name = "FILE")]
        pub vectors: Option<PathBuf>,

        /// Measure at each value, with {NAME} in the arguments: n=16,64,1536 or n=0..256:16
        #[arg(value_name = "NAME=VALUES")]
        pub sweep: Option<Sweep>,

        /// Turn off this check; may be given more than once
        #[arg(value_name = "NAME", value_delimiter = ',')]
        pub skip_check: Vec<CheckName>,

        /// Accept a branch on a secret where there is evidence that both sides take the same time
        #[arg(help_heading = "Secrets", hide_short_help = true)]
        pub allow_balanced: bool,

        /// Accept secret branches in this function, and the time that they cause; may be given more
        /// than once
        #[arg(value_name = "FUNCTION", help_heading = "Secrets", hide_short_help = true)]
        pub allow_branch: Vec<String>,

        /// Make this call first in each run, uncounted, as in 'setkey same:0 secret:16'; may be
        /// given more than once
        #[arg(value_name = "CALL", help_heading = "Secrets", hide_short_help = true)]
        pub setup: Vec<String>,

        /// Check that no secret is left in registers or dead stack
        #[arg(help_heading = "Secrets", hide_short_help = true)]
        pub wiped: bool,

        /// What the function returns: void, u8 to u64, i8 to i64 or f32 [default: from debugging
        /// information]
        #[arg(value_name = "TYPE", help_heading = "Results", hide_short_help = true)]
        pub returns: Option<ReturnType>,

        /// Write the buffer of argument I to this file; may be given more than once
        #[arg(value_name = "I=PATH", help_heading = "Results", hide_short_help = true)]
        pub save: Vec<Saving>,

        /// Do not compare this static variable with the reference function's; may be given more
        /// than once
        #[arg(value_name = "VARIABLE", value_delimiter = ',', help_heading = "Results", hide_short_help = true)]
        pub scratch: Vec<String>,

        /// Compare with this shell command, which reads a line with the inputs in hex for each run,
        /// and writes one with the outputs
        #[arg(value_name = "COMMAND", help_heading = "Results", hide_short_help = true)]
        pub oracle: Option<String>,

        /// Wait so long for each answer of the oracle [default: 10]
        #[arg(value_name = "SECONDS", help_heading = "Results", hide_short_help = true)]
        pub oracle_timeout: Option<Count>,

        /// Run only the Nth record of the vectors, or those with FIELD=VALUE; may be given more
        /// than once, and all must hold
        #[arg(value_name = "WHICH", help_heading = "Results", hide_short_help = true)]
        pub record: Vec<String>,

        /// Accept any result that is congruent to the right one
        #[arg(help_heading = "Fields", hide_short_help = true)]
        pub partly_reduced: bool,

        /// Draw operands below this number, as in 2^256 or 2*n [default: the modulus]
        #[arg(value_name = "N", help_heading = "Fields", hide_short_help = true)]
        pub operands_below: Option<Bound>,

        /// Accept a congruent result if it lies below this number
        #[arg(value_name = "N", help_heading = "Fields", hide_short_help = true)]
        pub below: Option<Bound>,

        /// Let the function change these registers: all, or a list such as r2-r17,Y
        #[arg(value_name = "REGISTERS", help_heading = "Convention", hide_short_help = true)]
        pub clobbers: Option<Clobbers>,

        /// With on, call it with the interrupt flag set, and check that an interrupt at any
        /// instruction would do no harm [default: off]
        #[arg(value_name = "STATE", help_heading = "Convention", hide_short_help = true)]
        pub interrupts: Option<Switch>,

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

        /// Where the image came from. Other files are sought and built in the same way.
        #[arg(skip)]
        #[serde(skip)]
        pub input: Input,

        /// What a file of vectors says of this call's inputs.
        #[arg(skip)]
        #[serde(skip)]
        pub validity: Validity,

        /// Whether the reported run is to be made ready for a debugger.
        #[arg(skip)]
        #[serde(skip)]
        pub replays: bool,

        /// Answers in place of the command of `oracle`.
        #[arg(skip)]
        #[serde(skip)]
        pub oracle_function: Option<OracleFunction>,
    }
}

impl Options {
    /// Refuses options that make no sense together.
    pub fn validate(&self) -> Result<(), Error> {
        let problem = if self.runs.is_some_and(|runs| runs.0 == 0) {
            "`--runs` must be at least 1"
        } else if !self.scratch.is_empty() && self.against.is_none() {
            "`--scratch` needs `--against`"
        } else if self.modulus.is_some() && !self.has_reference() {
            "`--modulus` needs `--check` or `--against`, or `--oracle`"
        } else if self.below.is_some() && self.check.is_none() {
            "`--below` needs `--check`"
        } else if self.oracle_timeout.is_some() && self.oracle.is_none() {
            "`--oracle-timeout` needs `--oracle`"
        } else if !self.record.is_empty() && self.vectors.is_none() {
            "`--record` needs `--vectors`"
        } else if self.vectors.is_some() && self.sweep.is_some() {
            "`--sweep` does not go with `--vectors`"
        } else if self.vectors.is_some() && self.runs.is_some() {
            "`--runs` does not go with `--vectors`, which makes one run for each record"
        } else {
            return Ok(());
        };
        Err(Error::new(problem))
    }

    /// Refuses what only a call can do.
    pub fn validate_for_proof(&self) -> Result<(), Error> {
        let error = || Error::new("`--save` needs one result, and a proof is about all");
        if self.save.is_empty() { Ok(()) } else { Err(error().help("use `avrprof call`")) }
    }

    pub fn seed(&self) -> u64 {
        self.seed.map_or(0, |seed| seed.0)
    }

    pub fn max_cycles(&self) -> u64 {
        self.max_cycles.map_or(DEFAULT_MAX_CYCLES, |cycles| cycles.0)
    }

    /// A tight limit is meant for the function, so start-up code and setups may take longer.
    pub(crate) fn max_uncounted_cycles(&self) -> u64 {
        self.max_cycles().max(10_000_000)
    }

    pub fn offset(&self) -> usize {
        self.offset.map_or(0, |offset| offset.0.into())
    }

    /// The symbols that a call of `function` with the arguments `words` needs in its image.
    pub fn called(&self, function: &str, words: &[String]) -> Vec<String> {
        let reference = self.reference().filter(|(file, _)| file.is_none()).map(|(_, name)| name);
        let setups = Vec::from_iter(self.setup.iter().map(|call| words_of_setup(call)));
        let words = words.iter().chain(setups.iter().flatten());
        let addressed = words.filter_map(|word| Some(word.split_once("addr:")?.1));
        let first = setups.iter().filter_map(|call| call.first()).map(String::as_str);
        [function]
            .into_iter()
            .chain(reference)
            .chain(first)
            .chain(addressed)
            .map(Into::into)
            .collect()
    }

    /// The files that a call with the arguments `words` reads.
    pub fn inputs(&self, words: &[String]) -> Vec<PathBuf> {
        let of_setups = Vec::from_iter(self.setup.iter().flat_map(|call| words_of_setup(call)));
        let expected = self.expect.iter().map(|expected| &expected.value);
        let arguments = words.iter().chain(&of_setups).chain(expected);
        let reference = self.reference().and_then(|(file, _)| file);
        let named = arguments.flat_map(|it| argument::files(it));
        let named = named.chain(self.vectors.as_deref()).chain(reference);
        named.map(|path| self.folder().join(path)).chain(self.input.paths()).collect()
    }

    /// The files that it writes.
    pub fn saved(&self) -> impl Iterator<Item = PathBuf> {
        self.save.iter().map(|saving| self.folder().join(&saving.path))
    }

    /// The file and the function of `--against`. The colons of a C++ name come in pairs.
    pub(crate) fn reference(&self) -> Option<(Option<&Path>, &str)> {
        let text = self.against.as_deref()?;
        let is_single =
            |&at: &usize| !text[..at].ends_with(':') && !text[at + 1..].starts_with(':');
        Some(match text.rmatch_indices(':').map(|(at, _)| at).find(is_single) {
            Some(at) if text[..at].contains('.') => (Some(Path::new(&text[..at])), &text[at + 1..]),
            _ => (None, text),
        })
    }

    /// Where relative paths start.
    pub fn folder(&self) -> &Path {
        self.input.folder.as_deref().unwrap_or(Path::new(""))
    }

    pub fn has_interrupts(&self) -> bool {
        self.interrupts == Some(Switch::On)
    }

    /// Whether `--clobbers` lets the function change `cell`.
    pub fn may_clobber(&self, cell: Cell) -> bool {
        matches!((cell, self.clobbers), (Cell::Register(it), Some(free)) if free.contains(it))
    }

    fn has_reference(&self) -> bool {
        self.check.is_some() || self.against.is_some() || self.oracle.is_some()
    }

    pub fn compares(&self) -> bool {
        self.has_reference() || !self.expect.is_empty()
    }

    /// Whether a report speaks of the check `name` at all.
    pub fn asks_for(&self, name: CheckName) -> bool {
        match name {
            CheckName::Wiped => self.wiped,
            CheckName::Interrupts => self.has_interrupts(),
            _ => true,
        }
    }
}

/// The function and the arguments of a `--setup`, which has none if a quote is left open.
pub(crate) fn words_of_setup(call: &str) -> Vec<String> {
    shlex::split(call).unwrap_or_default()
}

/// Whether a function should accept a record's inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Validity {
    #[default]
    Valid,
    Invalid,
    /// It may reject them.
    Acceptable,
}

option_names! {
    /// On or off.
    pub enum Switch {
        On = "on",
        Off = "off",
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
        /// a mod n, where a may be longer than n.
        ModReduce = "mod-reduce",
        /// 1/a mod n.
        ModInv = "mod-inv",
        /// R^2/a mod n: the inverse in Montgomery form.
        MontInv = "mont-inv",
    }
}

option_names! {
    /// The checks, in the order in which a report lists them.
    pub enum CheckName {
        Result = "result",
        Abi = "abi",
        Memory = "memory",
        ConstantTime = "constant-time",
        Wiped = "wiped",
        Interrupts = "interrupts",
    }
}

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
