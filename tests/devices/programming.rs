//! Self-programming and bootloaders.

use std::fs;

use super::{Program, assert_sums, include, number};
use crate::support::{Scratch, function};

const OPTIBOOT: &str = "/usr/share/arduino/hardware/arduino/avr/bootloaders/optiboot/optiboot.c";

#[test]
fn code_that_has_been_rewritten_runs_anew_on_each_engine() {
    let scratch = Scratch::new();
    let elf =
        scratch.build("board/rewriting.c", &["-mmcu=atmega328p", "-Wl,-Ttext=0x7800", &include()]);
    let output =
        scratch.avrprof_command().args(["run", &elf, "--max-cycles", "1e8"]).output().unwrap();
    // The signature, and the high fuse with BOOTRST and a boot section of 1,024 words.
    assert_eq!(output.stdout, [0x1e, 0x95, 0x0f, 0xda, 5, 9, 0xff]);
    let reports = ["interpreter", "jit"]
        .map(|it| scratch.profile(&elf, &["--engine", it, "--max-cycles", "1e8"]));
    assert!(
        reports[0] == reports[1] && reports[0]["warnings"].is_null(),
        "{}",
        reports[0]["warnings"]
    );
    assert_eq!(function(&reports[0], "sub_0x1000")["calls"], 2 * (256 * 4000 + 1));
    assert_eq!(reports[0]["interrupts"][0]["function"], "__vector_16");
    assert_sums(&reports[0]);
}

#[test]
fn spm_needs_the_boot_section_and_its_command_within_four_cycles() {
    Program::new("atmega328p", "put SPMCSR, 3 $ spm")
        .run(&[])
        .expect(0)
        .says("outside the boot section");
    // This part has no boot section, and stands still while it erases.
    let erase = |wait: u32| {
        let lines = format!("ldi r30, 0 $ ldi r31, 0x10 $ put SPMCSR, 3 $ spend {wait} $ spm");
        let report = Program::new("attiny85", &lines).profile(&["-f", "1MHz"]);
        assert_sums(&report);
        number(&report["cycles"]) / 100
    };
    assert_eq!([erase(3), erase(4)], [45, 0]);
}

#[test]
fn optiboot_takes_a_program_over_serial_input_and_runs_it() {
    let scratch = Scratch::new();
    let flags = "-mmcu=atmega328p -Os -w -fno-inline-small-functions -fno-split-wide-types -DF_CPU=16000000L \
        -DLED_START_FLASHES=3 -DBAUD_RATE=115200 -Wl,--section-start=.text=0x7c00,--section-start=.version=0x7ffe \
        -Wl,--relax -nostartfiles -nostdlib -o optiboot.elf";
    scratch.tool("avr-gcc", &[flags.split(' ').collect(), vec![OPTIBOOT]].concat());
    let source = "#include <avr/io.h>
        int main(void) { for (const char *c = \"uploaded\"; *c; c++) UDR0 = *c; return 7; }";
    let elf = scratch.build_text("application.c", source, &["-mmcu=atmega328p"]);
    scratch.tool("avr-objcopy", &["-O", "binary", &elf, "application.bin"]);

    // The commands of STK500: set the address, write a page, and leave.
    let mut commands = Vec::new();
    for (page, bytes) in (0..).zip(fs::read(scratch.path("application.bin")).unwrap().chunks(128)) {
        commands.extend([b'U', 64 * page, 0, b' ', b'd', 0, 128, b'F']);
        commands.extend(bytes.iter().copied().chain([0xff; 128]).take(128).chain([b' ']));
    }
    scratch.write("upload", [&commands[..], b"Q "].concat());
    let words = "profile optiboot.elf -m atmega328p --input upload --max-cycles 1e8 --format json";
    let outcome = scratch.avrprof(&Vec::from_iter(words.split(' '))).expect(0).says("uploaded");
    assert_sums(&outcome.json());
}
