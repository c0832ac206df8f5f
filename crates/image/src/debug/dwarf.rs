//! Reads DWARF, one compilation unit at a time: first its functions, and then its line table.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use gimli::{LineInstruction, LittleEndian, Result};
use rustc_hash::FxHashMap;

use super::addresses::{Addresses, Span};
use super::dwarf_entries::{Bytes, Entry, Units};
use super::info::{DebugInfo, SourcePath, text};
use crate::{demangle, elf};

type Unit<'a> = gimli::UnitRef<'a, Bytes<'a>>;

const DEEPEST_INLINING: usize = 32;
/// Units may share their tables, so a small file could ask for any amount of work.
const MOST_STEPS: usize = 20_000_000;

pub(super) fn read(file: &[u8], addresses: &Addresses<'_>, info: &mut DebugInfo) {
    let section = |id: gimli::SectionId| Result::Ok(elf::decompressed_section(file, id.name()));
    let Ok(sections) = gimli::DwarfSections::load(section) else { return };
    let units =
        Units::new(sections.borrow(|it| Bytes::new(it.as_deref().unwrap_or(&[]), LittleEndian)));
    let mut steps_left = MOST_STEPS;
    for unit in units.headers.iter().filter_map(|&header| units.dwarf.unit(header).ok()) {
        let path = text(unit.name.as_deref().unwrap_or_default());
        let file_name = path.rsplit(['/', '\\']).next().unwrap_or_default();
        let (steps_left, functions) = (&mut steps_left, FxHashMap::default());
        let mut reader =
            UnitReader { addresses, info, steps_left, file_name, functions, prototype: None };
        let unit = Rc::new(unit);
        // A damaged unit gives what it can, and the next may be whole.
        _ = reader.functions(&units, &unit);
        _ = reader.lines(unit.unit_ref(&units.dwarf));
    }
}

struct UnitReader<'a> {
    addresses: &'a Addresses<'a>,
    info: &'a mut DebugInfo,
    steps_left: &'a mut usize,
    /// The file that was compiled, without its folder.
    file_name: &'a str,
    /// The unit's functions, by the address at which DWARF says that they start.
    functions: FxHashMap<u32, Vec<Function>>,
    /// The depth of the entry whose parameters are being read, and the start of its function.
    prototype: Option<(isize, u32)>,
}

struct Function {
    /// Where it really starts. `None` if the linker discarded it.
    start: Option<u32>,
    bytes: u32,
    declared_line: u64,
}

/// A row of a line table: the code from `address` on is of this file and line.
#[derive(Clone, Copy)]
struct Row {
    address: u64,
    file: u64,
    line: u64,
}

impl UnitReader<'_> {
    fn step(&mut self, count: usize) -> bool {
        *self.steps_left = self.steps_left.saturating_sub(count);
        *self.steps_left > 0
    }

    fn functions<'a>(
        &mut self,
        units: &'a Units<'a>,
        unit: &Rc<gimli::Unit<Bytes<'a>>>,
    ) -> Result<()> {
        let has_types = self.has_types(unit)?;
        // The code of the function around the entry, and the depths of the inlined calls around it.
        let (mut code, mut around) = (0..0, Vec::new());
        let mut previous = 0;
        let mut entries = unit.entries();
        while let Some(raw) = entries.next_dfs()?
            && self.step(1)
        {
            around.retain(|&outer| outer < raw.depth());
            self.prototype.take_if(|(depth, _)| *depth >= raw.depth());
            let entry = || Entry { units, unit: Rc::clone(unit), raw: raw.clone() };
            match raw.tag() {
                gimli::DW_TAG_subprogram => {
                    if let Some(found) = self.function(&entry(), has_types)? {
                        (previous, code) = (found.start, found);
                    }
                }
                gimli::DW_TAG_formal_parameter | gimli::DW_TAG_unspecified_parameters => {
                    if let Some((_, start)) = self.prototype.filter(|it| it.0 + 1 == raw.depth()) {
                        self.info.add_parameter(start, entry().parameter());
                    }
                }
                gimli::DW_TAG_inlined_subroutine if around.len() < DEEPEST_INLINING => {
                    let entry = entry();
                    let name: Arc<str> = demangle(entry.name().as_deref().unwrap_or("?")).into();
                    let spans = entry.spans()?;
                    self.step(spans.len());
                    for span in spans.into_iter().filter(|span| span.bytes > 0) {
                        // Only a function of over 64 KiB has several candidates. Its inlined
                        // calls are listed roughly in the order of their code.
                        let starts = span.candidates(code.clone());
                        if let Some(start) = starts.min_by_key(|start| start.abs_diff(previous)) {
                            let end = start.saturating_add(span.bytes);
                            self.info.add_inlined(around.len(), start..end, &name);
                            previous = start;
                        }
                    }
                    around.push(raw.depth());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the compiler described types in this unit, which an assembler cannot.
    fn has_types(&mut self, unit: &gimli::Unit<Bytes<'_>>) -> Result<bool> {
        let mut entries = unit.entries();
        while let Some(entry) = entries.next_dfs()?
            && self.step(1)
        {
            if let gimli::DW_TAG_base_type
            | gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_formal_parameter = entry.tag()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Notes a function, and returns where its inlined calls may lie: nowhere if it was discarded.
    /// `None` for a declaration, which has no code.
    fn function(&mut self, entry: &Entry<'_>, has_types: bool) -> Result<Option<Range<u32>>> {
        let spans = entry.spans()?;
        self.step(spans.len());
        let Some(&span) = spans.first() else { return Ok(None) };
        let start = self.addresses.locate(span, entry.name().as_deref(), self.file_name);
        let declared_line = entry.declared_line().unwrap_or(0);
        let function = Function { start, bytes: span.bytes, declared_line };
        self.functions.entry(span.start).or_default().push(function);
        let Some(start) = start else { return Ok(Some(0..0)) };
        self.info.add_result_type(start, entry.result_type(has_types));
        if entry.has_prototype() {
            self.info.add_prototype(start);
            self.prototype = Some((entry.raw.depth(), start));
        }
        // GCC may move a part of a function elsewhere, but then its addresses are whole.
        let own = start..start.saturating_add(span.bytes).min(self.addresses.flash_bytes);
        Ok(Some(if span.wraps { own } else { 0..self.addresses.flash_bytes }))
    }

    /// Runs the unit's line program. gimli's own `rows` fails where an address of two bytes passes
    /// 0xffff, so the three registers that matter are kept here.
    fn lines(&mut self, unit: Unit<'_>) -> Result<()> {
        const FIRST: Row = Row { address: 0, file: 1, line: 1 };
        let Some(header) = unit.line_program.as_ref().map(|program| program.header()) else {
            return Ok(());
        };
        let (wraps, encoding) = (header.address_size() == 2, header.line_encoding());
        let special = |opcode: u8| {
            let opcode = opcode.saturating_sub(header.opcode_base());
            let lines = i64::from(encoding.line_base) + i64::from(opcode % encoding.line_range);
            (u64::from(opcode / encoding.line_range), lines)
        };
        let advance = |row: &mut Row, (operations, lines): (u64, i64)| {
            let bytes = operations.wrapping_mul(encoding.minimum_instruction_length.into());
            row.address = row.address.wrapping_add(bytes);
            row.line = row.line.wrapping_add_signed(lines);
        };
        let mut files = FxHashMap::default();
        let (mut row, mut sequence) = (FIRST, Vec::<Row>::new());
        let mut instructions = header.instructions();
        while let Some(instruction) = instructions.next_instruction(header)?
            && self.step(1)
        {
            match instruction {
                LineInstruction::Special(opcode) => {
                    advance(&mut row, special(opcode));
                    sequence.push(row);
                }
                LineInstruction::Copy => sequence.push(row),
                LineInstruction::AdvancePc(operations) => advance(&mut row, (operations, 0)),
                LineInstruction::AdvanceLine(lines) => advance(&mut row, (0, lines)),
                LineInstruction::ConstAddPc => advance(&mut row, (special(u8::MAX).0, 0)),
                LineInstruction::FixedAddPc(bytes) => {
                    row.address = row.address.wrapping_add(bytes.into())
                }
                LineInstruction::SetFile(file) => row.file = file,
                // Addresses never fall within a sequence, so a lower one has wrapped.
                LineInstruction::SetAddress(address) if wraps => {
                    let ahead = address.wrapping_sub(row.address) as u16;
                    row.address = row.address.wrapping_add(ahead.into());
                }
                LineInstruction::SetAddress(address) => row.address = address,
                LineInstruction::EndSequence => {
                    if let Some(&first) = sequence.first()
                        && let Some(start) = self.locate(first, row.address, wraps)
                    {
                        let place = |row: Row| {
                            start.wrapping_add(row.address.wrapping_sub(first.address) as u32)
                        };
                        for &row in sequence.iter().filter(|row| row.address >= first.address) {
                            let file = files.entry(row.file).or_insert_with(|| {
                                self.info.file(path(unit, header, header.file(row.file)?).ok()?)
                            });
                            self.info.start_line(place(row), *file, row.line as u32);
                        }
                        self.info.end_line(place(row));
                    }
                    (row, sequence) = (FIRST, Vec::new());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Where a sequence of rows starts. It has no name, so it goes where the function that opens
    /// it went. If several are said to start there, its length and its first line tell which.
    fn locate(&mut self, first: Row, end: u64, wraps: bool) -> Option<u32> {
        let span = Span::new(first.address, end, wraps);
        self.step(self.functions.get(&span.start).map_or(0, Vec::len));
        let misfit =
            |it: &&Function| (it.bytes != span.bytes, it.declared_line.abs_diff(first.line));
        match self.functions.get(&span.start).into_iter().flatten().min_by_key(misfit) {
            Some(function) => function.start,
            None => self.addresses.locate(span, None, self.file_name),
        }
    }
}

fn path<'a>(
    unit: Unit<'a>,
    header: &gimli::LineProgramHeader<Bytes<'a>>,
    file: &gimli::FileEntry<Bytes<'a>>,
) -> Result<SourcePath> {
    let mut path = text(&unit.attr_string(file.path_name())?);
    // Folder 0 is that of the compilation.
    if let Some(folder) = file.directory(header).filter(|_| file.directory_index() != 0)
        && !path.starts_with('/')
    {
        path = format!("{}/{path}", text(&unit.attr_string(folder)?));
    }
    Ok(SourcePath::new(&unit.comp_dir.map(|folder| text(&folder)).unwrap_or_default(), &path))
}
