//! Carry chains that can be interrupted, and the sum of several that ends a level of Karatsuba.

use avrprof_codegen::ir::{Alu, Kind, Sign, Trace, Value};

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
    sign: Sign,
    /// The bytes still to come, the next one last. Zeros follow them.
    bytes: Vec<Value>,
    /// The place in the sum of the next byte.
    pub place: usize,
    pub carry: Carry,
    /// An operation with a mask that each byte undergoes first.
    filter: Option<(Alu, Value)>,
    /// What to branch on, until the chain has done so.
    fork: Option<Condition>,
}

impl Chain {
    pub fn new(sign: Sign, place: usize, bytes: &[Value]) -> Self {
        let bytes = bytes.iter().rev().copied().collect();
        Self { sign, bytes, place, carry: Carry::Clear, filter: None, fork: None }
    }

    /// Subtracts `bytes` if `mask` is set.
    pub fn minus_if(mask: Value, place: usize, bytes: &[Value]) -> Self {
        Self { filter: Some((Alu::And, mask)), ..Self::new(Sign::Minus, place, bytes) }
    }

    /// Adds `bytes`, or their two's complement if `mask` is set.
    pub fn negated_if(mask: Value, place: usize, bytes: &[Value]) -> Self {
        let plain = Self::new(Sign::Plus, place, bytes);
        Self { filter: Some((Alu::Eor, mask)), carry: Carry::Saved(mask), ..plain }
    }

    /// Branches, to add `bytes` or to subtract them.
    pub fn forked(condition: Condition, place: usize, bytes: &[Value]) -> Self {
        Self { fork: Some(condition), ..Self::new(Sign::Either, place, bytes) }
    }

    /// Goes on up to `end`, and leaves the carry in the flag.
    pub fn run(&mut self, trace: &mut Trace, sum: &mut [Value], end: usize) {
        if let Some(Condition { mask, minus_if_set }) = self.fork.take() {
            trace.act(Kind::Fork { minus_if_set }, mask.as_slice());
        }
        if let Carry::Saved(mask) = self.carry {
            trace.act(Kind::SetCarry, &[mask]);
        }
        for byte in &mut sum[self.place..end] {
            let mut term = self.bytes.pop().unwrap_or(trace.zero);
            if let Some((alu, mask)) = self.filter {
                term = trace.alu(alu, term, mask);
            }
            *byte = trace.sum(self.sign, !matches!(self.carry, Carry::Clear), *byte, term);
            self.carry = Carry::Flag;
        }
        self.place = end;
    }

    /// Goes on up to `end`, and saves the carry for later.
    pub fn pause_at(&mut self, trace: &mut Trace, sum: &mut [Value], end: usize) {
        if self.place < end {
            self.run(trace, sum, end);
            self.carry = Carry::Saved(trace.mask());
        }
    }
}

/// The carries less the borrows that have left the middle of the sum.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    pub count: Value,
    /// The sign extension of `count`, unless that cannot be negative.
    pub extension: Option<Value>,
}

impl Tally {
    /// -1 or 0.
    pub fn of_mask(mask: Value) -> Self {
        Self { count: mask, extension: Some(mask) }
    }

    /// Takes in the flag that a chain left. Only one chain may subtract.
    fn absorb(self, trace: &mut Trace, sign: Sign) -> Self {
        if sign == Sign::Minus && self.count == trace.zero {
            return Self { count: trace.mask(), extension: Some(trace.mask()) };
        }
        let count = trace.sum(sign, true, self.count, trace.zero);
        if sign == Sign::Either {
            trace.act(Kind::Join, &[]);
        }
        let extension = match (sign, self.extension) {
            (Sign::Plus, extension) => extension.map(|byte| trace.add(true, byte, trace.zero)),
            (_, None) => Some(trace.mask()),
            (_, Some(_)) => unreachable!("a second subtraction"),
        };
        Self { count, extension }
    }
}

/// Runs `chains` up to `end`, and ripples their merged carry through the rest of `sum`.
///
/// All chains reach one of `pauses` before any goes past it, which keeps fewer bytes in flight.
pub fn merge(
    trace: &mut Trace,
    sum: &mut [Value],
    mut chains: Vec<Chain>,
    mut tally: Tally,
    pauses: &[usize],
    end: usize,
) {
    for &pause in pauses {
        chains.iter_mut().for_each(|chain| chain.pause_at(trace, sum, pause));
    }
    // A last chain that adds needs no tally of its own: it runs on into the top.
    let last = chains.pop_if(|chain| chain.sign == Sign::Plus);
    for chain in &mut chains {
        chain.run(trace, sum, end);
        tally = tally.absorb(trace, chain.sign);
    }
    let carry = last.map_or(Carry::Clear, |mut last| {
        last.run(trace, sum, end);
        last.carry
    });
    let mut top = vec![tally.extension.unwrap_or(trace.zero); sum.len() - end];
    top[0] = tally.count;
    Chain { carry, ..Chain::new(Sign::Plus, end, &top) }.run(trace, sum, sum.len());
}
