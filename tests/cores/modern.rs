//! The peripherals of AVRxm and AVRxt, with what they should read worked out from the datasheets.

use crate::support::{Outcome, Scratch, finish, function, project_path};

/// `put` takes 3 cycles and writes in the last. `see` shows what it reads in its last cycle, which
/// on the XMEGA is its second and on AVRxt its third. `guarded` writes under CCP.
const PRELUDE: &str = "
#ifdef __AVR_ATxmega128A1U__
#include <avr/io.h>
#endif
.macro put register, value $ ldi r25, \\value $ sts \\register, r25 $ .endm
.macro guarded register, value, key=0xd8 $ ldi r25, \\key $ out 0x34, r25 $ put \\register, \\value $ .endm
.macro show register $ .word 0xc002, 0xfffc $ mov r0, \\register $ .endm
.macro see register $ lds r25, \\register $ show r25 $ .endm
.macro say value $ ldi r25, \\value $ show r25 $ .endm
.macro spend cycles $ .rept \\cycles $ nop $ .endr $ .endm
.macro handler name $ .global \\name $ \\name: $ .endm
.global main
main:
";

const XMEGA: &str = "atxmega128a1u";
const MEGA_0: &str = "atmega4809";
const DB: &str = "avr128db48";

/// Runs `lines` as `main`, in which `$` stands for a line break. `handlers` follow them.
fn run(part: &str, lines: &str, handlers: &str, input: &[u8]) -> (Vec<u8>, Outcome) {
    run_with(part, lines, handlers, input, "")
}

pub fn run_with(
    part: &str,
    lines: &str,
    handlers: &str,
    input: &[u8],
    options: &str,
) -> (Vec<u8>, Outcome) {
    let scratch = Scratch::new();
    scratch.write(
        "main.S",
        format!("{PRELUDE}{lines}\n cli\n sleep\n{handlers}\n").replace('$', "\n"),
    );
    scratch.write("input", input);
    let mut command = scratch.avrprof_command();
    command.args(["run", "main.S", "-m", part, "--input", "input", "--max-cycles", "20000000"]);
    let output = command.args(options.split_whitespace()).output().unwrap();
    (output.stdout.clone(), Outcome::new(&command, output))
}

/// What a program shows that ends with no warning.
#[track_caller]
fn shown(part: &str, lines: &str, handlers: &str) -> Vec<u8> {
    let (shown, outcome) = run(part, lines, handlers, b"");
    assert!(!outcome.stderr.contains("warning"), "{outcome}");
    outcome.expect(0);
    shown
}

#[test]
fn a_harness_times_with_a_timer_and_prints_on_a_usart() {
    let scratch = Scratch::new();
    let source = project_path("tests/programs/cores/harness.c").display().to_string();
    for (part, status) in [(XMEGA, 0), (DB, 0x65), (MEGA_0, 0x63)] {
        let flags = format!("-std=gnu99 -Wall -Wextra -Werror -DCLOCK_STATUS={status}");
        let command = [
            "profile",
            &source,
            "-m",
            part,
            "--cflags",
            &flags,
            "--max-cycles",
            "2000000",
            "--format",
            "json",
        ];
        let outcome = finish(scratch.avrprof_command().args(command), b"").expect(0);
        // Where a handler counts the overflows, the harness times that handler too.
        let handler = (part == MEGA_0)
            .then(|| function(&outcome.json(), "__vector_7")["total_cycles"].as_u64().unwrap());
        assert_eq!(
            outcome.stderr.trim_end(),
            format!("1000 {}", 1_000_000 + handler.unwrap_or(0)),
            "{part}"
        );
    }
}

#[test]
fn a_word_is_written_low_byte_first_and_read_through_temp() {
    let lines = "put 0xa20, 0xf0 $ see 0xa20 $ put 0xa20, 0xf8 $ put 0xa21, 0x12 $ put 0xa00, 1
        see 0xa20 $ spend 20 $ see 0xa21 $ see 0xa20 $ see 0xa21";
    assert_eq!(shown(MEGA_0, lines, ""), [0, 0xfa, 0x12, 0x14, 0x13]);
}

#[test]
fn tca_counts_through_its_period_with_one_slope_or_two() {
    let counts = |mode: u8| {
        let reads = "see 0xa20 $".repeat(5);
        shown(
            MEGA_0,
            &format!(
                "put 0xa26, 6 $ put 0xa27, 0 $ put 0xa01, {mode} $ put 0xa00, 1 $ {reads} see 0xa0b"
            ),
            "",
        )
    };
    // The reads come after 2, 5, 8, 11 and 14 ticks. All three channels have matched at 0.
    assert_eq!(counts(0), [2, 5, 1, 4, 0, 0x71]);
    assert_eq!(counts(7), [2, 5, 4, 1, 2, 0x71]);
    let buffered = "put 0xa26, 9 $ put 0xa27, 0 $ put 0xa36, 3 $ put 0xa37, 0 $ see 0xa26 $ put 0xa00, 1 $ spend 10 $ see 0xa26";
    assert_eq!(shown(MEGA_0, buffered, ""), [9, 3]);
}

#[test]
fn a_split_tca_is_two_timers_that_count_down_and_clocks_a_tcb() {
    let lines = "put 0xa03, 1 $ put 0xa26, 9 $ put 0xa27, 99 $ put 0xa20, 9 $ put 0xa21, 99 $ put 0xa8c, 0xff $ put 0xa8d, 0
        put 0xa80, 5 $ put 0xa00, 5 $ spend 46 $ see 0xa20 $ see 0xa21 $ see 0xa8a $ see 0xa0b";
    // It divides by 4, and the first two reads come after 12 ticks.
    assert_eq!(shown(MEGA_0, lines, ""), [7, 87, 13, 0x71]);
}

#[test]
fn a_periodic_tcb_interrupts_until_its_handler_clears_the_flag() {
    let lines = "put 0xa8c, 99 $ put 0xa8d, 0 $ put 0xa85, 1 $ put 0x50, 1 $ put 0xa80, 1 $ sei $ sleep $ sleep $ show r20";
    // Waking takes 5 cycles, the entry 2, the vector's jump 3 and the read 2 more.
    let handler = "handler __vector_12 $ see 0xa8a $ inc r20 $ put 0xa86, 1 $ reti";
    assert_eq!(shown(MEGA_0, lines, handler), [12, 12, 2]);
    let forgetful = "handler __vector_12 $ inc r20 $ reti";
    assert!(shown(MEGA_0, lines, forgetful)[0] > 1);
}

#[test]
fn a_carry_arrives_a_cycle_late_and_evdly_makes_up_for_it() {
    let captured = |delay: u8, wait: u8| {
        let lines = format!(
            "put EVSYS_CH0MUX, 0xc0 $ put TCC0_PER, 19 $ put TCC0_PER + 1, 0 $ put TCC0_CTRLB, 0x10 $ put TCC1_CTRLB, 0x10
            put TCC0_CTRLD, 0x29 $ put TCC1_CTRLD, 0x29 + {delay} $ put TCC1_CTRLA, 8 $ put TCC0_CTRLA, 1
            spend {wait} $ put EVSYS_STROBE, 2 $ spend 3 $ see TCC0_CCA $ see TCC1_CCA"
        );
        shown(XMEGA, &lines, "")
    };
    assert_eq!(
        [captured(0x10, 15), captured(0x10, 16), captured(0x10, 17)],
        [[19, 0], [0, 1], [1, 1]]
    );
    assert_eq!([captured(0, 15), captured(0, 16), captured(0, 17)], [[19, 0], [0, 0], [1, 1]]);
}

#[test]
fn the_pmic_takes_only_enabled_levels_and_nests_higher_ones() {
    let lines = "put USARTC0_CTRLA, 1 $ put USARTD0_CTRLA, 2 $ sei $ spend 5 $ say 1 $ put PMIC_CTRL, 1 $ spend 2 $ see PMIC_STATUS";
    let handlers = "handler USARTC0_DRE_vect $ see PMIC_STATUS $ put PMIC_CTRL, 3 $ nop $ see PMIC_STATUS $ put USARTC0_CTRLA, 0 $ reti
        handler USARTD0_DRE_vect $ see PMIC_STATUS $ see SREG $ put USARTD0_CTRLA, 0 $ reti";
    assert_eq!(shown(XMEGA, lines, handlers), [1, 1, 3, 0x80, 1, 0]);
}

#[test]
fn cpuint_has_one_vector_above_the_rest_a_movable_order_and_a_compact_table() {
    let raise = "put 0x805, 0x20 $ put 0x825, 0x20 $ sei $ spend 5";
    let handlers = "handler __vector_18 $ say 18 $ put 0x805, 0 $ reti $ handler __vector_27 $ say 27 $ see 0x111 $ put 0x825, 0 $ reti
        handler __vector_3 $ say 3 $ put 0x805, 0 $ put 0x825, 0 $ reti";
    assert_eq!(shown(MEGA_0, raise, handlers), [18, 27, 1]);
    assert_eq!(shown(MEGA_0, &format!("put 0x113, 27 $ {raise}"), handlers), [27, 2, 18]);
    assert_eq!(shown(MEGA_0, &format!("put 0x112, 18 $ {raise}"), handlers), [27, 1, 18]);
    assert_eq!(shown(MEGA_0, &format!("guarded 0x110, 0x20 $ {raise}"), handlers), [3]);
}

#[test]
fn ccp_and_spl_hold_interrupts_back_for_four_instructions() {
    let handler = "handler __vector_18 $ show r20 $ put 0x805, 0 $ reti";
    let count = "inc r20 $".repeat(8);
    for (write, expected) in [
        ("nop", 0),
        ("out 0x34, r21", 4),
        ("out 0x3d, r22", 4),
        ("out 0x3d, r22 $ inc r20 $ out 0x1c, r1", 1),
    ] {
        let lines =
            format!("ldi r21, 0xd8 $ in r22, 0x3d $ put 0x805, 0x20 $ sei $ {write} $ {count}");
        assert_eq!(shown(MEGA_0, &lines, handler), [expected], "{write}");
    }
}

#[test]
fn a_protected_write_needs_ccp_and_warns_without_it() {
    assert_eq!(shown(MEGA_0, "see 0x61 $ guarded 0x61, 0 $ see 0x61", ""), [0x11, 0]);
    for lines in [
        "put 0x61, 0",
        "ldi r25, 0xd8 $ out 0x34, r25 $ spend 3 $ put 0x61, 0",
        "guarded 0x61, 0, 0x9d",
    ] {
        let (shown, outcome) = run(MEGA_0, &format!("{lines} $ see 0x61"), "", b"");
        assert_eq!(shown, [0x11]);
        outcome.expect(0).says("the chip ignores the write");
    }
}

#[test]
fn software_and_the_watchdog_reset_the_chip_and_leave_their_flags() {
    for (part, status, reset, flag) in [
        (MEGA_0, 0x40, "guarded 0x41, 1", 0x10),
        (MEGA_0, 0x40, "guarded 0x100, 1", 0x08),
        (XMEGA, 0x78, "guarded 0x79, 1", 0x20),
        (XMEGA, 0x78, "guarded 0x80, 3", 0x08),
    ] {
        let lines = format!(
            "see {status} $ cpi r25, 1 $ brne 1f $ sts {status}, r25 $ {reset} $ 2: nop $ rjmp 2b $ 1:"
        );
        let (shown, outcome) = run(part, &lines, "", b"");
        assert_eq!(shown, [1, flag], "{outcome}");
    }
}

#[test]
fn a_frame_takes_the_time_of_its_baud_rate_and_input_arrives() {
    // Ten bits of 16 samples, each of BAUD / 64 cycles, or of BSEL * 2^BSCALE + 1.
    for (part, start, status, sent, cycles) in [
        (MEGA_0, "put 0x808, 96 $ put 0x806, 0x40", 0x804, 0x802, 240),
        (MEGA_0, "put 0x808, 96 $ put 0x806, 0x42", 0x804, 0x802, 120),
        (XMEGA, "put 0x8a6, 3 $ put 0x8a7, 0xe0 $ put 0x8a4, 8", 0x8a1, 0x8a0, 280),
        (XMEGA, "put 0x8a6, 1 $ put 0x8a7, 0x10 $ put 0x8a4, 8", 0x8a1, 0x8a0, 640),
    ] {
        let reading = if part == XMEGA { 1 } else { 2 };
        for (early, expected) in [(1, 0x20), (0, 0x60)] {
            let lines = format!(
                "{start} $ put {sent}, 7 $ spend {} $ see {status}",
                cycles - reading - early
            );
            assert_eq!(shown(part, &lines, ""), [7, expected], "{start}");
        }
    }
    let echo = |status, data| format!("1: lds r20, {status} $ sbrs r20, 7 $ rjmp 1b $ see {data}");
    assert_eq!(run(DB, &format!("put 0x806, 0x80 $ {}", echo(0x804, 0x800)), "", b"x").0, b"x");
    assert_eq!(run(XMEGA, &format!("put 0x8a4, 0x10 $ {}", echo(0x8a1, 0x8a0)), "", b"x").0, b"x");
}

#[test]
fn the_eeprom_is_written_as_each_controller_wants() {
    let buffered = "put 0x1405, 7 $ see 0x1405 $ guarded 0x1000, 3, 0x9d $ see 0x1002 $ see 0x1405 $ see 0x1002";
    assert_eq!(shown(MEGA_0, buffered, ""), [0xff, 2, 7, 0]);
    let direct = "put 0x1405, 6 $ see 0x1405 $ guarded 0x1000, 0x13, 0x9d $ put 0x1405, 7 $ see 0x1002 $ see 0x1405";
    assert_eq!(shown(DB, direct, ""), [0xff, 2, 7]);
    let scratch = Scratch::new();
    let text = "#include <avr/eeprom.h>\nuint16_t EEMEM word = 5;\nint main(void) {
        eeprom_write_word(&word, eeprom_read_word(&word) + 37); return eeprom_read_word(&word); }\n";
    scratch.write("main.c", text);
    for part in [XMEGA, "atxmega32e5", "attiny85", "attiny13", "atmega8"] {
        let outcome =
            scratch.avrprof(&["run", "main.c", "-m", part, "--max-cycles", "9000000"]).expect(42);
        assert!(!outcome.stderr.contains("warning"), "{outcome}");
    }
}

#[test]
fn flmap_chooses_the_block_of_flash_that_the_data_space_shows() {
    let lines = "see 0x8000 $ put 0x1001, 0 $ see 0x8000 $ put 0x1001, 0x80 $ put 0x1001, 0x30 $ see 0x8000";
    // Flash starts with `JMP`, and its last block is erased.
    assert_eq!(shown(DB, lines, ""), [0xff, 0x0c, 0x0c]);
}

#[test]
fn a_port_and_its_virtual_port_are_one() {
    let lines = "put 0x421, 0x0f $ put 0x425, 0x33 $ put 0x426, 1 $ sbi 6, 2 $ see 5 $ put 0x437, 8 $ see 0x428";
    assert_eq!(shown(MEGA_0, lines, ""), [0x36, 0x86]);
    assert_eq!(
        shown(XMEGA, "put PORTCFG_VPCTRLA, 0x30 $ sbi VPORT1_OUT, 4 $ see PORTD_OUT", ""),
        [0x10]
    );
}

#[test]
fn what_is_not_modelled_warns() {
    for (part, lines, what) in [
        (MEGA_0, "put 0x1c0, 1", "CCL is not modelled"),
        (MEGA_0, "put 0xa81, 6 $ put 0xa80, 1", "this mode of a timer"),
        (XMEGA, "put EVSYS_CH0MUX, 0x50 $ put TCC0_CTRLA, 8", "an event from this generator"),
        (XMEGA, "put AES_CTRL, 0x80", "AES is not modelled"),
    ] {
        run(part, lines, "", b"").1.expect(0).says(what);
    }
}
