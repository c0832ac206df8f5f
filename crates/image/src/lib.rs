//! Loads firmware into an [`Image`]: what goes into each memory, which function is where, and which
//! line of source each instruction came from.
//!
//! In reading order:
//!
//! - `memories` and `symbol` are what a file holds, and `elf` and `hex` read the two kinds of file.
//! - `functions` divides flash into functions, and `debug` reads DWARF and STABS.
//! - `image` puts these together, and `lookup` finds the function that a user names.
//! - `build` makes an image from source files, through avr-gcc. `start_up` makes up for a part that
//!   the compiler lacks.
//! - `error`, `limits`, `suggest` and `temporary` serve the others.
//!
//! This crate must not know the simulator, or any part's peripherals. It is internal to avrprof, and
//! its interface may change in any release.

mod build;
mod debug;
mod elf;
mod error;
mod functions;
pub mod hex;
mod image;
pub mod limits;
mod lookup;
mod memories;
mod start_up;
mod suggest;
mod symbol;
pub mod temporary;

pub use build::{Build, BuildError};
pub use debug::{Encoding, Line, Parameter, ResultType, SourcePath};
pub use elf::{MappedConstants, PartSizes, part_of_family};
pub use error::{Cause, LoadError};
pub use functions::{Content, Function, Functions};
pub use image::Image;
pub use lookup::LookupError;
pub use memories::{EEPROM, RAM};
pub use suggest::did_you_mean;
pub use symbol::{Binding, Symbol, SymbolKind, demangle, fingerprint};
