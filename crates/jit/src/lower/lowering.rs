//! Holds the state of one trace's translation. The other modules of `lower` add its methods.

use cranelift_codegen::cursor::FuncCursor;
use cranelift_codegen::ir::{Block, SigRef, Value};

use super::computed::Computed;
use crate::expression::Graph;
use crate::layout::Layout;
use crate::trace::{Places, Trace};

pub struct Lowering<'a> {
    pub cursor: FuncCursor<'a>,
    pub trace: &'a Trace,
    pub graph: &'a Graph,
    pub layout: Layout,
    pub computed: Computed,
    /// For each node, whether it is a sum whose carry the main path needs.
    pub carries: Vec<bool>,
    /// The host's addresses of the machine's state and of the shared block.
    pub state: Value,
    pub shared: Value,
    /// The cycles that may still pass. This is `None` while the shared block holds them, which
    /// leaves a host register free.
    pub budget: Option<Value>,
    /// The signature for tail calls to other traces.
    pub chain: SigRef,
    /// The trace's start, which its own exits reach without a call.
    pub head: Block,
    /// What the state in memory holds.
    pub written: Places,
    /// How many bytes have been written past the end of the log.
    pub logged: i32,
    /// The counter of the next exit or if-converted branch.
    pub counter: usize,
    pub first_summary: usize,
}
