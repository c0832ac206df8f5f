//! Whole programs, as people have them.

use super::{PARTS, assert_sums, number};
use crate::support::{Scratch, finish, function, project_path};

fn numbers(text: &str) -> Vec<u64> {
    text.split_whitespace().map_while(|word| word.parse().ok()).collect()
}

#[track_caller]
fn assert_harness_agrees_with_profile(scratch: &Scratch, arguments: &[&str]) {
    let options = ["--format", "json", "--stop-on", r"\x04"];
    let outcome = scratch.avrprof(&[&["profile"], arguments, &options].concat()).expect(0);
    let report = outcome.json();
    let functions = report["functions"].as_array().unwrap();
    let handler = functions.iter().find(|it| it["name"].as_str().unwrap().starts_with("__vector_"));
    let cycles = |name| number(&function(&report, name)["total_cycles"]);

    let [empty, full] = numbers(&outcome.stderr)[..] else { panic!("{outcome}") };
    let overhead = empty - cycles("nothing");
    assert_eq!(full, cycles("kernel") + number(&handler.unwrap()["total_cycles"]) + overhead);
    assert!(overhead < 12 && handler.unwrap()["calls"] == 4, "{outcome}");
    assert_sums(&report);
}

#[test]
fn a_timer1_harness_prints_what_the_profile_says() {
    let scratch = Scratch::new();
    for part in PARTS {
        let elf = scratch.build("devices/harness.c", &[&format!("-mmcu={part}")]);
        assert_harness_agrees_with_profile(&scratch, &[&elf]);
    }
    scratch.tool("avr-objcopy", &["-O", "ihex", "harness.elf", "harness.hex"]);
    assert_harness_agrees_with_profile(&scratch, &["harness.hex", "--symbols", "harness.elf"]);
}

#[test]
fn so_does_one_built_by_clang() {
    let scratch = Scratch::new();
    let source = project_path("tests/programs/devices/harness.c");
    let flags = ["--target=avr", "-mmcu=atmega328p", "-Os", "-g", "-o", "harness.elf"];
    scratch.tool("clang", &[&flags[..], &[source.to_str().unwrap()]].concat());
    assert_harness_agrees_with_profile(&scratch, &["harness.elf"]);
}

#[test]
fn an_arduino_sketch_tells_the_time_and_answers() {
    let scratch = Scratch::new();
    let [script, sketch] =
        [".ci/build-sketch", "tests/programs/devices/clock.ino"].map(project_path);
    for part in ["atmega328p", "atmega2560"] {
        scratch.tool(script.to_str().unwrap(), &[part, sketch.to_str().unwrap(), "clock.elf"]);
        let mut command = scratch.avrprof_command();
        command.args(["profile", "clock.elf", "--format", "json", "--stop-on", "HELLO"]);
        let outcome = finish(&mut command, b"hello").expect(0);
        // `millis` steps every 1.024 ms, and rounds down.
        let times = numbers(&outcome.stderr);
        assert_eq!(times.len(), 3, "{outcome}");
        for (time, expected) in times.into_iter().zip([250, 500, 750]) {
            assert!(time.abs_diff(expected) <= 1, "{outcome}");
        }
        let milliseconds = number(&outcome.json()["cycles"]) / 16_000;
        assert!((750..765).contains(&milliseconds), "{milliseconds}");
        assert_sums(&outcome.json());
    }
}

#[test]
fn a_sketch_that_uses_the_arduino_libraries_gets_its_values_and_no_warning() {
    let scratch = Scratch::new();
    let [script, sketch] =
        [".ci/build-sketch", "tests/programs/board/libraries.ino"].map(project_path);
    scratch.tool(script.to_str().unwrap(), &["atmega328p", sketch.to_str().unwrap(), "sketch.elf"]);
    scratch.write("settings", [41]);
    let mut options = String::from(
        "--stop-on \\n --max-cycles 5M --analog ADC1=1.25V --spi hex:ef40 --i2c 0x48=hex:0a141e --eeprom-in settings \
        --pin PD2=0@1ms --pin PD2=z@2ms --pin PD2=0@3ms --pin PD4=1@40ms --pin PD4=0@41.5ms --pin PB0=1",
    );
    // A start bit, `K` from its lowest bit, and a stop bit, at 9,600 baud.
    for (index, level) in "0110100101".chars().enumerate() {
        options += &format!(" --pin PB0={level}@{}", 320_000 + index * 16_000_000 / 9600);
    }
    let profile = |engine| {
        let command = vec!["profile", "sketch.elf", "--format", "json", "--engine", engine];
        scratch.avrprof(&[command, options.split(' ').collect()].concat()).expect(0)
    };
    let outcome = profile("interpreter");
    assert_eq!(numbers(&outcome.stderr), [256, 0xef40, 0, 20, 30, 2, 42, b'K'.into(), 15, 2]);
    assert!(outcome.json()["warnings"].is_null(), "{outcome}");
    assert_eq!(outcome.stdout, profile("jit").stdout);
}
