//! Operand scanning: each byte of b times all of a, added into the result in memory.

use avrprof_codegen::builder::{Asm, Pool, R0, R1};

use super::begin;
use crate::catalogue::Config;

pub fn operand_scanning(config: &Config) -> Asm {
    let n = config.bytes();
    let (mut asm, mut buffers) = begin(n);
    let mut pool = Pool::default();
    let [a, b, old, carry] = ["a", "b", "old", "carry"].map(|name| pool.take_one(&mut asm, name));
    let zero = pool.take_zero(&mut asm);

    for row in 0..n {
        let assign = if row == 0 { "=" } else { "+=" };
        asm.comment(format!("r[{row}..{}] {assign} a * b[{row}]", row + n + 1));
        buffers.b.load(&mut asm, b, row);
        for i in 0..n {
            buffers.a.load(&mut asm, a, i);
            asm.mul(a, b);
            // A product and two more bytes never exceed two bytes.
            if row > 0 {
                buffers.r.peek(&mut asm, old, row + i);
                asm.add(R0, old);
                asm.adc(R1, zero);
            }
            if i > 0 {
                asm.add(R0, carry);
                asm.adc(R1, zero);
            }
            buffers.r.store(&mut asm, row + i, R0);
            if i + 1 < n {
                asm.mov(carry, R1);
            }
        }
        buffers.r.store(&mut asm, row + n, R1);
    }
    asm
}
