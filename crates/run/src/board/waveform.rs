//! Writes the pins and the handlers of a run as a waveform in the VCD format.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use avrprof_sim::Config;
use avrprof_sim::board::{Signal, Waveform};
use avrprof_sim::part::Pin;
use vcd::{SimulationCommand, TimescaleUnit, Value, Writer};

/// The run ended at the oscillator's cycle `end`. Times are rounded down to a nanosecond, and a
/// stimulus rounds them up to a cycle, so a waveform that is read back keeps its cycles.
pub(super) fn write(
    out: &mut dyn Write,
    waveform: &Waveform,
    config: &Config,
    end: u64,
) -> io::Result<()> {
    let (part, mut out) = (config.part, Writer::new(out));
    let nanoseconds = |time: u64| {
        (u128::from(time) * 1_000_000_000 / u128::from(config.frequency))
            .try_into()
            .unwrap_or(u64::MAX)
    };
    let pins = Pin::all_in(part.pins()).map(Signal::Pin);
    let signals = BTreeSet::from_iter(pins.chain(waveform.changes.iter().map(|it| it.signal)));

    out.timescale(1, TimescaleUnit::NS)?;
    out.add_module(&part.name)?;
    let mut codes = BTreeMap::new();
    for &signal in &signals {
        let name = match signal {
            Signal::Pin(pin) => pin.to_string(),
            Signal::Handler(vector) => part.vector_name(vector),
        };
        codes.insert(signal, out.add_wire(1, &name)?);
    }
    out.upscope()?;
    out.enddefinitions()?;

    let value = |level: Option<bool>| level.map_or(Value::Z, Value::from);
    let (first, later) =
        waveform.changes.split_at(waveform.changes.partition_point(|it| it.time == 0));
    out.timestamp(0)?;
    out.begin(SimulationCommand::Dumpvars)?;
    for (&signal, &code) in &codes {
        let unchanged = matches!(signal, Signal::Handler(_)).then_some(false);
        out.change_scalar(
            code,
            value(first.iter().rfind(|it| it.signal == signal).map_or(unchanged, |it| it.level)),
        )?;
    }
    out.end()?;
    let mut last = 0;
    for change in later {
        if std::mem::replace(&mut last, change.time) != change.time {
            out.timestamp(nanoseconds(last))?;
        }
        out.change_scalar(codes[&change.signal], value(change.level))?;
    }
    // A viewer shows a level only up to the last time in the file.
    if end > last && !waveform.is_full() {
        out.timestamp(nanoseconds(end))?;
    }
    Ok(())
}
