//! Immediates, register classes, calls and the scratch frame, on the simulator.

use avrprof_codegen::allocator::fit;
use avrprof_codegen::arithmetic::{Alu, Datapath};
use avrprof_codegen::builder::{Asm, Pointee, X, Y, Z, argument};
use avrprof_codegen::ir::{Input, IrBuilder, Value};
use avrprof_isa::{ByteAddress, DataAddress, WordAddress};
use avrprof_kernels::karatsuba::{self, Variant};
use avrprof_sim::{Config, Machine, Stop, part};
use num_bigint::BigUint;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Calls `asm` with a result buffer and these inputs, and returns the result's first `bytes`.
fn call(asm: &Asm, inputs: &[&[u8]], bytes: usize) -> Vec<u8> {
    let code = asm.finish("f").machine_code(ByteAddress(0));
    let mut machine = Machine::new(Config::new(part::atmega128()), &code).unwrap();
    // Each buffer crosses a multiple of 256.
    let address = |index: usize| 0x1f0 + 0x100 * index;
    for (index, input) in [&[][..]].iter().chain(inputs).enumerate() {
        machine.state.data[address(index)..][..input.len()].copy_from_slice(input);
        machine.state.set_pair(argument(index as u8), address(index) as u16);
    }
    machine.call(WordAddress(0), DataAddress(0x1010));
    assert_eq!((machine.run(100_000), machine.state.sp), (Stop::Returned, 0x1010));
    machine.state.data[address(0)..][..bytes].to_vec()
}

#[test]
fn immediates_find_upper_registers_under_any_pressure() {
    for seed in 0..200 {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let input: Vec<u8> = (0..random.random_range(2..44)).map(|_| random.random()).collect();
        let mut ir = IrBuilder::new();
        let bytes = ir.input(Input::Y, input.len());
        let mut live: Vec<(Value, u8)> =
            ir.get_all(&bytes).into_iter().zip(input.clone()).collect();
        for _ in 0..80 {
            let [to, from] = [(); 2].map(|()| random.random_range(0..live.len()));
            let ((x, a), (y, b), byte) = (live[from], live[to], random.random::<u8>());
            live[to] = match random.random_range(0..6) {
                0 => (ir.constant(byte), byte),
                1 => (ir.unary(Alu::AndImmediate(byte), x), a & byte),
                2 => (ir.unary(Alu::OrImmediate(byte), y), b | byte),
                3 => {
                    let low = ir.unary(Alu::SubtractImmediate { byte, carry: false }, x);
                    let high = ir.unary(Alu::SubtractImmediate { byte, carry: true }, y);
                    let borrow = u8::from(a < byte);
                    let expected = a.wrapping_sub(byte) ^ b.wrapping_sub(byte).wrapping_sub(borrow);
                    (ir.alu(Alu::Eor, low, high), expected)
                }
                4 => (ir.mul(x, y)[1], ((u16::from(a) * u16::from(b)) >> 8) as u8),
                _ => (ir.add(false, x, y), a.wrapping_add(b)),
            };
        }
        // This keeps every value alive to the end.
        let result: Vec<_> = live.iter().map(|&(value, _)| ir.unary(Alu::Com, value)).collect();
        let mut asm = fit(ir.store(&result)).unwrap().allocate().asm;
        asm.frame(&[(Z, argument(0)), (Y, argument(1))]);
        let expected: Vec<_> = live.iter().map(|&(_, byte)| !byte).collect();
        assert_eq!(call(&asm, &[&input], result.len()), expected, "seed {seed}");
    }
}

/// Adds 38 times the top half of the 64 bytes at Y to their bottom half, into 33 bytes at Z.
fn fold() -> Asm {
    let mut ir = IrBuilder::new();
    let (bytes, factor) = (ir.input(Input::Y, 64), ir.constant(38));
    let (mut result, mut carry) = (Vec::new(), ir.zero);
    for place in 0..32 {
        let [low, high] = [place, place + 32].map(|at| ir.get(bytes[at]));
        let mut sum = ir.mul(high, factor);
        for term in [low, carry] {
            sum = [ir.add(false, sum[0], term), ir.add(true, sum[1], ir.zero)];
        }
        result.push(sum[0]);
        carry = sum[1];
    }
    result.push(carry);
    fit(ir.store(&result)).unwrap().allocate().asm
}

#[test]
fn a_scratch_frame_takes_a_product_from_a_call_to_allocated_code() {
    let mut asm = Asm::new();
    asm.frame(&[]);
    asm.with_scratch(3, 64, |asm, frame| {
        frame.point(
            asm,
            &[(Z, Pointee::Scratch(0)), (X, Pointee::Argument(1)), (Y, Pointee::Argument(2))],
        );
        karatsuba::call(asm, avrprof_isa::CpuVersion::AvrePlus, Variant::BranchFree, 32);
        frame.point(asm, &[(Z, Pointee::Argument(0)), (Y, Pointee::Scratch(0))]);
        asm.append(fold());
    });
    let prime = (BigUint::from(1u8) << 255) - 19u8;
    let mut random = ChaCha8Rng::seed_from_u64(0);
    let operands = std::iter::repeat_with(|| random.random()).take(20);
    for [a, b] in operands.chain([[[0xff; 32]; 2]]) {
        let product = BigUint::from_bytes_le(&a) * BigUint::from_bytes_le(&b);
        assert_eq!(BigUint::from_bytes_le(&call(&asm, &[&a, &b], 33)) % &prime, product % &prime);
    }
}
