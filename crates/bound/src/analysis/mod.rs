//! Summarises each function once for each set of arguments that matters to it.
//!
//! A `Walk` follows one function's `blocks` in the order of its graph. `loops` says how often each
//! is repeated, with a short cut for `delays`, and `calls` applies the summaries of callees.

mod blocks;
mod calls;
mod delays;
mod loops;

use std::rc::Rc;

use avrprof_isa::WordAddress;
use rustc_hash::FxHashMap;

use crate::code::Code;
use crate::graph::{Graph, Tables};
use crate::path::Paths;
use crate::state::State;
use crate::summary::{Id, Summary};
use crate::value::Interrupts;

/// After this many instructions in all, only short loops are counted.
const PATIENCE: u64 = 15_000_000;
/// After this many were spent on the arguments of single calls, callees are taken with any arguments.
const SPENT_ON_CONTEXTS: u64 = 4_000_000;
/// The most sets of arguments for which one function is analysed.
const MOST_CONTEXTS: u32 = 1000;
const ANY_BYTE: [u8; 2] = [0, 0xff];

/// The lowest and the highest value of each register at an entry.
type Arguments = [[u8; 2]; 32];

pub struct Analysis<'a> {
    pub code: &'a Code<'a>,
    pub summaries: Vec<Summary>,
    /// By the entry, the arguments, and the calls under way of functions whose recursion is limited.
    known: FxHashMap<(WordAddress, Arguments, Vec<WordAddress>), Id>,
    contexts: FxHashMap<WordAddress, u32>,
    graphs: FxHashMap<WordAddress, (Rc<Graph>, Tables)>,
    /// The entries of the calls that are under way.
    active: Vec<WordAddress>,
    /// Whether the outermost of those is the program's start, and no call.
    is_program: bool,
    instructions: u64,
    spent_on_contexts: u64,
}

impl<'a> Analysis<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        Self {
            code,
            summaries: Vec::new(),
            known: FxHashMap::default(),
            contexts: FxHashMap::default(),
            graphs: FxHashMap::default(),
            active: Vec::new(),
            is_program: false,
            spent_on_contexts: 0,
            instructions: 0,
        }
    }

    /// For a call that keeps the calling convention, with any arguments.
    pub fn function(&mut self, entry: WordAddress) -> Id {
        let mut arguments = [ANY_BYTE; 32];
        arguments[self.code.core.version.convention().zero.index()] = [0, 0];
        self.summarise(entry, arguments)
    }

    /// For the program from its reset on.
    pub fn program(&mut self) -> Id {
        self.is_program = true;
        let id = self.vector(self.code.reset);
        self.is_program = false;
        id
    }

    /// For a vector, at which nothing is known of any register.
    pub fn vector(&mut self, entry: WordAddress) -> Id {
        self.summarise(entry, [ANY_BYTE; 32])
    }

    fn summarise(&mut self, entry: WordAddress, arguments: Arguments) -> Id {
        let limited = self.active.iter().filter(|&&entry| self.recursion_limit(entry).is_some());
        let mut limited = Vec::from_iter(limited.copied());
        limited.sort_unstable();
        let key = (entry, arguments, limited);
        if let Some(&id) = self.known.get(&key) {
            return id;
        }
        self.active.push(entry);
        let summary = self.walk(entry, &arguments);
        self.active.pop();
        self.summaries.push(summary);
        self.known.insert(key, self.summaries.len() - 1);
        self.summaries.len() - 1
    }

    fn recursion_limit(&self, entry: WordAddress) -> Option<u64> {
        self.code.answers.recursion.get(&self.code.start(self.code.behind_stub(entry))).copied()
    }

    /// Walks the function again as long as its indirect jumps turn out to have more targets.
    fn walk(&mut self, entry: WordAddress, arguments: &Arguments) -> Summary {
        let code = self.code;
        let graph_of = |tables: Tables| (Rc::new(Graph::new(code, entry, &tables)), tables);
        let (mut graph, mut tables) =
            self.graphs.entry(entry).or_insert_with(|| graph_of(Tables::new())).clone();
        loop {
            let mut walk = Walk {
                analysis: self,
                graph: &graph,
                tables: &mut tables,
                has_new_targets: false,
                pending: Vec::from_iter(graph.blocks.iter().map(|_| None)),
                summary: Summary { entry, ..Summary::default() },
                paths: Paths::default(),
                tests: Vec::new(),
                uncounted: FxHashMap::default(),
                limits: FxHashMap::default(),
                instructions: 0,
            };
            let mut start = State::new(arguments, code.reset.0 >> 16);
            if walk.analysis.is_program && walk.analysis.active == [code.reset] {
                (walk.summary.usage.starts_up, start.interrupts) = (true, Interrupts::Off);
            }
            walk.pending[0] = Some(start.into());
            walk.run(&graph.order);
            let Walk { mut summary, paths, has_new_targets, instructions, .. } = walk;
            self.instructions += instructions;
            if !has_new_targets {
                summary.worst_path = summary.cycles().map(|it| paths.worst(it)).unwrap_or_default();
                return summary;
            }
            (graph, tables) = graph_of(tables);
            self.graphs.insert(entry, (graph.clone(), tables.clone()));
        }
    }

    fn is_patient(&self) -> bool {
        self.instructions < PATIENCE
    }
}

/// Why a loop was not counted.
#[derive(Clone, Copy)]
enum Uncounted {
    Open,
    TooLong,
    /// The cycles had no bound anyway.
    InVain,
}

/// What is given for a loop: the most iterations, and whether the library's table says so.
type Limit = Option<(u64, bool)>;

/// Hashes of what a loop's exits have tested in one iteration: where the outcome was sure, and not.
#[derive(Clone, Copy, Default, PartialEq)]
struct Tests {
    sure: u64,
    unsure: u64,
}

/// One pass over a function.
struct Walk<'a, 'w> {
    analysis: &'w mut Analysis<'a>,
    graph: &'w Graph,
    tables: &'w mut Tables,
    has_new_targets: bool,
    /// For each block, the paths that have reached it since it last ran.
    pending: Vec<Option<Box<State>>>,
    summary: Summary,
    paths: Paths,
    /// For each loop that is under way, what its exits have tested in this iteration.
    tests: Vec<Tests>,
    /// The heads of the loops that could not be counted, and why.
    uncounted: FxHashMap<usize, Uncounted>,
    limits: FxHashMap<usize, Limit>,
    instructions: u64,
}
