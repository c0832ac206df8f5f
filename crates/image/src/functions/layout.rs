//! What the symbols, sections and vector table say about flash, before any code is followed.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use avrprof_isa::{ByteAddress, Instruction, Op, WordAddress, decode};
use avrprof_parts::Part;

use crate::elf::Description;
use crate::memories::merge;
use crate::{Binding, Symbol, SymbolKind};

/// The linker script's names for the edges of things, which name no function.
const MARKERS: [&str; 7] = [
    "__ctors_start",
    "__ctors_end",
    "__dtors_start",
    "__dtors_end",
    "__trampolines_start",
    "__trampolines_end",
    "_etext",
];

/// Fewer jumps in a row than this are ordinary code. The smallest table of any part has more.
const FEWEST_VECTORS: usize = 8;

/// Addresses here are byte addresses in flash, and even.
pub(super) struct Layout<'a> {
    flash: &'a [u8],
    pub symbols: &'a [Symbol],
    /// The index of the best symbol at each address that has one.
    pub best: BTreeMap<u32, usize>,
    /// The parts of flash that may hold instructions, sorted and merged.
    pub code: Vec<Range<u32>>,
    /// The extent of each function that states its size, sorted by start.
    pub sized: Vec<Range<u32>>,
    /// Where each entry of the vector table jumps to, reset first.
    pub vectors: Vec<u32>,
    vector_bytes: u32,
    /// The linker's stubs, which reach functions above 128 KiB.
    pub trampolines: Range<u32>,
}

impl<'a> Layout<'a> {
    pub fn new(flash: &'a [u8], description: &'a Description) -> Self {
        let symbols = &description.symbols[..];
        let end = flash.len() as u32;
        let mut best = BTreeMap::new();
        for (index, symbol) in symbols.iter().enumerate() {
            let in_image = symbol.names_flash() && symbol.value < end && symbol.value % 2 == 0;
            if in_image && !MARKERS.contains(&symbol.name.as_str()) {
                let rival = best.entry(symbol.value).or_insert(index);
                if rank(symbol) < rank(&symbols[*rival]) {
                    *rival = index;
                }
            }
        }

        let extent = |symbol: &Symbol| {
            symbol.value..symbol.value.saturating_add(symbol.size).min(end).next_multiple_of(2)
        };
        let in_flash = || symbols.iter().filter(|symbol| symbol.flash_address().is_some());
        let named = best.values().map(|&index| &symbols[index]);
        let sized = named.filter(|symbol| symbol.kind != SymbolKind::Object && symbol.size > 0);
        let marker =
            |name| in_flash().find(|symbol| symbol.name == name).map(|symbol| symbol.value);
        let trampolines = match (marker("__trampolines_start"), marker("__trampolines_end")) {
            (Some(start), Some(stop)) if stop <= end => start & !1..stop & !1,
            _ => 0..0,
        };
        let sized = sized.map(extent).collect();
        let mut layout = Self {
            flash,
            symbols,
            best,
            code: Vec::new(),
            sized,
            vectors: Vec::new(),
            vector_bytes: 4,
            trampolines,
        };
        layout.vectors = layout.read_vectors();
        if layout.vectors.is_empty() && end <= Part::SMALL_FLASH_BYTES {
            layout.vector_bytes = 2;
            layout.vectors = layout.read_vectors();
            // A table for `switch` may follow at once, and looks just the same.
            let numbers =
                symbols.iter().filter_map(|it| it.name.strip_prefix("__vector_")?.parse().ok());
            layout
                .vectors
                .truncate(numbers.max().map_or(usize::MAX, |last: u8| usize::from(last) + 1));
        }

        let objects =
            in_flash().filter(|symbol| symbol.kind == SymbolKind::Object && symbol.size > 0);
        let mut data: Vec<_> = objects.map(extent).collect();
        data.extend(layout.constants(marker("__ctors_end")));
        let code = description.code.iter().map(|range| range.start..range.end.min(end));
        let mut code = subtract(code, &merge(data, 0));
        code.push(layout.trampolines.clone());
        layout.code = merge(code, 0);
        layout
    }

    pub fn end(&self) -> u32 {
        self.flash.len() as u32
    }

    pub fn vectors_end(&self) -> u32 {
        self.vectors.len() as u32 * self.vector_bytes
    }

    pub fn symbol_at(&self, address: u32) -> Option<&'a Symbol> {
        self.best.get(&address).map(|&index| &self.symbols[index])
    }

    pub fn is_code(&self, address: u32) -> bool {
        self.code_around(address).is_some()
    }

    /// The unbroken stretch of code that holds `address`.
    pub fn code_around(&self, address: u32) -> Option<&Range<u32>> {
        holding(&self.code, address)
    }

    /// The extent of the sized function that holds `address`.
    pub fn sized_around(&self, address: u32) -> Option<&Range<u32>> {
        holding(&self.sized, address)
    }

    pub fn word(&self, address: u32) -> Option<u16> {
        Some(u16::from_le_bytes(*self.flash.get(address as usize..)?.first_chunk()?))
    }

    pub fn instruction(&self, address: u32) -> Option<Instruction> {
        decode(self.word(address)?, self.word(address + 2).unwrap_or(0))
    }

    /// Where the direct jump, branch or call at `address` goes.
    pub fn target(&self, instruction: &Instruction, address: u32) -> Option<u32> {
        target(self.flash, instruction, ByteAddress(address).word()).map(|target| target.byte().0)
    }

    fn read_vectors(&self) -> Vec<u32> {
        let entry = |address: u32| {
            if address > 0
                && (self.symbol_at(address).is_some() || self.trampolines.contains(&address))
            {
                return None;
            }
            let jump = self.instruction(address)?;
            let fills_entry = match (jump.op, self.vector_bytes) {
                (Op::Jmp, 4) | (Op::Rjmp, 2) => true,
                // The linker's relaxation leaves RJMP and NOP in place of a JMP.
                (op, bytes) => op == Op::Rjmp && bytes == 4 && self.word(address + 2)? == 0,
            };
            self.target(&jump, address).filter(|_| fills_entry)
        };
        let addresses = (0..self.end()).step_by(self.vector_bytes as usize);
        let vectors: Vec<_> = addresses.map_while(entry).collect();
        if vectors.len() < FEWEST_VECTORS { Vec::new() } else { vectors }
    }

    /// The linker puts constants and jump tables between the vectors and the start-up code.
    fn constants(&self, ctors_end: Option<u32>) -> Option<Range<u32>> {
        let start = self.vectors_end();
        let end = ctors_end.or(self.vectors.iter().copied().min())?.min(self.end()) & !1;
        let mut between = self.best.range(start..end.max(start));
        let has_code = between.any(|(_, &index)| self.symbols[index].kind == SymbolKind::Function);
        // A boot loader's vectors lead far away, past code that has no other way in.
        let is_stripped_layout = self.symbols.is_empty() && self.vectors.first() == Some(&end);
        (start > 0 && !has_code && (ctors_end.is_some() || is_stripped_layout))
            .then_some(start..end)
    }
}

/// Where a direct jump, branch or call goes. In 8 KiB, the linker lets one go round the end of flash.
pub(crate) fn target(
    flash: &[u8],
    instruction: &Instruction,
    at: WordAddress,
) -> Option<WordAddress> {
    let target = instruction.target(at)?;
    let wraps = flash.len() <= Part::SMALL_FLASH_BYTES as usize && instruction.words() == 1;
    Some(if wraps { WordAddress(target.0 % (Part::SMALL_FLASH_BYTES / 2)) } else { target })
}

/// Orders the names of one address, the best first.
fn rank(symbol: &Symbol) -> impl Ord {
    let name = symbol.name.as_str();
    let underscores = name.len() - name.trim_start_matches('_').len();
    let declared = (symbol.kind == SymbolKind::Function, symbol.size > 0);
    (
        Reverse(declared),
        symbol.binding == Binding::Local,
        underscores,
        symbol.binding,
        name.len(),
        name,
    )
}

/// The last of the sorted `ranges` to start at or before `address`, if it holds that address.
fn holding(ranges: &[Range<u32>], address: u32) -> Option<&Range<u32>> {
    let started = &ranges[..ranges.partition_point(|range| range.start <= address)];
    started.last().filter(|range| address < range.end)
}

/// The whole words of `ranges` that lie outside the sorted and merged `holes`.
fn subtract(ranges: impl Iterator<Item = Range<u32>>, holes: &[Range<u32>]) -> Vec<Range<u32>> {
    let mut rest = Vec::new();
    for Range { mut start, end } in ranges {
        let later = &holes[holes.partition_point(|hole| hole.end <= start)..];
        for hole in later.iter().take_while(|hole| hole.start < end) {
            rest.push(start.next_multiple_of(2)..hole.start & !1);
            start = hole.end;
        }
        rest.push(start.next_multiple_of(2)..end & !1);
    }
    rest
}
