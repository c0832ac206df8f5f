//! Counts a delay loop in one step, however long it is.

use avrprof_isa::Op;

use super::Walk;
use crate::path::Visits;
use crate::value::Value;

impl Walk<'_, '_> {
    /// Goes straight to the last iteration of a loop that only counts a constant down to zero.
    pub(super) fn skip_delay(&mut self, head: usize) {
        let (block, Some(state)) = (&self.graph.blocks[head], &mut self.pending[head]) else {
            return;
        };
        let [counting @ .., branch] = &block.code[..] else { return };
        let mut counter = Vec::new();
        for at in counting {
            let it = at.instruction;
            match (it.op, it.k, counter.is_empty()) {
                (Op::Nop, ..) => {}
                (Op::Subi, 1, true) | (Op::Sbci, 0, false) => counter.push(it.d.index()),
                (Op::Sbiw, 1, true) => counter.extend([it.d.index(), it.d.index() + 1]),
                (Op::Sbc, _, false)
                    if state.cells[it.r.index()].constant() == Some(0)
                        && counting.iter().all(|at| at.instruction.d != it.r) =>
                {
                    counter.push(it.d.index())
                }
                _ => return,
            }
        }
        let is_distinct = (1..counter.len()).all(|it| !counter[..it].contains(&counter[it]));
        let mut bytes = counter.iter().rev().map(|&register| state.cells[register].constant());
        let count = bytes.try_fold(0u64, |sum, byte| Some(sum << 8 | u64::from(byte?)));
        let is_delay = branch.tests_zero() == Some(false)
            && branch.edges.taken == Some(block.code[0].address)
            && is_distinct
            && (1..=4).contains(&counter.len());
        let Some(count) = count.filter(|_| is_delay) else { return };
        let times = count.wrapping_sub(1) & ((1 << (8 * counter.len())) - 1);
        let cycles = times * (1 + block.code.iter().map(|at| u64::from(at.cycles)).sum::<u64>());
        for (index, &register) in counter.iter().enumerate() {
            state.cells[register] = Value::of((index == 0).into());
            self.summary.usage.arguments |= state.untouched & 1 << register;
        }
        state.cycles.add(cycles, cycles);
        self.paths
            .extend(&mut state.cycles, Visits { start: block.code[0].address, times, cycles });
    }
}
