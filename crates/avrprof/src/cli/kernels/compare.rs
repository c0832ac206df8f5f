//! `avrprof compare`

use std::collections::BTreeSet;
use std::iter::StepBy;
use std::ops::RangeInclusive;
use std::path::Path;

use avrprof_isa::CpuVersion;
use avrprof_kernels::catalogue::ANY_BYTES;
use avrprof_papers::{Variant, VariantError, compare, published};
use avrprof_render::doc::Document;
use avrprof_report::compare::Comparison;
use clap::Args;

use super::{FORMATS, conclude, explain_catalogue, part, report, until_interrupted};
use crate::cli::shared::{Error, Output, Status, output};

/// Put methods side by side over operand sizes
///
/// Gives each one's cycles, code, stack and instruction mix, marks the best, and says where one
/// overtakes another.
#[derive(Args)]
#[command(after_long_help = EXAMPLES, mut_arg("format", output::among(FORMATS)))]
pub struct Arguments {
    /// Methods of `avrprof gen`, each with any options after colons [default: every multiplication]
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
  avrprof compare --bits 160,256 --mcu atmega4809";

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
    let part = part(arguments.mcu.as_deref())?;
    let named = arguments.methods.iter().map(|method| method.parse::<Variant>());
    let mut variants = named.collect::<Result<Vec<_>, _>>().map_err(explain_variant)?;
    if variants.is_empty() {
        variants = compare::multiplications();
    }
    let mut bits = BTreeSet::new();
    bits.extend(arguments.bits.into_iter().flatten());
    if bits.is_empty() {
        let is_served = |&size: &u32| variants.iter().any(|variant| variant.sizes().contains(size));
        bits.extend(USUAL_BITS.into_iter().filter(is_served));
    }
    let destination = arguments.output.open(FORMATS, None::<&Path>)?;
    let comparison =
        compare::compare(&variants, bits, part, until_interrupted()).map_err(explain_request)?;
    report(&destination, &comparison, document)?;
    Ok(conclude(&destination, comparison.interrupted, &comparison.failures))
}

fn explain_request(error: compare::Error) -> Error {
    match error {
        compare::Error::Catalogue(error) => explain_catalogue(error),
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
