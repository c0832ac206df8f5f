//! Recognizes the ports, and the units of the ATmega and the ATtiny that drive or watch their pins.

use avrprof_parts::classic::{
    CompareOutput, ExternalInterrupt, InterruptSpec, PinChangeInterrupt, PinInterruptsSpec,
    PortSpec,
};
use avrprof_parts::{Bit, Pin, Selector};

use crate::device::{Device, Field, Instance, Signal};

/// Where a device file has another pin than the datasheet, or none: the parts, the peripheral, and
/// each signal with its pin.
const ERRATA: [(&str, &str, &str); 5] = [
    ("ATmega64A ATmega128A", "TC3", "OC3C=PE5"),
    ("ATmega2560", "TC4", "T4=PH7"),
    (
        "ATmega324PB",
        "EXINT",
        "PCINT32=PE0 PCINT33=PE1 PCINT34=PE2 PCINT35=PE3 PCINT36=PE4 PCINT37=PE5 PCINT38=PE6",
    ),
    ("ATmega328PB", "EXINT", "PCINT26=PE2 PCINT27=PE3"),
    ("ATtiny48 ATtiny88", "TC1", "OC1B=PB2"),
];

pub fn correct(device: &mut Device) {
    let own = ERRATA.iter().filter(|(parts, ..)| parts.split(' ').any(|part| part == device.name));
    for (_, peripheral, signals) in own {
        let signal = |text: &str| {
            let (name, pin) = text.split_once('=')?;
            Some(Signal { name: name.to_owned(), pin: Pin::named(pin)?, route: Default::default() })
        };
        for instance in device.instances.iter_mut().filter(|it| it.name == *peripheral) {
            // Of two signals with one name, the first holds.
            instance.signals.splice(..0, signals.split(' ').filter_map(signal));
        }
    }
}

pub fn number_of_port(instance: &Instance) -> Option<u8> {
    let letter = instance.name.strip_prefix("PORT").filter(|letter| letter.len() == 1)?;
    Some(Pin::LETTERS.find(letter)? as u8)
}

/// For each port, a bit for each of its pins.
pub fn of_ports(device: &Device) -> Vec<u8> {
    let mut ports = Vec::new();
    for instance in &device.instances {
        let Some(number) = number_of_port(instance).map(usize::from) else { continue };
        let named = instance.signals.iter().fold(0, |mask, signal| mask | 1 << (signal.pin.0 % 8));
        let of_register = instance.register(&instance.name).map_or(0xff, |register| register.mask);
        ports.resize(ports.len().max(number + 1), 0);
        ports[number] = if named == 0 { of_register } else { named };
    }
    ports
}

pub fn port(device: &Device, instance: &Instance) -> Option<PortSpec> {
    let letter = instance.name.strip_prefix("PORT")?;
    let address = |stem: &str| instance.address(&format!("{stem}{letter}"));
    Some(PortSpec {
        number: number_of_port(instance)?,
        pin: address("PIN")?,
        // A port without DDR has open drains, which a one in PORT turns on.
        direction: address("DDR").or(address("PORT"))?,
        port: address("PORT")?,
        pull_ups: address("PUE").or(address("PORT"))?,
        pull_ups_off: device.field(&["PUD"]).map(Field::bit),
    })
}

/// A bit such as INT1, which a file may give as the second bit of a field INT.
fn numbered(device: &Device, stem: &str, n: usize) -> Option<Bit> {
    let in_group = || device.field(&[stem])?.bits().get(n).copied();
    device.field(&[format!("{stem}{n}")]).map(Field::bit).or_else(in_group)
}

/// `None` unless the file names the pins of every vector.
pub fn interrupts(device: &Device, instance: &Instance) -> Option<PinInterruptsSpec> {
    let interrupt = |vector, flag, enable, n| {
        let (flag, enable) = (numbered(device, flag, n)?, numbered(device, enable, n)?);
        Some(InterruptSpec { vector, flag, enable })
    };
    let mut spec = PinInterruptsSpec { external: Vec::new(), changes: Vec::new() };
    for n in 0..8 {
        let name = format!("INT{n}");
        if let Some(vector) = device.vector(&[&name, &format!("EXT_{name}")]) {
            let apart = || (0..2).map(|bit| numbered(device, &format!("ISC{n}"), bit)).collect();
            let whole = || Some(device.field(&[format!("ISC{n}"), "ISC0".into()])?.bits());
            spec.external.push(ExternalInterrupt {
                pin: instance.pin(&[&name, "INT"])?,
                sense: Option::or_else(apart(), whole)?,
                interrupt: interrupt(vector, "INTF", "INT", n)?,
            });
        }
        if let Some(vector) = device.vector(&[format!("PCINT{n}")]) {
            // The ATtiny40's second group has only four pins, and the third goes on from there.
            let first = if device.name == "ATtiny40" && n == 2 { 12 } else { 8 * n };
            let pins = std::array::from_fn(|bit| instance.pin(&[format!("PCINT{}", first + bit)]));
            if pins == [None; 8] && n > 0 {
                // The smaller packages of a part keep the vectors of the ports that they lack.
                continue;
            }
            pins.iter().flatten().next()?;
            spec.changes.push(PinChangeInterrupt {
                mask: device.register(&[&format!("PCMSK{n}"), "PCMSK"])?.address,
                interrupt: interrupt(vector, "PCIF", "PCIE", n)?,
                pins,
            });
        }
    }
    // Two groups that share one vector have another design.
    device.vector(&["PCINT"]).is_none().then_some(spec)
}

/// That of the timer numbered `n`, and of its compare unit A, B or C.
pub fn compare_output(
    device: &Device,
    timer: &Instance,
    n: &str,
    unit: &str,
) -> Option<CompareOutput> {
    // A timer with one compare unit may leave the unit's letter out of any name.
    let letters = if unit == "A" { &["A", ""][..] } else { &[unit] };
    let spell = |stem: &str| Vec::from_iter(letters.iter().map(|it| format!("{stem}{it}")));
    let modes = spell(&format!("COM{n}"));
    let mode = modes.iter().find_map(|name| numbered(device, name, 0))?;
    Some(CompareOutput {
        pin: timer.pin(&[spell(&format!("OC{n}")), spell("OC")].concat())?,
        force: device.field(&spell(&format!("FOC{n}"))).map(Field::bit),
        mode,
    })
}

/// The pins to which PORTMUX can route each waveform output of a timer of AVRxt.
pub fn waveform_outputs(device: &Device, timer: &Instance) -> Vec<Selector<Option<Pin>>> {
    let output = |n: usize| {
        let is_own = |name: &str| name == format!("WO{n}") || name == "WO" && n == 0;
        let mut selector = Selector { bits: Vec::new(), values: Vec::new() };
        for signal in timer.signals.iter().filter(|signal| is_own(&signal.name)) {
            let (field, value) = &signal.route;
            let names = [&format!("{}{n}", timer.name), field.as_str()];
            let field = device.instance("PORTMUX").and_then(|it| it.field(&names));
            selector.bits = field.map(Field::bits).unwrap_or_default();
            selector.values.resize(selector.values.len().max(value + 1), None);
            selector.values[*value] = Some(signal.pin);
        }
        selector
    };
    let count = match timer.module.as_str() {
        "TCA" => 6,
        "TCB" => 1,
        _ => 0,
    };
    (0..count).map(output).collect()
}

/// For each event channel of AVRxt, the ports whose pins the codes from 0x40 and from 0x48 select.
pub fn channel_ports(device: &Device) -> Vec<[u8; 2]> {
    let of_channel = |n: u8| {
        let field = device.instance("EVSYS")?.register(&format!("CHANNEL{n}"))?.fields.first()?;
        let port = |half: u8| {
            let name = field.values.get(&(0x40 + 8 * u32::from(half)));
            let letter =
                name.and_then(|name| Pin::LETTERS.find(name.strip_prefix("PORT")?.get(..1)?));
            letter.map_or(n / 2 * 2 + half, |number| number as u8)
        };
        field.values.get(&0x40).filter(|name| name.ends_with("PIN0")).map(|_| [port(0), port(1)])
    };
    (0..).map_while(of_channel).collect()
}
