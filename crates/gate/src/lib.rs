//! The gate: measures the cases of a configuration, and holds them to a baseline.
//!
//! In reading order:
//!
//! 1. `config` reads `avrprof.toml`. Each `case` has `keys`, which are its own and the options of a
//!    run or a call, and limits for its `metrics`.
//! 2. `images` loads the cases' code. A `job` runs one case under a `setup`, and finds the `problems`
//!    that make its figures meaningless, or has `measure` take those of its `program` or `function`.
//!    `bound` takes them from static bounds instead.
//! 3. `judge` compares what it measured with the `baseline`, and [`diff`] says what changed.
//! 4. `gate` does all that for every case, and `init` writes a first configuration, which gates
//!    the `hottest` functions.
//!
//! Whatever would let a case pass unmeasured is an error. This crate knows no output format. It is
//! internal to avrprof: its interface may change in any release.

pub mod baseline;
mod bound;
mod case;
mod config;
pub mod diff;
mod function;
#[cfg(test)]
mod fuzz;
mod gate;
mod hottest;
mod images;
mod init;
mod job;
mod judge;
mod keys;
mod measure;
mod metrics;
mod problems;
mod program;
mod setup;

pub use case::Case;
pub use config::{Config, ConfigFile};
pub use gate::{Gate, Watch};
pub use init::{FirstConfig, Trial};
pub use judge::Policy;
