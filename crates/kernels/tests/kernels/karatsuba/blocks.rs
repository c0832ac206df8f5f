//! The small blocks, which have no ABI and are checked on their result alone.

use avrprof_codegen::builder::Reg;

use avrprof_isa::{ByteAddress, DataAddress, WordAddress};
use avrprof_kernels::karatsuba::{RegisterBlock, small_block, small_product_scanning};
use avrprof_sim::{Config, Machine, Stop, part};
use num_bigint::BigUint;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Runs `block` on bytes that are mostly extreme, and gives its cycles.
fn check_block(block: &RegisterBlock, runs: u32) -> u64 {
    const RET_CYCLES: u64 = 4;
    let code = block.asm.finish("block").machine_code(ByteAddress(0));
    let mut machine = Machine::new(Config::new(part::atmega128()), &code).unwrap();
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let number = |file: &[u8; 32], registers: &[Reg]| {
        let bytes: Vec<_> = registers.iter().map(|register| file[register.index()]).collect();
        BigUint::from_bytes_le(&bytes)
    };
    for _ in 0..runs {
        machine.state.registers.fill_with(|| {
            let [operation, any, ..] = random.next_u32().to_le_bytes();
            [0, 1, 0xfe, 0xff, 0xff, 0xff, any, any][usize::from(operation % 8)]
        });
        let before = machine.state.registers;
        machine.call(WordAddress(0), DataAddress(0x1000));
        assert_eq!(machine.run(u64::MAX), Stop::Returned);
        let after = &machine.state.registers;
        let (a, b) = (number(&before, &block.a), number(&before, &block.b));
        assert_eq!(number(after, &block.product), &a * &b, "{a:x} * {b:x}");
        assert_eq!((number(after, &block.a), number(after, &block.b)), (a, b));
    }
    machine.cycles / u64::from(runs) - RET_CYCLES
}

#[test]
fn small_blocks_are_right_and_meet_table_1() {
    for (bytes, block, scanning) in [(3, 42, 46), (4, 76, 83), (5, 118, 130), (6, 172, 187)] {
        assert!(check_block(&small_block(bytes), 20_000) <= block, "{bytes} bytes");
        assert!(check_block(&small_product_scanning(bytes), 20_000) <= scanning, "{bytes} bytes");
    }
}
