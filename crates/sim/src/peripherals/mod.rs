//! The peripherals, a file for each. `docs/extending.md` shows how to add one.
//!
//! Those of the ATmega and the ATtiny are `classic`, and those of AVRxm and AVRxt are `modern`. The
//! others serve every part.

mod classic;
mod counting;
mod modern;
mod reset_status;
mod simavr;
mod unmodelled;
mod usart;

use std::any::Any;

use avrprof_parts::io::Model;
pub use modern::{Interrupt, InterruptController};
use reset_status::ResetStatus;
use simavr::{Command, Console};
use unmodelled::Unmodelled;
pub use usart::Usart;

use crate::config::Config;
use crate::peripheral::Peripheral;

/// Makes the peripherals of a machine. They are reset in the order of the part's table, where the
/// reset status comes first, since the watchdog starts from its flags.
pub fn of(config: &Config) -> Vec<Box<dyn Peripheral>> {
    fn boxed(peripheral: impl Peripheral) -> Box<dyn Peripheral> {
        Box::new(peripheral)
    }
    let (part, mut usarts) = (config.part, 0..);
    let generation = part.io.generation;
    let units = part.io.units.iter().filter_map(|unit| {
        Some(match &unit.model {
            Model::ResetStatus(spec) => boxed(ResetStatus::new(spec)),
            Model::Usart(spec) => boxed(Usart::new(spec, usarts.next()?)),
            Model::Watchdog(spec) => boxed(classic::Watchdog::new(spec, generation)),
            Model::Eeprom(spec) => boxed(classic::Eeprom::new(spec)),
            Model::Timer(spec) => boxed(classic::Timer::new(spec)),
            Model::Port(spec) => boxed(classic::Port::new(spec, generation)),
            Model::InterruptController(spec) => boxed(InterruptController(*spec)),
            Model::Clock(spec) => boxed(modern::ClockControl(spec)),
            Model::WindowWatchdog(spec) => boxed(modern::Watchdog::new(spec)),
            Model::Nvm(spec) => boxed(modern::Nvm::new(spec, part.mapped_eeprom.as_ref()?)),
            Model::Timers(spec) => boxed(modern::Timers::new(spec)),
            Model::Ports(spec) => boxed(modern::Ports(spec)),
            Model::SignatureRow(row) => {
                boxed(modern::SignatureRow { row, signature: part.signature })
            }
            Model::Unmodelled { description, registers } => {
                boxed(Unmodelled { description, registers })
            }
            Model::Storage => return None,
        })
    });
    let console = config.console.map(|address| boxed(Console::new(address)));
    units.chain(console).chain(config.command.map(|address| boxed(Command(address)))).collect()
}

pub fn is_watchdog(peripheral: &dyn Any) -> bool {
    peripheral.is::<classic::Watchdog>() || peripheral.is::<modern::Watchdog>()
}
