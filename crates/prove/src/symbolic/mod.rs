//! Executes a call on unknown inputs. All of this is trusted.
//!
//! The `domain` computes with values whose bits are unknown. It keeps their ranges, the `tables` of
//! those that depend on a single byte, and a `graph` of how each came about. The `executor` gives
//! the shared semantics registers and memory of such values, and `paths` takes it down both sides of
//! each branch that they decide. `call` sets up the arguments, and gathers what is left to prove.

mod call;
mod domain;
mod executor;
mod graph;
mod paths;
mod tables;

pub use call::{Execution, Returned};
#[cfg(test)]
pub use domain::Symbols;
pub use domain::Value;
pub use executor::Doubt;
pub use graph::{Cone, Op};
