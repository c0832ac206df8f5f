//! Product scanning: each byte of the result is the sum of one column of byte products.

use avrprof_codegen::builder::{Asm, Pool, Reg, regs};

use super::accumulator::Accumulator;
use super::{Buffers, begin, column_span};
use crate::catalogue::Config;

/// The longest operands that fit in registers together.
const MOST_IN_REGISTERS: usize = 12;

pub fn product_scanning(config: &Config) -> Asm {
    let n = config.bytes();
    if n <= MOST_IN_REGISTERS { in_registers(n) } else { from_memory(n) }
}

/// Loads each byte once. The operands' pointers then become the accumulator.
fn in_registers(n: usize) -> Asm {
    let (mut asm, mut buffers) = begin(n);
    let mut pool = Pool::default();
    let (a, b) = (pool.take(&mut asm, n, "a"), pool.take(&mut asm, n, "b"));
    asm.comment("Both operands fit in registers, which frees X and Y.");
    (0..n).for_each(|i| buffers.a.load(&mut asm, a[i], i));
    (0..n).for_each(|j| buffers.b.load(&mut asm, b[j], j));

    let freed = regs(26..30);
    let (sum, zero) = (&freed[..3], freed[3]);
    asm.name_numbered(sum, "sum");
    asm.name(zero, "zero");
    asm.clr(zero);
    scan(&mut asm, &mut buffers, Accumulator::new(sum, zero), n, |_, _, i, j| (a[i], b[j]));
    asm
}

/// Loads two bytes for each product.
fn from_memory(n: usize) -> Asm {
    let (mut asm, mut buffers) = begin(n);
    let mut pool = Pool::default();
    let sum = pool.take(&mut asm, 3, "sum");
    let (a, b) = (pool.take_one(&mut asm, "a"), pool.take_one(&mut asm, "b"));
    let sum = Accumulator::new(&sum, pool.take_zero(&mut asm));
    scan(&mut asm, &mut buffers, sum, n, |asm, buffers, i, j| {
        buffers.a.load_down(asm, a, i);
        buffers.b.load(asm, b, j);
        (a, b)
    });
    asm
}

/// Sums every column. `fetch` gives the registers that hold `a[i]` and `b[j]`.
fn scan(
    asm: &mut Asm,
    buffers: &mut Buffers,
    mut sum: Accumulator,
    n: usize,
    fetch: impl Fn(&mut Asm, &mut Buffers, usize, usize) -> (Reg, Reg),
) {
    for column in 0..2 * n {
        asm.comment(format!("r[{column}]"));
        for j in column_span(column, n) {
            let (a, b) = fetch(asm, buffers, column - j, j);
            sum.add_product(asm, a, b);
        }
        buffers.r.store(asm, column, sum.shift_out());
    }
}
