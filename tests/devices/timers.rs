use super::{PARTS, Program, number};

#[test]
fn the_readings_from_a_real_atmega328p_come_out() {
    for (lines, reading) in [
        ("out IO(TCCR0B), r16 $ out IO(TCNT0), r1 $ in r24, IO(TCNT0) $ show r24", 0),
        ("sts TCCR2B, r16 $ see TCNT2", 1),
        ("sts TCCR2B, r16 $ nop $ see TCNT2", 2),
        ("sts TCCR2B, r16 $ sts TCCR2B, r1 $ nop $ nop $ see TCNT2", 2),
        ("sts TCCR2B, r16 $ spend 9 $ sts TCNT2, r1 $ nop $ see TCNT2", 2),
    ] {
        let program = Program::new("atmega328p", &format!("ldi r16, 1 $ {lines}"));
        assert_eq!(program.shown(), [reading], "{lines}");
    }
}

/// Each timer's number, the register that selects its clock, and whether its prescaler is finer.
fn timers(part: &str) -> Vec<(u8, String, bool)> {
    let count = match part {
        "atmega328p" => 3,
        "atmega2560" => 6,
        _ => 4,
    };
    let older = part == "atmega128";
    let timer = |n: u8| {
        let control = format!("TCCR{n}{}", if older && matches!(n, 0 | 2) { "" } else { "B" });
        (n, control, n == if older { 0 } else { 2 })
    };
    (0..count).map(timer).collect()
}

#[test]
fn every_timer_divides_as_its_prescaler_says() {
    for part in PARTS {
        let (mut lines, mut expected) = (String::new(), Vec::new());
        for (n, control, is_finer) in timers(part) {
            let dividers: &[u32] =
                if is_finer { &[1, 8, 32, 64, 128, 256, 1024] } else { &[1, 8, 64, 256, 1024] };
            for (select, divider) in (1..).zip(dividers) {
                // The timer runs for 24 periods of its clock, whatever the prescaler's phase.
                let turns = (24 * divider - 4) / 4;
                lines += &format!(
                    "sts TCNT{n}, r1 $ put {control}, {select}
                     ldi r26, lo8({turns}) $ ldi r27, hi8({turns}) $ 1: sbiw r26, 1 $ brne 1b
                     nop $ sts {control}, r1 $ see TCNT{n}\n"
                );
                expected.push(24);
            }
        }
        assert_eq!(Program::new(part, &lines).shown(), expected, "{part}");
    }
}

#[test]
fn every_timer_interrupt_reaches_its_own_vector() {
    for part in PARTS {
        let (mut lines, mut handlers, mut count) = ("sei\n".to_owned(), String::new(), 0);
        for (n, control, _) in timers(part) {
            let (older, is_wide) = (part == "atmega128", n != 0 && n != 2);
            let units: &[&str] = match (is_wide, older || part == "atmega2560") {
                (true, true) => &["A", "B", "C"],
                (false, _) if older => &[""],
                _ => &["A", "B"],
            };
            let compare =
                units.iter().map(|unit| (format!("OCIE{n}{unit}"), format!("COMP{unit}"), 1));
            let overflow = (format!("TOIE{n}"), "OVF".to_owned(), 1);
            let capture =
                (format!("{}ICIE{n}", if older { "T" } else { "" }), "CAPT".to_owned(), 0x19);
            for (enable, vector, clock) in
                compare.chain([overflow]).chain(is_wide.then_some(capture))
            {
                let mask = match older {
                    true if n == 3 || enable == "OCIE1C" => "ETIMSK".to_owned(),
                    true => "TIMSK".to_owned(),
                    false => format!("TIMSK{n}"),
                };
                lines += &format!(
                    "clt $ put {mask}, _BV({enable}) $ put {control}, {clock} $ 1: brtc 1b\n"
                );
                handlers += &format!(
                    "handler TIMER{n}_{vector}_vect $ sts {mask}, r1 $ sts {control}, r1
                     ldi r24, {count} $ show r24 $ set $ reti\n"
                );
                count += 1;
            }
        }
        let shown = Program::with_handlers(part, &lines, &handlers).shown();
        assert_eq!(shown, Vec::from_iter(0..count), "{part}");
    }
}

#[test]
fn the_prescaler_runs_freely_until_it_is_reset() {
    // The write to GTCCR lands at 0, the clock starts at 6, and the reads see 7, 9, 15 and 17.
    let lines = "put GTCCR, _BV(PSRSYNC) $ spend 3 $ put TCCR0B, 2
        see TCNT0 $ see TCNT0 $ spend 4 $ see TCNT0 $ see TCNT0
        put GTCCR, _BV(TSM) | _BV(PSRSYNC) $ spend 50 $ see TCNT0
        sts GTCCR, r1 $ spend 6 $ see TCNT0 $ see TCNT0";
    assert_eq!(Program::new("atmega328p", lines).shown(), [0, 1, 1, 2, 2, 2, 3]);
}

/// TCNT0 in each of eight cycles in a row, and then the same for TIFR0.
fn counts_and_flags(setup: &str, control: &str) -> (Vec<u8>, Vec<u8>) {
    let watch = |register: &str| {
        format!(
            "sts TCCR0B, r1 $ sts TCCR0A, r1 $ put OCR0B, 100 $ {setup} $ put TIFR0, 7
             put TCCR0B, {control} $ .rept 8 $ in r24, IO({register}) $ show r24 $ .endr"
        )
    };
    let shown = |register| Program::new("atmega328p", &watch(register)).shown();
    (shown("TCNT0"), shown("TIFR0"))
}

#[test]
fn overflow_comes_with_the_wrap_and_a_match_one_clock_late() {
    let (counts, flags) = counts_and_flags("put OCR0A, 1 $ put TCNT0, 253", "1");
    assert_eq!(counts, [253, 254, 255, 0, 1, 2, 3, 4]);
    assert_eq!(flags, [0, 0, 0, 1, 1, 3, 3, 3]);
}

#[test]
fn a_write_to_the_count_blocks_the_next_match() {
    assert_eq!(counts_and_flags("put OCR0A, 9 $ put TCNT0, 9", "1").1, [0; 8]);
}

#[test]
fn clear_on_compare_never_overflows() {
    let (counts, flags) = counts_and_flags("put OCR0A, 2 $ put TCCR0A, _BV(WGM01)", "1");
    assert_eq!(counts, [0, 1, 2, 0, 1, 2, 0, 1]);
    assert_eq!(flags, [0, 0, 0, 2, 2, 2, 2, 2]);
}

#[test]
fn pwm_takes_a_new_top_only_at_the_old_one() {
    let fast = counts_and_flags("put OCR0A, 3 $ put TCCR0A, 3 $ put TCCR0B, 8 $ put OCR0A, 1", "9");
    assert_eq!(fast, (vec![0, 1, 2, 3, 0, 1, 0, 1], vec![0, 0, 0, 0, 3, 3, 3, 3]));
    let phase_correct = counts_and_flags("put OCR0A, 3 $ put TCCR0A, 1", "9");
    assert_eq!(phase_correct, (vec![0, 1, 2, 3, 2, 1, 0, 1], vec![0, 0, 0, 0, 2, 2, 3, 3]));
}

#[test]
fn each_mode_of_a_wide_timer_has_its_period() {
    let (ocr, icr) = (300, 400);
    let periods = [
        65_536,
        510,
        1022,
        2046,
        ocr + 1,
        256,
        512,
        1024,
        2 * icr,
        2 * ocr,
        2 * icr,
        2 * ocr,
        icr + 1,
        65_536,
        icr + 1,
        ocr + 1,
    ];
    let mut lines = "put OCR1AH, 1 $ put OCR1AL, 44 $ put ICR1H, 1 $ put ICR1L, 144
        put TIMSK1, _BV(OCIE1B) $ put SMCR, _BV(SE) $ sei\n"
        .to_owned();
    let mut measured = Vec::new();
    for (mode, period) in periods.into_iter().enumerate() {
        // Timer3 counts cycles between two matches at zero.
        lines += &format!(
            "put TCCR3B, 1 $ sts TCCR1B, r1 $ sts TCNT1H, r1 $ sts TCNT1L, r1
             put TCCR1A, {} $ put TCCR1B, {} $ sleep
             sleep $ lds r2, TCNT3L $ lds r3, TCNT3H $ sleep $ lds r4, TCNT3L $ lds r5, TCNT3H
             sub r4, r2 $ sbc r5, r3 $ show r4 $ show r5\n",
            mode & 3,
            mode >> 2 << 3 | 1
        );
        measured.extend((period as u16).to_le_bytes());
    }
    let program = Program::with_handlers("atmega2560", &lines, "handler TIMER1_COMPB_vect $ reti");
    assert_eq!(program.shown(), measured);
}

#[test]
fn wide_registers_share_one_temporary_byte() {
    let lines = "put OCR1AH, 0x12 $ put TCNT1L, 0x34 $ see TCNT1L $ see TCNT1H $ see OCR1AH
        put OCR1AL, 0x56 $ see OCR1AH
        put TCNT1H, 0 $ put TCNT1L, 0xfe $ put TCCR1B, 1 $ see TCNT1L $ spend 9 $ see TCNT1H";
    for part in PARTS {
        assert_eq!(Program::new(part, lines).shown(), [0x34, 0x12, 0, 0x12, 0xff, 0], "{part}");
    }
}

#[test]
fn sbi_clears_one_flag_and_on_the_atmega128_all_that_are_set() {
    let newer = "put TCCR0B, 1 $ spend 300 $ sts TCCR0B, r1
        cbi IO(TIFR0), TOV0 $ see TIFR0 $ sbi IO(TIFR0), OCF0A $ see TIFR0";
    assert_eq!(Program::new("atmega328p", newer).shown(), [7, 5]);
    let older = "sts UDR0, r1 $ see UCSR0A $ sbi IO(UCSR0A), U2X0 $ see UCSR0A";
    assert_eq!(Program::new("atmega128", older).shown(), [0, 0x60, 0x22]);
}

#[test]
fn a_watch_crystal_wakes_the_chip_from_power_save_each_second() {
    let lines = "put ASSR, _BV(AS2) $ put TCCR2B, 5 $ put TIMSK2, _BV(TOIE2) $ put TCCR1B, 1
        put SMCR, _BV(SE) | _BV(SM0) | _BV(SM1) $ sei $ sleep $ sleep $ sleep $ see TIFR1";
    let program = Program::with_handlers("atmega328p", lines, "handler TIMER2_OVF_vect $ reti");
    let report = program.profile(&["-f", "1MHz"]);
    let cycles = number(&report["cycles"]);
    assert!((3_000_000..3_000_100).contains(&cycles), "{cycles}");
    // Timer1 stood still meanwhile, and so never overflowed.
    assert_eq!(program.shown()[0] & 1, 0);
}

#[test]
fn a_compare_value_is_cut_to_the_width_of_a_fixed_top() {
    for (mode, high) in [(0, 0xff), (1, 0), (2, 1), (3, 3), (5, 0), (6, 1), (7, 3), (14, 0xff)] {
        let lines = format!(
            "put TCCR1A, {} $ put TCCR1B, {} $ put OCR1BH, 0xff $ put OCR1BL, 7
             see OCR1BL $ see OCR1BH $ sts TCCR1A, r1 $ sts TCCR1B, r1 $ see OCR1BH",
            mode & 3,
            mode >> 2 << 3
        );
        assert_eq!(Program::new("atmega2560", &lines).shown(), [7, high, high], "mode {mode}");
    }
}

#[test]
fn the_timers_of_the_attinys_count_and_interrupt() {
    // The ATtiny85's Timer1 clears at OCR1C, and divides by any power of two.
    let lines = "put OCR1C, 9 $ put TCCR1, _BV(CTC1) + 2 $ spend 23 $ see TCNT1 $ put TCCR1, 1 $ put TIMSK, _BV(TOIE1) $ sei $ spend 300";
    let handler = "handler TIM1_OVF_vect $ ldi r20, 7 $ show r20 $ reti";
    assert_eq!(Program::with_handlers("attiny85", lines, handler).shown(), [2, 7]);
    let lines = "ldi r20, 1 $ out TCCR0B, r20 $ spend 300 $ in r20, TCNT0L $ in r21, TCNT0H $ .word 0xc002, 0xfffc, 0x2e04, 0xc002, 0xfffc, 0x2e05";
    assert_eq!(Program::new("attiny10", lines).shown(), 300u16.to_le_bytes());
}
