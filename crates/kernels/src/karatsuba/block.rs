//! The quadratic products at the bottom of the recursion.
//!
//! Their unit is the strip, `x * ys + sum + extra` for bytes `x` and `extra`. That always fits one
//! byte more than `ys`, so a strip's top byte takes any carry and nothing ripples further. The
//! products at even places do not overlap, nor do those at odd places, and each set goes in by one
//! carry chain. Beyond its MUL and its two additions, a product then costs one cycle: a MOVW to wait
//! for its chain, or the chain's last ADC. An n-byte block takes about 5n^2 - 2n cycles.

use avrprof_codegen::ir::{Byte, IrBuilder, Operation, Value};

use crate::quadratic::column_span;

/// Bytes from the least significant up, with holes for zeros.
pub type Sparse = Vec<Option<Value>>;

/// `rows * columns`, plus up to two addends that are no longer than the operands.
/// Strips that are `narrow` are never five bytes long.
pub fn multiply(
    ir: &mut IrBuilder,
    rows: &[Byte],
    columns: &[Byte],
    addends: &[&[Value]],
    narrow: bool,
) -> Vec<Value> {
    let columns = ir.get_all(columns);
    let mut sum = sparse(addends.first().copied().unwrap_or_default(), rows.len() + columns.len());
    for (place, &byte) in rows.iter().enumerate() {
        let x = ir.get(byte);
        let extra = addends.get(1).and_then(|addend| addend.get(place).copied());
        add_row(ir, &mut sum[place..], x, &columns, extra, narrow);
    }
    dense(sum)
}

/// `a * b` for operands of one length, by Comba's method, with three additions for each product.
pub fn scan_products(ir: &mut IrBuilder, a: &[Value], b: &[Value]) -> Vec<Value> {
    let length = a.len() + b.len();
    let mut sum = ir.mul(a[0], b[0]).to_vec();
    for column in 1..length - 1 {
        for i in column_span(column, a.len()) {
            // The sum grows by one byte with each product until it is three bytes past the column.
            if sum.len() < length.min(column + 3) {
                sum.push(ir.compute(Operation::Zero, &[]));
            }
            let [low, high] = ir.mul(a[i], b[column - i]);
            for (place, term) in (column..sum.len()).zip([low, high, ir.zero]) {
                sum[place] = ir.add(place > column, sum[place], term);
            }
        }
    }
    sum
}

/// Adds `x * ys + extra` to `sum`, which has nothing above its first `ys.len()` bytes.
pub fn add_row(
    ir: &mut IrBuilder,
    sum: &mut [Option<Value>],
    x: Value,
    ys: &[Value],
    mut extra: Option<Value>,
    narrow: bool,
) {
    let mut start = 0;
    while start < ys.len() {
        // Strips of three and four need the fewest spare registers; one of two wastes a cycle.
        let end = start
            + match ys.len() - start {
                5 if narrow => 3,
                left @ ..=5 => left,
                left if left % 3 == 0 => 3,
                _ => 4,
            };
        let above = sum[end].take();
        add_strip(ir, &mut sum[start..=end], x, &ys[start..end], extra);
        if end < ys.len() {
            extra = std::mem::replace(&mut sum[end], above);
        }
        start = end;
    }
}

fn add_strip(
    ir: &mut IrBuilder,
    sum: &mut [Option<Value>],
    x: Value,
    ys: &[Value],
    extra: Option<Value>,
) {
    // The top product comes first, since both chains end in its high byte.
    for parity in [(ys.len() - 1) % 2, ys.len() % 2] {
        let mut places: Vec<_> = (parity..ys.len()).step_by(2).collect();
        // The last product should be used up where MUL leaves it, so it needs a sum under it.
        if sum[0].is_some() {
            places.reverse();
        }
        let mut terms = vec![None; sum.len()];
        terms[0] = extra;
        for place in places {
            [terms[place], terms[place + 1]] = ir.mul(x, ys[place]).map(Some);
        }
        add_sparse(ir, sum, &terms);
    }
}

/// Adds `terms` to `sum` in one chain, which starts where both have a byte and must not carry out.
pub fn add_sparse(ir: &mut IrBuilder, sum: &mut [Option<Value>], terms: &[Option<Value>]) {
    let mut carry = false;
    for (place, byte) in sum.iter_mut().enumerate() {
        let term = terms.get(place).copied().flatten();
        if carry || byte.is_some() && term.is_some() {
            let [x, y] = [*byte, term].map(|value| value.unwrap_or(ir.zero));
            *byte = Some(ir.add(carry, x, y));
            carry = true;
        } else {
            *byte = byte.or(term);
        }
    }
}

pub fn sparse(bytes: &[Value], length: usize) -> Sparse {
    (0..length).map(|place| bytes.get(place).copied()).collect()
}

pub fn dense(sum: Sparse) -> Vec<Value> {
    sum.into_iter().map(|byte| byte.expect("a product fills every place")).collect()
}
