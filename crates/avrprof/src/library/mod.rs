//! The public library: a thin face on the crates that the command line uses too.
//!
//! No type of those crates shows through, so that they stay free to change.

#[macro_use]
mod options;

mod call;
mod error;
mod figures;
mod firmware;
mod report;
mod run;

pub use call::Call;
pub use error::{Error, ErrorKind};
pub use figures::{Body, DataBytes, Function, Mix};
pub use firmware::{Firmware, Source};
pub use report::Report;
pub use run::Run;
