//! What each I/O address is.

use super::timer::{Timer, TimerRegister};
use crate::Config;

/// A number in a variant counts the part's timers, USARTs, ports or unmodelled ranges.
#[derive(Clone, Copy, Debug)]
pub enum Register {
    /// It holds what was written to it.
    Plain,
    Timer(u8, TimerRegister),
    /// These two may be shared, so they have a bit for each timer that has a part in them.
    TimerFlags(u8),
    TimerMask(u8),
    PrescalerReset,
    CrystalSelect,
    UsartStatus(u8),
    UsartControl(u8),
    UsartSetting(u8),
    UsartData(u8),
    EepromControl,
    WatchdogControl,
    ResetStatus,
    Pins(u8),
    Unmodelled(u8),
    /// The two that firmware for simavr may name.
    Console,
    Command,
}

/// By data address, up to the start of RAM.
pub fn registers(config: &Config) -> Box<[Register]> {
    let io = &config.part.io;
    let mut map = vec![Register::Plain; config.part.ram_start.index()];
    for (index, timer) in (0..).zip(io.timers) {
        for (address, register) in Timer::registers(timer) {
            map[address] = Register::Timer(index, register);
        }
        for interrupt in timer.interrupts.iter().flatten() {
            let timers = match map[interrupt.flag.0] {
                Register::TimerFlags(others) => others | 1 << index,
                _ => 1 << index,
            };
            map[interrupt.flag.0] = Register::TimerFlags(timers);
            map[interrupt.enable.0] = Register::TimerMask(timers);
        }
    }
    for (index, usart) in (0..).zip(io.usarts) {
        map[usart.status] = Register::UsartStatus(index);
        map[usart.control] = Register::UsartControl(index);
        map[usart.data] = Register::UsartData(index);
        for address in [usart.format, usart.baud[0], usart.baud[1]] {
            map[address] = Register::UsartSetting(index);
        }
    }
    for (index, &(pins, _)) in (0..).zip(io.ports) {
        map[pins] = Register::Pins(index);
    }
    for (index, (_, addresses)) in (0..).zip(io.unmodelled) {
        map[addresses.clone()].fill(Register::Unmodelled(index));
    }
    map[io.prescaler_resets[0].0] = Register::PrescalerReset;
    map[io.crystal_select.0] = Register::CrystalSelect;
    map[io.eeprom.control] = Register::EepromControl;
    map[io.watchdog.control] = Register::WatchdogControl;
    map[io.reset_status] = Register::ResetStatus;
    for (address, register) in
        [(config.console, Register::Console), (config.command, Register::Command)]
    {
        if let Some(slot) = address.and_then(|address| map.get_mut(address.index())) {
            *slot = register;
        }
    }
    map.into()
}
