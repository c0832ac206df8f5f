//! `avrprof compare`

use std::collections::BTreeSet;
use std::iter::StepBy;
use std::ops::RangeInclusive;
use std::path::Path;

use avrprof_image::limits::FILE_BYTES;
use avrprof_isa::CpuVersion;
use avrprof_kernels::catalogue::ANY_BYTES;
use avrprof_papers::{Variant, VariantError, compare, published, saved};
use avrprof_render::doc::Document;
use avrprof_report::Report;
use avrprof_report::compare::Comparison;
use avrprof_run::files;
use avrprof_run::saved::Saved;
use clap::Args;

use super::{FORMATS, conclude, explain_catalogue, part, until_interrupted};
use crate::cli::shared::{Error, Output, Status, output};

/// Put methods side by side over operand sizes
///
/// Gives each one's cycles, code, stack and instruction mix, marks the best, and says where one
/// overtakes another.
#[derive(Args)]
#[command(after_long_help = EXAMPLES, mut_arg("format", output::among(FORMATS)))]
pub struct Arguments {
    /// Methods of `avrprof gen`, each with any options after colons [default: every multiplication];
    /// or saved reports of `avrprof call`, as FILE.json or NAME=FILE.json
    #[arg(value_name = "METHOD")]
    methods: Vec<String>,

    /// Operand sizes; FROM..TO stands for every 32nd, and FROM..TO:STEP for every STEPth
    /// [default: those of 48, 96, 160, 256, 512 and 1024 that a method serves]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = sizes)]
    bits: Vec<Sizes>,

    /// The part to make the kernels for, and to measure them on [default: atmega128]
    #[arg(short, long, value_name = "NAME")]
    mcu: Option<String>,

    #[command(flatten)]
    output: Output,
}

const USUAL_BITS: [u32; 6] = [48, 96, 160, 256, 512, 1024];

const EXAMPLES: &str = "\
Examples:
  avrprof compare --bits 160,256,512
  avrprof compare hybrid:width=4 hybrid:width=5 operand-caching --bits 160
  avrprof compare rps krps --bits 256..1024:64
  avrprof compare --bits 160,256 --mcu atmega4809
  avrprof compare ours.json theirs.json karatsuba -o table.tex";

type Sizes = StepBy<RangeInclusive<u32>>;

fn sizes(text: &str) -> Result<Sizes, String> {
    let size = |text: &str| {
        let bits = text.trim().parse().ok().filter(|&bits| ANY_BYTES.contains(bits));
        bits.ok_or_else(|| format!("sizes and steps are {ANY_BYTES}"))
    };
    // One size is the range from itself to itself.
    let (from, rest) = text.split_once("..").unwrap_or((text, text));
    let (to, step) = rest.split_once(':').unwrap_or((rest, "32"));
    let range = size(from)?..=size(to)?;
    if range.is_empty() {
        return Err("a range goes from the smaller size to the larger".to_owned());
    }
    Ok(range.step_by(size(step)? as usize))
}

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let (files, methods): (Vec<_>, Vec<_>) =
        arguments.methods.iter().partition(|it| it.to_lowercase().ends_with(".json"));
    let reports = files.into_iter().map(|text| read(text)).collect::<Result<Vec<_>, _>>()?;
    let mcu = arguments.mcu.as_deref().or(reports.first().map(|first| &*first.report.mcu));
    // Users' own code may well be for a part with no multiplier.
    let part = match mcu {
        Some(name) if methods.is_empty() && !reports.is_empty() => avrprof_run::part::named(name)?,
        _ => part(mcu)?,
    };
    let (mut entries, mut failures) = (Vec::new(), Vec::new());
    for Named { name, path, report } in &reports {
        let name =
            if report.mcu == part.name { name.clone() } else { format!("{name} ({})", report.mcu) };
        let not_a_call =
            || Error::new(format!("{} is not a report of `avrprof call`", path.display()));
        let own = saved::entries(&name, report).ok_or_else(not_a_call)?;
        match report.passed() {
            true => entries.extend(own),
            false => failures
                .push(format!("{name} did not pass its checks, so its figures are left out")),
        }
    }
    let named = methods.iter().map(|method| method.parse::<Variant>());
    let mut variants = named.collect::<Result<Vec<_>, _>>().map_err(explain_variant)?;
    if arguments.methods.is_empty() {
        variants = compare::multiplications();
    }
    let mut bits = BTreeSet::new();
    bits.extend(arguments.bits.into_iter().flatten());
    if variants.is_empty() && !bits.is_empty() {
        return Err(Error::new("`--bits` is for methods, and a saved report has its own size"));
    }
    let is_served = |&size: &u32| variants.iter().any(|variant| variant.sizes().contains(size));
    if bits.is_empty() {
        bits.extend(entries.iter().map(|entry| entry.bits).filter(is_served));
    }
    if bits.is_empty() {
        bits.extend(USUAL_BITS.into_iter().filter(is_served));
    }
    let destination = arguments.output.open(FORMATS, reports.iter().map(|named| named.path))?;
    let mut comparison =
        compare::compare(&variants, bits, part, until_interrupted()).map_err(explain_request)?;
    if !entries.is_empty() {
        compare::add_saved(&mut comparison, entries).map_err(explain_request)?;
    }
    comparison.failures.extend(failures);
    destination.report(&comparison, document)?;
    Ok(conclude(&destination, comparison.interrupted, &comparison.failures))
}

/// A saved report, under the name that its figures are to have.
struct Named<'a> {
    name: String,
    path: &'a Path,
    report: Report,
}

/// Reads `FILE.json` or `NAME=FILE.json`.
fn read(text: &str) -> Result<Named<'_>, Error> {
    let (name, path) = match text.split_once('=').filter(|_| !Path::new(text).exists()) {
        Some((name, path)) => (name.into(), Path::new(path)),
        None => (
            Path::new(text).file_stem().unwrap_or_default().to_string_lossy().into(),
            Path::new(text),
        ),
    };
    Ok(Named { name, path, report: Saved::new(path, files::read(path, FILE_BYTES)?)?.report()? })
}

fn explain_request(error: compare::Error) -> Error {
    match error {
        compare::Error::Catalogue(error) => explain_catalogue(error),
        twice @ compare::Error::SameName(..) => {
            Error::new(twice).help("name them, as in ours=a.json theirs=b.json")
        }
        too_many => Error::new(too_many).help("ask for fewer methods or sizes at a time"),
    }
}

fn explain_variant(error: VariantError) -> Error {
    match error {
        VariantError::Catalogue(error) => explain_catalogue(error),
        syntax => Error::new(syntax),
    }
}

/// The comparison beside the best published figures, which are for the ATmega's core.
pub fn document(comparison: &Comparison) -> Document {
    let is_atmega =
        avrprof_sim::part::named(&comparison.mcu).is_some_and(|it| it.core == CpuVersion::AvrePlus);
    let published = if is_atmega { published::figures() } else { Vec::new() };
    avrprof_render::compare::document(comparison, &published)
}
