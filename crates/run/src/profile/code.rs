//! The figures that follow from each instruction's count.

use avrprof_image::Functions;
use avrprof_isa::{Features, Flow, Instruction};
use avrprof_report::{Address, Executions, Name, OtherMix, Report, addressing_mode};
use avrprof_sim::Executed;
use avrprof_sim::program::Program;
use rustc_hash::FxHashMap;

/// `report.functions` has an entry for each range of `table`.
pub(super) fn count(report: &mut Report, table: &Functions, executed: &[Executed]) {
    // Names are spelt once for each kind of instruction, not for each address.
    let mut kinds = FxHashMap::<_, (Instruction, Executions)>::default();
    for &Executed { address, owner, instruction, count, cycles, .. } in executed {
        let Some(index) = table.index_at(owner.byte()) else { continue };
        let function = &mut report.functions[index];
        function.self_cycles += cycles;
        // Only a handler is charged for an instruction outside itself: its vector's jump.
        function.interrupt |= owner != address;
        *function.mix.class_mut(instruction.class()) += count;
        *report.mix.class_mut(instruction.class()) += count;
        let kind = kinds.entry((instruction.op, instruction.bit));
        kind.or_insert((instruction, Executions::default())).1 += Executions { count, cycles };
    }
    report.other =
        Some(OtherMix::of(kinds.values().map(|(instruction, tally)| (*instruction, tally.count))));
    for (instruction, tally) in kinds.into_values() {
        *report.mnemonics.entry(instruction.mnemonic().to_owned()).or_default() += tally;
        if let Some(mode) = addressing_mode(&instruction) {
            *report.addressing.entry(mode).or_default() += tally;
        }
    }
    report.instructions = report.mix.total();
}

/// `names` are those of `table`.
pub(super) fn addresses(
    table: &Functions,
    names: &[Name],
    program: &Program,
    executed: &[Executed],
) -> Vec<Address> {
    let describe = |&Executed { address, owner, instruction, count, taken, cycles }| {
        // Flash may have been rewritten since.
        let words = instruction.encode().ok()?;
        Some(Address {
            address: address.byte().0,
            count,
            cycles,
            taken: matches!(instruction.flow(), Flow::Branch | Flow::Skip).then_some(taken),
            words: words.iter().copied().collect(),
            reduced_core: instruction.op.spec().needs == Features::REDUCED,
            wraps_to: instruction.target(address).and_then(|to| {
                Some(program.flash.wrap(to)).filter(|&wrapped| wrapped != to).map(|it| it.byte().0)
            }),
            function: names[table.index_at(owner.byte())?].clone(),
            source: None,
        })
    };
    let mut addresses = Vec::with_capacity(executed.len());
    addresses.extend(executed.iter().filter_map(describe));
    addresses
}

/// How often `executed` went to its direct target, or skipped.
pub(super) fn times_taken(executed: &Executed) -> u64 {
    match executed.instruction.flow() {
        Flow::Branch | Flow::Skip => executed.taken,
        Flow::Jump | Flow::Call | Flow::Return => executed.count,
        Flow::Next => 0,
    }
}
