//! Unrolled levels of refined, subtractive Karatsuba.
//!
//! In the terms of [`crate::recombination`], the sum is regrouped as
//!
//! ```text
//! A B = (1 + W) T + W M,   where T = L + W H.
//! ```
//!
//! T costs no chain of its own, because the product H takes the top of L as an addend.

use avrprof_codegen::arithmetic::{Alu, Datapath, Sign};
use avrprof_codegen::ir::{Byte, Hints, Input, IrBuilder, Operation, Value};

use super::block;
use super::chain::{Chain, Condition, NetCarry, merge};
use super::plan::{Choice, Plan};
use super::square::Square;
use crate::recombination::magnitude;

/// One operand for a square, or two for a product.
pub type Operands<'a> = &'a [&'a [Byte]];

/// A difference of halves.
struct Difference {
    /// Its magnitude, or its two's complement under [`Choice::Correct`].
    bytes: Vec<Value>,
    negative: Value,
}

/// The product of `operands` plus `addend`, which is no longer than they are.
///
/// `name` is the way to it from the top: HM is the M of the top level's H.
pub fn product(
    ir: &mut IrBuilder,
    plan: &Plan,
    name: &str,
    operands: Operands,
    addend: &[Value],
) -> Vec<Value> {
    match &plan.parts {
        Some(parts) => Level::new(ir, plan, name, operands).product(parts, addend),
        None => leaf(ir, plan, name, operands, &[addend]),
    }
}

fn leaf(
    ir: &mut IrBuilder,
    plan: &Plan,
    name: &str,
    operands: Operands,
    addends: &[&[Value]],
) -> Vec<Value> {
    let narrow = plan.has(Choice::Narrow);
    let bytes = operands[0].len();
    let plus = if addends[0].is_empty() { "" } else { ", added to what lies under it" };
    let [a, b] = *operands else {
        begin(ir, plan, name, &format!("a square of {bytes} bytes{plus}"));
        let a = ir.get_all(operands[0]);
        let mut square = Square::new(ir, a, addends[0]);
        if plan.has(Choice::HalveAddend) {
            square.halve_addend();
        }
        let mut pauses = plan.pauses([1, 2, 3].map(|quarters| (quarters * bytes + 2) / 8 * 2));
        pauses.retain(|pause| (1..bytes - 1).contains(pause));
        return square.finish(&pauses, narrow);
    };
    begin(ir, plan, name, &format!("a block of {bytes} x {bytes} bytes{plus}"));
    let (rows, columns) = if plan.has(Choice::Transpose) { (b, a) } else { (a, b) };
    if plan.has(Choice::Preload) {
        ir.get_all(rows);
    }
    block::multiply(ir, rows, columns, addends, narrow)
}

/// Starts a stretch of the code that `plan` governs.
fn begin(ir: &mut IrBuilder, plan: &Plan, name: &str, text: &str) {
    ir.hints = Hints { thrifty: plan.has(Choice::Thrifty), hold_y: plan.has(Choice::HoldY) };
    ir.comment(format!("{}: {text}.", if name.is_empty() { "Result" } else { name }));
}

/// Lets go of each of `halves` whose choice the plan has made.
fn forget(ir: &mut IrBuilder, plan: &Plan, choices: [Choice; 2], halves: Operands) {
    for (half, choice) in halves.iter().zip(choices) {
        if plan.has(choice) {
            ir.forget(half);
        }
    }
}

struct Level<'a> {
    ir: &'a mut IrBuilder,
    plan: &'a Plan,
    name: &'a str,
    lows: Vec<&'a [Byte]>,
    highs: Vec<&'a [Byte]>,
    /// The lengths of the halves. The high one has the odd byte.
    low: usize,
    high: usize,
    /// The sign of M, once it is known, where M is a product of magnitudes.
    negative: Option<Condition>,
}

impl<'a> Level<'a> {
    fn new(ir: &'a mut IrBuilder, plan: &'a Plan, name: &'a str, operands: Operands<'a>) -> Self {
        let (low, high) = (operands[0].len() / 2, operands[0].len().div_ceil(2));
        let (lows, highs) = operands.iter().map(|operand| operand.split_at(low)).unzip();
        Self { ir, plan, name, lows, highs, low, high, negative: None }
    }

    fn product(mut self, [l_plan, h_plan, m_plan]: &[Plan; 3], addend: &[Value]) -> Vec<Value> {
        let low = self.low;
        let l = product(self.ir, l_plan, &self.part("L"), &self.lows, &[]);
        forget(self.ir, self.plan, Choice::RELOAD_LOW, &self.lows);

        // The sum starts as the bottom of T, and W T above it.
        let mut sum = [&l[..low], &l[..low]].concat();
        let addend = (!addend.is_empty()).then(|| self.start_addend(&mut sum, addend));

        let mut differences = [None, None];
        self.take_differences(&mut differences, true);
        let h = product(self.ir, h_plan, &self.part("H"), &self.highs, &l[low..]);
        forget(self.ir, self.plan, Choice::RELOAD_HIGH, &self.highs);
        self.take_differences(&mut differences, false);
        sum.extend(&h);

        let differences: Vec<_> = differences.into_iter().flatten().collect();
        if self.plan.has(Choice::Correct) {
            self.finish_corrected(m_plan, &mut sum, &h, &differences, addend);
        } else {
            self.finish_absolute(m_plan, &mut sum, &h, &differences, addend);
        }
        sum
    }

    fn part(&self, letter: &str) -> String {
        format!("{}{letter}", self.name)
    }

    fn begin(&mut self, text: &str) {
        begin(self.ir, self.plan, self.name, text);
    }

    fn start_addend(&mut self, sum: &mut [Value], addend: &[Value]) -> Chain {
        self.begin("start adding what lies under it");
        let mut chain = Chain::new(Sign::Plus, 0, addend);
        let end = if self.plan.has(Choice::AddendLate) { self.low } else { sum.len() };
        chain.pause_at(self.ir, sum, end);
        chain
    }

    /// Whether the difference of a (`side` 0) or of b (`side` 1) is taken before H.
    fn is_early(&self, side: usize) -> bool {
        self.plan.has(Choice::EARLY[side])
    }

    /// Whether a difference is high - low. M wants exactly one that is. But a subtraction destroys
    /// its minuend, so where the sign can be mended instead, one that comes before H never is.
    fn is_reversed(&self, side: usize) -> bool {
        let reversed = match (self.is_early(0), self.is_early(1)) {
            (_, false) => Some(1),
            (false, true) => Some(0),
            (true, true) => self.plan.has(Choice::Correct).then_some(1),
        };
        reversed == Some(side)
    }

    fn take_differences(&mut self, differences: &mut [Option<Difference>; 2], early: bool) {
        for side in if self.plan.has(Choice::BFirst) { [1, 0] } else { [0, 1] } {
            if side < self.lows.len() && self.is_early(side) == early {
                differences[side] = Some(self.difference(side));
                if let [Some(a), Some(b)] = differences
                    && !self.plan.has(Choice::Correct)
                {
                    self.negative = Some(self.sign_of_product(a, b));
                }
            }
        }
    }

    fn difference(&mut self, side: usize) -> Difference {
        self.begin(["the difference of a's halves", "the difference of b's halves"][side]);
        let (low, high, reversed) = (self.lows[side], self.highs[side], self.is_reversed(side));
        let ir = &mut *self.ir;
        // X cannot go back and forth between the halves.
        if matches!(low[0], Byte::Input(Input::X, _)) {
            ir.get_all(low);
        }
        ir.approach(high);
        let mut bytes = Vec::new();
        for (place, &byte) in high.iter().enumerate() {
            let low = low.get(place).map_or(ir.zero, |&byte| ir.get(byte));
            let high = ir.get(byte);
            let (x, y) = if reversed { (high, low) } else { (low, high) };
            bytes.push(ir.sum(Sign::Minus, place > 0, x, y));
        }
        let negative = ir.mask();
        if !self.plan.has(Choice::Correct) {
            for (place, byte) in bytes.iter_mut().enumerate() {
                *byte = magnitude(ir, place > 0, *byte, negative);
            }
        }
        if self.plan.has(Choice::RELOAD_HIGH[side]) {
            ir.forget(high);
        }
        Difference { bytes, negative }
    }

    /// The place in the sum where the top begins, which only a carry reaches.
    fn end(&self) -> usize {
        self.low + 2 * self.high
    }

    /// Multiplies the magnitudes of the differences, and gives the product its sign afterwards.
    fn finish_absolute(
        &mut self,
        m_plan: &Plan,
        sum: &mut [Value],
        h: &[Value],
        differences: &[Difference],
        addend: Option<Chain>,
    ) {
        let operands: Vec<_> = differences.iter().map(Difference::operand).collect();
        let operands: Vec<_> = operands.iter().map(Vec::as_slice).collect();
        let m = product(self.ir, m_plan, &self.part("M"), &operands, &[]);

        self.begin("add up L, H and M");
        let unsigned = NetCarry { count: self.ir.zero, extension: None };
        let (m, net) = match self.negative {
            None => (Chain::new(Sign::Minus, self.low, &m), unsigned),
            Some(Condition { mask: Some(mask), .. }) if !self.plan.has(Choice::Branch) => {
                (Chain::negated_if(mask, self.low, &m), NetCarry::of_mask(mask))
            }
            Some(condition) => (Chain::forked(condition, self.low, &m), unsigned),
        };
        let h = Chain::new(Sign::Plus, self.low, h);
        let mut chains: Vec<_> = [Some(m), addend, Some(h)].into_iter().flatten().collect();
        if self.plan.has(Choice::MiddleLast) {
            chains.reverse();
        }
        let (low, end) = (self.low, self.end());
        let pauses = self.plan.pauses([low + low / 2, 2 * low, 2 * low + self.high / 2]);
        merge(self.ir, sum, chains, net, &pauses, end);
    }

    fn sign_of_product(&mut self, a: &Difference, b: &Difference) -> Condition {
        let differ = self.ir.alu(Alu::Eor, a.negative, b.negative);
        let minus_if_set = self.is_reversed(0) != self.is_reversed(1);
        if self.plan.has(Choice::SignInT) {
            self.ir.act(Operation::SetT, &[differ]);
            Condition { mask: None, minus_if_set }
        } else if minus_if_set || self.plan.has(Choice::Branch) {
            Condition { mask: Some(differ), minus_if_set }
        } else {
            let agree = self.ir.unary(Alu::Com, differ);
            Condition { mask: Some(agree), minus_if_set: true }
        }
    }

    /// Multiplies the differences in two's complement. With V = 256^high and signs s and t,
    /// (d - s V)(e - t V) = d e - V (s e + t d) + s t V^2. The corrections cost what the magnitudes
    /// would, but nothing is negated, and the block takes the low halves of both other terms along.
    fn finish_corrected(
        &mut self,
        m_plan: &Plan,
        sum: &mut [Value],
        h: &[Value],
        differences: &[Difference],
        mut addend: Option<Chain>,
    ) {
        let [a, b] = differences else { unreachable!("only products are corrected") };
        let (middle, end) = (self.low + self.high, self.end());
        let mut upper = Chain::new(Sign::Plus, middle, &sum[middle..end]);
        let addends = [&sum[self.low..middle], &h[..self.high]];
        let m = leaf(self.ir, m_plan, &self.part("M"), &[&a.operand(), &b.operand()], &addends);
        sum[self.low..end].copy_from_slice(&m);

        self.begin("correct M for the signs, and add the rest of L and H");
        let ir = &mut *self.ir;
        Chain::minus_if(a.negative, middle, &b.bytes).run(ir, sum, end);
        let borrow = ir.mask();
        Chain::minus_if(b.negative, middle, &a.bytes).run(ir, sum, end);
        let both = ir.alu(Alu::And, a.negative, b.negative);
        let negative = ir.sum(Sign::Minus, true, borrow, both);

        // An addend that has only its carry left hands it to a chain that starts there.
        if let Some(spent) = addend.take_if(|chain| chain.place == middle) {
            upper.carry = spent.carry;
        }
        let h = Chain::new(Sign::Plus, middle, &h[self.high..]);
        let chains = [addend, Some(upper), Some(h)].into_iter().flatten().collect();
        merge(ir, sum, chains, NetCarry::of_mask(negative), &[], end);
    }
}

impl Difference {
    fn operand(&self) -> Vec<Byte> {
        self.bytes.iter().copied().map(Byte::Value).collect()
    }
}
