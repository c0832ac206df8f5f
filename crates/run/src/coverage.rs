//! Works out the coverage of a run, from all the code that has a line of source.

use std::collections::BTreeMap;

use avrprof_image::{Content, Function, Image, SourcePath};
use avrprof_isa::{Features, Flow, Instruction, WordAddress, decode_with};
use avrprof_report::{CoveredFile, Report};
use rustc_hash::FxHashMap;

use crate::Error;

/// Code from these folders is the toolchain's, whose sources few users have and none can test.
const TOOLCHAIN: [&str; 3] = ["/libgcc/", "/avr-libc", "/avr/include/"];

#[derive(Default)]
struct Tally {
    lines: BTreeMap<u32, u64>,
    file: CoveredFile,
}

/// The coverage of each file, under the name that `name` gives it. `report` has not been narrowed.
pub fn of(
    report: &Report,
    image: &Image,
    name: impl Fn(&SourcePath) -> String,
) -> Vec<CoveredFile> {
    let calls = FxHashMap::from_iter(report.functions.iter().map(|it| (it.address, it.calls)));
    let is_reduced = avrprof_sim::part::named(&report.mcu)
        .is_some_and(|it| it.features.contains(Features::REDUCED));
    let features = if is_reduced { Features::REDUCED } else { Features::empty() }.recognized();
    let mut files = FxHashMap::<usize, (&SourcePath, Tally)>::default();
    for function in image.functions().iter().filter(|function| function.content == Content::Code) {
        // A line that was inlined in several functions has run as often as it has in all of them.
        let mut busiest = FxHashMap::<_, u64>::default();
        for (at, instruction) in code(image, function, features) {
            let Some(line) = image.line_at(at.byte()) else { continue };
            let file = &mut files
                .entry(line.file_index)
                .or_insert_with(|| (line.file, Tally::default()))
                .1
                .file;
            let ran = report.address(at.byte().0);
            let (count, taken) = ran.map_or((0, 0), |ran| (ran.count, ran.taken.unwrap_or(0)));
            if at.byte() == function.start && function.symbol.is_some() {
                let calls = calls.get(&function.start.0).copied().unwrap_or(0);
                file.functions.push((line.number, function.name.clone(), calls));
            }
            if matches!(instruction.flow(), Flow::Branch | Flow::Skip) {
                file.branches.push((line.number, taken, count - taken));
            }
            let most = busiest.entry((line.file_index, line.number)).or_default();
            *most = count.max(*most);
        }
        for ((index, number), count) in busiest {
            files
                .entry(index)
                .and_modify(|(_, tally)| *tally.lines.entry(number).or_default() += count);
        }
    }
    let mut files = Vec::from_iter(files.into_values().filter(|(path, _)| !is_toolchains(path)));
    files.sort_by_key(|(path, _)| (&path.relative, &path.full));
    let finish = |(path, Tally { lines, mut file }): (&SourcePath, Tally)| {
        file.branches.sort_by_key(|&(line, ..)| line);
        CoveredFile { path: name(path), lines: lines.into_iter().collect(), ..file }
    };
    files.into_iter().map(finish).collect()
}

/// Gives a program's report its coverage. A direct call runs too little of a program for that.
pub fn add(report: &mut Report, image: &Image) {
    if report.call.is_none() {
        report.coverage = of(report, image, |path| path.relative.clone());
    }
}

/// Fails if `program` has no coverage.
pub fn check_any(files: &[CoveredFile], program: &str) -> Result<(), Error> {
    let message = || format!("there is no coverage of {program}, as it has no lines of source");
    (!files.is_empty())
        .then_some(())
        .ok_or_else(|| Error::new(message()).help("build it with `-g`"))
}

pub fn is_toolchains(path: &SourcePath) -> bool {
    // Its markers never count as executed.
    path.full.ends_with("avrprof.h")
        || TOOLCHAIN.iter().any(|folder| path.full.to_string_lossy().contains(folder))
}

/// The instructions of `function`. A word that is none is passed over.
fn code(
    image: &Image,
    function: &Function,
    features: Features,
) -> impl Iterator<Item = (WordAddress, Instruction)> {
    let decode = move |at: WordAddress| {
        (
            at,
            decode_with(
                image.word(at).unwrap_or(0),
                image.word(at.offset(1)).unwrap_or(0),
                features,
            ),
        )
    };
    let next = move |&(at, last): &(WordAddress, Option<Instruction>)| {
        Some(decode(at.offset(last.map_or(1, |it| it.words() as i32))))
    };
    let all = std::iter::successors(Some(decode(function.start.word())), next);
    all.take_while(|(at, _)| at.byte() < function.end).filter_map(|(at, it)| Some((at, it?)))
}
