//! What is known about the source of each address, in whichever format the file gave it.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::FxHashMap;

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
    pub(super) fn new(compilation_folder: &str, path: &str) -> Self {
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

impl fmt::Display for Line<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file.relative, self.number)
    }
}

#[derive(Debug, Default)]
pub(crate) struct DebugInfo {
    files: Vec<SourcePath>,
    file_indices: FxHashMap<SourcePath, u16>,
    /// Once they are sorted, the last row at an address holds from there to the next row.
    rows: Vec<Row>,
    /// For each depth of inlining: the start of a run of code, its end and its function.
    inlined: Vec<BTreeMap<u32, (u32, Arc<str>)>>,
    /// By the function's address.
    results: FxHashMap<u32, Option<ResultType>>,
    parameters: FxHashMap<u32, Option<Vec<Parameter>>>,
}

/// A parameter in the prototype of a C function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub bytes: u32,
    pub is_pointer: bool,
}

/// The type of what a function returns. `void` has no bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ResultType {
    pub bytes: u32,
    pub encoding: Encoding,
}

/// How bytes stand for a number. Pointers and structures count as unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Unsigned,
    Signed,
    Float,
}

impl ResultType {
    pub const fn unsigned(bytes: u32) -> Self {
        Self { bytes, encoding: Encoding::Unsigned }
    }
}

#[derive(Debug)]
struct Row {
    address: u32,
    /// A file's index, and a line in it.
    line: Option<(u16, u32)>,
    is_end: bool,
}

impl DebugInfo {
    /// The line of `address`, in a function that starts at `function_start`.
    pub fn line(&self, address: u32, function_start: u32) -> Option<Line<'_>> {
        let row = self.rows[..self.rows.partition_point(|row| row.address <= address)].last()?;
        // Assemblers do not always say where their last line ends.
        let (file_index, number) = row.line.filter(|_| row.address >= function_start)?;
        let inlined = self.inlined.iter().map_while(|level| {
            let (_, (end, name)) = level.range(..=address).next_back()?;
            (address < *end).then_some(name.as_ref())
        });
        let file_index = usize::from(file_index);
        Some(Line { file: &self.files[file_index], file_index, number, inlined: inlined.collect() })
    }

    pub fn result_type(&self, function_start: u32) -> Option<ResultType> {
        *self.results.get(&function_start)?
    }

    /// Functions that the linker has merged may disagree, and then the type is unknown.
    pub(super) fn add_result_type(&mut self, function_start: u32, result: Option<ResultType>) {
        let Some(result) = result else { return };
        let known = self.results.entry(function_start).or_insert(Some(result));
        *known = known.filter(|known| known.bytes == result.bytes);
    }

    pub fn parameters(&self, function_start: u32) -> Option<&[Parameter]> {
        self.parameters.get(&function_start)?.as_deref()
    }

    /// Starts a list of parameters. Functions that the linker has merged have none.
    pub(super) fn add_prototype(&mut self, function_start: u32) {
        let list = self.parameters.entry(function_start);
        list.and_modify(|list| *list = None).or_insert(Some(Vec::new()));
    }

    /// One parameter that is not known makes the whole list so.
    pub(super) fn add_parameter(&mut self, function_start: u32, parameter: Option<Parameter>) {
        match (self.parameters.get_mut(&function_start), parameter) {
            (Some(Some(list)), Some(parameter)) => list.push(parameter),
            (Some(list), _) => *list = None,
            (None, _) => {}
        }
    }

    /// Notes that `code` is of the function `name`, within `depth` other inlined calls.
    pub(super) fn add_inlined(&mut self, depth: usize, code: Range<u32>, name: &Arc<str>) {
        self.inlined.resize_with(self.inlined.len().max(depth + 1), Default::default);
        self.inlined[depth].insert(code.start, (code.end, Arc::clone(name)));
    }

    /// The index of the file at `path`, unless there are too many.
    pub(super) fn file(&mut self, path: SourcePath) -> Option<u16> {
        if !self.file_indices.contains_key(&path) && self.files.len() < MOST_FILES {
            self.file_indices.insert(path.clone(), self.files.len() as u16);
            self.files.push(path.clone());
        }
        self.file_indices.get(&path).copied()
    }

    /// The code from `address` on is of this line.
    pub(super) fn start_line(&mut self, address: u32, file: Option<u16>, line: u32) {
        let line = file.filter(|_| line > 0).map(|file| (file, line));
        self.add(Row { address, line, is_end: false });
    }

    /// The code from `address` on has no line, unless another starts there.
    pub(super) fn end_line(&mut self, address: u32) {
        self.add(Row { address, line: None, is_end: true });
    }

    pub(super) fn sort(&mut self) {
        self.rows.sort_by_key(|row| (row.address, !row.is_end));
    }

    fn add(&mut self, row: Row) {
        if self.rows.len() < MOST_ROWS {
            self.rows.push(row);
        }
    }
}

/// A name in the debugging information, which ends at a zero byte. A long one is cut and marked.
pub(super) fn text(bytes: &[u8]) -> String {
    let length = bytes.iter().take(NAME_BYTES + 1).take_while(|&&byte| byte != 0).count();
    let mark = if length > NAME_BYTES { "…" } else { "" };
    String::from_utf8_lossy(&bytes[..length.min(NAME_BYTES)]).into_owned() + mark
}
