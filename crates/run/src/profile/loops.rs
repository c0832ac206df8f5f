//! Finds the loops among the instructions that ran.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use avrprof_image::Functions;
use avrprof_isa::{Flow, WordAddress};
use avrprof_report::{Loop, Name};
use avrprof_sim::Executed;
use avrprof_sim::program::Program;

use super::code::times_taken;

/// `names` are those of `table`.
pub(super) fn find(
    table: &Functions,
    names: &[Name],
    program: &Program,
    executed: &[Executed],
) -> Vec<Loop> {
    let index_of = |address| executed.binary_search_by_key(&address, |other| other.address).ok();
    let jumps: Vec<_> = executed.iter().map(|from| index_of(jumped_to(program, from)?)).collect();
    let function_of = |index: usize| table.index_at(executed[index].address.byte());

    let mut back_edges = BTreeMap::<usize, Vec<usize>>::new();
    for (from, to) in jumps.iter().enumerate().filter_map(|(from, &to)| Some((from, to?))) {
        if to <= from && executed[to].count > 1 && function_of(to) == function_of(from) {
            back_edges.entry(to).or_default().push(from);
        }
    }
    let found = back_edges.into_iter().filter_map(|(start, ends)| {
        // A jump back to a shared exit is no loop, as nothing leads from there to it again.
        let reached = reached_from(start, *ends.last()?, executed, &jumps);
        let end = ends.into_iter().rfind(|&end| reached[end - start])?;
        Some(Loop {
            function: names[function_of(start)?].clone(),
            start: executed[start].address.byte().0,
            end: executed[end].address.byte().0,
            iterations: executed[start].count,
            cycles: executed[start..=end].iter().map(|inside| inside.cycles).sum(),
        })
    });
    let mut loops: Vec<_> = found.collect();
    loops.sort_by_key(|found| (Reverse(found.cycles), found.start));
    loops
}

/// Where a direct jump, branch or skip went, if it was ever taken.
fn jumped_to(program: &Program, from: &Executed) -> Option<WordAddress> {
    let jumps = match from.instruction.flow() {
        Flow::Jump => from.instruction.target(from.address).is_some(),
        flow => matches!(flow, Flow::Branch | Flow::Skip),
    };
    (jumps && times_taken(from) > 0).then(|| Some(program.slot(from.address)?.target))?
}

/// For each instruction from `first` through `last`, whether going forward from `first` led to it.
fn reached_from(
    first: usize,
    last: usize,
    executed: &[Executed],
    jumps: &[Option<usize>],
) -> Vec<bool> {
    let mut reached = vec![false; last - first + 1];
    reached[0] = true;
    for index in first..last {
        if !reached[index - first] {
            continue;
        }
        let here = &executed[index];
        reached[index + 1 - first] |= match here.instruction.flow() {
            Flow::Call => true,
            // A jump table's cases follow it, though the jump may leave for a helper first.
            Flow::Jump => jumps[index].is_none_or(|to| is_indirect_jump_ahead(&executed[to..])),
            _ => here.count > times_taken(here),
        };
        if let Some(to) = jumps[index].filter(|to| (index..=last).contains(to)) {
            reached[to - first] = true;
        }
    }
    reached
}

/// Whether `code` runs straight into an indirect jump, as `__tablejump2__` does.
fn is_indirect_jump_ahead(code: &[Executed]) -> bool {
    const HELPER_LENGTH: usize = 16;
    let mut transfers =
        code.iter().take(HELPER_LENGTH).filter(|next| next.instruction.flow() != Flow::Next);
    transfers.next().is_some_and(|next| {
        next.instruction.flow() == Flow::Jump && next.instruction.target(next.address).is_none()
    })
}
