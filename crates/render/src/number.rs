//! Numbers as people read them.

pub use avrprof_report::wording::{counted, grouped};

/// A difference with its sign: `+1,200`, `-3`, `0`.
pub fn signed(change: i128) -> String {
    let size = grouped(u64::try_from(change.unsigned_abs()).unwrap_or(u64::MAX));
    format!("{}{size}", ["-", "", "+"][(change.signum() + 1) as usize])
}

/// `part` over `whole`, from 0 to 1.
pub fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { (part as f64 / whole as f64).min(1.0) }
}

/// `part` of `whole` as `12.3%`. Only nothing is `0.0%`.
pub fn percent(part: u64, whole: u64) -> String {
    match 100.0 * share(part, whole) {
        tiny if tiny > 0.0 && tiny < 0.05 => "<0.1%".to_owned(),
        percent => format!("{percent:.1}%"),
    }
}

/// The change from `old` to `new` as `+1.25%`; empty if `old` is 0.
pub fn percent_change(old: u64, new: u64) -> String {
    match (old, i128::from(new) - i128::from(old)) {
        (0, _) => String::new(),
        (_, 0) => "0%".to_owned(),
        (_, change) => format!("{:+.2}%", 100.0 * change as f64 / old as f64),
    }
}

/// How long `cycles` take at `hertz`, to four digits: `154.6 µs`.
pub fn time(cycles: u64, hertz: u64) -> String {
    let seconds = cycles as f64 / hertz.max(1) as f64;
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")];
    let fitting = units.into_iter().find(|(size, _)| seconds >= size * 0.99995);
    let (size, unit) = fitting.unwrap_or((1e-9, "ns"));
    let value = seconds / size;
    let decimals = [9.9995, 99.995, 999.95].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$} {unit}")
}

/// `7372800` as `7.3728 MHz`.
pub fn frequency(hertz: u64) -> String {
    match hertz {
        1_000_000.. => format!("{} MHz", hertz as f64 / 1e6),
        1_000.. => format!("{} kHz", hertz as f64 / 1e3),
        _ => format!("{hertz} Hz"),
    }
}

/// A size as `3,778 B`.
pub fn bytes(count: u32) -> String {
    format!("{} B", grouped(count.into()))
}

/// A number for an axis, in few characters: `2.5`, `20k`, `1.5M`.
pub fn compact(value: f64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let fitting = units.into_iter().find(|(size, _)| value.abs() >= *size);
    match fitting {
        Some((size, unit)) => format!("{}{unit}", (value / size * 1e3).round() / 1e3),
        None => format!("{}", (value * 1e3).round() / 1e3 + 0.0),
    }
}

/// A part's name as its maker spells it: `ATmega328P`.
pub fn part(mcu: &str) -> String {
    let upper = mcu.to_ascii_uppercase();
    let series = ["ATmega", "ATtiny", "ATxmega"].into_iter().find_map(|series| {
        Some(series.to_owned() + upper.strip_prefix(&series.to_ascii_uppercase())?)
    });
    series.unwrap_or(upper)
}
