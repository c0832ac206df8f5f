//! Searches for better Karatsuba schedules, and rewrites their table.
//!
//! `cargo run --release -p avrprof-kernels --example tune-karatsuba -- ROUNDS SEED [METHOD...] [BITS...]`
//!
//! Given a line of the table's form instead, it prints that kernel.

use std::process::ExitCode;

use avrprof_codegen::builder::Cost;
use avrprof_kernels::karatsuba::Variant;
use avrprof_kernels::karatsuba::search::{self, Trial};

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/karatsuba/plans.txt");

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!(
                "error: {error}\n  help: give ROUNDS SEED [METHOD...] [BITS...], or one plan"
            );
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &[String]) -> Result<(), Box<dyn std::error::Error>> {
    if let [line] = arguments {
        let trial = search::trial(line)?;
        print!("; {}\n{}", figures(&trial), trial.asm.finish("kernel"));
        return Ok(());
    }
    let [rounds, seed, filters @ ..] = arguments else { return Err("too few arguments".into()) };
    let (mut variants, mut sizes) = (Vec::new(), Vec::new());
    for filter in filters {
        match Variant::named(filter) {
            Some(variant) => variants.push(variant),
            None => sizes.push(filter.parse().map_err(|_| format!("no method `{filter}`"))?),
        }
    }
    let wanted = |variant, bits| {
        (variants.is_empty() || variants.contains(&variant))
            && (sizes.is_empty() || sizes.contains(&bits))
    };
    let table = search::tune(wanted, rounds.parse()?, seed.parse()?);
    for line in &table {
        println!("{line}\n    {}", figures(&search::trial(line)?));
    }
    Ok(std::fs::write(TABLE, table.join("\n") + "\n")?)
}

fn figures(Trial { cost, stack_bytes, least_cycles, .. }: &Trial) -> String {
    let Cost { cycles, bytes } = cost;
    format!(
        "{cycles} cycles (at least {least_cycles}), {bytes} bytes of code, {stack_bytes} of stack"
    )
}
