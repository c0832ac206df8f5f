//! Bytes as hexadecimal text.

use crate::Error;

/// Two digits a byte, in the order given.
pub fn encode(bytes: &[u8]) -> String {
    let nibbles = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    nibbles.filter_map(|nibble| char::from_digit(nibble.into(), 16)).collect()
}

/// Bytes in memory order. `0x` is refused: it marks a number, whose bytes go the other way.
pub fn decode(text: &str) -> Result<Vec<u8>, Error> {
    if without_prefix(text).is_some() {
        let help = "drop the `0x`, and write the least significant byte first";
        return Err(Error::new("expected bytes in memory order, not a number").help(help));
    }
    let digits = digits(text)?;
    let (pairs, []) = digits.as_chunks::<2>() else {
        return Err(Error::new(format!("{} hex digits are no whole bytes", digits.len())));
    };
    Ok(pairs.iter().map(|[high, low]| high << 4 | low).collect())
}

/// The same for a buffer, which may have no bytes.
pub fn decode_or_empty(text: &str) -> Result<Vec<u8>, Error> {
    if text.trim().is_empty() { Ok(Vec::new()) } else { decode(text) }
}

pub fn without_prefix(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix("0x").or_else(|| text.trim_start().strip_prefix("0X"))
}

/// The value of each digit. Spaces, colons and underscores may stand between them.
pub fn digits(text: &str) -> Result<Vec<u8>, Error> {
    let digit = |character: char| match character.to_digit(16) {
        Some(value) => Ok(value as u8),
        None => Err(Error::new(format!("`{character}` is not a hex digit"))),
    };
    let significant = text.chars().filter(|&c| !c.is_whitespace() && c != ':' && c != '_');
    let digits = significant.map(digit).collect::<Result<Vec<_>, _>>()?;
    if digits.is_empty() { Err(Error::new("expected hex digits")) } else { Ok(digits) }
}
