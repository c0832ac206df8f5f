//! Takes a case's figures from a run that went well.

use avrprof_image::did_you_mean;
use avrprof_report::figures::Figures;
use avrprof_report::wording::listed;
use avrprof_report::{Covered, Function, OtherMix, Stop};
use avrprof_run::{Error, Finished, Reached, Target, coverage};

use crate::case::{Case, Subject};
use crate::{function, program};

#[derive(Clone, Default)]
pub(crate) struct Measured {
    pub figures: Figures,
    /// The figures that are gated only where a limit, a ceiling or a floor names them.
    pub optional: Vec<(String, u64)>,
    /// As the baseline records it.
    pub ending: String,
    /// For a function, an interrupt or a region within a program, its calls or its passes.
    pub calls: Option<u64>,
    /// For a program that halted or slept, the lines that it had printed.
    pub printed_lines: Option<u64>,
    /// If `stop_after` ended what was measured, the cycles are only the time until then, which is
    /// this or a few more.
    pub cycles_to_limit: Option<u64>,
}

impl Measured {
    fn new(figures: Figures, other: Option<OtherMix>, calls: Option<u64>) -> Self {
        let other = other.iter().flat_map(OtherMix::entries);
        let optional = other.map(|(kind, count)| (format!("other.{kind}"), count)).collect();
        Self { figures, optional, calls, ..Self::default() }
    }
}

pub(crate) struct Measurement<'a> {
    pub case: &'a Case,
    pub target: &'a Target,
    pub finished: &'a Finished,
    pub stop_after: Option<u64>,
    pub printed_lines: u64,
}

/// The vector of the interrupt that a case calls `name`.
pub(crate) fn vector_of(target: &Target, name: &str) -> Result<u8, Error> {
    let part = target.config().part;
    part.vector_named(name).ok_or_else(|| {
        let names =
            || part.vectors.iter().skip(1).map(String::as_str).filter(|name| !name.is_empty());
        let help = did_you_mean(name, names())
            .unwrap_or_else(|| format!("it has {}", Vec::from_iter(names()).join(", ")));
        Error::new(format!("the {} has no interrupt `{name:.60}`", part.name)).help(help)
    })
}

impl Measurement<'_> {
    /// An error says that the subject never ran, or that the run lacks a figure that is gated.
    pub fn take(&self) -> Result<Measured, Error> {
        let (report, image) = (&self.finished.report, self.target.image());
        let mut ending = self.ending();
        // Whether the subject was under way from its start to the end of the run.
        let mut lasts_to_the_end = false;
        let mut measured = match self.case.subject() {
            Subject::Program | Subject::Bound(_) => {
                lasts_to_the_end = true;
                Measured::new(program::figures(report, image), report.other, None)
            }
            Subject::Call(name) => {
                let figures =
                    function::called(self.target, report, image.find(name)?, self.case.body);
                Measured::new(figures, report.other, None)
            }
            Subject::Within(name) => {
                let entry = image.find(name)?;
                let found =
                    report.functions.iter().find(|it| it.address == entry.0 && it.calls > 0);
                let help = "it may have been inlined; without `mode`, the gate calls it directly";
                let found = found.ok_or_else(|| {
                    Error::new(format!("the program never called `{name}`")).help(help)
                })?;
                if found.calls == found.unfinished_calls {
                    lasts_to_the_end = true;
                    ending += ", before any call returned";
                }
                self.function(found)
            }
            Subject::Interrupt(name) => self.interrupt(name)?,
            Subject::Task(name) => self.task(name)?,
            Subject::Region(name) => self.region(name)?,
        };
        if self.case.body {
            measured.optional.clear();
        }
        measured.optional.extend(self.of_the_whole_run()?);
        if lasts_to_the_end && self.finished.reached == Some(Reached::StopAfter) {
            let overshoot = report.cycles.saturating_sub(self.stop_after.unwrap_or_default());
            measured.cycles_to_limit = Some(measured.figures.cycles.saturating_sub(overshoot));
        }
        let printed_lines =
            matches!(report.stop, Stop::Halt | Stop::Sleep).then_some(self.printed_lines);
        Ok(Measured { ending, printed_lines, ..measured })
    }

    fn function(&self, found: &Function) -> Measured {
        let (figures, other) =
            function::within(self.target, &self.finished.report, found, self.case.body);
        Measured::new(figures, Some(other), Some(found.calls))
    }

    fn interrupt(&self, name: &str) -> Result<Measured, Error> {
        let (report, vector) = (&self.finished.report, vector_of(self.target, name)?);
        let taken = || report.interrupts.iter().flatten().filter(|it| it.count > 0);
        let found = taken()
            .find(|it| it.vector == vector)
            .and_then(|it| Some((it, report.function(&it.function)?)));
        let missing = || {
            absent(
                format!("the program never took the interrupt `{name}`"),
                "it took",
                taken().map(|it| &it.name),
            )
        };
        let (interrupt, handler) = found.ok_or_else(missing)?;
        // Several interrupts may share the handler.
        let mut measured = Measured { calls: Some(interrupt.count), ..self.function(handler) };
        measured.figures.cycles = interrupt.max_cycles;
        measured.optional.extend([
            ("latency".into(), interrupt.max_latency),
            ("missed".into(), interrupt.missed),
        ]);
        Ok(measured)
    }

    fn task(&self, name: &str) -> Result<Measured, Error> {
        let tasks = &self.finished.report.tasks;
        let missing = || {
            absent(
                format!("the program never ran the task `{name}`"),
                "it ran",
                tasks.iter().map(|it| &it.name),
            )
        };
        let task = tasks.iter().find(|task| task.name == name).ok_or_else(missing)?;
        Ok(Measured::new(
            Figures { stack_bytes: task.stack_bytes, ..self.stretch(task.cycles) },
            None,
            None,
        ))
    }

    fn region(&self, name: &str) -> Result<Measured, Error> {
        let passed = || self.finished.report.regions.iter().filter(|region| region.count > 0);
        let missing = || {
            absent(
                format!("the program never ran the region `{name}`"),
                "it ran",
                passed().map(|it| &it.name),
            )
        };
        let region = passed().find(|region| region.name == name).ok_or_else(missing)?;
        Ok(Measured::new(self.stretch(region.max_cycles), None, Some(region.count)))
    }

    /// The figures of what is no function. The whole program's functions explain a change in them.
    fn stretch(&self, cycles: u64) -> Figures {
        Figures {
            cycles,
            functions: Figures::of(&self.finished.report).functions,
            ..Figures::default()
        }
    }

    fn of_the_whole_run(&self) -> Result<Vec<(String, u64)>, Error> {
        let (case, report) = (self.case, &self.finished.report);
        let Some(memory) = report.memory else { return Ok(Vec::new()) };
        let mut figures = vec![
            ("ram_bytes", memory.ram_bytes().into()),
            ("free_bytes", memory.min_free_bytes.into()),
        ];
        figures.push(("awake_cycles", report.cycles - report.sleep_cycles));
        figures.extend(report.interrupts_off.as_ref().map(|span| ("interrupts_off", span.cycles)));
        if report.oscillator_cycles.is_some() && case.has_ceiling_in_time() {
            let message =
                "the firmware divides its clock, so a time is no fixed number of its cycles";
            return Err(Error::new(message).help("give the ceiling in cycles"));
        }
        let ceilings = case.ceilings(self.target.frequency());
        if report.interrupts_off.is_none() && ceilings.interrupts_off.is_some() {
            return Err(Error::new(
                "the program never enabled interrupts, so `max_interrupts_off` judges nothing",
            ));
        }
        if case.floor("line_coverage").or(case.floor("branch_coverage")).is_some() {
            let files = coverage::of(report, self.target.image(), |path| path.relative.clone());
            coverage::check_any(&files, &report.program)?;
            figures.push(("line_coverage", Covered::lines(&files).percent()));
            figures.push(("branch_coverage", Covered::branches(&files).percent()));
        }
        Ok(figures.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }

    /// How a run that had no problem ended.
    fn ending(&self) -> String {
        let finished = self.finished;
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

fn absent<'a>(message: String, instead: &str, names: impl Iterator<Item = &'a String>) -> Error {
    let names = Vec::from_iter(names);
    Error::new(message)
        .maybe_help((!names.is_empty()).then(|| format!("{instead} {}", listed(&names))))
}
