//! Chooses the part to simulate.

use avrprof_image::Image;
use avrprof_sim::Part;
use avrprof_sim::part::ATMEGA128;

use super::SetupError;

/// The part that the user asked for, or else the one that the file was built for.
pub(super) fn choose(image: &Image, asked: Option<&str>) -> Result<&'static Part, SetupError> {
    let by_family = || match image.family()? {
        5 => Some("atmega328p"),
        6 => Some("atmega2560"),
        _ => None,
    };
    match asked.or_else(|| image.part_name()).or_else(by_family) {
        Some(name) => Part::named(name).ok_or_else(|| SetupError::UnknownPart(name.to_owned())),
        None => Ok(&ATMEGA128),
    }
}
