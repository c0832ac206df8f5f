//! A timer: its registers and its prescaler. The count is worked out when it is needed.

use super::clock::{Clock, Clocks};
use super::counter::Waveform::{FastPwm, PhaseAndFrequencyCorrect, PhaseCorrect, Plain};
use super::counter::{Counter, Top};
use super::{NEVER, Outlook};
use crate::part::io::{Bit, TimerInterrupt, TimerLayout, TimerSpec};

/// By clock select less one, the powers of two by which a prescaler divides.
const SHARED_SHIFTS: &[u32] = &[0, 3, 6, 8, 10];
const ASYNCHRONOUS_SHIFTS: &[u32] = &[0, 3, 5, 6, 7, 8, 10];

#[derive(Clone, Copy, Debug)]
pub enum TimerRegister {
    /// One that holds the bits of this mask. The others are strobes, and read as zero.
    Control(u8),
    Low(Value),
    High(Value),
}

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Count,
    Compare(u8),
    Capture,
}

#[derive(Clone, Debug)]
pub struct Timer {
    spec: &'static TimerSpec,
    counter: Counter,
    /// The high byte that all 16-bit registers share.
    temp: u8,
    clock_select: u8,
    on_crystal: bool,
    prescaler_held: bool,
    /// On the timer's source clock: the prescaler's last reset, and how far the counter has run.
    origin: u64,
    synced: u64,
}

impl Timer {
    pub fn new(spec: &'static TimerSpec) -> Self {
        let is_wide = matches!(spec.layout, TimerLayout::Wide { .. });
        Self {
            spec,
            counter: Counter::new(if is_wide { 0xffff } else { 0xff }),
            temp: 0,
            clock_select: 0,
            on_crystal: false,
            prescaler_held: false,
            origin: 0,
            synced: 0,
        }
    }

    pub fn registers(spec: &TimerSpec) -> Vec<(usize, TimerRegister)> {
        use TimerRegister::{Control, High, Low};
        let (mut registers, capture) = match spec.layout {
            TimerLayout::Compact { control } => (vec![(control, Control(0x7f))], None),
            TimerLayout::Narrow { control_a: a, control_b: b } => {
                (vec![(a, Control(0xf3)), (b, Control(0x0f))], None)
            }
            TimerLayout::Wide { control_a: a, control_b: b, control_c: c, capture } => {
                (vec![(a, Control(0xff)), (b, Control(0xdf)), (c, Control(0))], Some(capture))
            }
        };
        let compare = (0..).zip(spec.compare).map(|(unit, at)| (at, Value::Compare(unit)));
        for (address, value) in
            compare.chain([(Some(spec.count), Value::Count), (capture, Value::Capture)])
        {
            registers.extend(address.map(|low| (low, Low(value))));
            registers.extend(capture.and(address).map(|low| (low + 1, High(value))));
        }
        registers
    }

    /// Runs the counter up to `time`. Returns whether that set a flag.
    #[inline]
    pub fn catch_up(&mut self, clocks: &Clocks, time: u64) -> bool {
        let now = self.source(clocks, time).max(self.synced);
        let (from, flags) = (std::mem::replace(&mut self.synced, now), self.counter.flags);
        if let Some(shift) = self.shift().filter(|_| now != from) {
            self.counter.advance(((now - self.origin) >> shift) - ((from - self.origin) >> shift));
        }
        self.counter.flags != flags
    }

    pub fn read(&mut self, register: TimerRegister, stored: u8) -> u8 {
        let bytes = |value| match value {
            Value::Count => self.counter.count.to_le_bytes(),
            Value::Compare(unit) => self.counter.buffers[usize::from(unit)].to_le_bytes(),
            Value::Capture => self.counter.capture.to_le_bytes(),
        };
        match register {
            TimerRegister::Control(_) => stored,
            TimerRegister::Low(value @ Value::Compare(_)) => bytes(value)[0],
            TimerRegister::High(value @ Value::Compare(_)) => bytes(value)[1],
            TimerRegister::Low(value) => {
                let [low, high] = bytes(value);
                self.temp = high;
                low
            }
            TimerRegister::High(_) => self.temp,
        }
    }

    /// Writes the low byte of `value` at the end of the cycle before `time`.
    pub fn write_low(&mut self, value: Value, low: u8, clocks: &Clocks, time: u64) {
        let word = u16::from_le_bytes([low, self.temp]);
        // A write of the count takes the place of that cycle's step.
        self.catch_up(clocks, time.saturating_sub(matches!(value, Value::Count).into()));
        self.synced = self.source(clocks, time).max(self.synced);
        match value {
            Value::Count => self.counter.set_count(word),
            Value::Compare(unit) => self.counter.set_compare(unit.into(), word),
            Value::Capture => self.counter.capture = word,
        }
    }

    pub fn write_high(&mut self, high: u8) {
        self.temp = high;
    }

    /// Takes the mode and the clock from the control registers.
    pub fn configure(&mut self, data: &[u8]) {
        let (mode, clock_control) = match self.spec.layout {
            TimerLayout::Compact { control } => {
                (Bit::gather(&[Bit(control, 6), Bit(control, 3)], data), control)
            }
            TimerLayout::Narrow { control_a: a, control_b: b }
            | TimerLayout::Wide { control_a: a, control_b: b, .. } => {
                (Bit::gather(&[Bit(a, 0), Bit(a, 1), Bit(b, 3), Bit(b, 4)], data), b)
            }
        };
        self.clock_select = data[clock_control] & 7;
        let by_resolution = Top::Fixed((0x80 << (mode & 3)) - 1);
        let by_register = if mode & 1 == 0 { Top::Capture } else { Top::CompareA };
        let (waveform, top) = match (matches!(self.spec.layout, TimerLayout::Wide { .. }), mode) {
            (false, 1) => (PhaseCorrect, Top::Fixed(0xff)),
            (false, 2) | (true, 4) => (Plain, Top::CompareA),
            (false, 3) => (FastPwm, Top::Fixed(0xff)),
            (false, 5) | (true, 10 | 11) => (PhaseCorrect, by_register),
            (false, 7) | (true, 14 | 15) => (FastPwm, by_register),
            (false, _) => (Plain, Top::Fixed(0xff)),
            (true, 1..=3) => (PhaseCorrect, by_resolution),
            (true, 5..=7) => (FastPwm, by_resolution),
            (true, 8 | 9) => (PhaseAndFrequencyCorrect, by_register),
            (true, 12) => (Plain, Top::Capture),
            (true, _) => (Plain, Top::Fixed(0xffff)),
        };
        self.counter.set_mode(waveform, top);
    }

    pub fn counts_pin_edges(&self) -> bool {
        usize::from(self.clock_select) > self.shifts().len()
    }

    /// Follows the bit that resets the prescaler, which may be `held` set.
    pub fn reset_prescaler(&mut self, reset: bool, held: bool) {
        if reset || self.prescaler_held {
            self.origin = self.synced;
        }
        self.prescaler_held = reset && held;
    }

    pub fn select_crystal(&mut self, on: bool, clocks: &Clocks, time: u64) {
        if self.spec.asynchronous && std::mem::replace(&mut self.on_crystal, on) != on {
            self.synced = self.source(clocks, time);
            self.origin = self.synced;
        }
    }

    pub fn is_asynchronous(&self) -> bool {
        self.spec.asynchronous
    }

    /// This timer's bits of the flag register at `address`.
    pub fn flags_in(&self, address: usize) -> u8 {
        let set = self.interrupts().filter(|(flag, _)| self.counter.flags & flag != 0);
        set.filter(|(_, spec)| spec.flag.0 == address).map(|(_, spec)| 1 << spec.flag.1).sum()
    }

    pub fn clear_flags(&mut self, chosen: impl Fn(&TimerInterrupt) -> bool) {
        for (flag, _) in self.interrupts().filter(|(_, spec)| chosen(spec)) {
            self.counter.flags &= !flag;
        }
    }

    pub fn outlook(&self, data: &[u8], clocks: &Clocks) -> Outlook {
        let (mut pending, mut awaited) = (0, 0);
        for (flag, spec) in self.interrupts().filter(|(_, spec)| spec.enable.is_set(data)) {
            if self.counter.flags & flag != 0 {
                pending |= 1 << spec.vector;
            } else {
                awaited |= flag;
            }
        }
        let due = self.shift().filter(|_| awaited != 0).and_then(|shift| {
            let tick =
                ((self.synced - self.origin) >> shift) + self.counter.ticks_until(awaited)?;
            let source = self.origin.checked_add(tick.checked_mul(1 << shift)?)?;
            Some(clocks.when(self.clock(), source))
        });
        Outlook { pending, due: due.unwrap_or(NEVER) }
    }

    /// Each interrupt, after its bit among the counter's flags.
    fn interrupts(&self) -> impl Iterator<Item = (u8, &'static TimerInterrupt)> + use<> {
        let all = self.spec.interrupts.iter().enumerate();
        all.filter_map(|(index, spec)| Some((1 << index, spec.as_ref()?)))
    }

    fn source(&self, clocks: &Clocks, time: u64) -> u64 {
        clocks.periods(self.clock(), time)
    }

    pub fn clock(&self) -> Clock {
        match (self.on_crystal, self.spec.asynchronous) {
            (true, _) => Clock::Crystal,
            (false, true) => Clock::AsynchronousTimer,
            (false, false) => Clock::Io,
        }
    }

    fn shifts(&self) -> &'static [u32] {
        if self.spec.asynchronous { ASYNCHRONOUS_SHIFTS } else { SHARED_SHIFTS }
    }

    /// `None` while the counter has no clock.
    fn shift(&self) -> Option<u32> {
        let shift = *self.shifts().get(usize::from(self.clock_select.checked_sub(1)?))?;
        (shift == 0 || !self.prescaler_held).then_some(shift)
    }
}
