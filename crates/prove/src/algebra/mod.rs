//! The algebra that a proof rests on. All of this is trusted, and none of it searches.
//!
//! `translate` turns a graph into a `system` of equations between `polynomial`s, whose coefficients
//! are `dyadic` fractions, with the help of `truth` tables. The `checker` replays the steps that the search has written down, and
//! bounds the `maximum` of what they leave.

mod checker;
mod dyadic;
mod maximum;
mod polynomial;
mod system;
#[cfg(test)]
mod tests;
mod translate;
mod truth;

pub use checker::{Checker, Derivation, Fact, Hypothesis, Lemma, Modulus, Step};
pub use dyadic::Dyadic;
pub use maximum::is_below_one;
pub use polynomial::{Atom, Case, Monomial, Polynomial};
pub use system::System;
pub use translate::{Hints, Translation};
pub use truth::{MAX_BITS, truth_table};
