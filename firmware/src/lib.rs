//! Generators of avrprof's big-number kernels.
//!
//! Internal to avrprof: this crate's interface may change in any release.
