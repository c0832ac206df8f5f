//! Runs one case, and takes its figures.

use std::ops::ControlFlow;
use std::path::Path;

use avrprof_check::{self as check, Argument, Monitor};
use avrprof_image::Image;
use avrprof_isa::ByteAddress;
use avrprof_report::figures::Figures;
use avrprof_report::wording::listed;
use avrprof_report::{Stop, Warning};
use avrprof_run::units::Count;
use avrprof_run::{
    Conditions, Error, Finished, MachineOptions, Observer, Reached, RunOptions, Target,
};

use crate::case::{Case, Subject};
use crate::problems::{self, Transcript};
use crate::setup::{self, Setup};
use crate::{function, program};

const DEFAULT_RUNS: Count = Count(100);

/// A case whose file, function and arguments have been found to make sense.
pub(crate) struct Job<'a> {
    pub case: &'a Case,
    /// What the baseline's figures must have been measured with.
    pub setup: Setup,
    target: Target,
    work: Work<'a>,
}

enum Work<'a> {
    Call { function: &'a str, arguments: Vec<Argument>, options: Box<check::Options> },
    Run { conditions: Box<Conditions>, input: Vec<u8> },
}

/// What came of a job.
pub(crate) struct Outcome {
    pub warnings: Vec<Warning>,
    pub result: Result<Measured, Unmeasured>,
}

#[derive(Clone, Default)]
pub(crate) struct Measured {
    pub figures: Figures,
    /// As the baseline records it.
    pub ending: String,
    /// For a function or a region within a program, its calls or its passes.
    pub calls: Option<u64>,
    /// For a program that halted or slept, the lines that it had printed.
    pub printed_lines: Option<u64>,
    /// If `stop_after` ended what was measured, the cycles are only the time until then, which is
    /// this or a few more.
    pub cycles_to_limit: Option<u64>,
}

pub(crate) enum Unmeasured {
    /// The run went wrong, so its figures mean nothing.
    Problems(Vec<String>),
    /// The run went well, but never came to the function or the region.
    NeverRan(Error),
    Interrupted,
}

impl<'a> Job<'a> {
    /// Paths in arguments start from `folder`. `max_cycles` is the gate's own option.
    pub fn new(
        case: &'a Case,
        image: Image,
        machine: &MachineOptions,
        folder: &Path,
        max_cycles: u64,
    ) -> Result<Self, Error> {
        let entry = case.function.as_ref().map(|name| image.find(name)).transpose()?;
        let target = Target::new(image.with_entries(entry), machine)?;
        let max_cycles = Some(Count(max_cycles));
        if let Subject::Call(function) = case.subject() {
            let arguments = case.args.iter().map(|text| Argument::parse(text, folder));
            let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
            let options = Box::new(check::Options {
                runs: case.call.runs.or(Some(DEFAULT_RUNS)),
                invocation: case.input.invocation(true),
                max_cycles,
                machine: machine.clone(),
                ..case.call.clone()
            });
            options.validate()?;
            let setup = setup::of_call(case, &target, &arguments, &options);
            return Ok(Self {
                case,
                setup,
                target,
                work: Work::Call { function, arguments, options },
            });
        }
        let mut conditions =
            Conditions::new(&RunOptions { max_cycles, ..case.run.clone() }, &target)?;
        conditions.limits.gives_up_early = case.run.stop_after.is_none();
        let input = case.run.read_input()?;
        let setup = setup::of_run(case, &target, &conditions.limits, input.as_deref());
        let work = Work::Run { conditions: conditions.into(), input: input.unwrap_or_default() };
        Ok(Self { case, setup, target, work })
    }

    pub fn run(&self, interrupted: &(dyn Fn() -> bool + Sync)) -> Result<Outcome, Error> {
        let cut_short = Outcome { warnings: Vec::new(), result: Err(Unmeasured::Interrupted) };
        if interrupted() {
            return Ok(cut_short);
        }
        let mut listener = Listener { interrupted, transcript: Transcript::default() };
        let finished = match &self.work {
            Work::Call { function, arguments, options } => {
                let report =
                    check::call(self.target.image(), function, arguments, options, &listener)?;
                Finished { report, reached: None, at: ByteAddress(0) }
            }
            Work::Run { conditions, input } => {
                conditions.run(&self.target, input.clone(), &mut listener)
            }
        };
        let report = &finished.report;
        if report.stop == Stop::Interrupted {
            return Ok(cut_short);
        }
        let problems = problems::of(report, &listener.transcript, |kind| self.case.allows(kind));
        let result = match problems.is_empty() {
            true => self.measure(&finished, &listener.transcript)?.map_err(Unmeasured::NeverRan),
            false => Err(Unmeasured::Problems(problems)),
        };
        Ok(Outcome { warnings: problems::warnings(report), result })
    }

    /// The inner error says that the subject never ran.
    fn measure(
        &self,
        finished: &Finished,
        transcript: &Transcript,
    ) -> Result<Result<Measured, Error>, Error> {
        let (report, target, image) = (&finished.report, &self.target, self.target.image());
        let mut ending = self.ending(finished);
        // Whether the subject was under way from its start to the end of the run.
        let mut lasts_to_the_end = false;
        let (figures, calls) = match self.case.subject() {
            Subject::Program => {
                lasts_to_the_end = true;
                (program::figures(report, image), None)
            }
            Subject::Call(name) => {
                (function::called(target, report, image.find(name)?, self.case.body), None)
            }
            Subject::Within(name) => {
                let entry = image.find(name)?;
                let found =
                    report.functions.iter().find(|it| it.address == entry.0 && it.calls > 0);
                let Some(found) = found else {
                    let help =
                        "it may have been inlined; without `mode`, the gate calls it directly";
                    return Ok(Err(
                        Error::new(format!("the program never called `{name}`")).help(help)
                    ));
                };
                if found.calls == found.unfinished_calls {
                    lasts_to_the_end = true;
                    ending += ", before any call returned";
                }
                (function::within(target, report, found, self.case.body), Some(found.calls))
            }
            Subject::Region(name) => {
                let passed = || report.regions.iter().filter(|region| region.count > 0);
                let Some(region) = passed().find(|region| region.name == name) else {
                    let names: Vec<_> = passed().map(|region| &region.name).collect();
                    let help = (!names.is_empty()).then(|| format!("it ran {}", listed(&names)));
                    let message = format!("the program never ran the region `{name}`");
                    return Ok(Err(Error::new(message).maybe_help(help)));
                };
                // The whole program's functions explain a change.
                let functions = Figures::of(report).functions;
                let figures =
                    Figures { cycles: region.max_cycles, functions, ..Figures::default() };
                (figures, Some(region.count))
            }
        };
        let cycles_to_limit = match (&self.work, finished.reached) {
            (Work::Run { conditions, .. }, Some(Reached::StopAfter)) if lasts_to_the_end => {
                let overshoot = report.cycles - conditions.limits.stop_after.unwrap_or_default();
                Some(figures.cycles.saturating_sub(overshoot))
            }
            _ => None,
        };
        let printed_lines =
            matches!(report.stop, Stop::Halt | Stop::Sleep).then_some(transcript.lines);
        Ok(Ok(Measured { figures, ending, calls, printed_lines, cycles_to_limit }))
    }

    /// How a run that had no problem ended.
    fn ending(&self, finished: &Finished) -> String {
        let how = match (finished.reached, &finished.report.stop) {
            (Some(Reached::StopAfter), _) => return "stop_after".into(),
            (Some(Reached::StopAt), _) => return "stop_at".into(),
            (Some(Reached::StopOn), _) => return "stop_on".into(),
            (None, Stop::Halt) => "halt",
            (None, Stop::Sleep) => "sleep",
            (None, Stop::Exit { .. }) => return "exit".into(),
            (None, _) => return "returned".into(),
        };
        // A panic halts just as a good run does, only elsewhere. A made-up name or the suffix of a
        // compiler's clone would change with any edit.
        let function =
            self.target.image().functions().at(finished.at).filter(|it| it.symbol.is_some());
        match function.and_then(|function| function.name.split('.').next()) {
            None | Some("main" | "") => how.into(),
            Some(name) => format!("{how} in {name}"),
        }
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
