//! Writes the command that repeats a failure.

use avrprof_run::MachineOptions;
use avrprof_run::units::Count;

use crate::argument::Argument;
use crate::callee::Callee;
use crate::options::Options;
use crate::plan::Plan;
use crate::request::Setup;

/// The call of `plan` with another seed, other runs, and other arguments for it and its setups.
pub fn command(plan: &Plan, arguments: &[Argument], seed: u64, runs: u64) -> String {
    let own: Vec<_> = arguments[plan.own.clone()].iter().map(Argument::spelling).collect();
    spell(plan, &own, &options(plan, arguments, seed, runs))
}

/// The options of that command.
pub fn options(plan: &Plan, arguments: &[Argument], seed: u64, runs: u64) -> Options {
    let options = plan.options;
    let spelt: Vec<_> = arguments.iter().map(Argument::spelling).collect();
    let setup = |setup: &Setup| {
        quoted([&setup.function].into_iter().chain(&spelt[setup.arguments.clone()]))
    };
    Options {
        // Other arguments could lead to another guess.
        returns: options.returns.or(plan.returns.is_guess.then(|| plan.returns.return_type())),
        seed: (seed != 0).then_some(Count(seed)),
        runs: (runs > 1 || options.compares() || plan.has_secret()).then_some(Count(runs)),
        uniform: options.uniform && runs > 1,
        setup: plan.setups.iter().map(setup).collect(),
        ..options.clone()
    }
}

/// The command that calls `callee` with these `arguments` and `options`.
pub fn spell(callee: &Callee, arguments: &[String], options: &Options) -> String {
    let (file, building) = match options.invocation.split_first() {
        Some((file, building)) => (file.as_str(), building),
        None => (callee.target.image().name(), &[][..]),
    };
    let mut words = ["avrprof", "call", file, &callee.function].map(str::to_owned).to_vec();
    words.extend_from_slice(arguments);
    // The report is the same with any number of threads, and with any engine.
    words.extend(Options { jobs: None, save: Vec::new(), ..options.clone() }.words());
    words.extend(MachineOptions { engine: None, ..options.machine.clone() }.words());
    words.extend_from_slice(building);
    quoted(&words)
}

fn quoted<'a>(words: impl IntoIterator<Item = &'a String>) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.into_iter().map(String::as_str)).expect("only a NUL can be refused")
}
