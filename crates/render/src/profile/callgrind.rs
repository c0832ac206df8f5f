//! Callgrind's format, for KCachegrind and `callgrind_annotate`.

use std::collections::HashMap;

use avrprof_report::{Address, Edge, Report};

use super::listing::code_by_function;
use super::tree::ASLEEP;
use crate::escape;

/// What Callgrind calls a file that it does not know.
const NO_FILE: &str = "???";

/// Gives each name a number, as `(3) name` and from then on `(3)`, so that no name reads as syntax.
#[derive(Default)]
struct Names<'a>(HashMap<&'a str, usize>);

impl<'a> Names<'a> {
    fn spell(&mut self, name: &'a str) -> String {
        if let Some(number) = self.0.get(name) {
            return format!("({number})");
        }
        let number = self.0.len() + 1;
        self.0.insert(name, number);
        let name = if name.trim().is_empty() { NO_FILE } else { name };
        format!("({number}) {}", escape::visible(name))
    }
}

/// Where a function starts. `callgrind_annotate` would split a function whose lines are in several
/// files, so each has one file, and code from another counts on the last line before it.
#[derive(Clone, Copy, Default)]
struct Home {
    file: Option<u32>,
    address: u32,
    line: u32,
}

impl Home {
    fn of(code: &[&Address]) -> Self {
        let mut sources = code.iter().filter_map(|address| address.source.as_ref());
        let source = sources.clone().find(|source| source.inlined.is_empty()).or(sources.next());
        Self {
            file: source.map(|source| source.file),
            address: code.first().map_or(0, |first| first.address),
            line: source.map_or(0, |source| source.line),
        }
    }

    fn path(self, report: &Report) -> &str {
        let file = self.file.and_then(|file| report.sources.get(file as usize));
        file.map_or(NO_FILE, |file| &file.path)
    }
}

pub(super) fn render(report: &Report) -> String {
    let code = code_by_function(report);
    let homes: HashMap<&str, Home> =
        code.iter().map(|(name, code)| (*name, Home::of(code))).collect();
    let mut edges: HashMap<&str, Vec<&Edge>> = HashMap::new();
    report.edges.iter().for_each(|edge| edges.entry(&edge.caller).or_default().push(edge));

    let mut out = format!(
        "# callgrind format\nversion: 1\ncreator: avrprof\ncmd: {}\npositions: instr line\n\
         events: Cycles\nsummary: {}\n",
        escape::visible(&report.program),
        report.cycles
    );
    let (mut files, mut functions) = (Names::default(), Names::default());
    for (&name, code) in &code {
        let home = homes[name];
        out += &format!("\nfl={}\nfn={}\n", files.spell(home.path(report)), functions.spell(name));
        let (mut line, mut lines) = (home.line, HashMap::new());
        for address in code {
            let source = address.source.as_ref().filter(|source| Some(source.file) == home.file);
            line = source.map_or(line, |source| source.line);
            lines.insert(address.address, line);
            out += &format!("{:#x} {line} {}\n", address.address, address.cycles);
        }
        let position = |at: u32| format!("{at:#x} {}", lines.get(&at).unwrap_or(&home.line));
        for address in code {
            if let (Some(taken @ 1..), Some(to)) = (address.taken, address.target()) {
                let (to, from) = (position(to), position(address.address));
                out += &format!("jcnd={taken}/{} {to}\n{from}\n", address.count);
            }
        }
        // After `calls=0`, readers would take the cost for the caller's own.
        for edge in edges.get(name).into_iter().flatten().filter(|edge| edge.calls > 0) {
            let callee = homes.get(&*edge.callee).copied().unwrap_or_default();
            out += &format!("cfl={}\n", files.spell(callee.path(report)));
            out += &format!("cfn={}\n", functions.spell(&edge.callee));
            out += &format!("calls={} {:#x} {}\n", edge.calls, callee.address, callee.line);
            out += &format!("{} {}\n", position(edge.address), edge.cycles);
        }
    }
    if report.sleep_cycles > 0 {
        let (file, function) = (files.spell(NO_FILE), functions.spell(ASLEEP));
        out += &format!("\nfl={file}\nfn={function}\n0 0 {}\n", report.sleep_cycles);
    }
    out
}
