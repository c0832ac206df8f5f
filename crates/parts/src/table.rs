//! Looks parts up in the table, which has one line of JSON for each, in order of name.
//!
//! A lookup is a binary search that parses one line, so the size of the table costs a run nothing.

use std::cmp::Ordering;
use std::sync::Mutex;

use crate::part::Part;

const TABLE: &[u8] = include_bytes!("parts.jsonl");
const BEFORE_NAME: &[u8] = br#"{"name":""#;

/// The part called `name`, in any letter case.
pub fn named(name: &str) -> Option<&'static Part> {
    let name = name.to_ascii_lowercase();
    let mut rest = TABLE;
    while !rest.is_empty() {
        let is_end = |&byte: &u8| byte == b'\n';
        let start = rest[..rest.len() / 2].iter().rposition(is_end).map_or(0, |end| end + 1);
        let line = rest[start..].split_inclusive(is_end).next()?;
        match name_in(line).cmp(name.as_bytes()) {
            Ordering::Equal => return Some(parse(line)),
            Ordering::Greater => rest = &rest[..start],
            Ordering::Less => rest = &rest[start + line.len()..],
        }
    }
    None
}

/// The part of the papers, which serves wherever nothing names another.
pub fn atmega128() -> &'static Part {
    named("atmega128").expect("the table has it")
}

/// Every part, in order of name.
pub fn all() -> impl Iterator<Item = &'static Part> {
    TABLE.split_inclusive(|&byte| byte == b'\n').map(parse)
}

fn name_in(line: &[u8]) -> &[u8] {
    line[BEFORE_NAME.len()..].split(|&byte| byte == b'"').next().unwrap_or_default()
}

/// Parses each line at most once, and keeps the part for good.
fn parse(line: &[u8]) -> &'static Part {
    static PARSED: Mutex<Vec<&Part>> = Mutex::new(Vec::new());
    let (mut parsed, name) = (PARSED.lock().expect("parsing does not panic"), name_in(line));
    if let Some(part) = parsed.iter().find(|part| part.name.as_bytes() == name) {
        return part;
    }
    let part = Box::leak(serde_json::from_slice(line).expect("the table is well formed"));
    parsed.push(part);
    part
}
