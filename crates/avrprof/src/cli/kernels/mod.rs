//! The commands about avrprof's own kernels.

pub mod compare;
pub mod generate;
pub mod papers;

use avrprof_isa::Features;
use avrprof_kernels::catalogue::{self, METHODS};
use avrprof_papers::measure;
use avrprof_render::Format;
use avrprof_sim::Part;

use super::shared::output::Destination;
use super::shared::{Error, Progress, Status, interrupted, warn};

const FORMATS: &[Format] = &Format::COMMON;

/// The part that kernels are made for and measured on.
fn part(mcu: Option<&str>) -> Result<&'static Part, Error> {
    let part = mcu.map_or(Ok(avrprof_sim::part::atmega128()), avrprof_run::part::named)?;
    if part.features.contains(Features::MUL) {
        return Ok(part);
    }
    let message = format!("the {} has no multiplier, and the kernels need one", part.name);
    Err(Error::new(message)
        .help("choose a part whose core is AVRe+, AVRxm or AVRxt in `avrprof parts`"))
}

/// Shows how many kernels are measured, and says to go on until Ctrl-C.
fn until_interrupted() -> impl FnMut(u64, u64) -> bool {
    let mut progress = None;
    move |done, total| {
        progress.get_or_insert_with(|| Progress::new("kernels", Some(total))).update(done);
        !interrupted()
    }
}

/// The status of `papers` or `compare`, whose report has been written.
fn conclude(destination: &Destination, cut_short: bool, failures: &[String]) -> Status {
    if cut_short && !destination.is_on_screen() {
        warn("interrupted: the report holds only what was measured by then");
    }
    match (cut_short, failures) {
        (true, _) => Status::Interrupted,
        (_, []) => Status::Success,
        _ => Status::CheckFailed,
    }
}

/// Help for a mistyped method, of a command that takes the catalogue's and perhaps `more`.
fn suggest_method(typed: &str, more: impl IntoIterator<Item = &'static str>) -> String {
    let names: Vec<_> = METHODS.iter().map(|method| method.name).chain(more).collect();
    avrprof_image::did_you_mean(typed, names.iter().copied())
        .unwrap_or_else(|| format!("choose from {}", names.join(", ")))
}

fn explain_catalogue(error: catalogue::Error) -> Error {
    let help = match &error {
        catalogue::Error::UnknownMethod(typed) => Some(suggest_method(typed, None)),
        catalogue::Error::Name(_) => Some(
            "use letters, digits and `_`, no digit first, and no register, keyword or macro"
                .to_owned(),
        ),
        catalogue::Error::NoSuchOption { .. } => {
            Some("`avrprof gen --help` lists each method's options".to_owned())
        }
        _ => None,
    };
    Error::new(error).maybe_help(help)
}

fn explain_measure(failure: measure::Failure) -> Error {
    match failure {
        measure::Failure::Catalogue(error) => explain_catalogue(error),
        wrong => Error::new(wrong).help("this is a bug in avrprof: please report it"),
    }
}
