//! Turns what a kernel's generator writes into AVR machine code and readable assembly.
//!
//! In reading order:
//!
//! - [`builder`] is the assembler. Every kernel is one of its `Asm`s, with labels, calls and frames.
//! - [`arithmetic`] has the operations on bytes, and their register classes.
//! - [`ir`] is an intermediate form for straight-line code, in which no register is named.
//! - [`allocator`] turns that into an `Asm`, which the kernel appends to its own.
//!
//! This crate must not know of any big-number method, or of the simulator. It is internal to avrprof:
//! its interface may change in any release.

pub mod allocator;
pub mod arithmetic;
pub mod builder;
pub mod ir;
