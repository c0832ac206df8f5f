//! The quadratic square at the bottom of the recursion: the products of different bytes, doubled,
//! plus the bytes' own squares.

use avrprof_codegen::arithmetic::Alu;
use avrprof_codegen::ir::{IrBuilder, Operation, Value};

use super::block::{Sparse, add_row, add_sparse, dense, sparse};
use super::chain::Carry;

pub struct Square<'a> {
    ir: &'a mut IrBuilder,
    a: Vec<Value>,
    sum: Sparse,
    /// What is left to add after the doubling.
    addend: Sparse,
    /// The bit that the doubling shifts in.
    carry: Carry,
    /// The square that the next stretch starts with. Its low byte, at most 249, takes the carries
    /// of the stretch before.
    next: Option<[Value; 2]>,
}

impl<'a> Square<'a> {
    /// For `a^2 + addend`, where the addend is no longer than `a`.
    pub fn new(ir: &'a mut IrBuilder, a: Vec<Value>, addend: &[Value]) -> Self {
        let (sum, addend) = (vec![None; 2 * a.len()], sparse(addend, 2 * a.len()));
        Self { ir, a, sum, addend, carry: Carry::Clear, next: None }
    }

    /// Makes half the addend the start of the sum. The shifts take a cycle a byte, but the addend
    /// needs no registers of its own.
    pub fn halve_addend(&mut self) {
        let mut carry = false;
        for (half, whole) in self.sum.iter_mut().zip(&mut self.addend).skip(1).rev() {
            if let Some(byte) = whole.take() {
                *half = Some(self.ir.unary(Alu::Halve { carry }, byte));
                carry = true;
            }
        }
        if carry {
            self.carry = Carry::Saved(self.ir.mask());
        }
    }

    /// At each of `pauses`, which are even, the bytes of `a` below it are finished with.
    pub fn finish(mut self, pauses: &[usize], narrow: bool) -> Vec<Value> {
        let length = self.a.len();
        let mut start = 0;
        for &end in pauses.iter().chain([&length]) {
            for place in start..end {
                let (x, ys) = (self.a[place], &self.a[place + 1..]);
                add_row(self.ir, &mut self.sum[2 * place + 1..], x, ys, None, narrow);
            }
            self.double(start, end);
            while start < end {
                let stop = if end - start <= 3 { end } else { start + 2 };
                self.add_squares(start, stop);
                start = stop;
            }
        }
        dense(self.sum)
    }

    fn square(&mut self, place: usize) -> Option<[Value; 2]> {
        self.a.get(place).map(|&byte| self.ir.mul(byte, byte))
    }

    /// Doubles the part of the sum that lies under the squares of `start..end`.
    fn double(&mut self, start: usize, end: usize) {
        let ir = &mut *self.ir;
        let mut carry = false;
        if let Carry::Saved(mask) = self.carry {
            ir.act(Operation::SetCarry, &[mask]);
            carry = true;
        }
        for byte in &mut self.sum[(2 * start).max(1)..2 * end] {
            let once = byte.unwrap_or(ir.zero);
            *byte = Some(ir.add(std::mem::replace(&mut carry, true), once, once));
        }
        if end < self.a.len() {
            self.carry = Carry::Saved(ir.mask());
        }
    }

    /// Adds the squares of `start..stop`, and the addend's bytes under them.
    fn add_squares(&mut self, start: usize, stop: usize) {
        let first = self.next.or_else(|| self.square(start));
        self.next = self.square(stop);
        let others: Vec<_> = (start + 1..stop).map(|place| self.square(place)).collect();
        let squares = [first].into_iter().chain(others).flatten().flatten();
        let squares: Sparse = squares.map(Some).collect();

        let places = 2 * start..2 * stop;
        let mut window = self.sum[places.clone()].to_vec();
        window.extend(self.next.map(|[low, _]| Some(low)));
        let mut addend = self.addend[places.clone()].to_vec();
        // The sum has no first byte, so the addend's can stand there.
        if start == 0 {
            window[0] = addend[0].take();
        }
        add_sparse(self.ir, &mut window, &squares);
        add_sparse(self.ir, &mut window, &addend);
        if let Some([low, _]) = &mut self.next {
            *low = window.pop().flatten().expect("the next square's low byte");
        }
        self.sum[places].copy_from_slice(&window);
    }
}
