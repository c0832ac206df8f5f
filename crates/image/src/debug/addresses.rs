//! Finds where the code that DWARF describes really lies in flash.
//!
//! Two things make an address in DWARF untrue. The linker gives address 0 to the code that it
//! discards. And clang and rustc write addresses of two bytes, so a function at 0x102b2 is said to
//! start at 0x02b2. The symbol table has whole addresses: of 0x02b2, 0x102b2 and 0x202b2, the right
//! one is where a symbol of that name, or failing that of that size, starts.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Symbol;

/// Addresses of two bytes repeat at this distance.
const PERIOD: u32 = 1 << 16;

/// A run of code as DWARF states it.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub start: u32,
    pub bytes: u32,
    /// Whether `start` is only the low 16 bits of the address.
    pub wraps: bool,
}

impl Span {
    /// The code from `start` to `end`, which is the lower number if only it has wrapped.
    pub fn new(start: u64, end: u64, wraps: bool) -> Self {
        let bytes = match end.checked_sub(start) {
            None if wraps => end.wrapping_sub(start) % u64::from(PERIOD),
            bytes => bytes.unwrap_or(0),
        };
        Self {
            start: start as u32 % if wraps { PERIOD } else { u32::MAX },
            bytes: bytes as u32,
            wraps,
        }
    }

    /// Each address in `range` at which the code could start.
    pub fn candidates(self, range: Range<u32>) -> impl Iterator<Item = u32> {
        let count = if self.wraps { range.end.div_ceil(PERIOD) } else { 1 };
        (0..count).map(move |n| self.start + n * PERIOD).filter(move |start| range.contains(start))
    }
}

pub(super) struct Addresses<'a> {
    starts: FxHashMap<u32, Vec<&'a Symbol>>,
    /// Where the symbols that have a size end.
    ends: FxHashSet<u32>,
    /// Whether address 0 is known to hold the vector table, and so no compiled code.
    zero_is_discarded: bool,
    pub flash_bytes: u32,
}

impl<'a> Addresses<'a> {
    pub fn new(symbols: &'a [Symbol], flash_bytes: u32) -> Self {
        // An interrupt handler has a few dozen aliases at most.
        const MOST_ALIASES: usize = 64;
        let (mut starts, mut ends) = (FxHashMap::<_, Vec<_>>::default(), FxHashSet::default());
        for symbol in symbols.iter().filter(|symbol| symbol.names_flash()) {
            let aliases = starts.entry(symbol.value).or_default();
            aliases.extend((aliases.len() < MOST_ALIASES).then_some(symbol));
            ends.extend((symbol.size > 0).then_some(symbol.value.wrapping_add(symbol.size)));
        }
        let zero_is_discarded = symbols.iter().any(|it| it.name == "__vectors" && it.value == 0);
        Self { starts, ends, zero_is_discarded, flash_bytes }
    }

    /// Where `span` starts, given the `name` of its function if it has one, and the `file` that was
    /// compiled. `None` if it was discarded, or if two addresses fit equally well.
    pub fn locate(&self, span: Span, name: Option<&str>, file: &str) -> Option<u32> {
        let evidence = |start: u32| {
            let symbols = self.starts.get(&start).map_or(&[][..], Vec::as_slice);
            // A compiler's copy of a function has a suffix, as in `step.llvm.123`.
            let is_named = |symbol: &&Symbol| {
                let suffix = name.and_then(|name| symbol.name.strip_prefix(name));
                suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'))
            };
            let end = start.wrapping_add(span.bytes);
            Evidence {
                name: symbols.iter().any(is_named),
                start: !symbols.is_empty(),
                end: self.ends.contains(&end) || self.starts.contains_key(&end),
                file: symbols.iter().any(|symbol| symbol.file.as_deref() == Some(file)),
            }
        };
        let may_be_discarded = span.start == 0 && self.zero_is_discarded;
        let is_kept = |&(ref found, start): &(Evidence, u32)| {
            start > 0 && (found.name || name.is_none() && found.start && found.end)
        };
        let found = span.candidates(0..self.flash_bytes).map(|start| (evidence(start), start));
        let mut found: Vec<_> = found.filter(|it| !may_be_discarded || is_kept(it)).collect();
        found.sort();
        let (best, start) = found.pop()?;
        found.last().is_none_or(|(second, _)| *second < best).then_some(start)
    }
}

/// What the symbols confirm about one candidate, with the strongest evidence first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Evidence {
    name: bool,
    start: bool,
    end: bool,
    file: bool,
}
