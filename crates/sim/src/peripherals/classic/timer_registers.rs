//! Where a timer keeps its registers, and the mode that they select.

use avrprof_parts::Bit;
use avrprof_parts::classic::{PrescalerReset, TimerLayout, TimerSpec};

use super::counter::Top;
use super::counter::Waveform::{self, FastPwm, PhaseAndFrequencyCorrect, PhaseCorrect, Plain};

#[derive(Clone, Copy, Debug)]
pub enum Register {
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
pub enum Value {
    Count,
    Compare(u8),
    Capture,
}

pub fn registers(spec: &TimerSpec) -> Vec<(usize, Register)> {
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

/// The clock select bits, and how the timer counts.
pub fn mode(layout: TimerLayout, data: &[u8]) -> (u8, Waveform, Top) {
    let (mode, clock_control) = match layout {
        TimerLayout::HighSpeed { control, pwm, .. } => {
            let clock_select = data[control] & 15;
            return match (Bit::gather(&pwm, data), Bit(control, 7).is_set(data)) {
                (0, false) => (clock_select, Plain, Top::Fixed(0xff)),
                (0, true) => (clock_select, Plain, Top::Capture),
                _ => (clock_select, FastPwm, Top::Capture),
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
    let by_resolution = Top::Fixed((0x80 << (mode & 3)) - 1);
    let by_register = if mode & 1 == 0 { Top::Capture } else { Top::CompareA };
    let (waveform, top) = match (matches!(layout, TimerLayout::Wide { .. }), mode) {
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
    (data[clock_control] & 7, waveform, top)
}
