//! The counting unit of TC, TCA and TCB, in ticks of whatever clocks it.

use crate::peripherals::counting::Counting;

// Bits of the flags. That of compare channel n is `FIRST_MATCH << n`.
pub const OVERFLOW: u8 = 1;
/// The count has gone from its largest value to zero.
pub const WRAPPED: u8 = 1 << 2;
pub const FIRST_MATCH: u8 = 1 << 4;

/// The index of the period among a counter's values. The compare channels follow it.
pub const PERIOD: usize = 0;
pub const VALUES: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slope {
    Single,
    /// It counts up and down, and overflows at either end or both.
    Dual {
        at_top: bool,
        at_bottom: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Counter {
    pub count: u16,
    pub max: u16,
    pub values: [u16; VALUES],
    pub buffers: [u16; VALUES],
    /// A bit for each buffer that holds a value which has yet to be taken over.
    pub valid: u8,
    /// The index of the value up to which it counts, or `None` for `max`.
    pub top: Option<usize>,
    /// The flags of the channels that compare. The others capture, or do not exist.
    pub comparing: u8,
    pub slope: Slope,
    pub falling: bool,
    /// The buffers are not taken over.
    pub locked: bool,
    /// It changes at each overflow, which gives the waveform of the frequency mode.
    pub is_odd: bool,
    pub flags: u8,
}

impl Counter {
    pub const RESET: Self = Self {
        count: 0,
        max: u16::MAX,
        values: [u16::MAX, 0, 0, 0, 0],
        buffers: [u16::MAX, 0, 0, 0, 0],
        valid: 0,
        top: Some(PERIOD),
        comparing: 0,
        slope: Slope::Single,
        falling: false,
        locked: false,
        is_odd: false,
        flags: 0,
    };

    fn top(&self) -> u16 {
        self.top.map_or(self.max, |index| self.values[index] & self.max)
    }

    /// Each value that is compared with the count, after its flag.
    fn compared(&self) -> impl Iterator<Item = (u8, u16)> + use<> {
        let (comparing, [_, channels @ ..]) = (self.comparing, self.values);
        (0..4)
            .map(|n| FIRST_MATCH << n)
            .zip(channels)
            .filter(move |(flag, _)| comparing & flag != 0)
    }

    /// Takes over the buffers of the period and of the channels that compare.
    pub fn update(&mut self) {
        let taken = self.valid & (self.comparing >> 3 | 1);
        for index in (0..VALUES).filter(|index| taken >> index & 1 != 0) {
            self.values[index] = self.buffers[index];
        }
        self.valid &= !taken;
    }

    /// The level of a PWM output with this compare value.
    pub fn pwm(&self, value: u16) -> bool {
        let leads_down =
            self.slope != Slope::Single && value > 0 && (self.falling || value == self.top());
        self.count < value || self.count == value && leads_down
    }

    /// After how many ticks that level may be another.
    pub fn ticks_to_edge(&self, value: u16) -> u16 {
        self.quiet_ticks().min(self.count.abs_diff(value)).max(1)
    }

    fn end_period(&mut self, overflows: bool) {
        self.flags |= if overflows { OVERFLOW } else { 0 };
        self.is_odd ^= self.slope == Slope::Single;
        if !self.locked {
            self.update();
        }
    }
}

impl Counting for Counter {
    fn count(&self) -> u16 {
        self.count
    }

    fn flags(&mut self) -> &mut u8 {
        &mut self.flags
    }

    fn quiet_ticks(&self) -> u16 {
        let (count, compared) = (self.count, self.compared().map(|(_, value)| value));
        // A value that the count has passed wraps to more than the distance to the end.
        if self.falling {
            compared.map(|value| count.wrapping_sub(value)).fold(count.saturating_sub(1), u16::min)
        } else {
            let distances = compared.chain([self.top()]).map(|value| value.wrapping_sub(count));
            distances.fold(self.max - count, u16::min)
        }
    }

    fn skip(&mut self, ticks: u16) {
        self.count = if self.falling { self.count - ticks } else { self.count + ticks };
    }

    fn tick(&mut self) {
        let count = self.count;
        self.flags |= self.compared().filter(|it| it.1 == count).map(|it| it.0).sum::<u8>();
        self.flags |= if !self.falling && count == self.max { WRAPPED } else { 0 };
        let is_at_end = count == if self.falling { 0 } else { self.top() };
        match (self.slope, self.falling) {
            (_, true) if !is_at_end => self.count -= 1,
            (_, false) if !is_at_end => self.count = count.wrapping_add(1) & self.max,
            (Slope::Single, falling) => {
                self.end_period(true);
                self.count = if falling { self.top() } else { 0 };
            }
            (Slope::Dual { at_top, .. }, false) => {
                self.flags |= if at_top { OVERFLOW } else { 0 };
                (self.count, self.falling) = (count.saturating_sub(1), true);
            }
            (Slope::Dual { at_bottom, .. }, true) => {
                self.end_period(at_bottom);
                (self.count, self.falling) = (self.top().min(1), false);
            }
        }
    }

    fn period(&self) -> u64 {
        let top = u64::from(self.top());
        2 * if self.slope == Slope::Single { top + 1 } else { top.max(1) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::peripherals::counting::assert_leaps_as_it_ticks;

    fn counters() -> impl Strategy<Value = Counter> {
        let value = || prop_oneof![0..4u16, 0..256u16, 253..256u16];
        let values = || [(); VALUES].map(|()| value());
        let top = prop::option::of(0..2usize);
        (values(), values(), value(), top, any::<[u8; 2]>(), any::<[bool; 5]>()).prop_map(
            |(values, buffers, count, top, [valid, comparing], choices)| {
                let [is_dual, at_top, at_bottom, falling, locked] = choices;
                let slope = if is_dual { Slope::Dual { at_top, at_bottom } } else { Slope::Single };
                let (max, comparing, flags) = (0xff, comparing & 0xf0, 0);
                Counter {
                    count,
                    max,
                    values,
                    buffers,
                    valid,
                    top,
                    comparing,
                    slope,
                    falling,
                    locked,
                    is_odd: false,
                    flags,
                }
            },
        )
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(10_000))]

        #[test]
        fn leaping_equals_ticking(start in counters(), ticks in 0..4000u64, flag in 0..8u8) {
            assert_leaps_as_it_ticks(start, ticks, 1u8 << flag);
        }
    }
}
