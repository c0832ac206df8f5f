//! A direct call, put together step by step.

use std::str::FromStr;

use avrprof_check as call;
use avrprof_check::Options;
use avrprof_run::Unobserved;

use super::{Error, Firmware, Report};

/// A call that is ready to [`run`](Self::run). Each method is the option of `avrprof call` that
/// has its name, with the same default.
#[derive(Clone, Debug)]
#[must_use = "a call does nothing until it is run"]
pub struct Call<'a> {
    firmware: &'a Firmware,
    function: String,
    arguments: Vec<String>,
    options: Options,
    /// The first setting that could not be read.
    error: Option<Error>,
}

impl<'a> Call<'a> {
    pub(super) fn new(firmware: &'a Firmware, function: &str, arguments: Vec<String>) -> Self {
        let options = Options { machine: firmware.machine.clone(), ..Options::default() };
        Self { firmware, function: function.to_owned(), arguments, options, error: None }
    }

    /// Compares the result with `operation`: `mul`, `sqr`, `add`, `sub`, `mont`, `modexp`, ...
    pub fn check(self, operation: &str) -> Self {
        self.set("check", operation, |options, operation| options.check = Some(operation))
    }

    /// Takes the checked operation modulo this number, in hexadecimal.
    pub fn modulus(self, hex: &str) -> Self {
        self.set("modulus", hex, |options, modulus| options.modulus = Some(modulus))
    }

    /// Compares the results with those of another function in the same file.
    pub fn against(mut self, function: &str) -> Self {
        self.options.against = Some(function.to_owned());
        self
    }

    /// Turns off one check: `result`, `abi`, `memory` or `constant-time`.
    pub fn skip_check(self, name: &str) -> Self {
        self.set("skip_check", name, |options, name| options.skip_checks.push(name))
    }

    /// Accepts branches on secrets, as long as the cycles never differ.
    pub fn allow_balanced(mut self) -> Self {
        self.options.allow_balanced = true;
        self
    }

    /// Calls the function this many times, each with new operands.
    pub fn runs(mut self, runs: u64) -> Self {
        self.options.runs = Some(runs);
        self
    }

    /// Draws other operands. The same seed gives the same report.
    pub fn seed(mut self, seed: u64) -> Self {
        self.options.seed = seed;
        self
    }

    /// Gives up on a run after this many cycles.
    pub fn max_cycles(mut self, cycles: u64) -> Self {
        self.options.max_cycles = Some(cycles);
        self
    }

    /// Makes the call.
    pub fn run(self) -> Result<Report, Error> {
        if let Some(error) = self.error {
            return Err(error);
        }
        let arguments = self.arguments.iter().map(|text| text.parse().map_err(Error));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let image = &self.firmware.image;
        let report = call::call(image, &self.function, &arguments, &self.options, &Unobserved);
        Ok(Report::new(report.map_err(Error)?, image))
    }

    fn set<T>(mut self, setting: &str, text: &str, apply: impl FnOnce(&mut Options, T)) -> Self
    where
        T: FromStr<Err = avrprof_run::Error>,
    {
        match text.parse() {
            Ok(value) => apply(&mut self.options, value),
            Err(error) => {
                _ = self.error.get_or_insert(Error(error.at(format!("{setting}({text:?})"))))
            }
        }
        self
    }
}
