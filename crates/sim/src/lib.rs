//! The simulated machine: state, instruction semantics, interpreter, parts and peripherals.
//!
//! Internal to avrprof: this crate's interface may change in any release.

mod bus;
pub mod calls;
mod config;
mod conventions;
mod external_ram;
mod flash;
mod functions;
mod host;
mod interpreter;
mod interrupts;
mod machine;
mod peripherals;
mod profile;
pub mod program;
mod regions;
pub mod stack_write;
mod state;
mod stop;

pub use avrprof_parts as part;
pub use config::{Config, ConfigError};
pub use flash::Flash;
pub use host::{Line, Received, Warning, WarningKind};
pub use machine::{Accelerator, Machine, Step};
pub use part::Part;
pub use profile::{Executed, Profile};
pub use regions::Region;
pub use state::{Access, State};
pub use stop::{Fault, FaultKind, Stop};
