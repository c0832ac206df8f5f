//! From a machine's counters to the report model; direct calls and their checks; `diff` and `gate`.
//!
//! Internal to avrprof: this crate's interface may change in any release.

pub mod call;
mod checks;
pub mod diff;
mod error;
pub mod files;
pub mod gate;
pub mod input;
pub mod profile;
pub mod report;
pub mod saved;
pub mod source_lines;
pub mod units;
pub mod wording;

pub use error::Error;
