use super::{PARTS, Program};
use crate::support::{Scratch, function};

const MAIN: &str = "int main(void) { return 0; }";

#[test]
fn the_part_comes_from_the_file() {
    let scratch = Scratch::new();
    for (part, by_family) in
        PARTS.into_iter().zip(["atmega128", "atmega328p", "atmega128", "atmega2560"])
    {
        let elf = scratch.build_text(
            "main.S",
            "cli $ sleep",
            &[&format!("-mmcu={part}"), "-nostartfiles"],
        );
        assert_eq!(scratch.profile(&elf, &[])["mcu"], by_family);
        let elf = scratch.build_text("main.c", MAIN, &[&format!("-mmcu={part}")]);
        assert_eq!(scratch.profile(&elf, &[])["mcu"], part);
    }
}

#[test]
fn a_hex_file_for_another_part_is_recognized() {
    let scratch = Scratch::new();
    let elf = scratch.build("devices/harness.c", &["-mmcu=atmega328p"]);
    scratch.tool("avr-objcopy", &["-O", "ihex", &elf, "harness.hex"]);
    scratch.avrprof(&["run", "harness.hex"]).says("waits for ever").says("add `--mcu atmega328p`");
    let named = scratch.avrprof(&["run", "harness.hex", "-m", "ATmega328P", "--stop-on", r"\x04"]);
    assert!(!named.expect(0).stderr.contains("warning"));
}

#[test]
fn memories_are_as_large_as_avr_libc_says() {
    for part in PARTS {
        let lines = "put RAMSTART, 1 $ put RAMEND, 2 $ see RAMSTART $ see RAMEND
            put EEARH, E2END >> 8 $ put EEARL, 0xff $ put EECR, _BV(EERE) $ see EEDR $ lds r0, RAMEND + 1";
        let last_byte = ".section .eeprom, \"aw\" $ .fill E2END $ .byte 3";
        let outcome = Program::with_handlers(part, lines, last_byte).run(&[]);
        assert_eq!(outcome.expect(125).says("outside memory").stdout, "\x01\x02\x03", "{part}");
    }
}

#[test]
fn the_atmega2560_calls_and_is_interrupted_above_128_kib() {
    let lines =
        "put EIND, pm_hh8(far) $ ldi r30, pm_lo8(far) $ ldi r31, pm_hi8(far) $ eicall $ show r20";
    let others = "handler USART0_UDRE_vect $ sts UCSR0B, r1 $ ldi r20, 9 $ reti $ .skip 0x20000
        handler far $ sei $ put UCSR0B, _BV(UDRIE0) $ ret";
    let program = Program::with_handlers("atmega2560", lines, others);
    assert_eq!(program.shown(), [9]);
    assert_eq!(function(&program.profile(&[]), "far")["total_cycles"], 1 + 3 + 5);
}

#[test]
fn a_relative_is_told_the_nearest_part_and_runs_with_those_flags() {
    let scratch = Scratch::new();
    for (part, nearest) in [
        ("atmega64", "atmega128"),
        ("atmega168", "atmega328p"),
        ("atmega644p", "atmega1284p"),
        ("atmega1280", "atmega1284p"),
        ("atmega32u4", "atmega1284p"),
        ("atmega2561", "atmega2560"),
    ] {
        let elf = scratch.build_text("main.c", MAIN, &[&format!("-mmcu={part}")]);
        scratch.avrprof(&["run", &elf]).refuses(part).says(&format!("use `--mcu {nearest}`"));
        scratch.avrprof(&["run", &elf, "--mcu", nearest]).expect(0);
    }
    let elf = scratch.build_text("main.c", MAIN, &["-mmcu=atmega32"]);
    scratch.avrprof(&["run", &elf]).refuses("atmega32").says("build it with `-mmcu=atmega128`");
}

#[test]
fn other_cores_are_refused_by_name() {
    let scratch = Scratch::new();
    for (part, core) in [("atxmega128a1", "XMEGA"), ("attiny10", "reduced tiny")] {
        let elf = scratch.build_text("main.c", MAIN, &[&format!("-mmcu={part}")]);
        scratch.avrprof(&["run", &elf]).refuses(part).says(core);
        scratch.avrprof(&["run", &elf, "--mcu", "atmega128"]).refuses(core);
    }
    // This avr-gcc knows no AVRxt part.
    scratch.write("xt.S", "nop\n");
    scratch.tool("clang", &["--target=avr", "-mmcu=attiny1614", "-c", "xt.S"]);
    scratch.tool("ld.lld", &["-Ttext=0", "-N", "-e0", "xt.o", "-o", "xt.elf"]);
    scratch.avrprof(&["run", "xt.elf"]).refuses("AVRxt");
}
