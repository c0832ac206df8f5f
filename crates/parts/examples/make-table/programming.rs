//! Recognizes the fuses and the self-programming of the ATmega and the ATtiny.

use avrprof_parts::Selector;
use avrprof_parts::classic::{BootSpec, SpmSpec};

use crate::device::Device;

/// One erase clears four pages of these.
const ERASE_FOUR_PAGES: [&str; 3] = ["ATtiny441", "ATtiny841", "ATtiny1634"];

pub fn factory_fuses(device: &Device) -> Vec<u8> {
    let fuse = |address| device.fuses.iter().find(|fuse| fuse.address == address);
    (0..).map_while(fuse).map(|fuse| fuse.initial.unwrap_or(0xff)).collect()
}

pub fn spm(device: &Device) -> Option<SpmSpec> {
    Some(SpmSpec {
        control: device.register(&["SPMCSR", "SPMCR"])?.address,
        vector: device.vector(&["SPM_READY", "SPM_RDY", "SPMREADY", "SPM"]),
        page_bytes: device.segment("prog", &["FLASH"])?.page_bytes?,
        erased_pages: if ERASE_FOUR_PAGES.contains(&&*device.name) { 4 } else { 1 },
        boot: boot(device),
    })
}

fn boot(device: &Device) -> Option<BootSpec> {
    let field = |name| device.fuses.iter().find_map(|fuse| fuse.field(|own| own == name));
    let sections = device.segments.iter().filter(|it| it.name.starts_with("BOOT_SECTION"));
    let mut values = Vec::from_iter(sections.map(|section| section.addresses.start));
    values.sort();
    let starts = Selector { bits: field("BOOTSZ")?.bits(), values };
    (starts.values.len() == 4)
        .then_some(BootSpec { starts, starts_at_zero: field("BOOTRST")?.bit() })
}
