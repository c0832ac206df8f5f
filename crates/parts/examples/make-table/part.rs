//! A part's core, memories and vectors.

use avrprof_isa::{CpuVersion, Features};
use avrprof_parts::Part;

use crate::device::{Device, Segment};
use crate::{analog, classic, modern, pins, programming};

/// The device files do not say which parts have a multiplier. The ATtinys have none, and nor, for
/// avr-gcc, have these: the small USB parts, and those that are built around an ATtiny87 or 167.
const NO_MULTIPLIER: &str = "at90usb82 at90usb162 atmega8u2 atmega16u2 atmega32u2 ata5272 ata5505 ata6616c ata6617c ata664251";
/// These have the processor and the two-word vectors of their larger kin.
const SMALL_WITH_JMP: [&str; 3] = ["at90usb82", "atmega8u2", "ata5795"];

/// The error says why the part cannot be simulated.
pub fn describe(device: &Device) -> Result<Part, &'static str> {
    let name = device.name.to_lowercase();
    let ram = device.segment("data", &["IRAM", "SRAM", "INTERNAL_SRAM"]).ok_or("it has no RAM")?;
    let flash = || device.segments.iter().filter(|it| it.space == "prog" && it.kind == "flash");
    if !flash().any(|it| it.addresses.start == 0 && it.name != "ROM") {
        return Err("it starts from ROM");
    }
    let flash_bytes = flash().map(|it| it.addresses.end).max().unwrap_or(0);
    let core = core(device, &name)?;
    let eeprom = device.segments.iter().find(|it| it.name == "EEPROM");
    let window = |names: &[&str]| {
        let Segment { addresses, .. } = device.segment("data", names)?;
        Some(addresses.start as u16..=(addresses.end - 1) as u16)
    };
    let has_far_data = core == CpuVersion::Avrxm && device.instance("EBI").is_some();
    let mapped_flash = window(&["MAPPED_PROGMEM", "MAPPED_FLASH"]);
    // The megaAVR 0-series maps its flash at 0x4000, and has `JMP` however small that is.
    let is_mega_0 = core == CpuVersion::Avrxt && name.starts_with("atmega");
    let has_jmp =
        flash_bytes > Part::SMALL_FLASH_BYTES || is_mega_0 || SMALL_WITH_JMP.contains(&&*name);
    let io = match core.has_interrupt_levels() {
        true => modern::io(device, core),
        false => classic::io(device),
    };
    let io = io.ok_or("its registers of sleep and reset are not the usual ones")?;
    Ok(Part {
        features: features(device, &name, core)
            | if has_jmp { Features::JMP } else { Features::empty() },
        family: family(core, flash_bytes, has_jmp, has_far_data),
        title: device.name.clone(),
        signature: device.signature,
        ram_start: ram.addresses.start as u16,
        ram_bytes: ram.addresses.len() as u32,
        eeprom_bytes: eeprom.map_or(0, |it| it.addresses.len() as u32),
        mapped_eeprom: window(&["EEPROM", "MAPPED_EEPROM"]),
        vector_words: if has_jmp { 2 } else { 1 },
        vectors: vector_names(device),
        fuses: programming::factory_fuses(device),
        ports: pins::of_ports(device),
        analog: analog::inputs(device, &io),
        io,
        name,
        core,
        flash_bytes,
        mapped_flash,
        has_far_data,
    })
}

fn core(device: &Device, name: &str) -> Result<CpuVersion, &'static str> {
    let lacks_multiplier =
        name.starts_with("attiny") || NO_MULTIPLIER.split(' ').any(|it| it == name);
    Ok(match device.architecture.as_str() {
        "AVR8L" => CpuVersion::Avrrc,
        "AVR8X" => CpuVersion::Avrxt,
        "AVR8_XMEGA" => CpuVersion::Avrxm,
        // `SPM` came with AVRe, and every ATtiny with that core has it.
        "AVR8" if lacks_multiplier && device.register(&["SPMCSR", "SPMCR"]).is_none() => {
            CpuVersion::Avr
        }
        "AVR8" if lacks_multiplier => CpuVersion::Avre,
        "AVR8" => CpuVersion::AvrePlus,
        _ => return Err("its architecture is unknown"),
    })
}

fn features(device: &Device, name: &str, core: CpuVersion) -> Features {
    let enhanced = Features::FULL | Features::MOVW | Features::BREAK;
    let only_if = |has: bool, features: Features| if has { features } else { Features::empty() };
    let programming = Features::SPM | Features::SPMX;
    match core {
        CpuVersion::Avr => Features::FULL,
        CpuVersion::Avre => enhanced | Features::SPM,
        CpuVersion::AvrePlus => enhanced | Features::MUL | Features::SPM,
        CpuVersion::Avrxt => {
            enhanced | Features::MUL | only_if(name.starts_with("avr"), programming)
        }
        CpuVersion::Avrrc => Features::REDUCED | Features::BREAK,
        CpuVersion::Avrxm => {
            let series = name.trim_start_matches("atxmega").trim_start_matches(char::is_numeric);
            // The read-modify-write instructions came with the USB controller, which needs them.
            (enhanced | Features::MUL | programming)
                | only_if(series.starts_with(['a', 'b']), Features::DES)
                | only_if(device.instance("USB").is_some(), Features::RMW)
        }
    }
}

fn family(core: CpuVersion, flash_bytes: u32, has_jmp: bool, has_far_data: bool) -> u8 {
    match (core, flash_bytes >> 10) {
        (CpuVersion::Avr, _) => 2,
        (CpuVersion::Avre, _) if !has_jmp => 25,
        (CpuVersion::Avre, _) => 35,
        (CpuVersion::AvrePlus, _) if !has_jmp => 4,
        (CpuVersion::AvrePlus, ..=64) => 5,
        (CpuVersion::AvrePlus, ..=128) => 51,
        (CpuVersion::AvrePlus, _) => 6,
        (CpuVersion::Avrrc, _) => 100,
        (CpuVersion::Avrxt, ..=48) => 103,
        (_, ..=64) => 102,
        (_, ..=128) => 104 + u8::from(has_far_data),
        _ => 106 + u8::from(has_far_data),
    }
}

/// A timer that is split in two has other names for its vectors, and those give way.
fn vector_names(device: &Device) -> Vec<String> {
    let is_split = |name: &str| {
        let (owner, event) = name.split_once('_').unwrap_or_default();
        owner.starts_with("TC") && event.starts_with(['L', 'H'])
    };
    let last = device.vectors.iter().map(|&(_, number)| number).max().unwrap_or(0);
    let name = |wanted: u8| {
        let names = device.vectors.iter().filter(|&&(_, number)| number == wanted);
        names.map(|(name, _)| name.clone()).min_by_key(|name| is_split(name)).unwrap_or_default()
    };
    ["RESET".to_owned()].into_iter().chain((1..=last).map(name)).collect()
}
