//! Runs one case.

use std::hash::Hash;
use std::ops::ControlFlow;

use avrprof_check::{self as check, Calls, Monitor};
use avrprof_image::Image;
use avrprof_isa::ByteAddress;
use avrprof_report::bound::Bounds;
use avrprof_report::proof::Proof;
use avrprof_report::{Stop, Warning};
use avrprof_run::units::Count;
use avrprof_run::{Conditions, Error, Finished, MachineOptions, Observer, RunOptions, Target};

use crate::case::{Case, Subject};
use crate::measure::{Measured, Measurement, vector_of};
use crate::metrics::Metrics;
use crate::problems::{self, Transcript};
use crate::setup::{self, Setup};

const DEFAULT_RUNS: Count = Count(100);

/// A case whose file, function and arguments have been found to make sense.
pub(crate) struct Job<'a> {
    pub case: &'a Case,
    /// What the baseline's figures must have been measured with.
    pub setup: Setup,
    target: Target,
    work: Work<'a>,
    /// The label that it measures, if the image did not know that a function starts there.
    new_entry: Option<ByteAddress>,
}

enum Work<'a> {
    /// The calls that are `proved` have no default number of runs.
    Call {
        function: &'a str,
        calls: Box<Calls>,
        proved: Option<Box<Calls>>,
    },
    Run {
        conditions: Box<Conditions>,
        input: Vec<u8>,
    },
    Bound {
        needs_cycles: bool,
    },
}

/// A job's work, when it is over.
pub(crate) enum Ran {
    Executed(Box<Executed>),
    Bounded(Box<Bounds>),
}

/// A run or a call.
pub(crate) struct Executed {
    finished: Finished,
    proof: Option<Proof>,
    transcript: Transcript,
}

/// What came of a job.
pub(crate) struct Outcome {
    pub warnings: Vec<Warning>,
    pub result: Result<Measured, Unmeasured>,
}

pub(crate) enum Unmeasured {
    /// The run went wrong, so its figures mean nothing.
    Problems(Vec<String>),
    /// The run went well, but never came to the subject, or lacks a figure that the case gates.
    Absent(Error),
    Interrupted,
}

impl<'a> Job<'a> {
    /// `max_cycles` is the gate's own option.
    pub fn new(
        case: &'a Case,
        image: Image,
        machine: &MachineOptions,
        max_cycles: u64,
    ) -> Result<Self, Error> {
        let target = Target::new(image, machine)?;
        let entry = case.function.as_ref().map(|name| target.image().find(name)).transpose()?;
        let new_entry =
            entry.filter(|&entry| target.image().functions().starting_at(entry).is_none());
        let target = match new_entry {
            Some(entry) => Target::new(target.image().with_entries([entry]), machine)?,
            None => target,
        };
        case.interrupt.as_ref().map(|name| vector_of(&target, name)).transpose()?;
        if let Subject::Bound(_) = case.subject() {
            let limits_cycles = case.limits.as_ref().is_some_and(|limits| limits.cycles.is_some());
            let needs_cycles = case.requirements.cycles
                || case.ceilings(target.frequency()).cycles.is_some()
                || limits_cycles;
            let work = Work::Bound { needs_cycles };
            return Ok(Self {
                case,
                setup: setup::of_bound(case, &target),
                target,
                work,
                new_entry,
            });
        }
        let max_cycles = Some(Count(max_cycles));
        if let Subject::Call(function) = case.subject() {
            let options = check::Options {
                runs: case.call.runs.or(case.call.vectors.is_none().then_some(DEFAULT_RUNS)),
                invocation: case.input.invocation(true),
                max_cycles,
                machine: machine.clone(),
                ..case.call_options()
            };
            let calls = Box::new(Calls::new(&case.args, options.clone())?);
            let proved = case.prove.then(|| {
                Calls::new(&case.args, check::Options { runs: case.call.runs, ..options.clone() })
            });
            let proved = proved.transpose()?.map(Box::new);
            let setup = setup::of_call(case, &target, &calls, &options);
            return Ok(Self {
                case,
                setup,
                target,
                work: Work::Call { function, calls, proved },
                new_entry,
            });
        }
        let mut conditions =
            Conditions::new(&RunOptions { max_cycles, ..case.run.clone() }, &target)?;
        conditions.limits.gives_up_early = case.run.stop_after.is_none();
        let input = case.run.read_input()?;
        let setup = setup::of_run(case, &target, &conditions, input.as_deref());
        let work = Work::Run { conditions: conditions.into(), input: input.unwrap_or_default() };
        Ok(Self { case, setup, target, work, new_entry })
    }

    pub fn ceilings(&self) -> Metrics<Count> {
        self.case.ceilings(self.target.frequency())
    }

    /// Jobs that agree in this make the same run of a program. A direct call shares nothing.
    pub fn shared_run(&self) -> Option<impl Eq + Hash> {
        matches!(self.work, Work::Run { .. }).then(|| (self.case.options(), self.new_entry))
    }

    /// `None` if it was interrupted.
    pub fn run(&self, interrupted: &(dyn Fn() -> bool + Sync)) -> Result<Option<Ran>, Error> {
        if interrupted() {
            return Ok(None);
        }
        let mut listener = Listener { interrupted, transcript: Transcript::default() };
        let mut proof = None;
        let finished = match &self.work {
            Work::Call { function, calls, proved } => {
                let (image, options) = (self.target.image(), &self.case.proving);
                let report = calls.make(image, function, &listener)?.report;
                let proved = proved.as_ref().filter(|_| report.passed());
                proof = proved
                    .map(|it| avrprof_prove::prove(it, image, function, options, &listener))
                    .transpose()?;
                Finished { report, reached: None, at: ByteAddress(0) }
            }
            Work::Run { conditions, input } => {
                conditions.run(&self.target, input.clone(), &mut listener)?
            }
            Work::Bound { needs_cycles } => {
                let bounds = avrprof_bound::bound(
                    &self.target,
                    self.case.function.as_deref(),
                    &self.case.bound,
                )?
                .needing_cycles(*needs_cycles);
                return Ok(Some(Ran::Bounded(bounds.into())));
            }
        };
        let is_whole =
            finished.report.stop != Stop::Interrupted && !(proof.is_some() && interrupted());
        let executed = Executed { finished, proof, transcript: listener.transcript };
        Ok(is_whole.then(|| Ran::Executed(executed.into())))
    }

    /// What the case makes of its run.
    pub fn outcome(&self, ran: Option<&Ran>) -> Outcome {
        let unwarned = |result| Outcome { warnings: Vec::new(), result };
        let Executed { finished, proof, transcript } = match ran {
            Some(Ran::Executed(executed)) => &**executed,
            Some(Ran::Bounded(bounds)) => {
                return unwarned(crate::bound::measured(bounds).map_err(Unmeasured::Problems));
            }
            None => return unwarned(Err(Unmeasured::Interrupted)),
        };
        let (case, target, report) = (self.case, &self.target, &finished.report);
        let stop_after = match &self.work {
            Work::Run { conditions, .. } => conditions.limits.stop_after,
            Work::Call { .. } | Work::Bound { .. } => None,
        };
        let mut problems = problems::of(report, transcript, |kind| case.allows(kind));
        problems.extend(proof.iter().flat_map(problems::of_proof));
        let measurement =
            Measurement { case, target, finished, stop_after, printed_lines: transcript.lines };
        let result = match problems.is_empty() {
            true => measurement.take().map_err(Unmeasured::Absent),
            false => Err(Unmeasured::Problems(problems)),
        };
        Outcome { warnings: problems::warnings(report), result }
    }
}

struct Listener<'a> {
    interrupted: &'a (dyn Fn() -> bool + Sync),
    transcript: Transcript,
}

impl Observer for Listener<'_> {
    fn output(&mut self, bytes: &[u8]) -> ControlFlow<Stop> {
        self.transcript.add(bytes);
        ControlFlow::Continue(())
    }

    fn error_output(&mut self, bytes: &[u8]) {
        self.transcript.add(bytes);
    }

    fn progress(&mut self, _cycles: u64) -> ControlFlow<Stop> {
        match (self.interrupted)() {
            true => ControlFlow::Break(Stop::Interrupted),
            false => ControlFlow::Continue(()),
        }
    }
}

impl Monitor for Listener<'_> {
    fn progress(&self, _done: u64, _runs: u64) -> bool {
        !(self.interrupted)()
    }
}

impl avrprof_prove::Follower for Listener<'_> {
    fn progress(&self, _unit: &'static str, _done: u64, _total: Option<u64>) -> bool {
        !(self.interrupted)()
    }
}
