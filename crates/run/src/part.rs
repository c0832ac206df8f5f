//! Chooses the part to simulate.

use std::cmp::Reverse;

use avrprof_image::{Image, did_you_mean, part_of_family};
use avrprof_isa::CpuVersion;
use avrprof_sim::Part;
use avrprof_sim::part as table;
use avrprof_sim::part::io::Generation;

use crate::{Error, ErrorKind, start_up};

/// The parts that a HEX file is first taken to be for, since many parts share each size of RAM.
const COMMON: [&str; 4] = ["atmega128", "atmega328p", "atmega1284p", "atmega2560"];

/// The part that a user calls `name`.
pub fn named(name: &str) -> Result<&'static Part, Error> {
    table::named(name).ok_or_else(|| {
        let near = did_you_mean(name, table::all().map(|part| part.name.as_str()));
        let near = near.map(|question| question + " ").unwrap_or_default();
        Error::new(format!("avrprof does not simulate the part `{name}`"))
            .of_kind(ErrorKind::Part)
            .help(format!("{near}`avrprof parts` lists those that `--mcu` takes"))
    })
}

/// The part that the user asked for, or else the one that the file was built for. Firmware for
/// simavr may have `declared` one.
pub(crate) fn choose(
    image: &Image,
    asked: Option<&str>,
    declared: Option<&str>,
) -> Result<&'static Part, Error> {
    let built_for = image.part_name().or(declared);
    let Some(asked) = asked else {
        let name = built_for.or(part_of_family(image.family())).ok_or_else(|| {
            Error::new(format!("{} does not say which part it was built for", image.name()))
                .help("name its XMEGA, AVRxt or reduced tiny part with `--mcu`")
        })?;
        return table::named(name).ok_or_else(|| suggest(image, name));
    };
    let part = named(asked)?;
    match built_for.filter(|_| is_of_other_family(image, part)) {
        None => Ok(part),
        Some(name) => {
            let (file, asked) = (image.name(), &part.name);
            let message = format!("{file} was built for the {name}, and cannot run on the {asked}");
            Err(Error::new(message).help(format!("build it with `-mmcu={asked}`, or drop `--mcu`")))
        }
    }
}

/// Whether the file's family has its ports or its registers elsewhere than `part` has.
fn is_of_other_family(image: &Image, part: &Part) -> bool {
    image.family().is_some_and(|family| family.cmp(&100) != part.family.cmp(&100))
}

/// Why `chosen` may be the wrong part, given what [`choose`] was told.
pub(crate) fn doubt(
    image: &Image,
    chosen: &Part,
    asked: Option<&str>,
    declared: Option<&str>,
) -> Option<String> {
    let built_for = match image.part_name().or(declared) {
        _ if asked.is_none() => return doubt_of_hex(image, chosen),
        None if is_of_other_family(image, chosen) => "another family of parts".to_owned(),
        // Naming another part is the only way to run a file for one that is not simulated.
        name => format!("the {}", table::named(name?).filter(|it| it.name != chosen.name)?.name),
    };
    let (file, chosen) = (image.name(), &chosen.name);
    Some(format!("{file} was built for {built_for}, and `--mcu` runs it on the {chosen}"))
}

/// A HEX file names no part, but avr-libc's start-up code sets SP to the end of that part's RAM.
fn doubt_of_hex(image: &Image, chosen: &Part) -> Option<String> {
    let sp = u32::from(start_up::initial_sp(image).filter(|_| image.family().is_none())?.0);
    let (file, ends_there) = (image.name(), |part: &&Part| part.ram_end() == sp);
    if ends_there(&chosen) {
        None
    } else if let Some(Part { name, .. }) =
        COMMON.into_iter().filter_map(table::named).find(ends_there)
    {
        Some(format!("{file} looks built for the {name}; if it is, add `--mcu {name}`"))
    } else {
        table::all().find(ends_there).map(|_| {
            format!(
                "{file} looks built for a part whose RAM ends at {sp:#06x}; name it with `--mcu`"
            )
        })
    }
}

/// The error for a file that was built for `name`, which is not in the table.
fn suggest(image: &Image, name: &str) -> Error {
    let error = Error::new(format!("avrprof does not simulate the {name}"));
    let has_room = |part: &&Part| {
        image.part_sizes().is_none_or(|sizes| {
            sizes.flash_bytes <= part.flash_bytes
                && u32::from(part.ram_start) <= sizes.ram_start
                && sizes.ram_end <= part.ram_end() + 1
        })
    };
    let likeness = |part: &&Part| {
        let common = part.name.bytes().zip(name.bytes()).take_while(|(a, b)| a == b).count();
        (common, Reverse(part.flash_bytes))
    };
    let kin = table::all().filter(|part| Some(part.family) == image.family()).filter(has_room);
    error.help(match kin.max_by_key(likeness) {
        Some(Part { name, .. }) => format!(
            "its instructions run under `--mcu {name}`, whose peripherals and vectors may differ"
        ),
        None => "build it for one of the parts that `avrprof parts` lists".to_owned(),
    })
}

/// The cycles that the oscillator takes to start, if an ATmega's low fuse byte selects a crystal.
pub(crate) fn crystal_start_up(part: &Part, fuses: &[u8]) -> Option<u32> {
    let low = fuses.first().filter(|_| part.core == CpuVersion::AvrePlus)?;
    let (source, delay) = (low & 0xf, low >> 4 & 3);
    // On the older parts, the sources below are RC oscillators and a watch crystal.
    let first_crystal = if part.io.generation == Generation::Older { 0b1010 } else { 0b0110 };
    (source >= first_crystal).then_some(match (source & 1, delay) {
        (0, 0 | 1) => 258,
        (0, _) | (1, 0) => 1 << 10,
        _ => 16 << 10,
    })
}
