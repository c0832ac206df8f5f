//! Chooses the part to simulate.

use avrprof_image::{Image, PartSizes, part_of_family};
use avrprof_sim::Part;
use avrprof_sim::part::{ATMEGA128, ATMEGA328P, ATMEGA1284P, ATMEGA2560, PARTS};

use crate::{Error, start_up};

/// With no more flash than this, a part's vectors are one word apart rather than two.
const SMALL_FLASH_BYTES: u32 = 8 << 10;

/// The part that the user asked for, or else the one that the file was built for. Firmware for
/// simavr may have `declared` one.
pub(crate) fn choose(
    image: &Image,
    asked: Option<&str>,
    declared: Option<&str>,
) -> Result<&'static Part, Error> {
    let built_for = image.part_name().or(declared);
    for (name, family) in [(built_for, image.family()), (asked, None)] {
        if let Some(core) = other_core(name, family) {
            let subject =
                name.map_or(format!("the part of {}", image.name()), |it| format!("the {it}"));
            let message = format!(
                "{subject} has {core} core, whose timing differs from that of the parts simulated"
            );
            let help = "build it for one of those, as with `avr-gcc -mmcu=atmega128`";
            return Err(Error::new(message).help(help));
        }
    }
    match (asked, built_for) {
        (None, Some(name)) => Part::named(name).ok_or_else(|| suggest(image, name)),
        _ => {
            let name = asked.unwrap_or(part_of_family(image.family()));
            Part::named(name).ok_or_else(|| unknown(name))
        }
    }
}

/// Why `chosen` may be the wrong part, given what [`choose`] was told.
pub(crate) fn doubt(
    image: &Image,
    chosen: &Part,
    asked: Option<&str>,
    declared: Option<&str>,
) -> Option<String> {
    if asked.is_none() {
        return doubt_of_hex(image, chosen);
    }
    // Naming another part is the only way to run a file for one that is not simulated.
    let built_for = Part::named(image.part_name().or(declared)?)?.name;
    (built_for != chosen.name).then(|| {
        format!(
            "{} was built for the {built_for}, and `--mcu` runs it on the {}",
            image.name(),
            chosen.name
        )
    })
}

/// A HEX file names no part, but avr-libc's start-up code sets SP to the end of that part's RAM.
fn doubt_of_hex(image: &Image, chosen: &Part) -> Option<String> {
    let sp = u32::from(start_up::initial_sp(image).filter(|_| image.family().is_none())?.0);
    let likely =
        PARTS.iter().find(|part| u32::from(part.ram_start.0) + part.ram_bytes == sp + 1)?;
    (likely.name != chosen.name).then(|| {
        format!("{} looks built for the {1}; if it is, add `--mcu {1}`", image.name(), likely.name)
    })
}

fn other_core(name: Option<&str>, family: Option<u8>) -> Option<&'static str> {
    let is_xmega = name.map(|name| name.to_ascii_lowercase().starts_with("atxmega"));
    match (family, is_xmega) {
        (Some(100), _) => Some("the reduced tiny"),
        (_, Some(true)) => Some("an XMEGA"),
        (Some(103), _) | (Some(101..=107), Some(false)) => Some("an AVRxt"),
        (Some(101..=107), None) => Some("an XMEGA or AVRxt"),
        _ => None,
    }
}

fn unknown(name: &str) -> Error {
    let names: Vec<_> = PARTS.iter().map(|part| part.name).collect();
    Error::new(format!("avrprof does not simulate the part `{name}`"))
        .help(format!("choose one with `--mcu`: {}", names.join(", ")))
}

fn suggest(image: &Image, name: &str) -> Error {
    let sizes = image.part_sizes();
    let nearest = nearest(name, image.family(), sizes);
    let mut flags = format!("--mcu {}", nearest.name);
    let ram_start = u32::from(nearest.ram_start.0);
    if let Some(sizes) = sizes.filter(|sizes| sizes.ram_end > ram_start + nearest.ram_bytes) {
        flags += &format!(" --ram {}", sizes.ram_end - ram_start);
    }
    let rebuild = format!("build it with `-mmcu={}`", nearest.name);
    let advice = match sizes {
        Some(sizes) if sizes.ram_start < ram_start => {
            format!("{rebuild}; under `{flags}` its data would lie among the I/O registers")
        }
        Some(sizes) if sizes.flash_bytes <= SMALL_FLASH_BYTES => {
            format!("{rebuild}, or use `{flags}` if it takes no interrupts")
        }
        _ => {
            format!("use `{flags}`: instructions take the same cycles, but peripherals may differ")
        }
    };
    let nearest = nearest.name;
    Error::new(format!("avrprof does not simulate the {name}; the nearest part is the {nearest}"))
        .help(advice)
}

/// The part with the same size of return address and, if there is one, the same peripherals.
fn nearest(name: &str, family: Option<u8>, sizes: Option<PartSizes>) -> &'static Part {
    let model = name.strip_prefix("atmega").unwrap_or_default();
    let number = model.trim_end_matches(['a', 'b', 'p']);
    let fits = |part: &Part, sizes: PartSizes| {
        sizes.flash_bytes <= part.flash_bytes
            && sizes.ram_end <= u32::from(part.ram_start.0) + part.ram_bytes
    };
    match (number, sizes) {
        _ if part_of_family(family) == ATMEGA2560.name => &ATMEGA2560,
        ("8" | "16" | "32" | "64" | "103" | "128", _) => &ATMEGA128,
        ("48" | "88" | "168" | "328", _) => &ATMEGA328P,
        ("164" | "324" | "644" | "1284", _) => &ATMEGA1284P,
        (_, Some(sizes)) if fits(&ATMEGA328P, sizes) => &ATMEGA328P,
        _ => &ATMEGA1284P,
    }
}

/// The cycles that the oscillator takes to start, if the low fuse byte selects a crystal.
pub(crate) fn crystal_start_up(part: &Part, fuses: &[u8]) -> Option<u32> {
    let (source, delay) = fuses.first().map(|low| (low & 0xf, low >> 4 & 3))?;
    // On the ATmega128, the sources below are RC oscillators and a watch crystal.
    let first_crystal = if part.name == ATMEGA128.name { 0b1010 } else { 0b0110 };
    (source >= first_crystal).then_some(match (source & 1, delay) {
        (0, 0 | 1) => 258,
        (0, _) | (1, 0) => 1 << 10,
        _ => 16 << 10,
    })
}
