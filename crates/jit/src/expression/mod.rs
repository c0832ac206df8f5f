//! Values as a graph of expressions, simplified as it is built.

mod node;
mod simplify;

use std::ops::Index;

use rustc_hash::FxHashMap;

pub use node::{Address, Bitwise, Id, Node, Sum};

#[derive(Clone, Copy)]
struct Entry {
    node: Node,
    /// No bit from this one up is set.
    width: u32,
    /// The most that the value can be. Products and sums often stay short of their width's.
    most: u64,
    /// How many nodes there were once the last load that this one needs had been made.
    ready_at: u32,
}

pub struct Graph {
    entries: Vec<Entry>,
    known: FxHashMap<Node, Id>,
}

impl Index<Id> for Graph {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.entries[id.index()].node
    }
}

pub fn mask(width: u32) -> u64 {
    (1 << width) - 1
}

impl Graph {
    /// With room for a long trace. Growing would cost the run more than recording does.
    pub fn new() -> Self {
        let known = FxHashMap::with_capacity_and_hasher(1700, Default::default());
        Self { entries: Vec::with_capacity(3000), known }
    }

    /// Frees what only building needs, for the next graph to use while this one is compiled.
    pub fn finish(&mut self) {
        self.known = FxHashMap::default();
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = Id> + use<> {
        (0..self.entries.len() as u32).map(Id)
    }

    pub fn width(&self, id: Id) -> u32 {
        self.entries[id.index()].width
    }

    /// Whether `id` can be computed at the point where the graph had `len` nodes.
    pub fn is_ready_at(&self, id: Id, len: usize) -> bool {
        self.entries[id.index()].ready_at as usize <= len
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

    fn intern(&mut self, node: Node, width: u32) -> Id {
        let id = Id(self.entries.len() as u32);
        // Most nodes are flags that nothing will need, and not worth looking up.
        let is_flag = width == 1 || matches!(node, Node::Bitwise(Bitwise::Xor | Bitwise::And, ..));
        let is_leaf = node.operands().next().is_none();
        let known = if is_flag && !is_leaf { id } else { *self.known.entry(node).or_insert(id) };
        if known == id {
            let ready_at = node.operands().map(|id| self.entries[id.index()].ready_at).max();
            let most = self.bound(node).min(mask(width));
            self.entries.push(Entry { node, width, most, ready_at: ready_at.unwrap_or(0) });
        }
        known
    }

    fn most(&self, id: Id) -> u64 {
        self.entries[id.index()].most
    }

    /// What `node` cannot exceed before it is cut to its width.
    fn bound(&self, node: Node) -> u64 {
        match node {
            Node::Constant(value) => value,
            Node::Field { of, shift, .. } => self.most(of) >> shift,
            Node::Join { low, width, high } => self.most(low) + (self.most(high) << width),
            Node::Sum(sum) if !sum.subtract => node.operands().map(|id| self.most(id)).sum(),
            Node::Product(a, b) => self.most(a) * self.most(b),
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
        let id = Id(self.entries.len() as u32);
        let node = Node::Load(address);
        self.entries.push(Entry { node, width: 8, most: mask(8), ready_at: id.0 + 1 });
        id
    }

    pub fn flash(&mut self, address: Id) -> Id {
        self.intern(Node::Flash(address), 8)
    }
}
