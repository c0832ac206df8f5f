//! A call as the user typed it: one set of arguments, or one for each record or each value of a sweep.

use std::path::PathBuf;

use avrprof_image::Image;
use avrprof_report::{Report, Stop, SweepFit, SweepPoint};
use avrprof_run::{Error, hex, writing};
use avrprof_sim::Machine;

use crate::argument::Argument;
use crate::callee::Callee;
use crate::monitor::Monitor;
use crate::options::Options;
use crate::plan::Plan;
use crate::series::Series;
use crate::vectors::Record;
use crate::verdict::Called;
use crate::wording::ending;
use crate::{known_answers, return_type, startup};

/// What the command line, the gate and the library make a direct call with.
pub struct Calls {
    series: Series,
}

impl Calls {
    /// Reads the arguments `words`, and the files that they and the `options` name.
    pub fn new(words: &[String], options: Options) -> Result<Self, Error> {
        let calls = Self { series: Series::new(words, options)? };
        let mut needed = calls.inputs();
        for path in calls.saved() {
            writing::claim("saved buffer", &path, &mut needed)?;
            writing::check_writable(&path)?;
        }
        Ok(calls)
    }

    /// With the file and its options as the command that repeats a failure is to spell them.
    pub fn invoked_as(mut self, invocation: Vec<String>) -> Self {
        self.series.options.invocation = invocation;
        self
    }

    /// The files that are read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.series.options.inputs(&self.series.words)
    }

    /// The files that are written.
    pub fn saved(&self) -> impl Iterator<Item = PathBuf> {
        self.series.options.saved()
    }

    /// The arguments in a form that changes when their bytes do.
    pub fn arguments(&self) -> Vec<String> {
        match self.series.records.is_empty() {
            true => self.series.first.iter().map(Argument::to_string).collect(),
            false => self.series.words.clone(),
        }
    }

    /// All that the records hold, as one text.
    pub fn records(&self) -> String {
        let fields = self.series.records.iter().flat_map(Record::fields);
        fields.map(|(name, value)| format!("{name}={value}\n")).collect()
    }

    /// Calls `function`. A failed check, a fault and the cycle limit are all told in the report.
    /// The error is for a call that cannot be made.
    pub fn make(
        &self,
        image: &Image,
        function: &str,
        monitor: &dyn Monitor,
    ) -> Result<Called, Error> {
        let callee = Callee::new(image, function, &self.series.options)?;
        let called = match (&self.series.options.vectors, &self.series.options.sweep) {
            (Some(_), _) => known_answers::run(&self.series, &callee, monitor)?,
            (_, Some(sweep)) => self.sweep(&sweep.values, &callee, monitor)?,
            _ => self.series.call(&callee, None, monitor)?,
        };
        monitor.output(&called.output);
        self.save(&called)?;
        Ok(called)
    }

    /// Shows `each` the plan of each call, with a machine that has run the start-up code and the
    /// label of the call's record, for as long as it says to go on.
    pub fn each_plan(
        &self,
        image: &Image,
        function: &str,
        monitor: &dyn Monitor,
        mut each: impl FnMut(&Plan, &mut Machine, Option<&str>) -> bool,
    ) -> Result<(), Error> {
        let (callee, records) =
            (Callee::new(image, function, &self.series.options)?, &self.series.records);
        for record in records.iter().map(Some).chain(records.is_empty().then_some(None)) {
            let goes_on = self.series.with_request(&callee, record, |request| {
                let mut machine = request.target.machine();
                startup::run(request, &mut machine, monitor).map_err(|stop| {
                    Error::new(format!("the start-up code did not reach `main`: {}", ending(&stop)))
                })?;
                let mut plan = Plan::new(request, &machine)?;
                plan.returns = return_type::settle(&plan, &|| monitor.progress(0, 1));
                Ok(each(&plan, &mut machine, record.map(|record| record.label.as_str())))
            })?;
            if !goes_on {
                break;
            }
        }
        Ok(())
    }

    /// The report is that of the first value that fails, or else of the first of the slowest.
    fn sweep(
        &self,
        values: &[u64],
        callee: &Callee,
        monitor: &dyn Monitor,
    ) -> Result<Called, Error> {
        let (mut points, mut reported) = (Vec::new(), None);
        for (&n, record) in values.iter().zip(&self.series.records) {
            let called = self.series.call(callee, Some(record), monitor)?;
            let report = &called.report;
            let (passed, body) = (report.passed(), report.body.unwrap_or_default());
            let Report { cycles, stack_bytes, mix, .. } = *report;
            reported = Some(called.or_earlier(reported));
            if !passed {
                break;
            }
            points.push(SweepPoint { n, cycles, stack_bytes, mix, body });
        }
        let mut called = reported.expect("a sweep has a value");
        (called.report.sweep_fit, called.report.sweep) = (SweepFit::of(&points), points);
        Ok(called)
    }

    /// A run that did not return has no results, and replaces no file.
    fn save(&self, Called { report, .. }: &Called) -> Result<(), Error> {
        let Some(call) = report.call.as_ref().filter(|_| report.stop == Stop::Returned) else {
            return Ok(());
        };
        let Series { first: arguments, options, .. } = &self.series;
        for (saving, path) in options.save.iter().zip(self.saved()) {
            let pointers = arguments[..saving.argument].iter().filter(|it| it.is_pointer()).count();
            writing::write_atomically(&path, &hex::decode_or_empty(&call.buffers[pointers])?)?;
        }
        Ok(())
    }
}
