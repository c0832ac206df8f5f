//! A call as the user typed it: one set of arguments, or one for each record or each value of a sweep.

use std::path::PathBuf;

use avrprof_image::Image;
use avrprof_report::{Stop, SweepFit, SweepPoint};
use avrprof_run::{Error, writing};

use crate::argument::{self, Argument};
use crate::callee::Callee;
use crate::known_answers;
use crate::monitor::Monitor;
use crate::options::Options;
use crate::series::{Filled, Series};
use crate::vectors::Record;
use crate::verdict::Called;

pub struct Calls(Series);

impl Calls {
    /// Reads the arguments `words`, and the files that they and the `options` name.
    pub fn new(words: &[String], options: Options) -> Result<Self, Error> {
        let calls = Self(Series::new(words, options)?);
        let mut needed = calls.inputs()?;
        for path in calls.saved() {
            writing::check_spares("saved buffer", &path, &needed)?;
            writing::check_writable(&path)?;
            needed.push(path);
        }
        Ok(calls)
    }

    /// With the file and its options as the command that repeats a failure is to spell them.
    pub fn invoked_as(mut self, invocation: Vec<String>) -> Self {
        self.0.options.invocation = invocation;
        self
    }

    /// The files that are read.
    pub fn inputs(&self) -> Result<Vec<PathBuf>, Error> {
        let Filled { arguments, options } = self.0.fill(self.0.records.first())?;
        let expected = options.expect.iter().map(|expected| expected.value.as_str());
        let others = options.setup.iter().flat_map(|call| call.split_whitespace()).chain(expected);
        let others: Vec<_> =
            others.filter_map(|word| Argument::parse(word, options.folder()).ok()).collect();
        let named = self
            .0
            .options
            .vectors
            .as_deref()
            .into_iter()
            .chain(options.reference().and_then(|it| it.0));
        let files = arguments.iter().chain(&others).flat_map(Argument::files);
        Ok(files
            .chain(named.map(|path| options.folder().join(path)))
            .chain(options.input.paths())
            .collect())
    }

    /// The files that are written.
    pub fn saved(&self) -> impl Iterator<Item = PathBuf> {
        self.0.options.save.iter().map(|saving| self.0.options.folder().join(&saving.path))
    }

    /// The arguments in a form that changes when their bytes do.
    pub fn arguments(&self) -> Result<Vec<String>, Error> {
        Ok(match self.0.records.is_empty() {
            true => self.0.fill(None)?.arguments.iter().map(Argument::to_string).collect(),
            false => self.0.words.clone(),
        })
    }

    /// All that the records hold, as one text.
    pub fn records(&self) -> String {
        let fields = self.0.records.iter().flat_map(Record::fields);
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
        let callee = Callee::new(image, function, &self.0.options)?;
        let called = match (&self.0.options.vectors, &self.0.options.sweep) {
            (Some(_), _) => known_answers::run(&self.0, &callee, monitor)?,
            (_, Some(sweep)) => self.sweep(&sweep.values, &callee, monitor)?,
            _ => self.0.call(&callee, None, monitor)?,
        };
        monitor.output(&called.output);
        self.save(&called)?;
        Ok(called)
    }

    /// The report is that of the first value that fails, or else of the first of the slowest.
    fn sweep(
        &self,
        values: &[u64],
        callee: &Callee,
        monitor: &dyn Monitor,
    ) -> Result<Called, Error> {
        let (mut points, mut reported) = (Vec::new(), None::<Called>);
        for (&n, record) in values.iter().zip(&self.0.records) {
            let called = self.0.call(callee, Some(record), monitor)?;
            let report = &called.report;
            if !report.passed() {
                reported = Some(called);
                break;
            }
            let (stack_bytes, mix, body) =
                (report.stack_bytes, report.mix, report.body.unwrap_or_default());
            points.push(SweepPoint { n, cycles: report.cycles, stack_bytes, mix, body });
            reported = Some(match reported {
                Some(earlier) => earlier.graver(called),
                None => called,
            });
        }
        let mut called = reported.expect("a sweep has a value");
        (called.report.sweep_fit, called.report.sweep) = (SweepFit::of(&points), points);
        Ok(called)
    }

    /// A run that did not return has no results, and replaces no file.
    fn save(&self, Called { report, .. }: &Called) -> Result<(), Error> {
        let Some(call) = report
            .call
            .as_ref()
            .filter(|_| report.stop == Stop::Returned && !self.0.options.save.is_empty())
        else {
            return Ok(());
        };
        let arguments = self.0.fill(self.0.records.first())?.arguments;
        for (saving, path) in self.0.options.save.iter().zip(self.saved()) {
            let pointers = arguments[..saving.argument].iter().filter(|it| it.is_pointer()).count();
            writing::write_atomically(&path, &argument::decode(&call.buffers[pointers])?)?;
        }
        Ok(())
    }
}
