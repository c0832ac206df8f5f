//! Collects the warnings of a run, and gives each its kind.

use avrprof_report::{Function, Warning, WarningKind};
use avrprof_sim::{self as sim, Machine};

use crate::{Target, place};

pub(super) fn of_run(target: &Target, machine: &Machine) -> Vec<Warning> {
    let image = target.image();
    let placed = |warning: &sim::Warning| {
        Warning::new(kind(&warning.kind), warning.kind.to_string())
            .at(place(image.functions(), warning.address.byte()))
    };
    let mut warnings: Vec<_> = machine.warnings().iter().map(placed).collect();
    if image.symbols_differ() {
        let message = "the symbols are those of other code, so the names of functions may be wrong";
        warnings.push(Warning::new(WarningKind::WrongSymbols, message));
    }
    warnings.extend(target.doubt.iter().map(|doubt| Warning::new(WarningKind::WrongPart, doubt)));
    for region in machine.regions().iter().filter(|region| region.open > 0) {
        let message = format!("the run ended inside region `{}`", region.name);
        warnings.push(Warning::new(WarningKind::OpenRegion, message));
    }
    warnings
}

fn kind(warning: &sim::WarningKind) -> WarningKind {
    use sim::WarningKind as Simulated;
    match warning {
        Simulated::Unmodelled(_)
        | Simulated::UnknownCall(_)
        | Simulated::UnknownCounter(_)
        | Simulated::Break => WarningKind::NotModelled,
        Simulated::SleepNotEnabled => WarningKind::SleepDisabled,
        Simulated::UndefinedResult(_) => WarningKind::UndefinedOperands,
        Simulated::TransmitterOverrun => WarningKind::Overrun,
        Simulated::WatchdogReset | Simulated::NoHandler(_) => WarningKind::Reset,
        Simulated::WaitsForEver(_) => WarningKind::EndlessWait,
        Simulated::RegionNotOpen(_) => WarningKind::UnopenedRegion,
        Simulated::TooManyRegions(_) => WarningKind::TooManyRegions,
    }
}

/// avr-libc sends such an interrupt to the reset vector, unless the firmware has a catch-all.
pub(super) fn unhandled_interrupt(ran: &[Function]) -> Option<Warning> {
    let has_run = |name: &str| ran.iter().any(|function| function.name == name);
    let message = "an interrupt that has no handler restarted the program";
    (has_run("__bad_interrupt") && !has_run("__vector_default"))
        .then(|| Warning::new(WarningKind::Reset, message))
}
