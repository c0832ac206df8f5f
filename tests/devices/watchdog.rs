use super::{PARTS, Program, assert_sums, number};
use crate::support::{Scratch, function};

#[test]
fn the_watchdog_resets_a_chip_that_stops_feeding_it() {
    let source = "#include <avr/wdt.h>
        #include <util/delay.h>
        #define RESET_STATUS _SFR_IO8(0x34)
        uint8_t survivor __attribute__((section(\".noinit\")));
        int main(void) {
            uint8_t cause = RESET_STATUS;
            RESET_STATUS = 0;
            wdt_disable();
            if (cause == _BV(WDRF)) {
                _delay_ms(100);
                return survivor + PORTB;
            }
            PORTB = survivor = 42;
            wdt_enable(WDTO_30MS);
            for (uint8_t turn = 0; turn < 5; turn++) { _delay_ms(20); wdt_reset(); }
            for (;;) {}
        }";
    let scratch = Scratch::new();
    for part in PARTS {
        let elf =
            scratch.build_text("dog.c", source, &[&format!("-mmcu={part}"), "-DF_CPU=1000000"]);
        let run = scratch.avrprof(&["profile", &elf, "--format", "json", "-f", "1MHz"]);
        let report = run.expect(42).prints("the watchdog timed out").json();
        let expected = 200_000 + if part == "atmega128" { 32_768 } else { 32_000 };
        assert!((expected..expected + 200).contains(&number(&report["cycles"])), "{part}");
        assert_eq!(function(&report, "main")["calls"], 2);
        assert_sums(&report);
    }
}

#[test]
fn only_the_timed_sequence_turns_it_off() {
    let lines = "put WDTCSR, _BV(WDE) $ sts WDTCSR, r1 $ see WDTCSR
        put WDTCSR, _BV(WDE) | _BV(WDCE) $ spend 3 $ sts WDTCSR, r1 $ see WDTCSR
        put WDTCSR, _BV(WDE) | _BV(WDCE) $ spend 2 $ sts WDTCSR, r1 $ see WDTCSR";
    assert_eq!(Program::new("atmega328p", lines).shown(), [8, 8, 0]);
}

#[test]
fn its_interrupt_wakes_the_chip_after_the_oscillator_has_started() {
    let lines = "put WDTCSR, _BV(WDIE) $ put SMCR, _BV(SE) | _BV(SM1) $ sei $ sleep";
    let asleep = |fuses: &str| {
        let handler = format!("handler WDT_vect $ reti $ .section .fuse, \"a\" $ {fuses}");
        number(&Program::with_handlers("atmega328p", lines, &handler).profile(&[])["sleep_cycles"])
    };
    // 16 ms, of which five cycles pass awake. An Arduino's fuses select a slow crystal.
    assert_eq!(asleep(""), 256_000 - 5 + 6);
    assert_eq!(asleep(".byte 0xff, 0xde, 0xfd"), 256_000 - 5 + 16_384);
}

#[test]
fn exit_ends_the_run_though_it_is_armed() {
    Program::new("atmega328p", "put WDTCSR, _BV(WDE) $ ldi r24, 3 $ clr r25 $ ret")
        .run(&[])
        .expect(3);
}
