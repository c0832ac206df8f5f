//! Random programs that end, and that stay inside memory on every simulator.

use avrprof_isa::{Class, Instruction, Op, Reg, WordAddress, decode};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

pub const SPL: i32 = 0x3d;
pub const SPH: i32 = 0x3e;
pub const SREG: i32 = 0x3f;
/// One loop counter for each level of nesting in each function, out of the pointers' reach.
const COUNTERS: i32 = 0x200;
const STACK_TOP: i32 = 0x8ff;

pub struct Program {
    pub flash: Vec<u8>,
    pub functions: Vec<WordAddress>,
}

pub struct Generator {
    pub random: ChaCha8Rng,
    words: Vec<u16>,
    starts: Vec<u32>,
    /// The functions that may be called.
    functions: Vec<u32>,
    /// Those that a sweep may call.
    leaves: Vec<u32>,
    /// How many loops and branches are open.
    depth: i32,
}

pub fn r(number: u8) -> Reg {
    Reg::new(number)
}

/// `BRBS` or `BRBC` on Z, to stand at `from`.
pub fn on_zero(op: Op, from: u32, to: u32) -> Instruction {
    Instruction { bit: 1, k: to as i32 - from as i32 - 1, ..Instruction::new(op) }
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let random = ChaCha8Rng::seed_from_u64(seed);
        // Room for the jump at reset and for interrupt vectors.
        Self {
            random,
            words: vec![0; 128],
            starts: Vec::new(),
            functions: Vec::new(),
            leaves: Vec::new(),
            depth: 0,
        }
    }

    pub fn here(&self) -> u32 {
        self.words.len() as u32
    }

    pub fn start_function(&mut self) -> u32 {
        self.starts.push(self.here());
        self.here()
    }

    /// Emits `op` with `register` as whichever of its operands is one.
    pub fn emit(&mut self, op: Op, register: Reg, k: i32) {
        self.put(Instruction { d: register, r: register, k, ..Instruction::new(op) });
    }

    pub fn emit_two(&mut self, op: Op, d: Reg, r: Reg) {
        self.put(Instruction { d, r, ..Instruction::new(op) });
    }

    pub fn put(&mut self, instruction: Instruction) {
        self.words.extend_from_slice(&instruction.encode().unwrap());
    }

    pub fn patch(&mut self, at: u32, instruction: Instruction) {
        let words = instruction.encode().unwrap();
        self.words[at as usize..][..words.len()].copy_from_slice(&words);
    }

    /// Mostly one of a few, so that instructions depend on each other.
    fn register(&mut self) -> Reg {
        let few = [0, 1, 2, 3, 16, 17, 18, 19, 24, 25, 30, 31];
        match self.random.random_bool(0.8) {
            true => r(*few.choose(&mut self.random).unwrap()),
            false => r(self.random.random_range(0..32)),
        }
    }

    fn byte(&mut self) -> i32 {
        let any = self.random.random_range(0..256);
        *[0, 1, 0x7f, 0x80, 0xff, any, any, any].choose(&mut self.random).unwrap()
    }

    /// One of `ops`, with random operands.
    pub fn any_of(&mut self, ops: &[Op]) -> Instruction {
        let op = *ops.choose(&mut self.random).unwrap();
        loop {
            let any = self.byte();
            let k = *[any, any & 63].choose(&mut self.random).unwrap();
            let bit = self.random.random_range(0..7);
            let wanted = Instruction { op, d: self.register(), r: self.register(), bit, k };
            if let Ok(words) = wanted.encode() {
                return decode(words[0], 0).unwrap();
            }
        }
    }

    pub fn put_any(&mut self, ops: &[Op]) {
        let instruction = self.any_of(ops);
        self.put(instruction);
    }

    fn arithmetic(&mut self) -> Instruction {
        let last = Op::ALL.iter().position(|&op| op == Op::Bclr).unwrap();
        self.any_of(&Op::ALL[..=last])
    }

    /// Operations that hand a carry on, as long numbers do.
    fn chain(&mut self) {
        let chains = [
            (Op::Add, Op::Adc),
            (Op::Sub, Op::Sbc),
            (Op::Cp, Op::Cpc),
            (Op::Subi, Op::Sbci),
            (Op::Cpi, Op::Cpc),
            (Op::Lsr, Op::Ror),
            (Op::Neg, Op::Sbc),
            (Op::Mul, Op::Adc),
        ];
        let (first, rest) = *chains.choose(&mut self.random).unwrap();
        let (to, from) = (self.register().number(), self.register().number());
        let in_a_row = self.random.random_bool(0.6) && ![first, rest].contains(&Op::Subi);
        for index in 0..self.random.random_range(2..10) {
            let op = if index == 0 { first } else { rest };
            if in_a_row && op != Op::Cpi {
                self.emit_two(op, r((to + index) % 32), r((from + index) % 32));
            } else {
                self.put_any(&[op]);
            }
            if self.random.random_bool(0.15) {
                self.put_any(&[Op::Mov, Op::Ldi, Op::Movw, Op::Dec, Op::Eor]);
            }
        }
    }

    fn accesses(&mut self) {
        for pointer in [Reg::X, Reg::Y, Reg::Z] {
            // Few bytes in all, so that the pointers often meet.
            self.emit(Op::Andi, pointer, 0x83);
            self.emit(Op::Ldi, pointer.high(), 4);
        }
        let indirect = |op: &Op| {
            let is_memory = matches!(op.spec().class, Class::Load | Class::Store);
            is_memory && matches!(op.spec().mnemonic, "ld" | "ldd" | "st" | "std")
        };
        let ops: Vec<_> = Op::ALL.iter().copied().filter(indirect).collect();
        for _ in 0..self.random.random_range(1..12) {
            let access = self.any_of(&ops);
            let arithmetic = self.arithmetic();
            for instruction in [access, arithmetic] {
                if instruction.d.number() < 26 && instruction.r.number() < 26 {
                    self.put(instruction);
                }
            }
        }
    }

    fn direct_access(&mut self) {
        let register = self.register();
        let address = match self.random.random_bool(0.2) {
            true => self.register().number().into(),
            false => 0x400 + self.random.random_range(0..4),
        };
        let op = *[Op::Lds, Op::Sts].choose(&mut self.random).unwrap();
        self.emit(op, register, address);
    }

    /// Reaches a register through a pointer.
    fn mapped_access(&mut self) {
        let (target, other) = (self.random.random_range(0..26), self.random.random_range(0..26));
        self.emit(Op::Andi, Reg::Z, 0);
        self.emit(Op::Ldi, Reg::Z.high(), 0);
        let op = *[Op::LddZ, Op::StdZ].choose(&mut self.random).unwrap();
        self.emit(op, r(other), target);
    }

    fn flash_read(&mut self) {
        self.emit(Op::Ldi, Reg::Z.high(), 1);
        let op = *[Op::Lpm, Op::LpmZ, Op::LpmZInc, Op::ElpmZ].choose(&mut self.random).unwrap();
        let to = self.random.random_range(0..30);
        self.emit(op, r(to), 0);
    }

    fn status(&mut self) {
        self.put_any(&[Op::Ldi, Op::Mov]);
        if self.random.random_bool(0.5) {
            // I stays as it is.
            self.emit(Op::In, r(17), SREG);
            self.emit(Op::Andi, r(16), 0x7f);
            self.emit(Op::Andi, r(17), 0x80);
            self.emit_two(Op::Or, r(16), r(17));
            self.emit(Op::Out, r(16), SREG);
        } else {
            let register = self.register();
            self.emit(Op::In, register, SREG);
        }
    }

    fn skip(&mut self) {
        self.put_any(&[Op::Cpse, Op::Sbrc, Op::Sbrs]);
        let skipped = self.arithmetic();
        // simavr 1.6 takes some ADIW and SBIW for two words long.
        match skipped.op {
            Op::Adiw | Op::Sbiw => self.direct_access(),
            _ => self.put(skipped),
        }
    }

    fn nested(&mut self) {
        self.depth += 1;
        let items = self.random.random_range(1..5);
        self.items(items);
        self.depth -= 1;
    }

    fn branch_over(&mut self) {
        let branch = self.any_of(&[Op::Brbs, Op::Brbc]);
        let at = self.here();
        self.put(Instruction { k: 1, ..branch });
        self.emit(Op::Nop, r(0), 0);
        self.nested();
        match (self.here() - at - 1) as i32 {
            k @ ..64 => self.patch(at, Instruction { k, ..branch }),
            k => self.patch(at + 1, Instruction { k: k - 1, ..Instruction::new(Op::Rjmp) }),
        }
    }

    pub fn repeat(&mut self, times: i32, body: impl FnOnce(&mut Self)) {
        let counter = COUNTERS + 8 * self.functions.len() as i32 + self.depth;
        self.emit(Op::Ldi, r(20), times);
        let top = self.here();
        self.emit(Op::Sts, r(20), counter);
        body(self);
        self.emit(Op::Lds, r(20), counter);
        self.emit(Op::Dec, r(20), 0);
        self.put(Instruction { bit: 1, k: 2, ..Instruction::new(Op::Brbs) });
        self.emit(Op::Jmp, r(0), top as i32);
    }

    /// A loop as compilers and kernels write them: counted in a register, over a buffer.
    fn sweep(&mut self) {
        let (counter, pointer) = (r(20), *[Reg::X, Reg::Z].choose(&mut self.random).unwrap());
        let (any, few) = (self.random.random_range(1..40), self.random.random_range(1..5));
        let iterations = *[any, few].choose(&mut self.random).unwrap();
        self.emit(Op::Ldi, counter, iterations);
        self.emit(Op::Andi, pointer, 3);
        self.emit(Op::Ldi, pointer.high(), 4);
        let steps = match (pointer == Reg::X, self.random.random_bool(0.7)) {
            (true, true) => [Op::LdXInc, Op::StXInc],
            (true, false) => [Op::LdXDec, Op::StXDec],
            (false, true) => [Op::LdZInc, Op::StZInc],
            (false, false) => [Op::LdZDec, Op::StZDec],
        };
        let (top, tests_first) = (self.here(), self.random.random_bool(0.3));
        if tests_first {
            self.emit(Op::Dec, counter, 0);
            self.emit(Op::Nop, r(0), 0);
        }
        for _ in 0..self.random.random_range(1..9) {
            match self.random.random_range(0..8) {
                0 | 1 => {
                    let access = self.any_of(&steps);
                    self.emit(access.op, r(access.d.number().max(access.r.number()) % 20), 0);
                }
                2 if !self.leaves.is_empty() => {
                    let leaf = *self.leaves.choose(&mut self.random).unwrap();
                    self.emit(Op::Call, r(0), leaf as i32);
                }
                3 => {
                    self.put_any(&[Op::Sbrc, Op::Sbrs]);
                    self.emit(Op::Inc, r(2), 0);
                }
                _ => self.low_arithmetic(),
            }
        }
        if tests_first {
            self.emit(Op::Rjmp, r(0), top as i32 - self.here() as i32 - 1);
            self.patch(top + 1, on_zero(Op::Brbs, top + 1, self.here()));
        } else {
            self.emit(Op::Dec, counter, 0);
            self.put(on_zero(Op::Brbc, self.here(), top));
        }
    }

    /// Arithmetic that leaves a sweep's counter and pointer alone.
    pub fn low_arithmetic(&mut self) {
        let instruction = std::iter::repeat_with(|| self.arithmetic()).find(|i| i.d.number() < 20);
        self.put(instruction.unwrap());
    }

    /// Stores through Y, which now and then points at one of the bytes just pushed.
    fn overwrite_pushed(&mut self, pushes: u8) {
        self.emit(Op::In, Reg::Y, SPL);
        self.emit(Op::In, Reg::Y.high(), SPH);
        self.put_any(&[Op::Sbrc, Op::Sbrs]);
        self.emit(Op::Ldi, Reg::Y.high(), 4);
        let displacement = self.random.random_range(0..=pushes);
        self.emit(Op::StdY, r(3), displacement.into());
    }

    /// A function as short as libgcc's, which may call an earlier one or branch into it.
    fn leaf(&mut self) {
        let start = self.start_function();
        let pushes = self.random.random_range(0..3);
        (0..pushes).for_each(|_| self.put_any(&[Op::Push]));
        (0..self.random.random_range(0..5)).for_each(|_| self.low_arithmetic());
        if self.random.random_bool(0.3) {
            self.overwrite_pushed(pushes);
        }
        let last = self.leaves.last().copied();
        if let Some(leaf) = last.filter(|_| self.random.random_bool(0.5)) {
            self.emit(Op::Call, r(0), leaf as i32);
        }
        (0..pushes).for_each(|number| self.emit(Op::Pop, r(number), 0));
        if let Some(leaf) = last.filter(|_| self.random.random_bool(0.3)) {
            let branch = self.any_of(&[Op::Brbs, Op::Brbc]);
            self.put(Instruction { k: leaf as i32 - self.here() as i32 - 1, ..branch });
        }
        self.emit(Op::Ret, r(0), 0);
        self.leaves.push(start);
    }

    fn point_z_at(&mut self, address: u32) {
        self.emit(Op::Ldi, Reg::Z, address as i32 & 0xff);
        self.emit(Op::Ldi, Reg::Z.high(), address as i32 >> 8);
    }

    /// Goes to an earlier function, so that nothing recurses.
    fn go_to_function(&mut self, ops: [Op; 3]) -> bool {
        let Some(&target) = self.functions.choose(&mut self.random) else { return false };
        let distance = target as i32 - self.here() as i32 - 1;
        match self.random.random_range(0..3) {
            0 if distance >= -2048 => self.emit(ops[0], r(0), distance),
            1 => self.emit(ops[1], r(0), target as i32),
            _ => {
                self.point_z_at(target);
                self.emit(ops[2], r(0), 0);
            }
        }
        true
    }

    pub fn move_sp(&mut self, op: Op, bytes: i32) {
        self.emit(Op::In, Reg::Y, SPL);
        self.emit(Op::In, Reg::Y.high(), SPH);
        self.emit(op, Reg::Y, bytes);
        self.emit(Op::In, r(0), SREG);
        self.put(Instruction { bit: 7, ..Instruction::new(Op::Bclr) });
        self.emit(Op::Out, Reg::Y.high(), SPH);
        self.emit(Op::Out, r(0), SREG);
        self.emit(Op::Out, Reg::Y, SPL);
    }

    fn frame(&mut self) {
        let bytes = self.random.random_range(1..40);
        self.move_sp(Op::Sbiw, bytes);
        self.nested();
        self.move_sp(Op::Adiw, bytes);
    }

    fn item(&mut self) {
        match self.random.random_range(0..if self.depth < 3 { 24 } else { 19 }) {
            0 | 1 => self.sweep(),
            2..6 => {
                let instruction = self.arithmetic();
                self.put(instruction);
            }
            6..10 => self.chain(),
            10 | 11 => self.accesses(),
            12 => self.direct_access(),
            13 if self.random.random_bool(0.3) => self.mapped_access(),
            13 => self.flash_read(),
            14 | 15 => self.status(),
            16 | 17 => self.skip(),
            18 => _ = self.go_to_function([Op::Rcall, Op::Call, Op::Icall]),
            19 | 20 => self.branch_over(),
            21 => {
                let times = self.random.random_range(1..6);
                self.repeat(times, Self::nested);
            }
            22 => self.frame(),
            _ => {
                self.put_any(&[Op::Push]);
                self.nested();
                self.put_any(&[Op::Pop]);
            }
        }
    }

    pub fn items(&mut self, count: u32) {
        (0..count).for_each(|_| self.item());
    }

    /// A few functions, and a main loop that goes round `rounds` times after `prepare`.
    pub fn program(mut self, rounds: i32, prepare: impl FnOnce(&mut Self)) -> Program {
        self.depth = 1;
        (0..3).for_each(|_| self.leaf());
        for _ in 0..4 {
            let (start, items) = (self.start_function(), self.random.random_range(1..8));
            self.items(items);
            let is_tail_call =
                self.random.random_bool(0.3) && self.go_to_function([Op::Rjmp, Op::Jmp, Op::Ijmp]);
            if !is_tail_call {
                self.emit(Op::Ret, r(0), 0);
            }
            self.functions.push(start);
        }
        let main = self.start_function();
        self.patch(0, Instruction { k: main as i32, ..Instruction::new(Op::Jmp) });
        for (port, value) in [(SPH, STACK_TOP >> 8), (SPL, STACK_TOP & 0xff)] {
            self.emit(Op::Ldi, r(16), value);
            self.emit(Op::Out, r(16), port);
        }
        prepare(&mut self);
        for register in Reg::all().rev() {
            let value = self.byte();
            self.emit(Op::Ldi, r(16), value);
            self.emit_two(Op::Mov, register, r(16));
        }
        self.depth = 0;
        self.repeat(rounds, |this| {
            this.depth = 1;
            this.items(25);
        });
        self.put(Instruction { bit: 7, ..Instruction::new(Op::Bclr) });
        self.emit(Op::Sleep, r(0), 0);
        self.finish()
    }

    pub fn finish(self) -> Program {
        Program {
            flash: self.words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            functions: self.starts.into_iter().map(WordAddress).collect(),
        }
    }
}
