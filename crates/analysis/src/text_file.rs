//! Reads a text file however Windows saved it.

use std::io::{self, Read};

/// All of `file`, without a byte-order mark. `None` if it has more than `most` bytes.
pub(crate) fn read(file: impl Read, most: u64) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    if file.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Ok(None);
    }
    let mut text = decode(bytes);
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(Some(text))
}

/// Windows PowerShell's `>` saves UTF-16, with a byte-order mark.
fn decode(bytes: Vec<u8>) -> String {
    let unit = match bytes[..] {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => {
            let text = String::from_utf8(bytes);
            return text.unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned());
        }
    };
    let units: Vec<u16> = bytes.as_chunks().0.iter().map(|&pair| unit(pair)).collect();
    String::from_utf16_lossy(&units)
}
