//! Counts and lists, as messages spell them.

use std::fmt::Display;

const LISTED_NAMES: usize = 5;

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut text = String::with_capacity(digits.len() * 4 / 3);
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// A count with its noun: `1 run`, `10,000 runs`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

/// `a`, `b` and so on in backticks, and how many more there are.
pub fn listed(names: &[impl Display]) -> String {
    let quoted: Vec<_> = names.iter().take(LISTED_NAMES).map(|name| format!("`{name}`")).collect();
    match names.len() - quoted.len() {
        0 => quoted.join(", "),
        more => format!("{} and {more} more", quoted.join(", ")),
    }
}

/// The two ends of a message that quotes a value, which may be of any length.
pub fn abridged(message: &str) -> String {
    const KEPT: usize = 100;
    let starts = || message.char_indices().map(|(start, _)| start);
    match (starts().nth(KEPT), starts().nth_back(KEPT - 1)) {
        (Some(head), Some(tail)) if head < tail => {
            format!("{}…{}", &message[..head], &message[tail..])
        }
        _ => message.to_owned(),
    }
}
