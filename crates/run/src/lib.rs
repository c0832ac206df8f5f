//! From a file and options to a machine, a run, and a report.
//!
//! [`input`] loads or builds the file. A [`Target`] is that image with the part that it runs on, and
//! it does each further step: [`Target::machine`], [`Target::run`] and [`Target::report`].
//! [`reach`] and [`frame`] work out one function's code size and body. [`saved`] reads a report back.
//!
//! This crate knows nothing of direct calls, of the gate or of formats. It is internal to avrprof:
//! its interface may change in any release.

mod error;
mod exit;
pub mod files;
pub mod frame;
pub mod input;
mod mmcu;
mod part;
mod place;
mod profile;
pub mod reach;
mod run;
pub mod saved;
pub mod source_lines;
mod start_up;
mod target;
pub mod units;

pub use error::Error;
pub use place::place;
pub use run::{Limits, Observer, Run, Unobserved};
pub use target::{Engine, MachineOptions, Target};
