//! Writes the command that repeats a failure.

use avrprof_run::MachineOptions;
use avrprof_run::units::Count;

use crate::argument::Argument;
use crate::options::Options;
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

    let repeating = Options {
        // Other arguments could lead to another guess.
        returns: options.returns.or(plan.returns.is_guess.then(|| plan.returns.return_type())),
        seed: (seed != 0).then_some(Count(seed)),
        runs: (runs > 1 || options.compares() || plan.has_secret()).then_some(Count(runs)),
        uniform: options.uniform && runs > 1,
        // The report is the same with any number of threads, and with any engine.
        jobs: None,
        ..options.clone()
    };
    words.extend(repeating.words());
    words.extend(MachineOptions { engine: None, ..repeating.machine }.words());
    words.extend_from_slice(building);

    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(String::as_str)).expect("only a NUL can be refused")
}
