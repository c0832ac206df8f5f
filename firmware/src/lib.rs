//! Generators of avrprof's big-number kernels.
//!
//! A generator is a function that emits instructions through [`builder::Asm`]. The [`catalogue`]
//! lists the generators, and turns a request into a kernel.
//!
//! Internal to avrprof: this crate's interface may change in any release.

pub mod builder;
pub mod catalogue;
pub mod karatsuba;
pub mod modular;
pub mod quadratic;
pub mod rps;
