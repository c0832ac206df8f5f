//! Calls a kernel, checks it, and gives its figures.

use avrprof_firmware::catalogue::{self, Kernel, Operation, Options, Parameter};
use avrprof_isa::{ByteAddress, Class, DataAddress, Op, Reg, WordAddress};
use avrprof_sim::{Config, Machine, Part, Stop, part};
use num_bigint::BigUint;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// One call's figures. `cycles`, `code_bytes` and `stack_bytes` are the body's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Figures {
    pub cycles: u64,
    pub code_bytes: u64,
    pub stack_bytes: u64,
    pub function_cycles: u64,
    pub function_bytes: u64,
    pub function_stack_bytes: u64,
    pub loads: u64,
    pub stores: u64,
    pub muls: u64,
}

/// A kernel, and the part that it runs on.
pub struct Subject {
    pub kernel: Kernel,
    part: &'static Part,
}

impl Subject {
    pub fn new(method: &str, options: &Options) -> Self {
        Self { kernel: catalogue::generate(method, options).unwrap(), part: &part::ATMEGA128 }
    }

    pub fn on(self, part: &'static Part) -> Self {
        Self { part, ..self }
    }

    /// Checks `runs` calls on uniform and hard operands of `bytes`, and that all take the same
    /// time, unless the method is `modexp-binary`. Gives the slowest.
    pub fn check(&self, bytes: usize, runs: u64) -> Figures {
        let mut machine = self.machine();
        let mut random = ChaCha8Rng::seed_from_u64(bytes as u64);
        let all: Vec<_> = (0..runs)
            .map(|run| self.call(&mut machine, bytes, &self.inputs(&mut random, bytes, run)))
            .collect();
        let slowest = *all.iter().max_by_key(|figures| figures.cycles).unwrap();
        let constant = all.iter().all(|figures| figures.cycles == slowest.cycles);
        assert!(constant || self.kernel.config.method.name == "modexp-binary", "time varies");
        slowest
    }

    /// Checks one call on these inputs, given in the order of the prototype.
    pub fn check_on(&self, bytes: usize, inputs: &[BigUint]) -> Figures {
        self.call(&mut self.machine(), bytes, inputs)
    }

    fn machine(&self) -> Machine {
        let code = self.kernel.program.machine_code(ByteAddress(0));
        let mut config = Config::new(self.part);
        config.flash_bytes = config.flash_bytes.max((code.len() as u32).next_power_of_two());
        config.ram_bytes = 32 << 10;
        config.mac_extension = self.kernel.config.mac;
        Machine::new(config, &code).unwrap()
    }

    fn inputs(&self, random: &mut ChaCha8Rng, bytes: usize, run: u64) -> Vec<BigUint> {
        let mut next = || BigUint::from_bytes_le(&operand(random, bytes, run));
        let (a, b, n) = (next(), next(), next() | BigUint::from(1u8));
        let n = n | BigUint::from(1u8) << (8 * bytes - 1);
        match self.kernel.config.method.operation {
            Operation::Multiply => vec![a, b],
            Operation::Square => vec![a],
            Operation::MontgomeryReduce => vec![((a % &n) << (8 * bytes)) + b, n],
            Operation::Modexp => vec![a % &n, b, n],
            _ => vec![a % &n, b % &n, n],
        }
    }

    fn expected(&self, bytes: usize, inputs: &[BigUint]) -> BigUint {
        let (a, n) = (&inputs[0], &inputs[inputs.len() - 1]);
        let over_radix = || (BigUint::from(1u8) << (8 * bytes)).modinv(n).unwrap();
        match self.kernel.config.method.operation {
            Operation::Multiply => a * &inputs[1],
            Operation::Square => a * a,
            Operation::ModAdd => (a + &inputs[1]) % n,
            Operation::ModSub => (a + n - &inputs[1]) % n,
            Operation::Montgomery => a * &inputs[1] * over_radix() % n,
            Operation::MontgomeryReduce => a * over_radix() % n,
            Operation::Modexp => a.modpow(&inputs[1], n),
        }
    }

    fn call(&self, machine: &mut Machine, bytes: usize, inputs: &[BigUint]) -> Figures {
        let name = &self.kernel.config.name;
        let mut garbage = ChaCha8Rng::seed_from_u64(machine.cycles);
        let state = &mut machine.state;
        let (stack, top) = (0x6000, 0x6000 + 8 * bytes + 0x100);
        garbage.fill_bytes(&mut state.registers);
        garbage.fill_bytes(&mut state.data[stack - 0x100..top]);
        state.registers[1] = 0;
        state.set_sreg(garbage.next_u32() as u8 & 0x7f);

        let (mut free, mut register, mut result) = (stack + 0x11, 26, 0..0);
        let mut unread = inputs.iter();
        for parameter in self.kernel.config.signature().parameters() {
            let mut buffer = |operands| {
                let start = free + garbage.next_u32() as usize % 16;
                free = start + operands * bytes + 8;
                (start..start + operands * bytes, (start as u16).to_le_bytes().to_vec())
            };
            let value = match parameter {
                Parameter::Result { operands } => {
                    let pointer;
                    (result, pointer) = buffer(operands);
                    pointer
                }
                Parameter::Input { operands, .. } => {
                    let (range, pointer) = buffer(operands);
                    let mut value = unread.next().unwrap().to_bytes_le();
                    value.resize(range.len(), 0);
                    state.data[range].copy_from_slice(&value);
                    pointer
                }
                Parameter::Words => vec![(bytes / 4) as u8],
                Parameter::N0 => {
                    let inverse = inputs[inputs.len() - 1].modinv(&(BigUint::from(1u8) << 32));
                    inverse.unwrap().to_u32_digits()[0].wrapping_neg().to_le_bytes().to_vec()
                }
            };
            register -= value.len().next_multiple_of(2);
            state.registers[register..][..value.len()].copy_from_slice(&value);
        }
        let (registers, mut memory) = (state.registers, state.data[..top].to_vec());

        let start = machine.cycles;
        machine.clear_profile();
        machine.call(WordAddress(0), DataAddress(stack as u16));
        let entry_sp = machine.state.sp;
        let mut lowest_sp = entry_sp;
        let mut between_halves = false;
        let stop = machine.run_observed(start + 4_000_000_000, |machine, instruction| {
            if instruction.op == Op::Out {
                between_halves = instruction.k != 0x3d;
            } else if !between_halves {
                lowest_sp = lowest_sp.min(machine.state.sp);
            }
        });
        assert_eq!(stop, Stop::Returned, "{name}");

        let state = &machine.state;
        let found = BigUint::from_bytes_le(&state.data[result.clone()]);
        let expected = self.expected(bytes, inputs);
        assert!(found == expected, "{name} on {inputs:x?}:\n gave {found:x}\n  not {expected:x}");
        memory[result.clone()].copy_from_slice(&state.data[result]);
        assert!(memory[stack + 1..] == state.data[stack + 1..top], "{name} wrote outside r");
        assert_eq!((state.registers[1], state.sp), (0, stack as u16), "{name}: r1 and SP");
        for saved in Reg::all().filter(|register| register.is_call_saved()) {
            assert_eq!(state.registers[saved.index()], registers[saved.index()], "{name}: {saved}");
        }
        self.figures(machine, machine.cycles - start, (entry_sp - lowest_sp).into())
    }

    fn figures(&self, machine: &mut Machine, function_cycles: u64, stack: u64) -> Figures {
        let program = &self.kernel.program;
        let entry_words = program.symbols().next().unwrap().bytes as usize / 2;
        let code = program.machine_code(ByteAddress(0));
        let opening: Vec<_> = program.instructions(ByteAddress(0)).take(21).collect();
        let pushes = opening.iter().take_while(|i| i.op == Op::Push).count() as u64;
        let moves = opening[pushes as usize..].iter().take(3);
        let moves = moves.take_while(|i| i.op == Op::Movw && i.d >= Reg::X).count() as u64;
        let clears = u64::from(code[2 * entry_words - 4..][..2] == [0x11, 0x24]);
        let ret = 2 + u64::from(self.part.return_address_bytes);
        let executed = machine.profile().executed;
        let count = |class| {
            executed.iter().filter(|e| e.instruction.class() == class).map(|e| e.count).sum()
        };
        Figures {
            cycles: function_cycles - 4 * pushes - moves - clears - ret,
            code_bytes: code.len() as u64 - 2 * (2 * pushes + moves + clears + 1),
            stack_bytes: stack - pushes,
            function_cycles,
            function_bytes: code.len() as u64,
            function_stack_bytes: stack,
            loads: count(Class::Load),
            stores: count(Class::Store),
            muls: count(Class::Mul),
        }
    }
}

/// All ones, then by turns uniform bytes, runs of extreme ones, and equal halves.
fn operand(random: &mut ChaCha8Rng, bytes: usize, run: u64) -> Vec<u8> {
    let mut value = vec![0xff; bytes];
    if run % 4 == 1 {
        random.fill_bytes(&mut value);
    } else if run > 0 {
        let mut byte = 0;
        for (index, place) in value.iter_mut().enumerate() {
            let [change, kind, any, _] = random.next_u32().to_le_bytes();
            if index == 0 || change < 80 {
                byte = [0, 0, 0xff, 0xff, 0xff, 1, 0xfe, any][usize::from(kind % 8)];
            }
            *place = byte;
        }
    }
    if run % 8 == 7 {
        value.copy_within(..bytes / 2, bytes - bytes / 2);
    }
    value
}
