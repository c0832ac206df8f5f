//! The peripherals of AVRxm and AVRxt. A constant that names a register is its offset.

mod adc;
mod clock_control;
mod interrupt_controller;
mod nvm;
mod ports;
mod signature_row;
mod timers;
mod twi;
mod watchdog;

pub use adc::Adc;
pub use clock_control::ClockControl;
pub use interrupt_controller::{Interrupt, InterruptController};
pub use nvm::Nvm;
pub use ports::Ports;
pub use signature_row::SignatureRow;
pub use timers::Timers;
pub use twi::Twi;
pub use watchdog::Watchdog;
