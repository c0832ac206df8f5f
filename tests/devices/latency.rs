//! The figures of interrupts, from programs whose every cycle can be counted.

use serde_json::{Value, json};

use super::{Program, number};

const PART: &str = "atmega328p";

fn figures(interrupt: &Value, names: &str) -> Vec<u64> {
    names.split(' ').map(|name| number(&interrupt[name])).collect()
}

/// Timer0 matches every 200 cycles, from the end of these lines on.
const TICK: &str =
    "put OCR0A, 199 $ put TCCR0A, _BV(WGM01) $ put TIMSK0, _BV(OCIE0A) $ put TCCR0B, 1";
/// The entry, the vector's jump, these and RETI take 16 cycles.
const HANDLER: &str = "handler TIMER0_COMPA_vect $ spend 5 $ reti";

#[test]
fn latency_and_missed_events_follow_from_the_span_with_interrupts_off() {
    for (span, missed) in [(250, 0), (450, 1), (650, 2)] {
        let lines =
            format!("sei $ {TICK} $ handler critical $ cli $ spend {span} $ sei $ spend 250");
        let program = Program::with_handlers(PART, &lines, HANDLER);
        let report = program.profile(&[]);
        let interrupt = &report["interrupts"][0];
        assert_eq!(
            ["name", "vector", "function"].map(|it| &interrupt[it]),
            [&json!("TIMER0_COMPA"), &json!(14), &json!("__vector_14")]
        );
        // CLI, the span, SEI and the instruction after it.
        let latency = 1 + span + 2 - 200;
        let names =
            "count missed min_latency max_latency min_cycles max_cycles total_cycles nested";
        assert_eq!(figures(interrupt, names), [2, missed, 0, latency, 16, 16, 32, 0]);
        assert_eq!(
            number(&interrupt["max_cycles_at"]) - number(&interrupt["max_latency_at"]),
            latency
        );
        let critical = program.scratch.address_of(&program.elf, "critical").into();
        assert_eq!(figures(&report["interrupts_off"], "cycles address"), [span + 1, critical]);
    }
}

#[test]
fn a_nested_handler_is_counted_apart() {
    let lines = format!(
        "put DDRD, 4 $ put EICRA, 3 $ put EIMSK, 1 $ sei $ {TICK} $ sbi IO(PORTD), 2 $ spend 20"
    );
    let handlers = format!("handler INT0_vect $ sei $ spend 250 $ reti $ {HANDLER}");
    let report = Program::with_handlers(PART, &lines, &handlers).profile(&[]);
    let names = "count max_cycles nested max_depth";
    assert_eq!(figures(&report["interrupts"][0], names), [1, 4 + 3 + 1 + 250 + 4, 0, 1]);
    assert_eq!(figures(&report["interrupts"][1], names), [1, 16, 1, 2]);
}

#[test]
fn the_start_and_the_end_of_a_program_are_no_spans_with_interrupts_off() {
    assert!(Program::new(PART, "spend 100").profile(&[])["interrupts_off"].is_null());
    let program = Program::new(
        PART,
        "spend 100 $ sei $ in r0, IO(SREG) $ cli $ spend 9 $ out IO(SREG), r0 $ nop $ cli $ spend 100",
    );
    assert_eq!(program.profile(&[])["interrupts_off"]["cycles"], 10);
    assert!(number(&program.profile(&["--stop-after", "200"])["interrupts_off"]["cycles"]) > 50);
}

#[test]
fn a_handler_goes_by_the_name_of_its_interrupt() {
    let program = Program::with_handlers(PART, &format!("sei $ {TICK} $ spend 250"), HANDLER);
    let scratch = &program.scratch;
    scratch.avrprof(&["profile", "main.elf", "-o", "saved.json"]).expect(0);
    for name in ["TIMER0_COMPA", "TIMER0_COMPA_vect"] {
        assert_eq!(program.profile(&["--stop-at", name])["stop"]["reason"], "requested");
        assert_eq!(
            scratch.profile("main.elf", &["--function", name])["focus"],
            json!(["__vector_14"])
        );
        scratch
            .avrprof(&["report", "saved.json", "--function", name])
            .expect(0)
            .prints("__vector_14");
        scratch
            .avrprof(&["call", "main.elf", name, "--skip-check", "abi", "--format", "json"])
            .expect(0)
            .prints("\"cycles\": 9");
    }
    program.run(&["--stop-at", "INT1"]).refuses("has no handler for the interrupt `INT1`");
}

#[test]
fn a_request_that_is_pending_when_the_run_is_stopped_has_waited_so_far() {
    let lines = format!("sei $ {TICK} $ spend 300 $ cli $ spend 700 $ spend 700");
    let program = Program::with_handlers(PART, &lines, HANDLER);
    let latency =
        |options| figures(&program.profile(options)["interrupts"][0], "count max_latency");
    // The second match comes 400 cycles after the timer's start, which is within the first 50.
    let stopped = latency(&["--stop-after", "1400"]);
    assert!(stopped[0] == 1 && (950..=1003).contains(&stopped[1]), "{stopped:?}");
    assert!(latency(&[])[1] < 5, "firmware that ends itself holds nothing back");
}
