//! How firmware for other simulators prints and ends, and what happens at the model's edge.

use super::{Program, number};
use crate::support::Scratch;

fn avrtest(call: u8) -> String {
    format!("cpse r{call}, r{call} $ .word 0xffff")
}

#[test]
fn avrtest_calls_read_print_and_exit_in_no_cycles() {
    let [stderr, read, stdout, exit, abort] = [24, 28, 29, 30, 31].map(avrtest);
    let lines = format!("{read} $ {stdout} $ {read} $ {stderr} $ {read} $ {exit}");
    let program = Program::new("atmega128", &lines);
    let outcome = program.feed(&[], b"o#").expect(255).says("#");
    assert_eq!(outcome.stdout, "o");

    let cycles = |lines: &str| {
        let report = Program::new("atmega128", lines).profile(&[]);
        (number(&report["cycles"]), number(&report["instructions"]))
    };
    assert_eq!(cycles(&format!("{stdout} $ {stdout} $ {}", avrtest(5))), cycles(""));
    Program::new("atmega128", &abort).run(&[]).expect(125).says("abort()");
}

#[test]
fn simavr_firmware_names_its_part_clock_console_and_command_register() {
    let scratch = Scratch::new();
    for (command, status) in [(4, 0), (5, 1), (1, 9)] {
        let flags =
            ["-mmcu=atmega1284p", "-idirafter/usr/include", &format!("-DCOMMAND={command}")];
        let elf = scratch.build("devices/simavr.c", &flags);
        scratch.tool("avr-objcopy", &["-R", ".note.gnu.avr.deviceinfo", &elf]);
        let outcome = scratch.avrprof(&["profile", &elf, "--format", "json"]).expect(status);
        assert_eq!(outcome.stderr, "one\ntwo\nthree\n\n");
        assert_eq!(outcome.json()["mcu"], "atmega1284p");
        assert_eq!(outcome.json()["frequency"], 8_000_000);
    }
}

#[test]
fn what_is_not_modelled_gives_one_warning_with_its_place() {
    let lines = "nop $ put SPCR, 1 $ see SPSR $ see TWCR $ put ADMUX, 1 $ put ADMUX, 2 $ spm $ spm";
    for part in ["atmega128", "atmega2560"] {
        let outcome = Program::new(part, lines).run(&[]).expect(0).says("(at main+0x4)");
        for name in ["SPI", "TWI", "ADC", "SPM"] {
            assert_eq!(outcome.stderr.matches(name).count(), 1, "{outcome}");
        }
    }
}

#[test]
fn polling_it_for_ever_is_a_fault() {
    let ticking = "put TCCR0B, 1 $ put TIMSK0, 1 $ sei";
    let count = "handler TIMER0_OVF_vect $ push r20 $ in r0, IO(SREG) $ lds r20, 0x200 $ inc r20
        sts 0x200, r20 $ out IO(SREG), r0 $ pop r20 $ reti
        handler ready $ lds r24, TWCR $ andi r24, _BV(TWINT) $ ret";
    let run = |lines: &str| Program::with_handlers("atmega328p", lines, count).run(&[]);
    let spi = "1: in r24, IO(SPSR) $ sbrs r24, SPIF $ rjmp 1b";
    run(spi).expect(125).says("polls SPI for ever").says("main");
    run(&format!("{ticking} $ {spi}")).expect(125).says("polls SPI for ever");
    run("1: rcall ready $ breq 1b").expect(125).says("polls TWI for ever");

    // Loops that give up, by a count in memory or by the clock, are left to do so.
    run("1: in r0, IO(SPSR) $ lds r24, 0x200 $ lds r25, 0x201 $ adiw r24, 1
        sts 0x200, r24 $ sts 0x201, r25 $ breq 2f $ clr r24 $ clr r25 $ rjmp 1b $ 2:")
    .expect(0);
    run("put TCCR0B, 5 $ put TIMSK0, 1 $ sei $ 1: in r2, IO(SPSR) $ lds r24, 0x200 $ sbrs r24, 1 $ rjmp 1b")
        .expect(0);
}
