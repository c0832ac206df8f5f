//! Finds the instructions and branch directions that a run was the first on its machine to reach.
//!
//! The profiler counts them all anyway, so the runs themselves pay nothing for this.

use avrprof_isa::{Flow, WordAddress};
use avrprof_sim::Machine;

/// An instruction, and whether it was a branch or a skip that was taken.
pub type Edge = (WordAddress, bool);

#[derive(Default)]
pub struct Coverage {
    /// The edges of decoded instructions that no run has reached.
    missing: Vec<Edge>,
    /// How many of the program's decoded instructions have been looked at.
    known: usize,
    /// The branches and skips that have gone one way alone.
    one_way_branches: usize,
    has_indirect_jump: bool,
}

impl Coverage {
    /// The edges that `machine` has reached since it was last asked.
    pub fn news(&mut self, machine: &mut Machine) -> Vec<Edge> {
        let has_grown = machine.program.decoded().len() > self.known;
        // Collecting the counts can take as long as a run, and unrolled code has nowhere new to go.
        if !has_grown && self.one_way_branches == 0 && !self.has_indirect_jump {
            return Vec::new();
        }
        machine.flush_counts();
        let program = &machine.program;
        let slot = |address| program.slot(address).expect("it has been decoded");
        let is_conditional = |at| matches!(slot(at).instruction.flow(), Flow::Branch | Flow::Skip);
        for &address in &program.decoded()[self.known..] {
            self.missing.push((address, false));
            self.missing.extend(is_conditional(address).then_some((address, true)));
        }
        self.known = program.decoded().len();

        let is_reached = |&mut (at, taken): &mut Edge| match taken {
            true => slot(at).taken > 0,
            false => slot(at).count > if is_conditional(at) { slot(at).taken } else { 0 },
        };
        let news: Vec<_> = self.missing.extract_if(.., is_reached).collect();
        if !news.is_empty() {
            self.one_way_branches =
                self.missing.iter().filter(|edge| slot(edge.0).count > 0).count();
            self.has_indirect_jump |= news.iter().any(|&(at, _)| {
                let instruction = slot(at).instruction;
                matches!(instruction.flow(), Flow::Jump | Flow::Call)
                    && instruction.target(at).is_none()
            });
        }
        news
    }
}
