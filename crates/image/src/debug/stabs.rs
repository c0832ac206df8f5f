//! Reads STABS, which avr-gcc 5 writes for a plain `-g`: a list of entries, each with a kind, a
//! string and two numbers.

use super::info::{DebugInfo, SourcePath, text};
use super::stabs_types::Types;
use crate::elf;

/// Entries may share their strings, so a small file could ask for any amount of work.
const MOST_TYPE_BYTES: usize = 64 << 20;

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
/// Opens the types of a header file. Its value is a checksum of them.
const HEADER_FILE: u8 = 0x82;
/// What the linker leaves of a header file whose types an earlier compilation has given.
const REPEATED_HEADER_FILE: u8 = 0xc2;

pub(super) fn read(file: &[u8], info: &mut DebugInfo) {
    let [Some(entries), Some(strings)] = [".stab", ".stabstr"].map(|name| elf::section(file, name))
    else {
        return;
    };
    let (mut types, mut results, mut type_bytes) = (Types::default(), Vec::new(), 0);
    let (mut strings_start, mut strings_end) = (0_usize, 0_usize);
    let (mut folder, mut next_folder) = (String::new(), String::new());
    let (mut file, mut function) = (None, None);
    for entry in entries.as_chunks::<12>().0 {
        let &[n0, n1, n2, n3, kind, _, l0, l1, v0, v1, v2, v3] = entry;
        let value = u32::from_le_bytes([v0, v1, v2, v3]);
        let name_at = strings_start.saturating_add(u32::from_le_bytes([n0, n1, n2, n3]) as usize);
        let string = strings.get(name_at..).unwrap_or_default();
        let name = || text(string);
        match kind {
            HEADER => {
                strings_start = strings_end;
                strings_end = strings_end.saturating_add(value as usize);
            }
            SOURCE => match name() {
                name if name.ends_with(['/', '\\']) => next_folder = name,
                name => {
                    types.start_compilation();
                    (folder, function) = (std::mem::take(&mut next_folder), None);
                    let path = (!name.is_empty()).then(|| SourcePath::new(&folder, &name));
                    file = path.and_then(|path| info.file(path));
                }
            },
            INCLUDED => file = info.file(SourcePath::new(&folder, &name())),
            FUNCTION if name().is_empty() => {
                if let Some(start) = function.take() {
                    info.end_line(value.wrapping_add(start));
                }
            }
            HEADER_FILE => types.add_header_file(name(), value),
            REPEATED_HEADER_FILE => types.repeat_header_file(name(), value),
            LINE => {
                let address = value.wrapping_add(function.unwrap_or(0));
                info.start_line(address, file, u16::from_le_bytes([l0, l1]).into());
            }
            // Any other entry may define types as it mentions them.
            _ => {
                function = if kind == FUNCTION { Some(value) } else { function };
                if type_bytes < MOST_TYPE_BYTES {
                    let string = elf::terminated(string);
                    type_bytes += string.len();
                    let result = types.read(&String::from_utf8_lossy(string));
                    results
                        .extend(result.filter(|_| kind == FUNCTION).map(|result| (value, result)));
                }
            }
        }
    }
    // A structure may be defined after a function that returns it is.
    for (function, result) in results {
        info.add_result_type(function, types.resolve(result));
    }
}
