//! Where each of our figures comes from.

use avrprof_isa::{ByteAddress, Class};
use avrprof_kernels::catalogue::WORD_SIZES;
use avrprof_report::papers::{Figure, Metric, Role};
use avrprof_report::{Address, Report};

use super::runs::{self, Run};
use super::small_block::SmallBlock;
use crate::Variant;
use crate::measure::{self, Failure, Measurement};

/// What has to run to give some figures.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    Kernel {
        method: String,
        variant: String,
        bits: u32,
    },
    SmallBlock(SmallBlock),
    Experiment(Run),
    /// Operand caching with more registers than an AVR has.
    Formula {
        bytes: u64,
        rows: u64,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub value: u64,
    pub enlarged_flash: bool,
}

impl From<u64> for Reading {
    fn from(value: u64) -> Self {
        Self { value, enlarged_flash: false }
    }
}

impl Source {
    pub fn of(figure: &Figure) -> Option<Self> {
        // A figure for no one size is a loop's, which shows best where the loop runs longest.
        let bits = figure.bits.unwrap_or(WORD_SIZES.most);
        let (method, variant) = (figure.method.clone(), figure.variant.clone());
        match figure.role {
            Role::Cited => None,
            Role::Model => {
                let rows = variant.strip_prefix("rows=")?.parse().ok()?;
                Some(Self::Formula { bytes: u64::from(bits / 8), rows })
            }
            // That one is a difference between two runs.
            _ if figure.metric == Metric::TableBytes => None,
            _ if figure.metric == Metric::Multiplications => Some(Self::Experiment(runs::WINDOW)),
            Role::Target | Role::Shown => Some(match SmallBlock::find(&method, bits) {
                Some(block) => Self::SmallBlock(block),
                None => Self::Kernel { method, variant, bits },
            }),
        }
    }

    /// Runs once, and gives our reading of each of `metrics`.
    pub fn read(&self, metrics: &[Metric]) -> Result<Vec<Option<Reading>>, Failure> {
        let metrics = metrics.iter().copied();
        Ok(match self {
            Self::Formula { bytes, rows } => {
                metrics.map(|_| Some(operand_caching_cycles(*bytes, *rows).into())).collect()
            }
            Self::SmallBlock(block) => {
                let executed = block.run()?;
                metrics.map(|metric| executed.count(metric).map(Reading::from)).collect()
            }
            Self::Experiment(run) => {
                let report = run.report()?;
                metrics.map(|metric| runs::value_of(metric, &report).map(Reading::from)).collect()
            }
            Self::Kernel { method, variant, bits } => {
                let variant = Variant::new(method, variant.split_whitespace());
                let variant = variant.expect("the tables name methods and options that exist");
                let kernel = variant.configure(*bits)?.generate();
                let measured = measure::slowest(&kernel, *bits, avrprof_sim::part::atmega128())?;
                let enlarged_flash = measured.enlarged_flash;
                let reading = |value| Reading { value, enlarged_flash };
                metrics.map(|metric| value_of(metric, &measured).map(reading)).collect()
            }
        })
    }
}

/// The formula that gives every figure in Hutter and Wenger's tables, their two `MOVW`s included.
fn operand_caching_cycles(n: u64, e: u64) -> u64 {
    let rows = n.div_ceil(e) - 1;
    let stores = (2 * n - e * rows) * (rows + 1);
    5 * n * n + 9 * stores - 8 * n + 10 * rows + 5
}

fn value_of(metric: Metric, measured: &Measurement) -> Option<u64> {
    let body = measured.body;
    Some(match metric {
        Metric::Cycles => body.cycles,
        Metric::CodeBytes => body.code_bytes.into(),
        Metric::FunctionBytes => measured.report.code_bytes.into(),
        Metric::StackBytes => body.stack_bytes.into(),
        Metric::Load => body.mix.load,
        Metric::Store => body.mix.store,
        Metric::Mul => body.mix.mul,
        Metric::Add => body.mix.add,
        Metric::Movw => body.mix.movw,
        Metric::Other => body.mix.other,
        // A word times a word takes 16 products. A word's square takes 10, as 6 of those repeat.
        Metric::InnerLoopCycles => loop_cycles(&measured.report, 16)?,
        Metric::DiagonalCycles => loop_cycles(&measured.report, 10)?,
        _ => return None,
    })
}

/// One turn of the busiest loop that holds this many multiplications, with its counter and branch.
fn loop_cycles(report: &Report, multiplications: usize) -> Option<u64> {
    let multiplies = |address: &&Address| {
        address.instruction().is_some_and(|instruction| instruction.class() == Class::Mul)
    };
    // Rounding gives each branch the cycles that it takes on every turn but the last.
    let usual = |address: &Address| (2 * address.cycles + address.count) / (2 * address.count);
    let mut turns = report.loops.iter().filter_map(|found| innermost_turn(report, found.start));
    let turn = turns.find(|turn| turn.iter().filter(multiplies).count() == multiplications)?;
    Some(turn.iter().map(usual).sum())
}

/// From `start` through the first jump back to it. Outer loops may jump there too.
fn innermost_turn(report: &Report, start: u32) -> Option<&[Address]> {
    let from_start = &report.addresses[report.addresses.partition_point(|at| at.address < start)..];
    let target = |at: &Address| at.instruction()?.target(ByteAddress(at.address).word());
    let last = from_start.iter().position(|at| target(at) == Some(ByteAddress(start).word()))?;
    Some(&from_start[..=last])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formula_gives_every_published_figure_for_operand_caching() {
        let mut figures = crate::published::figures();
        figures.retain(|figure| figure.table == "registers");
        assert_eq!(figures.len(), 30);
        for figure in figures {
            let rows = figure.variant["rows=".len()..].parse().unwrap();
            let bytes = u64::from(figure.bits.unwrap() / 8);
            assert_eq!(operand_caching_cycles(bytes, rows), figure.published, "{figure:?}");
        }
    }
}
