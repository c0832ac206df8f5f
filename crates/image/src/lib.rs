//! Firmware files to an [`Image`]: what goes into each memory, and which function is where.
//!
//! Internal to avrprof: this crate's interface may change in any release.

mod build;
mod elf;
mod error;
mod functions;
mod hex;
mod image;
pub mod limits;
mod lines;
mod lookup;
mod memories;
mod suggest;
mod symbol;
pub mod temporary;

pub use build::{Build, BuildError};
pub use elf::{PartSizes, part_of_family};
pub use error::{Cause, LoadError};
pub use functions::{Content, Function, Functions};
pub use image::Image;
pub use lines::{Line, Lines, SourcePath};
pub use lookup::LookupError;
pub use memories::{EEPROM, RAM};
pub use suggest::did_you_mean;
pub use symbol::{Binding, Symbol, SymbolKind, demangle, fingerprint};
