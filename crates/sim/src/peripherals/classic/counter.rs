//! The counting unit of a timer, in ticks of whatever clocks it.

use crate::peripherals::counting::Counting;

/// Bits of [`Counter::flags`], after one for each compare unit.
const OVERFLOW: u8 = 1 << 3;
const CAPTURE: u8 = 1 << 4;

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

    fn leave_top(&mut self) {
        self.falling = self.has_two_slopes();
        self.count = if self.falling { self.count.saturating_sub(1) } else { 0 };
        if self.top == Top::Capture {
            self.flags |= CAPTURE;
        }
        if self.waveform == Waveform::FastPwm {
            self.flags |= OVERFLOW;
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
        for (unit, &value) in self.compare.iter().enumerate() {
            self.flags |= u8::from(value == self.count && !blocked) << unit;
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
        if self.has_two_slopes() { (2 * top).max(1) } else { top + 1 }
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
        (mode, values(), values(), value(), value(), any::<[bool; 2]>()).prop_map(
            |((waveform, top), compare, buffers, count, capture, [falling, blocked])| {
                let mut counter = Counter { count, capture, buffers, ..Counter::new(0xff) };
                (counter.compare, counter.falling, counter.blocked) = (compare, falling, blocked);
                counter.set_mode(waveform, top);
                counter
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(10_000))]

        #[test]
        fn leaping_equals_ticking(start in counters(), ticks in 0..4000u64, flag in 0..5u8) {
            assert_leaps_as_it_ticks(start, ticks, 1u8 << flag);
        }
    }
}
