//! How a run ends: the firmware's own ways, the user's conditions, and faults.

use serde_json::{Value, json};

use crate::support::{Scratch, function};

/// The report on a `main` of these lines of assembly, which must end with `status`.
fn ending(lines: &str, options: &[&str], status: i32) -> Value {
    let scratch = Scratch::new();
    let elf = scratch.build_text("main.S", &format!(".global main\nmain:\n{lines}"), &[]);
    let arguments = [&["profile", &elf, "--format", "json"], options].concat();
    scratch.avrprof(&arguments).expect(status).json()
}

/// The backtrace as `function+offset`.
fn places(report: &Value) -> Vec<String> {
    let place =
        |place: &Value| format!("{}+{}", place["function"].as_str().unwrap(), place["offset"]);
    report["backtrace"].as_array().unwrap().iter().map(place).collect()
}

#[test]
fn the_firmware_gives_the_status() {
    let scratch = Scratch::new();
    for (code, status) in [(0, 0), (3, 3), (256, 1), (-1, 255)] {
        let elf = scratch.build("hello.c", &[&format!("-DSTATUS={code}")]);
        assert_eq!(scratch.avrprof(&["run", &elf]).expect(status).says("cycles").stdout, "hello\n");
        let profile = scratch.avrprof(&["profile", &elf, "--format", "json"]).expect(status);
        assert_eq!(profile.json()["stop"], json!({"reason": "exit", "code": code}));
        assert_eq!(profile.stderr, "hello\n");
    }
}

#[test]
fn the_status_outlives_destructors_and_stripping() {
    let scratch = Scratch::new();
    let source = "volatile int last;
        __attribute__((destructor)) void finish(void) { last += 99; }
        int main(void) { return 7; }";
    let elf = scratch.build_text("finish.c", source, &[]);
    scratch.tool("avr-objcopy", &["-O", "ihex", &elf, "finish.hex"]);
    scratch.avrprof(&["run", &elf]).expect(7);
    scratch.avrprof(&["run", "finish.hex"]).expect(7);
}

#[test]
fn sleeping_or_spinning_with_interrupts_off_is_a_normal_end() {
    assert_eq!(ending("ldi r24, 5\n cli\n sleep", &[], 0)["stop"], json!({"reason": "sleep"}));
    assert_eq!(ending("ldi r24, 5\n cli\n 1: rjmp 1b", &[], 0)["stop"], json!({"reason": "halt"}));
}

#[test]
fn the_user_can_end_an_endless_run() {
    // JMP, six instructions of set-up and CALL take 13 cycles. Each turn of the loop takes 3.
    let endless = "nop\n again: rjmp main";
    for (options, status, reason, cycles) in [
        (["--max-cycles", "1000"], 124, "limit", 1000),
        (["--max-cycles", "1_002"], 124, "limit", 1003),
        (["--stop-after", "1k"], 0, "requested", 1000),
        (["--stop-after", "1ms"], 0, "requested", 16_000),
        (["--stop-at", "again"], 0, "requested", 14),
    ] {
        let report = ending(endless, &options, status);
        assert_eq!(
            (&report["stop"]["reason"], &report["cycles"]),
            (&json!(reason), &json!(cycles))
        );
    }
    assert_eq!(ending(endless, &["--stop-after", "1ms", "-f", "1MHz"], 0)["cycles"], 1000);
}

#[test]
fn stop_on_ends_at_the_awaited_text() {
    let scratch = Scratch::new();
    let elf = scratch.build("hello.c", &["-DFOREVER"]);
    let outcome = scratch.avrprof(&["run", &elf, "--stop-on", r"lo\nhe"]).expect(0);
    assert!(outcome.stdout.starts_with("hello\nhe") && outcome.stdout.len() < 11, "{outcome}");
}

#[test]
fn a_fault_says_what_where_and_when() {
    // `inner` starts at cycle 16, and each fault is its second instruction.
    for (instruction, message, cycles) in [
        (".word 0x0001", "illegal opcode 0x0001", 17),
        (".word 0x9519 ; eicall", "no `eicall`", 17),
        ("jmp 0x1000", "jump into empty flash at 0x1000", 20),
        ("call 0x1000", "jump into empty flash at 0x1000", 21),
        ("lds r0, 0x1100", "0x1100, which is outside memory", 19),
        ("sts 0xffff, r0", "0xffff, which is outside memory", 19),
        ("call abort", "abort()", 21),
    ] {
        let report = ending(&format!("rcall inner\n ret\n inner: nop\n {instruction}"), &[], 125);
        assert_eq!(report["stop"]["reason"], "fault");
        assert!(
            report["stop"]["message"].as_str().unwrap().contains(message),
            "{}",
            report["stop"]
        );
        assert_eq!(
            report["stop"]["address"],
            function(&report, "inner")["address"].as_u64().unwrap() + 2
        );
        assert_eq!(places(&report)[..2], ["inner+2", "main+0"], "{instruction}");
        assert_eq!(report["cycles"], cycles, "{instruction}");
    }
}

#[test]
fn a_fault_is_printed_wherever_the_report_goes() {
    let scratch = Scratch::new();
    let source = ".global main\nmain: nop\n rcall inner\n ret\ninner: nop\n lds r0, 0x2000";
    let elf = scratch.build_text("fault.S", source, &[]);
    for command in [&["run"][..], &["profile"], &["profile", "-o", "report.json"]] {
        let outcome = scratch.avrprof(&[command, &[&elf]].concat()).expect(125);
        let text = outcome.stdout + &outcome.stderr;
        for part in ["outside memory", "inner+0x2", "main+0x2", "cycle 20"] {
            assert!(text.contains(part), "no `{part}` in {text}");
        }
    }
}

#[test]
fn a_stack_that_grows_into_static_data_is_a_fault() {
    let scratch = Scratch::new();
    let source = "volatile char filler[3900];
        __attribute__((noinline)) void deep(char depth) {
            volatile char frame[FRAME];
            frame[0] = depth;
            if (depth) deep(depth - 1);
            filler[0] = frame[0];
        }
        int main(void) { deep(DEPTH); return 0; }";
    // By pushes and calls, and by one frame that jumps far past the edge.
    for flags in [["-DFRAME=1", "-DDEPTH=50"], ["-DFRAME=1000", "-DDEPTH=0"]] {
        let elf = scratch.build_text("deep.c", source, &flags);
        scratch
            .avrprof(&["run", &elf])
            .expect(125)
            .says("stack grown into static data")
            .says("deep");
        scratch.avrprof(&["run", &elf, "--no-stack-check"]).expect(0);
    }
}

#[test]
fn a_frame_that_wraps_below_address_zero_has_used_all_of_the_stack() {
    let frame = "in r28, 0x3d\n in r29, 0x3e\n subi r29, 0x20\n out 0x3e, r29\n out 0x3d, r28";
    // From the end of the ATmega128's RAM down to address 0.
    assert_eq!(ending(frame, &[], 125)["stack_bytes"], 0x10ff);
}

#[test]
fn a_fault_for_want_of_a_stack_says_so() {
    let scratch = Scratch::new();
    for (code, is_told) in
        [("rcall 1f\n 1: ret", true), ("push r0\n push r0", true), ("lds r0, 0x8000", false)]
    {
        let elf = scratch.build_text("bare.S", code, &["-nostartfiles"]);
        let outcome = scratch.avrprof(&["run", &elf]).expect(125);
        assert_eq!(outcome.stderr.contains("starts with SP at 0"), is_told, "{outcome}");
    }
}

#[test]
fn more_memory_is_noted_in_the_report() {
    let report = ending("sts 0x8000, r1\n cli\n sleep", &["--ram", "60k", "--flash", "4M"], 0);
    let notes = report["notes"].to_string();
    assert!(
        notes.contains("61440 bytes of RAM") && notes.contains("4194304 bytes of flash"),
        "{notes}"
    );
}

#[test]
fn a_recursion_takes_one_line_of_a_backtrace() {
    let scratch = Scratch::new();
    let elf = scratch.build_text("endless.S", ".global main\nmain: rcall main", &[]);
    let outcome = scratch.avrprof(&["run", &elf]).expect(125).says("main, recursively");
    assert_eq!(outcome.stderr.matches("from 0x").count(), 1, "{outcome}");
}

#[test]
fn an_interrupt_without_a_handler_gets_a_warning() {
    // Starts Timer0, with its overflow interrupt.
    let waiting = "ldi r16, 1\n out 0x37, r16\n out 0x33, r16\n sei\n 1: rjmp 1b\n";
    for (handler, is_warned) in [
        ("", true),
        (".global __vector_16\n__vector_16: reti", false),
        (".global __vector_default\n__vector_default: reti", false),
    ] {
        let report = ending(&format!("{waiting}{handler}"), &["--stop-after", "1000"], 0);
        assert_eq!(report["warnings"].to_string().contains("no handler"), is_warned, "{handler}");
    }
}

/// Prints `hi`, calls `passed`, and then runs `lines`. `awaited` is never reached.
fn prints_then(lines: &str) -> String {
    format!(
        "ldi r24, 'h'\nout 0x0c, r24\nldi r24, 'i'\nout 0x0c, r24\nrcall passed\n{lines}\nawaited: nop\npassed: ret"
    )
}

#[test]
fn a_stop_that_never_comes_is_a_failure_or_a_warning() {
    for stop in [["--stop-on", "bye"], ["--stop-at", "awaited"]] {
        for stuck in
            ["cli\n1: rjmp 1b", "ldi r24, 0x20\nout 0x35, r24\nsleep", "1: sbis 0x16, 0\nrjmp 1b"]
        {
            let report = ending(&prints_then(stuck), &stop, 1);
            assert!(report["failures"][0].as_str().unwrap().contains(stop[1]), "{stuck}");
        }
        for lines in ["clr r24\nclr r25\nret", "1: inc r24\nrjmp 1b"] {
            let report = ending(&prints_then(lines), &[stop, ["--stop-after", "999"]].concat(), 0);
            assert_eq!(report["warnings"][0]["kind"], "missed-stop", "{lines}");
        }
    }
}

#[test]
fn the_user_can_say_what_passes_and_what_fails() {
    let exits = prints_then("clr r24\nclr r25\nret");
    ending(&exits, &["--expect-output", "hi", "--fail-on", "ho", "--fail-at", "awaited"], 0);
    for (options, reason, failure) in [
        (["--expect-output", "h", "--expect-output", "ho"], "exit", "never printed `ho`"),
        (["--fail-on", "ho", "--fail-on", "hi"], "failed", "printed `hi`"),
        (["--fail-on", "hi", "--stop-on", "hi"], "failed", "printed `hi`"),
        (["--fail-at", "awaited", "--fail-at", "passed"], "failed", "reached `passed`"),
    ] {
        let report = ending(&exits, &options, 1);
        assert_eq!(report["stop"]["reason"], reason);
        assert_eq!(report["failures"], json!([format!("the firmware {failure}")]));
    }
}

#[test]
fn the_summary_starts_on_a_line_of_its_own() {
    let scratch = Scratch::new();
    let elf = scratch.build_text(
        "main.S",
        &format!(".global main\nmain:\n{}", prints_then("cli\n1: rjmp 1b")),
        &[],
    );
    let together =
        scratch.tool("sh", &["-c", "\"$0\" run \"$1\" 2>&1", env!("CARGO_BIN_EXE_avrprof"), &elf]);
    assert!(together.starts_with("hi\nhalted"), "{together}");
    assert_eq!(scratch.avrprof(&["run", &elf]).expect(0).stdout, "hi");
}
