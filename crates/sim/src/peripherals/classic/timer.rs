//! A timer: its registers and its prescaler. The count is worked out when it is needed.

use std::sync::Arc;

use avrprof_parts::Bit;
use avrprof_parts::classic::{PrescalerReset, TimerInterrupt, TimerLayout, TimerSpec};
use avrprof_parts::io::SleepMode;

use super::counter::Waveform::{FastPwm, PhaseAndFrequencyCorrect, PhaseCorrect, Plain};
use super::counter::{Counter, Top};
use crate::clock::{Clock, Clocks, NEVER};
use crate::host::WarningKind;
use crate::peripheral::{Awaited, Context, NextEvent, Peripheral, Read, ResetCause};
use crate::peripherals::counting::Counting;

#[derive(Clone, Copy, Debug)]
enum Register {
    /// One that holds the bits of this mask. The others are strobes, and read as zero.
    Control(u8),
    Low(Value),
    High(Value),
    /// These three may be shared with other timers.
    Flags,
    Mask,
    PrescalerReset(PrescalerReset),
    CrystalSelect(Bit),
}

#[derive(Clone, Copy, Debug)]
enum Value {
    Count,
    Compare(u8),
    Capture,
}

#[derive(Clone, Debug)]
pub struct Timer {
    spec: &'static TimerSpec,
    registers: Arc<[(usize, Register)]>,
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

fn registers(spec: &TimerSpec) -> Vec<(usize, Register)> {
    use Register::{Control, High, Low};
    let (mut registers, capture) = match spec.layout {
        TimerLayout::Compact { control, mask } => (vec![(control, Control(mask))], None),
        TimerLayout::Narrow { control_a: a, control_b: b } => {
            (vec![(a, Control(0xf3)), (b, Control(0x0f))], None)
        }
        TimerLayout::Wide { control_a: a, control_b: b, control_c: c, capture } => {
            let strobes = c.map(|c| (c, Control(0)));
            (
                [(a, Control(0xff)), (b, Control(0xdf))].into_iter().chain(strobes).collect(),
                Some(capture),
            )
        }
        // Its TOP is kept where the other timers have their capture register.
        TimerLayout::HighSpeed { control, top, .. } => {
            (vec![(control, Control(0xff)), (top, Low(Value::Capture))], None)
        }
    };
    let compare = (0..).zip(spec.compare).map(|(unit, at)| (at, Value::Compare(unit)));
    for (address, value) in
        compare.chain([(Some(spec.count), Value::Count), (capture, Value::Capture)])
    {
        registers.extend(address.map(|low| (low, Low(value))));
        registers.extend(capture.and(address).map(|low| (low + 1, High(value))));
    }
    for interrupt in spec.interrupts.iter().flatten() {
        // Firmware polls the flags more than anything else, so they are found first.
        registers.insert(0, (interrupt.flag.0, Register::Flags));
        registers.push((interrupt.enable.0, Register::Mask));
    }
    registers.extend(spec.prescaler_reset.map(|it| (it.bit.0, Register::PrescalerReset(it))));
    registers.extend(spec.crystal_select.map(|bit| (bit.0, Register::CrystalSelect(bit))));
    registers
}

impl Timer {
    pub fn new(spec: &'static TimerSpec) -> Self {
        let is_wide = matches!(spec.layout, TimerLayout::Wide { .. });
        let mut counter = Counter::new(if is_wide { 0xffff } else { 0xff });
        if matches!(spec.layout, TimerLayout::HighSpeed { .. }) {
            counter.capture = 0xff;
        }
        Self {
            spec,
            registers: registers(spec).into(),
            counter,
            temp: 0,
            clock_select: 0,
            on_crystal: false,
            prescaler_held: false,
            origin: 0,
            synced: 0,
        }
    }

    fn register(&self, address: usize) -> Register {
        let found = self.registers.iter().find(|&&(at, _)| at == address);
        found.expect("the bus passes on only the addresses that the timer has named").1
    }

    /// Runs the counter up to `time`. Returns whether that set a flag.
    #[inline]
    fn catch_up(&mut self, clocks: &Clocks, time: u64) -> bool {
        let now = self.source(clocks, time).max(self.synced);
        let (from, flags) = (std::mem::replace(&mut self.synced, now), self.counter.flags);
        if let Some(shift) = self.shift().filter(|_| now != from) {
            self.counter.advance(((now - self.origin) >> shift) - ((from - self.origin) >> shift));
        }
        self.counter.flags != flags
    }

    fn bytes(&self, value: Value) -> [u8; 2] {
        match value {
            Value::Count => self.counter.count.to_le_bytes(),
            Value::Compare(unit) => self.counter.buffers[usize::from(unit)].to_le_bytes(),
            Value::Capture => self.counter.capture.to_le_bytes(),
        }
    }

    /// Writes the low byte of `value` at the end of the cycle before `time`.
    fn write_low(&mut self, value: Value, low: u8, clocks: &Clocks, time: u64) {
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

    /// Takes the mode and the clock from the control registers.
    fn configure(&mut self, data: &[u8]) {
        let (mode, clock_control) = match self.spec.layout {
            TimerLayout::HighSpeed { control, pwm, .. } => {
                self.clock_select = data[control] & 15;
                return match (Bit::gather(&pwm, data), Bit(control, 7).is_set(data)) {
                    (0, false) => self.counter.set_mode(Plain, Top::Fixed(0xff)),
                    (0, true) => self.counter.set_mode(Plain, Top::Capture),
                    _ => self.counter.set_mode(FastPwm, Top::Capture),
                };
            }
            TimerLayout::Compact { control, .. } => {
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

    /// Follows the bit that resets this timer's prescaler, which TSM may hold set.
    fn write_prescaler_reset(&mut self, reset: PrescalerReset, value: u8, data: &mut [u8]) {
        let is_held = value & reset.hold != 0;
        data[reset.bit.0] = if is_held { value } else { value & !reset.strobes };
        let resets = value & reset.bit.mask() != 0;
        if resets || self.prescaler_held {
            self.origin = self.synced;
        }
        self.prescaler_held = resets && is_held;
        // The high-speed timer has one of its mode bits in this register.
        self.configure(data);
    }

    fn write_crystal_select(&mut self, select: Bit, value: u8, io: &mut Context) {
        // The bits below say that an update is under way, which none ever is here.
        io.data[select.0] = value & u8::MAX << select.1;
        let on = select.is_set(io.data);
        if std::mem::replace(&mut self.on_crystal, on) != on {
            self.synced = self.source(io.clocks, io.now);
            self.origin = self.synced;
        }
    }

    /// This timer's bits of the flag register at `address`.
    fn flags_in(&self, address: usize) -> u8 {
        let set = self.interrupts().filter(|(flag, _)| self.counter.flags & flag != 0);
        set.filter(|(_, spec)| spec.flag.0 == address).map(|(_, spec)| 1 << spec.flag.1).sum()
    }

    fn clear_flags(&mut self, chosen: impl Fn(&TimerInterrupt) -> bool) {
        for (flag, _) in self.interrupts().filter(|(_, spec)| chosen(spec)) {
            self.counter.flags &= !flag;
        }
    }

    /// Each interrupt, after its bit among the counter's flags.
    fn interrupts(&self) -> impl Iterator<Item = (u8, &'static TimerInterrupt)> + use<> {
        let all = self.spec.interrupts.iter().enumerate();
        all.filter_map(|(index, spec)| Some((1 << index, spec.as_ref()?)))
    }

    fn source(&self, clocks: &Clocks, time: u64) -> u64 {
        clocks.periods(self.clock(), time)
    }

    fn clock(&self) -> Clock {
        match (self.on_crystal, self.spec.crystal_select.is_some()) {
            (true, _) => Clock::Crystal,
            (false, true) => Clock::AsynchronousTimer,
            (false, false) => Clock::Io,
        }
    }

    /// `None` while the counter has no clock.
    fn shift(&self) -> Option<u8> {
        let shift = *self.spec.shifts.get(usize::from(self.clock_select.checked_sub(1)?))?;
        (shift == 0 || !self.prescaler_held).then_some(shift)
    }
}

impl Peripheral for Timer {
    fn registers(&self) -> Vec<usize> {
        self.registers.iter().map(|&(address, _)| address).collect()
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {
        *self = Self::new(self.spec);
    }

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        let register = self.register(address);
        if matches!(
            register,
            Register::Mask | Register::PrescalerReset(_) | Register::CrystalSelect(_)
        ) {
            return io.stored(address);
        }
        let has_set_flag = self.catch_up(io.clocks, io.now);
        let value = match register {
            Register::Flags => self.flags_in(address),
            Register::Low(value @ Value::Compare(_)) => self.bytes(value)[0],
            Register::High(value @ Value::Compare(_)) => self.bytes(value)[1],
            Register::Low(value) => {
                let [low, high] = self.bytes(value);
                self.temp = high;
                low
            }
            Register::High(_) => self.temp,
            _ => io.data[address],
        };
        match self.shift() {
            _ if has_set_flag => Read::Changed(value),
            Some(_) => Read::Running(value),
            None => Read::Steady(value, Awaited::Other("a timer that is stopped")),
        }
    }

    fn write(&mut self, address: usize, byte: u8, io: &mut Context) {
        let register = self.register(address);
        if !matches!(register, Register::Low(_)) {
            self.catch_up(io.clocks, io.now);
        }
        match register {
            Register::Low(value) => self.write_low(value, byte, io.clocks, io.now),
            Register::High(_) => self.temp = byte,
            Register::Control(mask) => {
                io.data[address] = byte & mask;
                self.configure(io.data);
                if usize::from(self.clock_select) > self.spec.shifts.len() {
                    io.warn(WarningKind::Unmodelled("a timer's external clock"));
                }
            }
            Register::Flags => {
                self.clear_flags(|it| it.flag.0 == address && byte >> it.flag.1 & 1 != 0)
            }
            Register::Mask => io.data[address] = byte,
            Register::PrescalerReset(reset) => self.write_prescaler_reset(reset, byte, io.data),
            Register::CrystalSelect(select) => self.write_crystal_select(select, byte, io),
        }
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        self.catch_up(io.clocks, io.now);
        let (mut pending, mut awaited) = (0, 0);
        for (flag, spec) in self.interrupts().filter(|(_, spec)| spec.enable.is_set(io.data)) {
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
            Some(io.clocks.when(self.clock(), source))
        });
        NextEvent { pending, due: due.unwrap_or(NEVER) }
    }

    fn acknowledge(&mut self, vector: u8, io: &mut Context) {
        self.catch_up(io.clocks, io.now);
        self.clear_flags(|interrupt| interrupt.vector == vector);
    }

    fn wakes(&self, mode: SleepMode, clocks: &Clocks) -> bool {
        clocks.runs_in(self.clock(), mode)
    }

    /// A debugger sees the high byte itself, where the firmware would see TEMP.
    fn peek(&mut self, address: usize, io: &mut Context) -> u8 {
        let read = self.read(address, io);
        match self.register(address) {
            Register::High(value) => self.bytes(value)[1],
            _ => read.value(),
        }
    }

    fn acts_on_ones(&self, address: usize) -> bool {
        matches!(self.register(address), Register::Flags)
    }
}
