//! Stores the nodes, shares equal ones by value numbering, and tracks the range of each value.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::node::{Address, Bitwise, Id, Node, Sum};

#[derive(Clone, Copy)]
struct NodeInfo {
    node: Node,
    /// No bit from this one up is set.
    width: u32,
    /// An upper bound of the value. It often shows that a sum cannot carry.
    max: u64,
    /// How many nodes there were just after the last load that this node depends on. The node
    /// cannot be computed earlier than that.
    ready_at: u32,
}

pub struct Graph {
    nodes: Vec<NodeInfo>,
    known: FxHashMap<Node, Id>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id.index()].node
    }
}

pub fn mask(width: u32) -> u64 {
    (1 << width) - 1
}

impl Graph {
    /// Reserves room for a long trace, since growing the tables would take longer than recording.
    pub fn new() -> Self {
        let known = FxHashMap::with_capacity_and_hasher(1700, Default::default());
        Self { nodes: Vec::with_capacity(3000), known }
    }

    /// Frees the table of value numbers, so that the next graph can reuse its memory.
    pub fn finish(&mut self) {
        self.known = FxHashMap::default();
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len() as u32).map(Id)
    }

    pub fn width(&self, id: Id) -> u32 {
        self.nodes[id.index()].width
    }

    /// Whether `id` can be computed at the point where the graph had `len` nodes.
    pub fn is_ready_at(&self, id: Id, len: usize) -> bool {
        self.nodes[id.index()].ready_at as usize <= len
    }

    /// For each node, whether one of `roots` needs it.
    pub fn needed_by(&self, roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
        let mut needed = vec![false; self.len()];
        roots.into_iter().for_each(|id| needed[id.index()] = true);
        for id in self.ids().rev() {
            if needed[id.index()] {
                self[id].operands().for_each(|operand| needed[operand.index()] = true);
            }
        }
        needed
    }

    /// Whether `id`, or anything that it needs, is `such` a node.
    pub fn needs(&self, id: Id, such: impl Fn(Node) -> bool) -> bool {
        let needed = self.needed_by([id]);
        self.ids().any(|id| needed[id.index()] && such(self[id]))
    }

    pub fn as_constant(&self, id: Id) -> Option<u64> {
        match self[id] {
            Node::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub(super) fn intern(&mut self, node: Node, width: u32) -> Id {
        let id = Id(self.nodes.len() as u32);
        // Most nodes are flags that nothing will need, and not worth looking up.
        let is_flag = width == 1 || matches!(node, Node::Bitwise(Bitwise::Xor | Bitwise::And, ..));
        let is_leaf = node.operands().next().is_none();
        let known = if is_flag && !is_leaf { id } else { *self.known.entry(node).or_insert(id) };
        if known == id {
            let ready_at = node.operands().map(|id| self.nodes[id.index()].ready_at).max();
            let max = self.bound(node).min(mask(width));
            self.nodes.push(NodeInfo { node, width, max, ready_at: ready_at.unwrap_or(0) });
        }
        known
    }

    fn max(&self, id: Id) -> u64 {
        self.nodes[id.index()].max
    }

    /// Returns an upper bound of `node` before it is cut to its width.
    fn bound(&self, node: Node) -> u64 {
        match node {
            Node::Constant(value) => value,
            Node::Field { of, shift, .. } => self.max(of) >> shift,
            Node::Join { low, width, high } => self.max(low) + (self.max(high) << width),
            Node::Sum(sum) if !sum.subtract => node.operands().map(|id| self.max(id)).sum(),
            Node::Product(a, b) => self.max(a) * self.max(b),
            _ => u64::MAX,
        }
    }

    pub fn may_carry(&self, sum: Sum) -> bool {
        self.bound(Node::Sum(sum)) > mask(sum.width)
    }

    pub fn constant(&mut self, value: u64) -> Id {
        self.intern(Node::Constant(value), u64::BITS - value.leading_zeros())
    }

    pub fn input(&mut self, place: usize, width: u32) -> Id {
        self.intern(Node::Input(place), width)
    }

    pub fn carried(&mut self, place: usize, width: u32) -> Id {
        self.intern(Node::Carried(place), width)
    }

    pub fn load(&mut self, address: Address) -> Id {
        let id = Id(self.nodes.len() as u32);
        let node = Node::Load(address);
        self.nodes.push(NodeInfo { node, width: 8, max: mask(8), ready_at: id.0 + 1 });
        id
    }

    pub fn flash(&mut self, address: Id) -> Id {
        self.intern(Node::Flash(address), 8)
    }
}
