//! Runs an image on a machine, and turns the machine's counters into a report.
//!
//! A [`Target`] does each step: [`Target::machine`], [`Target::run`], [`Target::report`].

mod calls;
mod code;
mod exit;
mod loops;
mod mmcu;
mod part;
mod run;
mod summary;
mod target;

pub use run::{Limits, Observer, Run, Unobserved};
pub use summary::place;
pub use target::{Engine, Options, Target};
