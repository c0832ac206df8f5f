//! The `abi` and `memory` checks.

use super::{Program, check, findings, message};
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

#[test]
fn callers_must_get_their_interrupt_flag_back() {
    let function = |code: &str| Program::of_assembly(&format!("f: {code} $ ret"), &[]);
    for code in [
        "cli $ in r25, 0x3f\n f_at: out 0x3f, r25",
        "nop\n f_at: out 0x3f, r1",
        "in r25, 0x3f $ cli $ andi r25, 0x7f\n f_at: out 0x3f, r25",
        "in r25, 0x3f $ cli $ out 0x3f, r25\n f_at: cli",
    ] {
        function(code).finds("f", "abi", "warning", "turns interrupts off");
    }
    for code in [
        "in r25, 0x3f $ cli $ push r25 $ clr r25 $ pop r0 $ out 0x3f, r0",
        "in r25, 0x3f $ cli $ sbrc r25, 7 $ sei",
        "brid 1f $ cli $ nop $ sei $ 1: nop",
    ] {
        function(code).is_clean("f");
    }
}

#[test]
fn eind_must_be_restored() {
    let function = |code: &str| Program::of_assembly(code, &["-mmcu=atmega2560"]);
    let moves = "f: in r0, 0x3c $ ldi r24, 1\n f_at: out 0x3c, r24";
    function(&format!("{moves} $ ret")).finds("f", "abi", "error", "EIND is not restored");
    function(&format!("{moves} $ out 0x3c, r0 $ ret")).is_clean("f");
}

#[test]
fn operands_that_the_manual_leaves_undefined_fail_even_on_a_rare_path() {
    // ld r26, X+; st -Z, r31; lpm r30, Z+
    for opcode in ["0x91ad", "0x93f2", "0x91e5"] {
        let code = format!(
            "f: movw r26, r24 $ movw r30, r24 $ adiw r30, 1 $ cpi r22, 0x5a $ brne 1f
            f_at: .word {opcode}\n 1: ret"
        );
        let program = Program::of_assembly(&code, &[]);
        let report = program.finds("f inout:4 u8:rand --runs 5000", "abi", "error", "undefined");
        assert_eq!(report["call"]["failure"]["arguments"][1], "u8:90");
        program.repeat(&report).expect(1);
    }
}

#[test]
fn a_store_through_a_pointer_into_registers_or_io_is_named() {
    let report = Program::of("references.c").report("stores_through_null out:1 rand:1", 0);
    let [finding] = findings(&report, "memory") else { panic!("{report:#}") };
    assert_eq!(finding["severity"], "warning");
    assert!(message(finding).contains("I/O space at 0x0040"), "{finding}");

    let function = |code: &str| Program::of_assembly(&format!("f: {code} $ ret"), &[]);
    let passed = function("movw r30, r24\n f_at: std Z+18, r1");
    passed.finds("f u16:0", "memory", "error", "the register r18");
    passed.finds("f u16:0x26", "memory", "warning", "I/O space at 0x0038");
    let constant = function("ldi r30, 0x38 $ clr r31\n f_at: st Z, r1");
    constant.finds("f", "memory", "note", "constant pointer");
    function("out 0x18, r1 $ sts 0x62, r1").is_clean("f");
    // No branch tells this run from the others.
    let rare = "movw r30, r24 $ subi r22, 0x5a $ cpi r22, 1 $ sbc r0, r0 $ com r0
        and r30, r0 $ and r31, r0\n f_at: std Z+0x38, r1";
    function(rare).finds("f out:64 u8:rand --runs 5000", "memory", "warning", "I/O space");
}

#[test]
fn a_stray_write_in_a_library_routine_names_its_caller() {
    let source = "#include <string.h>
        void f(char *out, unsigned length) { memset(out, 1, length); *out = 0; }
        int main(void) { return 0; }";
    let scratch = Scratch::new();
    let program = Program { elf: scratch.build_text("f.c", source, &["-g"]), scratch };
    program.call("f out:4 u16:5").expect(1).prints("memset").prints("from f+").prints("f.c:2");
}

#[test]
fn like_findings_are_shown_as_one() {
    let code = "f: movw r30, r24\n .irp n, 0,1,2,3,4,5,6,7\n std Z+\\n, r1\n .endr\n ret";
    let program = Program::of_assembly(code, &[]);
    assert_eq!(findings(&program.report("f rand:8", 1), "memory").len(), 8);
    let text = program.call("f rand:8").prints("an input; and 7").prints("more like it").stdout;
    assert_eq!(text.matches("error").count(), 1, "{text}");
}
