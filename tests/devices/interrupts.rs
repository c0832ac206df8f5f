use serde_json::json;

use super::{PARTS, Program, number};
use crate::support::function;

/// Leaves Timer1's overflow enabled and pending, and the timer stopped.
const RAISE: &str = "put TCNT1H, 0xff $ put TCNT1L, 0xff $ put TCCR1B, 1 $ sts TCCR1B, r1
    put TIMSK1, _BV(TOIE1) $ clr r20\n";
const SHOW_R20: &str = "handler TIMER1_OVF_vect $ show r20 $ reti";

fn idle(part: &str) -> &'static str {
    if part == "atmega128" { "put MCUCR, _BV(SE)" } else { "put SMCR, _BV(SE)" }
}

#[test]
fn entry_takes_four_cycles_and_as_many_again_from_sleep() {
    for part in PARTS {
        let entry = if part == "atmega2560" { 5 } else { 4 };
        // The interrupt is raised as the count wraps, so the count is the handler's latency.
        let start = "put TCNT1H, 0xff $ put TCNT1L, 0xf0 $ put TCCR1B, 1";
        let lines = format!(
            "put TIMSK1, _BV(TOIE1) $ sei $ {start} $ spend 40 $ {} $ {start} $ sleep",
            idle(part)
        );
        let program =
            Program::with_handlers(part, &lines, "handler TIMER1_OVF_vect $ see TCNT1L $ reti");
        // The vector's JMP takes 3, and the read is in LDS's second cycle.
        assert_eq!(program.shown(), [entry + 4, 2 * entry + 4], "{part}");
    }
}

#[test]
fn one_more_instruction_runs_after_i_is_set() {
    for (lines, shown) in [
        ("sei $ inc r20 $ inc r20", &[1][..]),
        ("ldi r16, 0x80 $ out IO(SREG), r16 $ inc r20 $ inc r20", &[1]),
        ("sei $ cli $ inc r20", &[]),
        ("sei $ show r1 $ inc r20 $ inc r20", &[0, 1]),
        ("sei $ cpse r1, r20 $ ldi r20, 7 $ inc r20", &[0]),
    ] {
        let program = Program::with_handlers("atmega328p", &format!("{RAISE} {lines}"), SHOW_R20);
        assert_eq!(program.shown(), shown, "{lines}");
    }
}

#[test]
fn a_level_interrupt_lets_one_instruction_through_after_each_reti() {
    let lines = "clr r20 $ put UCSR0B, _BV(UDRIE0) $ sei $ inc r20 $ inc r20 $ inc r20";
    let handler = "handler USART_UDRE_vect $ show r20 $ reti";
    assert_eq!(Program::with_handlers("atmega328p", lines, handler).shown(), [1, 2, 3]);
}

#[test]
fn the_lowest_vector_wins_and_none_is_lost() {
    let lines = "put TCCR0B, 1 $ put TCCR2B, 1 $ spend 300 $ sts TCCR0B, r1 $ sts TCCR2B, r1
        put TIMSK0, 7 $ put TIMSK2, 7 $ sei $ spend 20 $ see TIFR0";
    let vectors = [(0, "OVF"), (0, "COMPA"), (0, "COMPB"), (2, "OVF"), (2, "COMPA"), (2, "COMPB")];
    let handlers = vectors.map(|(n, name)| {
        format!(
            "handler TIMER{n}_{name}_vect $ ldi r24, TIMER{n}_{name}_vect_num $ show r24 $ reti\n"
        )
    });
    let program = Program::with_handlers("atmega328p", lines, &handlers.concat());
    assert_eq!(program.shown(), [7, 8, 9, 14, 15, 16, 0]);
}

#[test]
fn a_handler_is_charged_for_itself_alone() {
    for (part, entry, vector) in [("atmega128", 4, "__vector_14"), ("atmega2560", 5, "__vector_20")]
    {
        let lines = format!("{RAISE} call work");
        let others = "handler work $ sei $ push r0 $ pop r0 $ ret
            handler TIMER1_OVF_vect $ push r0 $ push r0 $ pop r0 $ pop r0 $ reti";
        let report = Program::with_handlers(part, &lines, others).profile(&[]);
        let figures = |name| {
            let function = function(&report, name);
            ["calls", "self_cycles", "total_cycles", "stack_bytes"].map(|it| number(&function[it]))
        };
        // A return takes as long as an entry.
        assert_eq!(figures("work"), [1, 5 + entry, 5 + entry, 1], "{part}");
        assert_eq!(figures(vector), [1, 11 + 2 * entry, 11 + 2 * entry, 2], "{part}");
        assert_eq!(function(&report, "__vectors")["self_cycles"], 3);
        let is_handler = |name| function(&report, name)["interrupt"] == true;
        assert_eq!([vector, "work", "__vectors"].map(is_handler), [true, false, false]);
        // Three return addresses, and three pushes.
        assert_eq!(report["stack_bytes"], 3 * (entry - 2) + 3);
    }
}

#[test]
fn sleep_is_skipped_and_shown_apart() {
    // An overflow every 2^26 cycles, a hundred thousand times: far too long to step through.
    let lines =
        "put TIMSK1, _BV(TOIE1) $ put TCCR1B, 5 $ put SMCR, _BV(SE) $ sei $ 1: sleep $ rjmp 1b";
    let program = Program::with_handlers("atmega328p", lines, "handler TIMER1_OVF_vect $ reti");
    let report = program.profile(&["--stop-after", &((1000u64 << 26) + 100).to_string()]);
    assert_eq!(function(&report, "__vector_13")["total_cycles"], 1000 * (8 + 3 + 4));
    assert!(number(&report["cycles"]) - number(&report["sleep_cycles"]) < 20_000);
}

#[test]
fn skipping_a_jump_to_itself_gives_the_counts_of_stepping() {
    for wait in ["1: rjmp 1b", "1: jmp 1b", "clt $ 1: brtc 1b"] {
        let lines = format!(
            "put OCR0A, 100 $ put TCCR0A, 2 $ put TCCR0B, 2 $ put TIMSK0, 2 $ sei $ {wait}"
        );
        let program =
            Program::with_handlers("atmega328p", &lines, "handler TIMER0_COMPA_vect $ nop $ reti");
        let stepped = program.profile(&["--stop-after", "20001", "--trace-file", "trace"]);
        assert_eq!(program.profile(&["--stop-after", "20001"]), stepped, "{wait}");
        assert_eq!(function(&stepped, "__vector_14")["calls"], 20_001 / 808);
    }
}

#[test]
fn a_wait_that_nothing_can_end_ends_the_run_unless_it_has_a_limit() {
    // Power-down stops the timer that would have woken the chip.
    let power_down = "put TIMSK0, 1 $ put TCCR0B, 1 $ put SMCR, _BV(SE) | _BV(SM1) $ sei $ sleep";
    for (lines, reason) in [(power_down, "sleep"), ("sei $ 1: rjmp 1b", "halt")] {
        let program = Program::new("atmega328p", lines);
        assert_eq!(program.profile(&[])["stop"], json!({"reason": reason}));
        program.run(&[]).says("waits for ever for an interrupt (at main+");
        program.run(&["--max-cycles", "1e10"]).expect(124);
    }
}

#[test]
fn an_interrupt_without_a_handler_is_pointed_out() {
    let program = Program::new("atmega328p", &format!("{RAISE} sei $ nop"));
    program.run(&["--stop-after", "1000"]).says("vector 13 has no handler");
}
