//! Values as a graph of expressions, simplified as it is built.
//!
//! This is where the byte-wide steps of an AVR become wide ones again. Bytes that were cut from
//! one value join back into it, and a sum that takes the carry of another continues that sum.

use std::ops::Index;

use rustc_hash::FxHashMap;

/// An expression. Its operands always have lower numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(u32);

impl Id {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bitwise {
    And,
    Or,
    Xor,
}

/// `a + b + carry` or `a - b - carry`, modulo 2^width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    pub a: Id,
    pub b: Id,
    pub carry: Id,
    pub subtract: bool,
    pub width: u32,
}

/// `base + delta` in the data space, where a guard has shown that this does not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Address {
    pub base: Id,
    pub delta: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u64),
    /// What the place with this number held when the trace was entered.
    Input(usize),
    /// What a loop's last lap left in the places from this one up.
    Carried(usize),
    /// A byte of RAM, as it is at the point where this node was made.
    Load(Address),
    Flash(Id),
    Field {
        of: Id,
        shift: u32,
        width: u32,
    },
    /// `low | high << width`.
    Join {
        low: Id,
        width: u32,
        high: Id,
    },
    Sum(Sum),
    /// The carry or borrow out of a [`Node::Sum`].
    Carry(Id),
    Product(Id, Id),
    Bitwise(Bitwise, Id, Id),
    /// Modulo 2^16.
    Offset(Id, i16),
    IsZero(Id),
    Min(Id, Id),
    /// A bit, the value if it is set, and the value if it is not.
    Select(Id, Id, Id),
}

impl Node {
    pub fn operands(self) -> impl Iterator<Item = Id> {
        match self {
            Self::Constant(_) | Self::Input(_) | Self::Carried(_) => [None; 3],
            Self::Load(Address { base: a, .. })
            | Self::Flash(a)
            | Self::Field { of: a, .. }
            | Self::Carry(a)
            | Self::Offset(a, _)
            | Self::IsZero(a) => [Some(a), None, None],
            Self::Join { low: a, high: b, .. }
            | Self::Product(a, b)
            | Self::Bitwise(_, a, b)
            | Self::Min(a, b) => [Some(a), Some(b), None],
            Self::Select(a, b, c) => [Some(a), Some(b), Some(c)],
            Self::Sum(sum) => [Some(sum.a), Some(sum.b), Some(sum.carry)],
        }
        .into_iter()
        .flatten()
    }
}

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
    /// A sum and its carry must fit a host register.
    const WIDEST_SUM: u32 = 56;
    /// Beyond this, gathering both operands byte by byte costs more than handing the carry on.
    const WIDEST_GATHERED: u32 = 16;

    /// With room for a trace of middling length.
    pub fn new() -> Self {
        let known = FxHashMap::with_capacity_and_hasher(800, Default::default());
        Self { entries: Vec::with_capacity(800), known }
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

    pub fn field(&mut self, of: Id, shift: u32, width: u32) -> Id {
        let width = width.min(self.width(of).saturating_sub(shift));
        match self[of] {
            _ if width == 0 => self.constant(0),
            _ if width == self.width(of) => of,
            Node::Constant(value) => self.constant(value >> shift & mask(width)),
            Node::Field { of, shift: inner, .. } => self.field(of, inner + shift, width),
            Node::Join { low, width: at, .. } if shift + width <= at => {
                self.field(low, shift, width)
            }
            Node::Join { high, width: at, .. } if shift >= at => {
                self.field(high, shift - at, width)
            }
            _ => self.intern(Node::Field { of, shift, width }, width),
        }
    }

    /// `id` as (value, shift, width).
    pub fn as_field(&self, id: Id) -> (Id, u32, u32) {
        match self[id] {
            Node::Field { of, shift, width } => (of, shift, width),
            _ => (id, 0, self.width(id)),
        }
    }

    pub fn join(&mut self, low: Id, width: u32, high: Id) -> Id {
        self.join_for_free(low, width, high).unwrap_or_else(|| {
            self.intern(Node::Join { low, width, high }, width + self.width(high))
        })
    }

    /// The join, if it takes no more work than `low` does.
    fn join_for_free(&mut self, low: Id, width: u32, high: Id) -> Option<Id> {
        let ((of, shift, low_width), (high_of, high_shift, high_width)) =
            (self.as_field(low), self.as_field(high));
        match (self[low], self[high]) {
            _ if width == 0 => Some(high),
            (_, Node::Constant(0)) => Some(low),
            (Node::Constant(low), Node::Constant(high)) => Some(self.constant(low | high << width)),
            _ if of == high_of && low_width == width && high_shift == shift + width => {
                Some(self.field(of, shift, width + high_width))
            }
            (Node::Join { low, width: at, high: middle }, _) if at < width => {
                let upper = self.join_for_free(middle, width - at, high)?;
                Some(self.join(low, at, upper))
            }
            _ => None,
        }
    }

    pub fn bitwise(&mut self, operation: Bitwise, a: Id, b: Id) -> Id {
        let (a, b) = if self.as_constant(a).is_some() { (b, a) } else { (a, b) };
        match (operation, self[a], self[b]) {
            (_, Node::Constant(a), Node::Constant(b)) => self.constant(match operation {
                Bitwise::And => a & b,
                Bitwise::Or => a | b,
                Bitwise::Xor => a ^ b,
            }),
            (Bitwise::Xor, ..) if a == b => self.constant(0),
            _ if a == b => a,
            (Bitwise::And, _, Node::Constant(ones)) if (ones + 1).is_power_of_two() => {
                self.field(a, 0, ones.count_ones())
            }
            (_, _, Node::Constant(0)) => a,
            (Bitwise::And, Node::IsZero(low), Node::IsZero(high)) => {
                let both = self.join_for_free(low, self.width(low), high);
                let both = both.unwrap_or_else(|| self.bitwise(Bitwise::Or, low, high));
                self.is_zero(both)
            }
            _ => {
                let widest = if operation == Bitwise::And { u32::min } else { u32::max };
                let width = widest(self.width(a), self.width(b));
                self.intern(Node::Bitwise(operation, a, b), width)
            }
        }
    }

    /// The sum and its carry.
    pub fn sum(&mut self, sum: Sum) -> [Id; 2] {
        let constants = [sum.a, sum.b, sum.carry].map(|id| self.as_constant(id));
        match constants {
            [Some(a), Some(b), Some(carry)] => {
                let wide = if sum.subtract { a.wrapping_sub(b + carry) } else { a + b + carry };
                [self.constant(wide & mask(sum.width)), self.constant(wide >> sum.width & 1)]
            }
            [_, Some(0), Some(0)] => [sum.a, sum.carry],
            [Some(0), _, Some(0)] if !sum.subtract => [sum.b, sum.carry],
            _ if !self.may_carry(sum) => [self.intern(Node::Sum(sum), sum.width), self.constant(0)],
            _ => {
                let result = self.intern(Node::Sum(sum), sum.width);
                [result, self.intern(Node::Carry(result), 1)]
            }
        }
    }

    /// If `top` takes the carry of an earlier sum: that sum, and the two as one.
    pub fn continued(&mut self, top: Sum) -> Option<(Id, Sum)> {
        let Node::Carry(earlier) = self[top.carry] else { return None };
        let Node::Sum(low) = self[earlier] else { return None };
        let width = low.width + top.width;
        if low.subtract != top.subtract || width > Self::WIDEST_SUM {
            return None;
        }
        // An addition may take its operands either way round, and one way may join for free.
        let mut joins = |a, b| {
            let free = [(low.a, a), (low.b, b)].map(|(x, y)| self.join_for_free(x, low.width, y));
            free.iter().flatten().count()
        };
        let (straight, swapped) = (joins(top.a, top.b), joins(top.b, top.a));
        let swap = !top.subtract && swapped > straight;
        if straight == 0 && !swap && width > Self::WIDEST_GATHERED {
            return None;
        }
        let (a, b) = if swap { (top.b, top.a) } else { (top.a, top.b) };
        let (a, b) = (self.join(low.a, low.width, a), self.join(low.b, low.width, b));
        Some((earlier, Sum { a, b, width, ..low }))
    }

    /// `id`, cut from `wide` where it was cut from `narrow`, which is the low part of `wide`.
    pub fn widened(&mut self, id: Id, narrow: Id, wide: Id) -> Id {
        match (self[id], self.as_field(id)) {
            (Node::IsZero(of), _) if self.as_field(of).0 == narrow => {
                let of = self.widened(of, narrow, wide);
                self.is_zero(of)
            }
            (_, (of, shift, width)) if of == narrow => self.field(wide, shift, width),
            _ => id,
        }
    }

    pub fn product(&mut self, a: Id, b: Id) -> Id {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(a), Some(b)) => self.constant(a * b),
            (Some(0), _) | (_, Some(0)) => self.constant(0),
            _ => self.intern(Node::Product(a, b), self.width(a) + self.width(b)),
        }
    }

    pub fn offset(&mut self, word: Id, delta: i16) -> Id {
        match self[word] {
            _ if delta == 0 => word,
            Node::Constant(value) => {
                self.constant((value as u16).wrapping_add_signed(delta).into())
            }
            Node::Offset(base, earlier) => self.offset(base, earlier.wrapping_add(delta)),
            _ => self.intern(Node::Offset(word, delta), 16),
        }
    }

    /// `word` as (base, delta).
    pub fn as_offset(&self, word: Id) -> (Id, i16) {
        match self[word] {
            Node::Offset(base, delta) => (base, delta),
            _ => (word, 0),
        }
    }

    pub fn is_zero(&mut self, value: Id) -> Id {
        match self.as_constant(value) {
            Some(value) => self.constant((value == 0).into()),
            None => self.intern(Node::IsZero(value), 1),
        }
    }

    pub fn select(&mut self, condition: Id, set: Id, clear: Id) -> Id {
        self.intern(Node::Select(condition, set, clear), self.width(set).max(self.width(clear)))
    }

    /// The lower of two values of SP. The stack's guards rule out a wrap between near ones.
    pub fn lower_sp(&mut self, earlier: Id, sp: Id) -> Id {
        if let Node::Min(rest, last) = self[earlier]
            && let Some(lower) = self.lower_of_near(last, sp)
        {
            return self.intern(Node::Min(rest, lower), 16);
        }
        self.lower_of_near(earlier, sp).unwrap_or_else(|| self.intern(Node::Min(earlier, sp), 16))
    }

    fn lower_of_near(&self, a: Id, b: Id) -> Option<Id> {
        let ((a_base, a_delta), (b_base, b_delta)) = (self.as_offset(a), self.as_offset(b));
        let near = a_base == b_base && a_delta.abs_diff(b_delta) <= 256;
        near.then_some(if a_delta < b_delta { a } else { b })
    }
}
