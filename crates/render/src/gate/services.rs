//! The gate's report in the formats that CI services read.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use avrprof_report::gate::{CaseReport, GateReport, Measure, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use super::reasons::{self, headline, is_absent};
use crate::escape;

/// All that there is to say about a case, one line at a time.
fn account(case: &CaseReport) -> Vec<String> {
    let changes = case.changes.iter().flat_map(reasons::of_changes);
    let reasons = reasons::of_failure(case);
    let lines = reasons.iter().flat_map(|reason| reason.lines().map(str::to_owned)).chain(changes);
    lines.map(|line| escape::visible(&line).into_owned()).collect()
}

/// How bad a case is, for sorting: one that went wrong, and then by the share that a figure grew.
fn gravity(case: &CaseReport) -> (bool, u128) {
    let telling = case.measures.iter().filter(|it| case.verdict != Verdict::Failed || !it.passed);
    let millionths = telling.map(|measure| {
        let ceiling = measure.ceiling.filter(|_| reasons::is_over_ceiling(measure));
        let allowed = [measure.baseline, ceiling].into_iter().flatten().min();
        let growth = allowed.map_or(0, |allowed| measure.value.saturating_sub(allowed));
        u128::from(growth) * 1_000_000 / u128::from(allowed.unwrap_or(0).max(1))
    });
    (!case.problems.is_empty(), millionths.max().unwrap_or(0))
}

/// GitHub's workflow commands, each at the line of its case. GitHub shows only the first ten of each
/// level, so the worst come first.
pub(super) fn annotations(report: &GateReport) -> String {
    let data = |text: &str| escape::visible(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = property(report.config_in_repository.as_ref().unwrap_or(&report.config));
    let mut out = String::new();
    let mut cases = Vec::from_iter(&report.cases);
    cases.sort_by_cached_key(|case| Reverse((case.verdict == Verdict::Failed, gravity(case))));
    let mut annotate = |level: &str, case: &CaseReport, lines: Vec<String>| {
        let message = lines.iter().map(|line| data(line)).collect::<Vec<_>>().join("%0A");
        let title = property(&format!("avrprof: {}", case.name));
        _ = writeln!(out, "::{level} file={file},line={},title={title}::{message}", case.line);
    };
    for &case in &cases {
        let (level, lead) = match case.verdict {
            Verdict::Failed => ("error", "failed the gate"),
            Verdict::Improved if !report.update => {
                ("notice", "improved, so its baseline can be tightened")
            }
            Verdict::Grew if !report.update => ("notice", "grew within its limits"),
            _ => continue,
        };
        annotate(level, case, [vec![format!("{} {lead}", case.name)], account(case)].concat());
    }
    for case in cases {
        for (level, lines) in [("warning", warnings(case)), ("notice", case.notes.clone())] {
            if !lines.is_empty() {
                annotate(level, case, lines);
            }
        }
    }
    for name in report.removed.iter().filter(|_| report.exact) {
        _ = writeln!(out, "::error file={file},title=avrprof::{}", data(&removal(name)));
    }
    for warning in &report.warnings {
        _ = writeln!(out, "::warning file={file},title=avrprof::{}", data(warning));
    }
    if out.is_empty() {
        _ = writeln!(out, "::notice title=avrprof::{}", data(&headline(report)));
    }
    out
}

fn warnings(case: &CaseReport) -> Vec<String> {
    reasons::other_warnings(case).map(|warning| escape::visible(&warning).into_owned()).collect()
}

fn removal(name: &str) -> String {
    format!("{} is in the baseline, and no longer in the configuration", escape::visible(name))
}

pub(super) fn junit(report: &GateReport) -> String {
    let mut suite = TestSuite::new(escape::visible(&report.config).as_ref());
    let failure = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    let test = |name: &str, mut status: TestCaseStatus, account: &[String]| {
        let message = account.first().cloned().unwrap_or_default();
        status.set_message(message).set_description(account.join("\n"));
        let mut test = TestCase::new(escape::visible(name).as_ref(), status);
        test.set_classname("avrprof");
        test
    };
    for case in &report.cases {
        let status = match case.verdict {
            Verdict::Failed => failure(),
            Verdict::Interrupted => TestCaseStatus::skipped(),
            _ => TestCaseStatus::success(),
        };
        let mut test = test(&case.name, status, &account(case));
        for measure in &case.measures {
            test.add_property((measure.name.clone(), measure.value.to_string()));
        }
        let warnings = warnings(case).into_iter().map(|warning| format!("warning: {warning}\n"));
        let notes = case.notes.iter().map(|note| format!("note: {}\n", escape::visible(note)));
        let remarks: String = warnings.chain(notes).collect();
        if !remarks.is_empty() {
            test.set_system_out(remarks);
        }
        suite.add_test_case(test);
    }
    for name in &report.removed {
        let status = if report.exact { failure() } else { TestCaseStatus::skipped() };
        suite.add_test_case(test(name, status, &[removal(name)]));
    }
    let mut junit = quick_junit::Report::new("avrprof gate");
    junit.add_test_suite(suite).to_string().expect("a string takes any text")
}

/// The measures that a service should plot.
fn series(case: &CaseReport) -> impl Iterator<Item = &Measure> {
    case.measures.iter().filter(|measure| !is_absent(measure))
}

/// Bencher Metric Format: each case's measures, by their slugs. It has no room for text, so
/// warnings are a measure too.
pub(super) fn bencher(report: &GateReport) -> String {
    #[derive(Serialize)]
    struct Metric {
        value: u64,
    }

    let metrics = |case: &CaseReport| {
        let measures = series(case).map(|it| (it.name.replace(['_', '.'], "-"), it.value));
        let warnings = Some(("warnings".into(), case.warnings.len() as u64)).filter(|it| it.1 > 0);
        measures.chain(warnings).map(|(slug, value)| (slug, Metric { value })).collect()
    };
    let measured = report.cases.iter().filter(|case| !case.measures.is_empty());
    let cases = measured.map(|case| (&case.name, metrics(case)));
    crate::json(&cases.collect::<BTreeMap<_, BTreeMap<_, _>>>())
}

/// The `customSmallerIsBetter` input of github-action-benchmark. Figures that have floors are no such.
pub(super) fn benchmark_action(report: &GateReport) -> String {
    #[derive(Serialize)]
    struct Benchmark {
        name: String,
        unit: &'static str,
        value: u64,
        /// Shown beside the point.
        #[serde(skip_serializing_if = "String::is_empty")]
        extra: String,
    }

    let benchmark = |case: &CaseReport, measure: &Measure| {
        let (name, unit) = match measure.name.as_str() {
            "cycles" => (case.name.clone(), "cycles"),
            name @ ("latency" | "interrupts_off" | "awake_cycles") => {
                (format!("{} {name}", case.name), "cycles")
            }
            name @ "missed" => (format!("{} {name}", case.name), "events"),
            name if name.ends_with("bytes") => (format!("{} {name}", case.name), "bytes"),
            name => (format!("{} {name}", case.name), "instructions"),
        };
        let remarks: Vec<_> = case.warnings.iter().map(ToString::to_string).collect();
        Benchmark { name, unit, value: measure.value, extra: remarks.join("\n") }
    };
    let all = report.cases.iter().flat_map(|case| {
        series(case).filter(|one| one.floor.is_none()).map(|one| benchmark(case, one))
    });
    crate::json(&all.collect::<Vec<_>>())
}
