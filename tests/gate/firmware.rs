//! Gating a product: its interrupts, its tasks, its memory and its board.

use serde_json::Value;

use crate::examples::example;
use crate::support::{Outcome, Scratch};

const DEFAULTS: &str = "[defaults]
file = 'stepper.elf'
input = 'moves.txt'
input_line_after = '> '
analog = 'ADC0=4V'
stop_on = 'at 7500'
";

fn gate(scratch: &Scratch, keys: &str, options: &[&str]) -> Outcome {
    scratch.write("avrprof.toml", format!("{DEFAULTS}[[case]]\nname = 'it'\n{keys}"));
    scratch.avrprof(&[&["gate"], options].concat())
}

#[test]
fn each_ceiling_and_floor_holds_at_the_figure_of_the_profile() {
    let scratch = example("stepper");
    let options = [
        "--input",
        "moves.txt",
        "--input-line-after",
        "> ",
        "--analog",
        "ADC0=4V",
        "--stop-on",
        "at 7500",
    ];
    let report = scratch.profile("stepper.elf", &options);
    let (step, free) =
        (&report["interrupts"][0], report["memory"]["min_free_bytes"].as_i64().unwrap());
    for (keys, figure, tighter) in [
        ("interrupt = 'TIMER1_COMPA'\nmax_latency", step["max_latency"].as_i64(), -1),
        ("interrupt = 'TIMER1_COMPA_vect'\nmax_cycles", step["max_cycles"].as_i64(), -1),
        ("interrupt = 'TIMER1_COMPA'\nmin_calls", Some(1000), 1),
        ("max_interrupts_off", report["interrupts_off"]["cycles"].as_i64(), -1),
        ("max_ram_bytes", Some(2048 - free), -1),
        ("min_free_bytes", Some(free), 1),
        ("max_other.io", report["other"]["io"].as_i64(), -1),
    ] {
        let figure = figure.unwrap();
        gate(&scratch, &format!("{keys} = {figure}"), &["--update"]).expect(0);
        gate(&scratch, &format!("{keys} = {figure}"), &["--exact"]).expect(0);
        gate(&scratch, &format!("{keys} = {}", figure + tighter), &[]).expect(1);
    }
}

#[test]
fn a_longer_critical_section_fails_on_latency_and_on_missed_events() {
    let scratch = example("stepper");
    let keys = "interrupt = 'TIMER1_COMPA'\nlimits = { latency = 20 }\nmax_missed = 0";
    gate(&scratch, "interrupt = 'TIMER1_COMPA'", &["--update"]).expect(0);
    gate(&scratch, keys, &[]).expect(0).prints("the baseline has no `latency`");
    gate(&scratch, keys, &["--update"]).expect(0);
    let slow = "{ here = position; __builtin_avr_delay_cycles(2500); }";
    scratch.write("motion.c", scratch.read("motion.c").replace("{ here = position; }", slow));
    scratch.tool("make", &["-B"]);
    gate(&scratch, keys, &[]).expect(1).prints("latency grew from").prints("missed grew from 0");
}

#[test]
fn the_board_is_part_of_a_cases_setup_and_its_files_lie_beside_the_configuration() {
    let scratch = example("stepper");
    scratch.write("answers", "a");
    gate(&scratch, "spi = 'file:answers'\nvcd = 'out.vcd'", &["--update"]).expect(0);
    std::fs::remove_file(scratch.path("out.vcd")).unwrap();
    scratch.write("sub/keep", "");
    let from_below = || {
        crate::support::finish(
            scratch.avrprof_command().current_dir(scratch.path("sub")).arg("gate"),
            b"",
        )
    };
    from_below().expect(0);
    assert!(scratch.read("out.vcd").contains("TIMER1_COMPA"));
    scratch.write("answers", "b");
    from_below().refuses("spi was `61` and is `62`");
    gate(&scratch, "spi = 'hex:61'\npin = 'PD2=1@1ms'", &[])
        .refuses("pin was not set and is `PD2=1@16000`");
    gate(&scratch, "vcd = 'moves.txt'", &[]).refuses("the waveform would replace it");
}

#[test]
fn what_a_case_cannot_measure_is_refused() {
    let scratch = example("stepper");
    for (keys, cause) in [
        ("max_latency = 5", "`max_latency` needs an `interrupt`"),
        ("limits.missed = 0", "`limits` needs an `interrupt`"),
        ("interrupt = 'TIMER1_COMPX'", "did you mean `TIMER1_COMP"),
        ("interrupt = 'INT0'", "never took the interrupt `INT0`"),
        ("interrupt = 'INT0'\ntask = 'main'", "does not go with"),
        ("task = 'idle'", "it ran `main`"),
        ("task = 'main'\nmax_code_bytes = 1", "a task has no figures but"),
        ("function = 'motion_start'\nmin_free_bytes = 1", "is for a program's run"),
        ("pin = 'PA0=1'", "has no pin `PA0`"),
    ] {
        gate(&scratch, keys, &["--update"]).refuses(cause).says("line 7");
    }
}

fn case_names(scratch: &Scratch) -> Vec<String> {
    let report = scratch.avrprof(&["gate", "--update", "--format", "json"]).expect(0).json();
    report["cases"]
        .as_array()
        .unwrap()
        .iter()
        .map(|case| case["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn init_proposes_handlers_tasks_memory_and_the_functions_that_work() {
    let stepper = example("stepper");
    // Without a line table, libc's functions are known by their names.
    stepper.tool("avr-strip", &["--strip-debug", "stepper.elf"]);
    let options = ["--input", "moves.txt", "--input-line-after", "> ", "--stop-after", "1s"];
    stepper.avrprof(&[&["init", "stepper.elf"], &options[..]].concat()).expect(0);
    assert_eq!(case_names(&stepper), ["program", "TIMER1_COMPA", "USART_RX", "motion_micrometres"]);
    let config = stepper.read("avrprof.toml");
    assert!(
        config.lines().count() < 60
            && config.contains("min_free_bytes")
            && config.contains("stop_after = \"1s\""),
        "{config}"
    );

    let scheduler = example("scheduler");
    scheduler.avrprof(&["init", "scheduler.elf"]).expect(0);
    assert_eq!(
        case_names(&scheduler)[..7],
        [
            "program",
            "output",
            "TIMER0_COMPA",
            "task compute",
            "task blink",
            "task monitor",
            "fibonacci"
        ]
    );
    scheduler.write("main.c", scheduler.read("main.c").replace("fibonacci(12)", "fibonacci(15)"));
    scheduler.tool("make", &["-B"]);
    let report: Value = scheduler.avrprof(&["gate", "task", "--format", "json"]).expect(1).json();
    assert_eq!([0, 1].map(|index| &report["cases"][index]["verdict"] == "failed"), [true, false]);
}

#[test]
fn a_deadline_may_be_a_time() {
    let scratch = example("stepper");
    // The handler has them off for 150 cycles, which is 9,375 ns at 16 MHz.
    gate(&scratch, "max_interrupts_off = '9375ns'", &["--update"]).expect(0);
    gate(&scratch, "max_interrupts_off = '9374ns'", &[]).expect(1).prints("the ceiling of 149");
}

#[test]
fn a_deadline_is_not_converted_for_a_divided_clock() {
    let scratch = Scratch::new();
    let source = "#include <avr/power.h>
        int main(void) { clock_prescale_set(clock_div_8); __asm__(\"sei\"); return 0; }";
    scratch.write("slow.c", source);
    let case = "[[case]]\nname = 'it'\nfile = 'slow.c'\nmcu = 'atmega328p'\nmax_interrupts_off";
    scratch.write("avrprof.toml", format!("{case} = '20us'"));
    scratch.avrprof(&["gate", "--update"]).refuses("divides its clock");
    scratch.write("avrprof.toml", format!("{case} = 40"));
    scratch.avrprof(&["gate", "--update"]).expect(0);
}
