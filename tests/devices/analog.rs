//! The ADC and the comparator.

use super::{Program, assert_changes_after, number};

const PART: &str = "atmega328p";
const CONVERT: &str =
    "put ADCSRA, _BV(ADEN) | _BV(ADSC) | 2 $ 1: lds r25, ADCSRA $ sbrc r25, ADSC $ rjmp 1b";

#[test]
fn the_first_conversion_takes_25_clocks_and_the_next_13() {
    let start = "put ADCSRA, _BV(ADEN) | _BV(ADSC) | 2";
    for part in [PART, "atmega128", "attiny85"] {
        assert_changes_after(part, start, ("ADCSRA", "ADSC"), 25 * 4, &[]);
        // The second starts on an edge of the ADC's clock, 120 cycles after the first.
        assert_changes_after(
            part,
            &format!("{start} $ spend 117 $ {start}"),
            ("ADCSRA", "ADSC"),
            13 * 4,
            &[],
        );
    }
}

#[test]
fn a_result_is_the_code_given_or_the_voltage_over_the_reference() {
    for (admux, options, result) in [
        ("0x43", "--analog ADC3=700", 700),
        ("0x43", "--analog ADC2=700", 0),
        ("0x43", "--analog ADC3=2.5V", 512),
        ("0x43", "--analog ADC3=1.65V --vcc 3.3", 512),
        ("0x43", "--analog ADC3=7V", 1023),
        ("0x43", "--pin PC3=1", 1023),
        ("0x03", "--analog ADC3=1V --analog AREF=4V", 256),
        ("0xc3", "--analog ADC3=550mV", 512),
        ("0x4e", "--vcc 4.4V", 256),
        ("0x63", "--analog ADC3=700", 700 << 6),
        ("0x43", "--analog ADC3=1 --analog ADC3=2@30 --analog ADC3=3@100", 2),
    ] {
        let program =
            Program::new(PART, &format!("put ADMUX, {admux} $ {CONVERT} $ see ADCL $ see ADCH"));
        assert_eq!(
            program.shown_with(&Vec::from_iter(options.split(' '))),
            u16::to_le_bytes(result),
            "{admux} {options}"
        );
    }
    let high = Program::new(
        "atmega2560",
        &format!("put ADCSRB, _BV(MUX5) $ put ADMUX, 0x41 $ {CONVERT} $ see ADCL"),
    );
    assert_eq!(high.shown_with(&["--analog", "ADC9=99"]), [99]);
}

#[test]
fn reading_the_low_byte_holds_the_result() {
    let lines = format!(
        "{CONVERT} $ see ADCL $ put ADMUX, 1 $ {CONVERT} $ see ADCH $ {CONVERT} $ see ADCL $ see ADCH"
    );
    assert_eq!(
        Program::new(PART, &lines).shown_with(&[
            "--analog",
            "ADC0=0x102",
            "--analog",
            "ADC1=0x304"
        ]),
        [2, 1, 4, 3]
    );
}

#[test]
fn it_runs_freely_or_at_a_timers_overflow() {
    let count = |lines: &str| {
        let lines = format!("{lines} $ sei $ 1: rjmp 1b");
        let program =
            Program::with_handlers(PART, &lines, "handler ADC_vect $ sbi IO(TIFR0), TOV0 $ reti");
        number(&program.profile(&["--stop-after", "105000"])["interrupts"][0]["count"])
    };
    let automatic = "_BV(ADEN) | _BV(ADATE) | _BV(ADIE) | 4";
    assert_eq!(
        count(&format!("put ADCSRA, {automatic} | _BV(ADSC)")),
        1 + (105_000 - 25 * 16) / (13 * 16)
    );
    assert_eq!(
        count(&format!("put ADCSRB, 4 $ put ADCSRA, {automatic} $ put TCCR0B, 2")),
        105_000 / 2048
    );
}

#[test]
fn the_comparator_follows_its_inputs_and_interrupts_on_an_edge() {
    let lines = "see ACSR $ put ACSR, _BV(ACIE) | 3 $ put SMCR, 1 $ sei $ sleep $ see ACSR";
    let program = Program::with_handlers(PART, lines, "handler ANALOG_COMP_vect $ reti");
    let options = ["--analog", "AIN1=2V", "--analog", "AIN0=1V", "--analog", "AIN0=3V@5000"];
    assert_eq!(program.shown_with(&options), [0, 0x2b]);
    let began = number(&program.profile(&options)["interrupts"][0]["max_cycles_at"]);
    assert!((5000..5004).contains(&began), "{began}");
    let bandgap = Program::new(
        PART,
        "put ACSR, _BV(ACBG) $ nop $ lds r25, ACSR $ andi r25, _BV(ACO) $ show r25",
    );
    assert_eq!(
        ["AIN1=1V", "AIN1=1.2V"].map(|it| bandgap.shown_with(&["--analog", it])[0]),
        [0x20, 0]
    );
}
