//! The quadratic products at the bottom of the recursion.
//!
//! Their unit is the strip, `x * ys + sum + extra` for bytes `x` and `extra`. That always fits one
//! byte more than `ys`, so a strip's top byte takes any carry and nothing ripples further. The
//! products at even places do not overlap, nor do those at odd places, and each set goes in by one
//! carry chain. Beyond its MUL and its two additions, a product then costs one cycle: a MOVW to wait
//! for its chain, or the chain's last ADC. An n-byte block takes 5n^2 - 2n cycles.

use super::trace::{Byte, Kind, Trace, Value};

/// Bytes from the least significant up, with holes for zeros.
type Sparse = Vec<Option<Value>>;

/// `rows * columns`, plus up to two addends that are no longer than the operands.
pub fn multiply(
    trace: &mut Trace,
    rows: &[Byte],
    columns: &[Byte],
    addends: &[&[Value]],
) -> Vec<Value> {
    let columns = trace.get_all(columns);
    let mut sum = sparse(addends.first().copied().unwrap_or_default(), rows.len() + columns.len());
    for (place, &byte) in rows.iter().enumerate() {
        let x = trace.get(byte);
        let extra = addends.get(1).and_then(|addend| addend.get(place).copied());
        add_row(trace, &mut sum[place..], x, &columns, extra);
    }
    dense(sum)
}

/// `a^2 + addend`: the products of different bytes, doubled, and then the bytes' squares.
pub fn square(trace: &mut Trace, a: &[Byte], addend: &[Value]) -> Vec<Value> {
    let a = trace.get_all(a);
    let top = 2 * a.len() - 1;
    let mut sum = vec![None; top + 1];
    for place in 0..a.len() - 1 {
        add_row(trace, &mut sum[2 * place + 1..], a[place], &a[place + 1..], None);
    }
    sum[top] = Some(trace.zero);
    let once = sum.clone();
    add_sparse(trace, &mut sum, &once);
    add_squares(trace, &mut sum, &a, &sparse(addend, top + 1));
    dense(sum)
}

/// `a * b` by Comba's method, with three additions for each product.
pub fn scan_products(trace: &mut Trace, a: &[Value], b: &[Value]) -> Vec<Value> {
    let length = a.len() + b.len();
    let mut sum = trace.mul(a[0], b[0]).to_vec();
    for column in 1..length - 1 {
        for i in column.saturating_sub(b.len() - 1)..a.len().min(column + 1) {
            // The sum grows by one byte with each product until it is three bytes past the column.
            if sum.len() < length.min(column + 3) {
                sum.push(trace.compute(Kind::Zero, &[]));
            }
            let [low, high] = trace.mul(a[i], b[column - i]);
            for (place, term) in (column..sum.len()).zip([low, high, trace.zero]) {
                sum[place] = trace.add(place > column, sum[place], term);
            }
        }
    }
    sum
}

/// Adds `x * ys + extra` to `sum`, which has nothing above its first `ys.len()` bytes.
fn add_row(
    trace: &mut Trace,
    sum: &mut [Option<Value>],
    x: Value,
    ys: &[Value],
    mut extra: Option<Value>,
) {
    let mut start = 0;
    while start < ys.len() {
        // Strips of three and four need the fewest spare registers; one of two wastes a cycle.
        let end = start
            + match ys.len() - start {
                left @ ..=5 => left,
                left if left % 3 == 0 => 3,
                _ => 4,
            };
        let above = sum[end].take();
        add_strip(trace, &mut sum[start..=end], x, &ys[start..end], extra);
        if end < ys.len() {
            extra = std::mem::replace(&mut sum[end], above);
        }
        start = end;
    }
}

fn add_strip(
    trace: &mut Trace,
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
            [terms[place], terms[place + 1]] = trace.mul(x, ys[place]).map(Some);
        }
        add_sparse(trace, sum, &terms);
    }
}

/// Adds `addend`, and each byte's square at twice the byte's place, two squares at a time.
///
/// The low byte of a square is at most 249, so the next square takes the carries.
fn add_squares(trace: &mut Trace, sum: &mut [Option<Value>], a: &[Value], addend: &Sparse) {
    let mut first = trace.mul(a[0], a[0]);
    let mut start = 0;
    while start < a.len() {
        let end = if a.len() - start <= 3 { a.len() } else { start + 2 };
        let next = a.get(end).map(|&byte| trace.mul(byte, byte));
        let mut squares = first.map(Some).to_vec();
        for &byte in &a[start + 1..end] {
            squares.extend(trace.mul(byte, byte).map(Some));
        }
        let places = 2 * start..2 * end;
        let mut window = sum[places.clone()].to_vec();
        window.extend(next.map(|[low, _]| Some(low)));
        add_sparse(trace, &mut window, &squares);
        add_sparse(trace, &mut window, &addend[places.clone()]);
        if let Some([_, high]) = next {
            first = [window.pop().flatten().expect("the next square's low byte"), high];
        }
        sum[places].copy_from_slice(&window);
        start = end;
    }
}

/// Adds `terms` to `sum` in one chain, which starts where both have a byte and must not carry out.
fn add_sparse(trace: &mut Trace, sum: &mut [Option<Value>], terms: &[Option<Value>]) {
    let mut carry = false;
    for (place, byte) in sum.iter_mut().enumerate() {
        let term = terms.get(place).copied().flatten();
        if carry || byte.is_some() && term.is_some() {
            let [x, y] = [*byte, term].map(|value| value.unwrap_or(trace.zero));
            *byte = Some(trace.add(carry, x, y));
            carry = true;
        } else {
            *byte = byte.or(term);
        }
    }
}

fn sparse(bytes: &[Value], length: usize) -> Sparse {
    (0..length).map(|place| bytes.get(place).copied()).collect()
}

fn dense(sum: Sparse) -> Vec<Value> {
    sum.into_iter().map(|byte| byte.expect("a product fills every place")).collect()
}
