//! Divides flash into functions, whether or not the file has symbols for them.
//!
//! `layout` gathers what the symbols and the vector table say, `scan` follows the code to find what
//! it calls, `starts` decides where functions start, and `names` names them. `table` is the result.

mod layout;
mod names;
mod scan;
mod starts;
mod table;

use avrprof_isa::ByteAddress;
pub(crate) use layout::target;
pub use table::{Content, Function, Functions};

use crate::elf::Description;

/// The code at `entries` is followed to what it calls. `splits` only start ranges of their own.
pub(crate) fn discover(
    flash: &[u8],
    description: &Description,
    entries: &[ByteAddress],
    splits: &[ByteAddress],
) -> Functions {
    let layout = layout::Layout::new(flash, description);
    Functions(names::assign(&layout, &starts::find(&layout, entries, splits)))
}
