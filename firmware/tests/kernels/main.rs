//! Runs the generated kernels on the simulator, and compares their results with num-bigint's.

pub mod harness;
mod karatsuba;
mod modexp;
mod modular;
mod quadratic;
mod rps;
