//! The ATmega128, whose registers lie wherever there was room.

use avrprof_isa::{DataAddress, Timing};

use crate::io::*;
use crate::part::Part;

const TIFR_TIMSK: [usize; 2] = [0x56, 0x57];
const ETIFR_ETIMSK: [usize; 2] = [0x7c, 0x7d];
const SFIOR: usize = 0x40;
const MCUCR: usize = 0x55;
const XMCRA: usize = 0x6d;

const TIMER0: TimerSpec = TimerSpec {
    layout: TimerLayout::Compact { control: 0x53 },
    asynchronous: true,
    count: 0x52,
    compare: [Some(0x51), None, None],
    interrupts: [interrupt(15, TIFR_TIMSK, 1), None, None, interrupt(16, TIFR_TIMSK, 0), None],
};

const TIMER1: TimerSpec = TimerSpec {
    layout: TimerLayout::Wide { control_a: 0x4f, control_b: 0x4e, control_c: 0x7a, capture: 0x46 },
    asynchronous: false,
    count: 0x4c,
    compare: [Some(0x4a), Some(0x48), Some(0x78)],
    interrupts: [
        interrupt(12, TIFR_TIMSK, 4),
        interrupt(13, TIFR_TIMSK, 3),
        interrupt(24, ETIFR_ETIMSK, 0),
        interrupt(14, TIFR_TIMSK, 2),
        interrupt(11, TIFR_TIMSK, 5),
    ],
};

const TIMER2: TimerSpec = TimerSpec {
    layout: TimerLayout::Compact { control: 0x45 },
    asynchronous: false,
    count: 0x44,
    compare: [Some(0x43), None, None],
    interrupts: [interrupt(9, TIFR_TIMSK, 7), None, None, interrupt(10, TIFR_TIMSK, 6), None],
};

const TIMER3: TimerSpec = TimerSpec {
    layout: TimerLayout::Wide { control_a: 0x8b, control_b: 0x8a, control_c: 0x8c, capture: 0x80 },
    asynchronous: false,
    count: 0x88,
    compare: [Some(0x86), Some(0x84), Some(0x82)],
    interrupts: [
        interrupt(26, ETIFR_ETIMSK, 4),
        interrupt(27, ETIFR_ETIMSK, 3),
        interrupt(28, ETIFR_ETIMSK, 1),
        interrupt(29, ETIFR_ETIMSK, 2),
        interrupt(25, ETIFR_ETIMSK, 5),
    ],
};

const fn usart(data: usize, format: usize, baud_high: usize, first_vector: u8) -> UsartSpec {
    let baud = [data - 3, baud_high];
    UsartSpec { status: data - 1, control: data - 2, format, baud, data, first_vector }
}

pub const ATMEGA128: Part = Part {
    name: "atmega128",
    timing: &Timing::AVRE,
    flash_bytes: 128 << 10,
    ram_start: DataAddress(0x100),
    ram_bytes: 4 << 10,
    eeprom_bytes: 4 << 10,
    reset_sp: 0,
    return_address_bytes: 2,
    io: Io {
        generation: Generation::Older,
        timers: &[TIMER0, TIMER1, TIMER2, TIMER3],
        prescaler_resets: [Bit(SFIOR, 0), Bit(SFIOR, 1)],
        crystal_select: Bit(0x50, 3),
        usarts: &[usart(0x2c, 0x95, 0x90, 18), usart(0x9c, 0x9d, 0x98, 30)],
        eeprom: EepromSpec { control: 0x3c, vector: 22, write_microseconds: 8500 },
        watchdog: WatchdogSpec { control: 0x41, vector: None, shortest_microseconds: 16_384 },
        reset_status: 0x54,
        sleep_enable: Bit(MCUCR, 5),
        sleep_mode: [Bit(MCUCR, 3), Bit(MCUCR, 4), Bit(MCUCR, 2)],
        ports: &[
            (0x39, 0x3b),
            (0x36, 0x38),
            (0x33, 0x35),
            (0x30, 0x32),
            (0x21, 0x23),
            (0x20, 0x62),
            (0x63, 0x65),
        ],
        external_bus: Some(ExternalBusSpec {
            enable: Bit(MCUCR, 7),
            boundary: [Bit(XMCRA, 4), Bit(XMCRA, 5), Bit(XMCRA, 6)],
            lower_waits: [Bit(XMCRA, 2), Bit(XMCRA, 3)],
            upper_waits: [Bit(MCUCR, 6), Bit(XMCRA, 1)],
        }),
        unmodelled: &[
            (ADC, 0x24..=0x27),
            (COMPARATOR, 0x28..=0x28),
            (SPI, 0x2d..=0x2f),
            (PIN_INTERRUPTS, 0x58..=0x59),
            (CLOCK_PRESCALER, 0x5c..=0x5c),
            (SPM, 0x68..=0x68),
            (TWI, 0x70..=0x74),
        ],
    },
};
