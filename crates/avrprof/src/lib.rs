//! Measures and checks AVR code from a Rust test: load a file, call a function, read the report.
//!
//! ```no_run
//! # fn main() -> Result<(), avrprof::Error> {
//! let firmware = avrprof::Firmware::load("ecc.elf")?;
//! let report = firmware.call("mul160", ["out:40", "secret:20", "secret:20"]).check("mul").run()?;
//! assert!(report.passed(), "{report}");
//! assert!(report.cycles <= 2500);
//! # Ok(())
//! # }
//! ```
//!
//! Arguments, checks and parts are spelt as on the command line, and a [`Report`] has the fields
//! of its JSON. An [`Error`] means that nothing could run. What goes wrong in a run, such as a
//! fault or a wrong result, is told in the report.

#![warn(missing_docs)]

mod library;

pub use avrprof_render::Format;
pub use library::{Call, Error, Firmware, Report};

/// The types of a [`Report`]'s fields. Later releases add fields, so read them and build none.
pub mod model {
    pub use avrprof_analysis::report::*;
}
