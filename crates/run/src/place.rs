//! Names an address in flash.

use avrprof_image::Functions;
use avrprof_isa::ByteAddress;
use avrprof_report::Place;

/// `address` as a function and an offset. Past the end of the image it stands for itself.
pub fn place(table: &Functions, address: ByteAddress) -> Place {
    let (function, offset) = match table.at(address) {
        Some(function) => (function.name.clone(), address.0 - function.start.0),
        None => (address.to_string(), 0),
    };
    Place { address: address.0, function, offset }
}
