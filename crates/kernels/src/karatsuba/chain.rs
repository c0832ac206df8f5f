//! Carry chains that can be interrupted, and the sum of several that ends a level of Karatsuba.

use avrprof_codegen::arithmetic::Sign;
use avrprof_codegen::ir::{IrBuilder, Operation, Value};

use crate::recombination::Term;

#[derive(Clone, Copy, Debug)]
pub enum Carry {
    Clear,
    Flag,
    /// In a mask.
    Saved(Value),
}

/// Whether a term is negative.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    /// The T flag stands in for a mask that is absent.
    pub mask: Option<Value>,
    pub minus_if_set: bool,
}

/// A number on its way into a sum.
#[derive(Clone, Debug)]
pub struct Chain {
    term: Term<Value>,
    /// The bytes still to come, the next one last. Zeros follow them.
    bytes: Vec<Value>,
    /// The place in the sum of the next byte.
    pub place: usize,
    pub carry: Carry,
    /// What to branch on, until the chain has done so.
    fork: Option<Condition>,
}

impl Chain {
    pub fn new(sign: Sign, place: usize, bytes: &[Value]) -> Self {
        let bytes = bytes.iter().rev().copied().collect();
        Self { term: Term::Signed(sign), bytes, place, carry: Carry::Clear, fork: None }
    }

    /// Subtracts `bytes` if `mask` is set.
    pub fn minus_if(mask: Value, place: usize, bytes: &[Value]) -> Self {
        Self { term: Term::SubtractedIf(mask), ..Self::new(Sign::Minus, place, bytes) }
    }

    /// Adds `bytes`, or their two's complement if `mask` is set.
    pub fn negated_if(mask: Value, place: usize, bytes: &[Value]) -> Self {
        let plain = Self::new(Sign::Plus, place, bytes);
        Self { term: Term::NegatedIf(mask), carry: Carry::Saved(mask), ..plain }
    }

    /// Branches, to add `bytes` or to subtract them.
    pub fn forked(condition: Condition, place: usize, bytes: &[Value]) -> Self {
        Self { fork: Some(condition), ..Self::new(Sign::Either, place, bytes) }
    }

    /// Goes on up to `end`, and leaves the carry in the flag.
    pub fn run(&mut self, ir: &mut IrBuilder, sum: &mut [Value], end: usize) {
        if let Some(Condition { mask, minus_if_set }) = self.fork.take() {
            ir.act(Operation::Fork { minus_if_set }, mask.as_slice());
        }
        if let Carry::Saved(mask) = self.carry {
            ir.act(Operation::SetCarry, &[mask]);
        }
        for byte in &mut sum[self.place..end] {
            let next = self.bytes.pop().unwrap_or(ir.zero);
            *byte = self.term.add(ir, !matches!(self.carry, Carry::Clear), *byte, next);
            self.carry = Carry::Flag;
        }
        self.place = end;
    }

    /// Goes on up to `end`, and saves the carry for later.
    pub fn pause_at(&mut self, ir: &mut IrBuilder, sum: &mut [Value], end: usize) {
        if self.place < end {
            self.run(ir, sum, end);
            self.carry = Carry::Saved(ir.mask());
        }
    }
}

/// The carries less the borrows that have left the middle of the sum.
#[derive(Clone, Copy, Debug)]
pub struct NetCarry {
    pub count: Value,
    /// The sign extension of `count`, unless that cannot be negative.
    pub extension: Option<Value>,
}

impl NetCarry {
    /// -1 or 0.
    pub fn of_mask(mask: Value) -> Self {
        Self { count: mask, extension: Some(mask) }
    }

    /// Takes in the flag that a chain left. Only one chain may subtract.
    fn absorb(self, ir: &mut IrBuilder, sign: Sign) -> Self {
        if sign == Sign::Minus && self.count == ir.zero {
            return Self { count: ir.mask(), extension: Some(ir.mask()) };
        }
        let count = Term::Signed(sign).finish(ir, self.count, ir.zero);
        if sign == Sign::Either {
            ir.act(Operation::Join, &[]);
        }
        let extension = match (sign, self.extension) {
            (Sign::Plus, extension) => extension.map(|byte| ir.add(true, byte, ir.zero)),
            (_, None) => Some(ir.mask()),
            (_, Some(_)) => unreachable!("a second subtraction"),
        };
        Self { count, extension }
    }
}

/// Runs `chains` up to `end`, and ripples their merged carry through the rest of `sum`.
///
/// All chains reach one of `pauses` before any goes past it, which keeps fewer bytes in flight.
pub fn merge(
    ir: &mut IrBuilder,
    sum: &mut [Value],
    mut chains: Vec<Chain>,
    mut net: NetCarry,
    pauses: &[usize],
    end: usize,
) {
    for &pause in pauses {
        chains.iter_mut().for_each(|chain| chain.pause_at(ir, sum, pause));
    }
    // A last chain that adds needs no place in the net carry, since it runs on into the top.
    let last = chains.pop_if(|chain| chain.term.sign() == Sign::Plus);
    for chain in &mut chains {
        chain.run(ir, sum, end);
        net = net.absorb(ir, chain.term.sign());
    }
    let carry = last.map_or(Carry::Clear, |mut last| {
        last.run(ir, sum, end);
        last.carry
    });
    let mut top = vec![net.extension.unwrap_or(ir.zero); sum.len() - end];
    top[0] = net.count;
    Chain { carry, ..Chain::new(Sign::Plus, end, &top) }.run(ir, sum, sum.len());
}
