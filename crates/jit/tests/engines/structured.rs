//! Well-formed random programs on the interpreter and the JIT.

use avrprof_isa::DataAddress;
use avrprof_jit::Mode;
use avrprof_report::engine::EngineStats;
use avrprof_sim::{Access, Config, FaultKind, Part, Stop, part};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::generator::Generator;
use crate::lockstep::{Lockstep, assert_compiled};
use crate::seeds;

pub fn load(part: &'static Part, seed: u64, rounds: i32) -> (Config, Vec<u8>) {
    let program = Generator::new(seed).program(rounds, |_| {});
    (Config { functions: program.functions, ..Config::new(part) }, program.flash)
}

#[test]
fn a_cycle_limit_stops_on_the_same_instruction() {
    let mut stats = EngineStats::default();
    for seed in seeds(60) {
        let part = [part::atmega128(), part::named("atmega2560").unwrap()][seed as usize % 2];
        let (config, flash) = load(part, seed, 30);
        let mut engines = Lockstep::new(&config, &flash, Mode::Eager, seed);
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut stop = Stop::Limit;
        while stop == Stop::Limit {
            stop = engines.run(random.random_range(1..3000));
        }
        assert_eq!(stop, Stop::Sleep, "seed {seed}");
        stats += &engines.finish();
    }
    assert_compiled(&stats);
}

#[test]
fn code_that_is_compiled_in_the_middle_of_a_run_changes_nothing() {
    let mut stats = EngineStats::default();
    for seed in seeds(6) {
        let (config, flash) = load(part::atmega128(), seed, 200);
        let mut engines = Lockstep::new(&config, &flash, Mode::Tiered, seed);
        while engines.stepped.cycles < 5_000_000 {
            assert_eq!(engines.run(u64::MAX), Stop::Sleep, "seed {seed}");
            engines.each(|machine| machine.pc.0 = 0);
        }
        stats += &engines.finish();
    }
    // The share depends on how long the host takes to compile.
    assert!(stats.compiled_cycles > 0, "{stats:?}");
}

#[test]
fn a_watched_access_stops_on_the_same_instruction() {
    let mut stats = EngineStats::default();
    let mut stops = 0;
    for seed in seeds(20) {
        let (config, flash) = load(part::atmega128(), seed, 20);
        let mut engines = Lockstep::new(&config, &flash, Mode::Eager, seed);
        let watched = DataAddress([0x400, 0x403, 0x3f4, 0x412][seed as usize % 4]);
        let access = [Access::Read, Access::Write][seed as usize / 4 % 2];
        engines.each(|machine| machine.watch(watched..=watched, access, true));
        while let Stop::Watched { .. } = engines.run(u64::MAX) {
            stops += 1;
        }
        stats += &engines.finish();
    }
    assert_compiled(&stats);
    assert!(stops > 100);
}

#[test]
fn the_stack_overflows_on_the_same_instruction() {
    let mut stats = EngineStats::default();
    let mut overflows = 0;
    for seed in seeds(30) {
        let (config, flash) = load(part::atmega128(), seed, 5);
        let static_end = DataAddress(0x8ff - seed as u16 % 30);
        let mut engines =
            Lockstep::new(&Config { static_end, ..config }, &flash, Mode::Eager, seed);
        if let Stop::Fault(fault) = engines.run(u64::MAX) {
            assert!(matches!(fault.kind, FaultKind::StackOverflow { .. }), "seed {seed}");
            overflows += 1;
        }
        stats += &engines.finish();
    }
    assert_compiled(&stats);
    assert!(overflows > 10);
}
