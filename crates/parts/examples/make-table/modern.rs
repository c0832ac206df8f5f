//! Recognizes the peripherals of AVRxm and AVRxt.

use avrprof_isa::CpuVersion;
use avrprof_parts::Pin;
use avrprof_parts::io::{
    Generation, Io, Model, ResetSpec, SleepMode, SleepSpec, Unit, UsartLayout, UsartSpec,
};
use avrprof_parts::modern::{
    ClockSpec, ControllerSpec, NvmLayout, NvmSpec, OscillatorsReady, PortsSpec, TimerKind,
    TimerSpec, TimersSpec, WatchdogSpec,
};

use crate::classic::sleep_mode;
use crate::device::{Device, Field, Instance};
use crate::{analog, pins, serial, unmodelled};

/// Start-up code writes to these, and no result depends on what they then do.
const SILENT: [&str; 6] = ["BOD", "DFLLRC2M", "DFLLRC32M", "OCD", "PORTCFG", "PR"];
const STORAGE: [&str; 5] = ["CPU", "GPIO", "GPR", "SLEEP", "SLPCTRL"];

pub fn io(device: &Device, core: CpuVersion) -> Option<Io> {
    let is_xmega = core == CpuVersion::Avrxm;
    let mut units = vec![reset(device)?, clock(device)?, timers(device), ports(device, is_xmega)];
    for instance in &device.instances {
        let (name, base) = (instance.name.as_str(), instance.base);
        if units.iter().any(|unit| unit.names.contains(&instance.name)) {
            continue;
        }
        let model = match instance.module.as_str() {
            "PMIC" => Some(Model::InterruptController(ControllerSpec::Pmic { base })),
            "CPUINT" => Some(Model::InterruptController(ControllerSpec::Cpuint { base })),
            "WDT" => Some(Model::WindowWatchdog(WatchdogSpec { base, is_xmega })),
            "USART" => usart(device, instance, is_xmega).map(Model::Usart),
            "NVM" | "NVMCTRL" => nvm(device, instance, is_xmega).map(Model::Nvm),
            "SPI" => serial::modern_spi(device, instance).map(Model::Spi),
            "TWI" => serial::modern_twi(device, instance).map(Model::TwiHost),
            "ADC" => analog::modern_adc(device, instance)
                .map(|adc| Model::AccumulatingAdc(Box::new(adc))),
            "PORTMUX" | "VREF" => Some(Model::Storage),
            "SIGROW" => {
                let last = instance.registers.iter().map(|it| it.address + it.bytes - 1).max();
                last.map(|last| Model::SignatureRow(base..=last))
            }
            _ => STORAGE.contains(&name).then_some(Model::Storage),
        };
        // A TC2 is a TC0 that is split in two, and the model of that warns if it is.
        let is_silent = SILENT.contains(&name) || instance.module == "TC2";
        units.push(match model {
            Some(model) => Unit::new([name], model),
            None => unmodelled::unit(name, instance.registers.iter().filter(|_| !is_silent)),
        });
    }
    let mode = device.field(&["SMODE"])?;
    let named = |value| mode.values.get(&value).and_then(|name| sleep_mode(name));
    let modes = (0..1 << mode.bits().len()).map(|it| named(it).unwrap_or(SleepMode::PowerDown));
    let enable = device.fields().find(|it| it.name == "SEN" && it.address == mode.address)?.bit();
    Some(Io {
        generation: Generation::Newer,
        ccp: device.register(&["CCP"]).map(|register| register.address),
        sleep: SleepSpec { enable, mode_bits: mode.bits(), modes: modes.collect() },
        external_bus: None,
        units,
    })
}

fn reset(device: &Device) -> Option<Unit> {
    let instance = device.instance("RSTCTRL").or(device.instance("RST"))?;
    let status = instance.registers.iter().find(|register| register.address == instance.base)?;
    let mask = |names: &[&str]| Some(status.field(|name| names.contains(&name))?.mask as u8);
    let spec = ResetSpec {
        status: status.address,
        external: mask(&["EXTRF"])?,
        watchdog: mask(&["WDRF"])?,
        software: mask(&["SWRF", "SRF"]),
    };
    Some(Unit::new([&instance.name], Model::ResetStatus(spec)))
}

fn clock(device: &Device) -> Option<Unit> {
    let Some(instance) = device.instance("CLKCTRL") else {
        let (clock, oscillators) = (device.instance("CLK")?, device.instance("OSC")?);
        let protected = ["CTRL", "PSCTRL", "LOCK"].map(|name| Some((clock.address(name)?, 0)));
        let spec = ClockSpec {
            protected: protected.into_iter().collect::<Option<_>>()?,
            status: oscillators.address("STATUS")?,
            ready: OscillatorsReady::AsEnabled(oscillators.address("CTRL")?),
        };
        return Some(Unit::new(["CLK", "OSC"], Model::Clock(spec)));
    };
    // The parts with a 20 MHz oscillator start with it divided by 6, which not every file says.
    let divider = if instance.register("OSC20MCTRLA").is_some() { 0x11 } else { 0 };
    let protected =
        instance.registers.iter().filter(|it| it.name.contains("CTRL") || it.name == "MCLKLOCK");
    let protected = protected.map(|it| {
        (it.address, if it.name == "MCLKCTRLB" { divider } else { it.initial.unwrap_or(0) })
    });
    let status = instance.register("MCLKSTATUS")?;
    let stable = status.fields.iter().filter(|field| field.name != "SOSC");
    let spec = ClockSpec {
        protected: protected.collect(),
        status: status.address,
        ready: OscillatorsReady::Always(stable.map(|field| field.mask as u8).sum()),
    };
    Some(Unit::new([&instance.name], Model::Clock(spec)))
}

fn usart(device: &Device, instance: &Instance, is_xmega: bool) -> Option<UsartSpec> {
    let address = |xmega, other| instance.address(if is_xmega { xmega } else { other });
    let vector = |event| device.vector(&[format!("{}_{event}", instance.name)]);
    let baud = address("BAUDCTRLA", "BAUD")?;
    Some(UsartSpec {
        layout: if is_xmega { UsartLayout::Avrxm } else { UsartLayout::Avrxt },
        status: instance.address("STATUS")?,
        interrupts: instance.address("CTRLA")?,
        control: instance.address("CTRLB")?,
        format: instance.address("CTRLC")?,
        baud: [baud, baud + 1],
        received: address("DATA", "RXDATAL")?,
        sent: address("DATA", "TXDATAL")?,
        vectors: [vector("RXC")?, vector("DRE")?, vector("TXC")?],
    })
}

fn nvm(device: &Device, instance: &Instance, is_xmega: bool) -> Option<NvmSpec> {
    let flash_map = device.field(&["FLMAP"]).map(|field| field.address);
    let status = instance.register("STATUS")?;
    let eeprom = device.segments.iter().find(|segment| segment.name == "EEPROM")?;
    Some(NvmSpec {
        layout: match flash_map {
            _ if is_xmega => NvmLayout::Xmega,
            Some(_) => NvmLayout::Direct,
            None => NvmLayout::Buffered,
        },
        base: instance.base,
        status: status.address,
        interrupts: instance.address("INTCTRL")?,
        vector: device.vector(&["NVM_EE", "NVMCTRL_EE", "NVMCTRL_NVMREADY"])?,
        page_bytes: eeprom.page_bytes? as usize,
        busy: status.field(|name| name == "EEBUSY" || name == "NVMBUSY")?.mask as u8,
        flash_map,
        map_enable: device.field(&["EEMAPEN"]).map(Field::bit),
    })
}

fn timers(device: &Device) -> Unit {
    let found =
        device.instances.iter().filter_map(|it| Some((it.name.clone(), timer(device, it)?)));
    let (mut names, timers): (Vec<_>, Vec<_>) = found.unzip();
    let addresses = |is_wanted: fn(&str) -> bool| {
        let registers = device.instance("EVSYS").into_iter().flat_map(|it| &it.registers);
        let mut addresses: Vec<_> =
            registers.filter(|it| is_wanted(&it.name)).map(|it| it.address).collect();
        addresses.sort();
        addresses
    };
    // The event system of the tinyAVR 0- and 1-series has other registers, and is not modelled.
    let channels = addresses(|name| name.starts_with("CHANNEL") || name.ends_with("MUX"));
    let strobes = addresses(|name| name == "STROBE" || name.starts_with("SWEVENT"));
    names.extend((!channels.is_empty()).then(|| "EVSYS".to_owned()));
    let channel_ports = pins::channel_ports(device);
    Unit::new(names, Model::Timers(TimersSpec { timers, channels, strobes, channel_ports }))
}

fn timer(device: &Device, instance: &Instance) -> Option<TimerSpec> {
    let (name, base) = (&instance.name, instance.base);
    let number = name.chars().last()?.to_digit(10)? as u8;
    let user = |ends: &[&str]| {
        ends.iter().find_map(|end| device.instance("EVSYS")?.address(&format!("USER{name}{end}")))
    };
    let (kind, first_event, count_user, capture_user) = match (instance.module.as_str(), number) {
        // The generators of TCC0 start at 0xc0, those of TCC1 at 0xc8, and those of TCD0 at 0xd0.
        ("TC", 0 | 1) => {
            let first_event = 0xc0 + 0x10 * (name.as_bytes()[2] - b'C') + 8 * number;
            (TimerKind::Tc { channels: 4 - 2 * number }, first_event, None, None)
        }
        ("TCA", _) => (TimerKind::Tca, 0x80 + 8 * number, user(&["CNTA", ""]), None),
        ("TCB", _) => {
            let has_overflow = instance.register("INTFLAGS")?.field(|name| name == "OVF").is_some();
            (
                TimerKind::Tcb { has_overflow },
                0xa0 + 2 * number,
                user(&["COUNT"]),
                user(&["CAPT", ""]),
            )
        }
        _ => return None,
    };
    let first_vector = device.vector(&[format!("{name}_OVF"), format!("{name}_INT")])?;
    let outputs = pins::waveform_outputs(device, instance);
    Some(TimerSpec { kind, base, first_vector, first_event, count_user, capture_user, outputs })
}

fn ports(device: &Device, is_xmega: bool) -> Unit {
    let mut names = Vec::new();
    let mut find = |prefix: &str| {
        let found = device.instances.iter().filter_map(|instance| {
            let letter = instance.name.strip_prefix(prefix).filter(|rest| rest.len() == 1)?;
            // The XMEGA E numbers its virtual ports, and fixes them on the ports A, C, D and R.
            let letter = letter.parse().map_or(letter, |index: usize| &"ACDR"[index..=index]);
            names.push(instance.name.clone());
            Some((instance.base, Pin::LETTERS.find(letter)? as u8))
        });
        found.collect()
    };
    let (ports, virtual_ports) = (find("PORT"), find("VPORT"));
    let virtual_map = device.register(&["VPCTRLA"]).map(|register| register.address);
    let vectors =
        names.iter().filter_map(|name| device.vector(&[format!("{name}_PORT")])).collect();
    Unit::new(
        names,
        Model::Ports(PortsSpec { ports, virtual_ports, virtual_map, vectors, is_xmega }),
    )
}
