//! Reads and writes Intel HEX files.

use std::borrow::Cow;

use crate::Cause;
use crate::memories::{Chunk, EEPROM, Memories};

const DATA: u8 = 0;
const END: u8 = 1;
const SEGMENT_BASE: u8 = 2;
const SEGMENT_START: u8 = 3;
const LINEAR_BASE: u8 = 4;
const LINEAR_START: u8 = 5;

/// A record's length, address, type and checksum.
const FRAMING_BYTES: usize = 5;

pub(crate) fn is_hex(file: &[u8]) -> bool {
    lines(&ascii(file)).next().is_some_and(|(_, line)| line.starts_with(b":"))
}

/// Whether `file` is Intel HEX, for a file whose raw bytes could start with a colon too.
pub fn is_wholly_hex(file: &[u8]) -> bool {
    let text = ascii(file);
    let is_record = |line: &[u8]| line.len() > 2 * FRAMING_BYTES && line[1].is_ascii_hexdigit();
    let is_text =
        lines(&text).all(|(_, line)| line.iter().all(|byte| (b' '..=b'~').contains(byte)));
    is_text && is_hex(file) && lines(&text).next().is_some_and(|(_, line)| is_record(line))
}

/// The runs of bytes in a file for the EEPROM, each with its address there. The file may count from
/// 0, as a `.eep` file does, or use the toolchain's addresses.
pub fn eeprom(file: &[u8]) -> Result<Vec<(u32, Vec<u8>)>, Cause> {
    let place = |address: u32| address.checked_sub(EEPROM.start).unwrap_or(address);
    Ok(runs(file)?.into_iter().map(|(address, bytes)| (place(address), bytes)).collect())
}

/// A file that holds `bytes`, at most 64 KiB of them, from address 0.
pub fn write(bytes: &[u8]) -> String {
    let line = |address: u16, kind: u8, data: &[u8]| {
        let mut record = [&[data.len() as u8], &address.to_be_bytes()[..], &[kind], data].concat();
        record.push(checksum(&record));
        format!(":{}\n", record.iter().map(|byte| format!("{byte:02X}")).collect::<String>())
    };
    let data = bytes.chunks(16).enumerate().map(|(row, data)| line(16 * row as u16, DATA, data));
    data.chain([line(0, END, &[])]).collect()
}

pub(crate) fn read(file: &[u8]) -> Result<Memories, Cause> {
    let runs = runs(file)?;
    Memories::load(runs.iter().map(|(address, bytes)| Chunk { address: *address, bytes }).collect())
}

/// Each run of bytes that the file gives, with its address.
fn runs(file: &[u8]) -> Result<Vec<(u32, Vec<u8>)>, Cause> {
    let mut runs: Vec<(u32, Vec<u8>)> = Vec::new();
    let mut base = 0;
    let mut ended = false;
    for (line, text) in lines(&ascii(file)) {
        let bad = |problem: String| Cause::BadRecord { line, problem };
        let record = record(text).map_err(bad)?;
        let offset = u32::from(u16::from_be_bytes([record[1], record[2]]));
        match (record[3], &record[4..record.len() - 1]) {
            (END, _) => ended = true,
            _ if ended => return Err(bad("it follows the end-of-file record".into())),
            (DATA, data) => {
                let address = u32::saturating_add(base, offset);
                match runs.last_mut() {
                    Some((start, run)) if address.checked_sub(*start) == Some(run.len() as u32) => {
                        run.extend_from_slice(data);
                    }
                    _ => runs.push((address, data.to_vec())),
                }
            }
            (SEGMENT_BASE, &[high, low]) => base = u32::from_be_bytes([0, 0, high, low]) << 4,
            (LINEAR_BASE, &[high, low]) => base = u32::from_be_bytes([high, low, 0, 0]),
            // An AVR starts at its reset vector, whatever the file says.
            (SEGMENT_START | LINEAR_START, [_, _, _, _]) => {}
            (kind, data) => {
                return Err(bad(format!(
                    "no record has type {kind:02X} and length {}",
                    data.len()
                )));
            }
        }
    }
    if !ended {
        return Err(Cause::Damaged("it has no end-of-file record".into()));
    }
    Ok(runs)
}

fn checksum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_sub(byte))
}

/// The text without a byte-order mark, and narrowed if it is the UTF-16 that PowerShell writes.
fn ascii(file: &[u8]) -> Cow<'_, [u8]> {
    match file {
        [0xef, 0xbb, 0xbf, text @ ..] => text.into(),
        [0xff, 0xfe, text @ ..] | [0xfe, 0xff, _, text @ ..] => {
            text.iter().copied().step_by(2).collect()
        }
        _ => file.into(),
    }
}

/// The lines that are not blank or comments, each with its number.
fn lines(text: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    const DOS_END_OF_FILE: u8 = 0x1a;
    let separator = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    let lines = text.split(move |&byte| byte == separator).map(<[u8]>::trim_ascii);
    (1..).zip(lines).filter(|(_, line)| {
        !matches!(line, [] | [b';' | b'#' | DOS_END_OF_FILE, ..] | [b'/', b'/', ..])
    })
}

/// The bytes of one record, with its length and its checksum verified.
fn record(line: &[u8]) -> Result<Vec<u8>, String> {
    let digits = line.strip_prefix(b":").ok_or("it does not start with a colon")?;
    let value = |digit: u8| match char::from(digit).to_digit(16) {
        Some(value) => Ok(value as u8),
        None => Err(format!("`{}` is not a hexadecimal digit", digit.escape_ascii())),
    };
    let (pairs, odd) = digits.as_chunks();
    let bytes = pairs.iter().map(|&[high, low]| Ok(value(high)? << 4 | value(low)?));
    let bytes = bytes.collect::<Result<Vec<u8>, String>>()?;

    let length = FRAMING_BYTES + usize::from(bytes.first().copied().unwrap_or(0));
    if bytes.len() != length || !odd.is_empty() {
        return Err(format!("it has {} digits, and should have {}", digits.len(), 2 * length));
    }
    let (found, covered) = (bytes[length - 1], &bytes[..length - 1]);
    let expected = checksum(covered);
    if found != expected {
        return Err(format!("its checksum is {found:02X}, and should be {expected:02X}"));
    }
    Ok(bytes)
}
