//! Reads and writes of I/O registers.
//!
//! An instruction reaches I/O in its last cycle. A read sees the state at the start of that cycle,
//! and a write lands at its end, which is `Machine::cycles`.

use avrprof_isa::{DataAddress, Flag};

use super::Device;
use super::clock::{Clock, NEVER};
use super::map::Register;
use super::polling::{Awaited, EndlessLoop, Moment, SteadyRead};
use super::timer::TimerRegister;
use crate::part::io::Generation;
use crate::{FaultKind, Machine, Stop, WarningKind};

/// TSM, which keeps the prescalers' reset bits set.
const HOLD_PRESCALERS: u8 = 1 << 7;

/// The numbers of the bits that are set.
fn members(set: u8) -> impl Iterator<Item = usize> {
    (0..(u8::BITS - set.leading_zeros()) as usize).filter(move |bit| set >> bit & 1 != 0)
}

impl Machine {
    pub(crate) fn read_peripheral(&mut self, address: DataAddress) -> u8 {
        self.peripherals.touched = true;
        let (at, time) = (address.index(), self.device_time().saturating_sub(1));
        let stored = self.state.data[at];
        let (value, awaited) = match self.peripherals.map[at] {
            Register::Timer(index, register) => {
                self.advance_timer(index.into(), time);
                (self.peripherals.devices.timers[usize::from(index)].read(register, stored), None)
            }
            Register::TimerFlags(timers) => (
                members(timers).fold(0, |flags, index| {
                    self.advance_timer(index, time);
                    flags | self.peripherals.devices.timers[index].flags_in(at)
                }),
                None,
            ),
            Register::UsartStatus(index) => self.read_usart_status(index.into(), time),
            Register::UsartData(index) => {
                let device = Device::Usart(index.into());
                self.catch_up(device, time);
                let devices = &mut self.peripherals.devices;
                let byte = devices.usarts[usize::from(index)]
                    .receive(devices.clocks.periods(Clock::Io, time));
                self.update(device, time);
                (byte, None)
            }
            Register::EepromControl => {
                (self.peripherals.devices.eeprom.control(&self.state.data, time), None)
            }
            Register::WatchdogControl => {
                self.update(Device::Watchdog, time);
                (self.peripherals.devices.watchdog.control(&self.state.data, time), None)
            }
            // Nothing is connected, so an output reads as it is driven, and an input as its pull-up.
            Register::Pins(index) => {
                let port = self.state.data[self.peripherals.io.ports[usize::from(index)].1];
                (port, Some(Awaited::Other("a pin to change")))
            }
            Register::Unmodelled(index) => {
                (stored, Some(Awaited::Unmodelled(self.touch_unmodelled(index))))
            }
            _ => (stored, Some(Awaited::Storage)),
        };
        match awaited {
            Some(awaited) => self.note_poll(SteadyRead { pc: self.pc, address, awaited }),
            None => self.disturb_poll(),
        }
        value
    }

    pub(crate) fn disturb_poll(&mut self) {
        self.peripherals.devices.poll.note_progress();
    }

    fn note_poll(&mut self, read: SteadyRead) {
        let (time, state) = (self.device_time(), &self.state);
        let memory = match self.peripherals.external_ram_written {
            true => &state.data[..],
            false => &state.data[..=self.config.ram().end().index()],
        };
        let devices = &mut self.peripherals.devices;
        let now = Moment { state, memory, time, watchdog_age: devices.watchdog.age(time) };
        if let Some(endless) = devices.poll.note_read(read, &now, &self.program.flash) {
            self.diagnose(&endless);
        }
    }

    #[cold]
    fn diagnose(&mut self, endless: &EndlessLoop) {
        let may_raise = |&(device, outlook): &(Device, super::Outlook)| {
            let is_put_off = device == Device::Watchdog && endless.feeds_watchdog;
            outlook.pending != 0 || outlook.due != NEVER && !is_put_off
        };
        let may_be_raised =
            self.peripherals.devices.active.iter().any(may_raise) || self.input_would_interrupt();
        let handlers_run = self.state.flag(Flag::I) && may_be_raised;
        let input_is_open = self.host.input.is_open();
        // Input may yet end the loop. Failing that, the gravest cause is the one to name.
        let rank = |awaited: &Awaited| match awaited {
            Awaited::Input if input_is_open => 0,
            Awaited::Unmodelled(_) => 1,
            Awaited::Input => 2,
            Awaited::Other(_) => 3,
            Awaited::Storage => 4,
        };
        let Some(awaited) = endless.polls.iter().map(|read| read.awaited).min_by_key(rank) else {
            return;
        };
        let what = match awaited {
            _ if self.watchdog_will_reset() && !endless.feeds_watchdog => return,
            _ if handlers_run && !endless.ignores_handlers(&self.program.flash) => return,
            Awaited::Unmodelled(name) => return self.fault(FaultKind::PollsForEver(name)),
            _ if handlers_run => return,
            Awaited::Input if input_is_open && self.host.runs_out_clock => return,
            Awaited::Input if input_is_open => return self.await_input(),
            Awaited::Input => "more input",
            Awaited::Storage => "an I/O register that nothing changes",
            Awaited::Other(what) => what,
        };
        self.end_wait(Stop::Halt, WarningKind::WaitsForEver(what));
    }

    /// What a debugger sees of an I/O register. Looking changes nothing that the firmware can see.
    pub(crate) fn peek_peripheral(&self, address: DataAddress) -> u8 {
        let (at, time, data) = (address.index(), self.device_time(), &self.state.data);
        let devices = &self.peripherals.devices;
        let timer = |index: usize| {
            let mut timer = devices.timers[index].clone();
            timer.catch_up(&devices.clocks, time);
            timer
        };
        match self.peripherals.map[at] {
            Register::Timer(index, register) => {
                let mut timer = timer(index.into());
                if let TimerRegister::High(value) = register {
                    timer.read(TimerRegister::Low(value), 0);
                }
                timer.read(register, data[at])
            }
            Register::TimerFlags(timers) => members(timers).map(|it| timer(it).flags_in(at)).sum(),
            Register::UsartStatus(index) => {
                let mut usart = devices.usarts[usize::from(index)].clone();
                usart.catch_up(
                    data,
                    &mut Default::default(),
                    devices.clocks.periods(Clock::Io, time),
                );
                usart.status(data)
            }
            Register::EepromControl => devices.eeprom.control(data, time),
            Register::WatchdogControl => devices.watchdog.control(data, time),
            Register::Pins(index) => data[self.peripherals.io.ports[usize::from(index)].1],
            _ => data[at],
        }
    }

    pub(crate) fn write_peripheral(&mut self, address: DataAddress, value: u8) {
        self.peripherals.touched = true;
        let (at, time, io) = (address.index(), self.device_time(), self.peripherals.io);
        match self.peripherals.map[at] {
            Register::Plain | Register::Pins(_) | Register::Unmodelled(_) => {
                self.peripherals.devices.poll.note_write(address);
            }
            _ => self.disturb_poll(),
        }
        match self.peripherals.map[at] {
            Register::Plain => self.state.data[at] = value,
            Register::Timer(index, register) => self.write_timer(index.into(), register, at, value),
            Register::TimerFlags(timers) => self.change_timers(timers, |machine, index| {
                machine.peripherals.devices.timers[index]
                    .clear_flags(|it| it.flag.0 == at && value >> it.flag.1 & 1 != 0);
            }),
            Register::TimerMask(timers) => {
                self.change_timers(timers, |machine, _| machine.state.data[at] = value);
            }
            Register::PrescalerReset => self.reset_prescalers(at, value),
            Register::CrystalSelect => {
                // The bits below say that an update is under way, which none ever is here.
                self.state.data[at] = value & u8::MAX << io.crystal_select.1;
                let on = io.crystal_select.is_set(&self.state.data);
                self.change_timers(self.all_timers(), |machine, index| {
                    let devices = &mut machine.peripherals.devices;
                    devices.timers[index].select_crystal(on, &devices.clocks, time);
                });
            }
            register @ (Register::UsartStatus(index)
            | Register::UsartControl(index)
            | Register::UsartSetting(index)
            | Register::UsartData(index)) => self.write_usart(index.into(), register, at, value),
            Register::EepromControl => {
                let (devices, data) = (&mut self.peripherals.devices, &mut self.state.data);
                let stall = devices.eeprom.write_control(data, value, &devices.clocks, time);
                self.update(Device::Eeprom, time);
                self.stall(stall);
            }
            Register::WatchdogControl => {
                self.catch_up(Device::Watchdog, time);
                self.peripherals.devices.watchdog.write_control(&mut self.state.data, value, time);
                self.update(Device::Watchdog, time);
            }
            // The five flags can only be cleared.
            Register::ResetStatus => self.state.data[at] = value & (self.state.data[at] | 0xe0),
            Register::Pins(index) if io.generation == Generation::Newer => {
                self.state.data[io.ports[usize::from(index)].1] ^= value;
            }
            Register::Pins(_) => {}
            Register::Unmodelled(index) => {
                self.touch_unmodelled(index);
                self.state.data[at] = value;
            }
            Register::Console => self.write_console(value),
            Register::Command => self.obey_command(value),
        }
    }

    /// What `SBI` and `CBI` write.
    pub(crate) fn with_bit(&mut self, port: DataAddress, bit: u8, set: bool) -> u8 {
        let ones_act = matches!(
            self.peripherals.map[port.index()],
            Register::TimerFlags(_) | Register::Pins(_)
        );
        let alone = ones_act && self.peripherals.io.generation == Generation::Newer;
        let others = if alone { 0 } else { self.read_peripheral(port) & !(1 << bit) };
        others | u8::from(set) << bit
    }

    fn touch_unmodelled(&mut self, index: u8) -> &'static str {
        let name = self.peripherals.io.unmodelled[usize::from(index)].0;
        self.warn(WarningKind::Unmodelled(name));
        name
    }

    /// The schedule stands unless a flag was set on the way.
    #[inline]
    fn advance_timer(&mut self, index: usize, time: u64) {
        let devices = &mut self.peripherals.devices;
        if devices.timers[index].catch_up(&devices.clocks, time) {
            self.update(Device::Timer(index), time);
        }
    }

    fn all_timers(&self) -> u8 {
        (1 << self.peripherals.io.timers.len()) - 1
    }

    fn change_timers(&mut self, timers: u8, mut change: impl FnMut(&mut Self, usize)) {
        let time = self.device_time();
        for index in members(timers) {
            self.catch_up(Device::Timer(index), time);
            change(self, index);
            self.update(Device::Timer(index), time);
        }
    }

    fn write_timer(&mut self, index: usize, register: TimerRegister, at: usize, byte: u8) {
        let time = self.device_time();
        let devices = &mut self.peripherals.devices;
        let timer = &mut devices.timers[index];
        match register {
            TimerRegister::High(_) => return timer.write_high(byte),
            TimerRegister::Low(value) => timer.write_low(value, byte, &devices.clocks, time),
            TimerRegister::Control(mask) => {
                timer.catch_up(&devices.clocks, time);
                self.state.data[at] = byte & mask;
                timer.configure(&self.state.data);
                if timer.counts_pin_edges() {
                    self.warn(WarningKind::Unmodelled("a timer's external clock"));
                }
            }
        }
        self.update(Device::Timer(index), time);
    }

    fn reset_prescalers(&mut self, at: usize, value: u8) {
        let bits = self.peripherals.io.prescaler_resets.map(|bit| 1 << bit.1);
        let held = value & HOLD_PRESCALERS != 0;
        self.state.data[at] = if held { value } else { value & !(bits[0] | bits[1]) };
        self.change_timers(self.all_timers(), |machine, index| {
            let timer = &mut machine.peripherals.devices.timers[index];
            timer.reset_prescaler(value & bits[usize::from(timer.is_asynchronous())] != 0, held);
        });
    }

    fn read_usart_status(&mut self, index: usize, time: u64) -> (u8, Option<Awaited>) {
        let status = |machine: &Self| {
            let (usart, data) = (&machine.peripherals.devices.usarts[index], &machine.state.data);
            (usart.status(data), usart.is_at_rest(data), usart.is_starved(data))
        };
        let before = status(self);
        self.catch_up(Device::Usart(index), time);
        let after @ (bits, at_rest, starved) = status(self);
        if after != before {
            self.update(Device::Usart(index), time);
        }
        let awaited = if starved { Awaited::Input } else { Awaited::Other("a USART that is idle") };
        (bits, (after == before && at_rest).then_some(awaited))
    }

    fn write_usart(&mut self, index: usize, register: Register, at: usize, value: u8) {
        let time = self.device_time();
        self.catch_up(Device::Usart(index), time);
        let (devices, data) = (&mut self.peripherals.devices, &mut self.state.data);
        let (usart, now) = (&mut devices.usarts[index], devices.clocks.periods(Clock::Io, time));
        match register {
            Register::UsartStatus(_) => usart.write_status(data, value),
            Register::UsartControl(_) => usart.write_control(data, value, now),
            Register::UsartData(_) => {
                if !usart.send(data, value, now) {
                    self.warn(WarningKind::TransmitterOverrun);
                }
                self.print(&[value]);
            }
            _ => data[at] = value,
        }
        self.update(Device::Usart(index), time);
    }
}
