//! The devices around the processor: USART0's transmitter.

use avrprof_isa::DataAddress;

use crate::{Machine, Stop};

/// UDRE and TXC: the transmitter is always ready.
const TRANSMITTER_READY: u8 = 0x60;

#[derive(Default)]
pub(crate) struct Peripherals {
    pub output: Vec<u8>,
    pub stop_at_output: bool,
}

impl Machine {
    /// The cycle at which a peripheral next needs attention.
    pub(crate) fn next_event(&self) -> u64 {
        u64::MAX
    }

    /// `self.cycles` is the end of the instruction that reads.
    pub(crate) fn read_peripheral(&mut self, address: DataAddress) -> u8 {
        let ready = if address == self.config.part.usart.status { TRANSMITTER_READY } else { 0 };
        self.state.data[address.index()] | ready
    }

    pub(crate) fn write_peripheral(&mut self, address: DataAddress, value: u8) {
        if address != self.config.part.usart.data {
            self.state.data[address.index()] = value;
            return;
        }
        self.peripherals.output.push(value);
        if self.peripherals.stop_at_output {
            self.stop(Stop::Output);
        }
    }
}
