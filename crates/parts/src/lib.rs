//! The parts that avrprof simulates, each a short table of memories, registers and vectors.
//!
//! `part` and [`io`] have the terms in which a table is written, and `atmega128` and `newer` have
//! the tables. This crate holds data alone, and knows nothing of how a peripheral behaves. It is
//! internal to avrprof: its interface may change in any release.

mod atmega128;
pub mod io;
mod newer;
mod part;

pub use atmega128::ATMEGA128;
pub use newer::{ATMEGA328P, ATMEGA1284P, ATMEGA2560};
pub use part::Part;

pub const PARTS: &[&Part] = &[&ATMEGA128, &ATMEGA328P, &ATMEGA1284P, &ATMEGA2560];

impl Part {
    /// The part called `name`, in any letter case.
    pub fn named(name: &str) -> Option<&'static Part> {
        PARTS.iter().copied().find(|part| part.name.eq_ignore_ascii_case(name))
    }
}
