//! Compiled C on one part of each of avr-gcc's families.

use crate::support::{Scratch, finish, function, project_path};

/// The last five are unknown to avr-gcc 5.4.
const ONE_OF_EACH: [&str; 19] = [
    "attiny26",
    "attiny85",
    "attiny167",
    "atmega8",
    "atmega32u4",
    "atmega1280",
    "atmega2561",
    "attiny40",
    "atxmega32e5",
    "atxmega64a3u",
    "atxmega64a1u",
    "atxmega256a3u",
    "atxmega128a1u",
    "at90usb82",
    "attiny817",
    "attiny1626",
    "atmega4809",
    "avr64du32",
    "avr128db48",
];

#[test]
fn a_program_computes_what_it_does_on_the_host_with_one_report_on_both_engines() {
    let scratch = Scratch::new();
    let source = project_path("tests/programs/cores/checksum.c").display().to_string();
    scratch.tool("cc", &["-Wall", "-Wextra", "-Werror", &source, "-o", "host"]);
    let expected =
        finish(&mut scratch.command(scratch.path("host").to_str().unwrap()), b"").expect(3).stdout;
    let flags =
        format!("-std=gnu99 -Wall -Wextra -Werror -I{}", project_path("firmware").display());
    for part in ONE_OF_EACH {
        let [interpreted, compiled] = ["interpreter", "jit"].map(|engine| {
            let command =
                ["profile", &source, "-m", part, "--cflags", &flags, "--max-cycles", "10000000"];
            let outcome = scratch
                .avrprof(&[&command[..], &["--format", "json", "--engine", engine]].concat());
            assert_eq!(outcome.stderr.trim_end(), expected, "{part}");
            outcome.expect(3).json()
        });
        assert!(interpreted == compiled, "the reports differ on the {part}");
        assert_eq!(function(&compiled, "next")["calls"], 200, "{part}");
        assert!(
            compiled["mcu"] == part && compiled["warnings"].as_array().is_none_or(Vec::is_empty)
        );
    }
}

#[test]
fn constants_that_stay_in_flash_count_as_flash() {
    let scratch = Scratch::new();
    scratch.write(
        "table.c",
        "const char table[100] = {1}; char f(unsigned char i) { return table[i & 63]; }\n",
    );
    for (part, flash, ram) in [("atmega4809", 100, 0), ("attiny817", 100, 0), ("atmega128", 0, 100)]
    {
        let call = ["call", "table.c", "f", "u8:0", "-m", part, "--format", "json"];
        let report = scratch.avrprof(&call).expect(0).json();
        assert_eq!(&report["call"]["returned"].as_str().unwrap()[12..14], "01");
        assert_eq!(
            (&report["data_bytes"]["flash"], &report["data_bytes"]["ram"]),
            (&flash.into(), &ram.into()),
            "{part}"
        );
    }
    scratch
        .avrprof(&["call", "table.c", "f", "u8:0", "-m", "atmega4809", "--ram", "32k"])
        .refuses("hides the constants");
}

#[test]
fn a_build_that_needs_the_part_s_header_says_which_compiler_has_it() {
    let scratch = Scratch::new();
    scratch.write("main.c", "#include <avr/io.h>\nint main(void) { TCA0.SINGLE.CTRLA = 1; }\n");
    scratch
        .avrprof(&["run", "main.c", "-m", "atmega4809"])
        .refuses("does not know the atmega4809")
        .says("avr-gcc 14");
    scratch.write("plain.c", "int main(void) { return 5; }\n");
    scratch.avrprof(&["run", "plain.c", "--cflags", "-mmcu=atmega4809"]).expect(5);
}

#[test]
fn an_instruction_that_the_part_lacks_is_named() {
    let scratch = Scratch::new();
    scratch.write("mul.S", ".global main\nmain: .word 0x9f01\n ret\n");
    scratch
        .avrprof(&["run", "mul.S", "-m", "attiny85"])
        .expect(125)
        .says("this part has no `mul` instruction");
}

#[test]
fn the_listing_shows_the_reduced_core_s_own_instructions() {
    let scratch = Scratch::new();
    scratch.write(
        "main.S",
        ".global main\nmain: lds r20, 0x41\n sts 0x42, r20\n clr r24\n clr r25\n ret\n",
    );
    scratch.avrprof(&["profile", "main.S", "-m", "attiny10", "-o", "saved.json"]).expect(0);
    scratch
        .avrprof(&["report", "saved.json", "--annotate"])
        .expect(0)
        .prints("r20, 0x41")
        .prints("0x42, r20");
}
