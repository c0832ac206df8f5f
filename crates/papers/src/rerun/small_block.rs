//! The multiplications that take and leave their values in registers, and so have no ABI.

use avrprof_isa::{ByteAddress, Class, DataAddress, Instruction, Op, Reg, WordAddress};
use avrprof_kernels::karatsuba::{self, RegisterBlock};
use avrprof_report::papers::Metric;
use avrprof_sim::{Config, Executed, Machine, Stop, part};
use num_bigint::BigUint;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::measure::Failure;

const RUNS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SmallBlock {
    product_scanning: bool,
    bits: u32,
}

/// The instructions of one run.
pub struct Counts(Vec<Executed>);

impl SmallBlock {
    pub fn find(method: &str, bits: u32) -> Option<Self> {
        let product_scanning = method == "small-product-scanning";
        (product_scanning || method == "small-block").then_some(Self { product_scanning, bits })
    }

    /// Checks the product of all ones, and of some uniform operands.
    pub fn run(self) -> Result<Counts, Failure> {
        let bytes = self.bits as usize / 8;
        let (name, RegisterBlock { asm, a, b, product, .. }) = match self.product_scanning {
            true => ("small_product_scanning", karatsuba::small_product_scanning(bytes)),
            false => ("small_block", karatsuba::small_block(bytes)),
        };
        let code = asm.finish(name).machine_code(ByteAddress(0));
        let config = Config::new(part::atmega128());
        let top_of_ram: DataAddress = *config.ram().end();
        let mut machine = Machine::new(config, &code).expect("a small block fits in flash");
        let mut random = ChaCha8Rng::seed_from_u64(0);
        for run in 0..RUNS {
            random.fill_bytes(&mut machine.state.registers);
            if run == 0 {
                a.iter().chain(&b).for_each(|byte| machine.state.registers[byte.index()] = 0xff);
            }
            let expected = number(&machine, &a) * number(&machine, &b);
            machine.clear_profile();
            machine.call(WordAddress(0), top_of_ram);
            let stop = machine.run(machine.cycles + 10_000);
            if stop != Stop::Returned || number(&machine, &product) != expected {
                let message = format!("it does not give the product {expected:#x}");
                return Err(Failure::Wrong { kernel: name.to_owned(), bits: self.bits, message });
            }
        }
        let mut executed = machine.profile().executed;
        executed.retain(|executed| executed.instruction.op != Op::Ret);
        Ok(Counts(executed))
    }
}

fn number(machine: &Machine, registers: &[Reg]) -> BigUint {
    let bytes = registers.iter().map(|register| machine.state.registers[register.index()]);
    BigUint::from_bytes_le(&bytes.collect::<Vec<_>>())
}

impl Counts {
    pub fn count(&self, metric: Metric) -> Option<u64> {
        let counts: fn(Instruction) -> bool = match metric {
            Metric::Cycles => return Some(self.0.iter().map(|executed| executed.cycles).sum()),
            Metric::Mul => |instruction| instruction.class() == Class::Mul,
            Metric::Add => |instruction| instruction.class() == Class::Add,
            Metric::Mov => |instruction| matches!(instruction.op, Op::Mov | Op::Movw),
            Metric::Clr => {
                |instruction| instruction.op == Op::Eor && instruction.d == instruction.r
            }
            _ => return None,
        };
        let counted = self.0.iter().filter(|executed| counts(executed.instruction));
        Some(counted.map(|executed| executed.count).sum())
    }
}
