//! What the commands have in common.

mod console;
mod detail;
pub mod files;
mod firmware;
pub mod interrupt;
mod messages;
pub mod output;
mod progress;
mod status;
mod stream;

pub use avrprof_run::Error;
pub use console::Console;
pub use detail::{Detail, Top};
pub use firmware::Firmware;
pub use interrupt::interrupted;
pub use messages::{complain, note, report_on_engine, warn};
pub use output::Output;
pub use progress::{Progress, Stages};
pub use status::Status;
