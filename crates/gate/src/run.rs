//! Takes the gate from its files to its report.

use std::collections::HashSet;
use std::path::Path;

use avrprof_report::baseline::{AcceptedCase, Baseline};
use avrprof_report::gate::{GateReport, Verdict};
use avrprof_report::wording::listed;
use avrprof_report::{FORMAT, ReportKind};
use avrprof_run::{Engine, Error};
use rayon::prelude::*;

use crate::baseline::Stored;
use crate::judge::judge;
use crate::measure::{Job, Measured};
use crate::{Case, Config, baseline, images};

/// What a difference from the baseline means. Ceilings and checks hold under each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// Growth past a limit fails.
    Limits,
    /// Any change to a gated figure fails.
    Exact,
    /// The figures become the baseline.
    Update,
}

/// Follows a gate's progress, from any thread.
pub trait Watch: Sync {
    fn case_done(&self);

    /// Whether to stop early.
    fn interrupted(&self) -> bool;
}

/// One run of the gate.
pub struct Gate<'a> {
    pub config: &'a Config,
    /// Picks the cases by name.
    pub filter: Option<&'a str>,
    pub policy: Policy,
    /// The cycles after which one call, or one program's run, is given up.
    pub max_cycles: u64,
    pub engine: Engine,
}

impl Gate<'_> {
    /// The cases that the filter picks.
    pub fn cases(&self) -> Result<Vec<&Case>, Error> {
        self.config.select(self.filter)
    }

    /// Measures and judges the cases. An update in which all of them pass also gives the new
    /// baseline, which the caller is to store.
    pub fn run(&self, watch: &dyn Watch) -> Result<(GateReport, Option<Baseline>), Error> {
        let cases = self.cases()?;
        let mut baseline = self.baseline()?;
        let jobs = self.jobs(&cases)?;
        if self.policy != Policy::Update {
            self.check_current(&baseline, &jobs)?;
        }
        let measure = |job: &Job| {
            let measured = job.measure(watch).map_err(|error| self.config.blame(job.case, error));
            watch.case_done();
            measured
        };
        let measured = first_error(jobs.par_iter().map(measure).collect())?;

        let judged = jobs.iter().zip(&measured).map(|(job, measured)| {
            let entry = baseline.cases.get(&job.case.name).filter(|entry| entry.setup == job.setup);
            judge(self.config, job.case, self.policy, entry.map(|entry| &entry.figures), measured)
        });
        let cases: Vec<_> = judged.collect();
        let passed = !cases
            .iter()
            .any(|case| matches!(case.verdict, Verdict::Failed | Verdict::Interrupted));
        let update = self.policy == Policy::Update;
        if update && passed {
            self.record(&mut baseline, jobs, measured);
        }
        let report = GateReport {
            format: FORMAT,
            kind: Some(ReportKind::Gate),
            config: shown(self.config.path()),
            baseline: self
                .config
                .baseline_path()
                .file_name()
                .unwrap_or_default()
                .display()
                .to_string(),
            passed,
            update,
            warnings: self.leftovers(&baseline),
            cases,
        };
        Ok((report, (update && passed).then_some(baseline)))
    }

    fn baseline(&self) -> Result<Baseline, Error> {
        let updates = self.policy == Policy::Update;
        match baseline::read(&self.config.baseline_path())? {
            Stored::Found(baseline) => Ok(baseline),
            Stored::Missing(_) if updates => Ok(Baseline::default()),
            // Only an update of every case has nothing to keep from it.
            Stored::Damaged(_) if updates && self.filter.is_none() => Ok(Baseline::default()),
            Stored::Missing(error) | Stored::Damaged(error) => Err(error),
        }
    }

    fn jobs<'c>(&self, cases: &[&'c Case]) -> Result<Vec<Job<'c>>, Error> {
        let job = |(&case, image): (&&'c Case, Result<_, _>)| {
            let job = image.and_then(|image| Job::new(self, case, image));
            job.map_err(|error| self.config.blame(case, error))
        };
        first_error(cases.par_iter().zip(images::load(self.config, cases)).map(job).collect())
    }

    fn check_current(&self, baseline: &Baseline, jobs: &[Job]) -> Result<(), Error> {
        let help = "run `avrprof gate --update`, and commit the baseline";
        let mut missing = Vec::new();
        for Job { case, setup, .. } in jobs {
            match baseline.cases.get(&case.name).map(|entry| baseline::staleness(entry, setup)) {
                None => missing.push(&case.name),
                Some(None) => {}
                Some(Some(change)) => {
                    let error = Error::new(format!("it has changed since its baseline: {change}"));
                    return Err(self.config.blame(case, error.help(help)));
                }
            }
        }
        if missing.is_empty() {
            return Ok(());
        }
        let path = self.config.baseline_path();
        let message = format!("{} has no baseline for {}", path.display(), listed(&missing));
        Err(Error::new(message).help(help))
    }

    fn record(&self, baseline: &mut Baseline, jobs: Vec<Job>, measured: Vec<Measured>) {
        if self.filter.is_none() {
            baseline.cases.clear();
        }
        for (Job { case, setup, .. }, measured) in jobs.into_iter().zip(measured) {
            if let Measured::Figures(figures) = measured {
                baseline.cases.insert(case.name.clone(), AcceptedCase { setup, figures });
            }
        }
    }

    fn leftovers(&self, baseline: &Baseline) -> Vec<String> {
        let names: HashSet<_> = self.config.cases.iter().map(|case| &case.name).collect();
        let gone: Vec<_> = baseline.cases.keys().filter(|name| !names.contains(name)).collect();
        let warning =
            format!("the baseline has {}, which the configuration no longer has", listed(&gone));
        Vec::from_iter((!gone.is_empty()).then_some(warning))
    }
}

/// The first error in the order of the cases, whichever thread met one first.
fn first_error<T>(results: Vec<Result<T, Error>>) -> Result<Vec<T>, Error> {
    results.into_iter().collect()
}

/// A report holds no absolute path.
fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let relative = path.strip_prefix(here).ok().or(path.is_relative().then_some(path));
    relative.or(path.file_name().map(Path::new)).unwrap_or(path).display().to_string()
}
