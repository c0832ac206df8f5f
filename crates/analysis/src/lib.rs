//! From a machine's counters to the report model; direct calls and their checks.
//!
//! Internal to avrprof: this crate's interface may change in any release.

pub mod call;
mod checks;
pub mod diff;
pub mod gate;
pub mod profile;
pub mod report;
pub mod saved;
pub mod source;
mod text_file;
pub mod units;
