//! Puts into words what a case measures, to tell when its baseline no longer applies.

use std::collections::BTreeMap;

use avrprof_check::{Calls, Options};
use avrprof_run::{Conditions, Target, hex};

use crate::case::{Case, Subject};

/// A longer value is stored as its start and a hash.
const LONGEST_VALUE: usize = 48;

/// All that decides a case's figures, other than the code. Checks and limits do not.
pub(crate) type Setup = BTreeMap<String, String>;

pub(crate) fn of_call(case: &Case, target: &Target, calls: &Calls, options: &Options) -> Setup {
    let arguments: Vec<_> = calls.arguments().into_iter().map(digest).collect();
    let unless_zero = |number: u64| (number != 0).then(|| number.to_string());
    let own = [
        ("args", (!arguments.is_empty()).then(|| arguments.join(" "))),
        ("modulus", options.modulus.as_ref().map(|modulus| digest(modulus.to_string()))),
        ("runs", options.runs.map(|runs| runs.to_string())),
        ("seed", unless_zero(options.seed())),
        ("offset", unless_zero(options.offset() as u64)),
        ("uniform", options.uniform.then(|| "true".into())),
        ("setup", (!options.setup.is_empty()).then(|| digest(options.setup.join("; ")))),
        ("vectors", options.vectors.as_ref().map(|_| avrprof_image::fingerprint(&calls.records()))),
        ("sweep", options.sweep.as_ref().map(|sweep| digest(sweep.to_string()))),
        ("operands_below", options.operands_below.as_ref().map(|bound| digest(bound.to_string()))),
        ("interrupts", options.has_interrupts().then(|| "on".into())),
    ];
    describe(case, target, own)
}

pub(crate) fn of_run(
    case: &Case,
    target: &Target,
    conditions: &Conditions,
    input: Option<&[u8]>,
) -> Setup {
    let own = [
        ("input", input.map(|bytes| digest(hex::encode(bytes)))),
        ("frequency", case.machine.frequency.map(|frequency| frequency.to_string())),
        ("stop_after", conditions.limits.stop_after.map(|cycles| cycles.to_string())),
        ("stop_at", case.run.stop_at.clone()),
        ("stop_on", case.run.stop_on.as_ref().map(ToString::to_string)),
    ];
    let around = conditions.surroundings.description().map(|(key, value)| (key, value.map(digest)));
    describe(case, target, own.into_iter().chain(around))
}

pub(crate) fn of_bound(case: &Case, target: &Target) -> Setup {
    let answers = case.bound.given().into_iter().filter(|(_, answers)| !answers.is_empty());
    describe(case, target, answers.map(|(key, answers)| (key, Some(digest(answers.join(" "))))))
}

fn describe(
    case: &Case,
    target: &Target,
    own: impl IntoIterator<Item = (&'static str, Option<String>)>,
) -> Setup {
    let config = target.config();
    let unless = |value: u32, usual: u32| (value != usual).then(|| value.to_string());
    let subject = match case.subject() {
        Subject::Program => "the program".into(),
        Subject::Call(function) => format!("a call of {function}"),
        Subject::Within(function) => format!("{function} within the program"),
        Subject::Region(name) => format!("the region {name}"),
        Subject::Interrupt(name) => format!("the interrupt {name}"),
        Subject::Bound(function) => format!("the bounds of {}", function.unwrap_or("the program")),
        Subject::Task(name) => format!("the task {name}"),
    };
    let common = [
        ("subject", Some(subject)),
        ("body", case.body.then(|| "true".into())),
        ("mcu", Some(config.part.name.as_str().into())),
        ("ram", unless(config.ram_bytes, config.part.ram_bytes)),
        ("flash", unless(config.flash_bytes, config.part.flash_bytes)),
        ("extension", case.machine.extension.map(|extension| extension.to_string())),
    ];
    common
        .into_iter()
        .chain(own)
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect()
}

/// `value`, or if that is long its start and its hash.
fn digest(value: String) -> String {
    if value.len() <= LONGEST_VALUE {
        return value;
    }
    format!("{value:.16}...{}", avrprof_image::fingerprint(&value))
}
