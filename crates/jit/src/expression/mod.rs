//! Represents the values of a trace as a graph of expressions, which is simplified as it is built.

mod graph;
mod node;
mod simplify;

pub use graph::{Graph, mask};
pub use node::{Address, Bitwise, Id, Node, Sum};
