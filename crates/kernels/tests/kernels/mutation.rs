//! Breaks each carry instruction of correct kernels in turn, and sees whether `call` notices.
//!
//! With `--nocapture` this prints the table in docs/checks.md.

use avrprof_check as call;
use avrprof_check::{Argument, Operation};
use avrprof_image::{Image, Symbol};
use avrprof_isa::{ByteAddress, Instruction, Op};
use avrprof_kernels::catalogue::{self, Options};
use avrprof_run::Unobserved;

/// The instruction without its carry, and no instruction at all.
fn mutants(instruction: Instruction) -> Vec<Instruction> {
    let op = match instruction.op {
        Op::Adc => Op::Add,
        Op::Sbc => Op::Sub,
        Op::Sbci => Op::Subi,
        Op::Cpc => Op::Cp,
        Op::Ror => Op::Lsr,
        _ => return Vec::new(),
    };
    vec![Instruction { op, ..instruction }, Instruction::new(Op::Nop)]
}

/// The run in which `--check mul`, with its default runs and seed, first sees a wrong product.
fn first_wrong_run(code: &[u8], bytes: u32, uniform: bool) -> Option<u64> {
    let symbol = Symbol::function("f", ByteAddress(0), code.len() as u32);
    let image = Image::from_code("mutant", code, vec![symbol]).unwrap();
    let arguments =
        [format!("out:{}", 2 * bytes), format!("rand:{bytes}"), format!("rand:{bytes}")];
    let arguments = arguments.map(|text| text.parse::<Argument>().unwrap());
    let options = call::Options { check: Some(Operation::Mul), uniform, ..Default::default() };
    let report = call::call(&image, "f", &arguments, &options, &Unobserved).unwrap();
    report.call.unwrap().failure.map(|failure| failure.run)
}

/// A mutant that is caught is not equivalent, so where all are caught none needs excusing.
fn every_mutant_is_caught(method: &str, bits: u32) {
    let program = catalogue::generate(method, &Options::bits(bits)).unwrap().program;
    let code = program.machine_code(ByteAddress(0));
    assert_eq!(first_wrong_run(&code, bits / 8, false), None);
    let (mut offset, mut count, mut by_uniform, mut latest) = (0, 0, 0, 0);
    for instruction in program.instructions(ByteAddress(0)) {
        for mutant in mutants(instruction) {
            let mut code = code.clone();
            code[offset..offset + 2].copy_from_slice(&mutant.encode().unwrap()[0].to_le_bytes());
            let Some(run) = first_wrong_run(&code, bits / 8, false) else {
                panic!("`{mutant}` for `{instruction}` at {offset:#x} of {method} goes unnoticed");
            };
            // The first run is uniform in any case.
            by_uniform += u32::from(run == 1 || first_wrong_run(&code, bits / 8, true).is_some());
            (count, latest) = (count + 1, latest.max(run));
        }
        offset += 2 * instruction.words() as usize;
    }
    println!("{method}, {bits} bits: {count} caught by run {latest}; uniform: {by_uniform}");
    let share = 100.0 * f64::from(by_uniform) / f64::from(count);
    let row =
        format!("`{method} --bits {bits}` | {count} | {count} (100%) | {by_uniform} ({share:.1}%)");
    assert!(include_str!("../../../../docs/checks.md").contains(&row), "checks.md lacks {row}");
    assert!(by_uniform < count, "uniform operands would have done");
}

#[test]
fn product_scanning() {
    every_mutant_is_caught("product-scanning", 64);
}

#[test]
fn operand_caching() {
    every_mutant_is_caught("operand-caching", 96);
}

#[test]
fn karatsuba() {
    every_mutant_is_caught("karatsuba", 96);
}
