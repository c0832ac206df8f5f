//! Makes one run for each record of a file of vectors.
//!
//! Records differ in their lengths, and so in their layout. All run at full speed on one machine,
//! which keeps its compiled code. Those that show something new are then called in their own right,
//! which inspects them, and the report is that of one of those calls.

use std::collections::{BTreeMap, BTreeSet};

use avrprof_report::wording::counted;
use avrprof_report::{Report, Stop};
use avrprof_run::Error;

use crate::callee::Callee;
use crate::case::{Case, CaseId};
use crate::coverage::Coverage;
use crate::monitor::Monitor;
use crate::options::{CheckName, Options};
use crate::plan::Plan;
use crate::request::Request;
use crate::runner::Limit;
use crate::selection::{Candidate, Sample};
use crate::series::{Filled, Series};
use crate::vectors::Record;
use crate::verdict::{self, Called};
use crate::worker::{Failure, Worker};
use crate::{campaign, repeat, return_type, startup};

/// What the runs at full speed came to. Records are given by their index.
#[derive(Default)]
struct Survey {
    /// How many runs took each number of cycles.
    cycles: BTreeMap<u64, u64>,
    failures: u64,
    selected: BTreeSet<usize>,
    is_interrupted: bool,
}

pub fn run(series: &Series, callee: &Callee, monitor: &dyn Monitor) -> Result<Called, Error> {
    let survey = survey(series, callee, monitor)?;
    let (mut reported, mut inspected) = (None, 0);
    for record in survey.selected.iter().map(|&index| &series.records[index]) {
        let mut called = series.call(callee, Some(record), monitor)?;
        name_record(&mut called.report, record, series, callee);
        inspected += 1;
        let passed = called.report.passed();
        reported = Some(called.or_earlier(reported));
        if !passed {
            break;
        }
    }
    let mut called = reported.expect("the first record is selected");
    let report = &mut called.report;
    if survey.is_interrupted {
        report.stop = Stop::Interrupted;
    }
    if let (Some(call), Some((&fastest, _)), Some((&slowest, _))) =
        (&mut report.call, survey.cycles.first_key_value(), survey.cycles.last_key_value())
    {
        (call.runs, call.min_cycles, call.max_cycles) =
            (survey.cycles.values().sum(), fastest, slowest);
        call.spread = verdict::spread(&survey.cycles, fastest, slowest);
        call.failure
            .iter_mut()
            .for_each(|it| it.failing_records = Some(survey.failures).filter(|&count| count > 0));
    }
    let records = counted(inspected, "record");
    for check in report.checks.iter_mut().flatten() {
        match check.name.parse() {
            Ok(CheckName::ConstantTime) => check.summary = format!("secrets tracked in {records}"),
            Ok(CheckName::Wiped | CheckName::Interrupts) => {
                check.summary = check.summary.replace("1 run", &records)
            }
            _ => {}
        }
    }
    Ok(called)
}

fn name_record(report: &mut Report, record: &Record, series: &Series, callee: &Callee) {
    let call = report.call.get_or_insert_default();
    call.record = Some(format!("record {} ({})", record.number, record.label));
    if let Some(failure) = &mut call.failure {
        let options = Options { record: vec![record.number.to_string()], ..series.options.clone() };
        (failure.run, failure.command) =
            (record.number as u64, repeat::spell(callee, &series.words, &options));
    }
}

fn survey(series: &Series, callee: &Callee, monitor: &dyn Monitor) -> Result<Survey, Error> {
    let mut survey = Survey { selected: [0].into(), ..Survey::default() };
    let Filled { arguments, options } = series.fill(series.records.first())?;
    let first = Request::new(callee, &arguments, &options)
        .map_err(|it| series.blame(series.records.first(), it))?;
    let mut started = callee.target.machine();
    // The call of the first record reports start-up code that fails.
    if startup::run(&first, &mut started, monitor).is_err() {
        return Ok(survey);
    }
    let first = Plan::new(&first, &started)?;
    let returns = return_type::settle(&first, &|| monitor.progress(0, 1));
    let (mut machine, mut coverage, mut selector) = (first.machine(), Coverage::default(), None);
    let (mut slowest, mut deepest) = ((0, 0), (0, 0));
    for (index, record) in series.records.iter().enumerate() {
        let blame = |error| series.blame(Some(record), error);
        let Filled { arguments, options } = series.fill(Some(record))?;
        let request = Request::new(callee, &arguments, &options).map_err(blame)?;
        let mut plan = Plan::new(&request, &started).map_err(blame)?;
        plan.returns = returns;
        let go_on = || monitor.progress(index as u64, series.records.len() as u64);
        let mut worker = Worker::new(&plan, machine);
        let outcome = worker
            .run(&Case::first(&plan), Limit { cycles: plan.options.max_cycles(), go_on: &go_on });
        callee.oracle_failure().map_or(Ok(()), |error| Err(blame(error)))?;
        survey.is_interrupted = outcome.was_interrupted() || !go_on();
        if survey.is_interrupted {
            break;
        }
        let selector =
            selector.get_or_insert_with(|| campaign::selector(&worker, outcome.run.work()));
        machine = worker.runner.machine;

        let sample = Sample::new(CaseId { run: index as u64, is_solved: false }, &outcome);
        let failures: BTreeSet<_> = outcome.failures().collect();
        let has_returned = !failures.contains(&Failure::NoReturn);
        survey.failures += u64::from(!failures.is_empty());
        *survey.cycles.entry(sample.cycles).or_default() += 1;
        for (most, figure) in
            [(&mut slowest, sample.cycles), (&mut deepest, machine.deepest_stack_bytes().into())]
        {
            if figure > most.0 {
                *most = (figure, index);
            }
        }
        let edges = coverage.news(&mut machine);
        if selector.admits(&mut Candidate { sample, findings: outcome.findings, failures, edges }) {
            survey.selected.insert(index);
        }
        // Each later record might take as long to give up on.
        if !has_returned {
            break;
        }
    }
    survey.selected.extend([slowest.1, deepest.1]);
    Ok(survey)
}
