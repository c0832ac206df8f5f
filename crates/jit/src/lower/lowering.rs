//! Holds the state of one trace's translation. The other modules of `lower` add its methods.

use super::computed::Computed;
use crate::backend::{Function, Label};
use crate::expression::Graph;
use crate::layout::Layout;
use crate::trace::{Places, Trace};

pub struct Lowering<'a> {
    pub function: Function,
    pub trace: &'a Trace,
    pub graph: &'a Graph,
    pub layout: Layout,
    pub computed: Computed,
    /// For each node, whether it is a sum whose carry the main path needs.
    pub carries: Vec<bool>,
    /// The trace's start, which its own exits reach without the dispatch table.
    pub head: Label,
    /// What the state in memory holds.
    pub written: Places,
    /// How many bytes have been written past the end of the log.
    pub logged: i32,
    /// The counter of the next exit or if-converted branch.
    pub counter: usize,
    pub first_summary: usize,
}
