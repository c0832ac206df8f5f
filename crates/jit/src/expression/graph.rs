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
    /// The places that have a [`Node::Input`], each with that node.
    inputs: Vec<(usize, Id)>,
    /// How many nodes there were at the last store.
    last_store: usize,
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
        let mut nodes = Vec::with_capacity(3000);
        nodes.push(NodeInfo { node: Node::Constant(0), width: 0, max: 0, ready_at: 0 });
        Self { nodes, known, inputs: Vec::new(), last_store: 0 }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.nodes.len()).map(Id::at)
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
                self[id].operands().iter().for_each(|operand| needed[operand.index()] = true);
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

    /// Each caller knows the kind of its node, so that most of this folds away.
    #[inline(always)]
    pub(super) fn intern(&mut self, node: Node, width: u32) -> Id {
        let id = Id::at(self.nodes.len());
        // Most nodes are flags that nothing will need, and not worth looking up.
        let is_flag = match node {
            Node::Constant(_) | Node::Input(_) | Node::Carried(_) => false,
            Node::Bitwise(Bitwise::Xor | Bitwise::And, ..) => true,
            _ => width == 1,
        };
        let known = if is_flag { id } else { *self.known.entry(node).or_insert(id) };
        if known == id {
            let [a, b, c] = node.operands().map(|id| self.nodes[id.index()].ready_at);
            let max = self.bound(node).min(mask(width));
            self.nodes.push(NodeInfo { node, width, max, ready_at: a.max(b).max(c) });
        }
        known
    }

    fn max(&self, id: Id) -> u64 {
        self.nodes[id.index()].max
    }

    /// Returns an upper bound of `node` before it is cut to its width.
    #[inline(always)]
    fn bound(&self, node: Node) -> u64 {
        match node {
            Node::Constant(value) => value,
            Node::Field { of, shift, .. } => self.max(of) >> shift,
            Node::Join { low, width, high } => self.max(low) + (self.max(high) << width),
            Node::Sum(sum) if !sum.subtract => {
                self.max(sum.a) + self.max(sum.b) + self.max(sum.carry)
            }
            Node::Product(a, b) => self.max(a) * self.max(b),
            _ => u64::MAX,
        }
    }

    pub fn may_carry(&self, sum: Sum) -> bool {
        self.bound(Node::Sum(sum)) > mask(sum.width)
    }

    pub fn constant(&mut self, value: u64) -> Id {
        match value {
            0 => Id::ZERO,
            _ => self.intern(Node::Constant(value), value.ilog2() + 1),
        }
    }

    pub fn input(&mut self, place: usize, width: u32) -> Id {
        let (count, id) = (self.len(), self.intern(Node::Input(place), width));
        self.inputs.extend((id.index() == count).then_some((place, id)));
        id
    }

    pub fn inputs(&self) -> &[(usize, Id)] {
        &self.inputs
    }

    pub fn carried(&mut self, place: usize, width: u32) -> Id {
        self.intern(Node::Carried(place), width)
    }

    pub fn load(&mut self, address: Address) -> Id {
        let (id, node) = (Id::at(self.nodes.len()), Node::Load(address));
        self.nodes.push(NodeInfo { node, width: 8, max: mask(8), ready_at: id.index() as u32 + 1 });
        id
    }

    pub fn note_store(&mut self) {
        self.last_store = self.len();
    }

    pub fn follows_last_store(&self, id: Id) -> bool {
        id.index() >= self.last_store
    }

    /// Returns one load for two of neighbouring bytes, if memory has not changed since either.
    pub(super) fn wide_load(&mut self, low: Id, width: u32, high: Id) -> Option<Id> {
        let (node @ Node::Load(address), Node::Load(above)) = (self[low], self[high]) else {
            return None;
        };
        let is_next = above == Address { delta: address.delta + width as i32 / 8, ..address };
        (is_next && self.width(low) == width && self.follows_last_store(low.min(high))).then(|| {
            let ready_at = self.nodes[low.index()].ready_at.max(self.nodes[high.index()].ready_at);
            let width = width + self.width(high);
            self.nodes.push(NodeInfo { node, width, max: mask(width), ready_at });
            Id::at(self.len() - 1)
        })
    }

    pub fn flash(&mut self, address: Id) -> Id {
        self.intern(Node::Flash(address), 8)
    }
}
