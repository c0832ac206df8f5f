//! The arguments as the user typed them, and the records that fill their braces.

use avrprof_run::Error;
use avrprof_run::units::Count;

use crate::argument::Argument;
use crate::callee::Callee;
use crate::monitor::Monitor;
use crate::option_values::Expectation;
use crate::options::{Options, Validity};
use crate::request::Request;
use crate::template::fill;
use crate::vectors::{self, Record};
use crate::verdict::{self, Called};

pub struct Series {
    pub words: Vec<String>,
    pub options: Options,
    /// Of `--vectors` or `--sweep`. A plain call has none.
    pub records: Vec<Record>,
    /// The arguments of the first call.
    pub first: Vec<Argument>,
}

/// The arguments and the options of one call, with no braces left in them.
pub struct Filled {
    pub arguments: Vec<Argument>,
    pub options: Options,
}

impl Series {
    pub fn new(words: &[String], options: Options) -> Result<Self, Error> {
        options.validate()?;
        let records = match (&options.vectors, &options.sweep) {
            (Some(path), _) => vectors::read(&options.folder().join(path), &options.record)?,
            (_, Some(sweep)) => {
                sweep.values.iter().map(|&value| Record::of_sweep(&sweep.name, value)).collect()
            }
            _ => Vec::new(),
        };
        let expected = options.expect.iter().map(|expected| &expected.value);
        let mut texts = words.iter().chain(&options.setup).chain(expected);
        match (texts.find(|text| text.contains('{') && !text.contains("file:")), records.is_empty())
        {
            (Some(text), true) => {
                return Err(Error::new(format!(
                    "the braces of `{text:.40}` need `--vectors` or `--sweep`"
                )));
            }
            (None, false) if !words.iter().any(|word| word.contains('{')) => {
                let help =
                    "name a field or the swept value in braces, as in `hex:{PT}` or `rand:{n}`";
                return Err(Error::new("every call would be the same").help(help));
            }
            _ => {}
        }
        let mut series = Self { words: words.to_vec(), options, records, first: Vec::new() };
        series.first = series.fill(series.records.first())?.arguments;
        Ok(series)
    }

    /// Makes the call of one record, with all its runs.
    pub fn call(
        &self,
        callee: &Callee,
        record: Option<&Record>,
        monitor: &dyn Monitor,
    ) -> Result<Called, Error> {
        self.with_request(callee, record, |request| verdict::call(request, monitor))
    }

    /// Gives `work` the request of one record.
    pub fn with_request<T>(
        &self,
        callee: &Callee,
        record: Option<&Record>,
        work: impl FnOnce(&Request) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let Filled { arguments, options } = match record {
            Some(_) => self.fill(record)?,
            // The files of a plain call have been read, and one may have been a pipe.
            None => Filled { arguments: self.first.clone(), options: self.options.clone() },
        };
        let done = Request::new(callee, &arguments, &options).and_then(|request| work(&request));
        done.map_err(|error| self.blame(record, error))
    }

    pub fn fill(&self, record: Option<&Record>) -> Result<Filled, Error> {
        let filled =
            |text: &String| record.map_or_else(|| Ok(text.clone()), |record| fill(text, record));
        let mut options =
            Options { vectors: None, record: Vec::new(), sweep: None, ..self.options.clone() };
        options.validity = record.map_or(Validity::Valid, |record| record.validity);
        if self.options.vectors.is_some() {
            options.runs = Some(Count(1));
        }
        // A record that is to be rejected may lack the answers, and the returned value tells enough.
        if options.validity == Validity::Invalid
            && options.expect.iter().any(|it| it.argument.is_none())
        {
            options.expect.retain(|expected| expected.argument.is_none());
        }
        let mut fill_all = || {
            for text in options
                .setup
                .iter_mut()
                .chain(options.expect.iter_mut().map(|Expectation { value, .. }| value))
            {
                *text = filled(text)?;
            }
            self.words
                .iter()
                .map(|word| Argument::parse(&filled(word)?, self.options.folder()))
                .collect::<Result<_, Error>>()
        };
        let arguments = fill_all().map_err(|error| self.blame(record, error))?;
        Ok(Filled { arguments, options })
    }

    /// `error`, after the record that caused it.
    pub fn blame(&self, record: Option<&Record>, error: Error) -> Error {
        match (record, &self.options.vectors) {
            (Some(record), Some(path)) => {
                error.at(format!("{}, record {} ({})", path.display(), record.number, record.label))
            }
            (Some(record), None) => error.at(format!("at {}", record.label)),
            (None, _) => error,
        }
    }
}
