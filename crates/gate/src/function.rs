//! The figures of one function: called directly, or as a program's run called it.

use std::collections::{BTreeMap, HashSet};

use avrprof_isa::{ByteAddress, Op, WordAddress};
use avrprof_report::figures::{Figures, Share};
use avrprof_report::{Address, Body, DataBytes, Function, OtherMix, Report};
use avrprof_run::frame::Framed;
use avrprof_run::{Target, data, reach};

use crate::program;

/// `report` is that of a direct call of `entry`.
pub(crate) fn called(target: &Target, report: &Report, entry: ByteAddress, body: bool) -> Figures {
    let mut figures = Figures::of(report);
    add_reachable(&mut figures, target, entry, report.addresses.iter());
    // The call has also counted the data that it reached through pointers.
    figures.data_bytes = report.data_bytes.map(DataBytes::total);
    match report.body {
        Some(figures_of_body) if body => replace(figures, figures_of_body),
        _ => figures,
    }
}

fn replace(figures: Figures, Body { cycles, stack_bytes, code_bytes, mix }: Body) -> Figures {
    Figures { cycles, stack_bytes, code_bytes, mix, ..figures }
}

/// The slowest call of `function` in a program's run. The mix and the shares are
/// over all its calls. Counters cannot split a callee that others use too, so the mix leaves it out.
pub(crate) fn within(
    target: &Target,
    report: &Report,
    function: &Function,
    body: bool,
) -> (Figures, OtherMix) {
    let entry = ByteAddress(function.address);
    let mut functions = shares_under(report, &function.name);
    functions.insert(function.name.clone(), function.into());
    let (cycles, stack_bytes) = (function.max_cycles, function.stack_bytes);
    let mut figures = Figures { cycles, stack_bytes, ..Figures::default() };
    let mut counted = HashSet::new();
    for callee in &report.functions {
        let Some(share) = functions.get_mut(&callee.name) else { continue };
        (share.stack_bytes, share.code_bytes) =
            (callee.stack_bytes.into(), callee.code_bytes.into());
        if share.self_cycles == callee.self_cycles {
            figures.mix += callee.mix;
            counted.insert(&*callee.name);
        }
    }
    let own = report.addresses.iter().filter(|address| counted.contains(&*address.function));
    let other = OtherMix::of(own.filter_map(Address::executions));
    figures.functions = functions.clone();
    // Of the vector table, the reset vector leads to all the program, and the others to other handlers.
    let is_inside = |name: &str| functions.contains_key(name) && name != "__vectors";
    let ran = report.addresses.iter().filter(|address| is_inside(&address.function));
    figures.code_bytes = add_reachable(&mut figures, target, entry, ran);

    if !body {
        return (figures, other);
    }
    let framed = Framed {
        report,
        executed: &|at| report.address(at.byte().0)?.instruction(),
        entry: entry.word(),
        returned_by: only_return(report, &function.name),
        core: target.config().core(),
    };
    let whole = Body { cycles, stack_bytes, code_bytes: figures.code_bytes, mix: figures.mix };
    (replace(figures, framed.body(whole, function.calls)), other)
}

/// With several ways out of a function, there is no telling which its slowest call took.
fn only_return(report: &Report, function: &str) -> Option<WordAddress> {
    let own = report.addresses.iter().filter(|address| &*address.function == function);
    let mut returns =
        own.filter(|address| address.instruction().is_some_and(|last| last.op == Op::Ret));
    let first = returns.next()?;
    returns.next().is_none().then(|| ByteAddress(first.address).word())
}

/// The calls and cycles of each function while `root` was under way.
fn shares_under(report: &Report, root: &str) -> BTreeMap<String, Share> {
    let mut shares = BTreeMap::<String, Share>::new();
    let mut inside = Vec::new();
    for node in &report.call_tree.nodes {
        let is_inside =
            &*node.function == root || node.parent.is_some_and(|parent| inside[parent as usize]);
        inside.push(is_inside);
        if is_inside {
            let share = shares.entry(node.function.to_string()).or_default();
            share.calls += node.calls;
            share.self_cycles += node.self_cycles;
            share.total_cycles += node.total_cycles;
        }
    }
    shares
}

/// Lists the functions that `entry` could have run but did not, and counts the data of all. Returns
/// the size of their code.
fn add_reachable<'a>(
    figures: &mut Figures,
    target: &Target,
    entry: ByteAddress,
    ran: impl Iterator<Item = &'a Address>,
) -> u32 {
    let roots = ran.map(|at| ByteAddress(at.address)).chain([entry]).map(ByteAddress::word);
    let (image, machine) = (target.image(), target.machine());
    let reached = reach::functions(image.functions(), &machine.program, roots);
    figures.data_bytes = Some(data::used(image, &machine.program, &reached, []).total());
    reached.iter().for_each(|function| program::add_idle(figures, function));
    reach::bytes(&reached)
}
