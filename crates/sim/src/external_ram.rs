//! The external memory bus. While it is enabled, RAM fills the data space above the internal RAM.

use avrprof_isa::{DataAddress, Flow};

use crate::Machine;
use crate::part::io::Bit;

const SECTOR_UNIT_BYTES: u16 = 0x2000;

impl Machine {
    /// The wait states at `address`, if it is external RAM.
    pub(crate) fn wait_states(&self, address: DataAddress) -> Option<u8> {
        let (bus, data) = (self.config.part.io.external_bus.as_ref()?, &self.state.data);
        let is_upper = address.0 >= u16::from(Bit::gather(&bus.boundary, data)) * SECTOR_UNIT_BYTES;
        let waits = Bit::gather(if is_upper { &bus.upper_waits } else { &bus.lower_waits }, data);
        (bus.enable.is_set(data) && address > *self.config.ram().end()).then_some(waits)
    }

    /// Stalls for an access to external RAM. The bytes of a return address are paid for as one.
    pub(crate) fn wait_for_bus(&mut self, wait_states: u8) {
        let per_byte = 1 + u64::from(wait_states);
        let flow = self.program.slot(self.pc).map(|slot| slot.instruction.flow());
        if !self.processor.entering && !matches!(flow, Some(Flow::Call | Flow::Return)) {
            self.stall(per_byte);
        } else if self.processor.delayed_at != self.cycles {
            self.stall(2 * per_byte + 1);
            self.processor.delayed_at = self.cycles;
        }
    }
}
