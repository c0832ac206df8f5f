//! Recognizes the peripherals of the ATmega and the ATtiny.
//!
//! Their device files spell one thing in several ways, so a lookup takes a list of names.

use avrprof_parts::Bit;
use avrprof_parts::classic::{
    ClockPrescalerSpec, EepromSpec, InterruptSpec, PrescalerReset, TimerLayout, TimerSpec,
    WatchdogSpec,
};
use avrprof_parts::io::{
    ExternalBusSpec, Generation, Io, Model, ResetSpec, SleepMode, SleepSpec, Unit, UsartLayout,
    UsartSpec,
};

use crate::device::{Device, Field, Instance, Register};
use crate::{analog, pins, programming, serial, unmodelled};

/// Registers that several peripherals share, or that only choose how one would work. Touching one
/// does not show that the firmware depends on a peripheral.
const SILENT: &str =
    "MCUCR EMCUCR MCUCSR MCUSR SFIOR GTCCR TIFR TIMSK ETIFR ETIMSK DIDR EICR PCMSK";
/// The datasheets of the parts whose names start so let the watchdog's period change at any time.
const FREE_PERIOD: [&str; 10] = [
    "ATtiny24",
    "ATtiny44",
    "ATtiny84",
    "ATtiny25",
    "ATtiny45",
    "ATtiny85",
    "ATtiny26",
    "ATtiny461",
    "ATtiny861",
    "ATtiny43U",
];

pub fn io(device: &Device) -> Option<Io> {
    let status = device.register(&["MCUSR", "MCUCSR", "RSTFLR"])?;
    let reset = ResetSpec { status: status.address, external: 2, watchdog: 8, software: None };
    let mut units = vec![Unit::new(["CPU"], Model::ResetStatus(reset))];
    let peripherals = device
        .instances
        .iter()
        .filter(|it| !["CPU", "BOOT_LOAD"].contains(&&*it.name) && !it.registers.is_empty());
    let found =
        Vec::from_iter(peripherals.map(|instance| (instance, model(device, instance, status))));
    // Some files list a USART's registers a second time, for its SPI mode.
    let modelled = found.iter().filter(|(_, model)| model.is_some());
    let modelled = Vec::from_iter(modelled.flat_map(|(it, _)| &it.registers).map(|it| it.address));
    let is_telling = |it: &&Register| {
        !modelled.contains(&it.address) && !SILENT.split(' ').any(|name| is_silent(&it.name, name))
    };
    units.extend(found.into_iter().map(|(instance, model)| match model {
        Some(model) => {
            Unit { power: power(device, instance), ..Unit::new([&instance.name], model) }
        }
        None => unmodelled::unit(&instance.name, instance.registers.iter().filter(is_telling)),
    }));
    units.extend(in_processor(device));
    // The newer parts brought registers for general use, or are too small for them and have CCP.
    let is_newer =
        device.register(&["GPIOR0", "CLKPR", "CCP"]).is_some() && status.name != "MCUCSR";
    Some(Io {
        generation: if is_newer { Generation::Newer } else { Generation::Older },
        ccp: device.register(&["CCP"]).map(|register| register.address),
        sleep: sleep(device)?,
        external_bus: external_bus(device),
        units,
    })
}

/// The units whose registers a file may list under the processor.
fn in_processor(device: &Device) -> Vec<Unit> {
    let unit = |name: &str, model: Option<Model>, names: &[&str]| {
        let registers = Vec::from_iter(device.registers().filter(|it| names.contains(&&*it.name)));
        let unmodelled = || (!registers.is_empty()).then(|| unmodelled::unit(name, registers));
        model.map(|model| Unit::new([name], model)).or_else(unmodelled)
    };
    let spm = programming::spm(device);
    let has_boot = spm.as_ref().is_some_and(|spm| spm.boot.is_some());
    let select =
        device.field(&["IVSEL"]).filter(|_| has_boot).map(|it| Model::VectorSelect(it.bit()));
    let units = [
        unit(
            "BOOT_LOAD",
            spm.map(Model::SelfProgramming),
            &["SPMCSR", "SPMCR", "NVMCSR", "NVMCMD"],
        ),
        unit("IVSEL", select, &[]),
        unit(
            "CLKPR",
            clock_prescaler(device).map(Model::ClockPrescaler),
            &["CLKPR", "CLKPSR", "XDIV"],
        ),
        unit("PLL", None, &["PLLCSR"]).filter(|_| device.instance("PLL").is_none()),
    ];
    units.into_iter().flatten().collect()
}

fn clock_prescaler(device: &Device) -> Option<ClockPrescalerSpec> {
    let register = device.register(&["CLKPR", "CLKPSR", "XDIV"])?;
    let has = |name: &str| register.field(|own| own == name);
    Some(match register.name.as_str() {
        "XDIV" => ClockPrescalerSpec::Xdiv(register.address),
        _ if has("CLKPS")?.mask != 0x0f => return None,
        _ if has("CLKPCE").is_some() => ClockPrescalerSpec::Clkpr(register.address),
        _ => ClockPrescalerSpec::Clkpsr(register.address),
    })
}

fn power(device: &Device, instance: &Instance) -> Option<Bit> {
    let name = instance.name.replace("TIMER_COUNTER_", "TC").replace("TC", "TIM");
    let names =
        [&name, &format!("{name}0"), name.trim_end_matches('0')].map(|it| format!("PR{it}"));
    device.field(&names).map(Field::bit)
}

fn model(device: &Device, instance: &Instance, status: &Register) -> Option<Model> {
    match instance.name.trim_end_matches(char::is_numeric) {
        "USART" => usart(device, instance).map(Model::Usart),
        "EEPROM" => eeprom(device, instance).map(Model::Eeprom),
        "WDT" | "WATCHDOG" => watchdog(device, instance, status).map(Model::Watchdog),
        "TC" | "TIMER_COUNTER_" => {
            timer(device, instance).map(|timer| Model::Timer(Box::new(timer)))
        }
        "EXINT" => pins::interrupts(device, instance).map(Model::PinInterrupts),
        "ADC" => analog::classic_adc(device, instance).map(|adc| Model::Adc(Box::new(adc))),
        "AC" => analog::comparator(device, instance).map(Model::Comparator),
        "SPI" => serial::classic_spi(device, instance).map(Model::Spi),
        "TWI" => serial::classic_twi(device, instance).map(Model::Twi),
        _ => pins::port(device, instance).map(Model::Port),
    }
}

/// Only the timers' registers must match whole, since one with a number is not shared.
fn is_silent(register: &str, name: &str) -> bool {
    if name.contains("TI") { register == name } else { register.starts_with(name) }
}

/// The bits of the fields with these names, in that order.
fn bits(device: &Device, names: &[&str]) -> Vec<Bit> {
    names.iter().filter_map(|name| device.field(&[name])).flat_map(Field::bits).collect()
}

fn sleep(device: &Device) -> Option<SleepSpec> {
    use SleepMode::*;
    let mode_bits = bits(device, &["SM0", "SM", "SM1", "SM2"]);
    let mut modes = vec![
        Idle,
        AdcNoiseReduction,
        PowerDown,
        PowerSave,
        Standby,
        Standby,
        Standby,
        ExtendedStandby,
    ];
    modes.truncate(1 << mode_bits.len());
    if let Some(field) = device.field(&["SM"]).filter(|field| field.bits() == mode_bits) {
        for (&value, name) in &field.values {
            // The field may have gaps, and a value has them too.
            let set = mode_bits.iter().map(|bit| value >> (bit.1 - field.bit().1) & 1);
            let index = set.rev().fold(0, |index, bit| index << 1 | bit) as usize;
            modes[index] = sleep_mode(name).unwrap_or(modes[index]);
        }
    }
    Some(SleepSpec { enable: device.field(&["SE"])?.bit(), mode_bits, modes })
}

pub fn sleep_mode(name: &str) -> Option<SleepMode> {
    Some(match name {
        "IDLE" => SleepMode::Idle,
        "ADC" => SleepMode::AdcNoiseReduction,
        "PDOWN" | "PDOWN2" | "POFF" => SleepMode::PowerDown,
        "PSAVE" => SleepMode::PowerSave,
        "STDBY" => SleepMode::Standby,
        "ESTDBY" => SleepMode::ExtendedStandby,
        _ => return None,
    })
}

fn external_bus(device: &Device) -> Option<ExternalBusSpec> {
    Some(ExternalBusSpec {
        enable: device.field(&["SRE"])?.bit(),
        boundary: bits(device, &["SRL"]),
        lower_waits: bits(device, &["SRW0"]),
        upper_waits: bits(device, &["SRW1", "SRW10", "SRW11"]),
    })
}

fn usart(device: &Device, instance: &Instance) -> Option<UsartSpec> {
    let data = instance.registers.iter().find(|register| register.name.starts_with("UDR"))?;
    let n = &data.name["UDR".len()..];
    let address = |stem: &str, end: &str| instance.address(&format!("{stem}{n}{end}"));
    let vector = |events: &[&str]| {
        let owners = [format!("USART{n}"), "USART".to_owned(), "USART0".to_owned()];
        let names = |owner| Vec::from_iter(events.iter().map(|event| format!("{owner}_{event}")));
        owners.into_iter().find_map(|owner| device.vector(&names(owner)))
    };
    Some(UsartSpec {
        layout: UsartLayout::Classic,
        status: address("UCSR", "A")?,
        interrupts: address("UCSR", "B")?,
        control: address("UCSR", "B")?,
        format: address("UCSR", "C")?,
        baud: match address("UBRR", "") {
            Some(low) => [low, low + 1],
            None => [address("UBRR", "L")?, address("UBRR", "H")?],
        },
        received: data.address,
        sent: data.address,
        vectors: [vector(&["RX", "RXC"])?, vector(&["UDRE", "DRE"])?, vector(&["TX", "TXC"])?],
    })
}

fn eeprom(device: &Device, instance: &Instance) -> Option<EepromSpec> {
    // One with a page buffer has a busy flag, and other rules.
    let control =
        instance.register("EECR").filter(|it| it.fields.iter().all(|it| it.mask != 0x40))?;
    Some(EepromSpec {
        control: control.address,
        vector: device.vector(&["EE_READY", "EE_RDY", "EEPROM_READY"])?,
        has_modes: control.field(|name| name == "EEPM").is_some(),
    })
}

fn watchdog(device: &Device, instance: &Instance, status: &Register) -> Option<WatchdogSpec> {
    let control = instance.register("WDTCSR").or(instance.register("WDTCR"))?;
    let has = |names: &[&str]| control.field(|name| names.contains(&name)).is_some();
    has(&["WDP"]).then(|| WatchdogSpec {
        control: control.address,
        vector: device.vector(&["WDT", "WDT_OVERFLOW"]).filter(|_| has(&["WDIE", "WDTIE"])),
        needs_ccp: !has(&["WDCE", "WDTOE"]),
        guards_period: has(&["WDCE"]) && !FREE_PERIOD.iter().any(|it| device.name.starts_with(it)),
        reset_flag: Bit(status.address, 3),
    })
}

fn timer(device: &Device, instance: &Instance) -> Option<TimerSpec> {
    let n = instance.name.trim_start_matches(|letter: char| !letter.is_numeric());
    let register = |stem: &str, end: &str| instance.register(&format!("{stem}{n}{end}"));
    let address = |stem: &str, end: &str| register(stem, end).map(|it| it.address);
    let layout = timer_layout(device, instance, n)?;
    let is_high_speed = matches!(layout, TimerLayout::HighSpeed { .. });
    let crystal_select =
        instance.register("ASSR").and_then(|it| it.field(|it| it == format!("AS{n}")));
    let is_swapped = |it: &Field| it.values_name == "CLK_SEL_3BIT_SWAPPED";
    let shifts = match crystal_select {
        Some(_) => vec![0, 3, 5, 6, 7, 8, 10],
        None if is_high_speed => (0..15).collect(),
        None if register("TCCR", "B").is_some_and(|it| it.fields.iter().any(is_swapped)) => {
            vec![0, 3, 6, 8, 10, 4, 5]
        }
        None => vec![0, 3, 6, 8, 10],
    };
    // A part with one compare unit to a timer may leave the unit's letter out of any name.
    let interrupt = |flag: &str, enables: &[&str], events: &[&str], unit: &str| {
        let letters = if unit == "A" { &["A", "_A", ""][..] } else { &[unit] };
        let spell = |stem: &str| Vec::from_iter(letters.iter().map(|it| format!("{stem}{it}")));
        let field = |stem: &str| {
            let bare = (n == "0" && unit.is_empty()).then(|| stem.to_owned());
            device.field(&[spell(&format!("{stem}{n}")), Vec::from_iter(bare)].concat())
        };
        let owners = ["TIMER", "TIM"].into_iter();
        let names = owners
            .flat_map(|it| events.iter().flat_map(move |event| spell(&format!("{it}{n}_{event}"))));
        Some(InterruptSpec {
            vector: device.vector(&Vec::from_iter(names))?,
            flag: field(flag)?.bit(),
            enable: enables.iter().find_map(|stem| field(stem))?.bit(),
        })
    };
    let compare = |unit| interrupt("OCF", &["OCIE"], &["COMP", "CMP"], unit);
    Some(TimerSpec {
        layout,
        shifts,
        prescaler_reset: prescaler_reset(device, n, crystal_select.is_some()),
        crystal_select: crystal_select.map(Field::bit),
        count: address("TCNT", "")?,
        compare: [
            address("OCR", "A").or(address("OCR", "")),
            address("OCR", "B"),
            address("OCR", "C").filter(|_| !is_high_speed),
        ],
        interrupts: [
            compare("A"),
            compare("B"),
            compare("C"),
            Some(interrupt("TOV", &["TOIE"], &["OVF", &format!("OVF{n}")], "")?),
            interrupt("ICF", &["ICIE", "TICIE"], &["CAPT"], ""),
        ],
        outputs: ["A", "B", "C"].map(|unit| pins::compare_output(device, instance, n, unit)),
        clock_pin: instance.pin(&[&format!("T{n}"), "T"]),
        capture_pin: instance.pin(&[&format!("ICP{n}"), &format!("ICP{n}A"), "ICP"]),
        comparator_select: device
            .field(&["ACIC"])
            .map(Field::bit)
            .filter(|_| n == "1" || device.register(&["TCNT1"]).is_none()),
    })
}

fn timer_layout(device: &Device, instance: &Instance, n: &str) -> Option<TimerLayout> {
    let register = |stem: &str, end: &str| instance.register(&format!("{stem}{n}{end}"));
    let mask = |control: &Register, stems: &[&str]| {
        let is_wanted = |it: &&Field| stems.iter().any(|stem| it.name.starts_with(stem));
        control.fields.iter().filter(is_wanted).fold(0, |mask, field| mask | field.mask as u8)
    };
    let [only, a, b, c] = ["", "A", "B", "C"].map(|letter| register("TCCR", letter));
    let clock = [only, b, a].into_iter().flatten().find(|control| mask(control, &["CS"]) != 0)?;
    let has_modes = |control: &&Register| mask(control, &["WGM"]) == 3;
    Some(match (mask(clock, &["CS"]), register("TCNT", "")?.bytes, a.filter(has_modes).zip(b)) {
        (7, 2, Some((a, b))) => TimerLayout::Wide {
            control_a: a.address,
            control_b: b.address,
            control_c: c.map(|control| control.address),
            capture: register("ICR", "")?.address,
        },
        (7, 1, Some((a, b))) => TimerLayout::Narrow { control_a: a.address, control_b: b.address },
        (7, 1, None) => TimerLayout::Compact {
            control: clock.address,
            mask: mask(clock, &["CS", "WGM", "CTC", "COM"]),
        },
        (15, 1, _) if mask(clock, &["CTC"]) == 0x80 => {
            let pwm = |unit| Some(device.field(&[format!("PWM{n}{unit}")])?.bit());
            let top = register("OCR", "C")?.address;
            TimerLayout::HighSpeed { control: clock.address, top, pwm: [pwm("A")?, pwm("B")?] }
        }
        _ => return None,
    })
}

/// A bit such as PSR310 names the timers that share its prescaler.
fn prescaler_reset(device: &Device, n: &str, is_asynchronous: bool) -> Option<PrescalerReset> {
    let address = device.register(&["GTCCR", "SFIOR"])?.address;
    let fields = || device.fields().filter(|field| field.address == address);
    let strobes = || fields().filter_map(|it| Some((it.name.strip_prefix("PSR")?, it)));
    let unnumbered = if is_asynchronous { &["ASY"][..] } else { &["SYNC", ""] };
    let (_, own) =
        strobes().find(|(timers, _)| timers.contains(n) || unnumbered.contains(timers))?;
    Some(PrescalerReset {
        bit: own.bit(),
        strobes: strobes().fold(0, |mask, (_, field)| mask | field.mask as u8),
        hold: fields().find(|field| field.name == "TSM").map_or(0, |field| field.mask as u8),
    })
}
