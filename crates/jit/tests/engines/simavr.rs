//! Random programs on both engines and on Debian's libsimavr.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use avrprof_jit::Mode;
use avrprof_report::engine::EngineStats;
use avrprof_sim::{Stop, part};

use crate::lockstep::{Lockstep, assert_compiled};
use crate::seeds;
use crate::structured::load;

fn build_runner(runner: &Path) {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/engines/simavr.c");
    let status = Command::new("cc")
        .args(["-Wall", "-Wextra", "-Werror", source, "-lsimavr", "-lelf", "-o"])
        .arg(runner)
        .status()
        .expect("this test needs cc (Debian: gcc)");
    assert!(status.success(), "this test needs libsimavr (Debian: libsimavr-dev, libelf-dev)");
}

fn run_in_simavr(runner: &Path, flash: &[u8]) -> Vec<u8> {
    let mut child =
        Command::new(runner).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(flash).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    output.stdout
}

#[test]
fn registers_flags_memory_and_cycles_are_those_of_simavr() {
    let mut stats = EngineStats::default();
    let folder = tempfile::tempdir().unwrap();
    let runner = folder.path().join("runner");
    build_runner(&runner);
    for seed in seeds(100).map(|seed| seed + 1000) {
        let (config, flash) = load(part::atmega128(), seed, 8);
        let mut engines = Lockstep::new(&config, &flash, Mode::Eager, seed);
        assert_eq!(engines.run(u64::MAX), Stop::Sleep, "seed {seed}");
        let (cycles, state) = (engines.stepped.cycles, &engines.stepped.state);

        let output = run_in_simavr(&runner, &flash);
        let (their_cycles, rest) = output.split_first_chunk().unwrap();
        let (&their_sreg, theirs) = rest.split_first().unwrap();
        let ram = config.part.ram_start.into()..=config.ram().end().index();
        assert_eq!(cycles, u64::from_ne_bytes(*their_cycles), "seed {seed}");
        assert_eq!(
            (state.sreg(), &state.registers[..]),
            (their_sreg, &theirs[..32]),
            "seed {seed}"
        );
        assert_eq!(state.sp.to_le_bytes(), theirs[0x5d..][..2], "seed {seed}");
        assert!(state.data[ram.clone()] == theirs[ram], "memory, seed {seed}");
        stats += &engines.finish();
    }
    assert_compiled(&stats);
}
