//! How many runs are made, which is reported, and how they end.

use std::process::Stdio;

use super::Program;
use crate::support::Outcome;

#[test]
fn the_number_of_runs_follows_from_what_is_asked() {
    let faulty = Program::of("faulty.S");
    let runs = |words: &str| faulty.is_clean(words)["call"]["runs"].clone();
    assert_eq!(runs("adds out:2 rand:1 rand:1"), 1);
    assert_eq!(runs("adds out:2 rand:1 rand:1 --check add"), 10_000);
    assert_eq!(runs("adds out:2 secret:1 rand:1"), 10_000);
    assert_eq!(runs("adds out:2 rand:1 rand:1 --runs 1.5k"), 1500);
}

#[test]
fn the_figures_are_those_of_the_slowest_run() {
    let report =
        Program::of("faulty.S").is_clean("branches out:2 rand:1 rand:1 --runs 50 --seed 1");
    assert_eq!(report["cycles"], 15);
    assert!(report["call"]["buffers"][1].as_str() >= Some("80"));
}

#[test]
fn the_report_depends_on_the_seed_and_not_on_threads_or_engine() {
    let numbers = Program::of("numbers.c");
    for call in [
        "modexp out:4 rand:4 secret:1 rand:4 --check modexp --runs 600",
        "add_p_partly out:4 rand:4 rand:4 --check add --modulus fffffffb --runs 50000",
    ] {
        let report =
            |options: &str| numbers.call(&format!("{call} --format json {options}")).stdout;
        let alone = report("-j 1 --engine interpreter");
        for options in ["-j 2", "-j 5", "--engine jit"] {
            assert!(alone == report(options), "{call} {options}");
        }
        assert!(alone != report("--seed 1"), "{call}");
    }
}

#[test]
fn a_call_that_does_not_end_reaches_the_limit() {
    let report = Program::of("numbers.c").report("spins secret:1 --max-cycles 5000", 124);
    // The checks that need a return have not run, and so have not passed.
    assert_eq!(report["checks"].as_array().unwrap().len(), 1);
    assert_eq!(report["stop"]["reason"], "limit");
    assert!((5000..5005).contains(&report["cycles"].as_u64().unwrap()));
}

#[test]
fn a_rare_fault_is_reported_with_its_operands() {
    let code = "f: adiw r24, 1 $ brne 1f $ lds r0, 0x8000 $ 1: ret";
    let program = Program::of_assembly(code, &[]);
    let report = program.report("f u16:rand --runs 100", 125);
    assert_eq!(report["stop"]["address"], 4);
    assert_eq!(report["call"]["failure"]["arguments"][0], "u16:65535");
    program.repeat(&report).expect(125);
}

#[test]
fn what_the_function_prints_goes_to_stderr_once() {
    let program = Program::of_assembly("f: ldi r24, 'x' $ out 0x0c, r24 $ ret", &[]);
    assert_eq!(program.call("f --runs 5").expect(0).stderr, "x\n");
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_ends_one_long_run_or_many_short_ones_with_a_report() {
    const SIGINT: u64 = 1 << 1;
    let numbers = Program::of("numbers.c");
    for words in ["spins --max-cycles 1e15", "add out:4 rand:4 rand:4 --check add --runs 1e15"] {
        let mut command = numbers.scratch.avrprof_command();
        command.args(["call", &numbers.elf, "--format", "json"]).args(words.split(' '));
        let child = command.stdout(Stdio::piped()).spawn().unwrap();
        let is_listening = || {
            let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            assert!(!status.contains("zombie"), "it ended by itself");
            let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
            u64::from_str_radix(caught.trim(), 16).unwrap() & SIGINT != 0
        };
        while !is_listening() {
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        numbers.scratch.tool("sh", &["-c", &format!("kill -INT {}", child.id())]);
        let report = Outcome::new(&command, child.wait_with_output().unwrap()).expect(130).json();
        assert_eq!(report["stop"]["reason"], "interrupted");
        assert!(report["cycles"].as_u64() > Some(0));
    }
}
