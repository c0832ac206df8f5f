//! The `abi` and `memory` checks.

use super::{Program, check, findings};
use crate::support::Scratch;

#[test]
fn each_breach_of_the_abi_is_found_at_its_instruction() {
    let faulty = Program::of("faulty.S");
    faulty.finds("clobbers", "abi", "error", "r16 is not restored");
    faulty.finds("swaps", "abi", "error", "r28 is not restored");
    faulty.finds("leaves_r1", "abi", "error", "r1 is 0xfe");
    faulty.finds("enables", "abi", "error", "interrupt flag");
    faulty.finds("disables", "abi", "warning", "turns interrupts off");
    faulty.finds("leaks_stack", "abi", "error", "1 byte too low");
    faulty.finds("clobbers_rarely rand:2 --runs 100", "abi", "error", "r2 is not restored");
    faulty.is_clean("clobbers --skip-check abi");
}

#[test]
fn writing_the_halves_of_sp_without_cli_gets_a_warning() {
    let function = |guard: &str, write: &str| {
        let code =
            format!("f: in r30, 0x3d $ in r31, 0x3e $ in r0, 0x3f\n {guard}\n f_at: {write} $ ret");
        Program::of_assembly(&code, &[])
    };
    for write in [
        "out 0x3e, r31 $ out 0x3f, r0 $ out 0x3d, r30",
        "out 0x3d, r30 $ out 0x3e, r31 $ out 0x3f, r0",
        "sts 0x5e, r31 $ sts 0x5d, r30 $ out 0x3f, r0",
    ] {
        function("", write).finds("f", "abi", "warning", "half of SP without `cli`");
        function("cli", write).is_clean("f");
    }
    function("", "out 0x3d, r30").is_clean("f");
}

#[test]
fn the_compilers_own_frames_get_no_warning() {
    let source = "#include <setjmp.h>
        static jmp_buf back;
        __attribute__((noinline)) void fill(volatile char *bytes) { *bytes = 1; }
        __attribute__((noinline)) void leave(void) { char big[90]; fill(big); longjmp(back, 1); }
        void f(unsigned char n) { char sized[n]; fill(sized); if (!setjmp(back)) leave(); }
        int main(void) { return 0; }";
    for flag in ["-O0", "-Os", "-mcall-prologues"] {
        let scratch = Scratch::new();
        Program { elf: scratch.build_text("f.c", source, &[flag]), scratch }.is_clean("f u8:9");
    }
}

#[test]
fn a_return_to_nowhere_is_a_fault_that_the_abi_check_explains() {
    let faulty = Program::of("faulty.S");
    let report = faulty.report("forgets_pop", 125);
    assert_eq!(report["stop"]["address"], faulty.address("forgets_pop_at"));
    assert_eq!(findings(&report, "abi")[0]["address"], faulty.address("forgets_pop_at"));
}

#[test]
fn a_function_that_exits_has_not_returned() {
    let report = Program::of("numbers.c").report("quits", 1);
    assert_eq!(report["stop"]["code"], 3);
    assert_eq!(check(&report, "abi")["passed"], false);
}

#[test]
fn each_stray_access_is_found_at_its_instruction() {
    let faulty = Program::of("faulty.S");
    for (function, severity, text) in [
        ("writes_input", "error", "byte 1 of argument 1 (rand:2)"),
        ("overruns", "error", "1 byte past the end of argument 0"),
        ("underruns", "error", "1 byte before the start of argument 0"),
        ("writes_wildly", "error", "0x0400, outside"),
        ("writes_callers_frame", "error", "writes"),
        ("overreads", "warning", "1 byte past the end of argument 1"),
        ("keeps_below_sp", "warning", "below SP"),
        ("rereads_popped", "warning", "below SP"),
    ] {
        let report = faulty.finds(&format!("{function} out:2 rand:2"), "memory", severity, text);
        assert_eq!(findings(&report, "memory").len(), 1, "{function}");
    }
    faulty.is_clean("writes_input out:2 inout:2");
    faulty.is_clean("shields_below_sp");
    faulty.is_clean("overruns out:2 --skip-check memory");
}

#[test]
fn permissions_hold_on_every_run() {
    let faulty = Program::of("faulty.S");
    let words = "writes_input_rarely out:2 rand:2 --runs 3000";
    let report = faulty.finds(words, "memory", "error", "is an input");
    assert!(report["call"]["failure"]["run"].as_u64() > Some(3));
    assert_eq!(report["call"]["failure"]["arguments"][1], "hex:0100");
    faulty.repeat(&report).expect(1);
}

#[test]
fn an_unwritten_output_byte_fails_under_a_check() {
    let faulty = Program::of("faulty.S");
    let report = faulty.report("skips_a_byte out:2 rand:1 rand:1 --check add", 1);
    let finding = &findings(&report, "memory")[0];
    assert!(finding["message"].as_str().unwrap().contains("byte 1 of argument 0"), "{finding}");
    assert_eq!(finding["address"], faulty.address("skips_a_byte_at"));
    faulty.is_clean("skips_a_byte out:2 rand:1 rand:1 --runs 100");
    faulty.is_clean("adds out:2 rand:1 rand:1 --check add");
}

#[test]
fn relying_on_garbage_gives_wrong_results() {
    let faulty = Program::of("faulty.S");
    for place in ["carry", "register", "t", "stack"] {
        // The operands are fixed, so only the garbage changes.
        let report =
            faulty.report(&format!("relies_on_{place} out:1 hex:01 hex:02 --check add"), 1);
        assert_eq!(check(&report, "result")["passed"], false, "{place}");
        faulty.repeat(&report).expect(1);
    }
}

#[test]
fn a_pointer_that_loses_its_carry_is_found_by_moving_the_buffers() {
    let faulty = Program::of("faulty.S");
    let words = "loses_pointer_carry out:2 hex:1234 --expect 0=1234";
    let report = faulty.report(words, 0);
    let message = findings(&report, "result")[0]["message"].as_str().unwrap();
    let option = message.split('`').nth(1).unwrap();
    faulty.report(&format!("{words} {option}"), 1);
}

#[test]
fn a_failed_check_always_has_a_finding() {
    // As a call through a null pointer does, this restarts the program, which moves SP.
    let source = "start: ldi r16, 0xff\n out 0x3d, r16\n rcall f\n.global f\nf: rcall start";
    let report = Program::of_assembly(source, &[]).report("f --max-cycles 1000", 124);
    assert_eq!(findings(&report, "memory")[0]["severity"], "error");
}
