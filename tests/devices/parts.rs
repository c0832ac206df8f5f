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
fn a_hex_file_for_a_small_part_shows_its_vectors_and_its_exit_status() {
    let scratch = Scratch::new();
    // So much code lies before `exit` that the jump to it goes round the end of flash.
    let text = "const __flash char filler[6000] = {1}; \n int main(void) { return 6 + *(volatile const __flash char *)filler; }";
    let elf = scratch.build_text("main.c", text, &["-mmcu=attiny85"]);
    scratch.tool("avr-objcopy", &["-O", "ihex", &elf, "main.hex"]);
    scratch.avrprof(&["run", "main.hex"]).says("RAM ends at 0x025f");
    let outcome = scratch.avrprof(&["profile", "main.hex", "-m", "attiny85", "--format", "json"]);
    let report = outcome.expect(7).json();
    assert_eq!(function(&report, "__vectors")["code_bytes"], 2 * 15);
}

#[test]
fn a_file_for_one_part_is_not_quietly_run_on_another() {
    let scratch = Scratch::new();
    let elf = scratch.build_text("main.c", MAIN, &["-mmcu=atmega168"]);
    scratch
        .avrprof(&["run", &elf, "--mcu", "atmega328p"])
        .expect(0)
        .says("was built for the atmega168");
    scratch.avrprof(&["run", &elf, "--mcu", "atmega4809"]).refuses("cannot run on the atmega4809");
    scratch.avrprof(&["run", &elf, "--mcu", "atmega382p"]).refuses("did you mean `atmega328p`?");
    scratch.write("xt.S", "cli\nsleep\n");
    scratch.tool("clang", &["--target=avr", "-mmcu=attiny1614", "-c", "xt.S"]);
    scratch.tool("ld.lld", &["-Ttext=0", "-N", "-e0", "xt.o", "-o", "xt.elf"]);
    scratch.avrprof(&["run", "xt.elf"]).refuses("does not say which part").says("AVRxt");
    scratch.avrprof(&["run", "xt.elf", "--mcu", "attiny1614"]).expect(0);
}

#[test]
fn a_part_that_is_not_in_the_table_is_told_its_nearest() {
    let scratch = Scratch::new();
    let elf = scratch.build_text("main.c", MAIN, &["-mmcu=at90s2313"]);
    scratch
        .avrprof(&["run", &elf])
        .refuses("does not simulate the at90s2313")
        .says("`--mcu attiny26`");
    scratch.avrprof(&["run", &elf, "--mcu", "attiny26"]).expect(0);
}

#[test]
fn the_list_of_parts_says_what_is_modelled() {
    let scratch = Scratch::new();
    let all = scratch.avrprof(&["parts", "--format", "json"]).expect(0).json();
    assert!(all["format"] == 1 && all["parts"].as_array().unwrap().len() >= 250);
    let list = scratch.avrprof(&["parts", "ATmega4809", "--format", "json"]).expect(0).json();
    let part = &list["parts"][0];
    let facts = ["name", "core", "flash", "ram", "eeprom"].map(|key| part[key].to_string());
    assert_eq!(facts.join(" "), r#""atmega4809" "avrxt" 49152 6144 256"#);
    let has = |key: &str, name: &str| part[key].as_array().unwrap().contains(&name.into());
    assert!(has("modelled", "TCA0") && has("not_modelled", "CCL") && !has("modelled", "CCL"));
    scratch.avrprof(&["parts", "avrrc"]).expect(0).prints("attiny10").prints("Not modelled: ");
    scratch.avrprof(&["parts", "atmega4908"]).refuses("did you mean");
}
