//! The peripherals of the ATmega and the ATtiny.

mod adc;
mod clock_prescaler;
mod comparator;
mod counter;
mod eeprom;
mod pin_interrupts;
mod port;
mod self_programming;
mod timer;
mod timer_registers;
mod twi;
mod watchdog;

pub use adc::Adc;
pub use clock_prescaler::ClockPrescaler;
pub use comparator::Comparator;
pub use eeprom::{Eeprom, LONGEST_EEPROM_STALL};
pub use pin_interrupts::PinInterrupts;
pub use port::Port;
pub use self_programming::{PageWrite, SelfProgramming, VectorSelect};
pub use timer::Timer;
pub use twi::Twi;
pub use watchdog::Watchdog;
