//! How firmware for other simulators prints and ends, and what happens at the model's edge.

use super::{Program, number};
use crate::support::Scratch;

fn avrtest(call: u8) -> String {
    format!("cpse r{call}, r{call} $ .word 0xffff")
}

#[test]
fn avrtest_calls_read_print_and_exit_in_no_cycles() {
    let [stderr, read, stdout, exit, abort] = [24, 28, 29, 30, 31].map(avrtest);
    let lines = format!("{read} $ {stdout} $ {read} $ {stderr} $ {read} $ {exit}");
    let program = Program::new("atmega128", &lines);
    let outcome = program.feed(&[], b"o#").expect(255).says("#");
    assert_eq!(outcome.stdout, "o");

    let cycles = |lines: &str| {
        let report = Program::new("atmega128", lines).profile(&[]);
        (number(&report["cycles"]), number(&report["instructions"]))
    };
    assert_eq!(cycles(&format!("{stdout} $ {stdout} $ {}", avrtest(5))), cycles(""));
    Program::new("atmega128", &abort).run(&[]).expect(125).says("abort()");
}

#[test]
fn simavr_firmware_names_its_part_clock_console_and_command_register() {
    let scratch = Scratch::new();
    for (command, status) in [(4, 0), (5, 1), (1, 9)] {
        let flags =
            ["-mmcu=atmega1284p", "-idirafter/usr/include", &format!("-DCOMMAND={command}")];
        let elf = scratch.build("devices/simavr.c", &flags);
        scratch.tool("avr-objcopy", &["-R", ".note.gnu.avr.deviceinfo", &elf]);
        let outcome = scratch.avrprof(&["profile", &elf, "--format", "json"]).expect(status);
        assert_eq!(outcome.stderr, "one\ntwo\nthree\n\n");
        assert_eq!(outcome.json()["mcu"], "atmega1284p");
        assert_eq!(outcome.json()["frequency"], 8_000_000);
    }
}

#[test]
fn what_is_not_modelled_gives_one_warning_with_its_place() {
    let lines = "nop $ put USICR, 1 $ see USISR $ see USIDR $ put PLLCSR, 2 $ put PLLCSR, 6";
    let outcome = Program::new("attiny85", lines).run(&[]).expect(0).says("(at main+0x4)");
    for name in ["USI", "PLL"] {
        assert_eq!(outcome.stderr.matches(name).count(), 1, "{outcome}");
    }
}

#[test]
fn avrtest_counts_cycles_and_instructions_for_the_firmware() {
    let counters = |command: u8| format!("ldi r24, {command} $ {}", avrtest(4));
    let show = "show r22 $ show r23 $ show r24 $ show r25";
    // 50,000 iterations of two instructions and four cycles, of which the last is one shorter.
    let work = "ldi r26, lo8(50000) $ ldi r27, hi8(50000) $ 1: sbiw r26, 1 $ brne 1b";
    let lines = [(8, 0), (16, 1), (24, 0), (24, 1)].map(|(reset, read)| {
        format!("{} $ {work} $ {} $ {show}\n", counters(reset), counters(read))
    });
    let expected = [200_002u32, 100_003, 200_002, 100_003].map(u32::to_le_bytes).concat();
    let program = Program::new("atmega128", &lines.concat());
    for engine in ["interpreter", "jit"] {
        assert_eq!(program.shown_with(&["--engine", engine]), expected, "{engine}");
    }
    Program::new("atmega128", &counters(2)).run(&[]).says("call 4 with r24 = 2 is not supported");
}

#[test]
fn avrtests_start_up_code_gets_no_arguments_and_may_run_once() {
    let [once, arguments] = [25, 27].map(avrtest);
    let start = format!("{once} $ ser r22 $ ser r23 $ movw r24, r22 $ {arguments}");
    let program = Program::new("atmega128", &format!("{start} $ or r24, r22 $ or r25, r23 $ ret"));
    assert!(!program.run(&[]).expect(0).stderr.contains("warning"));
    Program::new("atmega128", &format!("{start} $ jmp 0"))
        .run(&[])
        .expect(125)
        .says("started again");
}

#[test]
fn simavrs_command_loops_the_usart_back() {
    let lines =
        "put GPIOR1, 3 $ put UCSR0B, _BV(RXEN0) | _BV(TXEN0) $ put UDR0, 'a' $ put UDR0, 'b'
        spend 154 $ see UCSR0A $ see UCSR0A $ see UDR0
        1: lds r24, UCSR0A $ sbrs r24, RXC0 $ rjmp 1b $ see UDR0 $ rjmp 1b";
    let section = ".section .mmcu $ .byte 10, 2 $ .word GPIOR1";
    let outcome = Program::with_handlers("atmega328p", lines, section).feed(&[], b"unheard");
    // The first byte comes back as its frame ends, after 160 cycles.
    assert_eq!(outcome.expect(0).says("a USART that is idle").stdout, "ab\0\u{fffd}ab");
}

#[test]
fn an_undefined_result_and_a_break_each_warn_once() {
    let run = |word: &str| {
        let lines = format!(
            "ldi r16, 3 $ 1: ldi r26, 0 $ ldi r27, 1 $ movw r28, r26 $ movw r30, r26
             adiw r28, 1 $ {word} $ dec r16 $ brne 1b $ rjmp 2f $ .word 0x91ad $ 2:"
        );
        Program::new("atmega128", &lines).run(&["--engine", "jit"]).expect(0).stderr
    };
    for (word, text) in [
        (0x91ad, "`ld r26, X+` undefined (at main+0xc)"),
        (0x91da, "`ld r29, -Y` undefined"),
        (0x93f1, "`st Z+, r31` undefined"),
        (0x91e5, "`lpm r30, Z+` undefined"),
        (0x91f7, "`elpm r31, Z+` undefined"),
        (0x9598, "BREAK does nothing"),
    ] {
        let stderr = run(&format!(".word {word}"));
        assert!(stderr.contains(text) && stderr.matches("warning").count() == 1, "{stderr}");
    }
    assert!(!run("ld r26, X $ ldd r28, Y+1 $ ld r26, Z+ $ lpm r30, Z").contains("warning"));
}

#[test]
fn only_the_librarys_abort_is_a_fault_at_its_entry() {
    let run = |abort: &str, options: &[&str]| {
        let abort = format!(".type abort, @function $ abort: {abort} $ .size abort, . - abort");
        let others = format!("{abort} $ handler hang $ rjmp hang");
        Program::with_handlers("atmega328p", "rcall abort $ clr r25 $ ret", &others).run(options)
    };
    run("ldi r24, 7 $ ret", &[]).expect(7);
    run("ldi r24, 7 $ clr r25 $ jmp exit", &[]).expect(7);
    for halt in ["1: rjmp 1b", "sleep", "rcall hang"] {
        let outcome = run(&format!("put UDR0, '!' $ {halt}"), &[]);
        outcome.expect(125).prints("!").says("abort() was called").says("main");
    }
    run("sei $ 1: rjmp 1b", &["--stop-after", "1000"]).expect(125);
}
