//! The simulated machine and its interpreter.
//!
//! In reading order:
//!
//! - `config` says what to build, and `stop` says why a run has ended.
//! - `state` has the registers and RAM, and `processor` the little else that the processor keeps,
//!   such as the window of `protection`.
//! - `flash` has the bytes of the program, and [`program`] decodes them and counts their executions.
//!   `request`, [`stack_write`] and `functions` read from the code what an instruction means.
//! - `host` takes output, warnings and stops, and gives input. It has the [`board`], and the
//!   board and the peripherals drive the `pins`.
//! - `peripheral` is the trait that each of the `peripherals` implements, on a `clock`. The `bus`
//!   owns them.
//! - `profiler` holds the shadow stack of [`calls`] and the `regions`.
//! - `machine` puts these parts together, and `execution` runs them.
//!
//! This crate must not know of files, symbols, reports or the JIT. It is internal to avrprof: its
//! interface may change in any release.

pub mod board;
mod bus;
pub mod calls;
mod clock;
mod config;
mod execution;
mod flash;
mod functions;
mod host;
mod lookout;
mod machine;
mod peripheral;
mod peripherals;
mod pins;
mod processor;
mod profiler;
pub mod program;
mod protection;
mod regions;
mod request;
pub mod stack_write;
mod state;
mod stop;

pub use avrprof_parts as part;
pub use bus::Area;
pub use config::{Config, ConfigError};
pub use execution::Step;
pub use flash::Flash;
pub use host::{Classified, Line, Received, Requests, Warning, WarningKind};
pub use machine::{Accelerator, Machine};
pub use part::Part;
pub use peripherals::LONGEST_EEPROM_STALL;
pub use profiler::{Executed, Profile};
pub use regions::Region;
pub use request::{Request, declares_secrets};
pub use state::{Access, Plain, State};
pub use stop::{Fault, FaultKind, Stop};
