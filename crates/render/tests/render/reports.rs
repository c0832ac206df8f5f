//! Saved reports, whole and damaged, in every format.

use avrprof_render::profile::{Options, render};
use avrprof_render::{Format, escape};
use avrprof_report::Report;
use avrprof_run::saved::Saved;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::plain;

/// What the first release saved. Every later one must read them, so they never change.
const FORMAT_1: [&str; 2] =
    [include_str!("samples/profile-1.json"), include_str!("samples/call-1.json")];
const EVERYTHING: Options = Options { top: usize::MAX, annotate: true };
const HOSTILE: &str = "=<script>\"'|;_`\\input{x}%\x1b[31m\n</script>";

fn load(json: &str) -> Option<Report> {
    Saved::new("saved.json".as_ref(), json.into()).ok()?.report().ok()
}

/// Every number and string in `value`, but for the tags that only some words may fill.
fn leaves(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::Array(items) => items.iter_mut().flat_map(leaves).collect(),
        Value::Object(fields) => {
            let free =
                fields.iter_mut().filter(|(key, _)| !["reason", "severity"].contains(&&***key));
            free.flat_map(|(_, value)| leaves(value)).collect()
        }
        leaf => vec![leaf],
    }
}

#[test]
fn reports_of_format_1_still_render() {
    for (json, function) in FORMAT_1.into_iter().zip(["descend", "mul160"]) {
        let report = load(json).unwrap();
        // They have no coverage.
        for format in Format::ALL.into_iter().filter(|&format| format != Format::Lcov) {
            assert!(
                render(&report, format, EVERYTHING).contains(function),
                "{function} in {format}"
            );
        }
        assert_eq!(load(&render(&report, Format::Json, EVERYTHING)), Some(report));
    }
}

#[test]
fn every_string_of_a_report_stays_text() {
    for json in FORMAT_1 {
        let mut value: Value = serde_json::from_str(json).unwrap();
        for leaf in leaves(&mut value) {
            if let Value::String(text) = leaf {
                text.insert_str(0, HOSTILE);
            }
        }
        let report = load(&value.to_string()).unwrap();
        let scripts = |report: &Report| {
            let page = render(report, Format::Html, EVERYTHING);
            (page.matches("<script").count(), page.matches("</script").count())
        };
        assert_eq!(scripts(&report), scripts(&load(json).unwrap()));

        for format in Format::ALL {
            let out = render(&report, format, EVERYTHING);
            let lines = || out.lines().skip(1);
            assert!(!out.contains("\x1b[31m\n") && !out.contains("\n</script> "), "{format}");
            assert!(format == Format::Text || !out.contains('\x1b'), "{format}");
            match format {
                Format::Svg => assert!(!out.contains("<script")),
                Format::Latex => assert!(!out.contains("\\input{")),
                Format::Csv => assert!(lines().all(|line| line.starts_with("\"'="))),
                Format::Folded => assert!(!out.contains(";_")),
                Format::Markdown => {
                    let prose: String = out.split("\n```").step_by(2).collect();
                    assert!(!prose.contains("<script") && !prose.contains("'|"));
                }
                _ => {}
            }
        }
    }
}

#[test]
fn a_chain_of_calls_may_be_as_deep_as_a_tree_is_large() {
    let mut value: Value = serde_json::from_str(FORMAT_1[0]).unwrap();
    let node = |index: u32| {
        let (parent, total) = (index.checked_sub(1), 30_000 - index);
        json!({"function": "f", "parent": parent, "calls": 1, "self_cycles": 1, "total_cycles": total})
    };
    value["call_tree"]["nodes"] = (0..30_000).map(node).collect();
    let report = load(&value.to_string()).unwrap();
    let folded = render(&report, Format::Folded, Options::default());
    let cycles =
        folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u32>().unwrap());
    assert_eq!(cycles.sum::<u32>(), 30_000);
    let text = plain(&render(&report, Format::Text, Options::default()));
    assert!(text.lines().all(|line| escape::width(line) <= 100), "{text}");
}

proptest! {
    #[test]
    fn a_report_with_any_bytes_is_refused_by_name_or_rendered(
        json in prop::sample::select(&FORMAT_1[..]),
        damage in prop::collection::vec((any::<Index>(), r#"[0-9]{0,3}|["\\\[\]{},:é\x00]"#), 1..4),
    ) {
        let mut file = json.as_bytes().to_vec();
        for (place, text) in damage {
            let at = place.index(file.len());
            file.splice(at..=at, text.bytes());
        }
        match Saved::new("fuzz.json".as_ref(), file).and_then(|saved| saved.report()) {
            Err(error) => prop_assert!(error.message.starts_with("fuzz.json"), "{error}"),
            Ok(report) => prop_assert!(!render(&report, Format::Html, EVERYTHING).is_empty()),
        }
    }

    #[test]
    fn a_report_with_any_figures_is_refused_or_rendered(
        json in prop::sample::select(&FORMAT_1[..]),
        changes in prop::collection::vec((any::<Index>(), any::<Index>()), 1..400),
    ) {
        let mut value: Value = serde_json::from_str(json).unwrap();
        let original = value.clone();
        let mut leaves = leaves(&mut value);
        for (place, choice) in changes {
            let leaf = place.get_mut(&mut leaves);
            **leaf = match leaf {
                Value::String(_) => json!(choice.get(&["", " ", "main", HOSTILE])),
                Value::Number(_) => json!(choice.get(&[0, 1, 0xffff])),
                _ => continue,
            };
        }
        value["format"] = original["format"].clone();
        // Through the model, so that no field of a narrow type gets the whole report refused.
        let Ok(mut report) = serde_json::from_value::<Report>(value) else { return Ok(()) };
        overflow(&mut report);
        for format in Format::ALL {
            prop_assert!(!render(&report, format, EVERYTHING).is_empty() || matches!(format, Format::Folded | Format::Lcov));
        }
    }
}

/// Takes each figure of 0xffff to the top of its type, where sums overflow.
fn overflow(report: &mut Report) {
    let mut wide = vec![&mut report.cycles, &mut report.sleep_cycles, &mut report.mix.mul];
    let mut narrow = Vec::new();
    for function in &mut report.functions {
        wide.extend([&mut function.self_cycles, &mut function.mix.mul]);
        narrow.push(&mut function.address);
    }
    for address in &mut report.addresses {
        wide.extend([&mut address.count, &mut address.cycles]);
        narrow.push(&mut address.address);
    }
    for node in &mut report.call_tree.nodes {
        wide.extend([&mut node.self_cycles, &mut node.total_cycles]);
    }
    wide.extend(report.mnemonics.values_mut().flat_map(|it| [&mut it.count, &mut it.cycles]));
    wide.into_iter().filter(|figure| **figure == 0xffff).for_each(|figure| *figure = u64::MAX);
    narrow.into_iter().filter(|figure| **figure == 0xffff).for_each(|figure| *figure = u32::MAX);
}
