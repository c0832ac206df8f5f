//! Takes a case's figures from static bounds.

use avrprof_report::bound::{Bounds, Verdict};
use avrprof_report::figures::{Figures, Share};
use avrprof_report::wording::counted;

use crate::measure::Measured;

/// The ending of a case whose cycles have no bound, and so are not gated.
pub(crate) const STACK_ONLY: &str = "a bound on the stack";

/// Fails with the problems of a case whose stack may not fit, or that lacks a bound.
pub(crate) fn measured(bounds: &Bounds) -> Result<Measured, Vec<String>> {
    let Some(stack_bytes) = bounds.figures.stack_bytes.filter(|_| bounds.verdict == Verdict::Fits)
    else {
        return Err(problems(bounds));
    };
    let cycles = bounds.figures.max_cycles;
    let shares = bounds.functions.iter().map(|function| {
        let stack_bytes = function.figures.stack_bytes.unwrap_or_default().into();
        (function.name.clone(), Share { stack_bytes, ..Share::default() })
    });
    Ok(Measured {
        figures: Figures {
            cycles: cycles.unwrap_or_default(),
            stack_bytes,
            functions: shares.collect(),
            ..Figures::default()
        },
        optional: Vec::from_iter(bounds.free_bytes.map(|free| ("free_bytes".into(), free as u64))),
        // So a case fails if it loses the bound on its cycles.
        ending: if cycles.is_some() { "bounds on the stack and the cycles" } else { STACK_ONLY }
            .into(),
        ..Measured::default()
    })
}

fn problems(bounds: &Bounds) -> Vec<String> {
    if let Some(free @ ..0) = bounds.free_bytes {
        return vec![format!(
            "the stack may need {} more than there is",
            counted(free.unsigned_abs(), "byte")
        )];
    }
    let unknowns = bounds.obstacles().map(|it| {
        let at = it.source.clone().unwrap_or_else(|| format!("{:#x}", it.address));
        crate::keys::as_keys(&format!("no bound, in `{}` at {at}: {}", it.function, it.message))
    });
    let problems = Vec::from_iter(unknowns);
    if problems.is_empty() {
        vec!["a program with interrupts has no bound on its cycles".into()]
    } else {
        problems
    }
}
