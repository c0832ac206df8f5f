//! Which line of source each instruction came from.

mod dwarf;
mod stabs;

use std::collections::BTreeMap;
use std::path::PathBuf;

use avrprof_isa::ByteAddress;
use rustc_hash::FxHashMap;

use crate::Image;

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
        Self { image, table }
    }

    pub fn at(&self, address: ByteAddress) -> Option<Line<'_>> {
        let (&start, row) = self.table.rows.range(..=address.0).next_back()?;
        let (file, number) = (*row)?;
        // Assemblers do not always say where their last line ends.
        let functions = self.image.functions();
        if functions.index_at(ByteAddress(start)) != functions.index_at(address) {
            return None;
        }
        let inlined = self.table.inlined.iter().map_while(|level| {
            let (_, (end, name)) = level.range(..=address.0).next_back()?;
            (address.0 < *end).then_some(name.as_ref())
        });
        Some(Line { file: &self.table.files[file], number, inlined: inlined.collect() })
    }
}

#[derive(Default)]
struct Table {
    files: Vec<SourcePath>,
    file_indices: FxHashMap<SourcePath, usize>,
    /// From each address to the next: a file's index and a line, or no line.
    rows: BTreeMap<u32, Option<(usize, u32)>>,
    /// For each depth of inlining: the start of a run of code, its end and its function.
    inlined: Vec<BTreeMap<u32, (u32, std::rc::Rc<str>)>>,
}

impl Table {
    fn file(&mut self, path: SourcePath) -> Option<usize> {
        if !self.file_indices.contains_key(&path) && self.files.len() < MOST_FILES {
            self.file_indices.insert(path.clone(), self.files.len());
            self.files.push(path.clone());
        }
        self.file_indices.get(&path).copied()
    }

    /// The code from `address` on is of this line.
    fn start(&mut self, address: u32, file: Option<usize>, line: u32) {
        if self.rows.len() < MOST_ROWS {
            self.rows.insert(address, file.filter(|_| line > 0).map(|file| (file, line)));
        }
    }

    /// The code from `address` on has no line, unless another starts there.
    fn end(&mut self, address: u32) {
        if self.rows.len() < MOST_ROWS {
            self.rows.entry(address).or_default();
        }
    }
}

/// A name in the debugging information, which ends at a zero byte or at a length that no path has.
fn text(bytes: &[u8]) -> String {
    let length = bytes.iter().take(1024).take_while(|&&byte| byte != 0).count();
    String::from_utf8_lossy(&bytes[..length]).into_owned()
}
