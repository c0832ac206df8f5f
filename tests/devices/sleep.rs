//! What wakes the chip from which sleep mode.

use super::{Program, number};

const MODES: [(&str, u8); 6] =
    [("idle", 0), ("adc", 1), ("down", 2), ("save", 3), ("standby", 6), ("extended", 7)];

/// The modes from which the interrupt that `setup` arranges wakes the chip.
fn waking_modes(part: &str, setup: &str, vector: &str) -> Vec<&'static str> {
    let wakes = |&(_, mode): &(&str, u8)| {
        let select = match part {
            "atmega128" => format!("put MCUCR, _BV(SE) | {}", (mode & 3) << 3 | mode & 4),
            _ => format!("put SMCR, _BV(SE) | {}", mode << 1),
        };
        let lines = format!("{select} $ {setup} $ sei $ sleep");
        let handler = format!("handler {vector} $ show r1 $ ret");
        Program::with_handlers(part, &lines, &handler).shown() == [0]
    };
    MODES.into_iter().filter(wakes).map(|(name, _)| name).collect()
}

#[test]
fn the_asynchronous_timer_never_wakes_the_chip_from_power_down() {
    let timer2 = "put TCCR2B, 2 $ put TIMSK2, _BV(TOIE2)";
    let modes = |setup: &str| waking_modes("atmega328p", setup, "TIMER2_OVF_vect");
    assert_eq!(modes(timer2), ["idle", "save", "extended"]);
    assert_eq!(
        modes(&format!("put ASSR, _BV(AS2) $ {timer2}")),
        ["idle", "adc", "save", "extended"]
    );

    let timer0 = "put TCCR0, 2 $ put TIMSK, _BV(TOIE0)";
    let modes = |setup: &str| waking_modes("atmega128", setup, "TIMER0_OVF_vect");
    assert_eq!(modes(timer0), ["idle"]);
    assert_eq!(
        modes(&format!("put ASSR, _BV(AS0) $ {timer0}")),
        ["idle", "adc", "save", "extended"]
    );
}

#[test]
fn the_eeprom_wakes_it_only_from_the_lightest_modes_and_the_watchdog_from_all() {
    let write = "sbi IO(EECR), EEMPE $ sbi IO(EECR), EEPE";
    for before in [write, ""] {
        let setup = format!("{before} $ sbi IO(EECR), EERIE");
        assert_eq!(waking_modes("atmega328p", &setup, "EE_READY_vect"), ["idle", "adc"]);
    }
    assert_eq!(waking_modes("atmega328p", "put WDTCSR, _BV(WDIE)", "WDT_vect").len(), MODES.len());
}

#[test]
fn power_down_stops_the_watch_crystal() {
    let lines = "put ASSR, _BV(AS2) $ put TCCR2B, 2 $ put WDTCSR, _BV(WDIE)
        put SMCR, _BV(SE) | _BV(SM1) $ sei $ sleep $ see TCNT2
        put SMCR, _BV(SE) | _BV(SM1) | _BV(SM0) $ sleep $ see TCNT2";
    // In the watchdog's 16 ms, the crystal makes 524 periods and the timer 65 steps.
    assert_eq!(
        Program::with_handlers("atmega328p", lines, "handler WDT_vect $ reti").shown(),
        [0, 65]
    );
}

#[test]
fn sleep_with_interrupts_off_waits_for_the_watchdog() {
    let program = |enable: &str| {
        let lines = format!(
            "in r24, IO(MCUSR) $ clr r25 $ sbrc r24, WDRF $ ret
             put WDTCSR, _BV(WDE) $ {enable} $ sleep $ ret"
        );
        Program::new("atmega328p", &lines)
    };
    for enable in ["put SMCR, _BV(SE)", "put SMCR, _BV(SE) | _BV(SM1)"] {
        // The status is MCUSR: the power-on flag, and the watchdog's.
        let Program { scratch, elf } = program(enable);
        let outcome = scratch.avrprof(&["profile", &elf, "--format", "json"]).expect(9);
        assert!((255_990..256_000).contains(&number(&outcome.json()["sleep_cycles"])));
    }
    assert_eq!(program("").profile(&[])["stop"]["reason"], "sleep");
}

#[test]
fn sleep_that_is_not_enabled_does_nothing_and_warns_once() {
    let outcome = Program::new("atmega328p", "sei $ sleep $ sleep $ show r1").run(&[]).expect(0);
    assert_eq!((&*outcome.stdout, outcome.stderr.matches("simavr would sleep").count()), ("\0", 1));
    // With interrupts off it is the way to end a run.
    assert!(!Program::new("atmega328p", "").run(&[]).expect(0).stderr.contains("warning"));
}
