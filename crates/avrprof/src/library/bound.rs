//! Static bounds on the stack and on cycles.

use std::fmt;

use avrprof_bound::{Options, Requirements};
use avrprof_image::Image;
use avrprof_render::Format;
use avrprof_report::bound as model;
use avrprof_run::{MachineOptions, Target};

use super::error::Error;

/// An analysis that is ready to [`run`](Self::run). Its other methods are the options of
/// `avrprof bound` that have their names, and [`loops`](Self::loops) is `--loop`.
#[derive(Clone, Debug)]
pub struct Bound<'a> {
    pub(super) image: &'a Image,
    pub(super) machine: &'a MachineOptions,
    pub(super) function: Option<String>,
    pub(super) options: Options,
    pub(super) requirements: Requirements,
    /// The first option that could not be read.
    pub(super) error: Option<Error>,
}

impl Bound<'_> {
    /// Bounds this function or handler, and not the whole program.
    #[must_use]
    pub fn function(self, name: &str) -> Self {
        Self { function: Some(name.to_owned()), ..self }
    }

    avrprof_bound::bound_options!(method, options);
    avrprof_bound::bound_requirements!(method, requirements);
    option_by_name!(options, requirements);

    /// Works the bounds out.
    pub fn run(self) -> Result<Bounds, Error> {
        self.error.map_or(Ok(()), Err)?;
        let target = Target::new(self.image.clone(), self.machine).map_err(Error::of)?;
        let bounds = avrprof_bound::bound(&target, self.function.as_deref(), &self.options);
        Ok(Bounds(bounds.map_err(Error::of)?.needing_cycles(self.requirements.cycles)))
    }
}

/// The report of [`Bound::run`], in which `None` is no bound. It displays as the text that the
/// command line prints.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bounds(model::Bounds);

impl Bounds {
    /// Whether the stack is bounded and fits, and with [`cycles`](Bound::cycles) the cycles are bounded.
    pub fn passed(&self) -> bool {
        self.0.verdict == model::Verdict::Fits
    }

    /// The most stack that any run can use.
    pub fn stack_bytes(&self) -> Option<u32> {
        self.0.figures.stack_bytes
    }

    /// No run takes fewer cycles.
    pub fn min_cycles(&self) -> Option<u64> {
        self.0.figures.min_cycles
    }

    /// No run takes more cycles.
    pub fn max_cycles(&self) -> Option<u64> {
        self.0.figures.max_cycles
    }

    /// All of it, as `--format json` writes it.
    pub fn to_json(&self) -> String {
        avrprof_render::json(&self.0)
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = avrprof_render::bound::document(&self.0, false).render(Format::Text);
        write!(f, "{}", anstream::adapter::strip_str(&text.map_err(|_| fmt::Error)?))
    }
}
