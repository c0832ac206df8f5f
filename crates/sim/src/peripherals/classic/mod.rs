//! The peripherals of the ATmega and the ATtiny.

mod counter;
mod eeprom;
mod port;
mod timer;
mod watchdog;

pub use eeprom::Eeprom;
pub use port::Port;
pub use timer::Timer;
pub use watchdog::Watchdog;
