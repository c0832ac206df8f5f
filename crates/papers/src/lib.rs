//! Measures avrprof's kernels: beside the papers' figures, beside each other, and for their headers.
//!
//! Internal to avrprof: this crate's interface may change in any release.

pub mod assembly;
pub mod batch;
pub mod compare;
pub mod fastest;
pub mod measure;
pub mod published;
pub mod rerun;
mod variant;

pub use variant::{Variant, VariantError};
