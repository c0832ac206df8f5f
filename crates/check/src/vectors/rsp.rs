//! NIST's response files and the KAT files of its competitions: blocks of `Name = value` lines,
//! under headers in square brackets.

use std::sync::Arc;

use avrprof_run::Error;

use super::record::{Fields, Record};
use crate::options::Validity;

const COUNT: &str = "count";
/// The field under which a header such as `[ENCRYPT]` is known.
const SECTION: &str = "section";

/// The lines between two blank ones.
#[derive(Default)]
struct Block {
    line: usize,
    fields: Fields,
    /// The headers that stand just before it.
    headers: Fields,
    fails: bool,
}

impl Block {
    fn get(&self, name: &str) -> Option<&(String, String)> {
        self.fields.iter().find(|(each, _)| each.eq_ignore_ascii_case(name))
    }

    /// DRBG files repeat a name within a record, so the second is called `Name2`.
    fn add(&mut self, name: &str, value: &str) {
        let numbered = (2..).map(|number| format!("{name}{number}"));
        let mut names = [name.to_owned()].into_iter().chain(numbered);
        let free = names.find(|name| self.fields.iter().all(|(each, _)| each != name));
        self.fields.extend(free.map(|name| (name, value.to_owned())));
        // Other files have hex in a field of this name, which may start with an `f` too.
        let word = value.split(|it: char| !it.is_alphanumeric()).next().unwrap_or_default();
        self.fails |= name.eq_ignore_ascii_case("result")
            && ["f", "fail", "failed"].contains(&&*word.to_lowercase());
    }
}

pub fn read(text: &str) -> Result<Vec<Record>, Error> {
    let blocks = blocks(text)?;
    // Other blocks give fields to the records after them, as a key does for several messages.
    let is_counted = blocks.iter().any(|block| block.get(COUNT).is_some());
    let last =
        blocks.iter().rev().filter(|block| !block.fails).find_map(|block| block.fields.last());
    let mark = last.filter(|_| !is_counted).map_or(COUNT, |(name, _)| name).to_owned();

    let (mut shared, mut records) = (Arc::<Fields>::default(), Vec::new());
    for mut block in blocks {
        let is_record = block.fails || block.get(&mark).is_some();
        let mut inherited = std::mem::take(&mut block.headers);
        inherited.extend(block.fields.extract_if(.., |_| !is_record));
        for (name, value) in inherited {
            let shared = Arc::make_mut(&mut shared);
            shared.retain(|(each, _)| *each != name);
            shared.push((name, value));
        }
        if !is_record {
            continue;
        }
        // The hash functions' files write the empty message as one byte of 0.
        if block.get("Len").is_some_and(|(_, bits)| bits == "0") {
            block
                .fields
                .iter_mut()
                .filter(|(name, _)| name == "Msg")
                .for_each(|(_, message)| message.clear());
        }
        let count = block.get(COUNT).map(|(name, value)| format!("{name} = {value}, "));
        records.push(Record {
            number: records.len() + 1,
            label: format!("{}line {}", count.unwrap_or_default(), block.line),
            validity: if block.fails { Validity::Invalid } else { Validity::Valid },
            own: block.fields,
            shared: shared.clone(),
        });
    }
    Ok(records)
}

fn blocks(text: &str) -> Result<Vec<Block>, Error> {
    /// No published file comes near this, and finding a free name takes ever longer.
    const MAX_FIELDS: usize = 256;
    let (mut blocks, mut open) = (Vec::new(), Block::default());
    let lines = text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r'));
    for (index, line) in lines.map(str::trim).chain([""]).enumerate() {
        let header = line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let field = line.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        let starts_again =
            open.fields.first().is_some_and(|first| Some(&*first.0) == field.map(|it| it.0));
        if !open.fields.is_empty() && (line.is_empty() || header.is_some() || starts_again) {
            blocks.push(std::mem::take(&mut open));
        }
        match (header, field) {
            _ if line.is_empty() || line.starts_with('#') => {}
            (Some(header), _) => open.headers.extend(header.split(',').map(|item| {
                let (name, value) = item.split_once('=').unwrap_or((SECTION, item));
                (name.trim().to_owned(), value.trim().to_owned())
            })),
            (_, Some((name, value))) if open.fields.len() < MAX_FIELDS => {
                if open.fields.is_empty() {
                    open.line = index + 1;
                }
                open.add(name, value);
            }
            _ if line.eq_ignore_ascii_case("fail") => open.fails = true,
            _ => {
                let expected =
                    format!("expected `Name = value`, at most {MAX_FIELDS} times in a record");
                return Err(Error::new(format!(
                    "line {}: {expected}, not `{line:.40}`",
                    index + 1
                )));
            }
        }
    }
    Ok(blocks)
}
