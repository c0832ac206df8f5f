//! The gate's report in the formats that CI services read.

use std::collections::BTreeMap;
use std::fmt::Write;

use avrprof_report::gate::{CaseReport, GateReport, Measure, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use serde::Serialize;

use super::{headline, reasons};
use crate::escape;

/// All that there is to say about a case, one line at a time.
fn account(case: &CaseReport) -> Vec<String> {
    let changes = case.changes.iter().flat_map(reasons::of_changes);
    let reasons = reasons::of_failure(case);
    let lines = reasons.iter().flat_map(|reason| reason.lines().map(str::to_owned)).chain(changes);
    lines.map(|line| escape::visible(&line).into_owned()).collect()
}

/// GitHub's workflow commands, each at the line of its case.
pub(super) fn annotations(report: &GateReport) -> String {
    let data = |text: &str| escape::visible(text).replace('%', "%25");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let file = property(&report.config);
    let mut out = String::new();
    for case in &report.cases {
        let (level, lead) = match case.verdict {
            Verdict::Failed => ("error", "failed the gate"),
            Verdict::Improved if !report.update => {
                ("notice", "improved, so its baseline can be tightened")
            }
            Verdict::Grew if !report.update => ("notice", "grew within its limits"),
            _ => continue,
        };
        let lines = [format!("{} {lead}", case.name)].into_iter().chain(account(case));
        let message = lines.map(|line| data(&line)).collect::<Vec<_>>().join("%0A");
        let title = property(&format!("avrprof: {}", case.name));
        _ = writeln!(out, "::{level} file={file},line={},title={title}::{message}", case.line);
    }
    for warning in &report.warnings {
        _ = writeln!(out, "::warning file={file},title=avrprof::{}", data(warning));
    }
    if out.is_empty() {
        _ = writeln!(out, "::notice title=avrprof::{}", data(&headline(report)));
    }
    out
}

pub(super) fn junit(report: &GateReport) -> String {
    let mut suite = TestSuite::new(escape::visible(&report.config).as_ref());
    for case in &report.cases {
        let account = account(case);
        let mut status = match case.verdict {
            Verdict::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            Verdict::Interrupted => TestCaseStatus::skipped(),
            _ => TestCaseStatus::success(),
        };
        status
            .set_message(account.first().cloned().unwrap_or_default())
            .set_description(account.join("\n"));
        let mut test = TestCase::new(escape::visible(&case.name).as_ref(), status);
        test.set_classname("avrprof");
        for measure in &case.measures {
            test.add_property((measure.name.clone(), measure.value.to_string()));
        }
        suite.add_test_case(test);
    }
    let mut junit = quick_junit::Report::new("avrprof gate");
    junit.add_test_suite(suite).to_string().expect("a string takes any text")
}

/// Bencher Metric Format: each case's measures, by their slugs.
pub(super) fn bencher(report: &GateReport) -> String {
    #[derive(Serialize)]
    struct Metric {
        value: u64,
    }

    let metric = |measure: &Measure| {
        (measure.name.replace(['_', '.'], "-"), Metric { value: measure.value })
    };
    let measured = report.cases.iter().filter(|case| !case.measures.is_empty());
    let cases = measured.map(|case| (&case.name, case.measures.iter().map(metric).collect()));
    crate::json(&cases.collect::<BTreeMap<_, BTreeMap<_, _>>>())
}

/// The `customSmallerIsBetter` input of github-action-benchmark.
pub(super) fn benchmark_action(report: &GateReport) -> String {
    #[derive(Serialize)]
    struct Benchmark {
        name: String,
        unit: &'static str,
        value: u64,
    }

    let benchmark = |case: &CaseReport, measure: &Measure| {
        let (name, unit) = match measure.name.as_str() {
            "cycles" => (case.name.clone(), "cycles"),
            name if name.ends_with("bytes") => (format!("{} {name}", case.name), "bytes"),
            name => (format!("{} {name}", case.name), "instructions"),
        };
        Benchmark { name, unit, value: measure.value }
    };
    let all =
        report.cases.iter().flat_map(|case| case.measures.iter().map(|one| benchmark(case, one)));
    crate::json(&all.collect::<Vec<_>>())
}
