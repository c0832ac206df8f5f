//! What changed between two runs.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use avrprof_image::Image;
use avrprof_report::diff::{Change, Changes, Diff, FunctionChange, Presence};
use avrprof_report::figures::{Figures, Share};
use avrprof_report::{FORMAT, Report, ReportKind, Stop};

use crate::program;

/// With the `images` that ran, the functions that did not run are compared too.
pub fn between(
    files: Change<String>,
    reports: &Change<Report>,
    images: Option<Change<&Image>>,
) -> Diff {
    let figures = match images {
        Some(images) => Change {
            old: program::figures(&reports.old, images.old),
            new: program::figures(&reports.new, images.new),
        },
        None => reports.of(Figures::of),
    };
    let tallies = reports.of(|report| &report.mnemonics);
    let change = |name: &String| {
        let change = tallies.of(|tallies| tallies.get(name).copied().unwrap_or_default());
        (change.old != change.new).then(|| (name.clone(), change))
    };
    Diff {
        format: FORMAT,
        kind: Some(ReportKind::Diff),
        warnings: warnings(&files, reports),
        files,
        changes: changes(figures.of(|figures| figures)),
        mnemonics: tallies.old.keys().chain(tallies.new.keys()).filter_map(change).collect(),
    }
}

/// The same for runs that the user cut short, whose counts tell only when that was.
pub fn of_code(
    files: Change<String>,
    reports: &Change<Report>,
    images: Option<Change<&Image>>,
) -> Diff {
    let unrun = reports.of(|run| Report { code_bytes: run.code_bytes, ..Report::new(&run.mcu) });
    let mut diff = between(files, &unrun, images);
    diff.warnings.push("the runs were interrupted, so only the size of code is compared".into());
    diff
}

fn warnings(files: &Change<String>, reports: &Change<Report>) -> Vec<String> {
    let mut warnings = Vec::new();
    for (file, report) in [(&files.old, &reports.old), (&files.new, &reports.new)] {
        let trouble = match &report.stop {
            Stop::Fault { message, .. } => format!("faulted: {message}"),
            Stop::Limit => "reached the cycle limit".into(),
            Stop::Interrupted => "was interrupted".into(),
            Stop::Exit { code } if *code != 0 => format!("exited with status {code}"),
            _ if !report.failures.is_empty() => format!("failed: {}", report.failures.join("; ")),
            _ if !report.checks_passed() => "failed a check".into(),
            _ => continue,
        };
        warnings.push(format!("the run of {file} {trouble}"));
    }
    let subject = |report: &Report| match &report.call {
        Some(call) => format!("{}({})", call.function, call.arguments.join(", ")),
        None if report.focus.is_empty() => "the whole program".into(),
        None => report.focus.join(", "),
    };
    let parts = reports.of(|report| report.mcu.clone());
    for (what, Change { old, new }) in [("parts", parts), ("things", reports.of(subject))] {
        if old != new {
            warnings.push(format!("the reports are of different {what}: {old}, and {new}"));
        }
    }
    warnings
}

/// What differs between two sets of figures.
pub fn changes(figures: Change<&Figures>) -> Changes {
    let shares = figures.of(|figures| &figures.functions);
    let names: BTreeSet<_> = shares.old.keys().chain(shares.new.keys()).collect();
    let pairs = names.into_iter().map(|name| (name, shares.of(|shares| shares.get(name).copied())));
    let mut changed: Vec<_> = pairs.filter(|(_, pair)| pair.old != pair.new).collect();
    drop_moved(&mut changed);

    let mut functions: Vec<_> =
        changed.into_iter().map(|(name, pair)| function_change(name, pair)).collect();
    functions.sort_by_key(|function| {
        let FunctionChange { self_cycles, code_bytes, total_cycles, stack_bytes, .. } = *function;
        Reverse(
            [self_cycles, code_bytes, stack_bytes, total_cycles]
                .map(|change| change.growth().abs()),
        )
    });
    Changes {
        cycles: figures.of(|figures| figures.cycles),
        stack_bytes: figures.of(|figures| figures.stack_bytes.into()),
        code_bytes: figures.of(|figures| figures.code_bytes.into()),
        data_bytes: (figures.old.data_bytes.zip(figures.new.data_bytes))
            .map(|(old, new)| Change { old: old.into(), new: new.into() }),
        mix: figures.of(|figures| figures.mix),
        functions,
    }
}

/// A name that ends in an address changes when the code before it grows. One such function that
/// went and one that came, with the same figures, are the same function.
fn drop_moved(changed: &mut Vec<(&String, Change<Option<Share>>)>) {
    let mut unpaired = HashMap::<_, Vec<usize>>::new();
    let mut moved = vec![false; changed.len()];
    for (index, (name, pair)) in changed.iter().enumerate() {
        let (Some((stem, _)), Some(share)) = (name.rsplit_once("0x"), pair.old.xor(pair.new))
        else {
            continue;
        };
        match unpaired.get_mut(&(stem, share, pair.new.is_some())).and_then(Vec::pop) {
            Some(partner) => (moved[index], moved[partner]) = (true, true),
            None => unpaired.entry((stem, share, pair.old.is_some())).or_default().push(index),
        }
    }
    let mut moved = moved.into_iter();
    changed.retain(|_| moved.next() == Some(false));
}

fn function_change(name: &str, pair: Change<Option<Share>>) -> FunctionChange {
    let shares = pair.of(|share| share.unwrap_or_default());
    FunctionChange {
        name: name.to_owned(),
        status: match (pair.old, pair.new) {
            (None, _) => Presence::Added,
            (_, None) => Presence::Removed,
            _ => Presence::Changed,
        },
        calls: shares.of(|share| share.calls),
        self_cycles: shares.of(|share| share.self_cycles),
        total_cycles: shares.of(|share| share.total_cycles),
        stack_bytes: shares.of(|share| share.stack_bytes),
        code_bytes: shares.of(|share| share.code_bytes),
    }
}
