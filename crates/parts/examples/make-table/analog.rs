//! Recognizes the ADCs and the comparator.

use std::collections::BTreeSet;

use avrprof_parts::Analog::{Adc, Ain, Aref, Millivolts, Supply, Unmodelled};
use avrprof_parts::io::{Io, Model};
use avrprof_parts::{Analog, Bit, Pin, Selector, classic, modern};

use crate::device::{Device, Field, Instance};

const GROUND: Analog = Millivolts(0);

/// Most files do not list the values of MUX, so these are the datasheets'. Each row has the starts
/// of some parts' names, how many channels they have, and the values for the bandgap and for ground.
const MULTIPLEXERS: [(&str, u8, Option<[usize; 2]>); 9] = [
    ("ATtiny261 ATtiny461 ATtiny861 ATtiny26", 11, Some([30, 31])),
    ("ATtiny441 ATtiny841", 12, Some([13, 14])),
    ("ATtiny25 ATtiny45 ATtiny85", 4, Some([12, 13])),
    ("ATtiny24 ATtiny44 ATtiny84", 8, Some([33, 32])),
    ("ATtiny13 ATtiny43 ATtiny5 ATtiny10", 4, None),
    ("ATtiny1634", 12, Some([13, 12])),
    ("ATtiny828", 28, Some([29, 28])),
    ("ATtiny87 ATtiny167 ATA5 ATA6616 ATA6617 ATA664", 11, Some([12, 14])),
    ("AT90PWM ATmega32C1", 11, None),
];

/// The number at the start of `text`, such as `2.56V` or `2V56`, in millivolts.
fn millivolts(text: &str) -> Option<Analog> {
    let volts: f64 = text.trim_end_matches('V').replace('V', ".").parse().ok()?;
    Some(Millivolts((volts * 1e3).round() as u16))
}

fn selector<T: PartialEq>(bits: Vec<Bit>, unknown: T, value: impl Fn(u32) -> T) -> Selector<T> {
    let mut values = Vec::from_iter((0..1 << bits.len()).map(value));
    values.truncate(values.iter().rposition(|it| *it != unknown).map_or(0, |last| last + 1));
    Selector { bits, values }
}

fn bits(instance: &Instance, names: &[&str]) -> Vec<Bit> {
    names.iter().filter_map(|name| instance.field(&[name])).flat_map(Field::bits).collect()
}

/// An input by the name that a device file gives it.
fn input_named(name: &str, bandgap: Analog) -> Analog {
    let channel = name.strip_prefix("ADC").or(name.strip_prefix("AIN"));
    match name.trim_start_matches("ADC_") {
        "GND" => GROUND,
        "VBG" | "BNDGAP" => bandgap,
        _ => channel.and_then(|number| number.parse().ok()).map_or(Unmodelled, Adc),
    }
}

fn bandgap(device: &Device) -> Analog {
    Millivolts(if device.register(&["SFIOR"]).is_some() { 1230 } else { 1100 })
}

fn classic_inputs(device: &Device, instance: &Instance) -> Option<Selector<Analog>> {
    let (field, bits) = (instance.field(&["MUX"])?, bits(instance, &["MUX", "MUX5"]));
    let is_listed = |names: &str| names.split(' ').any(|start| device.name.starts_with(start));
    let listed = MULTIPLEXERS.into_iter().find(|row| is_listed(row.0));
    let last = (1 << field.bits().len()) - 1;
    let (_, channels, fixed) = listed.unwrap_or(("", 8, Some([last - 1, last])));
    let upper_channels = if device.name.ends_with("U4") { 6 } else { 8 };
    Some(selector(bits, Unmodelled, |value| match (value as u8, fixed) {
        _ if !field.values.is_empty() => {
            field.values.get(&value).map_or(Unmodelled, |name| input_named(name, bandgap(device)))
        }
        (value, _) if value < channels => Adc(value),
        (value, Some([at, _])) if usize::from(value) == at => bandgap(device),
        (value, Some([_, at])) if usize::from(value) == at => GROUND,
        (value @ 32.., _) if listed.is_none() && value < 32 + upper_channels => Adc(value - 24),
        _ => Unmodelled,
    }))
}

fn classic_references(device: &Device, instance: &Instance) -> Selector<Analog> {
    let bits = bits(instance, &["REFS", "REFS0", "REFS2"]);
    let captions = instance.field(&["REFS"]).map(|field| &field.captions);
    let by_caption = |caption: &String| match caption.to_uppercase() {
        text if text.starts_with("AREF") || text.starts_with("EXTERNAL") => Aref,
        text if text.starts_with("AV") || text.starts_with("VCC") => Supply,
        text if text.starts_with("INTERNAL") => {
            text.split(' ').find_map(millivolts).unwrap_or(Unmodelled)
        }
        _ => Unmodelled,
    };
    let (low, high) = (Millivolts(1100), Millivolts(2560));
    let usual = match bits.len() {
        0 => vec![Supply],
        1 if ["ATtiny48", "ATtiny88"].contains(&&*device.name) => vec![low, Supply],
        1 => vec![Supply, low],
        3 if instance.field(&["REFS2"]).is_some() => {
            vec![Supply, Aref, low, Unmodelled, Supply, Aref, high, high]
        }
        _ if device.name.starts_with("ATtiny") => vec![Supply],
        _ => Vec::new(),
    };
    selector(bits, Unmodelled, |value| match captions.and_then(|it| it.get(&value)) {
        Some(caption) => by_caption(caption),
        None => usual.get(value as usize).copied().unwrap_or(Unmodelled),
    })
}

/// The vector of a trigger, which a device file describes as `Timer/Counter1 Compare Match B`.
fn trigger_named(device: &Device, caption: &str, own: u8) -> Option<u8> {
    let Some((n, event)) = caption.strip_prefix("Timer/Counter").and_then(|it| it.split_once(' '))
    else {
        return match caption {
            "Free Running mode" => Some(own),
            "Analog Comparator" => comparator_vector(device),
            "External Interrupt Request 0" => device.vector(&["INT0", "EXT_INT0"]),
            _ => None,
        };
    };
    let events: &[&str] = match event {
        "Compare Match A" => &["COMPA", "COMP"],
        "Compare Match B" => &["COMPB"],
        "Overflow" => &["OVF"],
        "Capture Event" => &["CAPT"],
        _ => &[],
    };
    let names = events.iter().flat_map(|it| [format!("TIMER{n}_{it}"), format!("TIM{n}_{it}")]);
    device.vector(&Vec::from_iter(names))
}

pub fn classic_adc(device: &Device, instance: &Instance) -> Option<classic::AdcSpec> {
    let vector = device.vector(&["ADC", "ADC_READY", "ADC_ADC"])?;
    let result = instance.register("ADC").or(instance.register("ADCL"))?;
    let source = device.field(&["ADTS"]);
    let sources = source.map(Field::bits).unwrap_or_default();
    Some(classic::AdcSpec {
        control: instance.field(&["ADSC"]).filter(|field| field.mask == 0x40)?.address,
        result: result.address,
        result_bits: if instance.field(&["ADLAR"]).is_some() { 10 } else { 8 },
        left_adjust: instance.field(&["ADLAR"]).map(Field::bit),
        input: classic_inputs(device, instance)?,
        reference: classic_references(device, instance),
        trigger: selector(sources, None, |value| match value {
            0 => Some(vector),
            // The ATtiny85's file lists the sources of another part from here on.
            5.. if instance.field(&["IPR"]).is_some() => None,
            _ => trigger_named(device, source?.captions.get(&value)?, vector),
        }),
        vector,
    })
}

fn comparator_vector(device: &Device) -> Option<u8> {
    device.vector(&["ANALOG_COMP", "ANA_COMP"])
}

pub fn comparator(device: &Device, instance: &Instance) -> Option<classic::ComparatorSpec> {
    let control = instance.register("ACSR")?;
    control.field(|name| name == "ACO").filter(|field| field.mask == 0x20)?;
    Some(classic::ComparatorSpec {
        control: control.address,
        vector: comparator_vector(device)?,
        bandgap: bandgap(device),
        multiplexed: device.field(&["ACME"]).map(Field::bit),
    })
}

fn modern_references(device: &Device, instance: &Instance) -> Option<Selector<Analog>> {
    let voltage = |field: &Field, value: u32| match field.values.get(&value).map(String::as_str) {
        Some("VDD" | "VDDREF") => Supply,
        Some("VREFA") => Aref,
        Some(name) if let Some(number) = name.strip_suffix("MV") => {
            number.parse().map_or(Unmodelled, Millivolts)
        }
        name => name.and_then(millivolts).unwrap_or(Unmodelled),
    };
    let shared = device.instance("VREF");
    let of_register =
        || shared?.register(&format!("{}REF", instance.name))?.field(|it| it == "REFSEL");
    let own = instance.field(&["REFSEL"]).or_else(of_register)?;
    // The 0- and 1-series choose `INTREF` here, and its voltage in VREF.
    let internal = shared.and_then(|it| it.field(&[&format!("{}REFSEL", instance.name)]));
    let (bits, width) =
        ([Some(own), internal].into_iter().flatten().flat_map(Field::bits), own.bits().len());
    Some(selector(bits.collect(), Unmodelled, |value| match (internal, value % (1 << width)) {
        (Some(internal), 0) => voltage(internal, value >> width),
        (_, value) => voltage(own, value),
    }))
}

pub fn modern_adc(device: &Device, instance: &Instance) -> Option<modern::AdcSpec> {
    fn numbers<T: std::str::FromStr>(field: &Field) -> Selector<T> {
        let digits = |name: &String| name.trim_matches(|it: char| !it.is_numeric()).parse().ok();
        let values = (0..).map_while(|value| digits(field.values.get(&value)?)).collect();
        Selector { bits: field.bits(), values }
    }
    let (input, result) =
        (instance.field(&["MUXPOS"])?, instance.register("RES").or(instance.register("RESULT"))?);
    let mut result_bits = numbers(instance.field(&["RESSEL", "MODE"])?);
    // A burst is a single conversion that adds up several samples.
    if let Some(mode) = instance.field(&["MODE"]) {
        let burst = *mode.values.iter().find(|it| it.1 == "BURST")?.0 as usize;
        result_bits.values.resize(burst, 0);
        result_bits.values.push(result_bits.values[1]);
    }
    let other_starts = bits(instance, &["START"]).into_iter().skip(1);
    let other_interrupts = (1..8).map(|bit| Some(Bit(instance.address("INTCTRL")?, bit)));
    let other_modes = bits(instance, &["WINCM", "STARTEI", "CONVMODE", "DIFF", "PGAEN"]);
    Some(modern::AdcSpec {
        base: instance.base,
        command: instance.address("COMMAND")?,
        interrupts: instance.address("INTCTRL")?,
        sampling: instance.field(&["SAMPLEN", "SAMPDUR"])?.address,
        status: instance.address("STATUS"),
        result: result.address,
        result_bytes: result.bytes,
        vector: device.vector(&[format!("{}_RESRDY", instance.name)])?,
        runs_freely: instance.field(&["FREERUN"])?.bit(),
        left_adjust: instance.field(&["LEFTADJ"]).map(Field::bit),
        samples: instance.field(&["SAMPNUM"])?.bits(),
        divisor: numbers(instance.field(&["PRESC"])?),
        input: selector(input.bits(), Unmodelled, |value| {
            input.values.get(&value).map_or(Unmodelled, |name| input_named(name, Unmodelled))
        }),
        reference: modern_references(device, instance)?,
        unmodelled: other_starts.chain(other_interrupts.flatten()).chain(other_modes).collect(),
        result_bits,
    })
}

/// Every input that a modelled unit can measure, with its pin.
pub fn inputs(device: &Device, io: &Io) -> Vec<(Analog, Option<Pin>)> {
    let measured = io.units.iter().flat_map(|unit| match &unit.model {
        Model::Adc(adc) => [&adc.input.values[..], &adc.reference.values].concat(),
        Model::AccumulatingAdc(adc) => [&adc.input.values[..], &adc.reference.values].concat(),
        Model::Comparator(_) => vec![Ain(0), Ain(1)],
        _ => Vec::new(),
    });
    let pin = |input: Analog| match input {
        Adc(n) => device
            .instance("ADC")
            .or(device.instance("ADC0"))?
            .pin(&[input.to_string(), format!("AIN{n}")]),
        Ain(_) => device.instance("AC")?.pin(&[input.to_string()]),
        _ => None,
    };
    let external = measured.filter(|input| matches!(input, Adc(_) | Ain(_) | Aref));
    BTreeSet::from_iter(external).into_iter().map(|input| (input, pin(input))).collect()
}
