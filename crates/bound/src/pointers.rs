//! The functions whose address the program takes, which are those that an indirect call can reach.
//!
//! A linked file no longer says which numbers are addresses, so every number counts that could be one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use avrprof_image::{Content, Image, SymbolKind};
use avrprof_isa::semantics::Cell;
use avrprof_isa::{ByteAddress, Flow, Instruction, Op, Reg, WordAddress};
use avrprof_sim::Flash;

use crate::value::Source;

/// How many instructions may lie between the two `LDI`s of an address.
const FARTHEST_HALF: usize = 8;
/// The parts of avr-libc's start-up code, by the start of their names.
const START_UP: [&str; 8] = [
    "__vectors",
    "__bad_interrupt",
    "__call_main",
    "__do_",
    "__ctors_",
    "__dtors_",
    "__init",
    "__stop_program",
];

pub fn is_start_up(name: &str) -> bool {
    START_UP.iter().any(|prefix| name.starts_with(prefix))
}

pub struct Pointers {
    /// The bytes of the jumps by which the linker lets a pointer reach beyond 128 KiB.
    pub stubs: Range<u32>,
    /// Those in virtual tables, by their offset from where an object may point.
    methods: BTreeMap<u32, BTreeSet<WordAddress>>,
    others: BTreeSet<WordAddress>,
    /// Every word of the data, taken for an address.
    in_data: BTreeSet<ByteAddress>,
}

impl Pointers {
    pub fn of(image: &Image, flash: &Flash) -> Self {
        let value = |name| image.symbol(name).map(|symbol| symbol.value);
        let span = |start, end| value(start).unwrap_or(0)..value(end).unwrap_or(0);
        let stubs = span("__trampolines_start", "__trampolines_end");
        let pointee = |word: u16| function_at(image, flash, &stubs, WordAddress(word.into()));
        let word_at = |at: u32| u16::from_le_bytes([flash.byte(at), flash.byte(at + 1)]);

        let mut tables = virtual_tables(image);
        let mut methods = BTreeMap::<u32, BTreeSet<_>>::new();
        for table in &tables {
            // An object points behind a word that is no method. With several bases there are more.
            let mut starts = Vec::new();
            for at in table.clone().step_by(2) {
                let Some(method) = pointee(word_at(at)) else {
                    starts.push(at + 2);
                    continue;
                };
                let starts = starts.iter().filter(|&&start| start >= table.start + 4);
                starts.for_each(|start| _ = methods.entry(at - start).or_default().insert(method));
            }
        }
        tables.push(span("__ctors_start", "__dtors_end"));

        let (mut others, mut in_data) = (BTreeSet::new(), BTreeSet::new());
        for function in image.functions().iter() {
            let bytes = function.start.0..function.end.0;
            let is_typed =
                function.symbol.is_some_and(|it| image.symbols()[it].kind == SymbolKind::Function);
            let outside = bytes.clone().filter(|at| !tables.iter().any(|table| table.contains(at)));
            let data = match function.content {
                Content::Data => Vec::from_iter(outside.map(word_at)),
                // A label in assembly may be a table's.
                Content::Code if !is_typed && !function.name.starts_with("__") => {
                    outside.step_by(2).map(word_at).collect()
                }
                Content::Code => Vec::new(),
            };
            in_data.extend(data.iter().map(|&word| WordAddress(word.into()).byte()));
            let loaded = if function.content == Content::Code {
                loaded_words(flash, bytes)
            } else {
                Vec::new()
            };
            others.extend(data.into_iter().chain(loaded).filter_map(pointee));
        }
        // A pointer to a virtual member holds its place in the table, and never its address.
        others.retain(|other| !methods.values().any(|methods| methods.contains(other)));
        Self { stubs, methods, others, in_data }
    }

    /// Whether the data may hold a table of labels in `function`, as for a computed `goto`.
    pub fn has_labels_in(&self, function: &Range<ByteAddress>) -> bool {
        self.in_data.range(function.clone()).filter(|&&at| at != function.start).count() > 1
    }

    /// What a pointer from `source` can point to.
    pub fn targets(&self, source: Source) -> BTreeSet<WordAddress> {
        let methods = self.methods.iter().filter(|&(&offset, _)| match source {
            Source::Member(member) => offset == u32::from(member),
            _ => source != Source::Variable,
        });
        methods.flat_map(|(_, methods)| methods).chain(&self.others).copied().collect()
    }
}

/// `address`, if it is the start of a function or of the linker's stub for one.
fn function_at(
    image: &Image,
    flash: &Flash,
    stubs: &Range<u32>,
    address: WordAddress,
) -> Option<WordAddress> {
    let is_stub =
        stubs.contains(&address.byte().0) && (address.byte().0 - stubs.start).is_multiple_of(4);
    let start = if is_stub { flash.instruction(address)?.target(address)? } else { address };
    let function = image.functions().starting_at(start.byte())?;
    let name = &function.name;
    let is_special = name == "main" || name.starts_with("__vector") || is_start_up(name);
    (function.content == Content::Code && start.0 > 0 && !is_special).then_some(address)
}

/// Where in flash the virtual tables of C++ lie, or their initial values.
fn virtual_tables(image: &Image) -> Vec<Range<u32>> {
    let value = |name| image.symbol(name).map(|symbol| symbol.value);
    let tables = image.symbols().iter().filter(|symbol| symbol.name.starts_with("_ZTV"));
    let in_flash = tables.filter_map(|table| {
        let copied = || {
            table
                .value
                .checked_sub(value("__data_start")?)?
                .checked_add(value("__data_load_start")?)
        };
        let start = table.flash_address().map(|start| start.0).or_else(copied)?;
        Some(start..start.saturating_add(table.size).min(image.flash().len() as u32))
    });
    in_flash.collect()
}

/// The words that two `LDI`s make in a pair of registers, or one after the other in the same one.
fn loaded_words(flash: &Flash, bytes: Range<u32>) -> Vec<u16> {
    let words = ByteAddress(bytes.start).word().0..ByteAddress(bytes.end).word().0;
    let code = Vec::from_iter(words.map(|at| flash.instruction(WordAddress(at))));
    let is_load = |it: &&Instruction| it.op == Op::Ldi;
    let mut loaded = Vec::new();
    for (index, first) in code.iter().enumerate() {
        let Some(first) = first.as_ref().filter(is_load) else { continue };
        let is_moved = code.get(index + 1).is_some_and(|it| it.is_some_and(|it| it.r == first.d));
        let later = code.iter().enumerate().skip(index + 1).take(FARTHEST_HALF);
        let later = later.filter_map(|(index, it)| Some((index, it.as_ref().filter(is_load)?)));
        for (nth, (last, second)) in later.enumerate() {
            let (low, high) = match (first.d.index(), second.d.index()) {
                (a, b) if a % 2 == 1 && a == b + 1 && !is_moved => (second, first),
                (a, b) if a % 2 == 0 && a + 1 == b || is_moved && nth == 0 => (first, second),
                _ => continue,
            };
            if is_moved || !is_data(flash, low.d, &code[last + 1..]) {
                loaded.push(u16::from_le_bytes([low.k as u8, high.k as u8]));
            }
        }
    }
    loaded
}

/// Whether `code` first uses the pair at `low` as a number, or as a pointer to data.
fn is_data(flash: &Flash, low: Reg, code: &[Option<Instruction>]) -> bool {
    let straight =
        code.iter().take(FARTHEST_HALF).map_while(|&it| it.filter(|it| it.flow() == Flow::Next));
    let mut uses = straight.filter(|it| {
        let effects = flash.effects(it);
        (effects.reads | effects.writes).contains(Cell::Register(low))
    });
    uses.next().is_some_and(|it| {
        matches!(it.op, Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Sbiw | Op::Subi)
            || it.pointer().is_some_and(|(pointer, _)| pointer == low)
    })
}
