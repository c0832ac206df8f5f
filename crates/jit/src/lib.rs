//! Compiles hot AVR code to host code, through Cranelift.
//!
//! The unit is a trace: one likely path through branches, calls and returns, with an exit
//! wherever execution may leave it. `select` finds where traces should start, `record` runs the
//! shared semantics on expressions to get one, `lower` compiles it, and `runtime` runs it.
//!
//! Internal to avrprof: this crate's interface may change in any release.

mod code;
mod compiler;
mod engine;
mod events;
mod expression;
mod layout;
mod lower;
mod queue;
mod record;
mod runtime;
mod select;
mod trace;

pub use engine::{Jit, Mode};
