//! A USART, on the I/O clock. It keeps the time; the bytes that it sends go straight to the host.

use std::collections::VecDeque;

use avrprof_parts::io::UsartSpec;

use crate::clock::{Clock, NEVER};
use crate::host::WarningKind;
use crate::peripheral::{Awaited, Context, NextEvent, Peripheral, Read, ResetCause};

// The status register. The same bits of the control register enable the three interrupts.
const RECEIVED: u8 = 1 << 7;
const TRANSMITTED: u8 = 1 << 6;
const BUFFER_EMPTY: u8 = 1 << 5;
const DOUBLE_SPEED: u8 = 1 << 1;
const STORED_STATUS: u8 = 0b11;

// The control register.
const RECEIVER_ON: u8 = 1 << 4;
const TRANSMITTER_ON: u8 = 1 << 3;
const NINE_BITS: u8 = 1 << 2;

// The format register.
const SYNCHRONOUS: u8 = 1 << 6;
const PARITY: u8 = 1 << 5;
const TWO_STOP_BITS: u8 = 1 << 3;
const EIGHT_BITS: u8 = 0b110;

const RECEIVE_BUFFER_BYTES: usize = 2;
/// A looped-back line holds this many bytes for a receiver that is not read, and loses the rest.
const MAX_LOOPED_BYTES: usize = 4096;

/// Its times are periods of the I/O clock.
#[derive(Clone, Debug)]
pub struct Usart {
    spec: &'static UsartSpec,
    number: usize,
    /// When the frame that is going out ends.
    sending_until: Option<u64>,
    buffer_full: bool,
    transmitted: bool,
    received: VecDeque<u8>,
    /// When the frame that is coming in began.
    receiving_since: u64,
    /// The line had nothing when it was last asked.
    line_quiet: bool,
    /// The bytes on their way back, if the transmitter is wired to the receiver.
    looped: Option<VecDeque<u8>>,
}

impl Usart {
    pub fn new(spec: &'static UsartSpec, number: usize) -> Self {
        Self {
            spec,
            number,
            sending_until: None,
            buffer_full: false,
            transmitted: false,
            received: VecDeque::new(),
            receiving_since: 0,
            line_quiet: false,
            looped: None,
        }
    }

    /// Sends and receives up to the present, and returns the time.
    #[inline]
    fn catch_up(&mut self, io: &mut Context) -> u64 {
        let (data, input, now) =
            (&*io.data, &mut io.host.input, io.clocks.periods(Clock::Io, io.now));
        if io.wires.loopback && self.number == 0 {
            self.looped.get_or_insert_default();
        }
        while let Some(end) = self.sending_until.filter(|&end| end <= now) {
            let more = std::mem::take(&mut self.buffer_full);
            self.sending_until = more.then(|| end.saturating_add(self.frame_cycles(data)));
            self.transmitted |= !more;
        }
        // The sender waits while the buffer is full, so that no input is lost.
        while self.has_room(data) && self.next_arrival(data) <= now {
            let byte = self.looped.as_mut().map_or_else(|| input.next(), VecDeque::pop_front);
            self.received.extend(byte.map(|byte| byte & self.data_mask(data)));
            self.line_quiet = byte.is_none();
            if self.line_quiet {
                self.receiving_since = now - self.frame_cycles(data);
                break;
            }
            self.receiving_since = self.next_arrival(data);
        }
        now
    }

    /// Asks a line that was quiet for input again. Returns whether that has changed the status.
    pub fn listen(&mut self, io: &mut Context) -> bool {
        let before = self.status(io.data);
        self.catch_up(io);
        self.status(io.data) != before
    }

    fn read_status(&mut self, io: &mut Context) -> Read {
        let look =
            |it: &Self, data: &[u8]| (it.status(data), it.is_at_rest(data), it.is_starved(data));
        let before = look(self, io.data);
        self.catch_up(io);
        match look(self, io.data) {
            after if after != before => Read::Changed(after.0),
            (status, false, _) => Read::Running(status),
            (status, true, true) => Read::Steady(status, Awaited::Input),
            (status, true, false) => Read::Steady(status, Awaited::Other("a USART that is idle")),
        }
    }

    fn status(&self, data: &[u8]) -> u8 {
        let flag = |on: bool, bit: u8| if on { bit } else { 0 };
        data[self.spec.status] & STORED_STATUS
            | flag(!self.received.is_empty(), RECEIVED)
            | flag(self.transmitted, TRANSMITTED)
            | flag(!self.buffer_full, BUFFER_EMPTY)
    }

    fn write_control(&mut self, data: &mut [u8], value: u8, now: u64) {
        if (data[self.spec.control] ^ value) & RECEIVER_ON != 0 {
            self.received.clear();
            self.looped.iter_mut().for_each(VecDeque::clear);
            (self.receiving_since, self.line_quiet) = (now, false);
        }
        data[self.spec.control] = value;
    }

    fn receive(&mut self, now: u64) -> u8 {
        if self.received.len() == RECEIVE_BUFFER_BYTES {
            self.receiving_since = now;
        }
        self.received.pop_front().unwrap_or(0)
    }

    /// Returns whether the buffer had room for `byte`.
    fn send(&mut self, data: &[u8], byte: u8, now: u64) -> bool {
        if let Some(line) = self.looped.as_mut().filter(|line| line.len() < MAX_LOOPED_BYTES) {
            if line.is_empty() {
                (self.receiving_since, self.line_quiet) =
                    (self.sending_until.unwrap_or(now), false);
            }
            line.push_back(byte);
        }
        if data[self.spec.control] & TRANSMITTER_ON == 0 {
            // Harnesses written for other simulators print like this.
            self.transmitted = true;
            return true;
        }
        if self.sending_until.is_none() {
            self.sending_until = Some(now.saturating_add(self.frame_cycles(data)));
            return true;
        }
        !std::mem::replace(&mut self.buffer_full, true)
    }

    /// Whether the receiver would take a byte now, if the line had one.
    pub fn is_starved(&self, data: &[u8]) -> bool {
        self.line_quiet && self.has_room(data) && self.looped.is_none()
    }

    pub fn interrupts_on_arrival(&self, data: &[u8]) -> bool {
        data[self.spec.control] & RECEIVED != 0
    }

    /// Whether only more input could change the status.
    fn is_at_rest(&self, data: &[u8]) -> bool {
        self.sending_until.is_none() && (self.line_quiet || !self.has_room(data))
    }

    fn has_room(&self, data: &[u8]) -> bool {
        data[self.spec.control] & RECEIVER_ON != 0 && self.received.len() < RECEIVE_BUFFER_BYTES
    }

    fn next_arrival(&self, data: &[u8]) -> u64 {
        self.receiving_since.saturating_add(self.frame_cycles(data))
    }

    fn data_bits(&self, data: &[u8]) -> u8 {
        let has_nine = data[self.spec.control] & NINE_BITS != 0;
        if has_nine { 9 } else { 5 + ((data[self.spec.format] & EIGHT_BITS) >> 1) }
    }

    fn data_mask(&self, data: &[u8]) -> u8 {
        ((1u16 << self.data_bits(data)) - 1) as u8
    }

    fn frame_cycles(&self, data: &[u8]) -> u64 {
        let format = data[self.spec.format];
        let bits =
            2 + self.data_bits(data) + (format & (PARITY | TWO_STOP_BITS)).count_ones() as u8;
        let samples = match (format & SYNCHRONOUS, data[self.spec.status] & DOUBLE_SPEED) {
            (0, 0) => 16,
            (0, _) => 8,
            _ => 2,
        };
        let divider = u16::from_le_bytes(self.spec.baud.map(|address| data[address])) & 0xfff;
        u64::from(bits) * samples * (u64::from(divider) + 1)
    }
}

impl Peripheral for Usart {
    fn registers(&self) -> Vec<usize> {
        let UsartSpec { status, control, format, baud, data, .. } = *self.spec;
        vec![status, control, format, baud[0], baud[1], data]
    }

    fn reset(&mut self, _: ResetCause, io: &mut Context) {
        *self = Self::new(self.spec, self.number);
        io.data[self.spec.format] = EIGHT_BITS;
    }

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        if address == self.spec.status {
            self.read_status(io)
        } else if address == self.spec.data {
            let now = self.catch_up(io);
            Read::Changed(self.receive(now))
        } else {
            io.stored(address)
        }
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        let now = self.catch_up(io);
        if address == self.spec.status {
            self.transmitted &= value & TRANSMITTED == 0;
            io.data[address] = value & STORED_STATUS;
        } else if address == self.spec.control {
            self.write_control(io.data, value, now);
        } else if address == self.spec.data {
            if !self.send(io.data, value, now) {
                io.warn(WarningKind::TransmitterOverrun);
            }
            io.host.print(&[value]);
        } else {
            io.data[address] = value;
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        self.catch_up(io);
        let (enabled, status) = (io.data[self.spec.control], self.status(io.data));
        let (raised, awaited) = (enabled & status, enabled & !status);
        let flags = [RECEIVED, BUFFER_EMPTY, TRANSMITTED].into_iter().zip(self.spec.first_vector..);
        let pending = flags.map(|(flag, vector)| u64::from(raised & flag != 0) << vector).sum();
        let sent = self.sending_until.filter(|_| awaited & (BUFFER_EMPTY | TRANSMITTED) != 0);
        let listens = awaited & RECEIVED != 0 && self.has_room(io.data) && !self.line_quiet;
        let arrival = if listens { self.next_arrival(io.data) } else { NEVER };
        NextEvent { pending, due: io.clocks.when(Clock::Io, sent.unwrap_or(NEVER).min(arrival)) }
    }

    fn acknowledge(&mut self, vector: u8, io: &mut Context) {
        self.catch_up(io);
        self.transmitted &= vector != self.spec.first_vector + 2;
    }
}
