//! The `constant-time` check.

use serde_json::Value;

use super::{Program, check, findings, message, warnings};

const NAME: &str = "constant-time";
const ARGUMENTS: &str = "out:2 secret:1 rand:1 --runs 200";

#[test]
fn each_secret_decision_is_found_at_its_instruction() {
    let faulty = Program::of("faulty.S");
    for (function, severity, deed) in [
        ("branches", "error", "branches"),
        ("balanced", "error", "skips"),
        ("jumps", "error", "goes to a secret address"),
        ("launders", "error", "skips"),
        ("looks_up", "note", "uses a secret address"),
        ("branches_on_lookup", "error", "skips"),
        ("branches_on_scatter", "error", "branches"),
    ] {
        let report = faulty.finds(&format!("{function} {ARGUMENTS}"), NAME, severity, deed);
        let message = findings(&report, NAME)[0]["message"].as_str().unwrap();
        assert!(message.ends_with("argument 1 (secret:1)"), "{message}");
    }
}

#[test]
fn a_balanced_branch_passes_only_if_allowed_and_even() {
    let faulty = Program::of("faulty.S");
    faulty.finds(&format!("balanced {ARGUMENTS} --allow-balanced"), NAME, "warning", "skips");
    faulty.finds(&format!("branches {ARGUMENTS} --allow-balanced"), NAME, "error", "branches");
}

#[test]
fn the_spread_of_cycles_is_reported_and_drawn() {
    let faulty = Program::of("faulty.S");
    let report = faulty.report(&format!("branches {ARGUMENTS}"), 1);
    // Three MOVWs, two loads, CPI and RET are 12. Then a taken branch, or none and two NOPs.
    assert_eq!([&report["call"]["min_cycles"], &report["call"]["max_cycles"]], [14, 15]);
    let bins = report["call"]["spread"].as_array().unwrap();
    assert_eq!(bins.iter().map(|bin| bin["runs"].as_u64().unwrap()).sum::<u64>(), 200);
    faulty.call(&format!("branches {ARGUMENTS}")).prints("Spread of cycles").prints("█");
    faulty.repeat(&report).expect(1);
}

#[test]
fn public_inputs_may_change_the_cycles() {
    let report = Program::of("faulty.S").is_clean(&format!("branches_on_public {ARGUMENTS}"));
    assert_ne!(report["call"]["min_cycles"], report["call"]["max_cycles"]);
}

#[test]
fn comparing_cycles_finds_what_the_tracked_runs_did_not_reach() {
    let report = Program::of("faulty.S").report("branches_rarely out:2 secret:1 rand:1", 1);
    assert_eq!(check(&report, NAME)["passed"], false);
    assert!(report["call"]["failure"]["run"].as_u64() > Some(16));
}

#[test]
fn clearing_and_masking_remove_secrecy() {
    let faulty = Program::of("faulty.S");
    for function in [
        "clears_by_eor",
        "clears_by_sub",
        "masks_by_and",
        "masks_by_or",
        "masks_by_register",
        "shifts_out",
        "overwrites_in_memory",
    ] {
        faulty.is_clean(&format!("{function} {ARGUMENTS}"));
    }
    faulty.report(&format!("keeps_by_sbc {ARGUMENTS}"), 1);
}

#[test]
fn correct_masked_code_raises_no_alarm() {
    let faulty = Program::of("faulty.S");
    for function in ["conditional_swap", "conditional_negation", "compare"] {
        let words = format!("{function} secret-inout:4 secret-inout:4 secret-u8:rand --runs 200");
        assert_eq!(check(&faulty.is_clean(&words), NAME)["passed"], true);
    }
    let fixed = "secret-inout-hex:01020304 secret-inout-hex:05060708 secret-u8:1 --runs 2";
    faulty.is_clean(&format!("conditional_swap {fixed} --expect 0=05060708 --expect 1=01020304"));
    faulty.is_clean(&format!("conditional_negation {fixed} --expect 0=fffdfcfb"));
}

#[test]
fn a_secret_integer_is_tracked_in_registers_and_on_the_stack() {
    let code = "f: in r30, 0x3d\n in r31, 0x3e\n ldd r0, Z+3\n cpse r0, r25\n nop\n ret";
    let program = Program::of_assembly(code, &[]);
    for (arguments, source) in [
        ("secret-u16:7 u64:0 u64:0 u8:0", "argument 0"),
        ("u16:7 u64:0 u64:0 secret-u8:0", "argument 3"),
    ] {
        let report = program.report(&format!("f {arguments} --runs 2"), 1);
        assert!(findings(&report, NAME)[0]["message"].as_str().unwrap().contains(source));
    }
    program.is_clean("f u16:7 secret-u64:0 secret-u64:0 u8:0 --runs 2");
}

/// The errors of a function of secrets.c, which must fail.
#[track_caller]
fn errors(secrets: &Program, words: &str) -> Vec<Value> {
    let report = secrets.report(words, 1);
    secrets.repeat(&report).expect(1);
    findings(&report, NAME).iter().filter(|it| it["severity"] == "error").cloned().collect()
}

/// `secrets.c:N`, for the line that ends with `comment`.
fn line_of(comment: &str) -> String {
    let mut lines = include_str!("../programs/call/secrets.c").lines();
    format!("secrets.c:{}", 1 + lines.position(|line| line.ends_with(comment)).unwrap())
}

#[test]
fn equal_cycles_are_no_evidence_of_balance_unless_the_branch_went_both_ways() {
    let secrets = Program::of("secrets.c");
    for call in [
        "counts_down out:1 rand:1 secret-hex:c8",
        "counts_down out:1 rand:1 secret:1 --runs 1",
        "makes_up out:1 rand:1 secret-hex:01",
        "compares out:1 rand:1 secret:8 --uniform --runs 40",
    ] {
        let errors = errors(&secrets, &format!("{call} --allow-balanced"));
        assert!(errors.iter().all(|error| error["balanced"] == false), "{call}: {errors:#?}");
    }
    secrets.report("makes_up out:1 rand:1 secret:1 --allow-balanced", 0);
    // Both sides of this one can be followed, so it needs no runs.
    let balanced = "balanced out:2 secret-hex:08 rand:1 --runs 1 --allow-balanced";
    Program::of("faulty.S").finds(balanced, NAME, "warning", "which is balanced");
}

#[test]
fn what_a_secret_branch_assigns_is_secret() {
    let secrets = Program::built_with("secrets.c", &["-g"]);
    for secret in ["secret:1", "secret-hex:00", "secret-hex:01"] {
        let errors = errors(&secrets, &format!("copies_by_skip out:1 rand:1 {secret} --runs 50"));
        let in_function =
            |name: &str| errors.iter().find(|it| it["place"]["function"] == name).unwrap();
        assert_eq!(in_function("copies_by_skip")["balanced"], true);
        let late = in_function("dawdle");
        assert_eq!(late["balanced"], false);
        assert!(late["source"].as_str().unwrap().ends_with(&line_of("// dawdles")), "{late:#}");
        let caller = &late["callers"][0];
        assert_eq!(caller["place"]["function"], "copies_by_skip");
        assert!(caller["source"].as_str().unwrap().ends_with(&line_of("// passes the copy on")));
    }
    // No run takes the side that assigns.
    let errors = errors(&secrets, "copies_by_call out:1 rand:1 secret-hex:00 --runs 2");
    assert!(errors.iter().any(|error| error["place"]["function"] == "dawdle"), "{errors:#?}");
}

#[test]
fn a_leak_in_a_library_routine_names_the_line_that_called_it() {
    let outcome = Program::built_with("secrets.c", &["-g"]).call("divides out:1 rand:1 secret:1");
    outcome
        .expect(1)
        .prints("__udivmodhi4")
        .prints("called from divides")
        .prints(&line_of("// divides"));
}

#[test]
fn secrets_are_tracked_on_each_run_that_reaches_new_code() {
    let secrets = Program::of("secrets.c");
    for options in ["-j 1 --engine interpreter", "-j 2 --engine jit"] {
        let errors = errors(&secrets, &format!("skips_rarely out:1 rand:1 secret:1 {options}"));
        assert!(message(&errors[0]).starts_with("`sbrc"), "{errors:#?}");
    }
}

#[test]
fn a_loop_from_a_secret_pointer_leaks_only_if_its_length_is_secret() {
    for level in ["-O0", "-O1", "-Os", "-O2", "-O3"] {
        let secrets = Program::built_with("secrets.c", &[level]);
        // The rows cross a multiple of 256 at some of these.
        for offset in [0, 140, 170, 200] {
            secrets.report(
                &format!("picks_a_row secret-inout:64 secret:1 --runs 20 --offset {offset}"),
                0,
            );
        }
        errors(&secrets, "picks_a_length secret-inout:64 secret-hex:07 --runs 2");
    }
}

#[test]
fn a_function_that_ignores_its_buffers_does_not_pass_in_silence() {
    let secrets = Program::of("secrets.c");
    let call = "refuses out:8 secret:8 --runs 20";
    assert_eq!(warnings(&secrets.report(call, 0)), ["unwritten-output", "not-checked"]);
    secrets.call(call).prints("argument 0 (out:8) was never written").prints("was never read");
}
