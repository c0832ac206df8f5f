//! Loops that wait for registers that will never change, and loops that only look as if they did.

use super::Program;
use crate::support::Outcome;

/// SPI as a target is not modelled.
const TARGET: &str = "put SPCR, _BV(SPE)";
const POLLED: &str = "polls SPI as the target of another controller for ever";

#[test]
fn polling_it_for_ever_is_a_fault() {
    let ticking = "put TCCR0B, 1 $ put TIMSK0, 1 $ sei";
    let count = "handler TIMER0_OVF_vect $ push r20 $ in r0, IO(SREG) $ lds r20, 0x200 $ inc r20
        sts 0x200, r20 $ out IO(SREG), r0 $ pop r20 $ reti
        handler ready $ in r24, IO(SPSR) $ andi r24, _BV(SPIF) $ ret";
    let run = |lines: &str| {
        Program::with_handlers("atmega328p", &format!("{TARGET} $ {lines}"), count).run(&[])
    };
    let spi = "1: in r24, IO(SPSR) $ sbrs r24, SPIF $ rjmp 1b";
    run(spi).expect(125).says(POLLED).says("main");
    run(&format!("{ticking} $ {spi}")).expect(125).says(POLLED);
    run("1: rcall ready $ breq 1b").expect(125).says(POLLED);

    // Loops that give up, by a count in memory or by the clock, are left to do so.
    run("1: in r0, IO(SPSR) $ lds r24, 0x200 $ lds r25, 0x201 $ adiw r24, 1
        sts 0x200, r24 $ sts 0x201, r25 $ breq 2f $ clr r24 $ clr r25 $ rjmp 1b $ 2:")
    .expect(0);
    run("put TCCR0B, 5 $ put TIMSK0, 1 $ sei $ 1: in r2, IO(SPSR) $ lds r24, 0x200 $ sbrs r24, 1 $ rjmp 1b")
        .expect(0);
}

const TICKING: &str = "put TCCR0B, 2 $ put TIMSK0, 1 $ sei";

/// The handler counts in r20, and raises a flag in GPIOR0 after half a million cycles.
fn run(lines: &str, options: &[&str]) -> Outcome {
    let handler = "handler TIMER0_OVF_vect $ push r16 $ in r16, IO(SREG) $ inc r20 $ brne 1f
        sbi IO(GPIOR0), 0 $ 1: out IO(SREG), r16 $ pop r16 $ reti";
    Program::with_handlers("atmega328p", lines, handler).run(options)
}

#[test]
fn other_io_in_the_loop_hides_nothing() {
    for meanwhile in [
        "lds r22, TWCR $ sbrc r22, TWINT $ rjmp 2f",
        "sbi IO(PINB), 5",
        "sbi IO(PORTB), 5 $ cbi IO(PORTB), 5",
        "in r22, IO(PORTB) $ ldi r23, 1 $ eor r22, r23 $ out IO(PORTB), r22",
        "inc r22 $ out IO(PORTB), r22",
        "sts SPDR, r1",
    ] {
        let spi =
            format!("{TARGET} $ 1: {meanwhile} $ in r24, IO(SPSR) $ sbrs r24, SPIF $ rjmp 1b $ 2:");
        run(&spi, &[]).expect(125).says("for ever, as that is not modelled");
        // A handler could start TWI, and so end the first of these loops.
        if !meanwhile.starts_with("inc") && !meanwhile.contains("TWCR") {
            run(&format!("{TICKING} $ {spi}"), &[]).expect(125).says("for ever");
        }
    }
    for meanwhile in ["sbic IO(PIND), 2 $ rjmp 2f", "sbi IO(PINB), 5", "adiw r24, 1"] {
        let pin = format!("1: {meanwhile} $ sbis IO(PINB), 0 $ rjmp 1b $ 2:");
        run(&pin, &[]).expect(0).says("waits for ever for a pin to change");
        run(&pin, &["--max-cycles", "2e6"]).expect(124).says("waits for ever");
    }
    let both = "put UCSR0B, _BV(RXEN0) $ 1: sbic IO(PIND), 2 $ rjmp 2f
        lds r24, UCSR0A $ sbrs r24, RXC0 $ rjmp 1b $ 2:";
    run(both, &[]).expect(0).says("waits for ever for more input");
}

#[test]
fn feeding_the_watchdog_hides_nothing() {
    let armed = format!("sbrc r2, 0 $ rjmp 2f $ inc r2 $ {TARGET} $ put WDTCSR, _BV(WDE) $ sei");
    let spi = "in r24, IO(SPSR) $ sbrs r24, SPIF $ rjmp 1b $ 2:";
    run(&format!("{armed} $ 1: wdr $ {spi}"), &[]).expect(125).says(POLLED);
    run(&format!("{armed} $ 1: sbi IO(PINB), 5 $ {spi}"), &[]).expect(0).says("timed out");
    run(&format!("{armed} $ 1: wdr $ sbis IO(PINB), 0 $ rjmp 1b $ 2:"), &[])
        .expect(0)
        .says("a pin");
}

#[test]
fn a_loop_that_gets_somewhere_is_left_alone() {
    let poll = "sbi IO(PINB), 5 $ sbic IO(PIND), 0 $ rjmp 1b";
    for lines in [
        format!(
            "1: {poll} $ subi r22, 1 $ sbci r23, 0 $ sbci r24, 0 $ sbrs r24, 2 $ rjmp 2f $ rjmp 1b $ 2:"
        ),
        format!("put TCCR1B, 2 $ 1: {poll} $ sbis IO(TIFR1), TOV1 $ rjmp 1b"),
        format!("{TICKING} $ 1: {poll} $ sbis IO(GPIOR0), 0 $ rjmp 1b"),
        format!(
            "{TICKING} $ 1: in r24, IO(SPSR) $ sbrc r24, SPIF $ rjmp 1b $ sbis IO(GPIOR0), 0 $ rjmp 1b"
        ),
    ] {
        let outcome = run(&format!("{lines} $ ldi r24, 7 $ clr r25 $ ret"), &[]).expect(7);
        assert!(!outcome.stderr.contains("for ever"), "{lines}");
    }
}

#[test]
fn a_loop_that_only_drives_its_pins_waits_for_nothing() {
    for blink in [
        "in r22, IO(PORTB) $ com r22 $ out IO(PORTB), r22",
        "in r22, IO(PINB) $ ori r22, 1 $ out IO(PINB), r22",
        "sbi IO(PORTB), 5 $ cbi IO(PORTB), 5",
        "ldi r22, 1 $ sbic IO(PORTB), 0 $ clr r22 $ out IO(PORTB), r22",
        "lds r22, ADCSRA $ ori r22, 1 $ sts ADCSRA, r22",
    ] {
        let outcome = run(&format!("1: {blink} $ rjmp 1b"), &["--stop-after", "1e6"]).expect(0);
        assert!(!outcome.stderr.contains("for ever"), "{blink}");
    }
}
