//! The figures that can be gated, and the settings that the configuration has for each.

use avrprof_report::figures::Figures;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::values::{Count, Limit};

/// One value for each figure: cycles, stack, code, and the seven classes of the mix.
pub(crate) type PerMetric<T> = [T; 10];

/// The first few figures are gated unless the configuration says otherwise.
pub(crate) const GATED_BY_DEFAULT: usize = 3;

/// Each figure's key in the configuration, with its value.
pub(crate) fn of(figures: &Figures) -> PerMetric<(String, u64)> {
    let main = [
        ("cycles".into(), figures.cycles),
        ("stack_bytes".into(), figures.stack_bytes.into()),
        ("code_bytes".into(), figures.code_bytes.into()),
    ];
    join(main, figures.mix.entries().map(|(class, count)| (format!("mix.{class}"), count)))
}

fn join<T>(main: [T; GATED_BY_DEFAULT], mix: [T; 7]) -> PerMetric<T> {
    let mut all = main.into_iter().chain(mix);
    std::array::from_fn(|_| all.next().expect("three and seven make ten"))
}

/// The growth that is allowed over the baseline.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// Of cycles. The default is 0.
    cycles: Option<Limit>,
    /// Of the stack. The default is 0.
    stack_bytes: Option<Limit>,
    /// Of code. The default is 0.
    code_bytes: Option<Limit>,
    /// Of the instructions of each class. A class is gated only if it is named.
    mix: Option<Classes<Limit>>,
}

impl Limits {
    pub(crate) fn each(&self) -> PerMetric<Option<Limit>> {
        join([self.cycles, self.stack_bytes, self.code_bytes], Classes::each(self.mix))
    }
}

pub(crate) fn ceilings(
    main: [Option<u64>; GATED_BY_DEFAULT],
    mix: Option<Classes<Count>>,
) -> PerMetric<Option<u64>> {
    join(main, Classes::each(mix).map(|ceiling| ceiling.map(|count| count.0)))
}

/// A value for any of the classes of instruction.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "{T}ByClass")]
pub struct Classes<T> {
    load: Option<T>,
    store: Option<T>,
    mul: Option<T>,
    add: Option<T>,
    movw: Option<T>,
    stack: Option<T>,
    other: Option<T>,
}

impl<T: Copy> Classes<T> {
    fn each(classes: Option<Self>) -> [Option<T>; 7] {
        classes.map_or([None; 7], |Self { load, store, mul, add, movw, stack, other }| {
            [load, store, mul, add, movw, stack, other]
        })
    }
}
