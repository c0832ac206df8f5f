//! Runs one case, and takes its figures.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::str::FromStr;

use avrprof_check as call;
use avrprof_check::{Argument, Monitor};
use avrprof_image::Image;
use avrprof_image::limits::FILE_BYTES;
use avrprof_report::figures::Figures;
use avrprof_report::wording::listed;
use avrprof_report::{Report, Stop};
use avrprof_run::{Error, Limits, MachineOptions, Observer, Target, files, units};

use crate::case::Subject;
use crate::problems::{Transcript, problems};
use crate::{Case, Gate, Watch, function, program, setup};

const DEFAULT_RUNS: u64 = 100;

/// A case whose file, function and arguments have been found to make sense.
pub(crate) struct Job<'a> {
    pub case: &'a Case,
    /// What the baseline's figures must have been measured with.
    pub setup: BTreeMap<String, String>,
    target: Target,
    work: Work<'a>,
}

pub(crate) enum Work<'a> {
    Call { function: &'a str, arguments: Vec<Argument>, options: Box<call::Options> },
    Run { limits: Limits, input: Option<Vec<u8>> },
}

pub(crate) enum Measured {
    Figures(Figures),
    /// The run went wrong, so its figures mean nothing.
    Problems(Vec<String>),
    Interrupted,
}

impl<'a> Job<'a> {
    pub fn new(gate: &Gate, case: &'a Case, image: Image) -> Result<Self, Error> {
        let machine = MachineOptions { engine: gate.engine, ..case.machine() };
        let entry = case.function.as_ref().map(|name| image.find(name)).transpose()?;
        let target = Target::new(image.with_entries(entry), &machine)?;
        let work = match case.subject() {
            Subject::Call(function) => {
                let argument = |text: &String| Argument::parse(text, gate.config.folder());
                let arguments =
                    case.args.iter().flatten().map(argument).collect::<Result<_, _>>()?;
                Work::Call {
                    function,
                    arguments,
                    options: call_options(gate, case, machine)?.into(),
                }
            }
            _ => Work::Run {
                input: match gate.config.serial_input(case) {
                    Some(path) => Some(files::read(&path, FILE_BYTES)?),
                    None => None,
                },
                limits: Limits {
                    max_cycles: Some(gate.max_cycles),
                    stop_after: case.stop_after.map(|span| span.0.cycles(target.frequency())),
                    stop_at: case.stop_at.as_ref().map(|name| image.find(name)).transpose()?,
                    stop_on: case.stop_on.as_deref().map(units::bytes),
                },
            },
        };
        Ok(Self { setup: setup::describe(case, &target, &work), case, target, work })
    }

    pub fn measure(&self, watch: &dyn Watch) -> Result<Measured, Error> {
        if watch.interrupted() {
            return Ok(Measured::Interrupted);
        }
        let mut listener = Listener { watch, transcript: Transcript::default() };
        let image = self.target.image();
        let report = match &self.work {
            Work::Call { function, arguments, options } => {
                call::call(image, function, arguments, options, &listener)?
            }
            Work::Run { limits, input } => {
                let mut machine = self.target.machine();
                machine.connect(Box::new(input.clone().unwrap_or_default().into_iter()));
                let stop = self.target.run(&mut machine, limits, &mut listener);
                self.target.report(&mut machine, stop)
            }
        };
        if report.stop == Stop::Interrupted {
            return Ok(Measured::Interrupted);
        }
        let problems = problems(&report, &listener.transcript);
        if !problems.is_empty() {
            return Ok(Measured::Problems(problems));
        }
        let (target, body) = (&self.target, self.case.body);
        Ok(Measured::Figures(match self.case.subject() {
            Subject::Program => program::figures(&report, image),
            Subject::Region(name) => region(&report, name)?,
            Subject::Call(name) => function::called(target, &report, image.find(name)?, body),
            Subject::Within(name) => {
                let entry = image.find(name)?;
                let help = "it may have been inlined; without `mode`, the gate calls it directly";
                let idle = || Error::new(format!("the program never called `{name}`")).help(help);
                function::within(target, &report, entry, body).ok_or_else(idle)?
            }
        }))
    }
}

fn call_options(gate: &Gate, case: &Case, machine: MachineOptions) -> Result<call::Options, Error> {
    fn parsed<'t, T: FromStr<Err = Error>>(
        key: &str,
        texts: impl IntoIterator<Item = &'t String>,
    ) -> Result<Vec<T>, Error> {
        let blame = |text, error: Error| error.at(format!("bad {key} `{text:.40}`"));
        texts.into_iter().map(|text| text.parse().map_err(|error| blame(text, error))).collect()
    }

    Ok(call::Options {
        machine,
        check: parsed("check", &case.check)?.pop(),
        modulus: parsed("modulus", &case.modulus)?.pop(),
        partly_reduced: case.partly_reduced.unwrap_or_default(),
        expect: parsed("expect", case.expect.iter().flatten())?,
        against: case.against.clone(),
        returns: parsed("returns", &case.returns)?.pop(),
        seed: case.seed.unwrap_or_default(),
        runs: Some(case.runs.map_or(DEFAULT_RUNS, |runs| runs.0)),
        max_cycles: Some(gate.max_cycles),
        skip_checks: parsed("skip_checks", case.skip_checks.iter().flatten())?,
        allow_balanced: case.allow_balanced.unwrap_or_default(),
        figures_only: true,
        invocation: gate.config.input(case).words(true),
        ..call::Options::default()
    })
}

/// The slowest pass, with the whole program's functions to explain a change.
fn region(report: &Report, name: &str) -> Result<Figures, Error> {
    let finished = || report.regions.iter().filter(|region| region.count > 0);
    let Some(region) = finished().find(|region| region.name == name) else {
        let names: Vec<_> = finished().map(|region| &region.name).collect();
        let help = (!names.is_empty()).then(|| format!("it ran {}", listed(&names)));
        return Err(
            Error::new(format!("the program never ran the region `{name}`")).maybe_help(help)
        );
    };
    let functions = Figures::of(report).functions;
    Ok(Figures { cycles: region.max_cycles, functions, ..Figures::default() })
}

struct Listener<'a> {
    watch: &'a dyn Watch,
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
        if self.watch.interrupted() {
            ControlFlow::Break(Stop::Interrupted)
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Monitor for Listener<'_> {
    fn progress(&self, _done: u64, _runs: u64) -> bool {
        !self.watch.interrupted()
    }
}
