//! Arithmetic modulo an odd number: sums, Montgomery products and powers.

mod add;
mod mac;
mod montgomery;

pub use add::{mod_add, mod_sub};
pub use montgomery::{montgomery, montgomery_reduce};
