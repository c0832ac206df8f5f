//! Takes the gate from its files to its report.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use avrprof_report::baseline::{AcceptedCase, Baseline};
use avrprof_report::gate::{CaseReport, GateReport, Verdict};
use avrprof_report::wording::listed;
use avrprof_report::{FORMAT, ReportKind};
use avrprof_run::engine::{Engine, JitOptions};
use avrprof_run::{Error, MachineOptions};
use rayon::prelude::*;

use crate::baseline::{self, Stored};
use crate::case::Case;
use crate::config::{self, Config};
use crate::images;
use crate::job::{Job, Outcome, Unmeasured};
use crate::judge::{Judge, Policy};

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
    /// Overrides that of each case.
    pub engine: Option<Engine>,
    pub jit: &'a JitOptions,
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
        let outcomes = self.outcomes(&jobs, watch)?;

        let judged = jobs.iter().zip(&outcomes).map(|(job, outcome)| {
            let (Job { case, setup, .. }, ceilings) = (job, job.ceilings());
            let baseline = baseline.cases.get(&case.name).filter(|old| old.setup == *setup);
            Judge { case, policy: self.policy, limits: &self.config.limits, ceilings, baseline }
                .judge(outcome)
        });
        let cases: Vec<_> = judged.collect();
        let (update, exact) = (self.policy == Policy::Update, self.policy == Policy::Exact);
        let mut removed = self.leftovers(&baseline);
        removed.retain(|name| !update && config::matches(self.filter.unwrap_or_default(), name));
        let passed = (!exact || removed.is_empty())
            && !cases
                .iter()
                .any(|case| matches!(case.verdict, Verdict::Failed | Verdict::Interrupted));
        if update && passed {
            self.record(&mut baseline, jobs, outcomes, &cases);
        }
        let (config, baseline_path) = (shown(self.config.path()), self.config.baseline_path());
        let report = GateReport {
            format: FORMAT,
            kind: Some(ReportKind::Gate),
            config_in_repository: in_repository(self.config.path()).filter(|path| *path != config),
            baseline: baseline_path.file_name().unwrap_or_default().display().to_string(),
            warnings: self.warnings(&baseline),
            config,
            passed,
            update,
            exact,
            cases,
            removed,
        };
        Ok((report, (update && passed).then_some(baseline)))
    }

    /// The outcome of each job. A program is run once for all the cases that measure that run.
    fn outcomes(&self, jobs: &[Job], watch: &dyn Watch) -> Result<Vec<Outcome>, Error> {
        let mut groups = HashMap::<_, Vec<usize>>::new();
        for (index, job) in jobs.iter().enumerate() {
            groups.entry(job.shared_run().ok_or(index)).or_default().push(index);
        }
        let mut groups = Vec::from_iter(groups.into_values());
        groups.sort();
        let run = |group: Vec<usize>| {
            let ran = jobs[group[0]].run(&|| watch.interrupted());
            let outcome = |index: usize| {
                let job = &jobs[index];
                let outcome = ran
                    .as_ref()
                    .map_err(Error::clone)
                    .and_then(|ran| self.accept(job.outcome(ran.as_ref())));
                watch.case_done();
                (index, outcome.map_err(|error| self.config.blame(job.case, error)))
            };
            Vec::from_iter(group.into_iter().map(outcome))
        };
        let outcomes: BTreeMap<_, _> = groups.into_par_iter().flat_map_iter(run).collect();
        outcomes.into_values().collect()
    }

    /// A subject that never runs is a mistake in the case, unless it is known to have run before.
    fn accept(&self, outcome: Outcome) -> Result<Outcome, Error> {
        match outcome.result {
            Err(Unmeasured::Absent(error)) if self.policy == Policy::Update => Err(error),
            _ => Ok(outcome),
        }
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
            let job = image.and_then(|image| {
                let engine = self.engine.or(case.machine.engine);
                let machine =
                    MachineOptions { engine, jit: self.jit.clone(), ..case.machine.clone() };
                Job::new(case, image, &machine, self.max_cycles)
            });
            job.map_err(|error| self.config.blame(case, error))
        };
        first_error(cases.par_iter().zip(images::load(cases)).map(job).collect())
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

    fn record(
        &self,
        baseline: &mut Baseline,
        jobs: Vec<Job>,
        outcomes: Vec<Outcome>,
        judged: &[CaseReport],
    ) {
        if self.filter.is_none() {
            baseline.cases.clear();
        }
        for ((Job { case, setup, .. }, Outcome { warnings, result }), judged) in
            jobs.into_iter().zip(outcomes).zip(judged)
        {
            let Ok(mut measured) = result else { continue };
            measured.optional.retain(|(name, _)| {
                judged.measures.iter().any(|it| it.name == *name && it.floor.is_none())
            });
            let accepted = AcceptedCase {
                setup,
                ending: Some(measured.ending),
                warnings: Some(warnings.iter().map(|warning| warning.kind).collect()),
                calls: measured.calls,
                printed_lines: measured.printed_lines.filter(|&lines| lines > 0),
                optional: measured.optional.into_iter().collect(),
                figures: measured.figures,
            };
            baseline.cases.insert(case.name.clone(), accepted);
        }
    }

    /// The cases of `baseline` that the configuration no longer has.
    fn leftovers(&self, baseline: &Baseline) -> Vec<String> {
        let names: HashSet<_> = self.config.cases.iter().map(|case| &case.name).collect();
        baseline.cases.keys().filter(|name| !names.contains(name)).cloned().collect()
    }

    fn warnings(&self, baseline: &Baseline) -> Vec<String> {
        let (gone, idle) = (self.leftovers(baseline), &self.config.idle_defaults);
        let of_gone = (!gone.is_empty()).then(|| {
            format!("the baseline has {}, which the configuration no longer has", listed(&gone))
        });
        let of_idle =
            (!idle.is_empty()).then(|| format!("no case can use {} of `[defaults]`", listed(idle)));
        of_gone.into_iter().chain(of_idle).collect()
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

/// `path` from the root of the Git repository that it lies in, or else from GitHub's workspace.
fn in_repository(path: &Path) -> Option<String> {
    let folder = Path::new(".").join(path).parent()?.canonicalize().ok()?;
    let workspace = || Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok();
    let repository = folder.ancestors().find(|folder| folder.join(".git").exists());
    let root = repository.map(Path::to_owned).or_else(workspace)?;
    let parts = folder.strip_prefix(root).ok()?.iter().chain(path.file_name());
    Some(parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/"))
}
