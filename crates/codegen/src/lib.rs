//! Turns a generator's instructions into AVR machine code and readable assembly.
//!
//! [`builder`] is the assembler, [`ir`] the intermediate form, and [`allocator`] takes the one to
//! the other. This crate knows no big-number method and no simulator.
//!
//! Internal to avrprof: this crate's interface may change in any release.

pub mod allocator;
pub mod builder;
pub mod ir;
