//! What changed between two runs.

mod figures;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use avrprof_image::Image;
use serde::{Deserialize, Serialize};

pub use figures::{Figures, Share};

use crate::report::{FORMAT, Mix, Report, Stop, Tally};

/// Something before and after.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change<T = u64> {
    pub old: T,
    pub new: T,
}

impl Change {
    /// Negative if it shrank.
    pub fn growth(self) -> i128 {
        i128::from(self.new) - i128::from(self.old)
    }
}

impl<T> Change<T> {
    /// The change of one part of the whole.
    pub fn of<'a, U>(&'a self, part: impl Fn(&'a T) -> U) -> Change<U> {
        Change { old: part(&self.old), new: part(&self.new) }
    }
}

/// The report of `diff`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diff {
    pub format: u32,
    /// The two files, with no more of their paths than tells them apart.
    pub files: Change<String>,
    /// Why the two may not be comparable.
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub changes: Changes,
    /// The mnemonics whose counts or cycles changed.
    pub mnemonics: BTreeMap<String, Change<Tally>>,
}

/// The differences between two sets of [`Figures`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Changes {
    pub cycles: Change,
    pub stack_bytes: Change,
    pub code_bytes: Change,
    pub mix: Change<Mix>,
    /// The functions that changed, by their effect on cycles, then on code, then on the stack.
    pub functions: Vec<FunctionChange>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FunctionChange {
    pub name: String,
    pub status: Presence,
    pub calls: Change,
    pub self_cycles: Change,
    pub total_cycles: Change,
    pub stack_bytes: Change,
    pub code_bytes: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Presence {
    Added,
    Removed,
    Changed,
}

impl Diff {
    /// With the `images` that ran, the functions that did not run are compared too.
    pub fn between(
        files: Change<String>,
        reports: &Change<Report>,
        images: Option<Change<&Image>>,
    ) -> Self {
        let figures = match images {
            Some(images) => Change {
                old: Figures::of_program(&reports.old, images.old),
                new: Figures::of_program(&reports.new, images.new),
            },
            None => reports.of(Figures::of),
        };
        let tallies = reports.of(|report| &report.mnemonics);
        let change = |name: &String| {
            let change = tallies.of(|tallies| tallies.get(name).copied().unwrap_or_default());
            (change.old != change.new).then(|| (name.clone(), change))
        };
        Self {
            format: FORMAT,
            warnings: warnings(&files, reports),
            files,
            changes: Changes::between(figures.of(|figures| figures)),
            mnemonics: tallies.old.keys().chain(tallies.new.keys()).filter_map(change).collect(),
        }
    }

    /// The same for runs that the user cut short, whose counts tell only when that was.
    pub fn of_code(
        files: Change<String>,
        reports: &Change<Report>,
        images: Option<Change<&Image>>,
    ) -> Self {
        let unrun =
            reports.of(|run| Report { code_bytes: run.code_bytes, ..Report::new(&run.mcu) });
        let mut diff = Self::between(files, &unrun, images);
        diff.warnings
            .push("the runs were interrupted, so only the size of code is compared".into());
        diff
    }
}

fn warnings(files: &Change<String>, reports: &Change<Report>) -> Vec<String> {
    let mut warnings = Vec::new();
    for (file, report) in [(&files.old, &reports.old), (&files.new, &reports.new)] {
        let trouble = match &report.stop {
            Stop::Fault { message, .. } => format!("faulted: {message}"),
            Stop::Limit => "reached the cycle limit".into(),
            Stop::Interrupted => "was interrupted".into(),
            Stop::Exit { code } if *code != 0 => format!("exited with status {code}"),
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

impl Changes {
    pub fn between(figures: Change<&Figures>) -> Self {
        let shares = figures.of(|figures| &figures.functions);
        let names: BTreeSet<_> = shares.old.keys().chain(shares.new.keys()).collect();
        let pairs =
            names.into_iter().map(|name| (name, shares.of(|shares| shares.get(name).copied())));
        let mut changed: Vec<_> = pairs.filter(|(_, pair)| pair.old != pair.new).collect();
        drop_moved(&mut changed);

        let mut functions: Vec<_> =
            changed.into_iter().map(|(name, pair)| FunctionChange::new(name, pair)).collect();
        functions.sort_by_key(|function| {
            let FunctionChange { self_cycles, code_bytes, total_cycles, stack_bytes, .. } =
                *function;
            Reverse(
                [self_cycles, code_bytes, stack_bytes, total_cycles]
                    .map(|change| change.growth().abs()),
            )
        });
        Self {
            cycles: figures.of(|figures| figures.cycles),
            stack_bytes: figures.of(|figures| figures.stack_bytes.into()),
            code_bytes: figures.of(|figures| figures.code_bytes.into()),
            mix: figures.of(|figures| figures.mix),
            functions,
        }
    }

    /// Each class of instruction whose count changed.
    pub fn classes(&self) -> impl Iterator<Item = (&'static str, Change)> {
        let pairs = self.mix.old.entries().into_iter().zip(self.mix.new.entries());
        let changes = pairs.map(|((class, old), (_, new))| (class, Change { old, new }));
        changes.filter(|(_, change)| change.growth() != 0)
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

impl FunctionChange {
    fn new(name: &str, pair: Change<Option<Share>>) -> Self {
        let shares = pair.of(|share| share.unwrap_or_default());
        Self {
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

    /// Whether anything changed in the function itself, and not only in what it calls.
    pub fn is_own(&self) -> bool {
        let own = [self.calls, self.self_cycles, self.code_bytes, self.stack_bytes];
        own.iter().any(|change| change.growth() != 0)
    }
}
