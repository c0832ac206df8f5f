//! Pins, and the interrupts and timers that watch or drive them.

use super::{Program, number};

const PART: &str = "atmega328p";

#[test]
fn a_pin_is_read_through_its_synchronizer() {
    let lines =
        "put DDRB, 1 $ ldi r16, 1 $ out IO(PORTB), r16 $ in r17, IO(PINB) $ in r18, IO(PINB)
        show r17 $ show r18";
    for part in [PART, "atmega128", "attiny85"] {
        assert_eq!(Program::new(part, lines).shown(), [0, 1], "{part}");
    }
}

#[test]
fn an_output_outweighs_the_board_and_the_board_a_pull_up() {
    let program = Program::new(
        PART,
        "put DDRB, 0x03 $ put PORTB, 0x0d $ see PINB $ put MCUCR, _BV(PUD) $ see PINB",
    );
    assert_eq!(program.shown(), [0x0d, 0x01]);
    let driven = ["--pin", "PB0=0", "--pin", "PB1=1", "--pin", "pb2=0", "--pin", "PB4=1"];
    assert_eq!(program.shown_with(&driven), [0x19, 0x11]);
}

#[test]
fn a_pin_changes_at_its_time_and_can_be_let_go() {
    let program = Program::new(
        PART,
        "put PORTD, 0x10 $ nop $ 1: sbic IO(PIND), 4 $ rjmp 1b $ 2: sbis IO(PIND), 4 $ rjmp 2b",
    );
    let cycles = number(&program.profile(&["--pin", "PD4=z@2ms", "--pin", "PD4=0@1000"])["cycles"]);
    assert!((32_000..32_010).contains(&cycles), "{cycles}");
}

const COUNT: &str = "handler INT0_vect $ handler PCINT2_vect $ inc r20 $ reti";
const TWO_PULSES: [&str; 8] =
    ["--pin", "PD2=1@100", "--pin", "PD2=0@200", "--pin", "PD2=1@300", "--pin", "PD2=0@400"];

#[test]
fn external_and_pin_change_interrupts_count_their_edges() {
    for (setting, edges) in [
        ("put EICRA, 1 $ put EIMSK, 1", 3),
        ("put EICRA, 2 $ put EIMSK, 1", 1),
        ("put EICRA, 3 $ put EIMSK, 1", 2),
        ("put PCMSK2, 4 $ put PCICR, 4", 3),
        ("put PCMSK2, 8 $ put PCICR, 4", 0),
    ] {
        let program =
            Program::with_handlers(PART, &format!("{setting} $ sei $ spend 500 $ show r20"), COUNT);
        assert_eq!(program.shown_with(&TWO_PULSES[..6]), [edges], "{setting}");
    }
}

#[test]
fn they_fire_on_an_output_too() {
    let lines =
        "put DDRD, 4 $ put EICRA, 3 $ put EIMSK, 1 $ sei $ sbi IO(PORTD), 2 $ spend 8 $ show r20";
    assert_eq!(Program::with_handlers(PART, lines, COUNT).shown(), [1]);
}

#[test]
fn a_low_level_interrupts_for_as_long_as_it_lasts_and_ends_a_power_down() {
    let lines = "put PORTD, 4 $ put EIMSK, 1 $ put SMCR, _BV(SM1) | _BV(SE) $ sei $ sleep $ spend 300 $ show r20";
    let program = Program::with_handlers(PART, lines, COUNT);
    // An entry, its jump, INC, RETI and one instruction between them take 13 cycles.
    let [count] = program.shown_with(&["--pin", "PD2=0@1s", "--pin", "PD2=z@16001300"])[..] else {
        panic!()
    };
    assert!((99..=101).contains(&count), "{count}");
}

#[test]
fn a_timer_counts_edges_and_captures_their_time() {
    let pulses = TWO_PULSES.map(|word| word.replace("PD2", "PD4"));
    let counter = Program::new(PART, "put TCCR0B, 7 $ spend 500 $ see TCNT0");
    assert_eq!(counter.shown_with(&pulses.each_ref().map(String::as_str)), [2]);

    let capture = "1: sbis IO(TIFR1), ICF1 $ rjmp 1b $ see ICR1L $ see ICR1H $ sbi IO(TIFR1), ICF1";
    let program = Program::new(
        PART,
        &format!("put TCCR1B, _BV(ICES1) | 1 $ {capture} $ put TCCR1B, 1 $ {capture}"),
    );
    let shown = program.shown_with(&["--pin", "PB0=1@1000", "--pin", "PB0=0@2234"]);
    let [rise, fall] = [0, 2].map(|at| u16::from_le_bytes([shown[at], shown[at + 1]]));
    assert_eq!(fall - rise, 1234);
}

/// The lengths in cycles of the levels of `signal` in a waveform, but for the first and the last.
fn levels(waveform: &str, signal: &str) -> Vec<(bool, u64)> {
    let declared =
        waveform.lines().find(|line| line.ends_with(&format!(" {signal} $end"))).unwrap();
    let (code, mut cycle, mut changes) = (declared.split(' ').nth(3).unwrap(), 0, Vec::new());
    for line in waveform.lines() {
        match line.split_at(1) {
            ("#", time) => cycle = (time.parse::<u64>().unwrap() * 16).div_ceil(1000),
            (level @ ("0" | "1"), own) if own == code => changes.push((level == "1", cycle)),
            _ => {}
        }
    }
    changes.windows(2).skip(1).map(|pair| (pair[0].0, pair[1].1 - pair[0].1)).collect()
}

#[test]
fn a_compare_output_shows_in_the_waveform() {
    for (setting, high, low) in [
        ("put OCR0A, 99 $ put TCCR0A, _BV(COM0A0) | _BV(WGM01)", 100, 100),
        ("put OCR0A, 63 $ put TCCR0A, _BV(COM0A1) | _BV(WGM01) | _BV(WGM00)", 64, 192),
        (
            "put OCR0A, 63 $ put TCCR0A, _BV(COM0A1) | _BV(COM0A0) | _BV(WGM01) | _BV(WGM00)",
            192,
            64,
        ),
        ("put OCR0A, 50 $ put TCCR0A, _BV(COM0A1) | _BV(WGM00)", 100, 410),
    ] {
        let program = Program::new(
            PART,
            &format!("put DDRD, 0x40 $ {setting} $ put TCCR0B, 1 $ sei $ 1: rjmp 1b"),
        );
        program.run(&["--stop-after", "4000", "--vcd", "out.vcd"]).expect(0);
        let levels = levels(&program.scratch.read("out.vcd"), "PD6");
        assert!(levels.len() > 10, "{setting}: {levels:?}");
        for (is_high, cycles) in &levels[1..] {
            assert_eq!(*cycles, if *is_high { high } else { low }, "{setting}");
        }
    }
}

#[test]
fn a_compare_output_shows_in_pin_and_raises_interrupts() {
    let toggling =
        "put DDRD, 0x40 $ put OCR0A, 99 $ put TCCR0A, _BV(COM0A0) | _BV(WGM01) $ put TCCR0B, 1";
    let program = Program::new(
        PART,
        &format!("{toggling} $ spend 50 $ see PIND $ spend 100 $ see PIND $ spend 100 $ see PIND"),
    );
    assert_eq!(program.shown(), [0, 0x40, 0]);
    let lines = format!(
        "put PCMSK2, 0x40 $ put PCICR, 4 $ put SMCR, 1 $ {toggling} $ sei $ sleep $ sleep $ sleep $ show r20"
    );
    assert_eq!(Program::with_handlers(PART, &lines, COUNT).shown(), [3]);
}

#[test]
fn a_waveform_has_the_handlers_and_drives_another_run_to_the_cycle() {
    let program =
        Program::with_handlers(PART, "put EICRA, 1 $ put EIMSK, 1 $ sei $ spend 500", COUNT);
    let first = program.profile(&[&TWO_PULSES[..], &["--vcd", "out.vcd"]].concat());
    let waveform = program.scratch.read("out.vcd");
    assert_eq!(levels(&waveform, "PD2"), [(false, 100), (true, 100)]);
    // The entry, the vector's jump, INC and RETI.
    assert_eq!(levels(&waveform, "INT0")[0], (true, 4 + 3 + 1 + 4));
    assert_eq!(program.profile(&["--stimulus", "out.vcd"]), first);
}

const STIMULUS: &str = "$timescale 10 us $end
$scope module bench $end
$var wire 1 ! PD2 $end
$var real 64 % ADC0 $end
$var wire 1 & trigger $end
$upscope $end
$enddefinitions $end
#0 0! r2.5 % 0&
#1 b1 !
#2 0!";

#[test]
fn a_stimulus_has_any_timescale_and_says_which_signals_drive_nothing() {
    let program =
        Program::with_handlers(PART, "put EICRA, 1 $ put EIMSK, 1 $ sei $ spend 500", COUNT);
    program.scratch.write("in.vcd", STIMULUS.replace('\n', "\r\n"));
    let report = program.profile(&["--stimulus", "in.vcd"]);
    let same = program.profile(&["--pin", "PD2=1@160", "--pin", "PD2=0@320"]);
    assert_eq!(
        (&report["interrupts"], &report["interrupts"][0]["count"]),
        (&same["interrupts"], &2.into())
    );
    assert_eq!(report["warnings"][0]["kind"], "unused-input");
}

#[test]
fn a_damaged_stimulus_or_an_unknown_pin_is_refused() {
    let program = Program::new(PART, "nop");
    for (old, new, cause) in [
        ("PD2", "PE2", "line 3: the atmega328p has no pin `PE2`"),
        ("ADC0", "ADC12", "no analog input `ADC12`"),
        ("wire 1 !", "wire 8 !", "has 8 bits"),
        ("#2", "#0", "time goes back from 1 to 0"),
        ("#2 0!", "#2 0?", "no signal has been declared with the code `?`"),
        ("#2 0!", "what", "is damaged"),
        ("$timescale 10 us $end", "", "before any `$timescale`"),
        ("10 us", "10 years", "is damaged"),
        (STIMULUS, &STIMULUS[..60], "is damaged"),
        (STIMULUS, "", "no `$enddefinitions`"),
        (STIMULUS, "$var wire 1 ! clock $end $enddefinitions $end", "is named after a pin"),
    ] {
        program.scratch.write("in.vcd", STIMULUS.replace(old, new));
        program.run(&["--stimulus", "in.vcd"]).refuses(cause).says("in.vcd");
    }
    for (option, value, cause) in [
        ("--pin", "PC7=1", "its pins are PB0 to PB7, PC0 to PC6, PD0 to PD7"),
        ("--pin", "PB0=2", "expected a pin and 0, 1 or z"),
        ("--pin", "PB0=1@soon", "after `@`, expected cycles or a time"),
        ("--analog", "ADC0=1024", "the largest code of the atmega328p is 1023"),
        ("--analog", "ADC0=2.5", "a code or a voltage"),
        ("--vcc", "3300", "from 0.5V to 6V"),
        ("--spi", "ef40", "expected bytes as hex:"),
        ("--spi", "file:gone.bin", "gone.bin does not exist"),
        ("--i2c", "0x90=hex:00", "7 bits"),
        ("--eeprom-in", "gone.eep", "gone.eep does not exist"),
        ("--vcd", "main.elf", "the waveform would replace it"),
        ("--vcd", "nowhere/out.vcd", "its folder does not exist"),
    ] {
        program.run(&[option, value]).refuses(cause);
    }
}
