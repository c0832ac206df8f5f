//! The ATmega328P, 1284P and 2560, which share one layout of registers.

use avrprof_isa::{DataAddress, Timing};

use crate::io::*;
use crate::part::Part;

const GTCCR: usize = 0x43;
const SMCR: usize = 0x53;
const XMCRA: usize = 0x74;

const PORTS: [(usize, usize); 11] = [
    (0x20, 0x22),
    (0x23, 0x25),
    (0x26, 0x28),
    (0x29, 0x2b),
    (0x2c, 0x2e),
    (0x2f, 0x31),
    (0x32, 0x34),
    (0x100, 0x102),
    (0x103, 0x105),
    (0x106, 0x108),
    (0x109, 0x10b),
];

/// TIFRn and TIMSKn.
const fn flags_and_mask(timer: usize) -> [usize; 2] {
    [0x35 + timer, 0x6e + timer]
}

/// Timer 0 or 2, whose vectors start with that of compare unit A.
const fn narrow(timer: usize, base: usize, vector: u8) -> TimerSpec {
    let registers = flags_and_mask(timer);
    TimerSpec {
        layout: TimerLayout::Narrow { control_a: base, control_b: base + 1 },
        asynchronous: timer == 2,
        count: base + 2,
        compare: [Some(base + 3), Some(base + 4), None],
        interrupts: [
            interrupt(vector, registers, 1),
            interrupt(vector + 1, registers, 2),
            None,
            interrupt(vector + 2, registers, 0),
            None,
        ],
    }
}

/// A 16-bit timer with two or three compare `units`, whose vectors start with that of capture.
const fn wide(timer: usize, base: usize, vector: u8, units: u8) -> TimerSpec {
    let registers = flags_and_mask(timer);
    let (control_b, control_c, capture) = (base + 1, base + 2, base + 6);
    TimerSpec {
        layout: TimerLayout::Wide { control_a: base, control_b, control_c, capture },
        asynchronous: false,
        count: base + 4,
        compare: [Some(base + 8), Some(base + 10), if units == 3 { Some(base + 12) } else { None }],
        interrupts: [
            interrupt(vector + 1, registers, 1),
            interrupt(vector + 2, registers, 2),
            if units == 3 { interrupt(vector + 3, registers, 3) } else { None },
            interrupt(vector + units + 1, registers, 0),
            interrupt(vector, registers, 5),
        ],
    }
}

const fn usart(base: usize, first_vector: u8) -> UsartSpec {
    let (baud, data) = ([base + 4, base + 5], base + 6);
    UsartSpec { status: base, control: base + 1, format: base + 2, baud, data, first_vector }
}

/// What the three have in common.
const fn io(watchdog_vector: u8, eeprom_vector: u8) -> Io {
    Io {
        generation: Generation::Newer,
        timers: &[],
        prescaler_resets: [Bit(GTCCR, 0), Bit(GTCCR, 1)],
        crystal_select: Bit(0xb6, 5),
        usarts: &[],
        eeprom: EepromSpec { control: 0x3f, vector: eeprom_vector, write_microseconds: 3300 },
        watchdog: WatchdogSpec {
            control: 0x60,
            vector: Some(watchdog_vector),
            shortest_microseconds: 16_000,
        },
        reset_status: 0x54,
        sleep_enable: Bit(SMCR, 0),
        sleep_mode: [Bit(SMCR, 1), Bit(SMCR, 2), Bit(SMCR, 3)],
        ports: &PORTS,
        external_bus: None,
        unmodelled: &[
            (PIN_INTERRUPTS, 0x3b..=0x3d),
            (SPI, 0x4c..=0x4e),
            (COMPARATOR, 0x50..=0x50),
            (SPM, 0x57..=0x57),
            (CLOCK_PRESCALER, 0x61..=0x61),
            (PIN_INTERRUPTS, 0x68..=0x68),
            (ADC, 0x78..=0x7c),
            (TWI, 0xb8..=0xbd),
        ],
    }
}

pub const ATMEGA328P: Part = Part {
    name: "atmega328p",
    timing: &Timing::AVRE,
    flash_bytes: 32 << 10,
    ram_start: DataAddress(0x100),
    ram_bytes: 2 << 10,
    eeprom_bytes: 1 << 10,
    reset_sp: 0x8ff,
    return_address_bytes: 2,
    io: Io {
        timers: &[narrow(0, 0x44, 14), wide(1, 0x80, 10, 2), narrow(2, 0xb0, 7)],
        usarts: &[usart(0xc0, 18)],
        ports: &[PORTS[1], PORTS[2], PORTS[3]],
        ..io(6, 22)
    },
};

pub const ATMEGA1284P: Part = Part {
    name: "atmega1284p",
    timing: &Timing::AVRE,
    flash_bytes: 128 << 10,
    ram_start: DataAddress(0x100),
    ram_bytes: 16 << 10,
    eeprom_bytes: 4 << 10,
    reset_sp: 0x40ff,
    return_address_bytes: 2,
    io: Io {
        timers: &[
            narrow(0, 0x44, 16),
            wide(1, 0x80, 12, 2),
            narrow(2, 0xb0, 9),
            wide(3, 0x90, 31, 2),
        ],
        usarts: &[usart(0xc0, 20), usart(0xc8, 28)],
        ports: PORTS.split_at(4).0,
        ..io(8, 25)
    },
};

pub const ATMEGA2560: Part = Part {
    name: "atmega2560",
    timing: &Timing::AVRE,
    flash_bytes: 256 << 10,
    ram_start: DataAddress(0x200),
    ram_bytes: 8 << 10,
    eeprom_bytes: 4 << 10,
    reset_sp: 0x21ff,
    return_address_bytes: 3,
    io: Io {
        timers: &[
            narrow(0, 0x44, 21),
            wide(1, 0x80, 16, 3),
            narrow(2, 0xb0, 13),
            wide(3, 0x90, 31, 3),
            wide(4, 0xa0, 41, 3),
            wide(5, 0x120, 46, 3),
        ],
        usarts: &[usart(0xc0, 25), usart(0xc8, 36), usart(0xd0, 51), usart(0x130, 54)],
        external_bus: Some(ExternalBusSpec {
            enable: Bit(XMCRA, 7),
            boundary: [Bit(XMCRA, 4), Bit(XMCRA, 5), Bit(XMCRA, 6)],
            lower_waits: [Bit(XMCRA, 0), Bit(XMCRA, 1)],
            upper_waits: [Bit(XMCRA, 2), Bit(XMCRA, 3)],
        }),
        ..io(12, 30)
    },
};
