//! A tracing JIT, which compiles hot AVR code to host code.
//!
//! The unit of compilation is a trace: one likely path through branches, calls and returns, with a
//! side exit wherever execution may leave it. The machine's state is exact at every exit, so the
//! interpreter can take over at any of them. Read the modules in this order:
//!
//! 1. `engine` decides what to compile and when. It asks `select` where traces should start,
//!    `trace_length` how long they should be, and `allowance` whether there is time for one.
//! 2. `trace` and `expression` are the intermediate form, which `record` builds by running the
//!    simulator's own semantics on expressions.
//! 3. `lower` translates a trace to simple statements, and `backend` turns those into host code.
//! 4. `runtime` calls the result. `code` is the executable memory, and `layout` describes the data
//!    that compiled code shares with the runtime.
//! 5. `stats` counts what `--engine-stats` shows.
//!
//! This crate knows nothing of files, symbols or peripherals, and does not state what any
//! instruction does. It is internal to avrprof: its interface may change in any release.

mod allowance;
mod backend;
mod code;
mod engine;
mod expression;
mod layout;
mod lower;
mod record;
mod runtime;
mod select;
mod stats;
mod trace;
mod trace_length;

pub use engine::{Jit, Mode};
