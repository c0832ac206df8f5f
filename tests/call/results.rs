//! The `result` check, with each kind of comparison.

use serde_json::json;

use super::{Program, check, findings};

#[test]
fn each_operation_accepts_its_own_function_and_no_other() {
    let numbers = Program::of("numbers.c");
    let cases = [
        ("mul out:8 rand:4 rand:4", "mul", "add"),
        ("mul out:8 rand:4 same:1", "mul", "add"),
        ("mul_low out:4 rand:4 rand:4", "mul", "sqr"),
        ("sqr out:8 rand:4 rand:4", "sqr", "mul"),
        ("add out:4 rand:4 rand:4", "add", "sub"),
        ("add inout:4 same:0 rand:4", "add", "sub"),
        ("sub out:4 rand:4 same:0", "sub", "add"),
        ("mul_p out:4 rand:4 rand:4", "mul --modulus fffffffb", "mul"),
        ("add_p out:4 rand:4 rand:4", "add --modulus 0xFFFFFFFB", "add"),
        ("sub_p out:4 rand:4 rand:4", "sub --modulus ffff_fffb", "sub --modulus fffffff1"),
        ("mod_add out:4 rand:4 rand:4 rand:4", "mod-add", "mod-sub"),
        ("mod_add out:4 rand:4 rand:4 hex:07000100", "add --modulus 10007", "add"),
        ("mod_sub out:4 rand:4 rand:4 rand:4", "mod-sub", "mod-add"),
        ("mont out:4 rand:4 rand:4 rand:4 n0:u32", "mont", "mod-add"),
        ("mont out:4 rand:4 rand:4 rand:4 n0:u32", "mont --modulus 10001", "modexp"),
        ("mont out:4 rand:4 rand:4 hex:ffffffff n0:u32", "mont", "modexp"),
        ("mont_reduce out:4 rand:8 rand:4 n0:u32", "mont-reduce", "mul --modulus fffffffb"),
        ("modexp out:4 rand:4 rand:1 rand:4", "modexp", "mont"),
    ];
    for (call, right, wrong) in cases {
        numbers.is_clean(&format!("{call} --check {right} --runs 300"));
        let report = numbers.report(&format!("{call} --check {wrong} --runs 300"), 1);
        assert_eq!(check(&report, "result")["passed"], false, "{call}");
    }
}

#[test]
fn a_partly_reduced_result_passes_only_if_allowed() {
    let numbers = Program::of("numbers.c");
    for call in [
        "add_p_partly out:4 rand:4 rand:4 --check add --modulus fffffffb",
        "mont_partly out:4 rand:4 rand:4 rand:4 n0:u32 --check mont",
    ] {
        numbers.repeat(&numbers.report(call, 1)).expect(1);
        // Neither function promises anything for operands above the modulus.
        let report = numbers.report(&format!("{call} --partly-reduced --runs 2000"), 0);
        assert!(findings(&report, "result").iter().all(|it| it["kind"] == "above-modulus"));
    }
    numbers.report("add out:4 rand:4 rand:4 --check add --modulus fffffffb --partly-reduced", 1);
}

#[test]
fn a_rare_carry_is_found_shrunk_shown_and_repeatable() {
    let numbers = Program::of("numbers.c");
    let call = "add_carelessly out:4 rand:4 rand:4 --check add";
    numbers.is_clean(&format!("{call} --uniform"));
    let report = numbers.report(call, 1);
    let failure = &report["call"]["failure"];
    assert_eq!(failure["run"], report["call"]["runs"]);
    let operands = [1, 2].map(|index| failure["arguments"][index].as_str().unwrap());
    let is_simple = |operand: &str| operand["hex:".len()..].chars().all(|c| "01f".contains(c));
    assert!(operands.into_iter().all(is_simple), "{operands:?}");
    let mismatch = json!([{ "argument": 0, "expected": "00000002", "actual": "00000000" }]);
    assert_eq!(failure["mismatches"], mismatch);
    assert_eq!(numbers.repeat(&report).expect(1).json()["call"]["buffers"][0], "00000000");

    let text = numbers.call(call).prints(failure["command"].as_str().unwrap()).stdout;
    let line = |start: &str| text.lines().find(|line| line.contains(start)).unwrap();
    assert_eq!(line("^^").find("^^"), line("expected  00").find("02"));
}

#[test]
fn fixed_vectors_are_compared_byte_for_byte() {
    let numbers = Program::of("numbers.c");
    let call = "mul out:8 hex:ffffffff hex:02000000";
    numbers.is_clean(&format!("{call} --expect 0=feffffff01000000 --expect 2=02000000"));
    numbers.call(&format!("{call} --expect 0=feffffff00000000")).expect(1).prints("in byte 4");
}

#[test]
fn a_reference_is_compared_in_what_it_writes_and_returns() {
    let numbers = Program::of("numbers.c");
    let buffers = "out:4 rand:4 rand:4 --runs 500 --against";
    // They leave different scratch in the return registers.
    numbers.is_clean(&format!("add_bytewise {buffers} add"));
    numbers.is_clean(&format!("add {buffers} add_bytewise"));
    numbers.report(&format!("sub {buffers} add"), 1);
    for function in ["add_with_wrong_carry", "add"] {
        let report = numbers.report(&format!("{function} {buffers} add_with_carry"), 1);
        numbers.repeat(&report).expect(1);
    }
    numbers.is_clean(&format!("add {buffers} add_with_carry --returns void"));

    numbers.is_clean("average_by_bits u32:rand u32:rand --against average");
    let report = numbers.report("average_overflowing u32:rand u32:rand --against average", 1);
    assert!(check(&report, "result")["summary"].as_str().unwrap().ends_with("u32"));
    numbers.call("add out:4 rand:4 rand:4 --against quits").expect(1).prints("reference did not");
}

#[test]
fn a_finding_that_blames_no_instruction_has_the_address_of_the_function() {
    let numbers = Program::of("numbers.c");
    let report = numbers.report("add out:4 rand:4 rand:4 --check sub", 1);
    assert_eq!(check(&report, "result")["findings"][0]["address"], numbers.address("add"));
}
