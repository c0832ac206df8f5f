//! Operands that are solved for, and operands above the modulus.

use super::{Program, findings, message};

const MODULUS: &str = "--modulus 7fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffed";

fn every_mutant_falls(function: &str, buffers: &str, check: &str, mutants: [u8; 3]) {
    let field = Program::of("field.c");
    let call = |mutant| format!("{function} {buffers} u8:{mutant} --check {check} {MODULUS}");
    field.is_clean(&format!("{} --runs 1000", call(0)));
    for mutant in mutants {
        field.report(&format!("{} --uniform --runs 100", call(mutant)), 0);
    }
    // The late mutants are the hard ones, so the last gets every seed.
    for (seed, mutant) in
        (0..20).map(|seed| (seed, mutants[2])).chain([(20, mutants[0]), (21, mutants[1])])
    {
        let report = field.report(&format!("{} --seed {seed}", call(mutant)), 1);
        // The gate makes fewer runs than `call` does.
        assert!(report["call"]["runs"].as_u64() <= Some(100), "{seed}: {}", report["call"]["runs"]);
        if seed == 0 {
            field.repeat(&report).expect(1);
        }
    }
}

#[test]
fn a_multiplication_that_drops_a_late_carry_fails_with_every_seed() {
    every_mutant_falls("mul", "out:32 rand:32 rand:32", "mul --partly-reduced", [6, 31, 32]);
}

#[test]
fn a_squaring_that_drops_a_late_carry_fails_with_every_seed() {
    every_mutant_falls("sqr", "out:32 rand:32", "sqr --partly-reduced", [6, 31, 32]);
}

#[test]
fn an_addition_that_drops_a_late_carry_fails_with_every_seed() {
    every_mutant_falls("add", "out:32 rand:32 rand:32", "add", [6, 30, 31]);
}

#[test]
fn a_failure_above_the_modulus_is_a_warning_with_its_operands() {
    let field = Program::of("field.c");
    let options = format!("--check add {MODULUS} --partly-reduced --runs 200");
    field.is_clean(&format!("add_partly out:32 rand:32 rand:32 u8:0 {options}"));
    let report = field.report(&format!("add_partly out:32 rand:32 rand:32 u8:32 {options}"), 0);
    let [finding] = findings(&report, "result") else { panic!("{report:#}") };
    assert_eq!([&finding["severity"], &finding["kind"]], ["warning", "above-modulus"]);
    let arguments = message(finding).split('`').nth(1).unwrap();
    field.report(&format!("add_partly {arguments} {options}"), 1);
}

#[test]
fn a_congruent_result_gets_a_hint_and_a_wrong_one_does_not() {
    let field = Program::of("field.c");
    let hint = |check: &str| {
        let call = format!("mul out:32 rand:32 rand:32 u8:0 --check {check} {MODULUS}");
        message(&findings(&field.report(&call, 1), "result")[0]).contains("`--partly-reduced`")
    };
    assert_eq!([hint("mul"), hint("add")], [true, false]);
}

#[test]
fn the_modulus_fills_a_further_random_input() {
    let call = "mul_mod out:1 rand:1 rand:1 rand:1 --check mul --modulus fb";
    assert_eq!(Program::of("references.c").is_clean(call)["call"]["buffers"][3], "fb");
}
