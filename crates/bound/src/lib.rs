//! Bounds on the stack and on cycles, from the machine code alone.
//!
//! The shared semantics run on ranges of values, along every path of a function. In reading order:
//!
//! - `options` has the user's answers, and `finding` what is unknown or assumed.
//! - `value` is the domain, `state` holds its values, and `step` executes one instruction on them.
//!   `branch` narrows a state to each way out of a branch.
//! - `graph` cuts a function into blocks and nests its loops. `pointers` finds what an indirect call
//!   can reach, and `code` holds all that is known of the program beforehand.
//! - `analysis` walks a function and gives a `summary` of it, with its worst `path`.
//! - `interrupts` adds the handlers, and `report` and `wording` put the summaries into a report.
//!   `measured` adds the figures of a run.
//!
//! This crate is internal to avrprof: its interface may change in any release.

mod analysis;
mod branch;
mod code;
mod finding;
mod graph;
mod interrupts;
mod measured;
mod options;
mod path;
mod pointers;
mod report;
mod state;
mod step;
mod summary;
mod value;
mod wording;

pub use measured::add_measured;
pub use options::{Answer, Options, Requirements};
pub use report::bound;
