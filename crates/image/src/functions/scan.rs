//! Follows the code from its known entries, to learn what it calls.
//!
//! Reading flash from end to end would not do: one word of data in sixteen looks like `RCALL`.

use avrprof_isa::{Flow, Op};

use super::layout::Layout;
use crate::{Binding, SymbolKind};

/// A direct call or jump.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: u32,
    pub to: u32,
}

#[derive(Default)]
pub(super) struct Findings {
    pub calls: Vec<Edge>,
    pub jumps: Vec<Edge>,
    /// Addresses that the instruction before cannot fall into, sorted.
    pub breaks: Vec<u32>,
}

struct Scanner<'a> {
    layout: &'a Layout<'a>,
    /// By word: whether it was read as part of an instruction.
    seen: Vec<bool>,
    found: Findings,
}

/// `entries` are known to be code.
pub(super) fn scan(layout: &Layout<'_>, entries: &[u32]) -> Findings {
    let seen = vec![false; layout.end() as usize / 2];
    let mut scanner = Scanner { layout, seen, found: Findings::default() };
    let symbols = || layout.best.values().map(|&index| &layout.symbols[index]);

    let typed = symbols().filter(|symbol| symbol.kind == SymbolKind::Function);
    let certain = [0].iter().chain(&layout.vectors).chain(entries).copied();
    for root in certain.chain(typed.map(|symbol| symbol.value)) {
        scanner.follow(root);
    }
    let untyped = symbols().filter(|symbol| symbol.kind == SymbolKind::Label);
    for symbol in untyped.filter(|symbol| symbol.binding != Binding::Local || symbol.size > 0) {
        scanner.try_following(symbol.value);
    }
    // What is left is data, or code behind a pointer or a jump table. Data hardly ever looks
    // like a two-word CALL, and the compiler puts none inside a function.
    for address in layout.code.iter().flat_map(|range| range.clone().step_by(2)) {
        let is_call = || layout.instruction(address).is_some_and(|found| found.op == Op::Call);
        if !scanner.seen[address as usize / 2]
            && (layout.sized_around(address).is_some() || is_call())
        {
            scanner.try_following(address);
        }
    }
    scanner.found.breaks.sort_unstable();
    scanner.found
}

impl Scanner<'_> {
    /// Follows what may be a table, and forgets what it led to if it does not read as code.
    fn try_following(&mut self, root: u32) {
        let Findings { calls, jumps, breaks } = &self.found;
        let lengths = (calls.len(), jumps.len(), breaks.len());
        if !self.follow(root) {
            self.found.calls.truncate(lengths.0);
            self.found.jumps.truncate(lengths.1);
            self.found.breaks.truncate(lengths.2);
        }
    }

    /// Reads all that `root` leads to, and tells whether it was all sound code.
    fn follow(&mut self, root: u32) -> bool {
        let mut pending = vec![root];
        let mut sound = true;
        while let Some(start) = pending.pop() {
            sound &= self.read_run(start, &mut pending);
        }
        sound
    }

    /// Reads from `address` to the first jump or return that cannot be skipped.
    fn read_run(&mut self, mut address: u32, pending: &mut Vec<u32>) -> bool {
        let Some(code) = self.layout.code_around(address) else { return false };
        let mut may_be_skipped = false;
        while address < code.end && (!self.seen[address as usize / 2] || may_be_skipped) {
            let is_new = !std::mem::replace(&mut self.seen[address as usize / 2], true);
            let Some(instruction) = self.layout.instruction(address) else {
                // avrtest's calls are a skip over an illegal word.
                if std::mem::take(&mut may_be_skipped) {
                    address += 2;
                    continue;
                }
                return false;
            };
            let next = address + 2 * instruction.words();
            if let Some(last_word) = self.seen.get_mut(next as usize / 2 - 1) {
                *last_word = true;
            }
            let flow = instruction.flow();
            if is_new && let Some(to) = self.layout.target(&instruction, address) {
                pending.push(to);
                match flow {
                    Flow::Call if to != next => self.found.calls.push(Edge { from: address, to }),
                    Flow::Jump => self.found.jumps.push(Edge { from: address, to }),
                    _ => {}
                }
            }
            if matches!(flow, Flow::Jump | Flow::Return) && !may_be_skipped {
                self.found.breaks.push(next);
                break;
            }
            may_be_skipped = is_new && flow == Flow::Skip;
            address = next;
        }
        true
    }
}
