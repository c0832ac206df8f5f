//! EEPROM, external RAM and ports.

use std::fs;

use super::{PARTS, Program, number};
use crate::support::Scratch;

/// Counts its runs in EEPROM, from 40.
const COUNTER: &str = "#include <avr/eeprom.h>
    uint8_t EEMEM runs = 40;
    int main(void) {
        eeprom_write_byte(&runs, eeprom_read_byte(&runs) + 1);
        return eeprom_read_byte(&runs);
    }";

#[test]
fn the_eeprom_is_loaded_from_the_file_and_takes_milliseconds_to_write() {
    let scratch = Scratch::new();
    for part in PARTS {
        let elf = scratch.build_text("counter.c", COUNTER, &[&format!("-mmcu={part}")]);
        let run = scratch.avrprof(&["profile", &elf, "--format", "json", "-f", "1MHz"]);
        let busy = if part == "atmega128" { 8500 } else { 3300 };
        let cycles = number(&run.expect(41).json()["cycles"]);
        assert!((busy..busy + 150).contains(&cycles), "{part}: {cycles}");
    }
}

#[test]
fn the_eeprom_can_be_kept_in_a_file() {
    let scratch = Scratch::new();
    let elf = scratch.build_text("counter.c", COUNTER, &["-mmcu=atmega328p"]);
    let run = |file| scratch.avrprof(&["run", &elf, "--eeprom", file]);
    run("kept").expect(41);
    run("kept").expect(42);
    assert_eq!(fs::read(scratch.path("kept")).unwrap(), [&[42][..], &[0xff; 1023]].concat());

    scratch.write("large", [0; 1025]);
    run("large").refuses("1024 bytes");
    run(&elf).refuses("would replace");
    run("absent/kept").refuses("folder does not exist");
}

#[test]
fn the_eeproms_file_may_be_intel_hex_and_stays_so() {
    let scratch = Scratch::new();
    let elf = scratch.build_text("counter.c", COUNTER, &["-mmcu=atmega328p"]);
    let run = |file| scratch.avrprof(&["run", &elf, "--eeprom", file]);
    scratch.write("any name", "\u{feff}:0100000007F8\r\n:00000001FF\r\n");
    for (file, first) in [("any name", 8), ("new.eep", 41)] {
        run(file).expect(first.into());
        run(file).expect(i32::from(first) + 1);
        scratch.tool("avr-objcopy", &["-I", "ihex", "-O", "binary", file, "raw"]);
        assert_eq!(
            fs::read(scratch.path("raw")).unwrap(),
            [&[first + 1][..], &[0xff; 1023]].concat()
        );
    }
    scratch.write("damaged.eep", ":0100000007F9\n:00000001FF\n");
    run("damaged.eep").refuses("checksum");
}

#[test]
fn the_eeprom_stalls_the_processor_and_needs_its_timed_sequence() {
    let lines = r#"
        put EEDR, 5 $ sbi IO(EECR), EEMPE $ spend 3 $ sbi IO(EECR), EEPE
        AVRPROF_BEGIN("read") $ sbi IO(EECR), EERE $ AVRPROF_END("read") $ see EEDR
        put EEDR, 6 $ sbi IO(EECR), EEMPE $ spend 2
        AVRPROF_BEGIN("write") $ sbi IO(EECR), EEPE $ AVRPROF_END("write")
        clt $ sbi IO(EECR), EERIE $ sei $ see EECR $ 1: brtc 1b"#;
    let handler = "handler EE_READY_vect $ put EECR, _BV(EERE) $ see EEDR $ set $ reti";
    let program = Program::with_handlers("atmega328p", lines, handler);
    assert_eq!(program.shown(), [0xff, 0b1010, 6]);
    assert_eq!(program.regions(&[]), [2 + 4, 2 + 2]);
}

#[test]
fn external_ram_adds_its_wait_states() {
    for waits in 0..4 {
        // The lower sector, below 0x4000, has no wait states.
        let older =
            format!("put MCUCR, {} $ put XMCRA, {}", 0x80 | waits << 6 & 0x40, 0x20 | waits & 2);
        let newer = format!("put XMCRA, {}", 0xa0 | waits << 2);
        for (part, setup, call) in [("atmega128", older, 4), ("atmega2560", newer, 5)] {
            let lines = format!(
                r#"{setup} $ put 0x9000, 7
                AVRPROF_BEGIN("lower") $ sts 0x3fff, r1 $ AVRPROF_END("lower")
                AVRPROF_BEGIN("upper") $ see 0x9000 $ AVRPROF_END("upper")
                put SPH, 0xff $ put SPL, 0xff
                AVRPROF_BEGIN("call") $ call leaf $ AVRPROF_END("call")"#
            );
            let program = Program::with_handlers(part, &lines, "handler leaf $ ret");
            assert_eq!(program.regions(&[]), [3, 3 + waits, 2 * (call + 3 + 2 * waits)], "{part}");
            assert_eq!(program.shown(), [7]);
        }
    }
    Program::new("atmega2560", "lds r0, 0x9000").run(&[]).expect(125).says("outside memory");
}

#[test]
fn ports_read_back_and_toggle() {
    let lines =
        "put DDRB, 0x0f $ put PORTB, 0x35 $ see PINB $ put PINB, 3 $ sbi IO(PINB), 7 $ see PORTB";
    assert_eq!(Program::new("atmega328p", lines).shown(), [0x35, 0xb6]);
    assert_eq!(Program::new("atmega128", lines).shown(), [0x35, 0x35]);
    let waiting = Program::new("atmega328p", "1: sbis IO(PINB), 0 $ rjmp 1b");
    waiting.run(&[]).expect(0).says("waits for ever for a pin");
}

#[test]
fn eeprom_in_loads_a_file_and_never_writes_it() {
    let lines = "put EEARL, 1 $ sbi IO(EECR), EERE $ see EEDR $ put EEDR, 0 $ sbi IO(EECR), EEMPE $ sbi IO(EECR), EEPE";
    let program = Program::new("atmega328p", lines);
    for contents in ["\x11\x42", ":020000001142AB\r\n:00000001FF\r\n"] {
        program.scratch.write("settings", contents);
        assert_eq!(program.shown_with(&["--eeprom-in", "settings"]), [0x42]);
        assert_eq!(program.scratch.read("settings"), contents);
    }
    program.scratch.write("settings", [0; 1025]);
    program.run(&["--eeprom-in", "settings"]).refuses("larger than this part's 1024 bytes");
}
