//! Works out the fuses, and from them where the boot section lies and where a reset leads.

use avrprof_image::Image;
use avrprof_isa::ByteAddress;
use avrprof_sim::Config;
use avrprof_sim::part::Bit;

/// A bootloader's file seldom has fuses, as its Makefile sets those. So a file that has no code at
/// address 0 starts at its first byte, and gets the fuses with which a chip would.
pub(crate) fn configure(config: &mut Config, image: &Image) {
    let fuses = &mut config.fuses;
    fuses.iter_mut().zip(image.fuses()).for_each(|(fuse, &given)| *fuse = given);
    let entry = image.loaded().first().map_or(0, |run| run.start);
    config.reset_address = ByteAddress(entry).word();
    let Some(boot) = config.part.boot() else { return };
    if let Some(size) = boot.starts.values.iter().position(|&start| entry > 0 && start == entry) {
        let sizes =
            boot.starts.bits.iter().enumerate().map(|(place, &bit)| (bit, size >> place & 1 != 0));
        for (Bit(fuse, bit), is_set) in sizes.chain([(boot.starts_at_zero, false)]) {
            fuses[fuse] = fuses[fuse] & !(1 << bit) | u8::from(is_set) << bit;
        }
    }
    let start = boot.starts.get(fuses).unwrap_or(entry);
    config.boot_start = ByteAddress(start).word();
    if !boot.starts_at_zero.is_set(fuses) && image.loaded().iter().any(|run| run.contains(&start)) {
        config.reset_address = config.boot_start;
    }
}
