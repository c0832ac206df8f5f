//! Lines and inlined functions from DWARF.

use std::rc::Rc;

use gimli::{AttributeValue, EndianSlice, LittleEndian, Result};
use rustc_hash::FxHashMap;

use super::{SourcePath, Table, text};
use crate::{Image, demangle};

type Bytes<'a> = EndianSlice<'a, LittleEndian>;
type Unit<'a> = gimli::UnitRef<'a, Bytes<'a>>;
type Entry<'a> = gimli::DebuggingInformationEntry<Bytes<'a>>;

const DEEPEST_INLINING: usize = 32;
/// Units may share their tables, so a small file could ask for any amount of work.
const MOST_STEPS: usize = 20_000_000;
const MOST_UNITS: usize = 10_000;

struct Reader<'a> {
    table: &'a mut Table,
    /// The linker moves the code that it discards to address 0, where the vectors really are.
    zero_is_discarded: bool,
    steps_left: usize,
}

pub(super) fn read(image: &Image, table: &mut Table) {
    let section = |id: gimli::SectionId| {
        Result::Ok(Bytes::new(image.section(id.name()).unwrap_or_default(), LittleEndian))
    };
    let Ok(dwarf) = gimli::Dwarf::load(section) else { return };
    let zero_is_discarded = image.symbol("__vectors").is_some_and(|vectors| vectors.value == 0);
    let mut reader = Reader { table, zero_is_discarded, steps_left: MOST_STEPS };
    let mut headers = dwarf.units();
    for header in std::iter::from_fn(|| headers.next().ok().flatten()).take(MOST_UNITS) {
        if let Ok(unit) = dwarf.unit(header) {
            // A damaged unit gives what it can, and the next may be whole.
            let _ = reader.lines(unit.unit_ref(&dwarf));
            let _ = reader.inlined(unit.unit_ref(&dwarf));
        }
    }
}

impl Reader<'_> {
    fn step(&mut self) -> bool {
        self.steps_left = self.steps_left.saturating_sub(1);
        self.steps_left > 0
    }

    fn lines(&mut self, unit: Unit) -> Result<()> {
        let Some(program) = unit.line_program.clone() else { return Ok(()) };
        let mut files = FxHashMap::default();
        let mut rows = program.rows();
        let mut sequence_start = None;
        while let Some((header, row)) = rows.next_row()?
            && self.step()
        {
            let address = row.address() as u32;
            let discarded = *sequence_start.get_or_insert(address) == 0 && self.zero_is_discarded;
            if row.end_sequence() {
                sequence_start = None;
            }
            if discarded {
                continue;
            }
            if row.end_sequence() {
                self.table.end(address);
            } else {
                let file = files.entry(row.file_index()).or_insert_with(|| {
                    self.table.file(path(unit, header, row.file(header)?).ok()?)
                });
                self.table.start(address, *file, row.line().map_or(0, |line| line.get() as u32));
            }
        }
        Ok(())
    }

    fn inlined(&mut self, unit: Unit) -> Result<()> {
        let mut entries = unit.entries();
        // The depths in the tree of the inlined calls around the entry, and of a discarded function.
        let (mut around, mut discarded) = (Vec::new(), None);
        while let Some(entry) = entries.next_dfs()?
            && self.step()
        {
            let depth = entry.depth();
            around.retain(|&outer| outer < depth);
            discarded = discarded.filter(|&function| function < depth);
            if entry.tag() == gimli::DW_TAG_subprogram && self.zero_is_discarded {
                let at_zero = unit.die_ranges(entry)?.next()?.is_some_and(|range| range.begin == 0);
                discarded = discarded.or(at_zero.then_some(depth));
            }
            let level = around.len();
            if entry.tag() != gimli::DW_TAG_inlined_subroutine
                || discarded.is_some()
                || level == DEEPEST_INLINING
            {
                continue;
            }
            around.push(depth);
            let name: Rc<str> = name(unit, entry).unwrap_or_else(|| "?".into()).into();
            let levels = &mut self.table.inlined;
            levels.resize_with(levels.len().max(level + 1), Default::default);
            let mut ranges = unit.die_ranges(entry)?;
            while let Some(range) = ranges.next()?
                && self.step()
            {
                if range.begin < range.end {
                    let run = (range.end as u32, Rc::clone(&name));
                    self.table.inlined[level].insert(range.begin as u32, run);
                }
            }
        }
        Ok(())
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

/// The name of the function that `entry` is an instance of, which may be some references away.
fn name<'a>(unit: Unit<'a>, entry: &Entry<'a>) -> Option<String> {
    let mut entry = entry.clone();
    // Link-time optimization refers from one unit to another.
    let mut other: Option<gimli::Unit<Bytes>> = None;
    for _ in 0..4 {
        let home = other.as_ref().unwrap_or(&unit);
        let names = [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];
        if let Some(name) = names.into_iter().find_map(|name| entry.attr_value(name)) {
            let name = text(&unit.dwarf.attr_string(home, name).ok()?);
            return Some(demangle(&name).to_string());
        }
        let references = [gimli::DW_AT_abstract_origin, gimli::DW_AT_specification];
        entry = match references.into_iter().find_map(|reference| entry.attr_value(reference))? {
            AttributeValue::UnitRef(offset) => home.entry(offset).ok()?,
            AttributeValue::DebugInfoRef(offset) => {
                let mut headers = unit.dwarf.units();
                let (offset, header) = std::iter::from_fn(|| headers.next().ok().flatten())
                    .take(MOST_UNITS)
                    .find_map(|header| Some((offset.to_unit_offset(&header)?, header)))?;
                other.insert(unit.dwarf.unit(header).ok()?).entry(offset).ok()?
            }
            _ => return None,
        };
    }
    None
}
