//! The clock's prescaler, and power reduction.

use super::{Program, number};

const PART: &str = "atmega328p";

#[test]
fn the_prescaler_makes_cycles_longer() {
    let spin = "sei $ 1: rjmp 1b";
    let cycles = |part: &str, lines: &str, limit: &str| {
        let report =
            Program::new(part, &format!("{lines} $ {spin}")).profile(&["--stop-after", limit]);
        number(&report["cycles"]).div_euclid(100)
    };
    let divided = "put CLKPR, 0x80 $ put CLKPR, 3";
    assert_eq!(cycles(PART, divided, "10ms"), 200);
    assert_eq!(cycles(PART, divided, "160000"), 1600);
    assert_eq!(cycles("atmega128", "put XDIV, 0x80 | (129 - 4)", "10ms"), 400);
    // The write must follow the unlocking within four cycles.
    assert_eq!(cycles(PART, "put CLKPR, 0x80 $ spend 2 $ put CLKPR, 3", "10ms"), 1600);
    Program::new(PART, &format!("{divided} $ {spin}"))
        .run(&["--stop-after", "10ms"])
        .says("(10.00 ms at 16 MHz)");
}

#[test]
fn the_board_keeps_real_time() {
    let program =
        Program::new(PART, "put CLKPR, 0x80 $ put CLKPR, 2 $ 1: sbis IO(PINB), 0 $ rjmp 1b");
    assert_eq!(number(&program.profile(&["--pin", "PB0=1@10ms"])["cycles"]) / 100, 400);
}

#[test]
fn a_timer_that_is_switched_off_stands_still_and_ignores_writes() {
    let lines = "put TCCR0B, 1 $ put PRR, _BV(PRTIM0) $ spend 100 $ put TCNT0, 200 $ put PRR, 0 $ see TCNT0";
    let program = Program::new(PART, lines);
    assert_eq!(program.shown(), [3 + 1]);
    assert_eq!(program.profile(&[])["warnings"][0]["kind"], "ignored-write");
}
