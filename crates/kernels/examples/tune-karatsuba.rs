//! Searches for better Karatsuba schedules, and rewrites their table.
//!
//! `cargo run --release -p avrprof-kernels --example tune-karatsuba -- ROUNDS SEED [CORE...] [METHOD...] [BITS...]`
//!
//! Given a line of the table's form instead, it prints that kernel.

use std::process::ExitCode;

use avrprof_codegen::builder::Cost;
use avrprof_kernels::karatsuba::search::{self, Trial};
use avrprof_kernels::karatsuba::{CORES, Variant};

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/karatsuba/plans.txt");

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match run(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!(
                "error: {error}\n  help: give ROUNDS SEED [CORE...] [METHOD...] [BITS...], or one plan"
            );
            ExitCode::from(2)
        }
    }
}

fn run(arguments: &[String]) -> Result<(), Box<dyn std::error::Error>> {
    if let [line] = arguments {
        let trial = search::trial(line)?;
        print!("; {}\n{}", figures(&trial), trial.asm.finish_for(trial.core, "kernel"));
        return Ok(());
    }
    let [rounds, seed, filters @ ..] = arguments else { return Err("too few arguments".into()) };
    let (mut cores, mut variants, mut sizes) = (Vec::new(), Vec::new(), Vec::new());
    for filter in filters {
        let core = CORES.into_iter().find(|core| core.to_string().eq_ignore_ascii_case(filter));
        match (core, Variant::named(filter)) {
            (Some(core), _) => cores.push(core),
            (_, Some(variant)) => variants.push(variant),
            _ => sizes.push(filter.parse().map_err(|_| format!("no core or method `{filter}`"))?),
        }
    }
    let wanted = |core, variant, bits| {
        (cores.is_empty() || cores.contains(&core))
            && (variants.is_empty() || variants.contains(&variant))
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
