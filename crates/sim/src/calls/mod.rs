//! Turns transfers of control into inclusive cycles and stack depths.
//!
//! A `transfer` reaches the shadow call `stack` at once or through the `log`. The stack keeps the
//! open frames of each `thread`, follows a `switch` from one to another, and adds finished calls to
//! the call `tree`. A call `summary` stands for many transfers of compiled code. On the way,
//! the stack adds up the time of `interrupts`, and each task's `usage` of cycles and RAM.

mod interrupts;
mod log;
mod stack;
mod summary;
mod switch;
mod thread;
mod transfer;
mod tree;
mod usage;

pub use interrupts::{Closed, Handled};
pub use log::{CallLog, LogRecord};
pub use stack::{CallStack, OpenCall};
pub use summary::{CallSummary, SummaryTransfer};
pub use transfer::Logged;
pub(crate) use transfer::{Transfer, TransferKind};
pub use tree::{CallNode, CallProfile};
pub use usage::Task;
