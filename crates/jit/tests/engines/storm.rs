//! Random programs under a storm of timer interrupts.

use avrprof_isa::{DataAddress, Instruction, Op};
use avrprof_jit::Mode;
use avrprof_report::engine::EngineStats;
use avrprof_sim::{Config, Stop, part};
use rand::RngExt;

use crate::generator::{Generator, SREG, r};
use crate::lockstep::{Lockstep, assert_compiled};
use crate::seeds;

// The ATmega128's ports and vectors.
const TIMSK: i32 = 0x37;
const TCCR0: i32 = 0x33;
const OCR0: i32 = 0x31;
const TCCR2: i32 = 0x25;
const TIMER2_OVERFLOW: u32 = 10;
const TIMER0_COMPARE: u32 = 15;

/// Emits a handler that adds up SREG and a register in RAM, so that where it strikes shows.
fn handler(generator: &mut Generator, vector: u32, sum: i32) {
    let entry = generator.start_function() as i32;
    generator.patch(2 * vector, Instruction { k: entry, ..Instruction::new(Op::Jmp) });
    generator.emit(Op::Push, r(4), 0);
    generator.emit(Op::In, r(4), SREG);
    generator.emit(Op::Push, r(5), 0);
    generator.emit(Op::Lds, r(5), sum);
    generator.emit_two(Op::Add, r(5), r(4));
    generator.emit_two(Op::Adc, r(5), r(0));
    generator.emit(Op::Sts, r(5), sum);
    generator.emit(Op::Pop, r(5), 0);
    generator.emit(Op::Out, r(4), SREG);
    generator.emit(Op::Pop, r(4), 0);
    generator.emit(Op::Reti, r(0), 0);
}

/// A program that enables the interrupts of two timers, whose clocks it may have `started`.
fn load(seed: u64, mode: Mode, started: bool) -> Lockstep {
    let mut generator = Generator::new(seed);
    handler(&mut generator, TIMER0_COMPARE, 0x300);
    handler(&mut generator, TIMER2_OVERFLOW, 0x301);
    let program = generator.program(60, |generator| {
        // Random code branches too often to make a trace of full length. For a late storm this loop
        // must be the hottest, since a busy host may leave time to record only the first trace.
        let rounds = if started { 20 } else { 200 };
        generator
            .repeat(rounds, |generator| (0..400).for_each(|_| generator.emit(Op::Nop, r(0), 0)));
        let top = generator.random.random_range(60..256);
        // Timer0 clears on a match, and each timer counts every cycle or every eighth.
        let [zero, two] =
            [(); 2].map(|()| generator.random.random_range(1..=2) * i32::from(started));
        for (port, value) in [(OCR0, top), (TCCR0, 8 | zero), (TCCR2, two), (TIMSK, 0x42)] {
            generator.emit(Op::Ldi, r(16), value);
            generator.emit(Op::Out, r(16), port);
        }
        generator.put(Instruction { bit: 7, ..Instruction::new(Op::Bset) });
    });
    let config = Config { functions: program.functions, ..Config::new(part::atmega128()) };
    Lockstep::new(&config, &program.flash, mode, seed)
}

fn interrupts_taken(engines: &mut Lockstep) -> u64 {
    let executed = engines.compare_profiles().executed;
    executed.iter().filter(|e| e.instruction.op == Op::Reti).map(|e| e.count).sum()
}

#[test]
fn interrupts_strike_at_the_same_cycles() {
    let mut stats = EngineStats::default();
    let mut interrupts = 0;
    for seed in seeds(40) {
        let mut engines = load(seed, Mode::Eager, true);
        while engines.run(5000) == Stop::Limit {}
        interrupts += interrupts_taken(&mut engines);
        stats += &engines.finish();
    }
    assert_compiled(&stats);
    assert!(interrupts > 2000, "{interrupts}");
}

/// The traces of the quiet stretch are then too long, and the JIT starts over.
#[test]
fn a_storm_that_breaks_late_changes_nothing() {
    let (mut stats, mut interrupts, mut programs) = (EngineStats::default(), 0, 0);
    const QUICK: u64 = 3;
    for seed in seeds(QUICK) {
        let mut engines = load(seed, Mode::Tiered, false);
        // A limit counts as an event, so the quiet stretch has none.
        while engines.stepped.cycles < 6_000_000 {
            assert_eq!(engines.run(u64::MAX), Stop::Sleep, "seed {seed}");
            engines.each(|machine| machine.pc.0 = 0);
        }
        while engines.stepped.cycles < 9_000_000 {
            if engines.run(5000) == Stop::Sleep {
                engines.each(|machine| machine.pc.0 = 0);
            } else {
                engines.each(|machine| _ = machine.poke(DataAddress(0x20 + TCCR2 as u16), 1));
            }
        }
        let taken = interrupts_taken(&mut engines);
        // A longer run meets programs that take fewer, and is held to this in the mean.
        assert!(taken > 2000 || seed >= QUICK, "seed {seed}");
        (interrupts, programs) = (interrupts + taken, programs + 1);
        stats += &engines.finish();
    }
    assert!(interrupts > 2000 * programs, "{interrupts}");
    // The share depends on how long the host takes to compile.
    assert!(stats.compiled_cycles > 0 && stats.flushes > 0, "{stats:?}");
}
