//! The basic blocks that an entry leads to, in an order that nests their loops.
//!
//! Jumps are followed into other functions, so a tail call and a shared epilogue need nothing special.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use avrprof_isa::semantics::{Cell, SideEffects};
use avrprof_isa::{ByteAddress, Flag, Flow, Instruction, Op, WordAddress};
use avrprof_run::flow::Edges;
use avrprof_sim::Request;
use petgraph::algo::kosaraju_scc;
use petgraph::graphmap::DiGraphMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::code::Code;

/// More than `__prologue_saves__` has.
const LONGEST_HELPER: usize = 40;
const LONGEST_TEST: usize = 12;

/// The targets that indirect jumps are known to have, by the last address of their block that is
/// not in a helper.
pub type Tables = BTreeMap<WordAddress, BTreeSet<WordAddress>>;

#[derive(Clone, Copy)]
pub struct Located {
    pub address: WordAddress,
    pub instruction: Instruction,
    pub cycles: u8,
    pub edges: Edges,
    /// Whether a path ends here.
    pub ends: bool,
}

impl Located {
    /// `None` where executing it would be a fault.
    fn at(code: &Code, address: WordAddress) -> Option<Self> {
        let is_filled = address.byte().index() < code.flash.filled().len();
        let instruction = code.flash.instruction(address).filter(|_| is_filled)?;
        if let Some((request, next)) = Request::at(code.flash, address, &instruction) {
            let edges = Edges { next: Some(next), taken: None, callee: None };
            let ends = matches!(request, Request::Exit(_) | Request::Abort);
            return Some(Self {
                address,
                instruction: Instruction::new(Op::Nop),
                cycles: 0,
                edges,
                ends,
            });
        }
        let (cycles, edges) =
            (code.core.cycles(&instruction), Edges::of(code.flash, address, &instruction));
        Some(Self { address, instruction, cycles, edges, ends: code.long_jump == Some(address) })
    }

    /// For a branch on Z, the value of Z at which it is taken.
    pub fn tests_zero(&self) -> Option<bool> {
        let is_test = self.instruction.flow() == Flow::Branch && self.instruction.flag() == Flag::Z;
        is_test.then_some(self.instruction.op == Op::Brbs)
    }

    pub fn tests_sign(&self) -> bool {
        match self.instruction.op {
            Op::Brbs | Op::Brbc => matches!(self.instruction.flag(), Flag::N | Flag::S),
            op => matches!(op, Op::Sbrc | Op::Sbrs) && self.instruction.bit == 7,
        }
    }

    fn is_straight(&self) -> bool {
        matches!(self.instruction.flow(), Flow::Next | Flow::Call) && !self.ends
    }
}

pub struct Block {
    /// It is empty where there is no instruction to execute.
    pub code: Vec<Located>,
    /// The address of its last instruction that is not in a helper.
    pub last: WordAddress,
    /// The function that holds it.
    pub function: Range<ByteAddress>,
    /// Where the instructions start that decide its branch, and do nothing else.
    pub test: usize,
    /// The registers that those read, the last first. Without any, flags come from further back.
    pub operands: Vec<usize>,
    pub successors: Vec<usize>,
    /// How many of the loops around it it can leave.
    pub leaves: usize,
}

pub enum Element {
    Block(usize),
    /// The head, and the rest.
    Loop(usize, Vec<Element>),
}

pub struct Graph {
    /// The entry's comes first.
    pub blocks: Vec<Block>,
    pub index: FxHashMap<WordAddress, usize>,
    /// Every edge leads forwards in this, or to the head of a loop that it is in.
    pub order: Vec<Element>,
}

impl Graph {
    pub fn new(code: &Code, entry: WordAddress, tables: &Tables) -> Self {
        let starts = starts(code, entry, tables);
        let index = FxHashMap::from_iter(starts.iter().copied().zip(0..));
        let blocks = starts.iter().map(|&start| Block::new(code, start, &index, tables));
        let mut graph = Self { blocks: blocks.collect(), index, order: Vec::new() };
        graph.order = graph.nest(&Vec::from_iter(0..starts.len()));
        graph
    }

    /// Orders `members` by their strongly connected components, and each of those without its head.
    fn nest(&mut self, members: &[usize]) -> Vec<Element> {
        let mut edges = DiGraphMap::<usize, (), FxBuildHasher>::default();
        members.iter().for_each(|&block| _ = edges.add_node(block));
        for &from in members {
            for &to in &self.blocks[from].successors {
                if edges.contains_node(to) {
                    edges.add_edge(from, to, ());
                }
            }
        }
        let mut order = Vec::new();
        for mut component in kosaraju_scc(&edges).into_iter().rev() {
            component.sort_unstable();
            let head = component[0];
            if component.len() == 1 && !edges.contains_edge(head, head) {
                order.push(Element::Block(head));
                continue;
            }
            for &block in &component {
                let block = &mut self.blocks[block];
                let is_outside = |to: &usize| component.binary_search(to).is_err();
                block.leaves += usize::from(block.successors.iter().any(is_outside));
            }
            order.push(Element::Loop(head, self.nest(&component[1..])));
        }
        order
    }
}

/// Where blocks start, each after one that leads to it.
fn starts(code: &Code, entry: WordAddress, tables: &Tables) -> Vec<WordAddress> {
    let (mut reached, mut leaders) = (Vec::new(), FxHashSet::from_iter([entry]));
    let (mut seen, mut pending) = (FxHashSet::default(), vec![entry]);
    while let Some(address) = pending.pop() {
        if !seen.insert(address) {
            leaders.insert(address);
            continue;
        }
        reached.push(address);
        leaders.extend(code.image.functions().starting_at(address.byte()).map(|_| address));
        let Some(at) = Located::at(code, address) else { continue };
        let targets = targets(code, &at, tables);
        leaders.extend(targets.iter().filter(|_| !at.is_straight()));
        pending.extend(targets);
    }
    reached.retain(|address| leaders.contains(address));
    reached
}

fn targets(code: &Code, at: &Located, tables: &Tables) -> Vec<WordAddress> {
    let taken = at.edges.taken.filter(|&to| Some(to) != code.restart && helper(code, at).is_none());
    let table = tables.get(&at.address).into_iter().flatten().copied();
    taken.into_iter().chain(table).chain(at.edges.next.filter(|_| !at.ends)).collect()
}

/// The code that `jump` leads to, if that runs straight to an indirect jump. libgcc's shared prologue
/// and its jump through a table are such, and each use has its own copy so that they stay apart.
fn helper(code: &Code, jump: &Located) -> Option<Vec<Located>> {
    let start = jump.edges.taken.filter(|_| jump.instruction.flow() == Flow::Jump)?;
    let functions = code.image.functions();
    if functions.index_at(start.byte()) == functions.index_at(jump.address.byte()) {
        return None;
    }
    let mut line = vec![Located::at(code, start)?];
    while let Some(last) = line.last().filter(|at| at.instruction.flow() == Flow::Next) {
        line.push(Located::at(code, last.edges.next?).filter(|_| line.len() < LONGEST_HELPER)?);
    }
    if line.iter().any(|at| at.ends) {
        return None;
    }
    let returns_to_table = line.iter().any(|at| at.instruction.op == Op::Push);
    match line.last()?.instruction.op {
        Op::Ijmp | Op::Eijmp => Some(line),
        Op::Ret => returns_to_table.then_some(line),
        _ => None,
    }
}

impl Block {
    fn new(
        code: &Code,
        start: WordAddress,
        index: &FxHashMap<WordAddress, usize>,
        tables: &Tables,
    ) -> Self {
        let line = std::iter::successors(Located::at(code, start), |at| {
            let next = at.edges.next.filter(|next| at.is_straight() && !index.contains_key(next));
            Located::at(code, next?)
        });
        let mut line = Vec::from_iter(line);
        let last = line.last().copied();
        let targets = last.iter().flat_map(|last| targets(code, last, tables));
        let successors = targets.filter_map(|target| index.get(&target).copied()).collect();
        line.extend(last.and_then(|last| helper(code, &last)).into_iter().flatten());
        let (test, operands) = test_of(code, &line);
        let last = last.map_or(start, |last| last.address);
        let function = code.function(last).map(|it| it.start..it.end).unwrap_or_default();
        Self { code: line, last, function, test, operands, successors, leaves: 0 }
    }
}

fn test_of(code: &Code, line: &[Located]) -> (usize, Vec<usize>) {
    let is_branch = |at: &Located| matches!(at.instruction.flow(), Flow::Branch | Flow::Skip);
    if !line.last().is_some_and(is_branch) {
        return (line.len(), Vec::new());
    }
    let (mut start, mut needed) = (line.len(), Vec::<Cell>::new());
    for at in line.iter().rev().take(LONGEST_TEST) {
        let effects = code.flash.effects(&at.instruction);
        let is_first = start == line.len();
        let has_flags = needed.iter().any(|cell| matches!(cell, Cell::Flag(_)));
        let is_plain = !effects.has(SideEffects::all()) && at.instruction.flow() == Flow::Next;
        if !(is_first || has_flags && is_plain) {
            break;
        }
        start -= 1;
        if is_first || needed.iter().any(|&cell| effects.writes.contains(cell)) {
            needed.retain(|&cell| !effects.writes.contains(cell));
            let reads = Vec::from_iter(effects.reads.iter().filter(|it| !needed.contains(it)));
            needed.extend(reads.into_iter().rev());
        }
    }
    let registers = needed.iter().filter(|cell| matches!(cell, Cell::Register(_)));
    (start, registers.map(|cell| cell.index()).collect())
}
