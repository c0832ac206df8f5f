//! The figures of a whole program's run.

use avrprof_image::Image;
use avrprof_report::Report;
use avrprof_report::figures::{Figures, Share};

/// Stands for the flash that has no symbol and did not run, whose made-up names would shift.
const UNNAMED: &str = "(unnamed code and data)";

/// The figures of a whole program's run, with the size of all that did not run, so that any
/// growth of its code has a name.
pub fn figures(report: &Report, image: &Image) -> Figures {
    let mut figures = Figures::of(report);
    let mut unnamed = image.flash_bytes();
    for range in image.functions().iter() {
        if range.symbol.is_some() || figures.functions.contains_key(&range.name) {
            add_idle(&mut figures, range);
            unnamed = unnamed.saturating_sub(range.end.0 - range.start.0);
        }
    }
    if unnamed > 0 {
        figures
            .functions
            .insert(UNNAMED.into(), Share { code_bytes: unnamed.into(), ..Share::default() });
    }
    figures
}

/// Lists `range` by its size alone, unless it ran.
pub fn add_idle(figures: &mut Figures, range: &avrprof_image::Function) {
    let idle = Share { code_bytes: range.code_bytes.into(), ..Share::default() };
    figures.functions.entry(range.name.clone()).or_insert(idle);
}
