//! How arguments are written and passed.

use super::Program;

#[test]
fn integers_are_passed_as_the_compiler_expects_them() {
    let integers =
        "u8:1 u16:0x0302 u32:0x07060504 u32:185207048 u8:12 u64:0x14131211100f0e0d u8:21";
    let report = Program::of("numbers.c").is_clean(&format!("gather out:21 {integers}"));
    assert_eq!(report["call"]["buffers"][0], "0102030405060708090a0b0c0d0e0f101112131415");
}

#[test]
fn the_report_holds_each_buffer_and_the_returned_registers() {
    let numbers = Program::of("numbers.c");
    numbers.scratch.write("a b.bin", [0xff, 0, 0, 0x80]);
    let words = ["add_with_carry", "out:4", "file:a b.bin", "same:1", "--format", "json"];
    let report = numbers.scratch.avrprof(&[&["call", &numbers.elf], &words[..]].concat()).json();
    assert_eq!(report["call"]["buffers"], serde_json::json!(["fe010000", "ff000080", "ff000080"]));
    assert_eq!(&report["call"]["returned"].as_str().unwrap()[12..14], "01");
}

#[test]
fn start_up_code_runs_first_and_every_run_starts_alike() {
    let report = Program::of("numbers.c").is_clean("counts out:1 --expect 0=2a --runs 50");
    let functions = report["functions"].as_array().unwrap();
    assert!(functions.iter().all(|function| function["name"] != "allocate"));
}

#[test]
fn data_is_initialised_without_start_up_code_too() {
    let program = Program::of_assembly("f: lds r24, x\n ret\n .data\n x: .byte 0x5a", &[]);
    assert_eq!(&program.is_clean("f")["call"]["returned"].as_str().unwrap()[12..14], "5a");
}

#[test]
fn each_mistake_gets_a_line_that_names_it() {
    let numbers = Program::of("numbers.c");
    for (words, cause) in [
        ("mull", "did you mean `mul`"),
        ("mul --against mull", "no function `mull`"),
        ("mul 5", "u16:5"),
        ("mul buf:4", "no kind `buf`"),
        ("mul out:-1", "a length"),
        ("mul out:0 rand:1 rand:1 --check mul", "no room for a result"),
        ("mul out:1 hex: rand:1 --check mul", "is empty"),
        ("mul rand:70000", "a length"),
        ("mul out:5000", "--ram"),
        ("mul hex:123", "3 hex digits"),
        ("mul hex:0x12", "memory order"),
        ("mul hex:1g", "`g`"),
        ("mul file:missing", "missing does not exist"),
        ("mul file:/dev/zero", "too large"),
        ("mul u8:256", "0 to 255"),
        ("mul secret-out:4", "only an input"),
        ("mul same:0", "does not name a buffer"),
        ("mul u8:1 same:0", "does not name a buffer"),
        ("mul n0:u8", "needs a modulus"),
        ("mul out:8 rand:4 --check mul", "(result, a, b)"),
        ("mul rand:8 rand:4 rand:4 --check mul", "an input"),
        ("mul out:8 out:4 rand:4 --check mul", "not `a`"),
        ("mul out:8 rand:4 rand:4 --check div", "mont"),
        ("mul out:8 --modulus 7", "needs `--check`"),
        ("mul out:1 rand:4 rand:4 --check mul --modulus 101", "too short"),
        ("mul out:8 rand:4 rand:4 --check mul --modulus 0", "cannot be 0"),
        ("mul out:8 rand:4 rand:4 --check mul --partly-reduced", "with a modulus"),
        ("mont out:4 rand:4 rand:4 hex:02000001 --check mont", "odd"),
        ("mont out:4 rand:4 rand:4 hex:03000001 --check mont --modulus 3000001", "does not hold"),
        ("mul out:8 --expect 1=00", "not a buffer"),
        ("mul out:8 --expect 0=00", "every byte"),
        ("mul --runs 0", "at least 1"),
        ("mul --skip-check timing", "constant-time"),
        ("mul -j 0", "threads, 1 or more"),
        ("mul --offset 256", "from 0 to 255"),
    ] {
        numbers.call(words).refuses(cause);
    }
    numbers.call(&format!("mul {}", "u8:0 ".repeat(65))).refuses("at most 64");
}

#[test]
fn arguments_that_do_not_fit_the_prototype_get_a_warning() {
    let program = Program::of_c(
        "typedef const uint8_t *bytes;
         struct pair { uint16_t a, b; };
         uint8_t pick(bytes table, uint8_t index) { return table ? index : 0; }
         uint16_t wide(uint16_t x) { return x; }
         uint16_t sum(struct pair it) { return it.a + it.b; }
         int first(int count, ...) { return count; }",
    );
    for (words, warning) in [
        ("pick rand:4 u8:1", None),
        ("pick null u16:1", None),
        ("pick rand:4 secret:1", Some("by value, as in `secret-u8:rand`")),
        ("pick rand:4", Some("takes 2 arguments, and the call gives 1")),
        ("wide u8:1", Some("passes 1 byte, and `wide` takes 2 bytes")),
        ("wide u32:1", Some("passes 4 bytes")),
        ("wide r24=u8:1", None),
        ("sum u16:1 u16:2", None),
        ("wide u16:1 --setup wide", Some("takes 1 argument, and the call gives 0")),
        ("first u16:1 u32:2", None),
    ] {
        let report = program.report(words, 0);
        let mut warnings = report["warnings"].as_array().into_iter().flatten();
        let found = warnings.find(|it| it["kind"] == "wrong-arguments");
        assert_eq!(found.is_some(), warning.is_some(), "{words}");
        let message = found.and_then(|it| it["message"].as_str()).unwrap_or_default();
        assert!(message.contains(warning.unwrap_or_default()), "{message}");
    }
}

#[test]
fn a_setup_is_quoted_in_one_way_for_every_purpose() {
    let program = Program::of_c(
        "uint8_t key(const uint8_t *k) { return *k; } void f(uint8_t *r) { *r = 1; }",
    );
    program.scratch.write("my key.bin", "k");
    let words = "f out:1 --setup \"key 'file:my key.bin'\" --save '0=my key.bin'";
    program.shell(words).refuses("my key.bin is in use");
}
