//! Writes the command that repeats a failure.

use crate::argument::Argument;
use crate::plan::Plan;

/// The call of `plan` with other arguments, seed and runs.
pub fn command(plan: &Plan, arguments: &[Argument], seed: u64, runs: u64) -> String {
    let options = plan.options;
    let name = plan.target.image().name();
    let (file, building) = match options.invocation.split_first() {
        Some((file, building)) => (file.as_str(), building),
        None => (name, &[][..]),
    };
    let mut words = ["avrprof", "call", file, plan.function].map(str::to_owned).to_vec();
    words.extend(arguments.iter().map(Argument::spelling));

    let mut option = |name: &str, value: &dyn ToString| {
        words.extend([format!("--{name}"), value.to_string()]);
    };
    options.check.iter().for_each(|operation| option("check", operation));
    options.modulus.iter().for_each(|modulus| option("modulus", modulus));
    options.expect.iter().for_each(|expectation| option("expect", expectation));
    options.against.iter().for_each(|reference| option("against", reference));
    // Other arguments could lead to another guess.
    if options.returns.is_some() || plan.returns.is_guess {
        option("returns", &plan.returns.return_type());
    }
    options.scratch.iter().for_each(|variable| option("scratch", variable));
    options.skip_checks.iter().for_each(|check| option("skip-check", check));
    options.max_cycles.iter().for_each(|cycles| option("max-cycles", cycles));
    let machine = &options.machine;
    machine.mcu.iter().for_each(|part| option("mcu", part));
    machine.frequency.iter().for_each(|hertz| option("frequency", hertz));
    machine.ram_bytes.iter().for_each(|bytes| option("ram", bytes));
    machine.flash_bytes.iter().for_each(|bytes| option("flash", bytes));
    if machine.mac_extension {
        option("extension", &"mac");
    }
    if options.offset != 0 {
        option("offset", &options.offset);
    }
    if seed != 0 {
        option("seed", &seed);
    }
    if runs > 1 || options.compares() || plan.has_secret() {
        option("runs", &runs);
    }
    let flags = [
        ("--partly-reduced", options.partly_reduced),
        ("--allow-balanced", options.allow_balanced),
        ("--no-stack-check", machine.no_stack_check),
        ("--uniform", options.uniform && runs > 1),
    ];
    words.extend(flags.iter().filter(|(_, on)| *on).map(|(flag, _)| flag.to_string()));
    words.extend_from_slice(building);

    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(String::as_str)).expect("only a NUL can be refused")
}
