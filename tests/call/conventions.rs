//! Registers of a function's own choice, every form of argument, results, interrupts and tracing.

use serde_json::{Value, json};

use super::{Program, findings};

const CODE: &str = r#"
#include <avr/pgmspace.h>
uint8_t table[] = {7, 8};
const uint8_t in_flash[] PROGMEM = {9};
int8_t minus(int8_t x) { return -x; }
uint16_t same(uint16_t x) { return x; }
int64_t halve(int64_t x) { return x / 2; }
int32_t widen(int16_t x) { return x; }
float tenth(int16_t x) { return x / 10.0f; }
uint8_t first(const uint8_t *bytes) { return bytes ? *bytes : 99; }
uint8_t first_in_flash(const uint8_t *bytes) { return pgm_read_byte(bytes); }
int8_t apply(int8_t (*f)(int8_t)) { return f(5); }
void copy(uint8_t *to, const uint8_t *from, uint8_t n) { while (n--) *to++ = *from++; }
"#;

#[test]
fn returned_values_are_numbers_of_their_type() {
    let program = Program::of_c(CODE);
    for (call, value) in [
        ("minus i8:5", json!(-5)),
        ("minus i8:5 --returns u8", json!(251)),
        ("same i16:-1", json!(65535)),
        ("halve i64:-9223372036854775808", json!(-(1i64 << 62))),
        ("widen i16:-300", json!(-300)),
        ("tenth i16:-1", json!(-0.1)),
        ("first null", json!(99)),
        ("first addr:table", json!(7)),
        ("first_in_flash addr:in_flash", json!(9)),
        ("apply addr:minus", json!(-5)),
        ("copy out:0 hex: u8:0", Value::Null),
    ] {
        assert_eq!(program.is_clean(call)["call"]["return_value"], value, "{call}");
    }
    program.is_clean("minus i8:1 --expect return=-1 --runs 2");
    program.is_clean("tenth i16:5 --expect return=0.5 --runs 2");
    program
        .call("minus i8:2 --expect return=-1")
        .expect(1)
        .prints("returns -2, and should return -1");
    program.call("minus i8:2 --expect return=300").refuses("returns i8");
    program.call("minus i8:128").refuses("from -128 to 127");
    program.call("first addr:tabel").refuses("no symbol `tabel`");
}

#[test]
fn stabs_give_the_sign_of_a_result_too() {
    let scratch = crate::support::Scratch::new();
    let elf = scratch.build_text(
        "code.c",
        &format!("#include <stdint.h>\n{CODE} int main(void) {{}}"),
        &["-gstabs+"],
    );
    let program = Program { scratch, elf };
    for (call, value) in [
        ("minus i8:5", json!(-5)),
        ("same i16:-1", json!(65535)),
        ("halve i64:-4", json!(-2)),
        ("widen i16:-3", json!(-3)),
        ("tenth i16:5", json!(0.5)),
    ] {
        assert_eq!(program.is_clean(call)["call"]["return_value"], value, "{call}");
    }
}

#[test]
fn outputs_are_shown_saved_and_expected_from_a_file() {
    let program = Program::of_c(CODE);
    program
        .call("copy out:3 hex:0a0b+u8:12 u8:3 --save 0=out.bin")
        .expect(0)
        .prints("argument 0   0a0b0c");
    assert_eq!(std::fs::read(program.scratch.path("out.bin")).unwrap(), [10, 11, 12]);
    program.is_clean("copy out:3 hex:0a0b0c u8:3 --expect 0=file:out.bin --runs 2");
    program.report("copy out:3 hex:0a0b0d u8:3 --expect 0=file:out.bin", 1);
    program.call("copy out:3 file:out.bin u8:3 --save 0=out.bin").refuses("in use");
    program.call("copy out:3 rand:3 u8:3 --save 2=x.bin").refuses("not a buffer");
}

#[test]
fn an_argument_or_an_expectation_may_come_from_a_pipe() {
    let program = Program::of_c(CODE);
    for words in
        ["file:/dev/stdin u8:2 --expect 0=6162", "hex:6162 u8:2 --expect 0=file:/dev/stdin"]
    {
        let mut command = program.scratch.avrprof_command();
        command.args(["call", &program.elf, "copy", "out:2", "--runs", "2"]).args(words.split(' '));
        crate::support::finish(&mut command, b"ab").expect(0).prints("passed  result");
    }
}

#[test]
fn a_kernel_with_its_own_registers_needs_no_shim() {
    let text = ".global add\nadd: clc\n1: ld r2, X+\nld r3, Y+\nadc r2, r3\nst Z+, r2\ndec r16\nbrne 1b\nret";
    let program = Program::of_assembly(text, &[]);
    let call = "add Z=out:4 X=secret:4 Y=secret:4 r16=u8:4 --check add --runs 200";
    program.is_clean(&format!("{call} --clobbers all"));
    program.is_clean(&format!("{call} --clobbers r2-r3,r16,Y"));
    let report = program.report(&format!("{call} --clobbers r2-r17"), 1);
    assert!(
        findings(&report, "abi").iter().all(|it| it["message"].as_str().unwrap().starts_with("r2"))
    );
    let wrong =
        program.report("add Z=out:4 X=rand:4 Y=rand:4 r16=u8:3 --check add --clobbers all", 1);
    assert!(wrong["call"]["failure"]["command"].as_str().unwrap().contains("X=hex:"));
    program.repeat(&wrong).expect(1);
    program.call("add r24=out:4 u8:1").refuses("both need r24");
    program.call("add r30=u32:1").refuses("needs r32");
}

/// Keeps its argument in a frame of its own, and returns it.
const FRAMED: &str = "
.global f
f:      in r30, 0x3d
        in r31, 0x3e
        sbiw r30, 4
        in r0, 0x3f
        cli
        out 0x3e, r31
        out 0x3f, r0 ; first
        out 0x3d, r30 ; lowered
        std Z+1, r24
        clr r24
        nop
        ldd r24, Z+1
        adiw r30, 4
        in r0, 0x3f ; second
        cli ; second
        out 0x3e, r31
        out 0x3f, r0 ; second
        out 0x3d, r30
        ret ; end";

#[test]
fn an_interrupt_at_any_instruction_is_harmless_and_each_mutant_fails() {
    let call = "f u8:7 --returns u8 --expect return=7 --interrupts on --runs 3";
    Program::of_assembly(FRAMED, &[]).is_clean(call);
    let leave_and_return = "adiw r30, 4\nout 0x3d, r30\nnop\nsbiw r30, 4\nout 0x3d, r30";
    for (from, to, name, kind) in [
        ("cli ; second", "nop", "interrupts", "torn-sp"),
        ("out 0x3f, r0 ; first", "out 0x3f, r0\nnop", "interrupts", "torn-sp"),
        ("out 0x3f, r0 ; second", "nop", "abi", "interrupt-flag"),
        ("out 0x3f, r0 ; second", "sei", "interrupts", "interrupts-enabled"),
        ("out 0x3d, r30 ; lowered", "out 0x3d, r30\npop r0", "interrupts", "data-below-sp"),
        ("nop", leave_and_return, "interrupts", "data-below-sp"),
    ] {
        let report = Program::of_assembly(&FRAMED.replace(from, to), &[]).report(call, 1);
        assert!(
            findings(&report, name).iter().any(|it| it["kind"] == kind),
            "{to}: {:#}",
            report["checks"]
        );
    }
    // Data below SP is safe for as long as interrupts are off.
    let text = ".global f\nf: in r30, 0x3d\nin r31, 0x3e\nin r0, 0x3f\ncli\nst -Z, r24\nld r24, Z\nout 0x3f, r0\nret";
    Program::of_assembly(text, &[]).is_clean(call);
    Program::of_assembly(&text.replace("cli", "nop"), &[]).report(call, 1);
}

#[test]
fn compiled_frames_are_safe_on_every_core() {
    let scratch = crate::support::Scratch::new();
    scratch.write("f.c", "char f(char n) { volatile char a[40]; for (char i = 0; i < 40; i++) a[(int)i] = n; return a[3]; }");
    for mcu in ["atmega328p", "atmega2560", "attiny85", "atxmega128a1u", "atmega4809"] {
        let call = ["call", "f.c", "f", "u8:7", "--interrupts", "on", "-m", mcu];
        scratch.avrprof(&call).expect(0).prints("passed  interrupts");
    }
}

#[test]
fn the_trace_is_of_the_shrunk_failure_and_counts_from_the_call() {
    let program = Program::of_c(CODE);
    let outcome =
        program.call("first rand:1 --expect return=0 --trace").expect(1).prints("--gdb 1234");
    let lines: Vec<_> = outcome.stderr.lines().collect();
    assert!(lines[1].trim_start().starts_with("0  ") && lines[1].contains("first"), "{outcome}");
    assert!(
        outcome.stderr.contains("r24=0x01") && lines.last().unwrap().contains("ret"),
        "{outcome}"
    );
}
