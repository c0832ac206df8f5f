//! Hutter and Wenger's operand caching, unrolled.
//!
//! With `e` bytes of each operand in registers, the product is built as a series of squares
//! `a[n - m..] * b[..m]`, with `m` growing by `e` until it is `n`. Each adds one L-shaped row to the
//! last, by product scanning: first `e` bytes of a stay while b slides past, then the top `e` bytes
//! of b stay while a slides past. So a column loads one byte of an operand, however long it is.

use avrprof_codegen::builder::{Asm, Pool, R0, Reg};

use super::accumulator::Accumulator;
use super::{Buffers, begin, column_span};
use crate::catalogue::{Config, Knob};

pub fn operand_caching(config: &Config) -> Asm {
    let n = config.bytes();
    let e = config.get(Knob::Rows).min(n);
    let (mut asm, mut buffers) = begin(n);
    let cache = Cache::new(&mut asm, &mut Pool::default(), e);
    for m in (first_square(n, e)..=n).step_by(e) {
        cache.row(&mut asm, &mut buffers, n - m, m);
    }
    asm
}

/// The side of the initial block: what the whole rows leave over.
pub(super) fn first_square(n: usize, e: usize) -> usize {
    (n - 1) % e + 1
}

/// The registers of operand caching.
pub(super) struct Cache {
    pub a: Vec<Reg>,
    pub b: Vec<Reg>,
    sum: Vec<Reg>,
    pub zero: Reg,
}

impl Cache {
    pub fn new(asm: &mut Asm, pool: &mut Pool, e: usize) -> Self {
        let (sum, zero) = (pool.take(asm, 3, "sum"), pool.take_zero(asm));
        Self { a: pool.take(asm, e, "a"), b: pool.take(asm, e, "b"), sum, zero }
    }

    pub fn empty_sum(&self) -> Accumulator {
        Accumulator::new(&self.sum, self.zero)
    }

    /// Extends the square in the result to `a[start..start + m] * b[..m]`.
    pub fn row(&self, asm: &mut Asm, buffers: &mut Buffers, start: usize, m: usize) {
        let e = self.a.len().min(m);
        let mut sum = self.empty_sum();
        let kind = if m == e { "The initial block" } else { "A row" };
        asm.comment(format!("{kind}, after which r[{start}..] = a[{start}..] * b[..{m}]"));
        for column in 0..2 * m {
            let k = start + column;
            let inside_last_square = (e..2 * m - e).contains(&column);
            asm.comment(format!("r[{k}]"));
            let span = column_span(column, m);
            let span = span.start..span.end.min(span.start + e);
            // A byte is loaded in the first column that needs it, over one that is finished with.
            if column < e || (m..2 * m - e).contains(&column) {
                let i = span.end - 1;
                buffers.a.load(asm, self.a[i % e], start + i);
                asm.note(format!("a[{}]", start + i));
            }
            if column < m {
                buffers.b.load(asm, self.b[column % e], column);
                asm.note(format!("b[{column}]"));
            }
            if inside_last_square {
                buffers.r.peek(asm, R0, k);
                sum.add(asm, 0, &[R0], 0xff);
            }
            for i in span {
                sum.add_product(asm, self.a[i % e], self.b[(column - i) % e]);
            }
            buffers.r.store(asm, k, sum.shift_out());
        }
    }
}
