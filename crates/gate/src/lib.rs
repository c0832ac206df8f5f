//! The gate: measures the cases of a configuration, and holds them to a baseline.
//!
//! A [`Gate`] runs the cases of a [`Config`] against its [`Baseline`], and gives a [`GateReport`].
//! Whatever would let a case pass unmeasured is an error instead.

pub mod baseline;
mod case;
mod config;
pub mod diff;
mod function;
#[cfg(test)]
mod fuzz;
mod images;
mod init;
mod judge;
mod measure;
mod metrics;
mod problems;
mod program;
mod run;
mod setup;
mod values;

pub use case::Case;
pub use config::{Config, ConfigFile};
pub use init::{FirstConfig, first_config};
pub use run::{Gate, Policy, Watch};
