//! From the summaries of a function or a program to its report.

use std::collections::{BTreeMap, BTreeSet};

use avrprof_image::Content;
use avrprof_isa::WordAddress;
use avrprof_report::bound::{Bounds, Figures, Frame, Function, Stretch, Verdict};
use avrprof_report::{FORMAT, ReportKind};
use avrprof_run::{Error, Target, place};

use crate::analysis::Analysis;
use crate::code::Code;
use crate::interrupts::{Handler, handlers, worst_nesting};
use crate::options::{Answers, Options};
use crate::path::UNBOUNDED;
use crate::summary::{Id, Summary};
use crate::wording::{self, Findings};

/// The analysis recurses as the program's calls do.
const HOST_STACK_BYTES: usize = 256 << 20;

/// The bounds of `function`, or of the whole program with its interrupts.
pub fn bound(target: &Target, function: Option<&str>, options: &Options) -> Result<Bounds, Error> {
    let (image, config) = (target.image(), target.config());
    let entry = function.map(|name| image.find(name)).transpose()?;
    let answers = Answers::new(options, image)?;
    let machine = target.machine();
    let code = Code::new(image, &machine.program.flash, config, answers);
    std::thread::scope(|scope| {
        let work = || report(&mut Analysis::new(&code), entry.map(|entry| entry.word()), options);
        let thread =
            std::thread::Builder::new().stack_size(HOST_STACK_BYTES).spawn_scoped(scope, work);
        let thread =
            thread.map_err(|error| Error::new(format!("cannot start a thread: {error}")))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
    .map(|bounds| Bounds { function: function.map(String::from), ..bounds })
}

fn report(analysis: &mut Analysis, entry: Option<WordAddress>, options: &Options) -> Bounds {
    let code = analysis.code;
    let return_bytes = u32::from(code.core.return_address_bytes);
    let mut assumed = Vec::new();
    let (root, handlers) = roots(analysis, entry, &mut assumed);
    let nested = if entry.is_none() { worst_nesting(analysis, &handlers) } else { Vec::new() };
    let reached = reached(analysis, handlers.iter().map(|it| it.id).chain([root]));
    let findings = reached.iter().flat_map(|&id| &analysis.summaries[id].findings);
    let findings = Findings::from_iter(findings.copied());
    let sleeps = code.can_sleep();
    let functions = functions(analysis, &reached, &handlers, sleeps);

    let summaries = &analysis.summaries;
    let mut whole =
        figures(code, &summaries[root], handlers.iter().any(|it| it.id == root), sleeps);
    let mut chain = chain(analysis, root, 0, 1);
    for &(handler, times) in &nested {
        chain.extend(self::chain(analysis, handler.id, return_bytes, times));
        whole.stack_bytes = whole
            .stack_bytes
            .map(|bytes| bytes + times * (return_bytes + summaries[handler.id].deepest.bytes));
        // Nothing says how often the handlers run.
        whole.max_cycles = None;
    }
    if findings.iter().any(|(_, finding)| finding.hides_stack()) {
        whole.stack_bytes = None;
    }

    let top = summaries[root].usage.first_sp.unwrap_or(code.config.ram().end().0);
    let room = i64::from(top) + 1 - i64::from(code.config.free_ram().start);
    let room = room - if entry.is_some() { return_bytes.into() } else { 0 };
    let free_bytes = whole.stack_bytes.map(|bytes| room - i64::from(bytes));
    if code.config.heap_pointer.is_some() {
        assumed.push("The heap is not counted. It must fit in the RAM that is left.".into());
    }
    let worst_path = summaries[root].worst_path.iter().filter(|_| whole.max_cycles.is_some());
    let worst_path = worst_path.map(|visits| Stretch {
        place: place(code.image.functions(), visits.start.byte()),
        source: wording::source(code, visits.start),
        times: visits.times,
        cycles: visits.cycles,
    });
    Bounds {
        format: FORMAT,
        kind: Some(ReportKind::Bound),
        program: code.image.name().into(),
        mcu: code.config.part.name.clone(),
        function: None,
        verdict: match free_bytes {
            Some(..0) => Verdict::MayNotFit,
            Some(_) => Verdict::Fits,
            None => Verdict::Unknown,
        },
        needs_cycles: false,
        figures: whole,
        free_bytes,
        chain: if whole.stack_bytes.is_some() { chain } else { Vec::new() },
        worst_path: worst_path.collect(),
        functions,
        unknown: wording::unknowns(code, &findings),
        assumptions: [wording::assumptions(code, options, &findings), assumed].concat(),
        measured: None,
        exceeded: Vec::new(),
    }
}

/// The summary of what is asked for, and the handlers that belong to it.
fn roots(
    analysis: &mut Analysis,
    entry: Option<WordAddress>,
    assumed: &mut Vec<String>,
) -> (Id, Vec<Handler>) {
    let code = analysis.code;
    let Some(entry) = entry else {
        let root = analysis.program();
        let summary = &analysis.summaries[root];
        let has_table = code.name(code.reset) == "__vectors";
        if !has_table && summary.opens.is_none() {
            return (root, Vec::new());
        }
        assumed.push("Each handler in the table of vectors at the reset address can run at any point, and no other.".into());
        return (root, handlers(analysis));
    };
    let is_handler = code.name(entry).starts_with("__vector_");
    let all = if is_handler { handlers(analysis) } else { Vec::new() };
    if let Some(&handler) = all.iter().find(|handler| handler.start == entry) {
        return (handler.id, vec![handler]);
    }
    let zero = code.core.version.convention().zero;
    assumed.push(format!("`{zero}` is zero at the entry, as the calling convention has it."));
    (analysis.function(entry), Vec::new())
}

fn reached(analysis: &Analysis, roots: impl Iterator<Item = Id>) -> BTreeSet<Id> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(roots));
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(&analysis.summaries[id].callees);
        }
    }
    reached
}

/// The cycles of a handler include its entry, which is slower if the program `sleeps`.
fn figures(code: &Code, summary: &Summary, is_handler: bool, sleeps: bool) -> Figures {
    let mut cycles = summary.cycles();
    if let Some(cycles) = cycles.as_mut().filter(|_| is_handler) {
        cycles.add(
            code.core.interrupt_cycles(false).into(),
            code.core.interrupt_cycles(sleeps).into(),
        );
    }
    Figures {
        stack_bytes: summary.stack_bytes(),
        min_cycles: cycles.map(|it| it.min).filter(|&min| min != UNBOUNDED && !summary.hides_stack),
        max_cycles: cycles.and_then(|it| it.bound()).filter(|_| !summary.hides_stack),
    }
}

/// Each function's figures over all the calls of it that were found, the deepest first.
fn functions(
    analysis: &mut Analysis,
    reached: &BTreeSet<Id>,
    handlers: &[Handler],
    sleeps: bool,
) -> Vec<Function> {
    let code = analysis.code;
    // Code that is jumped to has no summary of its own yet. With more on the stack it cannot have one.
    let jumps = reached.iter().flat_map(|&id| analysis.summaries[id].jumps.clone());
    let (tail_calls, others): (BTreeSet<_>, BTreeSet<_>) =
        jumps.partition(|jump| jump.is_tail_call);
    let left_out = BTreeSet::from_iter(others.iter().map(|jump| code.start(jump.to)));
    let midway = tail_calls.iter().map(|jump| (code.start(jump.to), jump.to.byte()));
    let midway =
        BTreeSet::from_iter(midway.filter(|(start, to)| start != to).map(|(start, _)| start));
    let tail_calls = tail_calls.into_iter().filter(|jump| !code.is_start_up(jump.to));
    let tail_calls = Vec::from_iter(tail_calls.map(|jump| match jump.has_zero {
        true => analysis.function(jump.to),
        false => analysis.vector(jump.to),
    }));
    let mut all = BTreeMap::<WordAddress, Function>::new();
    for &id in reached.iter().chain(&tail_calls) {
        let summary = &analysis.summaries[id];
        let start = code.start(code.behind_stub(summary.entry)).word();
        let is_listed = code.function(start).is_some_and(|it| it.content == Content::Code)
            && !code.is_start_up(start)
            && code.long_jump != Some(start)
            && !left_out.contains(&start.byte())
            && summary.cycles().is_some();
        if !is_listed {
            continue;
        }
        let interrupt = handlers.iter().any(|handler| handler.id == id);
        let figures = figures(code, summary, interrupt, sleeps);
        let name = code.name(start).into();
        let first = Function { name, address: start.byte().0, interrupt, figures, measured: None };
        let function = all.entry(start).or_insert(first);
        function.figures = function.figures.either(figures);
        // Code that jumps into it may soon jump back, which a profile takes for a short call.
        function.figures.min_cycles.take_if(|_| midway.contains(&start.byte()));
    }
    let mut functions = Vec::from_iter(all.into_values());
    functions.sort_by_key(|it| std::cmp::Reverse(it.figures.stack_bytes.unwrap_or(u32::MAX)));
    functions
}

/// The calls that are under way when the stack of `root` is deepest. Each has its return address.
fn chain(analysis: &Analysis, root: Id, mut return_bytes: u32, times: u32) -> Vec<Frame> {
    let (code, summaries) = (analysis.code, &analysis.summaries);
    let mut frames = Vec::new();
    for id in std::iter::successors(Some(root), |&id| summaries[id].deepest.callee) {
        let Summary { entry, deepest, .. } = summaries[id];
        let next = if deepest.callee.is_some() { code.core.return_address_bytes.into() } else { 0 };
        let below = deepest.callee.map_or(0, |callee| summaries[callee].deepest.bytes + next);
        let at = if deepest.bytes > 0 { deepest.at } else { code.behind_stub(entry) };
        // A shared prologue builds the frame of the function that jumps to it.
        let is_helper = code.name(at).starts_with("__prologue_saves");
        let at = if is_helper { code.behind_stub(entry) } else { at };
        frames.push(Frame {
            function: if Some(entry) == code.restart { "start-up code" } else { code.name(at) }
                .into(),
            source: wording::source(code, at).filter(|_| Some(entry) != code.restart),
            bytes: times * (return_bytes + deepest.bytes).saturating_sub(below),
        });
        return_bytes = next;
    }
    frames.retain(|frame| frame.bytes > 0);
    frames
}
