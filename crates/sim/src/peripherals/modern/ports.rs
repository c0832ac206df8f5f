//! The ports, and the virtual ports that show some of their registers where `SBI` can reach them.

use avrprof_parts::modern::PortsSpec;

use crate::host::WarningKind;
use crate::peripheral::{Awaited, Context, Peripheral, Read, ResetCause};

/// Three registers follow each of these two, and set, clear and toggle its bits.
const DIR: usize = 0;
const OUT: usize = 4;
const IN: usize = 8;
const XMEGA_INTCTRL: usize = 9;
const PIN0CTRL: usize = 0x10;
const PORT_BYTES: usize = PIN0CTRL + 8;
const VIRTUAL_PORT_BYTES: usize = 4;

#[derive(Clone)]
pub struct Ports(pub &'static PortsSpec);

impl Ports {
    fn flags(&self) -> usize {
        if self.0.is_xmega { 0xc } else { 9 }
    }

    /// The base of the port that `address` belongs to, and the offset of the register in it.
    fn locate(&self, address: usize, data: &[u8]) -> Option<(usize, usize)> {
        let PortsSpec { ports, virtual_ports, virtual_map, .. } = self.0;
        let within = |base: usize, bytes| (base..base + bytes).contains(&address);
        let Some(index) = virtual_ports.iter().position(|it| within(it.0, VIRTUAL_PORT_BYTES))
        else {
            let &(base, _) = ports.iter().find(|it| within(it.0, PORT_BYTES))?;
            return Some((base, address - base));
        };
        let (start, fixed) = virtual_ports[index];
        let number = virtual_map.map_or(fixed, |map| data[map + index / 2] >> (index % 2 * 4) & 15);
        let &(base, _) = ports.iter().find(|it| it.1 == number)?;
        Some((base, [DIR, OUT, IN, self.flags()][address - start]))
    }

    /// Nothing is connected, so an output reads as it is driven, and an input as its pull-up.
    fn pins(&self, port: &[u8]) -> u8 {
        let input = |control: u8| match self.0.is_xmega {
            true => (control & 0x38 == 0x18) != (control & 0x40 != 0),
            false => (control & 0x08 != 0) != (control & 0x80 != 0),
        };
        let inputs: u8 = (0..8).map(|pin| u8::from(input(port[PIN0CTRL + pin])) << pin).sum();
        port[OUT] & port[DIR] | inputs & !port[DIR]
    }

    fn enables_interrupt(&self, offset: usize, value: u8) -> bool {
        match self.0.is_xmega {
            true => offset == XMEGA_INTCTRL && value != 0,
            false => offset >= PIN0CTRL && !matches!(value & 7, 0 | 4),
        }
    }
}

impl Peripheral for Ports {
    fn registers(&self) -> Vec<usize> {
        let ports = self.0.ports.iter().flat_map(|&(base, _)| base..base + PORT_BYTES);
        let views =
            self.0.virtual_ports.iter().flat_map(|&(base, _)| base..base + VIRTUAL_PORT_BYTES);
        ports.chain(views).collect()
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        let pin = Awaited::Other("a pin to change");
        match self.locate(address, io.data) {
            Some((base, offset @ ..IN)) => io.stored(base + (offset & OUT)),
            Some((base, IN)) => Read::Steady(self.pins(&io.data[base..]), pin),
            Some((base, offset)) if offset != self.flags() => io.stored(base + offset),
            _ => Read::Steady(0, pin),
        }
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        let Some((base, offset)) = self.locate(address, io.data) else { return };
        let port = &mut io.data[base..];
        match offset {
            ..IN => {
                let bits = port[offset & OUT];
                port[offset & OUT] = [value, bits | value, bits & !value, bits ^ value][offset & 3];
            }
            IN if !self.0.is_xmega => port[OUT] ^= value,
            _ => port[offset] = value,
        }
        if self.enables_interrupt(offset, value) {
            io.warn(WarningKind::Unmodelled("the pin interrupt unit"));
        }
    }

    /// `SBI` reaches only the virtual ports, whose last two registers are IN and the flags.
    fn acts_on_ones(&self, address: usize) -> bool {
        address % VIRTUAL_PORT_BYTES >= 2
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
