//! Calls one function of an image, with no harness, and checks what it does.
//!
//! In reading order:
//!
//! 1. A `request` is the user's `argument`s and `options`, checked for sense. After the `startup`
//!    code has run, the `layout` places buffers and stack, and together they are the `plan`.
//! 2. Each run draws a `case` from the seed and its own number. Its numbers come from `operands`, or
//!    are solved for by `hard_results`; `arithmetic` knows what the function should make of them.
//! 3. A `runner` makes one call, and the memory `guard` logs its doubtful `accesses`. A `worker`
//!    shows the run to each of the `checks`, which implement the trait in `check`.
//! 4. The `campaign` makes all the runs at full speed, on all cores. From their `coverage` and
//!    their findings, `selection` picks the few that are worth an `inspection`, in which the checks
//!    see every `step`. That is where `taint` tracking happens.
//! 5. The `verdict` puts the report together: the `figures` and `timeline` of one run, and a
//!    failure that `shrink` has made simple, with the command to `repeat` it.
//!
//! This crate knows nothing of the gate or of output formats. It is internal to avrprof: its
//! interface may change in any release.

mod accesses;
mod argument;
mod arithmetic;
mod campaign;
mod case;
mod check;
mod checks;
mod coverage;
mod figures;
mod guard;
mod hard_results;
mod inspection;
mod layout;
mod monitor;
mod operands;
mod options;
mod placement;
mod plan;
mod repeat;
mod request;
mod return_type;
mod runner;
mod selection;
mod shrink;
mod startup;
mod step;
mod taint;
mod timeline;
mod verdict;
mod worker;

pub use argument::{Argument, Contents};
use avrprof_image::Image;
use avrprof_report::Report;
use avrprof_run::Error;
pub use monitor::Monitor;
pub use operands::Operands;
pub use options::{
    CheckName, DEFAULT_MAX_CYCLES, Expectation, Modulus, Offset, Operation, Options, ReturnType,
    Threads,
};

/// Calls `function` with `arguments` as often as `options` ask, and reports.
///
/// A failed check, a fault and the cycle limit are all told in the report. The error is for a call
/// that cannot be made.
pub fn call(
    image: &Image,
    function: &str,
    arguments: &[Argument],
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Report, Error> {
    let request = request::Request::new(image, function, arguments, options)?;
    let mut machine = request.target.machine();
    if let Err(stop) = startup::run(&request, &mut machine, monitor) {
        return Ok(startup::report(&request, &mut machine, stop));
    }
    let mut plan = plan::Plan::new(&request, &machine)?;
    plan.returns = return_type::settle(&plan, &|| monitor.progress(0, 1));
    Ok(verdict::reach(&plan, machine, monitor))
}
