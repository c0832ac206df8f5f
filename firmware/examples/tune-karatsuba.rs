//! Searches for better Karatsuba schedules, and rewrites their table.
//!
//! `cargo run --release --example tune-karatsuba -- ROUNDS SEED [METHOD...] [BITS...]`
//!
//! Given a line of the table's form instead, it prints that kernel.

use std::process::ExitCode;

use avrprof_firmware::karatsuba::{Variant, search};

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
        print!("{}", search::show(line)?);
        return Ok(());
    }
    let [rounds, seed, filters @ ..] = arguments else { return Err("too few arguments".into()) };
    let (mut variants, mut sizes) = (Vec::new(), Vec::new());
    for filter in filters {
        match Variant::ALL.into_iter().find(|variant| variant.name() == filter) {
            Some(variant) => variants.push(variant),
            None => sizes.push(filter.parse().map_err(|_| format!("no method `{filter}`"))?),
        }
    }
    let wanted = |variant, bits| {
        (variants.is_empty() || variants.contains(&variant))
            && (sizes.is_empty() || sizes.contains(&bits))
    };
    let mut table = String::new();
    for tuned in search::tune(wanted, rounds.parse()?, seed.parse()?) {
        println!("{:5} cycles: {}", tuned.cycles, tuned.line);
        table += &(tuned.line + "\n");
    }
    Ok(std::fs::write(TABLE, table)?)
}
