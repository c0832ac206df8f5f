//! Arbitrary flash contents on the interpreter and the JIT.

use avrprof_isa::{DataAddress, Flow, Instruction, Op, Reg, WordAddress, decode_with};
use avrprof_jit::Mode;
use avrprof_report::engine::EngineStats;
use avrprof_sim::{Config, Part, Stop, part};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::lockstep::{Lockstep, assert_compiled};
use crate::seeds;

const PARTS: [&str; 9] = [
    "atmega128",
    "atmega328p",
    "atmega2560",
    "attiny85",
    "atxmega128a1u",
    "atxmega32e5",
    "atmega4809",
    "avr128db48",
    "attiny40",
];

/// Any word, though seldom one that ends a run at once, and often one that touches SP or SREG.
fn word(random: &mut ChaCha8Rng, config: &Config) -> u16 {
    if random.random_bool(0.15) {
        let ops = [Op::In, Op::Out, Op::Out, Op::Push, Op::Pop, Op::Ret, Op::Icall, Op::Ijmp];
        let register = Reg::new(random.random_range(26..32));
        let (op, k) = (*ops.choose(random).unwrap(), random.random_range(0x3a..0x40));
        let instruction = Instruction { d: register, r: register, k, ..Instruction::new(op) };
        return instruction.encode().unwrap()[0];
    }
    loop {
        let word = random.random();
        let core = config.core();
        let instruction = decode_with(word, 0, core.features).filter(|it| core.has(it));
        if instruction.is_none() && random.random_bool(0.9) {
            continue;
        }
        let is_tame = instruction.is_some_and(|i| !matches!(i.flow(), Flow::Jump | Flow::Call));
        if is_tame || random.random_bool(0.2) {
            return word;
        }
    }
}

fn config(random: &mut ChaCha8Rng, part: &'static Part, words: u32) -> Config {
    // RAM stops where mapped flash starts, so that a pointer may step from one into the other.
    let end = part.mapped_flash.as_ref().map_or(0x10000, |window| u32::from(*window.start()));
    let whole_space = end - u32::from(part.ram_start);
    let starts = (0..words).filter(|_| random.random_bool(0.03)).map(WordAddress);
    Config {
        functions: starts.collect(),
        // With full memories, addresses wrap where they would otherwise fault.
        flash_bytes: *[2 * words, 2 * words, part.flash_bytes].choose(random).unwrap(),
        ram_bytes: *[whole_space, whole_space, part.ram_bytes].choose(random).unwrap(),
        checks_stack: random.random_bool(0.7),
        static_end: DataAddress(part.ram_start + 0x300),
        mac_extension: true,
        ..Config::new(part)
    }
}

#[test]
fn both_engines_do_the_same_with_any_flash() {
    let mut stats = PARTS.map(|_| EngineStats::default());
    for seed in seeds(180) {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (index, words) =
            (seed as usize % PARTS.len(), *[64, 256, 300].choose(&mut random).unwrap());
        let part = part::named(PARTS[index]).unwrap();
        let config = config(&mut random, part, words);
        let flash: Vec<_> =
            (0..words).flat_map(|_| word(&mut random, &config).to_le_bytes()).collect();
        let mut engines = Lockstep::new(&config, &flash, Mode::Eager, seed);
        for round in 0..150 {
            if round == 50 {
                engines.recompile();
            }
            let edges = [0, 1, 2, 4, 0x10, 0x3f, 0x40, 0x80, 0xff];
            let registers: [u8; 32] = std::array::from_fn(|_| match random.random_bool(0.5) {
                true => *edges.choose(&mut random).unwrap(),
                false => random.random(),
            });
            let entry = WordAddress(random.random_range(0..words));
            let stacks = [0x304, 0x310, 0x700].map(|above| part.ram_start + above);
            let sp = DataAddress(
                *[&stacks[..], &[config.ram().end().0]].concat().choose(&mut random).unwrap(),
            );
            engines.each(|machine| {
                machine.state.registers = registers;
                machine.call(entry, sp);
            });
            for _ in 0..3 {
                if engines.run(random.random_range(1..800)) != Stop::Limit {
                    break;
                }
            }
        }
        stats[index] += &engines.finish();
    }
    stats.iter().for_each(assert_compiled);
}
