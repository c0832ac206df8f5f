//! The heap, the EEPROM, ports and output, which lie beyond a function's arguments.

use super::{Program, findings};

fn program() -> Program {
    Program::built_with("surroundings.c", &["-mmcu=atmega328p", "-g"])
}

#[test]
fn a_stack_that_grows_into_the_heap_is_a_fault() {
    let program = program();
    for engine in ["interpreter", "jit"] {
        let call =
            |words: &str| program.call(&format!("allocate_and_descend {words} --engine {engine}"));
        call("u16:1500 u8:0").expect(125).prints("stack grown into the heap");
        call("u16:1500 u8:1").expect(0);
        call("u16:500 u8:0").expect(0);
        call("u16:1500 u8:0 --no-stack-check").expect(0);
    }
}

#[test]
fn a_comparison_names_all_else_that_differs() {
    let program = program();
    for (function, status, kind) in [
        ("save", 1, "wrong-eeprom"),
        ("allocate", 0, "other-heap"),
        ("drive", 0, "other-io"),
        ("print", 0, "other-output"),
    ] {
        let report =
            program.report(&format!("{function}_wrong u8:7 --against {function} --runs 3"), status);
        assert_eq!(findings(&report, "result")[0]["kind"], kind);
    }
}

#[test]
fn a_comparison_that_means_little_says_so() {
    let program = program();
    let report = program.report("allocate u8:rand --against allocate --runs 9", 0);
    assert!(findings(&report, "result").is_empty());
    assert!(report["warnings"].to_string().contains("the reference is the function itself"));
    program.call("wide u8:rand --against narrow").expect(0).prints("returns 2 bytes and");
    program.call("wide u8:rand --against wide --returns u24 --runs 1").expect(0);
}

#[test]
fn a_secret_stays_one_on_pins_and_in_the_eeprom() {
    let program = program();
    for call in [
        "branch_on_pins secret-u8:1",
        "branch_on_eeprom_at secret-u8:1",
        "branch_on_eeprom_byte secret-u8:1 u16:0",
    ] {
        let report = program.report(&format!("{call} --runs 1"), 1);
        assert_eq!(findings(&report, "constant-time")[0]["kind"], "secret-branch", "{call}");
    }
    program.call("branch_on_eeprom_byte secret-u8:1 u16:1 --runs 1").expect(0);
}

#[test]
fn a_null_load_is_a_warning_and_the_librarys_register_store_is_none() {
    let program = program();
    assert_eq!(findings(&program.report("read_null", 0), "memory")[0]["kind"], "null-load");
    assert_eq!(findings(&program.report("read_dword", 0), "memory")[0]["severity"], "note");
}

#[test]
fn an_endless_wait_is_given_up_long_before_the_default_limit() {
    let program = program();
    for (function, awaited) in [("await_pin", "a pin"), ("await_stopped_timer", "a timer")] {
        let report = program.report(function, 124);
        assert!(report["warnings"].to_string().contains(awaited), "{function}");
        assert!(report["cycles"].as_u64() < Some(10_000_000), "{function}");
    }
}

#[test]
fn a_product_that_is_a_multiple_of_the_modulus_is_tried() {
    let program = program();
    for seed in 0..20 {
        let call = "montgomery_above out:2 rand:2 rand:2 rand:2 n0:u16 --check mont --runs 100";
        program.call(&format!("{call} --seed {seed}")).expect(1).prints("congruent");
    }
}
