//! Devices of the user's own, attached through the library.

use std::sync::{Arc, Mutex};

use avrprof::{Firmware, I2cDevice, PinDevice, Pins, SpiDevice};

use crate::examples::example;
use crate::support::Scratch;

/// It counts the step pulses, keeps the last four bytes of SPI, and closes a limit switch.
#[derive(Default)]
struct Axis {
    steps: u32,
    display: u32,
    switch: &'static str,
}

impl PinDevice for Axis {
    fn changed(&mut self, is_high: bool, cycle: u64, pins: &mut Pins) {
        self.steps += u32::from(is_high);
        if self.steps == 80 {
            pins.drive(self.switch, false, cycle + 100);
        }
    }
}

impl SpiDevice for Axis {
    fn transfer(&mut self, byte: u8) -> u8 {
        self.display = self.display << 8 | u32::from(byte);
        0
    }
}

#[test]
fn a_device_watches_a_pin_and_spi_and_answers_on_another_pin() {
    let scratch = example("stepper");
    let firmware = Firmware::load(scratch.path("stepper.elf")).unwrap();
    let run = |axis: &Arc<Mutex<Axis>>| {
        let program = firmware
            .program()
            .input(scratch.path("moves.txt"))
            .input_line_after("> ")
            .analog("ADC0=100");
        program
            .pin_device("PB1", axis.clone())
            .spi_device(axis.clone())
            .stop_on("um")
            .max_cycles(10_000_000)
            .run()
    };
    let axis = Arc::new(Mutex::new(Axis { switch: "PD2", ..Axis::default() }));
    let report = run(&axis).unwrap();
    assert_eq!(report.output(), b"> limit at 1000 um");
    let Axis { steps, display, .. } = *axis.lock().unwrap();
    // The move may end before the last step is shown.
    assert!(steps == 80 && [987, 1000].contains(&display), "{steps} {display}");
    assert_eq!(
        ["TIMER1_COMPA", "INT0_vect"].map(|it| report.interrupt(it).unwrap().count),
        [80, 1]
    );
    assert_eq!(report.task("main").unwrap().cycles, report.cycles);
    assert!(report.interrupts_off() > Some(100) && report.memory().unwrap().heap_bytes == 0);

    let miswired = Arc::new(Mutex::new(Axis { switch: "PE2", ..Axis::default() }));
    assert!(run(&miswired).unwrap_err().to_string().contains("has no pin `PE2`"));
}

/// Each read gives one more than the last byte that was written or read.
struct Counter(u8);

impl I2cDevice for Counter {
    fn write(&mut self, byte: u8) -> bool {
        self.0 = byte;
        true
    }

    fn read(&mut self) -> u8 {
        self.0 += 1;
        self.0
    }
}

#[test]
fn a_device_answers_on_twi() {
    let scratch = Scratch::new();
    let firmware =
        Firmware::load(scratch.path(&scratch.build("board/values.c", &["-mmcu=atmega328p"])))
            .unwrap();
    let program =
        firmware.program().max_cycles(1_000_000).i2c_device(0x48, Arc::new(Mutex::new(Counter(0))));
    assert_eq!(program.clone().run().unwrap().output(), b"255 255 255 255 2 3 0 0 ");
    assert!(program.i2c("0x48=hex:00").run().unwrap_err().to_string().contains("no free address"));
}
