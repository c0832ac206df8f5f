//! The peripherals, a file for each. `docs/extending.md` shows how to add one.

mod counter;
mod eeprom;
mod port;
mod reset_status;
mod simavr;
mod timer;
mod unmodelled;
mod usart;
mod watchdog;

pub use eeprom::Eeprom;
use port::Port;
use reset_status::ResetStatus;
use simavr::{Command, Console};
use timer::Timer;
use unmodelled::Unmodelled;
pub use usart::Usart;
pub use watchdog::Watchdog;

use crate::config::Config;
use crate::peripheral::Peripheral;

/// Makes the peripherals of a machine. They are reset in this order.
pub fn of(config: &Config) -> Vec<Box<dyn Peripheral>> {
    fn boxed(peripheral: impl Peripheral) -> Box<dyn Peripheral> {
        Box::new(peripheral)
    }
    let io = &config.part.io;
    // The watchdog starts from the flags that the reset status has just set.
    let mut all = vec![boxed(ResetStatus::new(io.reset_status)), boxed(Watchdog::new(io))];
    all.push(boxed(Eeprom::new(config)));
    all.extend(io.usarts.iter().zip(0..).map(|(spec, number)| boxed(Usart::new(spec, number))));
    all.extend(io.timers.iter().map(|spec| boxed(Timer::new(io, spec))));
    all.extend(io.ports.iter().map(|&registers| boxed(Port::new(registers, io.generation))));
    all.extend(io.unmodelled.iter().map(|(name, registers)| boxed(Unmodelled { name, registers })));
    all.extend(config.console.map(|address| boxed(Console::new(address))));
    all.extend(config.command.map(|address| boxed(Command(address))));
    all
}
