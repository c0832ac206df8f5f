//! `avrprof gen`

use std::fmt::Write;
use std::path::{Path, PathBuf};

use avrprof_kernels::catalogue::{self, Bits, Kernel, Knob, METHODS, Options};
use avrprof_papers::{assembly, batch, fastest};
use avrprof_run::units;
use avrprof_sim::Part;
use clap::Args;

use super::{explain_catalogue, explain_measure, part, suggest_method};
use crate::cli::shared::{Error, Status, files, interrupted, note};

/// Write a big-number kernel as one assembly file
///
/// The file needs nothing but `avr-gcc -mmcu=PART -c`. Its header gives the C prototype, and the
/// cycles, size and stack that the simulator measured.
#[derive(Args)]
#[command(after_help = methods_and_examples())]
pub struct Arguments {
    /// One of the methods below
    method: String,

    /// The length of an operand
    #[arg(long, value_name = "N")]
    bits: Option<u32>,

    /// The part to make it for, and to measure it on [default: atmega128]
    #[arg(short, long, value_name = "NAME")]
    mcu: Option<String>,

    /// The bytes in a block of `hybrid`
    #[arg(long, value_name = "D")]
    width: Option<u32>,

    /// The bytes of each operand that operand caching keeps in registers
    #[arg(long, value_name = "E")]
    rows: Option<u32>,

    /// The turns of Montgomery multiplication's inner loop that are written out
    #[arg(long, value_name = "K")]
    unroll: Option<u32>,

    /// The exponent bits that `modexp-window` takes at a time
    #[arg(long, value_name = "K")]
    window: Option<u32>,

    /// The most code that `fastest` may take [default: the part's flash]
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    max_bytes: Option<u32>,

    /// Use the what-if multiply-accumulate unit, which no real part has
    #[arg(long, value_name = "NAME", value_parser = ["mac"])]
    extension: Option<String>,

    /// The function's name [default: like operand_caching_160]
    #[arg(long)]
    name: Option<String>,

    /// Write the assembly to this file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn methods_and_examples() -> String {
    let mut text = "Methods:\n".to_owned();
    for method in METHODS {
        let mut options = match method.bits {
            Bits::Fixed(sizes) => vec![format!("--bits: {sizes}")],
            Bits::Either(sizes) => vec![format!("--bits, for one size: {sizes}")],
            Bits::Parameterized => Vec::new(),
        };
        options.extend(method.settings.iter().map(|setting| {
            let catalogue::Setting { knob, least, most, default } = setting;
            format!("--{}: {least} to {most}, by default {default}", knob.name())
        }));
        options.extend(method.mac.then(|| "--extension mac".to_owned()));
        _ = writeln!(text, "  {}\n      {}", method.name, method.summary);
        options.iter().for_each(|option| _ = writeln!(text, "      {option}"));
    }
    text + "  fastest
      Whichever multiplication without secret branches is fastest, within --max-bytes

Examples:
  avrprof gen operand-caching --bits 160 -o mul160.S
  avrprof gen rps --name bn_mul
  avrprof gen fastest --bits 256 --max-bytes 4k"
}

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let path = arguments.output.clone().filter(|path| path != Path::new("-"));
    path.as_deref().map(files::check_writable).transpose()?;
    let outcome = batch::run(vec![arguments], Arguments::text, |_, _| !interrupted()).pop();
    let Some(text) = outcome.flatten().transpose()? else {
        note("interrupted: nothing was written");
        return Ok(Status::Interrupted);
    };
    match path {
        Some(path) => files::write_atomically(&path, text.as_bytes())?,
        None => files::print(&text)?,
    }
    Ok(Status::Success)
}

impl Arguments {
    fn text(self) -> Result<String, Error> {
        let part = part(self.mcu.as_deref())?;
        let (kernel, mut command) = match self.method.as_str() {
            fastest::NAME => self.pick_fastest(part)?,
            method => self.generate(method, part)?,
        };
        if self.mcu.is_some() {
            command += &format!(" --mcu {}", part.name);
        }
        assembly::file(&kernel, part, &command).map_err(explain_measure)
    }

    fn options(&self, part: &Part) -> Options {
        let knobs = [
            (Knob::Width, self.width),
            (Knob::Rows, self.rows),
            (Knob::Unroll, self.unroll),
            (Knob::Window, self.window),
        ];
        Options {
            bits: self.bits,
            knobs: knobs.into_iter().filter_map(|(knob, value)| Some((knob, value?))).collect(),
            mac: self.extension.is_some(),
            core: part.core,
            name: self.name.clone(),
        }
    }

    /// The kernel, and the command for its header.
    fn generate(&self, method: &str, part: &Part) -> Result<(Kernel, String), Error> {
        let method = catalogue::find(method)
            .map_err(|error| Error::new(error).help(suggest_method(method, Some(fastest::NAME))))?;
        if self.max_bytes.is_some() {
            let error = catalogue::Error::NoSuchOption { method: method.name, option: "max-bytes" };
            return Err(Error::new(error).help("`avrprof gen fastest` picks a method that fits"));
        }
        let config = method.configure(&self.options(part)).map_err(explain_catalogue)?;
        let command = assembly::command(&config);
        Ok((config.generate(), command))
    }

    fn pick_fastest(&self, part: &'static Part) -> Result<(Kernel, String), Error> {
        let kernel = fastest::fastest(&self.options(part), part, self.max_bytes).map_err(
            |error| match error {
                fastest::Error::Failure(failure) => explain_measure(failure),
                too_small => Error::new(too_small).help("raise `--max-bytes`"),
            },
        )?;
        let (choice, bytes) = (assembly::choice(&kernel.config), kernel.program.bytes());
        note(format!("picked `{choice}`, of {bytes} bytes"));
        let given = [
            ("bits", self.bits.map(|bits| bits.to_string())),
            ("max-bytes", self.max_bytes.map(|bytes| bytes.to_string())),
            ("name", self.name.clone()),
        ];
        let flags =
            given.into_iter().filter_map(|(flag, value)| Some(format!(" --{flag} {}", value?)));
        Ok((kernel, format!("avrprof gen {}{}", fastest::NAME, flags.collect::<String>())))
    }
}
