//! Pins, the ADC, SPI and TWI on AVRxt, at the addresses of the datasheets.

use super::modern::run_with;

const MEGA_0: &str = "atmega4809";
const DB: &str = "avr128db48";
/// `await` polls until a bit is set.
const AWAIT: &str =
    ".macro await register, bit $ 9: lds r25, \\register $ sbrs r25, \\bit $ rjmp 9b $ .endm";

#[track_caller]
fn shown(part: &str, lines: &str, handlers: &str, options: &str) -> Vec<u8> {
    let (shown, outcome) = run_with(part, &format!("{AWAIT} $ {lines}"), handlers, b"", options);
    assert!(!outcome.expect(0).stderr.contains("warning"), "{part}: {lines}");
    shown
}

#[test]
fn a_pin_has_a_pull_up_and_interrupts_on_its_edge() {
    // PIN2CTRL of PORTA asks for the pull-up and the falling edge.
    let lines = "put 0x412, 0x0b $ nop $ see 0x408 $ sei $ spend 600 $ show r20 $ see 0x408";
    let handler = "handler __vector_6 $ inc r20 $ put 0x409, 4 $ reti";
    assert_eq!(
        shown(MEGA_0, lines, handler, "--pin PA2=0@100 --pin PA2=z@200 --pin PA2=0@300"),
        [4, 2, 0]
    );
}

#[test]
fn the_adc_converts_and_adds_up_its_samples() {
    let convert =
        "put 0x606, 3 $ put 0x600, 1 $ put 0x608, 1 $ await 0x60b, 0 $ see 0x610 $ see 0x611";
    assert_eq!(
        shown(MEGA_0, &format!("put 0x602, 0x10 $ {convert}"), "", "--analog AIN3=2.5V"),
        512_u16.to_le_bytes()
    );
    assert_eq!(
        shown(MEGA_0, &format!("put 0x601, 2 $ {convert}"), "", "--analog ADC3=300"),
        1200_u16.to_le_bytes()
    );
    // VREF selects 2.048 V, and the result has 12 bits.
    let convert = "put 0xb0, 1 $ put 0x608, 3 $ put 0x600, 1 $ put 0x60a, 1 $ await 0x60d, 0 $ see 0x610 $ see 0x611";
    assert_eq!(shown(DB, convert, "", "--analog ADC3=0.512V"), 1024_u16.to_le_bytes());
}

#[test]
fn spi_exchanges_bytes_with_and_without_its_buffers() {
    for (part, base) in [(MEGA_0, 0x8c0), (DB, 0x940)] {
        let (flags, data) = (base + 3, base + 4);
        let receive = format!("await {flags}, 7 $ see {data}");
        let plain =
            format!("put {base}, 0x21 $ put {data}, 0 $ {receive} $ put {data}, 0 $ {receive}");
        let buffered = format!(
            "put {base}+1, 0x80 $ put {base}, 0x21 $ put {data}, 0 $ put {data}, 0 $ {receive} $ {receive}"
        );
        for lines in [plain, buffered] {
            assert_eq!(shown(part, &lines, "", "--spi hex:ef"), [0xef, 0xff]);
        }
    }
}

#[test]
fn twi_reads_a_register_and_tells_of_an_address_that_nobody_answers() {
    for (part, base) in [(MEGA_0, 0x8a0), (DB, 0x900)] {
        let [enable, command, status, address, data] = [3, 4, 5, 7, 8].map(|offset| base + offset);
        let lines = format!(
            "put {enable}, 1 $ put {status}, 1 $ put {address}, 0x90 $ await {status}, 6 $ see {status}
            put {data}, 1 $ await {status}, 6 $ put {address}, 0x91 $ await {status}, 7 $ see {data}
            put {command}, 2 $ await {status}, 7 $ see {data} $ put {command}, 7 $ spend 50 $ see {status}
            put {address}, 0x20 $ await {status}, 6 $ see {status}"
        );
        assert_eq!(
            shown(part, &lines, "", "--i2c 0x48=hex:123456"),
            [0x62, 0x34, 0x56, 0x01, 0x72]
        );
    }
}
