//! Puts the saved reports of users' calls into a comparison.

use avrprof_check::Argument;
use avrprof_kernels::catalogue::METHODS;
use avrprof_report::compare::MethodAtSize;
use avrprof_report::{Call, Report};

use crate::measure;

/// The figures of `report` under the name `method`: one entry, or one for each point of its sweep,
/// whose values count as bytes. `None` unless it is the report of a call.
pub fn entries(method: &str, report: &Report) -> Option<Vec<MethodAtSize>> {
    let call = report.call.as_ref()?;
    let mut operations = METHODS.iter().map(|method| method.operation);
    let known =
        operations.find(|&it| call.operation.as_deref() == Some(measure::comparison(it).name()));
    let entry = MethodAtSize {
        method: method.to_owned(),
        computes: known
            .map(|it| it.formula().to_owned())
            .or(call.operation.clone())
            .unwrap_or_default(),
        bits: operand_bits(call),
        cycles: report.cycles,
        code_bytes: report.code_bytes,
        stack_bytes: report.stack_bytes,
        mix: report.mix,
        body: report.body?,
        enlarged_flash: false,
    };
    let points = report.sweep.iter().map(|point| MethodAtSize {
        bits: u32::try_from(point.n.saturating_mul(8)).unwrap_or(u32::MAX),
        cycles: point.cycles,
        stack_bytes: point.stack_bytes,
        mix: point.mix,
        body: point.body,
        ..entry.clone()
    });
    Some(if report.sweep.is_empty() { vec![entry.clone()] } else { points.collect() })
}

/// The size of the first input buffer, or with none of the first buffer. A reduction's operand is
/// twice as long as its modulus, by which it is known.
fn operand_bits(call: &Call) -> u32 {
    // A report spells out the bytes of a file, so one that names a file is damaged.
    let words = call.arguments.iter().filter(|word| !word.to_lowercase().contains("file"));
    let buffers: Vec<_> =
        words.filter_map(|word| word.parse().ok()).filter(Argument::has_buffer).collect();
    let reduces = call.operation.as_ref().is_some_and(|name| name.ends_with("reduce"));
    let input = buffers.iter().find(|it| !matches!(it.bare(), Argument::Out(_)) && !reduces);
    input.or(buffers.first()).map_or(0, |argument| 8 * argument.bytes() as u32)
}
