//! Where the stack starts, and which calls make it deepest.

use super::{PARTS, Program, number};
use crate::support::Scratch;

const LARGE: &str = "volatile char large[20000];
    __attribute__((noinline)) char any(void) {
        char seen = 0;
        for (unsigned i = 0; i < sizeof large; i++) seen |= large[i];
        return seen;
    }
    int main(void) { return any() ? 1 : 7; }";

#[test]
fn the_stack_of_a_program_that_avrprof_builds_starts_at_the_end_of_the_ram_asked_for() {
    let scratch = Scratch::new();
    scratch.write("large.c", LARGE);
    scratch
        .write("small.c", "int main(void) { return (unsigned)__builtin_frame_address(0) >> 8; }");
    for part in PARTS {
        scratch.avrprof(&["run", "large.c", "-m", part, "--ram", "24k"]).expect(7);
        let last_page = if part == "atmega2560" { 5 } else { 4 };
        scratch.avrprof(&["run", "small.c", "-m", part, "--ram", "1k"]).expect(last_page);
    }
    scratch.avrprof(&["run", "large.c", "--cflags=-mmcu=atmega2560", "--ram", "24k"]).expect(7);
}

#[test]
fn a_stack_that_starts_inside_static_data_is_refused() {
    let scratch = Scratch::new();
    let flags = ["-mmcu=atmega328p", "-Wl,--defsym=__DATA_REGION_LENGTH__=24k"];
    let elf = scratch.build_text("large.c", LARGE, &flags);
    let run =
        |options: &[&str]| scratch.avrprof(&[&["run", &elf, "--ram", "24k"], options].concat());
    run(&[]).refuses("starts at 0x08ff, inside").says("__stack=0x60ff");
    scratch.tool("avr-strip", &[&elf]);
    run(&[]).refuses("starts at 0x08ff, inside");
    run(&["--no-stack-check"]).expect(1);
}

#[test]
fn the_deepest_stack_names_the_calls_that_a_handler_interrupted() {
    let lines = "push r0 $ call outer $ pop r0 $ call shallow";
    let others = "handler outer $ push r0 $ push r0 $ call inner $ pop r0 $ pop r0 $ ret
        handler inner $ put UCSR0B, _BV(UDRIE0) $ sei $ nop $ ret
        handler shallow $ put TIMSK0, 1 $ put TCCR0B, 1 $ spend 300 $ ret
        handler USART_UDRE_vect $ put UCSR0B, 0 $ push r0 $ put EECR, _BV(EERIE) $ sei $ nop
        pop r0 $ reti
        handler EE_READY_vect $ call quieten $ reti
        handler quieten $ push r0 $ put EECR, 0 $ pop r0 $ ret
        handler TIMER0_OVF_vect $ reti";
    let report = Program::with_handlers("atmega328p", lines, others).profile(&[]);
    let frames = report["deepest_stack"].as_array().unwrap().iter();
    let frames: Vec<_> =
        frames.map(|it| (it["function"].as_str().unwrap(), number(&it["bytes"]))).collect();
    // A return address counts with the function that was running when it was pushed.
    let expected = [
        ("__init", 2),
        ("main", 3),
        ("outer", 4),
        ("inner", 2),
        ("__vector_19", 3),
        ("__vector_22", 2),
        ("quieten", 1),
    ];
    assert_eq!((&frames[..], number(&report["stack_bytes"])), (&expected[..], 17));
}
