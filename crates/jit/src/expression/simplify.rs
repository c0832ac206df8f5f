//! Builds the simplest node for each operation, by constant folding and algebraic rules.
//!
//! This is where the byte-wide steps of an AVR become wide ones again. Bytes that were cut from one
//! value join back into it, and a sum that takes the carry of another continues that sum. For
//! example, `add r24, r22` and `adc r25, r23` become one 16-bit addition.

use super::{Bitwise, Graph, Id, Node, Sum, mask};

/// A sum and its carry must fit a host register.
const WIDEST_SUM: u32 = 56;
/// Beyond this, gathering both operands byte by byte costs more than handing the carry on.
const WIDEST_GATHERED: u32 = 16;

impl Graph {
    pub fn field(&mut self, of: Id, shift: u32, width: u32) -> Id {
        let width = width.min(self.width(of).saturating_sub(shift));
        match self[of] {
            _ if width == 0 => Id::ZERO,
            _ if width == self.width(of) => of,
            Node::Constant(value) => self.constant(value >> shift & mask(width)),
            Node::Field { of, shift: inner, .. } => self.field(of, inner + shift, width),
            Node::Join { low, width: at, .. } if shift + width <= at => {
                self.field(low, shift, width)
            }
            Node::Join { high, width: at, .. } if shift >= at => {
                self.field(high, shift - at, width)
            }
            // This keeps a byte that is shifted many times as two fields, and not a deep tree.
            Node::Join { low, width: at, high } if self.width(of) <= 8 => {
                let low = self.field(low, shift, at - shift);
                let high = self.field(high, 0, shift + width - at);
                self.join(low, at - shift, high)
            }
            _ => self.intern(Node::Field { of, shift, width }, width),
        }
    }

    /// Returns `id` as (value, shift, width). Any node is at least a field of itself.
    pub fn as_field(&self, id: Id) -> (Id, u32, u32) {
        match self[id] {
            Node::Field { of, shift, width } => (of, shift, width),
            _ => (id, 0, self.width(id)),
        }
    }

    pub fn join(&mut self, low: Id, width: u32, high: Id) -> Id {
        self.join_for_free(low, width, high)
            .or_else(|| self.wide_product(low, width, high))
            .or_else(|| self.wide_sum(low, width, high))
            .unwrap_or_else(|| {
                self.intern(Node::Join { low, width, high }, width + self.width(high))
            })
    }

    /// Two products side by side that have a factor in common are one product.
    fn wide_product(&mut self, low: Id, width: u32, high: Id) -> Option<Id> {
        let (of, shift, _) = self.as_field(low);
        let (Node::Product(a, b), Node::Product(c, d)) = (self[of], self[high]) else {
            return None;
        };
        let (at, top) = (shift + width, shift + width + self.width(high));
        if shift + self.width(low) != self.width(of) || top > WIDEST_SUM {
            return None;
        }
        let pairs = [(a, b, c, d), (a, b, d, c), (b, a, c, d), (b, a, d, c)];
        let (common, first, _, second) = pairs.into_iter().find(|pair| pair.0 == pair.2)?;
        let both = self.join(first, at, second);
        let product = self.product(common, both);
        Some(self.field(product, shift, top - shift))
    }

    /// To add to the top of a value and put its low bits back is to add to the whole value.
    fn wide_sum(&mut self, low: Id, width: u32, high: Id) -> Option<Id> {
        let Node::Sum(sum @ Sum { carry: Id::ZERO, .. }) = self[high] else { return None };
        if width + sum.width > WIDEST_SUM || low == Id::ZERO {
            return None;
        }
        let orders = [(sum.a, sum.b), (sum.b, sum.a)];
        orders[..if sum.subtract { 1 } else { 2 }].iter().find_map(|&(top, other)| {
            let a = match self[top] {
                Node::Join { low: middle, width: at, high } => {
                    let lower = self.join_for_free(low, width, middle)?;
                    self.join(lower, width + at, high)
                }
                _ => self.join_for_free(low, width, top)?,
            };
            let b = self.join(Id::ZERO, width, other);
            Some(self.sum(Sum { a, b, width: width + sum.width, ..sum })[0])
        })
    }

    /// Returns the join if it takes no more work than computing `low` does.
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
            (Node::Load(_), Node::Load(_)) => self.wide_load(low, width, high),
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
            (Bitwise::Xor, ..) if a == b => Id::ZERO,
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
            _ if !self.may_carry(sum) => [self.intern(Node::Sum(sum), sum.width), Id::ZERO],
            _ => {
                let result = self.intern(Node::Sum(sum), sum.width);
                [result, self.intern(Node::Carry(result), 1)]
            }
        }
    }

    /// If `top` takes the carry of an earlier sum, returns that sum and the two merged into one.
    pub fn continued(&mut self, top: Sum) -> Option<(Id, Sum)> {
        let Node::Carry(earlier) = self[top.carry] else { return None };
        let Node::Sum(low) = self[earlier] else { return None };
        let width = low.width + top.width;
        if low.subtract != top.subtract || width > WIDEST_SUM {
            return None;
        }
        // An addition may take its operands either way round, and one way may join for free.
        let mut joins = |a, b| {
            let free = [(low.a, a), (low.b, b)].map(|(x, y)| self.join_for_free(x, low.width, y));
            free.iter().flatten().count()
        };
        let (straight, swapped) = (joins(top.a, top.b), joins(top.b, top.a));
        let swap = !top.subtract && swapped > straight;
        if straight == 0 && !swap && width > WIDEST_GATHERED {
            return None;
        }
        let (a, b) = if swap { (top.b, top.a) } else { (top.a, top.b) };
        let (a, b) = (self.join(low.a, low.width, a), self.join(low.b, low.width, b));
        Some((earlier, Sum { a, b, width, ..low }))
    }

    /// Rewrites `id` to take its bits from the sum `wide` in place of `narrow`, which is the low
    /// part of `wide`. The narrow sum is then dead.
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
            (Some(0), _) | (_, Some(0)) => Id::ZERO,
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

    /// Splits `word` into a base and a constant offset.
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
