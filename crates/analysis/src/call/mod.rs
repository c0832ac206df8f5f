//! Calls one function of an image, with no harness, and checks what it does.
//!
//! A `plan` fixes where everything lies. Each run draws a `case` from the seed and its own
//! number, and a `bench` runs and judges it. The `campaign` shares the runs among threads and
//! keeps only which failed first; `verdict` repeats those one instruction at a time.

mod argument;
pub(crate) mod bench;
pub(crate) mod campaign;
pub(crate) mod case;
mod figures;
pub(crate) mod frame;
pub mod hex;
pub(crate) mod inspect;
pub(crate) mod layout;
mod operands;
mod options;
mod placement;
pub(crate) mod plan;
pub(crate) mod reach;
mod repeat;
pub(crate) mod runner;
mod shrink;
mod startup;
mod timeline;
mod verdict;

pub use argument::{Argument, Contents};
pub use operands::Operands;
pub(crate) use operands::store;
pub use options::{
    CheckName, DEFAULT_MAX_CYCLES, Expectation, Modulus, Operation, Options, ReturnType,
};

use avrprof_image::Image;

use crate::Error;
use crate::profile::Unobserved;
use crate::report::Report;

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
