//! Lines from STABS, which Debian's avr-gcc writes for a plain `-g`.

use super::{SourcePath, Table, text};
use crate::Image;

/// Opens the entries of one object file; its value is the size of that file's strings.
const HEADER: u8 = 0x00;
/// With a name, a function's address; without one, its size.
const FUNCTION: u8 = 0x24;
/// A line: at an offset in the open function, or without one at an address.
const LINE: u8 = 0x44;
/// The folder of a compilation, its main file, or with no name its end.
const SOURCE: u8 = 0x64;
/// The file that the next lines are in.
const INCLUDED: u8 = 0x84;

pub(super) fn read(image: &Image, table: &mut Table) {
    let (Some(entries), Some(strings)) = (image.section(".stab"), image.section(".stabstr")) else {
        return;
    };
    let (mut strings_start, mut strings_end) = (0_usize, 0_usize);
    let (mut folder, mut next_folder) = (String::new(), String::new());
    let (mut file, mut function) = (None, None);
    for entry in entries.as_chunks::<12>().0 {
        let &[n0, n1, n2, n3, kind, _, l0, l1, v0, v1, v2, v3] = entry;
        let value = u32::from_le_bytes([v0, v1, v2, v3]);
        let name_at = strings_start.saturating_add(u32::from_le_bytes([n0, n1, n2, n3]) as usize);
        let name = || text(strings.get(name_at..).unwrap_or_default());
        match kind {
            HEADER => {
                strings_start = strings_end;
                strings_end = strings_end.saturating_add(value as usize);
            }
            SOURCE => match name() {
                name if name.ends_with(['/', '\\']) => next_folder = name,
                name => {
                    (folder, function) = (std::mem::take(&mut next_folder), None);
                    let path = (!name.is_empty()).then(|| SourcePath::new(&folder, &name));
                    file = path.and_then(|path| table.file(path));
                }
            },
            INCLUDED => file = table.file(SourcePath::new(&folder, &name())),
            FUNCTION if name().is_empty() => {
                if let Some(start) = function.take() {
                    table.end(value.wrapping_add(start));
                }
            }
            FUNCTION => function = Some(value),
            LINE => {
                let address = value.wrapping_add(function.unwrap_or(0));
                table.start(address, file, u16::from_le_bytes([l0, l1]).into());
            }
            _ => {}
        }
    }
}
