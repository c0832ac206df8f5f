//! Calls one function of an image, with no harness, and checks what it does.
//!
//! A `plan` fixes where everything lies. Each run draws a `case` from the seed and its own
//! number, and a `bench` runs and judges it. The `campaign` shares the runs among threads and
//! keeps only which failed first; `verdict` repeats those one instruction at a time.

mod argument;
mod bench;
mod campaign;
mod case;
mod checks;
mod figures;
pub mod hex;
mod inspect;
mod layout;
mod operands;
mod options;
mod placement;
mod plan;
mod repeat;
mod runner;
mod shrink;
mod startup;
mod timeline;
mod verdict;

pub use argument::{Argument, Contents};
use avrprof_image::Image;
use avrprof_report::Report;
use avrprof_run::{Error, Unobserved};
pub use operands::Operands;
pub(crate) use operands::store;
pub use options::{
    CheckName, DEFAULT_MAX_CYCLES, Expectation, Modulus, Operation, Options, ReturnType,
};

/// Hears how a call is getting on, from any thread.
pub trait Monitor: Sync {
    /// `done` of `runs` runs are over. Returns whether to go on. A short call never asks.
    fn progress(&self, _done: u64, _runs: u64) -> bool {
        true
    }

    /// The function printed `bytes` in the run that is reported.
    fn output(&self, _bytes: &[u8]) {}
}

impl Monitor for Unobserved {}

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
    let request = plan::Request::new(image, function, arguments, options)?;
    let mut machine = request.target.machine();
    if let Err(stop) = startup::run(&request, &mut machine, monitor) {
        return Ok(startup::report(&request, &mut machine, stop));
    }
    let plan = plan::Plan::new(&request, &machine)?;
    Ok(verdict::investigate(&plan, machine, monitor))
}
