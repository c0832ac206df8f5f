//! Where TC, TCA and TCB keep their registers, and what their control registers select.

use avrprof_parts::modern::TimerKind::{self, Tc, Tca, Tcb};

use super::counter::{FIRST_MATCH, PERIOD, Slope, VALUES};

const CTRLA: usize = 0;
const CTRLB: usize = 1;
const CTRLD: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Register {
    /// It holds what is written to it.
    Setting,
    Flags,
    /// A one that is written sets a bit of the direction and the command, or clears it.
    Command {
        sets: bool,
    },
    /// The same for the bits that tell which buffers are valid.
    Valid {
        sets: bool,
    },
    /// TCB's STATUS.
    Running,
    Word {
        word: Word,
        is_high: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Count,
    /// The period or a channel, by its index among the counter's values.
    Value(usize),
    Buffer(usize),
}

/// What makes a timer count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clocking {
    Stopped,
    /// The system clock, divided by this power of two.
    Divided(u8),
    /// The clock of the TCA with this number.
    AsTca(usize),
    /// The events of a channel. On AVRxt it is `None`, and the event system names the channel.
    Events(Option<usize>),
}

/// What the control registers of a timer select.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    pub clocking: Clocking,
    pub slope: Slope,
    pub top: Option<usize>,
    /// The flags of the channels that compare, and of those that capture.
    pub comparing: u8,
    pub capturing: u8,
    /// On the XMEGA, the event channel on which the first channel captures.
    pub capture_channel: Option<usize>,
    /// A capture comes a cycle later, which lets the carry from a lower timer arrive first.
    pub delays_capture: bool,
    pub restarts_at_capture: bool,
    /// It counts in 8 bits. A TCA is then split in two such timers.
    pub is_narrow: bool,
    /// On AVRxt, a bit for each waveform output that is enabled.
    pub outputs: u8,
    /// A TCB captures on the falling edges of its event.
    pub captures_falling: bool,
    pub runs_in_standby: bool,
    pub is_modelled: bool,
}

pub fn bytes(kind: TimerKind) -> usize {
    if matches!(kind, Tcb { .. }) { 0x10 } else { 0x40 }
}

pub fn temp(kind: TimerKind) -> usize {
    if matches!(kind, Tcb { .. }) { 9 } else { 0xf }
}

pub fn register(kind: TimerKind, offset: usize) -> Register {
    let word = |word| Register::Word { word, is_high: offset % 2 == 1 };
    let sets = offset % 2 == 1;
    match (kind, offset) {
        (Tc { .. }, 0xc) | (Tca, 0xb) | (Tcb { .. }, 6) => Register::Flags,
        (Tc { .. }, 8 | 9) | (Tca, 4 | 5) => Register::Command { sets },
        (Tc { .. }, 0xa | 0xb) | (Tca, 6 | 7) => Register::Valid { sets },
        (Tcb { .. }, 7) => Register::Running,
        (Tcb { .. }, 0xa | 0xb) | (_, 0x20 | 0x21) => word(Word::Count),
        (Tcb { .. }, 0xc | 0xd) => word(Word::Value(1)),
        (_, 0x26..0x30) => word(Word::Value((offset - 0x26) / 2 % VALUES)),
        (_, 0x36..0x40) => word(Word::Buffer((offset - 0x36) / 2 % VALUES)),
        _ => Register::Setting,
    }
}

/// The level of the interrupt for this bit of the flags, which is 0 if that is off.
pub fn level(kind: TimerKind, registers: &[u8], bit: u8) -> u8 {
    match kind {
        Tc { .. } => registers[6 + usize::from(bit / 4)] >> (bit % 4 * 2) & 3,
        Tca => registers[0xa] >> bit & 1,
        Tcb { .. } => registers[5] >> bit & 1,
    }
}

/// The vector for this bit of the flags, counted from the timer's first.
pub fn vector(kind: TimerKind, bit: u8) -> u8 {
    match kind {
        Tcb { .. } => 0,
        _ if bit < 4 => bit,
        _ => bit - 2,
    }
}

impl Mode {
    pub const RESET: Self = Self {
        clocking: Clocking::Stopped,
        slope: Slope::Single,
        top: Some(PERIOD),
        comparing: 0,
        capturing: 0,
        capture_channel: None,
        delays_capture: false,
        restarts_at_capture: false,
        is_narrow: false,
        outputs: 0,
        captures_falling: false,
        runs_in_standby: false,
        is_modelled: true,
    };

    pub fn of(kind: TimerKind, registers: &[u8]) -> Self {
        match kind {
            Tc { channels } => Self::of_tc(registers, u8::MAX >> (4 - channels) & 0xf0),
            Tca => Self::of_tca(registers),
            Tcb { .. } => Self::of_tcb(registers),
        }
    }

    fn of_waveform(control: u8) -> Self {
        let slope = match control & 7 {
            mode @ 5.. => Slope::Dual { at_top: mode != 7, at_bottom: mode != 5 },
            _ => Slope::Single,
        };
        Self { slope, top: Some(if control & 7 == 1 { 1 } else { PERIOD }), ..Self::RESET }
    }

    fn of_tc(registers: &[u8], channels: u8) -> Self {
        let (events, byte_mode) = (registers[CTRLD], registers[4] & 3);
        let action = if events & 8 == 0 { 0 } else { events >> 5 };
        let capturing = if action == 1 { registers[CTRLB] & channels } else { 0 };
        Self {
            clocking: match usize::from(registers[CTRLA] & 15) {
                0 => Clocking::Stopped,
                select @ ..8 => Clocking::Divided([0, 1, 2, 3, 6, 8, 10][select - 1]),
                select => Clocking::Events(Some(select - 8)),
            },
            comparing: channels & !capturing,
            capturing,
            capture_channel: Some(usize::from(events & 7)),
            delays_capture: events & 0x10 != 0,
            is_modelled: action <= 1 && byte_mode == 0,
            ..Self::of_waveform(registers[CTRLB])
        }
    }

    fn of_tca(registers: &[u8]) -> Self {
        let (control, is_narrow) = (registers[CTRLA], registers[CTRLD] & 1 != 0);
        let events = if is_narrow { 0 } else { registers[9] };
        Self {
            clocking: match (control & 1, events & 1) {
                (0, _) => Clocking::Stopped,
                (_, 0) => {
                    Clocking::Divided([0, 1, 2, 3, 4, 6, 8, 10][usize::from(control >> 1 & 7)])
                }
                _ => Clocking::Events(None),
            },
            comparing: 7 * FIRST_MATCH,
            is_narrow,
            outputs: match registers[CTRLB] {
                enables if is_narrow => enables & 7 | enables >> 1 & 0x38,
                enables if enables & 7 != 0 => enables >> 4 & 7,
                _ => 0,
            },
            runs_in_standby: control & 0x80 != 0,
            is_modelled: events & 0x10 == 0 && (events & 1 == 0 || events & 0xe == 0),
            ..Self::of_waveform(if is_narrow { 0 } else { registers[CTRLB] })
        }
    }

    fn of_tcb(registers: &[u8]) -> Self {
        const PERIODIC: u8 = 0;
        const CAPTURE: u8 = 2;
        const FREQUENCY: u8 = 3;
        const PWM: u8 = 7;
        let (control, mode) = (registers[CTRLA], registers[CTRLB] & 7);
        let captures = matches!(mode, CAPTURE | FREQUENCY);
        Self {
            clocking: match control >> 1 & 7 {
                _ if control & 1 == 0 => Clocking::Stopped,
                shift @ (0 | 1) => Clocking::Divided(shift),
                7 => Clocking::Events(None),
                select => Clocking::AsTca(usize::from(select - 2)),
            },
            top: (!captures).then_some(1),
            capturing: if captures && control & registers[4] & 1 != 0 { FIRST_MATCH } else { 0 },
            delays_capture: control & 0x20 != 0,
            restarts_at_capture: mode == FREQUENCY,
            is_narrow: mode == PWM,
            outputs: u8::from(mode == PWM && registers[CTRLB] & 0x10 != 0),
            captures_falling: registers[4] & 0x10 != 0,
            runs_in_standby: control & 0x40 != 0,
            is_modelled: captures || matches!(mode, PERIODIC | PWM),
            ..Self::RESET
        }
    }
}
