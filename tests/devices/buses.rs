//! SPI and TWI.

use super::{Program, assert_changes_after};
use crate::support::{Scratch, project_path};

const PART: &str = "atmega328p";

#[test]
fn a_byte_of_spi_takes_eight_of_its_clocks() {
    for (rate, doubled, divisor) in
        [(0, 1, 2), (0, 0, 4), (1, 1, 8), (1, 0, 16), (2, 0, 64), (3, 0, 128)]
    {
        let lines =
            format!("put SPSR, {doubled} $ put SPCR, _BV(SPE) | _BV(MSTR) | {rate} $ put SPDR, 0");
        assert_changes_after(PART, &lines, ("SPSR", "SPIF"), 8 * divisor, &[]);
    }
}

#[test]
fn spi_receives_its_bytes_and_clears_its_flags_as_the_datasheet_says() {
    let transfer = "put SPDR, 0 $ spend 40 $ see SPSR $ see SPDR";
    let lines = format!(
        "put SPCR, _BV(SPE) | _BV(MSTR) $ {transfer} $ see SPSR $ put SPDR, 0 $ {transfer} $ {transfer}"
    );
    for part in [PART, "atmega128"] {
        let program = Program::new(part, &lines);
        program.scratch.write("answers", [0xef, 0x40]);
        for answers in ["hex:ef40", "file:answers"] {
            assert_eq!(
                program.shown_with(&["--spi", answers]),
                [0x80, 0xef, 0, 0xc0, 0x40, 0x80, 0xff]
            );
        }
    }
}

/// `step` starts a step of TWI, waits for it, and shows its status.
const STEP: &str = ".macro step bits=0 $ put TWCR, (_BV(TWINT)|_BV(TWEN)|\\bits) $ 9: lds r25, TWCR $ sbrs r25, TWINT $ rjmp 9b
    lds r25, TWSR $ andi r25, 0xf8 $ show r25 $ .endm";

#[test]
fn twi_gives_the_status_codes_of_avr_libc() {
    let lines = format!(
        "{STEP} $ step _BV(TWSTA) $ put TWDR, 0x90 $ step $ put TWDR, 1 $ step $ put TWDR, 0x77 $ step
        step _BV(TWSTA) $ put TWDR, 0x90 $ step $ put TWDR, 0 $ step
        step _BV(TWSTA) $ put TWDR, 0x91 $ step $ step _BV(TWEA) $ see TWDR $ step $ see TWDR
        step _BV(TWSTA) $ put TWDR, 0x20 $ step $ step _BV(TWSTA) $ put TWDR, 0x21 $ step"
    );
    let (written, selected) = ([0x08, 0x18, 0x28, 0x28], [0x10, 0x18, 0x28]);
    let (read, unanswered) = ([0x10, 0x40, 0x50, 0x12, 0x58, 0x77], [0x10, 0x20, 0x10, 0x48]);
    for part in [PART, "atmega128"] {
        let shown = Program::new(part, &lines).shown_with(&["--i2c", "0x48=hex:1234"]);
        assert_eq!(shown, [&written[..], &selected, &read, &unanswered].concat());
    }
}

#[test]
fn a_byte_of_twi_takes_nine_bits() {
    for (rate, prescaler, bit) in [(72, 0, 16 + 2 * 72), (3, 2, 16 + 2 * 3 * 16)] {
        let lines = format!(
            "{STEP} $ put TWBR, {rate} $ put TWSR, {prescaler} $ step _BV(TWSTA) $ put TWCR, _BV(TWINT) | _BV(TWEN)"
        );
        assert_changes_after(PART, &lines, ("TWCR", "TWINT"), 9 * bit, &[]);
    }
}

#[test]
fn simavr_gets_the_same_values_from_spi_twi_and_the_adc() {
    let scratch = Scratch::new();
    let elf = scratch.build("board/values.c", &["-mmcu=atmega328p"]);
    let board = project_path("tests/programs/board/simavr.c");
    scratch.tool(
        "cc",
        &[
            "-Wall",
            "-Wextra",
            "-Werror",
            board.to_str().unwrap(),
            "-lsimavr",
            "-lelf",
            "-o",
            "board",
        ],
    );
    scratch.tool("./board", &[&elf, "theirs"]);
    let options = "--spi hex:ef4018 --i2c 0x48=hex:123456 --analog ADC0=100mV --analog ADC5=1234mV --max-cycles 1M";
    let ours = scratch
        .avrprof(&[vec!["run", &elf], options.split(' ').collect()].concat())
        .expect(0)
        .stdout;
    assert_eq!(ours, "239 64 24 255 52 86 20 252 ");
    assert_eq!(scratch.read("theirs"), ours);
}
