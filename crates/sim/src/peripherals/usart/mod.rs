//! A USART, on the I/O clock. It keeps the time; the bytes that it sends go straight to the host.

mod settings;

use std::collections::VecDeque;

use avrprof_parts::io::{UsartLayout, UsartSpec};
use settings::{BUFFER_EMPTY, FLAGS, RECEIVED, Settings, TRANSMITTED};

use crate::clock::{Clock, NEVER};
use crate::host::WarningKind;
use crate::peripheral::{Awaited, Context, NextEvent, Peripheral, Read, ResetCause};

/// Where the format shares its address with the baud rate's high byte, this bit selects the format.
const URSEL: u8 = 1 << 7;
const RECEIVE_BUFFER_BYTES: usize = 2;
/// A looped-back line holds this many bytes for a receiver that is not read, and loses the rest.
const MAX_LOOPED_BYTES: usize = 4096;

/// Its times are periods of the I/O clock.
#[derive(Clone, Debug)]
pub struct Usart {
    spec: &'static UsartSpec,
    number: usize,
    baud_high: u8,
    /// When the frame that is going out ends.
    sending_until: Option<u64>,
    buffer_full: bool,
    transmitted: bool,
    received: VecDeque<u8>,
    /// When the frame that is coming in began.
    receiving_since: u64,
    /// The line had nothing when it was last asked.
    line_quiet: bool,
    /// For how long the sender has waited since the firmware last kept up with it.
    waited: u64,
    /// If that is too long, how many more bytes in a row would have overrun the chip.
    until_overrun: Option<u8>,
    /// The bytes on their way back, if the transmitter is wired to the receiver.
    looped: Option<VecDeque<u8>>,
}

impl Usart {
    pub fn new(spec: &'static UsartSpec, number: usize) -> Self {
        Self {
            spec,
            number,
            baud_high: 0,
            sending_until: None,
            buffer_full: false,
            transmitted: false,
            received: VecDeque::new(),
            receiving_since: 0,
            line_quiet: false,
            waited: 0,
            until_overrun: None,
            looped: None,
        }
    }

    #[inline]
    fn settings<'a>(&self, data: &'a [u8]) -> Settings<'a> {
        Settings { spec: self.spec, data, baud_high: self.baud_high }
    }

    /// Sends and receives up to the present, and returns the time.
    #[inline]
    fn catch_up(&mut self, io: &mut Context) -> u64 {
        let (data, input, now) =
            (&*io.data, &mut io.host.input, io.clocks.periods(Clock::Io, io.now));
        let (mut missed, mut overruns) = (0, false);
        if io.wires.loopback && self.number == 0 {
            self.looped.get_or_insert_default();
        }
        while let Some(end) = self.sending_until.filter(|&end| end <= now) {
            let more = std::mem::take(&mut self.buffer_full);
            self.sending_until =
                more.then(|| end.saturating_add(self.settings(data).frame_cycles()));
            let is_awaited = self.settings(data).level(TRANSMITTED) != 0;
            missed += u64::from(!more && self.transmitted && is_awaited);
            self.transmitted |= !more;
        }
        // The sender waits while the buffer is full, so that no input is lost.
        while self.has_room(data) && self.next_arrival(data) <= now {
            let byte = self.looped.as_mut().map_or_else(|| input.next(), VecDeque::pop_front);
            let mask = self.settings(data).data_mask();
            self.received.extend(byte.map(|byte| byte & mask));
            self.line_quiet = byte.is_none();
            self.until_overrun = self.until_overrun.filter(|_| byte.is_some()).map(|left| left - 1);
            overruns |= self.until_overrun.take_if(|left| *left == 0).is_some();
            if self.line_quiet {
                self.receiving_since = now - self.settings(data).frame_cycles();
                break;
            }
            self.receiving_since = self.next_arrival(data);
        }
        if overruns {
            io.warn(WarningKind::ReceiverOverrun);
        }
        io.miss(self.spec.vectors[2], missed);
        now
    }

    /// Asks a line that was quiet for input again. Returns whether that has changed the status.
    pub fn listen(&mut self, io: &mut Context) -> bool {
        let before = self.status(io.data);
        self.catch_up(io);
        self.status(io.data) != before
    }

    /// Has the next frame start once all has been sent, as an answer does.
    pub fn await_answer(&mut self, io: &mut Context) {
        let now = io.clocks.periods(Clock::Io, io.now);
        let queued = if self.buffer_full { self.settings(io.data).frame_cycles() } else { 0 };
        let sent = self.sending_until.map_or(now, |end| end.saturating_add(queued).max(now));
        (self.receiving_since, self.line_quiet) = (sent, false);
    }

    fn read_status(&mut self, io: &mut Context) -> Read {
        let look =
            |it: &Self, data: &[u8]| (it.status(data), it.is_at_rest(data), it.is_starved(data));
        let before = look(self, io.data);
        self.catch_up(io);
        match look(self, io.data) {
            after if after != before => Read::Changed(after.0),
            (status, false, _) => {
                let change = self.sending_until.unwrap_or(NEVER).min(self.next_reception(io.data));
                Read::Running(status, io.clocks.when(Clock::Io, change))
            }
            (status, true, true) => Read::Steady(status, Awaited::Input),
            (status, true, false) => Read::Steady(status, Awaited::Other("a USART that is idle")),
        }
    }

    fn status(&self, data: &[u8]) -> u8 {
        let flag = |on: bool, bit: u8| if on { bit } else { 0 };
        data[self.spec.status]
            | flag(!self.received.is_empty(), RECEIVED)
            | flag(self.transmitted, TRANSMITTED)
            | flag(!self.buffer_full, BUFFER_EMPTY)
    }

    fn write_control(&mut self, data: &mut [u8], value: u8, now: u64) {
        let received = self.settings(data).receives();
        data[self.spec.control] = value;
        if self.settings(data).receives() != received {
            self.received.clear();
            self.looped.iter_mut().for_each(VecDeque::clear);
            (self.receiving_since, self.line_quiet) = (now, false);
        }
    }

    fn receive(&mut self, data: &[u8], now: u64) -> u8 {
        if self.received.len() == RECEIVE_BUFFER_BYTES {
            self.waited += now.saturating_sub(self.receiving_since);
            // The chip's shift register would hold one more byte, and lose it to the one after.
            if self.waited > self.settings(data).frame_cycles() {
                self.until_overrun.get_or_insert(2);
            }
            self.receiving_since = self.receiving_since.max(now);
        } else {
            self.waited = 0;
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
        if !self.settings(data).transmits() {
            // Harnesses written for other simulators print like this.
            self.transmitted = true;
            return true;
        }
        if self.sending_until.is_none() {
            self.sending_until = Some(now.saturating_add(self.settings(data).frame_cycles()));
            return true;
        }
        !std::mem::replace(&mut self.buffer_full, true)
    }

    /// Whether the receiver would take a byte now, if the line had one.
    pub fn is_starved(&self, data: &[u8]) -> bool {
        self.line_quiet && self.has_room(data) && self.looped.is_none()
    }

    pub fn interrupts_on_arrival(&self, data: &[u8]) -> bool {
        self.settings(data).level(RECEIVED) != 0
    }

    /// Whether only more input could change the status.
    fn is_at_rest(&self, data: &[u8]) -> bool {
        self.sending_until.is_none() && (self.line_quiet || !self.has_room(data))
    }

    fn has_room(&self, data: &[u8]) -> bool {
        self.settings(data).receives() && self.received.len() < RECEIVE_BUFFER_BYTES
    }

    /// When the receiver will next take a byte, as far as is known.
    fn next_reception(&self, data: &[u8]) -> u64 {
        if self.has_room(data) && !self.line_quiet { self.next_arrival(data) } else { NEVER }
    }

    fn next_arrival(&self, data: &[u8]) -> u64 {
        self.receiving_since.saturating_add(self.settings(data).frame_cycles())
    }
}

impl Peripheral for Usart {
    fn registers(&self) -> Vec<usize> {
        let UsartSpec { status, interrupts, control, format, baud, received, sent, .. } =
            *self.spec;
        vec![status, interrupts, control, format, baud[0], baud[1], received, sent]
    }

    fn reset(&mut self, _: ResetCause, io: &mut Context) {
        *self = Self::new(self.spec, self.number);
        io.data[self.spec.format] = Settings::first_format(self.spec);
    }

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        if address == self.spec.status {
            self.read_status(io)
        } else if address == self.spec.received {
            let now = self.catch_up(io);
            Read::Changed(self.receive(io.data, now))
        } else if address == self.spec.baud[1] {
            Read::Steady(self.baud_high, Awaited::Storage)
        } else {
            io.stored(address)
        }
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        let now = self.catch_up(io);
        if address == self.spec.status {
            self.transmitted &= value & TRANSMITTED == 0;
            io.data[address] = value & Settings::in_status(self.spec);
        } else if address == self.spec.control {
            self.write_control(io.data, value, now);
        } else if address == self.spec.sent {
            if !self.send(io.data, value, now) {
                io.warn(WarningKind::TransmitterOverrun);
            }
            io.host.print(&[value]);
        } else if address == self.spec.baud[1]
            && (address != self.spec.format || value & URSEL == 0)
        {
            self.baud_high = value;
        } else {
            io.data[address] = value;
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        self.catch_up(io);
        let (enabled, status) = (self.settings(io.data).enabled(), self.status(io.data));
        let (raised, awaited) = (enabled & status, enabled & !status);
        let flags = FLAGS.into_iter().zip(self.spec.vectors);
        let pending = flags.map(|(flag, vector)| u128::from(raised & flag != 0) << vector).sum();
        let sent = self.sending_until.filter(|_| awaited & (BUFFER_EMPTY | TRANSMITTED) != 0);
        let arrival = if awaited & RECEIVED != 0 { self.next_reception(io.data) } else { NEVER };
        NextEvent::new(pending, io.clocks.when(Clock::Io, sent.unwrap_or(NEVER).min(arrival)))
    }

    fn acknowledge(&mut self, vector: u8, io: &mut Context) {
        self.catch_up(io);
        // On AVRxt the handler has to clear the flag.
        self.transmitted &=
            vector != self.spec.vectors[2] || self.spec.layout == UsartLayout::Avrxt;
    }

    fn level(&self, vector: u8, data: &[u8]) -> u8 {
        let flag = FLAGS.into_iter().zip(self.spec.vectors).find(|&(_, own)| own == vector);
        flag.map_or(0, |(flag, _)| self.settings(data).level(flag))
    }
}
