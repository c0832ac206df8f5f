//! Holds the verdicts of `prove` on mutants and on random programs to what the simulator shows.
//!
//! Most wrong programs fail on the first few operands, before any algebra is done. So these proofs
//! get one run or a few, which leaves the search to believe, and to try to prove, much that is false.

use std::time::Duration;

use avrprof_check::{self as check, Operands, Operation, Options};
use avrprof_image::{Image, Symbol};
use avrprof_isa::{ByteAddress, DataAddress, Flow, Instruction, Op, Operand, Reg, WordAddress};
use avrprof_report::proof::{Proof, Verdict};
use avrprof_run::units::Count;
use avrprof_run::{MachineOptions, Target, Unobserved};
use avrprof_sim::{Machine, Stop};

use crate::proofs::{call_of, generate, image, prove};

const PATIENT: Duration = Duration::from_secs(600);
/// These are just enough for the kernels themselves to be proved.
const FEW_RUNS: Option<Count> = Some(Count(8));
/// Where the exhaustive runs have their three buffers, each with two bytes.
const BUFFERS: [usize; 3] = [0x200, 0x210, 0x220];

fn assemble(program: &[Instruction]) -> Vec<u8> {
    program.iter().flat_map(|it| it.encode().unwrap().to_vec()).flat_map(u16::to_le_bytes).collect()
}

fn op(op: Op, d: u8, r: u8, k: i32) -> Instruction {
    Instruction { d: Reg::new(d), r: Reg::new(r), k, ..Instruction::new(op) }
}

/// No instruction, each one that is easily mistaken for this, and the same on a neighbouring register.
fn mutants(instruction: Instruction) -> Vec<Instruction> {
    let alike: [&[Op]; 4] = [
        &[Op::Add, Op::Adc, Op::Sub, Op::Sbc, Op::And, Op::Eor, Op::Cpc, Op::Mov],
        &[Op::Subi, Op::Sbci, Op::Ldi],
        &[Op::Ror, Op::Lsr, Op::Asr, Op::Com, Op::Neg, Op::Inc, Op::Dec],
        &[Op::Brbs, Op::Brbc],
    ];
    let others = alike.into_iter().filter(|ops| ops.contains(&instruction.op)).flatten();
    let mut all: Vec<_> = others.map(|&op| Instruction { op, ..instruction }).collect();
    let neighbour = |register: Reg| Reg::new(register.number() ^ 1);
    for operand in instruction.op.spec().operands {
        all.extend(match operand {
            Operand::D { .. } => Some(Instruction { d: neighbour(instruction.d), ..instruction }),
            Operand::R { .. } => Some(Instruction { r: neighbour(instruction.r), ..instruction }),
            _ => None,
        });
    }
    all.push(Instruction::new(Op::Nop));
    all.retain(|mutant| {
        *mutant != instruction && mutant.encode().is_ok() && mutant.words() == instruction.words()
    });
    all
}

fn each_mutant(program: &[Instruction]) -> impl Iterator<Item = Vec<Instruction>> {
    (0..program.len()).filter(|&at| program[at].flow() != Flow::Return).flat_map(move |at| {
        mutants(program[at])
            .into_iter()
            .map(move |mutant| [&program[..at], &[mutant], &program[at + 1..]].concat())
    })
}

fn result(proof: &Proof) -> Verdict {
    proof.properties.iter().find(|property| property.name == "result").unwrap().verdict
}

/// Runs a function on the simulator, with garbage wherever it has no argument.
struct Bench(Machine, Operands);

impl Bench {
    fn new(image: &Image) -> Self {
        let options = MachineOptions { engine: "interpreter".parse().ok(), ..Default::default() };
        Self(Target::new(image.clone(), &options).unwrap().machine(), Operands::new(1))
    }

    /// The four bytes at the first buffer, after a call with `a` and `b` in the others.
    fn call(&mut self, entry: u32, a: u16, b: u16) -> Option<u32> {
        let Self(machine, garbage) = self;
        garbage.uniform(&mut machine.state.registers);
        garbage.uniform(&mut machine.state.data[BUFFERS[0]..][..4]);
        machine.state.set_sreg(garbage.pick(0x80) as u8);
        machine.state.registers[1] = 0;
        for (pair, address) in [24, 22, 20].into_iter().zip(BUFFERS) {
            machine.state.set_pair(Reg::new(pair), address as u16);
        }
        for (address, value) in BUFFERS[1..].iter().zip([a, b]) {
            machine.state.data[*address..][..2].copy_from_slice(&value.to_le_bytes());
        }
        machine.call(WordAddress(entry), DataAddress(0x1000));
        let has_returned = machine.run(machine.cycles + 1000) == Stop::Returned;
        has_returned
            .then(|| u32::from_le_bytes(*machine.state.data[BUFFERS[0]..].first_chunk().unwrap()))
    }
}

/// Proves each mutant of `body`, which finds its result at Z and its operands at X and r20.
/// `is_right` tries it on one of 65,536 inputs.
fn mutants_agree_with_every_input(
    body: &[Instruction],
    arguments: &str,
    options: Options,
    is_right: impl Fn(&mut Bench, u16) -> bool,
) {
    let options = Options { runs: Some(Count(1)), ..options };
    let mut verdicts = Vec::new();
    for body in [body.to_vec()].into_iter().chain(each_mutant(body)) {
        let ending = [op(Op::Eor, 1, 1, 0), Instruction::new(Op::Ret)];
        let program =
            [&[op(Op::Movw, 30, 24, 0), op(Op::Movw, 26, 22, 0)], &body[..], &ending].concat();
        let image = image(&assemble(&program));
        let (verdict, mut bench) =
            (result(&prove(&image, arguments, &options, PATIENT)), Bench::new(&image));
        let expected = if (0..=u16::MAX).all(|input| is_right(&mut bench, input)) {
            Verdict::Proved
        } else {
            Verdict::Refuted
        };
        assert_eq!(
            verdict,
            expected,
            "{}",
            Vec::from_iter(program.iter().map(ToString::to_string)).join("; ")
        );
        verdicts.push(verdict);
    }
    assert!(verdicts[0] == Verdict::Proved && verdicts.contains(&Verdict::Refuted));
}

#[test]
fn a_square_of_16_bits_by_karatsuba() {
    let (load, store) = (|d| op(Op::LdXInc, d, 0, 0), |r| op(Op::StZInc, 0, r, 0));
    let [mul, movw, add, adc, sub, sbc, eor] =
        [Op::Mul, Op::Movw, Op::Add, Op::Adc, Op::Sub, Op::Sbc, Op::Eor]
            .map(|name| move |d, r| op(name, d, r, 0));
    #[rustfmt::skip]
    let body = [
        load(18), load(19), mul(18, 18), movw(20, 0), mul(19, 19), movw(22, 0),
        sub(18, 19), sbc(19, 19), eor(18, 19), sub(18, 19), mul(18, 18),
        movw(24, 20), eor(19, 19), add(24, 22), adc(25, 23), adc(19, 19),
        sub(24, 0), sbc(25, 1), op(Op::Sbci, 19, 0, 0), add(21, 24), adc(22, 25), adc(23, 19),
        store(20), store(21), store(22), store(23),
    ];
    let options = Options { check: Some(Operation::Sqr), ..Default::default() };
    mutants_agree_with_every_input(&body, "out:4 rand:2", options, |bench, a| {
        bench.call(0, a, 0) == Some(u32::from(a).pow(2))
    });
}

#[test]
fn an_addition_of_8_bits_modulo_251_with_a_branch() {
    #[rustfmt::skip]
    let body = [
        op(Op::LdX, 18, 0, 0), op(Op::Movw, 26, 20, 0), op(Op::LdX, 19, 0, 0), op(Op::Ldi, 21, 0, 0),
        op(Op::Add, 18, 19, 0), op(Op::Adc, 21, 1, 0), op(Op::Subi, 18, 0, 251), op(Op::Sbci, 21, 0, 0),
        op(Op::Brbc, 0, 0, 1), op(Op::Subi, 18, 0, 5), op(Op::StZ, 0, 18, 0),
    ];
    let options =
        Options { check: Some(Operation::Add), modulus: "fb".parse().ok(), ..Default::default() };
    mutants_agree_with_every_input(&body, "out:1 rand:1 rand:1", options, |bench, input| {
        let [a, b] = input.to_le_bytes().map(|byte| u16::from(byte % 251));
        bench.call(0, a, b).map(|bytes| bytes as u8) == Some(((a + b) % 251) as u8)
    });
}

/// Computes on r18 to r21, which hold the two bytes of a twice, and stores two of them.
fn random_program(source: &mut Operands) -> Vec<Instruction> {
    use Op::*;
    let ops = [
        Add, Adc, Adc, Sub, Sbc, Sbc, And, Or, Eor, Cp, Cpc, Mov, Subi, Sbci, Andi, Ori, Com, Neg,
        Inc, Dec, Swap, Asr, Lsr, Ror, Mul, Muls, Fmul, Bst, Bld, Cpse, Sbrc, Brbs, Brbc,
    ];
    let mut program =
        vec![op(Movw, 30, 24, 0), op(Movw, 26, 22, 0), op(LdXInc, 18, 0, 0), op(LdXInc, 19, 0, 0)];
    program.extend([op(Movw, 20, 18, 0), op(Cp, 18, 19, 0), op(Bst, 19, 0, 0)]);
    for _ in 0..10 {
        let mut instruction = Instruction::new(ops[source.pick(ops.len())]);
        for operand in instruction.op.spec().operands {
            match operand {
                Operand::D { .. } => instruction.d = Reg::new(18 + source.pick(4) as u8),
                Operand::R { .. } => instruction.r = Reg::new(18 + source.pick(4) as u8),
                Operand::Bit | Operand::StatusBit => instruction.bit = source.pick(7) as u8,
                Operand::Relative => instruction.k = 1 + source.pick(2) as i32,
                _ => instruction.k = [0, 1, 0x0f, 0x80, 0xff][source.pick(5)],
            }
        }
        program.push(instruction);
        program.extend(matches!(instruction.op, Mul | Muls | Fmul).then(|| op(Movw, 20, 0, 0)));
    }
    let (nop, ret) = (Instruction::new(Nop), Instruction::new(Ret));
    program.extend([nop, nop, op(StZInc, 0, 18, 0), op(StZInc, 0, 21, 0), op(Eor, 1, 1, 0), ret]);
    program
}

/// Many a change to a random program makes no difference, or makes one on few inputs.
#[test]
fn random_programs_against_their_mutants() {
    let (mut source, mut counts) = (Operands::new(0), [0; 3]);
    let options = Options {
        against: Some("g".into()),
        returns: "void".parse().ok(),
        runs: Some(Count(1)),
        ..Default::default()
    };
    let cases = std::env::var("PROPTEST_CASES").map_or(200, |cases| cases.parse().unwrap());
    for _ in 0..cases {
        let original = random_program(&mut source);
        let (mut mutant, at) = (original.clone(), 7 + source.pick(10));
        let choices = mutants(original[at]);
        mutant[at] = choices[source.pick(choices.len())];
        let (code, length) =
            (assemble(&[&mutant[..], &original].concat()), 2 * original.len() as u32);
        let symbols = [("f", 0), ("g", length)]
            .map(|(name, at)| Symbol::function(name, ByteAddress(at), length));
        let image = Image::from_code("pair", &code, symbols.into()).unwrap();
        let (verdict, mut bench) =
            (result(&prove(&image, "out:2 rand:2", &options, PATIENT)), Bench::new(&image));
        let agree = (0..=u16::MAX).all(|a| {
            let [own, other] =
                [0, length / 2].map(|entry| bench.call(entry, a, 0).map(|bytes| bytes as u16));
            own == other
        });
        counts[verdict as usize] += 1;
        let text = Vec::from_iter(mutant.iter().map(ToString::to_string)).join("; ");
        assert!(
            verdict != if agree { Verdict::Refuted } else { Verdict::Proved },
            "{text}, for `{}`",
            original[at]
        );
    }
    let [proved, unknown, refuted] = counts;
    assert!(proved > cases / 10 && refuted > cases / 10 && unknown < cases / 20, "{counts:?}");
}

/// A mutant that is proved must pass 20,000 hard runs. One that stays unknown counts as caught,
/// since that is no pass, but there must be few.
fn no_wrong_mutant_is_proved(method: &str, bits: u32, runs: Option<Count>) {
    let program: Vec<_> = generate(method, bits).program.instructions(ByteAddress(0)).collect();
    let (arguments, options) = call_of(method, bits);
    let (options, mut counts) =
        (Options { max_cycles: Some(Count(20_000)), runs, ..options }, [0; 3]);
    assert_eq!(
        prove(&image(&assemble(&program)), &arguments, &options, PATIENT).verdict,
        Verdict::Proved
    );
    for mutant in each_mutant(&program) {
        let image = image(&assemble(&mutant));
        let verdict = prove(&image, &arguments, &options, Duration::from_millis(1500)).verdict;
        counts[verdict as usize] += 1;
        if verdict == Verdict::Proved {
            let arguments: Vec<_> =
                arguments.split(' ').map(|word| word.parse().unwrap()).collect();
            let options = Options { runs: Some(Count(20_000)), ..options.clone() };
            let report = check::call(&image, "f", &arguments, &options, &Unobserved).unwrap();
            let changed = mutant.iter().zip(&program).position(|(new, old)| new != old).unwrap();
            assert!(report.passed(), "`{}` as instruction {changed} of {method}", mutant[changed]);
        }
    }
    let [proved, unknown, refuted] = counts;
    println!("{method}, {bits} bits: {proved} proved, {unknown} unknown, {refuted} refuted");
    assert!(refuted > 8 * unknown, "{counts:?}");
}

#[test]
fn every_mutant_of_karatsuba() {
    no_wrong_mutant_is_proved("karatsuba", 48, None);
}

#[test]
fn every_mutant_of_a_modular_addition() {
    no_wrong_mutant_is_proved("mod-add", 32, FEW_RUNS);
}

#[test]
#[ignore = "takes over twenty minutes"]
fn every_mutant_of_more_kernels() {
    for (method, bits) in
        [("karatsuba", 64), ("karatsuba-branched", 48), ("square", 64), ("montgomery", 32)]
    {
        no_wrong_mutant_is_proved(method, bits, FEW_RUNS);
    }
}
