//! Products of a few bytes, from registers to registers.

use avrprof_codegen::allocator::fit;
use avrprof_codegen::builder::{Asm, Reg, regs};
use avrprof_codegen::ir::{Byte, IrBuilder, Value};

use super::block;

/// The longest operands for which everything fits the registers.
const MOST_SMALL_BYTES: usize = 6;

/// Code with no frame and no `RET`. It keeps its operands and Z, and touches no memory.
#[derive(Clone, Debug)]
pub struct RegisterBlock {
    pub asm: Asm,
    /// Least significant byte first, as are `b` and `product`.
    pub a: Vec<Reg>,
    pub b: Vec<Reg>,
    pub product: Vec<Reg>,
}

/// The block that the Karatsuba kernels are built from, for two to six bytes.
pub fn small_block(bytes: usize) -> RegisterBlock {
    build(bytes, |ir, a, b| {
        let operand =
            |values: &[Value]| values.iter().copied().map(Byte::Value).collect::<Vec<_>>();
        block::multiply(ir, &operand(a), &operand(b), &[], false)
    })
}

/// Plain product scanning, to compare [`small_block`] with.
pub fn small_product_scanning(bytes: usize) -> RegisterBlock {
    build(bytes, block::scan_products)
}

fn build(
    bytes: usize,
    multiply: fn(&mut IrBuilder, &[Value], &[Value]) -> Vec<Value>,
) -> RegisterBlock {
    assert!((2..=MOST_SMALL_BYTES).contains(&bytes), "no small block of {bytes} bytes");
    let registers = regs(2..2 + 2 * bytes as u8);
    let mut ir = IrBuilder::new();
    let operands: Vec<_> = registers.iter().map(|&register| ir.given(register)).collect();
    let product = multiply(&mut ir, &operands[..bytes], &operands[bytes..]);
    let code = ir.keep(&[product, operands].concat());
    let allocated = fit(code).expect("a small block fits the registers").allocate();
    RegisterBlock {
        asm: allocated.asm,
        a: registers[..bytes].to_vec(),
        b: registers[bytes..].to_vec(),
        product: allocated.yielded[..2 * bytes].to_vec(),
    }
}
