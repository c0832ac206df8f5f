//! How many runs are made, which is reported, and how they end.

use serde_json::json;

use super::Program;
use crate::support::Scratch;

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
        for options in ["-j 2", "-j 1000", "--engine jit"] {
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

#[test]
fn endless_start_up_code_reaches_the_limit_too() {
    let scratch = Scratch::new();
    let source = "volatile char turns;
        __attribute__((constructor)) void start(void) { while (SPINS) turns++; }
        void f(void) {}";
    scratch.write("f.c", source);
    let call = |spins, limit| {
        let options = ["--cflags", spins, "--max-cycles", limit, "--format", "json"];
        scratch.avrprof(&[&["call", "f.c", "f"], &options[..]].concat())
    };
    let report = call("-DSPINS=1", "20M").expect(124).says("start").json();
    assert!((20_000_000..20_000_005).contains(&report["cycles"].as_u64().unwrap()));
    assert_eq!([&report["call"]["runs"], &report["body"]["cycles"]], [0, 0]);
    assert_eq!(report["checks"], json!([]));
    // A limit that fits only the function is no limit for start-up code that ends.
    assert_eq!(call("-DSPINS=0", "5").expect(0).json()["cycles"], 4);
}

#[test]
fn the_report_says_what_was_not_checked() {
    let faulty = Program::of("faulty.S");
    let call = "adds out:2 rand:1 rand:1 --skip-check abi";
    let report = faulty.is_clean(call);
    let names = report["call"]["not_checked"].as_array().unwrap().iter().map(|it| &it["name"]);
    assert_eq!(names.collect::<Vec<_>>(), ["result", "abi", "constant-time"]);
    faulty.call(call).prints("not checked: it was turned off");
}
