//! Puts into words what a case measures, to tell when its baseline no longer applies.

use std::collections::BTreeMap;

use avrprof_check::hex;
use avrprof_run::Target;

use crate::Case;
use crate::case::Subject;
use crate::measure::Work;

/// A longer value is stored as its start and a hash.
const LONGEST_VALUE: usize = 48;

/// All that decides a case's figures, other than the code. Checks and limits do not.
pub(crate) fn describe(case: &Case, target: &Target, work: &Work) -> BTreeMap<String, String> {
    let config = target.config();
    let unless = |value: u32, usual: u32| (value != usual).then(|| value.to_string());
    let subject = match case.subject() {
        Subject::Program => "the program".into(),
        Subject::Call(function) => format!("a call of {function}"),
        Subject::Within(function) => format!("{function} within the program"),
        Subject::Region(name) => format!("the region {name}"),
    };
    let mut setup = vec![
        ("subject", Some(subject)),
        ("body", case.body.then(|| "true".into())),
        ("mcu", Some(config.part.name.into())),
        ("ram", unless(config.ram_bytes, config.part.ram_bytes)),
        ("flash", unless(config.flash_bytes, config.part.flash_bytes)),
        ("extension", config.mac_extension.then(|| "mac".into())),
    ];
    match work {
        Work::Call { arguments, options, .. } => {
            let arguments: Vec<_> =
                arguments.iter().map(|argument| digest(argument.to_string())).collect();
            setup.extend([
                ("args", (!arguments.is_empty()).then(|| arguments.join(" "))),
                ("modulus", options.modulus.as_ref().map(|modulus| digest(modulus.to_string()))),
                ("runs", options.runs.map(|runs| runs.to_string())),
                ("seed", (options.seed != 0).then(|| options.seed.to_string())),
            ]);
        }
        Work::Run { limits, input } => setup.extend([
            ("input", input.as_ref().map(|bytes| digest(hex::encode(bytes)))),
            ("frequency", case.frequency.map(|frequency| frequency.0.to_string())),
            ("stop_after", limits.stop_after.map(|cycles| cycles.to_string())),
            ("stop_at", case.stop_at.clone()),
            ("stop_on", case.stop_on.clone()),
        ]),
    }
    setup.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}

/// `value`, which is ASCII, or if that is long its start and its hash.
fn digest(value: String) -> String {
    if value.len() <= LONGEST_VALUE {
        return value;
    }
    format!("{value:.16}...{}", avrprof_image::fingerprint(&value))
}
