//! The ports, and the virtual ports that show some of their registers where `SBI` can reach them.

use avrprof_parts::PinSet;
use avrprof_parts::io::SleepMode;
use avrprof_parts::modern::PortsSpec;

use crate::clock::{Clocks, NEVER};
use crate::host::WarningKind;
use crate::peripheral::{Context, NextEvent, Peripheral, Read, ResetCause, Wiring};
use crate::pins::{Edge, Pins, PortDrivers};

/// Three registers follow each of these two, and set, clear and toggle its bits.
const DIR: usize = 0;
const OUT: usize = 4;
const IN: usize = 8;
const XMEGA_INTCTRL: usize = 9;
/// On the AVR Dx, the three registers after this one copy, set or clear its bits in several PINnCTRL.
const PINCONFIG: usize = 0xb;
const PIN0CTRL: usize = 0x10;
const PORT_BYTES: usize = PIN0CTRL + 8;
const VIRTUAL_PORT_BYTES: usize = 4;

// What a pin of AVRxt senses.
const BOTH_EDGES: u8 = 1;
const RISING: u8 = 2;
const FALLING: u8 = 3;
const INPUT_OFF: u8 = 4;
const LOW: u8 = 5;

/// A bit for each pin of `port` whose control register passes `test`.
fn pins_where(port: &[u8], test: impl Fn(u8) -> bool) -> u8 {
    (0..8).map(|pin| u8::from(test(port[PIN0CTRL + pin])) << pin).sum()
}

fn sensing(port: &[u8], senses: &[u8]) -> u8 {
    pins_where(port, |control| senses.contains(&(control & 7)))
}

#[derive(Clone)]
pub struct Ports(pub &'static PortsSpec);

impl Ports {
    fn flags(&self) -> usize {
        if self.0.is_xmega { 0xc } else { 9 }
    }

    /// The base and the number of the port that `address` belongs to, and the register's offset.
    fn locate(&self, address: usize, data: &[u8]) -> Option<(usize, u8, usize)> {
        let PortsSpec { ports, virtual_ports, virtual_map, .. } = self.0;
        let within = |base: usize, bytes| (base..base + bytes).contains(&address);
        let Some(index) = virtual_ports.iter().position(|it| within(it.0, VIRTUAL_PORT_BYTES))
        else {
            let &(base, number) = ports.iter().find(|it| within(it.0, PORT_BYTES))?;
            return Some((base, number, address - base));
        };
        let (start, fixed) = virtual_ports[index];
        let number = virtual_map.map_or(fixed, |map| data[map + index / 2] >> (index % 2 * 4) & 15);
        let &(base, _) = ports.iter().find(|it| it.1 == number)?;
        Some((base, number, [DIR, OUT, IN, self.flags()][address - start]))
    }

    fn drivers(&self, port: &[u8]) -> PortDrivers {
        let (pulls, pull_up, inverts) =
            if self.0.is_xmega { (0x38, 0x18, 0x40) } else { (0x08, 0x08, 0x80) };
        PortDrivers {
            outputs: port[DIR],
            high: port[OUT],
            pulled_up: pins_where(port, |control| control & pulls == pull_up),
            inverted: pins_where(port, |control| control & inverts != 0),
        }
    }

    /// The pins of a port as the firmware sees them, given their `levels`.
    fn seen(&self, port: &[u8], levels: u8) -> u8 {
        (levels ^ self.drivers(port).inverted)
            & !sensing(port, &[if self.0.is_xmega { 7 } else { INPUT_OFF }])
    }

    /// The base, the number and the vector of each port whose interrupt is modelled.
    fn interrupting(&self) -> impl Iterator<Item = (usize, u8, u8)> + use<> {
        self.0
            .ports
            .iter()
            .zip(&self.0.vectors)
            .map(|(&(base, number), &vector)| (base, number, vector))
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
        match self.locate(address, io.data) {
            Some((base, _, offset @ ..IN)) => io.stored(base + (offset & OUT)),
            Some((base, number, IN)) => {
                let value = self.seen(&io.data[base..], io.pins.synchronized(number, io.now));
                io.following(Pins::of_port(number), value)
            }
            Some((base, number, offset)) if offset == self.flags() => {
                io.following(Pins::of_port(number), io.data[base + offset])
            }
            Some((base, _, offset)) => io.stored(base + offset),
            None => io.following(0, 0),
        }
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        let Some((base, number, offset)) = self.locate(address, io.data) else { return };
        let port = &mut io.data[base..];
        match offset {
            ..IN => {
                let bits = port[offset & OUT];
                port[offset & OUT] = [value, bits | value, bits & !value, bits ^ value][offset & 3];
            }
            IN if !self.0.is_xmega => port[OUT] ^= value,
            _ if offset == self.flags() => port[offset] &= !value,
            0xc..=0xe if !self.0.is_xmega => {
                for pin in (0..8).filter(|pin| value >> pin & 1 != 0) {
                    let (bits, new) = (port[PIN0CTRL + pin], port[PINCONFIG]);
                    port[PIN0CTRL + pin] = [new, bits | new, bits & !new][offset - PINCONFIG - 1];
                }
            }
            _ => port[offset] = value,
        }
        let drivers = self.drivers(port);
        io.drive(|pins| pins.set_port(number, drivers));
        if self.0.is_xmega && offset == XMEGA_INTCTRL && value != 0 {
            io.warn(WarningKind::Unmodelled("the pin interrupt unit"));
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        let mut pending = 0;
        for (base, number, vector) in self.interrupting() {
            if io.pins.watched & Pins::of_port(number) != 0 {
                let (port, levels) =
                    (&mut io.data[base..], (io.pins.levels() >> (8 * number)) as u8);
                port[self.flags()] |= sensing(port, &[LOW]) & !self.seen(port, levels);
            }
            pending |= u128::from(io.data[base + self.flags()] != 0) << vector;
        }
        NextEvent::new(pending, NEVER)
    }

    fn wiring(&self, data: &[u8]) -> Wiring {
        let of_port = |(base, number, _): (usize, u8, u8)| {
            PinSet::from(sensing(&data[base..], &[BOTH_EDGES, RISING, FALLING, LOW]))
                << (8 * number)
        };
        let watched = self.interrupting().map(of_port).sum();
        Wiring { watched, armed: watched, driven: 0 }
    }

    fn on_edge(&mut self, edge: Edge, io: &mut Context) -> bool {
        for (base, number, vector) in self.interrupting() {
            let [changed, levels] =
                [edge.changed, edge.levels].map(|pins| (pins >> (8 * number)) as u8);
            let port = &mut io.data[base..];
            let high = self.seen(port, levels);
            let raised = changed
                & (sensing(port, &[BOTH_EDGES, RISING]) & high
                    | sensing(port, &[BOTH_EDGES, FALLING]) & !high);
            let missed = (raised & port[self.flags()]).count_ones();
            port[self.flags()] |= raised;
            io.miss(vector, missed.into());
        }
        false
    }

    fn pins_shown(&self, address: usize, data: &[u8]) -> PinSet {
        self.locate(address, data).filter(|it| it.2 == IN).map_or(0, |it| Pins::of_port(it.1))
    }

    fn wakes(&self, _: SleepMode, _: &Clocks) -> bool {
        true
    }

    /// `SBI` reaches only the virtual ports, whose last two registers are IN and the flags.
    fn acts_on_ones(&self, address: usize) -> u8 {
        if address % VIRTUAL_PORT_BYTES >= 2 { u8::MAX } else { 0 }
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
