//! Collects the warnings of a run, and gives each its kind.

use avrprof_isa::{Flow, WordAddress};
use avrprof_report::{Warning, WarningKind};
use avrprof_sim::{self as sim, Machine};

use crate::{Target, place};

pub(super) fn of_run(target: &Target, machine: &Machine) -> Vec<Warning> {
    let image = target.image();
    let placed = |warning: &sim::Warning| {
        let mut message = warning.kind.to_string();
        if let sim::WarningKind::NoHandler(vector) = warning.kind {
            message += &format!("; the vector is {}", machine.config().part.vector_name(vector));
        }
        Warning::new(kind(&warning.kind), message)
            .at(place(image.functions(), warning.address.byte()))
    };
    let mut warnings: Vec<_> = machine.host.warnings().iter().map(placed).collect();
    let is_explained = warnings.iter().any(|warning| warning.kind == WarningKind::Reset);
    if has_started_again(machine) && !is_explained {
        let message = "the program started again from address 0";
        warnings.push(Warning::new(WarningKind::Reset, message));
    }
    if image.symbols_differ() {
        let message = "the symbols are those of other code, so the names of functions may be wrong";
        warnings.push(Warning::new(WarningKind::WrongSymbols, message));
    }
    warnings.extend(target.doubt.iter().map(|doubt| Warning::new(WarningKind::WrongPart, doubt)));
    for region in machine.profiler.regions().iter().filter(|region| region.open > 0) {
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
        | Simulated::FlashStore
        | Simulated::Break => WarningKind::NotModelled,
        Simulated::ProtectedWrite => WarningKind::ProtectedWrite,
        Simulated::SpmOutsideBoot | Simulated::PoweredOff => WarningKind::IgnoredWrite,
        Simulated::SleepNotEnabled => WarningKind::SleepDisabled,
        Simulated::UndefinedResult(_) => WarningKind::UndefinedOperands,
        Simulated::TransmitterOverrun | Simulated::ReceiverOverrun => WarningKind::Overrun,
        Simulated::WatchdogReset | Simulated::NoHandler(_) => WarningKind::Reset,
        Simulated::WaitsForEver(_) => WarningKind::EndlessWait,
        Simulated::RegionNotOpen(_) => WarningKind::UnopenedRegion,
        Simulated::TooManyRegions(_) => WarningKind::TooManyRegions,
    }
}

/// Whether the reset vector has run twice, as after a call through a null pointer.
fn has_started_again(machine: &Machine) -> bool {
    let reset = machine.program.slot(WordAddress(0));
    reset.is_some_and(|slot| {
        let is_vector = slot.instruction.flow() == Flow::Jump
            && slot.instruction.target(WordAddress(0)).is_some_and(|to| to.0 > 0);
        is_vector && slot.count > 1
    })
}
