//! Each ALU instruction on all its operands, against the flags as the manual defines them.

use avrprof_isa::{Flag, Instruction, Op, Reg, WordAddress};
use avrprof_sim::{Config, Machine, part};

const D: Reg = Reg::new(16);
const R: Reg = Reg::new(17);
/// Between them, each flag is seen both set and clear, with each combination of C and Z.
const STATUSES: [u8; 4] = [0x00, 0x7d, 0x3e, 0x43];

/// A machine with one instruction, run again and again.
struct Bench(Machine);

impl Bench {
    fn new(instruction: Instruction) -> Self {
        let word = instruction.encode().unwrap()[0];
        let flash = [word.to_le_bytes(), [0, 0]].concat();
        Self(Machine::new(Config::new(part::atmega128()), &flash).unwrap())
    }

    /// Runs it with `pair` in `at` and the register above, and returns SREG.
    fn run(&mut self, at: Reg, pair: [u8; 2], sreg: u8) -> u8 {
        self.0.state.set_pair(at, u16::from_le_bytes(pair));
        self.0.state.set_sreg(sreg);
        self.0.pc = WordAddress(0);
        self.0.run(self.0.cycles + 1);
        self.0.state.sreg()
    }
}

#[derive(Clone, Copy)]
struct Status(u8);

impl Status {
    fn get(self, flag: Flag) -> bool {
        self.0 >> flag as u8 & 1 == 1
    }

    fn with(self, flag: Flag, value: bool) -> Self {
        Self(self.0 & !(1 << flag as u8) | u8::from(value) << flag as u8)
    }

    fn signs(self, negative: bool, overflow: bool) -> Self {
        self.with(Flag::N, negative).with(Flag::V, overflow).with(Flag::S, negative != overflow)
    }

    fn of_byte(self, result: u8, overflow: bool) -> Self {
        self.signs(result >= 0x80, overflow).with(Flag::Z, result == 0)
    }
}

fn signed(byte: u8) -> i32 {
    (byte as i8).into()
}

/// `a + sign * (b + carry)`, with each flag worked out from whole numbers.
fn arithmetic(a: u8, sign: i32, b: u8, carry: bool, status: Status) -> (u8, Status) {
    let on = |a: i32, b: i32| a + sign * (b + i32::from(carry));
    let whole = on(a.into(), b.into());
    let overflow = !(-128..128).contains(&on(signed(a), signed(b)));
    let half = !(0..16).contains(&on((a & 15).into(), (b & 15).into()));
    let status = status.of_byte(whole as u8, overflow).with(Flag::H, half);
    (whole as u8, status.with(Flag::C, !(0..256).contains(&whole)))
}

fn expected(op: Op, a: u8, b: u8, status: Status) -> (u8, Status) {
    let carry = status.get(Flag::C);
    let logic = |result: u8| (result, status.of_byte(result, false));
    let shift = |top: bool| {
        let (result, out) = (a / 2 + 0x80 * u8::from(top), a % 2 == 1);
        (result, status.of_byte(result, top != out).with(Flag::C, out))
    };
    match op {
        Op::Add => arithmetic(a, 1, b, false, status),
        Op::Adc => arithmetic(a, 1, b, carry, status),
        Op::Sub | Op::Subi => arithmetic(a, -1, b, false, status),
        Op::Sbc | Op::Sbci => {
            let (result, after) = arithmetic(a, -1, b, carry, status);
            (result, after.with(Flag::Z, result == 0 && status.get(Flag::Z)))
        }
        Op::Cp | Op::Cpi => (a, expected(Op::Sub, a, b, status).1),
        Op::Cpc => (a, expected(Op::Sbc, a, b, status).1),
        Op::And | Op::Andi => logic(a & b),
        Op::Or | Op::Ori => logic(a | b),
        Op::Eor => logic(a ^ b),
        Op::Com => (255 - a, logic(255 - a).1.with(Flag::C, true)),
        Op::Neg => arithmetic(0, -1, a, false, status),
        Op::Inc => (a.wrapping_add(1), status.of_byte(a.wrapping_add(1), a == 0x7f)),
        Op::Dec => (a.wrapping_sub(1), status.of_byte(a.wrapping_sub(1), a == 0x80)),
        Op::Asr => shift(a >= 0x80),
        Op::Lsr => shift(false),
        Op::Ror => shift(carry),
        Op::Swap => (a % 16 * 16 + a / 16, status),
        _ => unreachable!(),
    }
}

/// Checks `instruction` with every value of Rd, where its second operand is `second(Rd)`.
fn check(bench: &mut Bench, op: Op, second: impl Fn(u8) -> u8) {
    for (a, sreg) in (0..=255).flat_map(|a| STATUSES.map(|sreg| (a, sreg))) {
        let b = second(a);
        let (result, status) = expected(op, a, b, Status(sreg));
        let actual = (bench.run(D, [a, b], sreg), bench.0.state.registers[D.index()]);
        assert_eq!(actual, (status.0, result), "{op:?} {a:#04x}, {b:#04x} with SREG {sreg:#04x}");
    }
}

fn on(op: Op, d: Reg, r: Reg, k: i32) -> Bench {
    Bench::new(Instruction { d, r, k, ..Instruction::new(op) })
}

#[test]
fn two_registers() {
    for op in [Op::Add, Op::Adc, Op::Sub, Op::Sbc, Op::Cp, Op::Cpc, Op::And, Op::Or, Op::Eor] {
        let mut bench = on(op, D, R, 0);
        (0..=255).for_each(|b| check(&mut bench, op, |_| b));
        check(&mut on(op, D, D, 0), op, |a| a);
    }
}

#[test]
fn a_register_and_a_constant() {
    for op in [Op::Subi, Op::Sbci, Op::Cpi, Op::Andi, Op::Ori] {
        (0..=255).for_each(|k| check(&mut on(op, D, R, k.into()), op, |_| k));
    }
}

#[test]
fn one_register() {
    for op in [Op::Com, Op::Neg, Op::Inc, Op::Dec, Op::Asr, Op::Lsr, Op::Ror, Op::Swap] {
        check(&mut on(op, D, R, 0), op, |_| 0);
    }
}

#[test]
fn multiplies() {
    type Reading = fn(u8) -> i32;
    let kinds: [(Op, Reading, Reading, i32); 6] = [
        (Op::Mul, i32::from, i32::from, 1),
        (Op::Muls, signed, signed, 1),
        (Op::Mulsu, signed, i32::from, 1),
        (Op::Fmul, i32::from, i32::from, 2),
        (Op::Fmuls, signed, signed, 2),
        (Op::Fmulsu, signed, i32::from, 2),
    ];
    for (op, first, second, scale) in kinds {
        let mut bench = on(op, D, R, 0);
        for operands in 0..=u16::MAX {
            let ([a, b], sreg) = (operands.to_le_bytes(), STATUSES[usize::from(operands) % 3]);
            let product = first(a) * second(b);
            let result = (product * scale) as u16;
            let status = Status(sreg).with(Flag::C, product as u16 >= 0x8000);
            let actual = (bench.run(D, [a, b], sreg), bench.0.state.pair(Reg::R0));
            assert_eq!(actual, (status.with(Flag::Z, result == 0).0, result), "{op:?} {a}, {b}");
        }
    }
}

#[test]
fn steps_of_a_pair() {
    for (op, sign) in [(Op::Adiw, 1), (Op::Sbiw, -1)] {
        for k in [0, 1, 2, 12, 31, 63] {
            let mut bench = on(op, Reg::X, R, k);
            for before in 0..=u16::MAX {
                let sreg = STATUSES[usize::from(before) % 3];
                let whole = i32::from(before) + sign * k;
                let overflow = i16::try_from(i32::from(before as i16) + sign * k).is_err();
                let status = Status(sreg).signs(whole as u16 >= 0x8000, overflow);
                let status = status.with(Flag::C, u16::try_from(whole).is_err());
                let status = status.with(Flag::Z, whole as u16 == 0);
                let actual =
                    (bench.run(Reg::X, before.to_le_bytes(), sreg), bench.0.state.pair(Reg::X));
                assert_eq!(actual, (status.0, whole as u16), "{op:?} {before:#06x}, {k}");
            }
        }
    }
}
