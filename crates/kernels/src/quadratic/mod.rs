//! The methods that multiply each byte of one operand by each byte of the other, for one size.

mod accumulator;
mod buffer;
mod hybrid;
mod looped_caching;
mod operand_caching;
mod operand_scanning;
mod product_scanning;

use avrprof_codegen::builder::{Asm, X, Y, Z, argument};
use buffer::Buffer;
pub use hybrid::hybrid;
pub use looped_caching::looped_caching;
pub use operand_caching::operand_caching;
pub use operand_scanning::operand_scanning;
pub use product_scanning::product_scanning;

/// The arguments of `void f(r, a, b)`.
struct Buffers {
    r: Buffer,
    a: Buffer,
    b: Buffer,
}

/// Starts a kernel for operands of `bytes`, with r at Z, a at Y and b at X.
fn begin(bytes: usize) -> (Asm, Buffers) {
    let mut asm = Asm::new();
    asm.frame(&[(Z, argument(0)), (Y, argument(1)), (X, argument(2))]);
    let buffers = Buffers {
        r: Buffer::new(Z, 2 * bytes),
        a: Buffer::new(Y, bytes),
        b: Buffer::new(X, bytes),
    };
    (asm, buffers)
}

/// The `i` for which `a[i] * b[column - i]` exists, with operands of `length`.
pub fn column_span(column: usize, length: usize) -> std::ops::Range<usize> {
    (column + 1).saturating_sub(length)..length.min(column + 1)
}
