//! Methods side by side, over sizes.

use std::collections::BTreeSet;

use avrprof_kernels::catalogue::{self, Config, METHODS, Operation};
use avrprof_report::compare::{Comparison, Crossover, MethodAtSize};
use avrprof_report::{FORMAT, Report, ReportKind};
use avrprof_sim::Part;

use crate::measure::{self, Failure, Measurement};
use crate::{Variant, batch};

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
    #[error("two results at {1} bits are both called `{0}`")]
    SameName(String, u32),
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
    part: &'static Part,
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
            let variant = variant.clone().for_core(part.core);
            let served = |&size| Some((method.clone(), variant.configure(size).ok()?, size, part));
            work.extend(bits.iter().filter_map(served));
            methods.push(method);
        }
    }
    if work.len() > MOST_RESULTS {
        return Err(Error::TooManyResults(work.len()));
    }
    let mut comparison = Comparison {
        format: FORMAT,
        kind: Some(ReportKind::Compare),
        mcu: part.name.clone(),
        methods,
        bits: Vec::from_iter(bits),
        ..Default::default()
    };
    for outcome in batch::run(work, measure_at_size, go_on) {
        match outcome {
            Some(Ok(entry)) => comparison.results.push(entry),
            Some(Err(failure)) => comparison.failures.push(failure.to_string()),
            None => comparison.interrupted = true,
        }
    }
    comparison.crossovers = crossovers(&comparison);
    Ok(comparison)
}

/// Adds `entries` of saved reports, each method's in order of size.
pub fn add_saved(comparison: &mut Comparison, mut entries: Vec<MethodAtSize>) -> Result<(), Error> {
    for MethodAtSize { method, .. } in &entries {
        if !comparison.saved.contains(method) {
            comparison.saved.push(method.clone());
        }
    }
    entries.sort_by_key(|entry| {
        (comparison.saved.iter().position(|it| *it == entry.method), entry.bits)
    });
    comparison.methods.retain(|method| !comparison.saved.contains(method));
    comparison.methods.splice(..0, comparison.saved.clone());
    comparison.results.splice(..0, entries);
    let (methods, results) = (&comparison.methods, &comparison.results);
    if methods.len() > MOST_METHODS {
        return Err(Error::TooManyMethods);
    }
    if results.len() > MOST_RESULTS {
        return Err(Error::TooManyResults(results.len()));
    }
    let mut seen = BTreeSet::new();
    if let Some(twice) = results.iter().find(|entry| !seen.insert((&entry.method, entry.bits))) {
        return Err(Error::SameName(twice.method.clone(), twice.bits));
    }
    comparison.bits =
        BTreeSet::from_iter(results.iter().map(|entry| entry.bits)).into_iter().collect();
    comparison.crossovers = crossovers(comparison);
    Ok(())
}

fn crossovers(comparison: &Comparison) -> Vec<Crossover> {
    let mut crossovers = Vec::new();
    for method in &comparison.methods {
        for other in &comparison.methods {
            let mut behind_at = None;
            for &bits in &comparison.bits {
                let pair = comparison.entry(method, bits).zip(comparison.entry(other, bits));
                let Some((ours, theirs)) = pair.filter(|(a, b)| a.competes_with(b)) else {
                    continue;
                };
                if ours.cycles > theirs.cycles {
                    behind_at = Some(bits);
                } else if let Some(behind_at) = behind_at.take_if(|_| ours.cycles < theirs.cycles) {
                    let (method, overtakes) = (method.clone(), other.clone());
                    crossovers.push(Crossover { method, overtakes, behind_at, bits });
                }
            }
        }
    }
    crossovers.sort_by_key(|crossover| crossover.bits);
    crossovers
}

fn measure_at_size(
    (method, config, bits, part): (String, Config, u32, &'static Part),
) -> Result<MethodAtSize, Failure> {
    let computes = config.method.operation.formula().to_owned();
    let measured = measure::slowest(&config.generate(), bits, part)?;
    let Measurement { report, body, enlarged_flash } = measured;
    let Report { cycles, code_bytes, stack_bytes, mix, .. } = report;
    Ok(MethodAtSize {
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
