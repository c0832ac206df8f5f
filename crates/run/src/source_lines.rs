//! Puts source lines into a report, so that it can be read where the sources are not.

use std::collections::BTreeMap;
use std::path::Path;

use avrprof_image::{Image, SourcePath};
use avrprof_isa::ByteAddress;
use avrprof_report::{Name, Report, SourceFile, SourceLine};
use rustc_hash::FxHashMap;

use crate::files;

/// Reports get shared, so a file that names any other kind of file as its source gets no text.
const EXTENSIONS: [&str; 17] = [
    "c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "tcc", "ino", "s", "sx", "asm", "inc",
    "rs", "zig",
];
const LARGEST_FILE: usize = 32 << 20;
const LONGEST_LINE_BYTES: usize = 160;

/// Gives each instruction of `report` its line, with the text of those whose files can be read.
pub fn add(report: &mut Report, image: &Image) {
    let mut indices = FxHashMap::default();
    let mut names = FxHashMap::<&str, Name>::default();
    let mut files: Vec<(&SourcePath, Vec<u32>)> = Vec::new();
    for address in &mut report.addresses {
        address.source = image.line_at(ByteAddress(address.address)).map(|line| {
            let file = *indices.entry(line.file_index).or_insert_with(|| {
                files.push((line.file, Vec::new()));
                files.len() - 1
            });
            files[file].1.push(line.number);
            let shared =
                |name| names.entry(name).or_insert_with(|| String::from(name).into()).clone();
            let inlined = line.inlined.into_iter().map(shared).collect();
            SourceLine { file: file as u32, line: line.number, inlined }
        });
    }
    let files = files.into_iter().map(|(path, mut numbers)| {
        // A project that was built elsewhere, as in CI, may be here.
        numbers.dedup();
        let text = read(&path.full).or_else(|| read(Path::new(&path.relative))).unwrap_or_default();
        SourceFile { path: path.relative.clone(), lines: pick(&text, &numbers) }
    });
    report.sources = files.collect();
}

fn read(path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    if !EXTENSIONS.contains(&extension.as_str()) || !path.is_file() {
        return None;
    }
    files::read(&path, LARGEST_FILE).map(|file| files::decode(&file).into_owned()).ok()
}

fn pick(text: &str, numbers: &[u32]) -> BTreeMap<u32, String> {
    let lines: Vec<&str> = text.lines().collect();
    let picked = numbers.iter().filter_map(|&number| {
        let line = lines.get((number as usize).checked_sub(1)?)?.trim();
        let kept = &line[..line.floor_char_boundary(LONGEST_LINE_BYTES)];
        let mut text = kept.replace('\t', " ");
        text.extend((kept.len() < line.len()).then_some('…'));
        Some((number, text))
    });
    picked.collect()
}
