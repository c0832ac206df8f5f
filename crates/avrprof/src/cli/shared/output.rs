//! `--format` and `-o`: which form a result takes, and where it goes.

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anstream::adapter::StripBytes;
use anstream::{AutoStream, ColorChoice};
use avrprof_image::limits::FILE_BYTES;
use avrprof_render::doc::Document;
use avrprof_render::{Format, profile};
use avrprof_report::{Report, Stop};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, Args};

use super::files::{self, Contents};
use super::{Error, warn};

/// A command names its formats with `#[command(mut_arg("format", output::among(FORMATS)))]`.
#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// The form of the result [default: by the extension of the output file, or else text]
    #[arg(long, ignore_case = true, value_parser = parser(&Format::ALL))]
    format: Option<Format>,

    /// Write the result to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn among(formats: &'static [Format]) -> impl FnOnce(Arg) -> Arg {
    move |argument| argument.value_parser(parser(formats))
}

fn parser(formats: &'static [Format]) -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(formats.iter().map(|format| format.name())).map(|name| {
        let named = formats.iter().find(|format| format.name().eq_ignore_ascii_case(&name));
        *named.expect("clap has checked the name")
    })
}

impl Output {
    /// Checks, before any work is done, that the result can be written and replaces no input.
    pub fn open<P: AsRef<Path>>(
        self,
        formats: &[Format],
        inputs: impl IntoIterator<Item = P>,
    ) -> Result<Destination, Error> {
        let Some(path) = self.output.filter(|path| path != Path::new("-")) else {
            return Ok(Destination { format: self.format.unwrap_or_default(), path: None });
        };
        files::check_spares("output", &path, inputs)?;
        let by_name = Format::of_path(&path).or(path.extension().is_none().then_some(Format::Text));
        let Some(format) = self.format.or(by_name.filter(|format| formats.contains(format))) else {
            let names: Vec<_> = formats.iter().map(|format| format.name()).collect();
            let message = format!("this command has no format for a file like {}", path.display());
            let known: Vec<_> = formats.iter().flat_map(|format| format.extensions()).collect();
            let (known, names) = (known.join(", ."), names.join(", "));
            let help = format!("end its name in one of .{known}; or add `--format`: {names}");
            return Err(Error::new(message).help(help));
        };
        files::check_writable(&path)?;
        Ok(Destination { format, path: Some(path) })
    }
}

pub struct Destination {
    pub format: Format,
    /// `None` for stdout.
    pub path: Option<PathBuf>,
}

impl Destination {
    /// Whether the user reads the result as it comes, and so needs nothing more on stderr.
    pub fn is_on_screen(&self) -> bool {
        self.path.is_none() && self.format == Format::Text
    }

    /// The format to render in, which for text depends on where it goes.
    pub fn layout(&self) -> Format {
        if self.is_on_screen() && io::stdout().is_terminal() {
            Format::Terminal
        } else {
            self.format
        }
    }

    /// Says on stderr that a run faulted, failed or reached its limit, if its report goes elsewhere.
    pub fn tell_of_trouble(&self, report: &Report) {
        let is_cut_short = matches!(report.stop, Stop::Fault { .. } | Stop::Limit);
        if (is_cut_short || !report.failures.is_empty()) && !self.is_on_screen() {
            _ = anstream::stderr().write_all(profile::brief(report).as_bytes());
        }
    }

    /// Writes a model as JSON, or else its document.
    pub fn report<T: serde::Serialize>(
        &self,
        model: &T,
        document: impl FnOnce(&T) -> Document,
    ) -> Result<(), Error> {
        self.write(&match self.format {
            Format::Json => avrprof_render::json(model),
            format => document(model).render(format).map_err(Error::new)?,
        })
    }

    pub fn write(&self, result: &str) -> Result<(), Error> {
        self.write_with(|out| out.write_all(result.as_bytes()))
    }

    /// Writes the whole result. Text keeps its colours only on a terminal.
    pub fn write_with(&self, result: impl Contents) -> Result<(), Error> {
        let is_plain =
            || self.path.is_some() || AutoStream::choice(&io::stdout()) == ColorChoice::Never;
        let contents = |out: &mut dyn Write| match self.format == Format::Text && is_plain() {
            true => result(&mut Colourless(out, StripBytes::new())),
            false => result(out),
        };
        match &self.path {
            Some(path) => {
                files::write_atomically_with(path, contents)?;
                let is_too_large = path.metadata().is_ok_and(|it| it.len() > FILE_BYTES as u64);
                if self.format == Format::Json && is_too_large {
                    let limit = avrprof_run::files::too_large(path, FILE_BYTES);
                    warn(format!("avrprof cannot read this report back, as {limit}"));
                }
                Ok(())
            }
            None => files::print_with(contents),
        }
    }
}

struct Colourless<'a>(&'a mut dyn Write, StripBytes);

impl Write for Colourless<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.strip_next(bytes).try_for_each(|text| self.0.write_all(text))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
