//! Holds a kernel to all the checks of `avrprof call`, and gives its figures.

use avrprof_kernels::catalogue::{self, Kernel, Options};
use avrprof_papers::measure::{Effort, Measurement, Trial};
use avrprof_sim::{Part, part};
use num_bigint::BigUint;

/// One call's figures. `cycles`, `code_bytes` and `stack_bytes` are the body's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    pub cycles: u64,
    pub code_bytes: u64,
    pub stack_bytes: u64,
    pub function_cycles: u64,
    pub function_bytes: u64,
    pub function_stack_bytes: u64,
    pub loads: u64,
    pub stores: u64,
    pub muls: u64,
}

/// Parts of each core with a multiplier, with return addresses of both lengths.
pub fn parts() -> [&'static Part; 6] {
    ["atmega128", "atmega328p", "atmega2560", "atmega4809", "avr128db48", "atxmega128a1u"]
        .map(|name| part::named(name).unwrap())
}

/// A kernel, and the part that it runs on.
pub struct Subject {
    pub kernel: Kernel,
    part: &'static Part,
}

impl Subject {
    pub fn new(method: &str, options: &Options) -> Self {
        Self { kernel: catalogue::generate(method, options).unwrap(), part: part::atmega128() }
    }

    /// The same method, made for `part` and run on it.
    pub fn on(self, part: &'static Part) -> Self {
        let mut config = self.kernel.config;
        config.core = part.core;
        Self { kernel: config.generate(), part }
    }

    /// Checks `runs` calls on uniform and hard operands of `bytes`, all secret but the exponent of
    /// `modexp-binary`. Gives the slowest.
    pub fn check(&self, bytes: usize, runs: u64) -> Figures {
        figures(self.trial(bytes, Effort { runs, thorough: true }))
    }

    /// Checks one call on these inputs, given in the order of the prototype.
    pub fn check_on(&self, bytes: usize, inputs: &[BigUint]) -> Figures {
        figures(
            self.trial(bytes, Effort::ONCE).with_inputs(inputs.iter().map(BigUint::to_bytes_le)),
        )
    }

    fn trial(&self, bytes: usize, effort: Effort) -> Trial<'_> {
        Trial::new(&self.kernel, 8 * bytes as u32, effort, self.part)
    }
}

fn figures(trial: Trial) -> Figures {
    let Measurement { report, body, .. } =
        trial.run().unwrap_or_else(|failure| panic!("{failure}"));
    Figures {
        cycles: body.cycles,
        code_bytes: body.code_bytes.into(),
        stack_bytes: body.stack_bytes.into(),
        function_cycles: report.cycles,
        function_bytes: report.code_bytes.into(),
        function_stack_bytes: report.stack_bytes.into(),
        loads: body.mix.load,
        stores: body.mix.store,
        muls: body.mix.mul,
    }
}
