//! What the commands have in common.

mod connections;
mod detail;
mod failure;
pub mod files;
mod firmware;
mod input;
mod machine;
pub mod output;
mod progress;

pub use detail::Detail;
pub use failure::{Failure, Status, note, warn};
pub use firmware::{Console, Firmware, RunOptions};
pub use input::Input;
pub use machine::{EngineOption, MachineOptions};
pub use output::Output;
pub use progress::{Progress, interrupted};
