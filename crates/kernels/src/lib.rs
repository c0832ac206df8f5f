//! Generators of avrprof's big-number kernels.
//!
//! A generator is a function that emits instructions through `avrprof_codegen`. The [`catalogue`]
//! lists the generators, and turns a request into a kernel. `quadratic` and [`karatsuba`] write
//! kernels for one size. `rps` and `modular` write those that take their length at run time, with the
//! loops in `words`.
//!
//! Internal to avrprof: this crate's interface may change in any release.

pub mod catalogue;
pub mod karatsuba;
mod modular;
mod quadratic;
mod rps;
mod words;
