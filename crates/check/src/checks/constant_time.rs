//! Whether a function's time can depend on its secrets.
//!
//! There are two tests. In inspected runs, taint tracking names each instruction that a secret steers.
//! In all runs, the cycles are compared with those that other secrets take.

use std::collections::{BTreeMap, BTreeSet};

use avrprof_isa::{Flow, WordAddress};
use avrprof_report::wording::{counted, grouped};
use avrprof_report::{Severity, Stop};
use avrprof_sim::{Access, Machine, State};

use crate::argument::Argument;
use crate::case::{Case, CaseId};
use crate::check::{Check, Conclusion, Ended, Finding, Runs};
use crate::layout::Zone;
use crate::plan::Plan;
use crate::secrets::Secrets;
use crate::step::{Reach, Step, callers};
use crate::taint::{Balance, Leak, Sources};

/// Equal cycles are evidence of balance only over at least so many runs with random secrets.
const MIN_RUNS_OF_EVIDENCE: u64 = 32;

pub struct ConstantTime<'a> {
    plan: &'a Plan<'a>,
    first_case: Case,
    secrets: Secrets<'a>,
    /// Whether the run that is being tracked has met a branch that `--allow-branch` accepts.
    has_waived: bool,
    /// Whether any run has declared something public.
    has_published: bool,
    tracked_runs: u64,
    /// The case that is being tracked.
    case: CaseId,
    /// By instruction and by the call that led to it, since each caller needs mending.
    leaks: BTreeMap<(WordAddress, Option<WordAddress>), Site>,
    /// The jump whose target the next step shows.
    jumped_from: Option<(WordAddress, Option<WordAddress>)>,
    /// The buffers that a tracked run has read.
    read: Sources,
}

/// An instruction that a secret has steered.
struct Site {
    /// The worst that it did.
    leak: Leak,
    is_skip: bool,
    is_waived: bool,
    sources: Sources,
    callers: Vec<WordAddress>,
    /// The case in which it did that.
    case: CaseId,
    last_case: CaseId,
    /// Which way it went the first time in each run. Later times say little: a loop's exit is both
    /// taken and not taken in every run, however many iterations the secret asks for.
    ways: BTreeSet<u32>,
}

impl Check for ConstantTime<'_> {
    fn start(&mut self, _: &mut State, case: &Case, is_inspected: bool) {
        if !is_inspected {
            return;
        }
        (self.case, self.jumped_from, self.has_waived) = (case.id, None, false);
        self.secrets.start(case);
    }

    fn step(&mut self, machine: &mut Machine, step: &Step) {
        if let Some(site) = self.jumped_from.take().and_then(|key| self.leaks.get_mut(&key)) {
            site.ways.insert(step.pc.0);
        }
        if let Some(Reach::Data(address, Access::Read)) = step.memory
            && let Zone::Buffer(buffer) = self.plan.layout.zone(address)
        {
            self.read |= 1 << buffer.argument;
        }
        if let Some((leak, sources)) = self.secrets.step(machine, step) {
            self.record(machine, step, leak, sources);
        }
    }

    fn judge(&mut self, ended: &mut Ended) -> Option<Vec<Finding>> {
        let is_tracked = ended.is_inspected && self.secrets.are_present;
        self.tracked_runs += u64::from(is_tracked && ended.run.stop != Stop::Interrupted);
        self.has_published |= ended.run.published != 0;
        // Only a tracked run shows whether an accepted branch may be what changed its time.
        let may_vary = if ended.is_inspected {
            self.has_waived
        } else {
            !self.plan.options.allow_branch.is_empty()
        };
        if !ended.has_returned() {
            return None;
        }
        let uneven = if may_vary { None } else { self.compare_with_first_secrets(ended) };
        (is_tracked || uneven.is_some()).then(|| Vec::from_iter(uneven))
    }

    fn why_unjudged(&self) -> &'static str {
        if self.plan.arguments.iter().any(Argument::is_secret) {
            "no run got far enough"
        } else {
            "no run had a secret"
        }
    }

    fn conclude(&self, runs: &Runs) -> Conclusion {
        let spread = match (runs.min_cycles, runs.max_cycles) {
            (fastest, slowest) if fastest != slowest => {
                let cause = match self.leaks.values().any(|site| site.is_waived) {
                    _ if runs.have_failed => "",
                    true => " with public inputs and the accepted branches",
                    false if self.has_published => {
                        " with public inputs and what is declared public"
                    }
                    false => " with public inputs",
                };
                format!("cycles range from {fastest} to {slowest}{cause}")
            }
            _ if !self.has_random(Sources::MAX) => "the secrets were the same in every run".into(),
            _ => "the cycles never differed".to_owned(),
        };
        Conclusion {
            summary: format!("secrets tracked in {}; {spread}", counted(self.tracked_runs, "run")),
            findings: self
                .leaks
                .iter()
                .map(|(&(at, _), site)| self.describe(at, site, runs))
                .collect(),
            warnings: self.plan.unread_secrets(self.read).collect(),
        }
    }

    fn compares_runs(&self) -> bool {
        true
    }
}

impl<'a> ConstantTime<'a> {
    pub fn new(plan: &'a Plan<'a>) -> Result<Self, &'static str> {
        let secrets = Secrets::new(plan)?;
        Ok(Self {
            plan,
            first_case: Case::first(plan),
            secrets,
            has_waived: false,
            has_published: false,
            tracked_runs: 0,
            case: CaseId::default(),
            leaks: BTreeMap::new(),
            jumped_from: None,
            read: 0,
        })
    }

    fn record(&mut self, machine: &mut Machine, step: &Step, leak: Leak, sources: Sources) {
        let (key, case) = ((step.pc, machine.profiler.calls.stack().backtrace().next()), self.case);
        let site = self.leaks.entry(key).or_insert_with(|| {
            let (callers, ways) = (callers(machine), BTreeSet::new());
            let is_skip = step.instruction.flow() == Flow::Skip;
            let is_waived = self.plan.is_waived(step.pc);
            Site { leak, is_skip, is_waived, sources, callers, case, last_case: case, ways }
        });
        site.sources |= sources;
        site.is_waived &= matches!(leak, Leak::Branch { .. } | Leak::Jump);
        self.has_waived |= site.is_waived;
        if leak.is_worse_than(site.leak) {
            (site.leak, site.case) = (leak, case);
        }
        if std::mem::replace(&mut site.last_case, case) != case || site.ways.is_empty() {
            match (leak, step.memory) {
                (Leak::Branch { taken, .. }, _) => _ = site.ways.insert(taken.into()),
                (_, Some(Reach::Data(address, _))) => _ = site.ways.insert(address as u32),
                _ => self.jumped_from = Some(key),
            }
        }
    }

    /// Public inputs may change the cycles, so a run is compared with one that shares them.
    fn compare_with_first_secrets(&self, ended: &mut Ended) -> Option<Finding> {
        let cycles = ended.run.cycles;
        ended.first_cycles.filter(|&first| first != cycles)?;
        let twin = ended.case.with_secrets_of(&self.first_case, self.plan)?;
        let twin = (twin != *ended.case).then_some(twin)?;
        let (other, _) = ended.spare.call(self.plan.entry, &twin, ended.limit, |_| {});
        // What a function declares public may change its time as any public input may.
        let is_comparable = other.stop == Stop::Returned && other.published == ended.run.published;
        (is_comparable && other.cycles != cycles).then(|| {
            let (run, other) = (ended.case.id.run + 1, other.cycles);
            let message = format!(
                "run {run} takes {cycles} cycles, and {other} with the first run's secrets"
            );
            Finding::new(Severity::Error, "uneven-cycles", message)
        })
    }

    fn has_random(&self, sources: Sources) -> bool {
        let mut arguments = self.plan.arguments.iter().enumerate();
        arguments.any(|(at, it)| sources >> at & 1 == 1 && it.is_secret() && it.is_random())
    }

    fn describe(&self, at: WordAddress, site: &Site, runs: &Runs) -> Finding {
        // An unbalanced branch may be made up for by a later one, which only the runs can show.
        let is_even_in_runs = !runs.have_failed
            && (runs.min_cycles == runs.max_cycles
                || !self.has_published && self.plan.options.allow_branch.is_empty())
            && runs.count >= MIN_RUNS_OF_EVIDENCE
            && self.has_random(site.sources)
            && site.ways.len() > 1;
        let (balanced, remark) = match site.leak {
            Leak::Branch { balance: Balance::Balanced, .. } => (Some(true), "is balanced".into()),
            Leak::Address => (None, String::new()),
            // Runs that stay in one region say nothing of the secrets that leave it.
            Leak::Region => (Some(false), "is not balanced".into()),
            _ if is_even_in_runs => (Some(true), "never changed the cycles of a run".into()),
            Leak::Branch { balance: Balance::Unbalanced { fastest, slowest }, .. } => {
                let (fastest, slowest) = (grouped(fastest), grouped(slowest));
                (Some(false), format!("is not balanced ({fastest} against {slowest} cycles)"))
            }
            Leak::Branch { balance: Balance::Loop, .. } => {
                (Some(false), "is not balanced (it decides how long a loop runs)".into())
            }
            _ => (None, "is not known to be balanced".into()),
        };
        let instruction = self.plan.quote(at);
        let (kind, deed) = match site.leak {
            Leak::Branch { .. } if site.is_skip => ("secret-branch", "skips on a secret from"),
            Leak::Branch { .. } => ("secret-branch", "branches on a secret from"),
            Leak::Jump => ("secret-jump", "goes to a secret address from"),
            Leak::OuterAddress => {
                ("secret-outer-address", "uses a secret address outside internal RAM, from")
            }
            Leak::Region => (
                "secret-region",
                "loads from an address that may lie in a slower or a faster memory, by a secret from",
            ),
            Leak::Address => ("secret-address", "uses a secret address from"),
        };
        let sources = self.secrets.names(site.sources).join(" and ");
        let (severity, message) = match site.leak {
            Leak::Address => (Severity::Note, format!("{instruction} {deed} {sources}")),
            _ if site.is_waived => (
                Severity::Note,
                format!("{instruction} {deed} {sources}, which `--allow-branch` accepts"),
            ),
            _ => {
                let is_accepted = self.plan.options.allow_balanced && balanced == Some(true);
                let severity = if is_accepted { Severity::Warning } else { Severity::Error };
                (severity, format!("{instruction}, which {remark}, {deed} {sources}"))
            }
        };
        let finding =
            Finding::new(severity, kind, message).at(at).called_from(site.callers.clone());
        Finding { balanced, case: site.case, ..finding }
    }
}
