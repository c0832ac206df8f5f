//! The hybrid method of Gura, Patel, Wander, Eberle and Chang Shantz: product scanning over blocks
//! of `width` bytes, and operand scanning in registers within each pair of blocks.

use avrprof_codegen::builder::{Asm, Pool, R0, R1, Reg};

use super::accumulator::{Accumulator, all_ones};
use super::{begin, column_span};
use crate::catalogue::{Config, Knob};

pub fn hybrid(config: &Config) -> Asm {
    let n = config.bytes();
    let width = config.get(Knob::Width).min(n);
    let (mut asm, mut buffers) = begin(n);
    let mut pool = Pool::default();
    let row = pool.take(&mut asm, width.next_multiple_of(2), "row");
    let sum = pool.take(&mut asm, 2 * width + 1, "sum");
    let a = pool.take(&mut asm, width, "a");
    let b = pool.take_one(&mut asm, "b");
    let zero = pool.take_zero(&mut asm);
    let mut sum = Accumulator::new(&sum, zero);

    let blocks = n.div_ceil(width);
    let block = |index: usize| index * width..n.min((index + 1) * width);
    for column in 0..2 * blocks {
        for index in column_span(column, blocks) {
            let (of_a, of_b) = (block(column - index), block(index));
            asm.comment(format!("sum += a[{of_a:?}] * b[{of_b:?}]"));
            let a = &a[..of_a.len()];
            for (&register, i) in a.iter().zip(of_a).rev() {
                buffers.a.load_down(&mut asm, register, i);
            }
            for (offset, j) in of_b.enumerate() {
                buffers.b.load(&mut asm, b, j);
                let product = multiply_row(&mut asm, a, b, &row, zero);
                sum.add(&mut asm, offset, &product, all_ones(a.len()) * 0xff);
            }
        }
        let finished = column * width..(2 * n).min((column + 1) * width);
        if !finished.is_empty() {
            asm.comment(format!("r[{finished:?}]"));
        }
        finished.for_each(|k| buffers.r.store(&mut asm, k, sum.shift_out()));
    }
    asm
}

/// Multiplies `a` by the byte `b`, and returns the registers of the product.
///
/// The even products lie side by side in `row`, and the odd ones are added across them. A product's
/// high byte is at most 0xfe, so each carry stops at the next of those.
fn multiply_row(asm: &mut Asm, a: &[Reg], b: Reg, row: &[Reg], zero: Reg) -> Vec<Reg> {
    for i in (0..a.len()).step_by(2) {
        asm.mul(a[i], b);
        asm.movw(row[i], R0);
    }
    let mut product = row[..a.len().next_multiple_of(2)].to_vec();
    for i in (1..a.len()).step_by(2) {
        asm.mul(a[i], b);
        asm.add(row[i], R0);
        if i + 1 == a.len() {
            asm.adc(R1, zero);
            product.push(R1);
        } else {
            asm.adc(row[i + 1], R1);
            asm.adc(row[i + 2], zero);
        }
    }
    product
}
