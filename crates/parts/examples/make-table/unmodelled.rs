//! Describes the peripherals that no model serves.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use avrprof_parts::io::{Model, SPM, Unit};

use crate::device::Register;

/// A unit that warns when one of `registers` is touched.
pub fn unit<'a>(name: &str, registers: impl IntoIterator<Item = &'a Register>) -> Unit {
    let bytes = registers.into_iter().flat_map(|it| it.address..it.address + it.bytes);
    let mut registers: Vec<RangeInclusive<usize>> = Vec::new();
    for address in BTreeSet::from_iter(bytes) {
        match registers.last_mut() {
            Some(last) if last.end() + 1 == address => *last = *last.start()..=address,
            _ => registers.push(address..=address),
        }
    }
    let description = match name {
        "AC" => "the analog comparator",
        "ADC" => "the ADC",
        "BOOT_LOAD" => SPM,
        "CLKPR" => "the clock prescaler",
        "EXINT" => "the pin interrupt unit",
        other => other,
    };
    let model = Model::Unmodelled { description: description.to_owned(), registers };
    Unit::new([name], model)
}
