//! Which line of source each instruction came from.

mod dwarf;
mod stabs;

use std::collections::BTreeMap;
use std::path::PathBuf;

use avrprof_isa::ByteAddress;
use rustc_hash::FxHashMap;

use crate::Image;
use crate::limits::NAME_BYTES;

/// A table stops growing here, which is far more than the largest flash has instructions.
const MOST_ROWS: usize = 4_000_000;
const MOST_FILES: usize = 20_000;

/// A source file that the debugging information names.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourcePath {
    /// Relative to the folder of the compilation, or just its name if it lies elsewhere.
    pub relative: String,
    /// Where it was when it was compiled.
    pub full: PathBuf,
}

impl SourcePath {
    fn new(compilation_folder: &str, path: &str) -> Self {
        let [folder, path] = [compilation_folder, path].map(|path| path.replace('\\', "/"));
        let folder = folder.trim_end_matches('/');
        let is_absolute = path.starts_with('/') || path.get(1..3) == Some(":/");
        let inside = path.strip_prefix(folder).and_then(|rest| rest.strip_prefix('/'));
        let relative = match inside {
            _ if !is_absolute => &path,
            Some(inside) if !folder.is_empty() => inside,
            _ => path.rsplit('/').next().unwrap_or_default(),
        };
        let relative = relative.trim_start_matches("./").to_owned();
        let whole = is_absolute || compilation_folder.is_empty();
        Self { relative, full: if whole { path } else { format!("{folder}/{path}") }.into() }
    }
}

/// The origin of an instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line<'a> {
    pub file: &'a SourcePath,
    /// Tells the files of one table apart, more cheaply than their paths do. It counts from 0.
    pub file_index: usize,
    /// From 1.
    pub number: u32,
    /// The inlined functions that it is in, outermost first.
    pub inlined: Vec<&'a str>,
}

/// The line tables of an image, from DWARF and from STABS. What is damaged in them is left out.
pub struct Lines<'a> {
    image: &'a Image,
    table: Table,
}

impl<'a> Lines<'a> {
    pub fn read(image: &'a Image) -> Self {
        let mut table = Table::default();
        stabs::read(image, &mut table);
        dwarf::read(image, &mut table);
        table.rows.sort_by_key(|row| (row.address, !row.is_end));
        Self { image, table }
    }

    pub fn at(&self, address: ByteAddress) -> Option<Line<'_>> {
        let rows = &self.table.rows;
        let row = rows[..rows.partition_point(|row| row.address <= address.0)].last()?;
        let (file_index, number) = row.line.map(|(file, number)| (usize::from(file), number))?;
        // Assemblers do not always say where their last line ends.
        if row.address < self.image.functions().at(address)?.start.0 {
            return None;
        }
        let inlined = self.table.inlined.iter().map_while(|level| {
            let (_, (end, name)) = level.range(..=address.0).next_back()?;
            (address.0 < *end).then_some(name.as_ref())
        });
        let file = &self.table.files[file_index];
        Some(Line { file, file_index, number, inlined: inlined.collect() })
    }
}

#[derive(Default)]
struct Table {
    files: Vec<SourcePath>,
    file_indices: FxHashMap<SourcePath, u16>,
    /// Once they are sorted, the last row at an address holds from there to the next row.
    rows: Vec<Row>,
    /// For each depth of inlining: the start of a run of code, its end and its function.
    inlined: Vec<BTreeMap<u32, (u32, std::rc::Rc<str>)>>,
}

struct Row {
    address: u32,
    /// A file's index, and a line in it.
    line: Option<(u16, u32)>,
    is_end: bool,
}

impl Table {
    fn file(&mut self, path: SourcePath) -> Option<u16> {
        if !self.file_indices.contains_key(&path) && self.files.len() < MOST_FILES {
            self.file_indices.insert(path.clone(), self.files.len() as u16);
            self.files.push(path.clone());
        }
        self.file_indices.get(&path).copied()
    }

    /// The code from `address` on is of this line.
    fn start(&mut self, address: u32, file: Option<u16>, line: u32) {
        let line = file.filter(|_| line > 0).map(|file| (file, line));
        self.add(Row { address, line, is_end: false });
    }

    /// The code from `address` on has no line, unless another starts there.
    fn end(&mut self, address: u32) {
        self.add(Row { address, line: None, is_end: true });
    }

    fn add(&mut self, row: Row) {
        if self.rows.len() < MOST_ROWS {
            self.rows.push(row);
        }
    }
}

/// A name in the debugging information, which ends at a zero byte. A long one is cut and marked.
fn text(bytes: &[u8]) -> String {
    let length = bytes.iter().take(NAME_BYTES + 1).take_while(|&&byte| byte != 0).count();
    let mark = if length > NAME_BYTES { "…" } else { "" };
    String::from_utf8_lossy(&bytes[..length.min(NAME_BYTES)]).into_owned() + mark
}
