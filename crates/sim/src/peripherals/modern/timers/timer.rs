//! One timer: its registers, its flags and its captures. It knows ticks, and nothing of time.

use avrprof_parts::modern::{TimerKind, TimerSpec};

use super::counter::{Counter, FIRST_MATCH, OVERFLOW, VALUES, WRAPPED};
use super::layout::{self, Clocking, Mode, Register, Word};
use crate::peripherals::counting::Counting;

/// A lost capture on the XMEGA, the high half's underflow on a TCA, and the overflow on a TCB.
const SECOND_FLAG: u8 = 1 << 1;
/// A TCB's first flag, which tells of a capture or of the end of a period.
const TCB_CAPTURE: u8 = 1;

// The command register.
const DOWN: u8 = 1;
const LOCK_UPDATE: u8 = 2;

#[derive(Clone)]
pub struct Timer {
    pub spec: &'static TimerSpec,
    pub mode: Mode,
    /// As the flag register shows them.
    pub flags: u8,
    /// The flags whose interrupts are enabled, and by their bits the events that they have missed.
    pub enabled: u8,
    pub missed: [u64; 8],
    counter: Counter,
    /// The high half of a TCA that is split.
    high: Option<Counter>,
}

impl Timer {
    pub fn new(spec: &'static TimerSpec) -> Self {
        let mut timer = Self {
            spec,
            mode: Mode::RESET,
            flags: 0,
            enabled: 0,
            missed: [0; _],
            counter: Counter::RESET,
            high: None,
        };
        timer.configure(&[0; 0x10]);
        timer
    }

    fn is_tcb(&self) -> bool {
        matches!(self.spec.kind, TimerKind::Tcb { .. })
    }

    fn configure(&mut self, registers: &[u8]) {
        self.mode = Mode::of(self.spec.kind, registers);
        let (Mode { slope, top, comparing, is_narrow, .. }, is_tcb) = (self.mode, self.is_tcb());
        let Counter { count, values, .. } = self.counter;
        let counter = &mut self.counter;
        match (self.high, is_narrow && !is_tcb) {
            (None, true) => {
                let half = |shift: u8| Counter {
                    count: count >> shift & 0xff,
                    values: values.map(|value| value >> shift & 0xff),
                    max: 0xff,
                    falling: true,
                    ..Counter::RESET
                };
                (*counter, self.high) = (half(0), Some(half(8)));
            }
            (Some(high), false) => {
                let values = std::array::from_fn(|index| high.values[index] << 8 | values[index]);
                let count = high.count << 8 | count;
                (*counter, self.high) = (Counter { count, values, ..Counter::RESET }, None);
            }
            _ => {}
        }
        counter.max = if is_narrow { 0xff } else { u16::MAX };
        counter.count &= counter.max;
        (counter.slope, counter.top, counter.comparing) = (slope, top, comparing);
    }

    /// Each flag of the main counter that the register shows, and the flag that it shows it as.
    fn shown(&self) -> impl Iterator<Item = (u8, u8)> + use<> {
        let pairs = match self.spec.kind {
            TimerKind::Tcb { has_overflow } => [
                self.mode.top.map(|_| (OVERFLOW, TCB_CAPTURE)),
                has_overflow.then_some((WRAPPED, SECOND_FLAG)),
            ],
            _ => [Some((OVERFLOW, OVERFLOW)), None],
        };
        pairs.into_iter().flatten().chain((0..4).map(|n| (FIRST_MATCH << n, FIRST_MATCH << n)))
    }

    /// Counts `ticks`, and returns the flags that they raise, which are also its events.
    pub fn advance(&mut self, ticks: u64) -> u8 {
        for (own, flag) in self.shown().filter(|it| self.flags & self.enabled & it.1 != 0) {
            self.missed[flag.ilog2() as usize] += self.counter.times_raised(own, ticks);
        }
        if let Some(high) = self.high.filter(|_| self.flags & self.enabled & SECOND_FLAG != 0) {
            self.missed[SECOND_FLAG.ilog2() as usize] += high.times_raised(OVERFLOW, ticks);
        }
        self.counter.advance(ticks);
        let own = std::mem::take(&mut self.counter.flags);
        let mut raised = self.shown().filter(|it| own & it.0 != 0).map(|it| it.1).sum();
        if let Some(high) = &mut self.high {
            high.advance(ticks);
            raised |= if std::mem::take(&mut high.flags) & OVERFLOW != 0 { SECOND_FLAG } else { 0 };
        }
        self.flags |= raised;
        raised
    }

    /// After how many ticks it raises one of the `wanted` flags, if ever.
    pub fn ticks_until(&self, wanted: u8) -> Option<u64> {
        let own = self.shown().filter(|it| wanted & it.1 != 0).map(|it| it.0).sum();
        let high = self.high.filter(|_| wanted & SECOND_FLAG != 0);
        let low = Some(self.counter).filter(|_| own != 0).and_then(|it| it.ticks_until(own));
        low.into_iter().chain(high.and_then(|high| high.ticks_until(OVERFLOW))).min()
    }

    /// The level of the waveform output `n`, and after how many ticks that may be another.
    pub fn output(&self, n: usize) -> (bool, u16) {
        let (counter, value) = match self.high {
            _ if self.is_tcb() => (self.counter, self.counter.values[1] >> 8),
            Some(high) if n >= 3 => (high, high.values[n - 2]),
            _ => (self.counter, self.counter.values[1 + n]),
        };
        let is_frequency = !self.is_tcb() && counter.top == Some(1);
        let level = if is_frequency {
            counter.is_odd != (counter.count > value)
        } else {
            counter.pwm(value)
        };
        (level, counter.ticks_to_edge(value))
    }

    /// Captures the count in `channel`, and returns the flag that this raises.
    pub fn capture(&mut self, channel: usize) -> u8 {
        let (is_tcb, counter, index) = (self.is_tcb(), &mut self.counter, 1 + channel);
        let mut raised = if is_tcb { TCB_CAPTURE } else { FIRST_MATCH << channel };
        self.missed[raised.ilog2() as usize] += u64::from(self.flags & self.enabled & raised != 0);
        // The XMEGA keeps two captures that have not been read, and a TCB only the latest.
        if is_tcb || self.flags & raised == 0 {
            counter.values[index] = counter.count;
        } else if counter.valid >> index & 1 == 0 {
            counter.buffers[index] = counter.count;
            counter.valid |= 1 << index;
        } else {
            raised = SECOND_FLAG;
        }
        if self.mode.restarts_at_capture {
            counter.count = 0;
        }
        self.flags |= raised;
        raised
    }

    /// Follows a read of the value `index`, which makes room for the next capture.
    fn release_capture(&mut self, index: usize) {
        let flag = FIRST_MATCH >> 1 << index;
        if self.is_tcb() && self.mode.top.is_none() {
            self.flags &= !TCB_CAPTURE;
        } else if self.mode.capturing & flag != 0 && self.counter.valid >> index & 1 != 0 {
            self.counter.values[index] = self.counter.buffers[index];
            self.counter.valid &= !(1 << index);
        } else {
            self.flags &= !(self.mode.capturing & flag);
        }
    }

    /// Reads the register at `offset` among the timer's `registers`.
    pub fn read(&mut self, offset: usize, registers: &mut [u8]) -> u8 {
        let (temp, value) = (layout::temp(self.spec.kind), self.peek(offset, registers));
        match layout::register(self.spec.kind, offset) {
            Register::Word { .. } if self.mode.is_narrow => value,
            Register::Word { is_high: true, .. } => registers[temp],
            Register::Word { word, .. } => {
                registers[temp] = self.peek(offset + 1, registers);
                if let Word::Value(index) = word {
                    self.release_capture(index);
                }
                value
            }
            _ => value,
        }
    }

    /// What a register holds, whatever TEMP does.
    pub fn peek(&mut self, offset: usize, registers: &[u8]) -> u8 {
        let Counter { falling, locked, valid, .. } = self.counter;
        match layout::register(self.spec.kind, offset) {
            Register::Setting => registers[offset],
            Register::Flags => self.flags,
            Register::Command { .. } => u8::from(falling) * DOWN + u8::from(locked) * LOCK_UPDATE,
            Register::Valid { .. } => valid,
            Register::Running => u8::from(self.mode.clocking != Clocking::Stopped),
            Register::Word { word, is_high } => match &mut self.high {
                Some(high) if is_high => *place(high, word) as u8,
                _ => place(&mut self.counter, word).to_le_bytes()[usize::from(is_high)],
            },
        }
    }

    pub fn write(&mut self, offset: usize, value: u8, registers: &mut [u8]) {
        let temp = layout::temp(self.spec.kind);
        match layout::register(self.spec.kind, offset) {
            Register::Setting => {
                registers[offset] = value;
                self.configure(registers);
            }
            Register::Flags => self.flags &= !value,
            Register::Command { sets } => self.command(value, sets, registers),
            Register::Valid { sets: true } => self.counter.valid |= value & ((1 << VALUES) - 1),
            Register::Valid { sets: false } => self.counter.valid &= !value,
            Register::Running => {}
            Register::Word { word, is_high } => match (&mut self.high, is_high) {
                (Some(high), true) => *place(high, word) = value.into(),
                (Some(_), false) => *place(&mut self.counter, word) = value.into(),
                (None, false) => registers[temp] = value,
                (None, true) => {
                    *place(&mut self.counter, word) = u16::from_le_bytes([registers[temp], value]);
                    self.counter.count &= self.counter.max;
                    if let Word::Buffer(index) = word {
                        self.counter.valid |= 1 << index;
                    }
                }
            },
        }
    }

    fn command(&mut self, value: u8, sets: bool, registers: &mut [u8]) {
        let counter = &mut self.counter;
        if self.high.is_none() {
            counter.falling = if value & DOWN != 0 { sets } else { counter.falling };
            counter.locked = if value & LOCK_UPDATE != 0 { sets } else { counter.locked };
        }
        match (value >> 2 & 3, &mut self.high) {
            _ if !sets => {}
            (1, _) => counter.update(),
            (2, Some(high)) => (counter.count, high.count) = (0, 0),
            (2, None) => (counter.count, counter.falling) = (0, false),
            (3, _) if self.mode.clocking == Clocking::Stopped => {
                registers.fill(0);
                *self = Self::new(self.spec);
            }
            _ => {}
        }
    }
}

fn place(counter: &mut Counter, word: Word) -> &mut u16 {
    match word {
        Word::Count => &mut counter.count,
        Word::Value(index) => &mut counter.values[index],
        Word::Buffer(index) => &mut counter.buffers[index],
    }
}
