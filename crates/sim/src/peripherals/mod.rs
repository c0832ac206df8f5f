//! The devices around the processor.
//!
//! Nothing is ticked. A device catches up when the firmware reaches it, and is scheduled only for
//! the moment at which it would raise an enabled interrupt. Settings stay in the data space.

mod access;
mod clock;
mod counter;
mod eeprom;
mod map;
mod polling;
mod timer;
mod usart;
mod watchdog;

use clock::{Clock, Clocks};
pub(crate) use clock::{NEVER, SleepMode};
use eeprom::Eeprom;
use map::Register;
use polling::PollDetector;
use timer::Timer;
use usart::Usart;
use watchdog::Watchdog;

use crate::part::io::Io;
use crate::{Config, Machine, WarningKind};

/// How long the first step of a timed sequence allows for the second.
const UNLOCK_CYCLES: u64 = 4;
const POWER_ON_FLAG: u8 = 1;
pub(crate) const EXTERNAL_RESET_FLAG: u8 = 1 << 1;

/// What a device asks of the processor: a bit for each vector, and when that may next change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Outlook {
    pending: u64,
    due: u64,
}

impl Outlook {
    const IDLE: Self = Self { pending: 0, due: NEVER };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Device {
    Timer(usize),
    Usart(usize),
    Eeprom,
    Watchdog,
}

/// All that a reset renews. Times count from that reset.
#[derive(Clone)]
struct Devices {
    clocks: Clocks,
    timers: Vec<Timer>,
    usarts: Vec<Usart>,
    eeprom: Eeprom,
    watchdog: Watchdog,
    /// Those that have an interrupt pending or to come, which are seldom more than two.
    active: Vec<(Device, Outlook)>,
    poll: PollDetector,
}

/// The devices as the first direct call found them.
struct Snapshot {
    devices: Devices,
    /// The data space, for its I/O registers and external RAM.
    data: Vec<u8>,
    time: u64,
}

pub(crate) struct Peripherals {
    /// The machine's cycle at which a device is next due.
    pub next_event: u64,
    io: &'static Io,
    map: Box<[Register]>,
    devices: Devices,
    /// The machine's cycle at the devices' time 0, modulo 2^64.
    epoch: u64,
    snapshot: Option<Box<Snapshot>>,
    /// Whether the devices may differ from the snapshot.
    touched: bool,
    /// The same for external RAM.
    pub external_ram_written: bool,
}

impl Devices {
    fn new(config: &Config, eeprom: Vec<u8>) -> Self {
        let io = &config.part.io;
        Self {
            clocks: Clocks::new(config.frequency.max(1), io.generation),
            timers: io.timers.iter().map(Timer::new).collect(),
            usarts: io.usarts.iter().map(Usart::new).collect(),
            eeprom: Eeprom::new(io, eeprom),
            watchdog: Watchdog::new(io),
            active: Vec::new(),
            poll: PollDetector::default(),
        }
    }
}

impl Peripherals {
    pub fn new(config: &Config) -> Self {
        let mut eeprom = config.eeprom.clone();
        eeprom.resize(config.part.eeprom_bytes as usize, eeprom::ERASED);
        Self {
            next_event: NEVER,
            io: &config.part.io,
            map: map::registers(config),
            devices: Devices::new(config, eeprom),
            epoch: 0,
            snapshot: None,
            touched: false,
            external_ram_written: false,
        }
    }
}

impl Machine {
    pub fn eeprom(&self) -> &[u8] {
        &self.peripherals.devices.eeprom.bytes
    }

    pub fn eeprom_mut(&mut self) -> &mut [u8] {
        self.peripherals.touched = true;
        &mut self.peripherals.devices.eeprom.bytes
    }

    pub(crate) fn power_on_peripherals(&mut self) {
        self.clear_registers(POWER_ON_FLAG);
    }

    fn clear_registers(&mut self, reset_flags: u8) {
        let (io, data) = (self.peripherals.io, &mut self.state.data);
        data[..self.peripherals.map.len()].fill(0);
        for spec in io.usarts {
            data[spec.format] = usart::EIGHT_BITS;
        }
        data[io.reset_status] = reset_flags;
        data[io.watchdog.control] = self.peripherals.devices.watchdog.forced(data);
        self.update(Device::Watchdog, self.device_time());
    }

    /// Gives a direct call the devices and external RAM just as the first one found them.
    pub(crate) fn rewind_peripherals(&mut self) {
        let time = self.device_time();
        let (peripherals, data) = (&mut self.peripherals, &mut self.state.data);
        let snapshot = peripherals.snapshot.get_or_insert_with(|| {
            Box::new(Snapshot { devices: peripherals.devices.clone(), data: data.to_vec(), time })
        });
        if std::mem::take(&mut peripherals.touched) {
            let registers = ..peripherals.map.len();
            data[registers].copy_from_slice(&snapshot.data[registers]);
            peripherals.devices.clone_from(&snapshot.devices);
        }
        if std::mem::take(&mut peripherals.external_ram_written) {
            let start = self.config.ram().end().index() + 1;
            data[start..].copy_from_slice(&snapshot.data[start..]);
        }
        peripherals.epoch = self.cycles.wrapping_sub(snapshot.time);
        self.reschedule();
    }

    fn device_time(&self) -> u64 {
        self.cycles.wrapping_sub(self.peripherals.epoch)
    }

    /// Brings the devices that are due up to date. Returns whether the watchdog has reset them.
    pub(crate) fn handle_events(&mut self) -> bool {
        let now = self.device_time();
        while let Some(&(device, _)) =
            self.peripherals.devices.active.iter().find(|(_, outlook)| outlook.due <= now)
        {
            self.update(device, now);
            if self.peripherals.devices.watchdog.has_bitten {
                self.warn(WarningKind::WatchdogReset);
                self.reset_peripherals(watchdog::RESET_FLAG);
                return true;
            }
        }
        false
    }

    /// `flag` is the bit of the reset status register that tells the cause.
    pub(crate) fn reset_peripherals(&mut self, flag: u8) {
        let eeprom = std::mem::take(&mut self.peripherals.devices.eeprom.bytes);
        self.peripherals.devices = Devices::new(&self.config, eeprom);
        self.peripherals.epoch = self.cycles;
        let earlier = self.state.data[self.peripherals.io.reset_status];
        self.clear_registers(earlier | flag);
        self.reschedule();
    }

    /// The pending interrupt with the lowest vector, and the device that raised it.
    fn first_pending(&self) -> Option<(u8, Device)> {
        let active = self.peripherals.devices.active.iter();
        let raised = active.filter(|(_, outlook)| outlook.pending != 0);
        let vectors =
            raised.map(|(device, outlook)| (outlook.pending.trailing_zeros() as u8, *device));
        vectors.min_by_key(|&(vector, _)| vector)
    }

    /// Chooses the interrupt to take, and clears its flag if taking it does.
    pub(crate) fn acknowledge_interrupt(&mut self) -> Option<u8> {
        let (vector, device) = self.first_pending()?;
        let now = self.device_time();
        self.catch_up(device, now);
        let devices = &mut self.peripherals.devices;
        match device {
            Device::Timer(index) => devices.timers[index].clear_flags(|it| it.vector == vector),
            Device::Usart(index) => devices.usarts[index].acknowledge(vector),
            Device::Watchdog => devices.watchdog.acknowledge(&mut self.state.data),
            Device::Eeprom => {}
        }
        self.disturb_poll();
        self.update(device, now);
        Some(vector)
    }

    pub(crate) fn restart_watchdog(&mut self) {
        let now = self.device_time();
        self.catch_up(Device::Watchdog, now);
        self.peripherals.devices.watchdog.restart(now);
        self.update(Device::Watchdog, now);
    }

    pub(crate) fn watchdog_will_reset(&self) -> bool {
        self.peripherals.devices.watchdog.will_reset(&self.state.data)
    }

    /// Stops the clocks that the processor's sleep mode stops, and starts the others.
    pub(crate) fn follow_sleep_mode(&mut self) {
        let now = self.device_time();
        self.peripherals.devices.clocks.set_sleep(self.processor.sleep, now);
        let io = self.peripherals.io;
        let timers = (0..io.timers.len()).map(Device::Timer);
        for device in timers.chain((0..io.usarts.len()).map(Device::Usart)) {
            self.update(device, now);
        }
    }

    /// Lets each receiver that found the line quiet look again.
    pub(crate) fn listen_again(&mut self) {
        for index in 0..self.peripherals.io.usarts.len() {
            let status = |it: &Self| it.peripherals.devices.usarts[index].status(&it.state.data);
            if self.peripherals.devices.usarts[index].is_starved(&self.state.data) {
                let before = status(self);
                self.update(Device::Usart(index), self.device_time());
                if status(self) != before {
                    self.disturb_poll();
                }
            }
        }
    }

    /// Whether input that has yet to come would raise an interrupt.
    pub(crate) fn input_would_interrupt(&self) -> bool {
        let (devices, data) = (&self.peripherals.devices, &self.state.data);
        let listens = |usart: &Usart| usart.is_starved(data) && usart.interrupts_on_arrival(data);
        self.host.input.is_open()
            && devices.clocks.runs(Clock::Io)
            && devices.usarts.iter().any(listens)
    }

    #[inline]
    fn catch_up(&mut self, device: Device, time: u64) {
        let (devices, data) = (&mut self.peripherals.devices, &mut self.state.data);
        let clocks = &devices.clocks;
        match device {
            Device::Timer(index) => _ = devices.timers[index].catch_up(clocks, time),
            Device::Usart(index) => {
                devices.usarts[index].catch_up(
                    data,
                    &mut self.host.input,
                    clocks.periods(Clock::Io, time),
                );
            }
            Device::Watchdog => devices.watchdog.catch_up(data, clocks, time),
            Device::Eeprom => {}
        }
    }

    /// Brings `device` up to `time`, and the schedule into line with it.
    fn update(&mut self, device: Device, time: u64) {
        self.catch_up(device, time);
        self.peripherals.touched = true;
        let (devices, data) = (&mut self.peripherals.devices, &self.state.data);
        let outlook = match device {
            Device::Timer(index) => devices.timers[index].outlook(data, &devices.clocks),
            Device::Usart(index) => {
                let outlook = devices.usarts[index].outlook(data);
                Outlook { due: devices.clocks.when(Clock::Io, outlook.due), ..outlook }
            }
            Device::Eeprom => devices.eeprom.outlook(data, time),
            Device::Watchdog => devices.watchdog.outlook(data, &devices.clocks),
        };
        devices.active.retain(|&(other, _)| other != device);
        if outlook != Outlook::IDLE {
            devices.active.push((device, outlook));
        }
        self.reschedule();
    }

    /// Whether an interrupt from `device` reaches the processor, awake or asleep as it is.
    fn wakes(&self, device: Device) -> bool {
        let devices = &self.peripherals.devices;
        self.processor.sleep.is_none_or(|mode| match device {
            Device::Timer(index) => devices.clocks.runs_in(devices.timers[index].clock(), mode),
            Device::Usart(_) => devices.clocks.runs_in(Clock::Io, mode),
            Device::Eeprom => matches!(mode, SleepMode::Idle | SleepMode::AdcNoiseReduction),
            Device::Watchdog => true,
        })
    }

    /// Wires the first USART's transmitter to its own receiver.
    pub(crate) fn loop_usart_back(&mut self) {
        self.peripherals.devices.usarts[0].loop_back();
    }

    fn reschedule(&mut self) {
        let outlooks = || self.peripherals.devices.active.iter().map(|(_, outlook)| outlook);
        let mut active = self.peripherals.devices.active.iter();
        let waiting = active.any(|&(device, outlook)| outlook.pending != 0 && self.wakes(device));
        let next_event = match outlooks().map(|outlook| outlook.due).min() {
            None | Some(NEVER) => NEVER,
            Some(due) => self.cycles.saturating_add(due.saturating_sub(self.device_time())),
        };
        if next_event != self.peripherals.next_event || waiting != self.state.interrupt_waiting {
            self.pause = 0;
        }
        (self.peripherals.next_event, self.state.interrupt_waiting) = (next_event, waiting);
    }
}
