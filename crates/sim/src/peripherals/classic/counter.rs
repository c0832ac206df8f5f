//! The counting unit of a timer, in ticks of whatever clocks it.

use crate::peripherals::counting::Counting;

/// Bits of [`Counter::flags`], after one for each compare unit.
const OVERFLOW: u8 = 1 << 3;
pub const CAPTURE: u8 = 1 << 4;
/// This one belongs to no interrupt. It says that a compare output has changed.
pub const OUTPUT_CHANGED: u8 = 1 << 5;

// What a compare output does at a match on the way up, by its COM bits.
const TOGGLE: u8 = 1;
const SET: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Waveform {
    /// Normal mode, and clear on compare.
    Plain,
    FastPwm,
    PhaseCorrect,
    PhaseAndFrequencyCorrect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Top {
    Fixed(u16),
    CompareA,
    Capture,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub count: u16,
    pub capture: u16,
    /// What the firmware wrote to each compare register.
    pub buffers: [u16; 3],
    pub flags: u8,
    /// A bit for the level of each compare output.
    pub outputs: u8,
    /// The COM bits of each, which are 0 while it is not connected.
    pub actions: [u8; 3],
    compare: [u16; 3],
    max: u16,
    waveform: Waveform,
    top: Top,
    falling: bool,
    /// The count has been written since the last tick, so that the next one sees no match.
    blocked: bool,
}

impl Counter {
    pub fn new(max: u16) -> Self {
        Self {
            count: 0,
            capture: 0,
            buffers: [0; 3],
            flags: 0,
            outputs: 0,
            actions: [0; 3],
            compare: [0; 3],
            max,
            waveform: Waveform::Plain,
            top: Top::Fixed(max),
            falling: false,
            blocked: false,
        }
    }

    pub fn set_mode(&mut self, waveform: Waveform, top: Top) {
        (self.waveform, self.top) = (waveform, top);
        self.falling &= self.has_two_slopes();
        if waveform == Waveform::Plain {
            self.compare = self.buffers;
        }
    }

    pub fn set_count(&mut self, count: u16) {
        (self.count, self.blocked) = (count, true);
    }

    /// Where TOP is fixed, the bits above it are lost as the value is written.
    pub fn set_compare(&mut self, unit: usize, value: u16) {
        let value = if let Top::Fixed(top) = self.top { value & top } else { value };
        self.buffers[unit] = value;
        if self.waveform == Waveform::Plain {
            self.compare[unit] = value;
        }
    }

    /// Takes the COM bits of a compare unit, in the mode that has been set.
    pub fn set_action(&mut self, unit: usize, bits: u8) {
        let may_toggle =
            self.waveform == Waveform::Plain || unit == 0 && !matches!(self.top, Top::Fixed(_));
        self.actions[unit] = if bits == TOGGLE && !may_toggle { 0 } else { bits };
    }

    /// Acts on a compare output as a match would, which the PWM modes do not allow.
    pub fn force_match(&mut self, unit: usize) {
        if self.waveform == Waveform::Plain {
            self.act(unit, false);
            self.flags &= !OUTPUT_CHANGED;
        }
    }

    /// Copies the count to the capture register, unless that holds TOP.
    pub fn capture_count(&mut self) {
        if self.top != Top::Capture {
            (self.capture, self.flags) = (self.count, self.flags | CAPTURE);
        }
    }

    /// A PWM output does the `opposite` on the way down, and at the start of a single slope.
    fn act(&mut self, unit: usize, opposite: bool) {
        let is_high = self.outputs >> unit & 1 != 0;
        let changes = match self.actions[unit] {
            0 => false,
            TOGGLE => true,
            action => is_high != ((action == SET) != opposite),
        };
        if changes {
            (self.outputs, self.flags) = (self.outputs ^ 1 << unit, self.flags | OUTPUT_CHANGED);
        }
    }

    fn leave_top(&mut self) {
        self.falling = self.has_two_slopes();
        self.count = if self.falling { self.count.saturating_sub(1) } else { 0 };
        if self.top == Top::Capture {
            self.flags |= CAPTURE;
        }
        if self.waveform == Waveform::FastPwm {
            self.flags |= OVERFLOW;
            for (unit, action) in self.actions.into_iter().enumerate() {
                if action > TOGGLE {
                    self.act(unit, true);
                }
            }
        }
        if matches!(self.waveform, Waveform::FastPwm | Waveform::PhaseCorrect) {
            self.compare = self.buffers;
        }
    }

    fn top(&self) -> u16 {
        match self.top {
            Top::Fixed(top) => top,
            Top::CompareA => self.compare[0],
            Top::Capture => self.capture,
        }
    }

    fn has_two_slopes(&self) -> bool {
        matches!(self.waveform, Waveform::PhaseCorrect | Waveform::PhaseAndFrequencyCorrect)
    }
}

impl Counting for Counter {
    fn count(&self) -> u16 {
        self.count
    }

    fn flags(&mut self) -> &mut u8 {
        &mut self.flags
    }

    fn skip(&mut self, ticks: u16) {
        self.count = if self.falling { self.count - ticks } else { self.count + ticks };
    }

    #[inline]
    fn quiet_ticks(&self) -> u16 {
        let count = self.count;
        let [a, b, c] = self.compare;
        // A value that the count has passed wraps to more than the distance to the end.
        if self.blocked || self.falling && count == 0 {
            0
        } else if self.falling {
            [a, b, c].into_iter().map(|value| count.wrapping_sub(value)).fold(count - 1, u16::min)
        } else {
            let distances = [a, b, c, self.top()].map(|value| value.wrapping_sub(count));
            distances.into_iter().fold(self.max - count, u16::min)
        }
    }

    fn tick(&mut self) {
        let blocked = std::mem::take(&mut self.blocked);
        for (unit, value) in self.compare.into_iter().enumerate() {
            if value == self.count && !blocked {
                self.flags |= 1 << unit;
                // So a value of zero keeps a PWM output at one level, and TOP at the other.
                let leads_down = value != 0 && (self.falling || value == self.top());
                self.act(unit, self.has_two_slopes() && leads_down);
            }
        }
        if self.falling && self.count == 0 {
            self.falling = false;
            if self.waveform == Waveform::PhaseAndFrequencyCorrect {
                self.compare = self.buffers;
            }
        }
        let at_top = self.count == self.top() && (!blocked || matches!(self.top, Top::Fixed(_)));
        if self.waveform == Waveform::Plain && self.count == self.max {
            self.flags |= OVERFLOW;
        }
        if at_top && !self.falling {
            self.leave_top();
        } else if self.falling {
            self.count -= 1;
        } else {
            self.count = self.count.wrapping_add(1) & self.max;
        }
        if self.falling && self.count == 0 {
            self.flags |= OVERFLOW;
        }
    }

    fn period(&self) -> u64 {
        let top = u64::from(self.top());
        let period = if self.has_two_slopes() { (2 * top).max(1) } else { top + 1 };
        if self.actions.contains(&TOGGLE) { 2 * period } else { period }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Waveform::*;
    use super::*;
    use crate::peripherals::counting::assert_leaps_as_it_ticks;

    fn counters() -> impl Strategy<Value = Counter> {
        let value = || prop_oneof![0..4u16, 0..256u16, 253..256u16];
        let waveforms = vec![Plain, FastPwm, PhaseCorrect, PhaseAndFrequencyCorrect];
        let tops = vec![Top::Fixed(0xff), Top::Fixed(0x3f), Top::CompareA, Top::Capture];
        let mode = (prop::sample::select(waveforms), prop::sample::select(tops));
        let values = || [value(), value(), value()];
        (mode, values(), values(), value(), value(), any::<[bool; 2]>(), [0..4u8, 0..4, 0..4])
            .prop_map(
                |(
                    (waveform, top),
                    compare,
                    buffers,
                    count,
                    capture,
                    [falling, blocked],
                    actions,
                )| {
                    let mut counter = Counter { count, capture, buffers, ..Counter::new(0xff) };
                    (counter.compare, counter.falling, counter.blocked) =
                        (compare, falling, blocked);
                    counter.set_mode(waveform, top);
                    actions
                        .into_iter()
                        .enumerate()
                        .for_each(|(unit, bits)| counter.set_action(unit, bits));
                    counter
                },
            )
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(10_000))]

        #[test]
        fn leaping_equals_ticking(start in counters(), ticks in 0..4000u64, flag in 0..6u8) {
            assert_leaps_as_it_ticks(start, ticks, 1u8 << flag);
        }
    }
}
