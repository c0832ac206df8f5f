//! The code that a function brings into a program.

use avrprof_image::{Content, Function, Functions};
use avrprof_isa::{ByteAddress, Flow, Instruction, WordAddress};
use avrprof_sim::program::Program;

use crate::flow::Edges;

/// Every function that holds one of `roots` or can be reached from one, in order of address.
///
/// A root in the vector table stands for its handler alone, since the table leads to all the program.
pub fn functions<'a>(
    table: &'a Functions,
    program: &Program,
    roots: impl IntoIterator<Item = WordAddress>,
) -> Vec<&'a Function> {
    let mut walk = Walk {
        seen: vec![false; program.flash.filled().len().div_ceil(2)],
        reached: vec![false; table.len()],
        pending: Vec::new(),
        unswept: Vec::new(),
        table,
        program,
    };
    for root in roots {
        walk.follow(walk.handler(root).unwrap_or(root));
    }
    while let Some(index) = walk.unswept.pop() {
        walk.sweep(&table[index]);
    }
    table
        .iter()
        .zip(walk.reached)
        .filter_map(|(function, reached)| reached.then_some(function))
        .collect()
}

/// The bytes of `functions`, which are in order of address, each byte once.
pub fn bytes(functions: &[&Function]) -> u32 {
    let mut covered = 0;
    let new_bytes = functions.iter().map(|function| {
        // One symbol's size may take in the functions that follow it.
        let start = function.start.0.max(covered);
        covered = start.max(function.start.0.saturating_add(function.code_bytes));
        covered - start
    });
    new_bytes.sum()
}

struct Walk<'a> {
    table: &'a Functions,
    program: &'a Program,
    /// By word.
    seen: Vec<bool>,
    /// By function.
    reached: Vec<bool>,
    pending: Vec<WordAddress>,
    unswept: Vec<usize>,
}

impl Walk<'_> {
    /// Where the interrupt vector at `address` leads, if it is one.
    fn handler(&self, address: WordAddress) -> Option<WordAddress> {
        let vectors = self.table.first().filter(|first| first.name == "__vectors")?;
        let jump = (address.0 > 0 && address.byte() < vectors.end)
            .then(|| self.instruction(address))??;
        Some(self.program.flash.wrap(jump.target(address)?))
    }

    fn follow(&mut self, root: WordAddress) {
        self.pending.push(root);
        while let Some(start) = self.pending.pop() {
            if self.seen.get(start.index()) == Some(&false)
                && let Some(index) = self.table.index_at(start.byte())
            {
                if !std::mem::replace(&mut self.reached[index], true) {
                    self.unswept.push(index);
                }
                self.read_from(start, self.table[index].end);
            }
        }
    }

    /// Most of what is reached has run, and need not be decoded again.
    fn instruction(&self, address: WordAddress) -> Option<Instruction> {
        let has_run = self.program.slot(address).filter(|slot| slot.count > 0);
        has_run.map(|slot| slot.instruction).or_else(|| self.program.flash.instruction(address))
    }

    /// Reads on until control leaves the straight path, or the function that stops at `end`.
    fn read_from(&mut self, mut address: WordAddress, end: ByteAddress) {
        while !std::mem::replace(&mut self.seen[address.index()], true) {
            let Some(instruction) = self.instruction(address) else { return };
            let (flow, next) = (instruction.flow(), address.offset(instruction.words() as i32));
            if let Some(last_word) = self.seen.get_mut(next.index() - 1) {
                *last_word = true;
            }
            let edges = Edges::of(&self.program.flash, address, &instruction);
            self.pending.extend(edges.taken.or(edges.callee));
            if edges.next.is_none() {
                return;
            }
            if next.byte() >= end {
                // A function that ends in a call expects no return.
                return self
                    .pending
                    .extend((flow != Flow::Call || instruction.reserves_stack()).then_some(next));
            }
            address = next;
        }
    }

    /// What is left of a function lies behind a jump table, or is data. So only a call or a jump
    /// that goes exactly to the start of a function is believed.
    fn sweep(&mut self, function: &Function) {
        for address in (function.start.word().0..function.end.word().0).map(WordAddress) {
            if self.seen.get(address.index()) == Some(&false)
                && let Some(instruction) = self.program.flash.instruction(address)
                && matches!(instruction.flow(), Flow::Call | Flow::Jump)
                && let Some(target) =
                    instruction.target(address).map(|to| self.program.flash.wrap(to))
                && self.table.starting_at(target.byte()).is_some_and(|f| f.content == Content::Code)
            {
                self.follow(target);
            }
        }
    }
}
