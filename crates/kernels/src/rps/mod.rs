//! Reverse product scanning (Liu, Seo, Großschädl and Kim): one routine for every length.
//!
//! The outer loops scan the product in columns of 32-bit words, and the inner loops run the
//! [`block`] that multiplies two words.

pub(crate) mod block;
mod karatsuba;
mod multiply;
mod square;

pub use karatsuba::{krps, krps_square};
pub use multiply::rps;
pub use square::rps_square;
