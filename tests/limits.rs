//! Input past a stated limit gets a refusal or a marked truncation, in bounded memory.
#![cfg(target_os = "linux")]

use crate::support::{Outcome, Scratch, finish, project_path};

/// Runs `avrprof` with `words`, in a gigabyte of memory.
fn capped(scratch: &Scratch, words: &str) -> Outcome {
    let script = format!("ulimit -d 1000000; exec \"$0\" {words}");
    finish(scratch.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_avrprof")]), b"")
}

#[test]
fn a_file_without_end_is_refused() {
    let scratch = Scratch::new();
    scratch.build("gated.S", &[]);
    scratch.write("input.toml", "[[case]]\nname = 'a'\nfile = 'gated.elf'\ninput = '/dev/zero'");
    scratch.write("zero.toml", "[[case]]\nname = 'a'\nfile = 'gated.elf'");
    std::os::unix::fs::symlink("/dev/zero", scratch.path("zero-baseline.json")).unwrap();
    for (words, limit) in [
        ("run /dev/zero", "the limit is 128 MiB"),
        ("run gated.elf --symbols /dev/zero", "the limit is 128 MiB"),
        ("run gated.elf --eeprom /dev/zero", "4096 bytes of EEPROM"),
        ("report - </dev/zero", "the limit is 128 MiB"),
        ("diff gated.elf /dev/zero", "the limit is 128 MiB"),
        ("gate --config /dev/zero", "the limit is 4 MiB"),
        ("gate --config zero.toml", "the limit is 128 MiB"),
        ("gate --config input.toml --update", "the limit is 128 MiB"),
    ] {
        capped(&scratch, words).refuses(limit);
    }
}

#[test]
fn serial_input_without_end_is_read_as_it_is_needed() {
    let scratch = Scratch::new();
    let source = "#include <avr/io.h>
        int main(void) { UCSR0B = _BV(RXEN0); for (;;) (void)UDR0; }";
    scratch.build_text("reader.c", source, &[]);
    capped(&scratch, "run reader.elf --input /dev/zero --max-cycles 1M").expect(124);
}

#[test]
fn a_saved_table_too_large_to_lay_out_is_refused() {
    let scratch = Scratch::new();
    scratch.write("wide.json", format!(r#"{{"format":1,"cells":[{}1]}}"#, "1,".repeat(20 << 20)));
    capped(&scratch, "report wide.json").refuses("larger than avrprof writes");
}

#[test]
fn a_call_keeps_the_start_of_endless_output() {
    let scratch = Scratch::new();
    scratch.build_text("f.S", "f: ldi r24, 'x'\n 1: out 0x0c, r24\n rjmp 1b", &["-nostartfiles"]);
    let outcome = capped(&scratch, "call f.elf f --max-cycles 4M").expect(124);
    assert_eq!(outcome.stderr, "x".repeat(1 << 20) + "\n[further output is left out]\n");
}

#[test]
fn a_check_lists_a_thousand_findings_and_counts_the_rest() {
    let scratch = Scratch::new();
    let source = "f: movw r30, r24\n .rept 1200\n st Z, r1\n .endr\n ret";
    scratch.build_text("f.S", source, &["-nostartfiles"]);
    capped(&scratch, "call f.elf f rand:1 --format json").expect(1).prints("200 more findings");
}

#[test]
fn a_long_source_line_is_cut_and_marked() {
    let scratch = Scratch::new();
    scratch.write("f.S", format!("f:\tret ; {}\n", "é".repeat(500)));
    let report = capped(&scratch, "call f.S f --format json").expect(0).json();
    assert_eq!(report["sources"][0]["lines"]["1"], format!("f: ret ; {}…", "é".repeat(75)));
}

#[test]
fn regions_past_the_limit_get_a_warning() {
    let scratch = Scratch::new();
    let header = project_path("firmware/avrprof.h");
    let regions =
        (0..4100).map(|name| format!("AVRPROF_BEGIN(\"{name}\")\nAVRPROF_END(\"{name}\")\n"));
    let source =
        format!(".global main\nmain:\n{}clr r24\nclr r25\nret", regions.collect::<String>());
    let elf = scratch.build_text("many.S", &source, &["-include", header.to_str().unwrap()]);
    let report = scratch.profile(&elf, &[]);
    assert_eq!(report["regions"].as_array().unwrap().len(), 4096);
    assert!(report["warnings"].to_string().contains("4096"), "{}", report["warnings"]);
}
