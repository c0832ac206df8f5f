//! Tight loops that run into the ends of memory, watched bytes, their own stack, and limits.
//!
//! These are what get fast iterations and call summaries, which decide beforehand how far they may go.

use avrprof_isa::{DataAddress, Instruction, Op, Reg, WordAddress};
use avrprof_jit::Mode;
use avrprof_report::engine::{EngineStats, Optimizations};
use avrprof_sim::{Access, Config, Stop, part};
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::generator::{Generator, Program, SPH, SPL, on_zero, r};
use crate::lockstep::{Lockstep, assert_compiled};
use crate::seeds;

const COUNTER: Reg = Reg::new(20);
/// A callee calls the loop's function again if this is odd.
const RECURSES: Reg = Reg::new(21);
/// Its bits say which entries of that function have a callee do so.
const RECURSIONS: Reg = Reg::new(22);
const POINTERS: [Reg; 3] = [Reg::X, Reg::Y, Reg::Z];
const WATCHED: u16 = 0x700;
const STACKS: [u16; 3] = [0x40c, 0x900, 0x1000];
const STATIC_END: u16 = 0x400;

/// A load or a store, mostly through a pointer that rises.
fn access(code: &mut Generator) {
    let rising = [Op::LdXInc, Op::StXInc, Op::LdYInc, Op::StYInc, Op::LdZInc, Op::StZInc];
    let falling = [Op::LdXDec, Op::StXDec, Op::LdYDec, Op::StZDec];
    let others = [Op::LdX, Op::StX, Op::LddY, Op::StdY, Op::LddZ, Op::StdZ, Op::LpmZInc];
    let kinds = [&rising[..], &rising, &falling, &others];
    let ops = *kinds.choose(&mut code.random).unwrap();
    let access = code.any_of(ops);
    let register = r(code.random.random_range(0..4));
    code.emit(access.op, register, access.k);
}

fn call(code: &mut Generator, callees: &[u32]) {
    let Some(&callee) = callees.choose(&mut code.random) else { return };
    code.emit(Op::Call, r(0), callee as i32);
}

/// A short function. Its return may go elsewhere, or end its caller too.
fn callee(code: &mut Generator, earlier: &[u32], looping: u32) -> u32 {
    let start = code.start_function();
    let pushes = code.random.random_range(0..3);
    (0..pushes).for_each(|_| code.put_any(&[Op::Push]));
    for _ in 0..code.random.random_range(0..4) {
        match code.random.random_range(0..8) {
            0 | 1 => access(code),
            2 | 3 => call(code, earlier),
            4 => {
                code.emit(Op::Sbrc, RECURSES, 0);
                code.emit(Op::Call, r(0), looping as i32);
            }
            5 => [Op::Sbiw, Op::Adiw].into_iter().for_each(|op| code.move_sp(op, 5)),
            _ => code.low_arithmetic(),
        }
    }
    let extra = if code.random.random_bool(0.05) { 2 } else { 0 };
    (0..pushes + extra).for_each(|number| code.emit(Op::Pop, r(number), 0));
    code.emit(Op::Ret, r(0), 0);
    start
}

/// One thing that an iteration does. A branch may take it `out` of the loop.
fn work(code: &mut Generator, callees: &[u32], out: u32) {
    let pointer = *POINTERS.choose(&mut code.random).unwrap();
    match code.random.random_range(0..16) {
        0..5 => access(code),
        5..9 => call(code, callees),
        9 => {
            let step = code.any_of(&[Op::Adiw, Op::Adiw, Op::Sbiw]);
            code.emit(step.op, pointer, step.k);
        }
        10 => {
            code.put_any(&[Op::Sbrc, Op::Sbrs]);
            code.low_arithmetic();
        }
        11 => {
            // Seldom taken, on what may have been loaded.
            let register = r(code.random.random_range(0..4));
            code.emit_two(Op::Cp, register, r(23));
            let leave = on_zero(Op::Brbs, code.here(), out);
            if leave.encode().is_ok() {
                code.put(leave);
            }
        }
        12 => match code.random.random_range(0..4) {
            0 => code.emit(Op::Pop, r(1), 0),
            1 => code.emit(Op::Push, r(1), 0),
            2 => {
                code.emit(Op::LdXInc, Reg::Z, 0);
                code.put_any(&[Op::StZ, Op::StdZ]);
            }
            _ => code.emit_two(Op::Movw, pointer, Reg::Z),
        },
        _ => code.low_arithmetic(),
    }
}

/// The program, and the entry of the function that loops.
fn program(seed: u64) -> (Program, WordAddress) {
    let mut code = Generator::new(seed);
    let entry = code.start_function();
    code.emit(Op::Jmp, r(0), 0);
    let mut callees = Vec::new();
    for _ in 0..3 {
        callees.push(callee(&mut code, &callees, entry));
    }
    let out = code.start_function();
    code.emit(Op::Ret, r(0), 0);

    let start = code.start_function();
    code.patch(entry, Instruction { k: start as i32, ..Instruction::new(Op::Jmp) });
    if code.random.random_bool(0.1) {
        for (port, value) in [(SPH, 0xa), (SPL, 0)] {
            code.emit(Op::Ldi, r(16), value);
            code.emit(Op::Out, r(16), port);
        }
    }
    code.emit(Op::Lsr, RECURSIONS, 0);
    code.emit_two(Op::Mov, RECURSES, RECURSIONS);
    call(&mut code, &callees);
    let top = code.here();
    code.emit(Op::Ldi, RECURSES, 0);
    for _ in 0..code.random.random_range(1..6) {
        work(&mut code, &callees, out);
    }
    match code.random.random_range(0..3) {
        0 => code.emit(Op::Dec, COUNTER, 0),
        1 => code.emit(Op::Sbiw, r(24), 1),
        _ => code.emit_two(Op::Cp, Reg::X, COUNTER),
    }
    code.put(on_zero(Op::Brbc, code.here(), top));
    code.emit(Op::Ret, r(0), 0);
    (code.finish(), WordAddress(entry))
}

/// Registers with each pointer a little way from something that it must not get past unseen.
fn registers(random: &mut ChaCha8Rng, config: &Config, sp: u16) -> [u8; 32] {
    let mut registers: [u8; 32] = random.random();
    let edges = [config.ram().start().0 + 100, config.ram().end().0, WATCHED, sp];
    for pointer in POINTERS {
        let before = random.random_range(-40..400);
        let address = edges.choose(random).unwrap().wrapping_sub_signed(before);
        registers[pointer.index()..][..2].copy_from_slice(&address.to_le_bytes());
    }
    registers
}

/// Runs the loop of `seed` from many states.
pub fn run_loop(seed: u64, optimizations: Optimizations) -> EngineStats {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (Program { flash, mut functions }, entry) = program(seed);
    // A function may begin anywhere, as where a call returns to.
    let words = entry.0..flash.len() as u32 / 2;
    functions.extend(words.filter(|_| random.random_bool(0.02)).map(WordAddress));
    functions.sort();
    functions.dedup();
    let part = [part::atmega128(), part::named("atmega2560").unwrap()][seed as usize % 2];
    let whole_space = 0x10000 - u32::from(part.ram_start);
    let config = Config {
        functions,
        ram_bytes: *[whole_space, part.ram_bytes].choose(&mut random).unwrap(),
        static_end: DataAddress(STATIC_END),
        ..Config::new(part)
    };
    let mut engines = Lockstep::with(&config, &flash, Mode::Eager, optimizations, seed);
    let mut ram = vec![0; config.ram_bytes as usize];
    random.fill_bytes(&mut ram);
    let watched = DataAddress(WATCHED);
    let access = *[Access::Read, Access::Write].choose(&mut random).unwrap();
    engines.each(|machine| {
        machine.state.data[part.ram_start.into()..][..ram.len()].copy_from_slice(&ram);
        machine.watch(watched..=watched, access, true);
    });
    for round in 0..40 {
        match round {
            8 => engines.recompile(),
            30 => engines.clear_profiles(),
            _ => {}
        }
        let sp = *STACKS.choose(&mut random).unwrap();
        let registers = registers(&mut random, &config, sp);
        engines.each(|machine| {
            machine.state.registers = registers;
            machine.call(entry, DataAddress(sp));
        });
        for _ in 0..3 {
            let stop = engines.run(random.random_range(1..3000));
            if !matches!(stop, Stop::Limit | Stop::Watched { .. }) {
                break;
            }
        }
    }
    engines.finish()
}

#[test]
fn a_loop_stops_at_whatever_it_runs_into() {
    let mut stats = EngineStats::default();
    for seed in seeds(100) {
        stats += &run_loop(seed, Optimizations::default());
    }
    assert_compiled(&stats);
}
