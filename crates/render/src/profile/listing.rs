//! The annotated disassembly of a function, as rows that text and pages both show.

use std::collections::{BTreeMap, HashMap};

use avrprof_isa::{Flow, Operand};
use avrprof_report::{Address, Edge, Loop, Report, SourceFile, SourceLine};

use crate::{escape, number};

/// The most loops that are drawn around one another, and in one function.
const LANES: usize = 5;
const MOST_LOOPS: usize = 500;
const LONGEST_NAME: usize = 60;

pub(super) struct Row<'a> {
    /// The brackets of the loops that the row is in. All of a function's are of one width.
    pub gutter: String,
    pub kind: RowKind<'a>,
    pub text: String,
    pub note: String,
}

pub(super) enum RowKind<'a> {
    /// `note` is its file and line.
    Source,
    /// Code that did not run.
    Gap,
    /// With the function that it called most.
    Instruction(&'a Address, Option<&'a str>),
}

/// The instructions that ran, by function and in order of address.
pub(super) fn code_by_function(report: &Report) -> BTreeMap<&str, Vec<&Address>> {
    let mut code: BTreeMap<&str, Vec<&Address>> = BTreeMap::new();
    report.addresses.iter().for_each(|at| code.entry(&at.function).or_default().push(at));
    code.values_mut().for_each(|code| code.sort_by_key(|at| at.address));
    code
}

pub(super) struct Listings<'a> {
    report: &'a Report,
    code: BTreeMap<&'a str, Vec<&'a Address>>,
    loops: HashMap<&'a str, Vec<&'a Loop>>,
    /// The busiest edge from each calling instruction.
    edges: HashMap<u32, &'a Edge>,
}

impl<'a> Listings<'a> {
    pub fn new(report: &'a Report) -> Self {
        let mut loops = HashMap::<_, Vec<_>>::new();
        report.loops.iter().for_each(|it| loops.entry(&*it.function).or_default().push(it));
        let mut edges: Vec<&Edge> = report.edges.iter().collect();
        edges.sort_by_key(|edge| edge.calls);
        let edges = edges.into_iter().map(|edge| (edge.address, edge)).collect();
        Self { report, code: code_by_function(report), loops, edges }
    }

    /// The rows of `function`, which it gives out once.
    pub fn take(&mut self, function: &str) -> Vec<Row<'a>> {
        let mut rows = Vec::new();
        let mut row = |kind, text, note| rows.push(Row { gutter: String::new(), kind, text, note });
        let (mut next, mut source) = (None, None);
        let code = self.code.remove(function).unwrap_or_default();
        // An edge names one of its calling instructions. The others share that one's target.
        let callee = |at: &&Address| Some((at.target()?, *self.edges.get(&at.address)?));
        let callees: HashMap<u32, &Edge> = code.iter().filter_map(callee).collect();
        for (index, &address) in code.iter().enumerate() {
            if let Some(gap @ 1..) = next.and_then(|next| address.address.checked_sub(next)) {
                row(RowKind::Gap, format!("{} not run", number::bytes(gap)), String::new());
            }
            next = address.address.checked_add(2 * address.words.len() as u32);

            let direct = address.target().and_then(|to| callees.get(&to)).copied();
            let edge = direct.or_else(|| self.edges.get(&address.address).copied());
            let mut note = match edge {
                Some(edge) if direct.is_none() => format!("to {}", name(&edge.callee)),
                _ => note(address, edge),
            };
            let before = std::mem::replace(&mut source, address.source.as_ref());
            if let Some(line) = source.filter(|_| source != before)
                && let Some(file) = self.report.sources.get(line.file as usize)
            {
                // A line of assembly is one instruction, unless it is a macro, and shares its row.
                let alone = code.get(index + 1).is_none_or(|after| after.source.as_ref() != source);
                if alone && is_assembly(file) && before.is_some_and(|it| it.file == line.file) {
                    let gap = if note.is_empty() { "" } else { "; " };
                    note += &format!("{gap}{}: {}", line.line, source_text(file, line));
                } else {
                    row(RowKind::Source, source_text(file, line), source_place(file, line));
                }
            }
            let text = disassembly(address, direct.map(|edge| &*edge.callee));
            row(RowKind::Instruction(address, edge.map(|edge| &*edge.callee)), text, note);
        }
        bracket(&mut rows, self.loops.get(function).map_or(&[], Vec::as_slice));
        rows
    }
}

fn is_assembly(file: &SourceFile) -> bool {
    [".s", ".S", ".sx", ".asm"].iter().any(|extension| file.path.ends_with(extension))
}

fn source_place(file: &SourceFile, line: &SourceLine) -> String {
    let inlined = line.inlined.last().map(|function| format!(", inlined {}", name(function)));
    format!("{}:{}{}", name(&file.path), line.line, inlined.unwrap_or_default())
}

/// With single spaces, since columns that line up in the file do not here.
fn source_text(file: &SourceFile, line: &SourceLine) -> String {
    let text = escape::shortened(file.lines.get(&line.line).map_or("", String::as_str), 160);
    escape::visible(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

fn name(text: &str) -> String {
    escape::visible(&escape::shortened(text, LONGEST_NAME)).into_owned()
}

/// As avr-objdump spells it, but with the function or the address that a jump leads to.
fn disassembly(address: &Address, callee: Option<&str>) -> String {
    let Some(instruction) = address.instruction() else {
        return address.words.first().map_or(String::new(), |word| format!(".word {word:#06x}"));
    };
    let operands = instruction.operands().map(|(operand, text)| match address.target() {
        Some(_) if let Some(callee) = callee => name(callee),
        Some(to) if operand == Operand::Relative && !instruction.reserves_stack() => {
            format!("{to:#x}")
        }
        _ => text,
    });
    let text = format!("{:<6} {}", instruction.mnemonic(), operands.collect::<Vec<_>>().join(", "));
    text.trim_end().to_owned()
}

fn note(address: &Address, edge: Option<&Edge>) -> String {
    // A recursive edge counts its cycles once, however many calls share them.
    if let Some(edge) = edge.filter(|edge| edge.caller != edge.callee && address.taken.is_none()) {
        let each = number::counted(edge.cycles / edge.calls.max(1), "cycle");
        return if edge.calls > 1 { format!("{each} on average") } else { each };
    }
    let skip = address.instruction().is_some_and(|found| found.flow() == Flow::Skip);
    let verb = if skip { "skipped" } else { "taken" };
    match address.taken {
        None => String::new(),
        Some(0) => format!("never {verb}"),
        Some(taken) if taken == address.count => format!("always {verb}"),
        Some(taken) => {
            format!("{verb} {} ({})", number::grouped(taken), number::percent(taken, address.count))
        }
    }
}

/// Draws each loop as a bracket, with the inner ones nearest the code.
fn bracket(rows: &mut [Row], loops: &[&Loop]) {
    let instructions = rows.iter().enumerate().filter_map(|(index, row)| match row.kind {
        RowKind::Instruction(address, _) => Some((address.address, index)),
        _ => None,
    });
    let indices: HashMap<u32, usize> = instructions.collect();
    let span = |found: &&Loop| Some(*indices.get(&found.start)?..=*indices.get(&found.end)?);
    let mut spans: Vec<_> = loops.iter().take(MOST_LOOPS).filter_map(span).collect();
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.end() - span.start());

    let mut lanes: Vec<Vec<char>> = Vec::new();
    for span in spans {
        let used = |lane: &Vec<char>| lane[span.clone()].iter().any(|&mark| mark != ' ');
        let lane = lanes.iter().rposition(used).map_or(0, |inner| inner + 1);
        if lane == lanes.len() && lane < LANES {
            lanes.push(vec![' '; rows.len()]);
        }
        match lanes.get_mut(lane).map(|lane| &mut lane[span]) {
            Some([only]) => *only = '[',
            Some([first, between @ .., last]) => {
                between.fill('│');
                (*first, *last) = ('┌', '└');
            }
            _ => {}
        }
    }
    for (index, row) in rows.iter_mut().enumerate() {
        row.gutter = lanes.iter().rev().map(|lane| lane[index]).collect();
    }
}
