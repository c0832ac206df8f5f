//! The peripherals, a file for each. `docs/extending.md` shows how to add one.
//!
//! Those of the ATmega and the ATtiny are `classic`, and those of AVRxm and AVRxt are `modern`. The
//! others serve every part.

mod classic;
mod counting;
mod modern;
mod reset_status;
mod simavr;
mod spi;
mod surroundings;
mod unmodelled;
mod usart;
mod voltages;

use std::any::Any;

use avrprof_parts::Bit;
use avrprof_parts::io::Model;
pub use classic::{LONGEST_EEPROM_STALL, PageWrite, SelfProgramming};
pub use modern::{Interrupt, InterruptController};
use reset_status::ResetStatus;
use simavr::{Command, Console};
use spi::Spi;
use surroundings::Surroundings;
use unmodelled::Unmodelled;
pub use usart::Usart;

use crate::config::Config;
use crate::peripheral::Peripheral;

/// Makes the peripherals of a machine, each with its bit in the power reduction register. They are
/// reset in the order of the part's table, where the reset status comes first, since the watchdog
/// starts from its flags.
pub fn of(config: &Config) -> Vec<(Box<dyn Peripheral>, Option<Bit>)> {
    fn boxed(peripheral: impl Peripheral) -> Box<dyn Peripheral> {
        Box::new(peripheral)
    }
    let (part, mut usarts) = (config.part, 0..);
    let generation = part.io.generation;
    let units = part.io.units.iter().filter_map(|unit| {
        let peripheral = match &unit.model {
            Model::ResetStatus(spec) => boxed(ResetStatus::new(spec)),
            Model::Usart(spec) => boxed(Usart::new(spec, usarts.next()?)),
            Model::Spi(spec) => boxed(Spi::new(spec)),
            Model::Watchdog(spec) => boxed(classic::Watchdog::new(spec, generation)),
            Model::Eeprom(spec) => boxed(classic::Eeprom::new(spec)),
            Model::Timer(spec) => boxed(classic::Timer::new(spec)),
            Model::Port(spec) => boxed(classic::Port::new(spec, generation)),
            Model::PinInterrupts(spec) => boxed(classic::PinInterrupts(spec)),
            Model::Adc(spec) => boxed(classic::Adc::new(part, spec)),
            Model::Comparator(spec) => boxed(classic::Comparator::new(part, spec)),
            Model::Twi(spec) => boxed(classic::Twi::new(spec)),
            Model::ClockPrescaler(spec) => boxed(classic::ClockPrescaler::new(*spec)),
            Model::SelfProgramming(spec) => boxed(SelfProgramming::new(config, spec)),
            Model::VectorSelect(select) => boxed(classic::VectorSelect::new(*select)),
            Model::InterruptController(spec) => boxed(InterruptController(*spec)),
            Model::Clock(spec) => boxed(modern::ClockControl(spec)),
            Model::WindowWatchdog(spec) => boxed(modern::Watchdog::new(spec)),
            Model::Nvm(spec) => boxed(modern::Nvm::new(spec, part.mapped_eeprom.as_ref()?)),
            Model::Timers(spec) => boxed(modern::Timers::new(spec)),
            Model::Ports(spec) => boxed(modern::Ports(spec)),
            Model::AccumulatingAdc(spec) => boxed(modern::Adc::new(part, spec)),
            Model::TwiHost(spec) => boxed(modern::Twi::new(spec)),
            Model::SignatureRow(row) => {
                boxed(modern::SignatureRow { row, signature: part.signature })
            }
            Model::Unmodelled { description, registers } => {
                boxed(Unmodelled { description, registers })
            }
            Model::Storage => return None,
        };
        Some((peripheral, unit.power))
    });
    let console = config.console.map(|address| boxed(Console::new(address)));
    let command = config.command.map(|address| boxed(Command(address)));
    let [board, host] = [vec![boxed(Surroundings)], console.into_iter().chain(command).collect()]
        .map(|all| all.into_iter().map(|peripheral| (peripheral, None)));
    // The pins have their levels before any other unit looks at them.
    board.chain(units).chain(host).collect()
}

pub fn is_watchdog(peripheral: &dyn Any) -> bool {
    peripheral.is::<classic::Watchdog>() || peripheral.is::<modern::Watchdog>()
}
