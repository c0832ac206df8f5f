//! The two registers through which firmware that was written for simavr prints and exits.

use avrprof_isa::DataAddress;

use crate::peripheral::{Context, Peripheral, Read, ResetCause};
use crate::stop::Stop;

/// Prints each byte. A line may end with CR, LF or both.
#[derive(Clone)]
pub struct Console {
    address: DataAddress,
    /// The last byte, if it ended a line and may be the first of a pair.
    line_end: Option<u8>,
}

impl Console {
    pub fn new(address: DataAddress) -> Self {
        Self { address, line_end: None }
    }
}

impl Peripheral for Console {
    fn registers(&self) -> Vec<usize> {
        vec![self.address.index()]
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.stored(address)
    }

    fn write(&mut self, _: usize, byte: u8, io: &mut Context) {
        let previous = self.line_end.take();
        if !matches!(byte, b'\r' | b'\n') {
            io.host.print(&[byte]);
        } else if previous.is_none_or(|previous| previous == byte) {
            self.line_end = Some(byte);
            io.host.print(b"\n");
        }
    }
}

#[derive(Clone)]
pub struct Command(pub DataAddress);

impl Peripheral for Command {
    fn registers(&self) -> Vec<usize> {
        vec![self.0.index()]
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        io.stored(address)
    }

    fn write(&mut self, _: usize, command: u8, io: &mut Context) {
        match command {
            3 => io.wires.loopback = true,
            4 => io.host.stop(Stop::Exit(0)),
            5 => io.host.stop(Stop::Exit(1)),
            _ => {}
        }
    }
}
