//! What kinds of instruction ran: the papers' row, and the histograms.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use avrprof_isa::{Class, Op};
use avrprof_report::{Address, Executions, Mix, OtherMix, Report, addressing_mode};

use super::view::{LOAD, STORE, View, sum};
use super::{accesses, functions};
use crate::doc::{Cell, Document, Table, Tone};
use crate::{Format, number};

const MULTIPLY: Tone = Tone::Hue(2);
const OTHER: Tone = Tone::Hue(6);
/// The functions that get a row in the tables of the mix and of multiplies.
const FUNCTION_ROWS: usize = 4;

type Tallies = BTreeMap<String, Executions>;

pub(super) fn add(document: &mut Document, view: &View) {
    let (mnemonics, addressing) = tallies(view.report);
    mix(document, view);
    cycles_by_instruction(document, view, &mnemonics);
    loads_and_stores(document, view, &addressing);
    if view.format != Format::Svg {
        other(document, view);
        multiplies(document, view, &mnemonics);
        accesses::by_buffer(document, view);
    }
}

/// By mnemonic and by addressing mode: of the whole run, or of the functions in focus.
fn tallies(report: &Report) -> (Tallies, Tallies) {
    if report.focus.is_empty() {
        return (report.mnemonics.clone(), report.addressing.clone());
    }
    let (mut mnemonics, mut addressing) = (Tallies::new(), Tallies::new());
    for address in &report.addresses {
        let Some(instruction) = address.instruction() else { continue };
        let tally = Executions { count: address.count, cycles: address.cycles };
        *mnemonics.entry(instruction.mnemonic().to_owned()).or_default() += tally;
        if let Some(mode) = addressing_mode(&instruction) {
            *addressing.entry(mode).or_default() += tally;
        }
    }
    (mnemonics, addressing)
}

fn title(view: &View, subject: &str) -> String {
    match view.report.focus.as_slice() {
        [] => subject.to_owned(),
        focus => format!("{subject}, in {}", focus.join(", ")),
    }
}

/// The class of a mnemonic, or of an addressing mode, which starts with one.
fn class(name: &str) -> Class {
    let mnemonic = name.split(' ').next().unwrap_or(name);
    let found = Op::ALL.iter().map(|op| op.spec()).find(|spec| spec.mnemonic == mnemonic);
    found.map_or(Class::Other, |spec| spec.class)
}

fn tone(name: &str) -> Tone {
    match class(name) {
        Class::Load => LOAD,
        Class::Store => STORE,
        Class::Mul => MULTIPLY,
        Class::Add => Tone::Hue(3),
        Class::Movw => Tone::Hue(4),
        Class::Stack => Tone::Hue(5),
        Class::Other => OTHER,
    }
}

fn mix(document: &mut Document, view: &View) {
    let report = view.report;
    // The papers end the row with its cycles. Those of a whole run would crowd out the rest.
    let classes = ["", "LD", "ST", "MUL", "ADD", "MOVW", "PUSH/POP", "other"];
    let mut table = Table::new(classes.into_iter().chain(report.body.map(|_| "cycles")));
    let mut row = |name: Cell, mix: &Mix, cycles: u64| {
        let counts = mix.entries().map(|(_, count)| Cell::from(count));
        table.row([name].into_iter().chain(counts).chain(report.body.map(|_| cycles.into())));
    };
    let whole = if report.call.is_some() { "whole call" } else { "whole run" };
    row(whole.into(), &report.mix, view.awake_cycles());
    if let Some(body) = &report.body {
        row("body".into(), &body.mix, body.cycles);
    }
    if report.functions.len() > 1 || !report.focus.is_empty() {
        for function in functions::hottest(report).into_iter().take(FUNCTION_ROWS) {
            row(view.function_cell(&function.name), &function.mix, function.self_cycles);
        }
    }
    document.section("Instruction mix").table(table);
}

fn other(document: &mut Document, view: &View) {
    // The instructions are those of the functions in focus, if there are any.
    let mut kinds =
        OtherMix::of(view.report.addresses.iter().filter_map(Address::executions)).entries();
    kinds.sort_by_key(|&(_, count)| Reverse(count));
    let whole = sum(kinds.map(|(_, count)| count));
    let mut table = Table::new(["kind", "count", "%", ""]);
    for (kind, count) in kinds.into_iter().filter(|&(_, count)| count > 0) {
        let bar = Cell::bar(count, kinds[0].1).tone(OTHER);
        table.row([kind.into(), count.into(), Cell::percent(count, whole), bar]);
    }
    document.section(&title(view, "Other instructions")).listed_as("").half().table(table);
}

/// The `rows` tallies with the largest `figure`, each with its share and a bar, and then the rest.
fn histogram(
    titles: [&str; 2],
    tallies: &Tallies,
    rows: usize,
    figure: fn(&Executions) -> u64,
) -> Table {
    let mut ranked: Vec<_> = tallies.iter().map(|(name, tally)| (name, figure(tally))).collect();
    ranked.sort_by_key(|&(_, figure)| Reverse(figure));
    let total = |some: &[(&String, u64)]| sum(some.iter().map(|&(_, figure)| figure));
    let (whole, largest) = (total(&ranked), ranked.first().map_or(0, |&(_, figure)| figure));
    let (shown, rest) =
        ranked.split_at(if ranked.len().saturating_sub(1) > rows { rows } else { ranked.len() });

    let mut table = Table::new([titles[0], titles[1], "%", ""]);
    for &(name, figure) in shown {
        let bar = Cell::bar(figure, largest).tone(tone(name));
        table.row([Cell::code(name), figure.into(), Cell::percent(figure, whole), bar]);
    }
    if !rest.is_empty() {
        let (name, figure) = (format!("{} more", rest.len()), total(rest));
        let cells = [name.into(), figure.into(), Cell::percent(figure, whole)];
        table.row(cells.map(|cell| cell.tone(Tone::Dim)));
    }
    table
}

fn cycles_by_instruction(document: &mut Document, view: &View, mnemonics: &Tallies) {
    let table = histogram(["instruction", "cycles"], mnemonics, view.options.top, |it| it.cycles);
    document.section(&title(view, "Cycles by instruction")).half().table(table);
}

fn loads_and_stores(document: &mut Document, view: &View, addressing: &Tallies) {
    let table = histogram(["addressing", "count"], addressing, view.options.top, |it| it.count);
    document.section(&title(view, "Loads and stores")).half().table(table);
}

fn multiplies(document: &mut Document, view: &View, mnemonics: &Tallies) {
    let mut multiplies = mnemonics.clone();
    multiplies.retain(|name, _| class(name) == Class::Mul);
    let count = sum(multiplies.values().map(|tally| tally.count));
    if count == 0 {
        return;
    }
    let section = document.section(&title(view, "Multiplies")).half();
    section.table(histogram(["instruction", "count"], &multiplies, usize::MAX, |it| it.count));
    let cycles = sum(mnemonics.values().map(|tally| tally.cycles));
    let share = number::percent(sum(multiplies.values().map(|tally| tally.cycles)), cycles);
    section.remark(format!(
        "{share} of the cycles; one every {:.1} cycles",
        cycles as f64 / count as f64
    ));

    let mut functions: Vec<_> = view.report.functions.iter().filter(|f| f.mix.mul > 0).collect();
    functions.sort_by_key(|function| Reverse(function.mix.mul));
    if let [most, _, ..] = functions[..] {
        let mut table = Table::new(["function", "count", "%", ""]);
        for function in functions.iter().take(FUNCTION_ROWS) {
            table.row([
                view.function_cell(&function.name),
                function.mix.mul.into(),
                Cell::percent(function.mix.mul, count),
                Cell::bar(function.mix.mul, most.mix.mul).tone(MULTIPLY),
            ]);
        }
        document.section("Multiplies by function").listed_as("").half().table(table);
    }
}
