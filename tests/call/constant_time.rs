//! The `constant-time` check.

use super::{Program, check, findings};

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
