//! Looks for the steps of a proof, or for inputs on which a claim fails. None of this is trusted.
//!
//! A proof goes backwards: the `rewriter` replaces each byte of the goal by the sum that it came
//! from, and the carries of a chain cancel. A carry that the code drops leaves a term behind, so the
//! `prover` first explains each of those by a lemma. `guess` proposes the lemma, the `samples` weed
//! out wrong ones, and `bounds` proves it, with a rule of `elimination` and an
//! `estimate` of what is hopeless. `impossible` rules out combinations of carries and signs,
//! and `congruence` finishes. What stays unexplained is where `counterexample` aims, and
//! what `blame` names.

mod blame;
mod bounds;
mod congruence;
mod counterexample;
mod elimination;
mod estimate;
mod guess;
mod impossible;
mod knowledge;
mod prover;
mod rewriter;
mod samples;

pub use blame::lost_carry;
pub use counterexample::climb;
pub use prover::{Attempt, Effort, attempt};
