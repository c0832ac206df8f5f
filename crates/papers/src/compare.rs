//! Methods side by side, over sizes.

use std::collections::BTreeSet;

use avrprof_analysis::report::{Body, Mix, Report};
use avrprof_firmware::catalogue::{self, Config, METHODS, Operation};
use serde::{Deserialize, Serialize};

use crate::measure::{self, Failure, Measurement};
use crate::{FORMAT, Variant, batch};

pub const MOST_METHODS: usize = 64;
/// Of one method at one size. The largest take half a second each.
pub const MOST_RESULTS: usize = 512;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Catalogue(#[from] catalogue::Error),
    #[error("too many methods: the limit is {MOST_METHODS}")]
    TooManyMethods,
    #[error("these methods and sizes make {0} measurements: the limit is {MOST_RESULTS}")]
    TooManyResults(usize),
}

/// The result of `avrprof compare`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Comparison {
    pub format: u32,
    pub methods: Vec<String>,
    /// In ascending order.
    pub bits: Vec<u32>,
    /// By method and then by size, without the sizes that a method does not serve.
    pub results: Vec<Entry>,
    pub crossovers: Vec<Crossover>,
    /// Each kernel that gave a wrong result.
    pub failures: Vec<String>,
    /// Whether Ctrl-C came before all of `results` were measured.
    pub interrupted: bool,
}

/// One method at one size. The figures are the whole function's, but for `body`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    /// With its options, as in `hybrid:width=5`.
    pub method: String,
    /// Only methods that compute the same compete.
    pub computes: String,
    pub bits: u32,
    pub cycles: u64,
    pub code_bytes: u32,
    pub stack_bytes: u32,
    pub mix: Mix,
    pub body: Body,
    /// Whether the kernel needs more flash than an ATmega128 has.
    pub enlarged_flash: bool,
}

/// A method that took more cycles than another at `behind_at` bits, and takes fewer at `bits`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crossover {
    pub method: String,
    pub overtakes: String,
    pub behind_at: u32,
    pub bits: u32,
}

/// Every method that multiplies.
pub fn multiplications() -> Vec<Variant> {
    let methods = METHODS.iter().filter(|method| method.operation == Operation::Multiply);
    methods.map(Variant::from).collect()
}

/// Measures each variant at each size that it serves. Every size must suit some variant.
/// `go_on` is as in [`batch::run`].
pub fn compare(
    variants: &[Variant],
    bits: BTreeSet<u32>,
    go_on: impl FnMut(u64, u64) -> bool,
) -> Result<Comparison, Error> {
    if variants.len() > MOST_METHODS {
        return Err(Error::TooManyMethods);
    }
    for &size in &bits {
        let attempts = variants.iter().map(|variant| variant.configure(size));
        attempts.min_by_key(Result::is_err).transpose()?;
    }
    let (mut methods, mut work) = (Vec::new(), Vec::new());
    for variant in variants {
        let method = variant.to_string();
        if !methods.contains(&method) {
            let served = |&size| Some((method.clone(), variant.configure(size).ok()?, size));
            work.extend(bits.iter().filter_map(served));
            methods.push(method);
        }
    }
    if work.len() > MOST_RESULTS {
        return Err(Error::TooManyResults(work.len()));
    }
    let mut comparison =
        Comparison { format: FORMAT, methods, bits: Vec::from_iter(bits), ..Default::default() };
    for outcome in batch::run(work, Entry::measure, go_on) {
        match outcome {
            Some(Ok(entry)) => comparison.results.push(entry),
            Some(Err(failure)) => comparison.failures.push(failure.to_string()),
            None => comparison.interrupted = true,
        }
    }
    comparison.crossovers = comparison.find_crossovers();
    Ok(comparison)
}

impl Comparison {
    pub fn entry(&self, method: &str, bits: u32) -> Option<&Entry> {
        self.results.iter().find(|entry| entry.method == method && entry.bits == bits)
    }

    /// Whether `entry` has rivals, and none of them has a lower `figure`.
    pub fn is_best(&self, entry: &Entry, figure: impl Fn(&Entry) -> u64) -> bool {
        let mut rivals = self.results.iter().filter(|other| entry.competes_with(other)).peekable();
        rivals.peek().is_some() && rivals.all(|rival| figure(entry) <= figure(rival))
    }

    fn find_crossovers(&self) -> Vec<Crossover> {
        let mut crossovers = Vec::new();
        for method in &self.methods {
            for other in &self.methods {
                let mut behind_at = None;
                for &bits in &self.bits {
                    let pair = self.entry(method, bits).zip(self.entry(other, bits));
                    let Some((ours, theirs)) = pair.filter(|(a, b)| a.competes_with(b)) else {
                        continue;
                    };
                    if ours.cycles > theirs.cycles {
                        behind_at = Some(bits);
                    } else if let Some(behind_at) =
                        behind_at.take_if(|_| ours.cycles < theirs.cycles)
                    {
                        let (method, overtakes) = (method.clone(), other.clone());
                        crossovers.push(Crossover { method, overtakes, behind_at, bits });
                    }
                }
            }
        }
        crossovers.sort_by_key(|crossover| crossover.bits);
        crossovers
    }
}

impl Entry {
    fn measure((method, config, bits): (String, Config, u32)) -> Result<Self, Failure> {
        let computes = config.method.operation.formula().to_owned();
        let measured = measure::slowest(&config.generate(), bits)?;
        let Measurement { report, body, enlarged_flash } = measured;
        let Report { cycles, code_bytes, stack_bytes, mix, .. } = report;
        Ok(Self {
            method,
            computes,
            bits,
            cycles,
            code_bytes,
            stack_bytes,
            mix,
            body,
            enlarged_flash,
        })
    }

    fn competes_with(&self, other: &Self) -> bool {
        (&self.computes, self.bits) == (&other.computes, other.bits) && self.method != other.method
    }
}
