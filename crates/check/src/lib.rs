//! Calls one function of an image, with no harness, and checks what it does.
//!
//! In reading order:
//!
//! 1. A `request` is the user's `argument`s and `options` for a `callee`, checked for sense. After
//!    the `startup` code has run, the `layout` places buffers and stack, and together they are the
//!    `plan`, which may have `warnings` of its own.
//! 2. Each run draws a `case` from the seed and its own number. Its numbers come from `operands`, or
//!    are solved for by `hard_results`; `arithmetic` knows what the function should make of them.
//! 3. A `runner` makes one call, and the memory `guard` logs its doubtful `accesses`. A `worker`
//!    shows the run to each of the `checks`, which implement the trait in `check`.
//! 4. The `campaign` makes all the runs at full speed, on all cores. From their `coverage` and
//!    their findings, `selection` picks the few that are worth an `inspection`, in which the checks
//!    see every `step`. That is where `taint` tracking follows the `secrets`.
//! 5. The `verdict` puts the report together: the `figures` and `timeline` of one run, and a
//!    failure that `shrink` has made simple, with the command to `repeat` it.
//! 6. `calls` does all that once, or for each value of a sweep. `known_answers` does it for the
//!    records of a file of `vectors`, whose fields a `template` fills into the arguments of a
//!    `series`.
//!
//! This crate knows nothing of the gate or of output formats. It is internal to avrprof: its
//! interface may change in any release.

mod accesses;
mod argument;
mod arithmetic;
mod callee;
mod calls;
mod campaign;
mod case;
mod check;
mod checks;
mod coverage;
mod expression;
mod figures;
mod guard;
mod hard_results;
mod inspection;
mod known_answers;
mod layout;
mod monitor;
mod operands;
mod option_values;
mod options;
mod oracle;
mod oracle_function;
mod placement;
mod plan;
mod repeat;
mod request;
mod return_type;
mod runner;
mod secrets;
mod selection;
mod series;
mod shrink;
mod startup;
mod step;
mod taint;
mod template;
mod timeline;
mod vectors;
mod verdict;
mod warnings;
mod wording;
mod worker;

pub use argument::{Argument, Contents};
use avrprof_image::Image;
use avrprof_report::Report;
use avrprof_run::Error;
pub use calls::Calls;
pub use monitor::Monitor;
pub use operands::Operands;
pub use option_values::Modulus;
pub use options::{CheckName, DEFAULT_MAX_CYCLES, Offset, Operation, Options, Threads, Validity};
pub use oracle_function::OracleFunction;
pub use verdict::Called;

/// How a call is set up, for a proof to set it up in the same way.
pub mod planning {
    pub use crate::case::{Case, CaseId};
    pub use crate::layout::{Slot, Zone};
    pub use crate::plan::Plan;
    pub use crate::runner::{preserved_cells, return_registers};
    pub use crate::taint::{Join, Joins};
}

/// Calls `function` with `arguments` as often as `options` ask, and reports. [`Calls`] does the same
/// for arguments as users type them.
pub fn call(
    image: &Image,
    function: &str,
    arguments: &[Argument],
    options: &Options,
    monitor: &dyn Monitor,
) -> Result<Report, Error> {
    let callee = callee::Callee::new(image, function, options)?;
    Ok(verdict::call(&request::Request::new(&callee, arguments, options)?, monitor)?.report)
}
