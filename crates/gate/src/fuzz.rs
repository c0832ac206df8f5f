//! Fuzzing of the gate's readers.

use avrprof_report::baseline::AcceptedCase;
use avrprof_report::gate::CaseReport;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::baseline::{self, Stored};
use crate::case::Case;
use crate::config::Config;
use crate::job::Outcome;
use crate::judge::{Judge, Policy};
use crate::measure::Measured;

const CONFIG: &str = r#"
limits = { cycles = "0.5%" , stack_bytes = 2 , mix.load = "any" }
[defaults]
file = "a.elf"
allow_warnings = "reset"
[[case]]
name = "a"
function = "f"
args = [ "out:2" ]
max_cycles = 2_500
max_mix.mul = "1k"
ram = "60k"
[[case]]
name = "b"
file = "b.elf"
stop_after = "1.5s"
frequency = "16MHz"
"#;

const BASELINE: &str = r#"{ "format": 1 , "cases": { "a": {
  "setup": { "mcu": "atmega128" }, "cycles": 29 , "stack_bytes": 2 , "code_bytes": 30 ,
  "mix": { "load": 4 , "store": 2 , "mul": 0 , "add": 2 , "movw": 3 , "stack": 0 , "other": 4 },
  "functions": { "f": { "calls": 1 , "self_cycles": 21 }, "sub_0x01a4": { "code_bytes": 6 } } } } }"#;

/// `text` with a few of its words replaced.
fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    let extremes =
        ["0", "-1", "1e308", "nan", "4294967295", "9223372036854775807", "18446744073709551615"];
    let word = prop_oneof![
        select(extremes.to_vec()).prop_map(String::from),
        r#""[0-9_.ex ]{0,42}(%|k|M|s|µs|Hz|)""#,
        "\\PC{0,6}",
    ];
    vec((any::<Index>(), word), 1..3).prop_map(|damage| {
        let mut words: Vec<_> = text.split_inclusive([' ', '\n']).map(String::from).collect();
        for (index, word) in damage {
            let old = index.get_mut(&mut words);
            *old = word + &old[old.trim_end().len()..];
        }
        words.concat()
    })
}

fn accepted(baseline: &str) -> Option<AcceptedCase> {
    let Ok(Stored::Found(baseline)) = baseline::parse("fuzz".as_ref(), baseline) else {
        return None;
    };
    baseline.cases.into_values().next()
}

/// Judges a run that has the figures of `BASELINE`.
fn judge(config: &Config, case: &Case, policy: Policy, old: &AcceptedCase) -> CaseReport {
    let measured = Measured { figures: accepted(BASELINE).unwrap().figures, ..Measured::default() };
    let judge = Judge {
        case,
        policy,
        limits: &config.limits,
        ceilings: case.ceilings(16_000_000),
        baseline: Some(old),
    };
    judge.judge(&Outcome { warnings: Vec::new(), result: Ok(measured) })
}

proptest! {
    #[test]
    fn a_damaged_configuration_is_read_or_refused_by_name(text in damaged(CONFIG)) {
        match Config::parse("fuzz.toml".as_ref(), &text) {
            Err(error) => prop_assert!(error.to_string().starts_with("fuzz.toml")),
            Ok(config) => {
                let same = accepted(BASELINE).unwrap();
                for case in &config.cases {
                    let report = judge(&config, case, Policy::Exact, &same);
                    prop_assert!(report.measures.iter().all(|one| one.passed || one.ceiling.is_some()));
                }
            }
        }
    }

    #[test]
    fn a_damaged_baseline_is_refused_or_shows_as_a_change(text in damaged(BASELINE)) {
        if let Some(old) = accepted(&text) {
            let config = Config::parse("fuzz.toml".as_ref(), CONFIG).unwrap();
            let differs = old.figures != accepted(BASELINE).unwrap().figures;
            let report = judge(&config, &config.cases[0], Policy::Limits, &old);
            prop_assert_eq!(report.changes.is_some(), differs);
        }
    }
}
