//! The parts that avrprof simulates: their memories, registers and vectors.
//!
//! `part`, `pin`, [`io`], [`classic`] and [`modern`] have the terms in which a part is described, and
//! `table` looks one up. The program in `examples/make-table` makes the table from Microchip's
//! device files. This crate holds data alone, and knows nothing of how a peripheral behaves. It is
//! internal to avrprof: its interface may change in any release.

mod bit;
pub mod classic;
pub mod io;
pub mod modern;
mod part;
mod pin;
mod table;

pub use bit::{Bit, Selector, members};
pub use part::Part;
pub use pin::{Analog, Pin, PinSet};
pub use table::{all, atmega128, named};
