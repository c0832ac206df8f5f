//! The calls that the experiments compare.

use avrprof_report::Report;
use avrprof_report::papers::Metric;
use avrprof_sim::part::atmega128;

use crate::Variant;
use crate::measure::{Effort, Failure, Trial};

pub const BITS: u32 = 1024;

/// A kernel, and the byte that fills its second operand, which for a power is the exponent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run(pub &'static str, u8);

const HALF_ONES: u8 = 0xaa;
const ALL_ONES: u8 = 0xff;

pub const ROLLED: Run = Run("montgomery", HALF_ONES);
pub const UNROLLED: Run = Run("montgomery:unroll=8", HALF_ONES);
pub const ROLLED_MAC: Run = Run("montgomery:extension=mac", HALF_ONES);
pub const UNROLLED_MAC: Run = Run("montgomery:unroll=8:extension=mac", HALF_ONES);
pub const BINARY_AVERAGE: Run = Run("modexp-binary", HALF_ONES);
pub const BINARY_WORST: Run = Run("modexp-binary", ALL_ONES);
pub const WINDOW: Run = Run("modexp-window:window=4", ALL_ONES);
pub const UNROLLED_WINDOW: Run = Run("modexp-window:unroll=8:window=4", ALL_ONES);

impl Run {
    pub fn variant(self) -> Variant {
        self.0.parse().expect("the experiments name methods and options that exist")
    }

    pub fn report(self) -> Result<Report, Failure> {
        let kernel = self.variant().configure(BITS)?.generate();
        // Both operands lie below the random modulus, whose top bit is set, unless one is an exponent.
        let mut inputs = [0x5d, self.1].map(|byte| vec![byte; BITS as usize / 8]);
        if self.variant().method.name == "montgomery" {
            inputs[1].pop();
        }
        Ok(Trial::new(&kernel, BITS, Effort::ONCE, atmega128()).with_inputs(inputs).run()?.report)
    }
}

/// Unlike the other papers' figures, these are the whole function's.
pub fn value_of(metric: Metric, report: &Report) -> Option<u64> {
    match metric {
        Metric::Cycles => Some(report.cycles),
        Metric::FunctionBytes => Some(report.code_bytes.into()),
        Metric::StackBytes => Some(report.stack_bytes.into()),
        Metric::Multiplications => {
            let mut calls = report.edges.iter().filter(|edge| edge.caller.ends_with("_scan"));
            calls.find(|edge| edge.callee.ends_with("_multiply")).map(|edge| edge.calls)
        }
        _ => None,
    }
}
