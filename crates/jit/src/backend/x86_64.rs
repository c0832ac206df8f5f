//! Encodes instructions for x86-64, by volume 2 of Intel's Software Developer's Manual.

use super::instruction::{Architecture, Binary, Condition, Instruction, Op, Operand, Register};

/// The host's number of each [`Register`]: rdi, rsi, r15, rax, and then the others but for rsp.
const NUMBERS: [u8; 15] = [7, 6, 15, 0, 1, 2, 3, 5, 8, 9, 10, 11, 12, 13, 14];
const SCRATCH: Operand = Operand::Register(Register::SCRATCH);

pub(super) const ARCHITECTURE: Architecture = Architecture {
    registers: NUMBERS.len(),
    encode: |code, instruction| Encoder(code).instruction(instruction),
    patch: |bytes, distance| *bytes = distance.to_le_bytes(),
};

/// # Safety
///
/// As for [`super::call`].
#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code)]
pub unsafe fn call(code: u64, state: *mut u8, shared: *mut u8, mut budget: u64) -> (u64, u64) {
    let pc;
    // SAFETY: the code changes no register but those of `NUMBERS`, which are all named or saved
    // here, and it returns with the stack as it was. The caller answers for its accesses.
    unsafe {
        std::arch::asm!(
            "push rbx", "push rbp", "call rax", "pop rbp", "pop rbx",
            in("rdi") state, in("rsi") shared, inout("r15") budget, inout("rax") code => pc,
            out("rcx") _, out("rdx") _, out("r8") _, out("r9") _, out("r10") _, out("r11") _,
            out("r12") _, out("r13") _, out("r14") _,
        );
    }
    (budget, pc)
}

/// What the r/m field of an instruction names.
#[derive(Clone, Copy)]
enum Rm {
    Register(u8),
    Memory { base: u8, index: Option<u8>, offset: i32 },
}

fn number(register: Register) -> u8 {
    NUMBERS[usize::from(register.0)]
}

fn memory(base: Operand, index: Operand, offset: i32) -> Rm {
    let number = |operand| match operand {
        Operand::Register(register) => Some(number(register)),
        _ => None,
    };
    Rm::Memory {
        base: number(base).expect("a base is in a register"),
        index: number(index),
        offset,
    }
}

fn condition_code(condition: Condition) -> u8 {
    match condition {
        Condition::Below => 0x2,
        Condition::NotBelow => 0x3,
        Condition::Equal | Condition::Disjoint => 0x4,
        Condition::NotEqual | Condition::NotDisjoint => 0x5,
        Condition::Less => 0xc,
        Condition::NotLess => 0xd,
    }
}

/// The digits that select an arithmetic instruction in the opcodes that they share.
const ADD: u8 = 0;
const OR: u8 = 1;
const AND: u8 = 4;
const SUB: u8 = 5;
const XOR: u8 = 6;
const CMP: u8 = 7;

struct Encoder<'a>(&'a mut Vec<u8>);

impl Encoder<'_> {
    fn instruction(&mut self, &Instruction { op, to, operands: [a, b, c] }: &Instruction) {
        match op {
            Op::Move => self.mov(to, a),
            Op::Constant(value) => self.mov_wide(to, value),
            Op::Binary(operation) => self.binary(operation, to, a, b),
            Op::Mask(width @ (8 | 16 | 32)) => {
                let from = self.rm(a);
                self.movzx(width / 8, to, from);
            }
            Op::Mask(width @ ..32) => {
                self.mov(to, a);
                self.with_immediate(4, AND, Rm::Register(number(to)), i32::MAX >> (31 - width));
            }
            Op::Mask(width) => {
                self.mov(to, a);
                self.mov_wide(Register::SCRATCH, (u64::MAX >> (64 - width)) as i64);
                self.arithmetic(AND, to, SCRATCH);
            }
            Op::Load { bytes, offset } => self.movzx(bytes, to, memory(a, b, offset)),
            Op::Store { bytes, offset } => self.store(bytes, memory(a, b, offset), c),
            Op::AddToMemory { offset } => match (c, memory(a, b, offset)) {
                (Operand::Constant(value), word) => self.with_immediate(8, ADD, word, value),
                (_, word) => {
                    let addend = self.register(c);
                    self.emit(8, &[0x01], number(addend), word);
                }
            },
            Op::Prefetch { offset } => self.emit(4, &[0x0f, 0x0d], 1, memory(a, b, offset)),
            Op::Compare(condition) => self.compare(condition, a, b),
            Op::Set(condition) => {
                let low_byte = Rm::Register(number(Register::SCRATCH));
                self.emit(1, &[0x0f, 0x90 | condition_code(condition)], 0, low_byte);
                self.movzx(1, to, low_byte);
            }
            Op::Select(condition) => {
                let (condition, then, otherwise) = match a == Operand::Register(to) {
                    true => (condition.inverse(), b, a),
                    false => (condition, a, b),
                };
                let then = self.rm(then);
                self.mov(to, otherwise);
                self.emit(8, &[0x0f, 0x40 | condition_code(condition)], number(to), then);
            }
            Op::Branch(condition, _) => {
                self.0.extend([0x0f, 0x80 | condition_code(condition), 0, 0, 0, 0]);
            }
            Op::Jump(_) => self.0.extend([0xe9, 0, 0, 0, 0]),
            Op::Leave { offset } => {
                self.mov(Register::SCRATCH, c);
                self.emit(4, &[0xff], 4, memory(a, b, offset));
            }
            Op::Return => self.0.push(0xc3),
            Op::Cold(_) | Op::Header(_) | Op::Argument(_) | Op::Parameter(_) => {}
        }
    }

    /// Emits an instruction whose operands have so many `bytes`, up to its immediate.
    fn emit(&mut self, bytes: u8, opcode: &[u8], reg: u8, rm: Rm) {
        let (base, index) = match rm {
            Rm::Register(number) => (number, None),
            Rm::Memory { base, index, .. } => (base, index),
        };
        if bytes == 2 {
            self.0.push(0x66);
        }
        let rex =
            u8::from(bytes == 8) << 3 | reg >> 3 << 2 | index.unwrap_or(0) >> 3 << 1 | base >> 3;
        // Without a prefix, the byte registers 4 to 7 would be ah, ch, dh and bh.
        if rex != 0 || bytes == 1 && (reg >= 4 || matches!(rm, Rm::Register(4..))) {
            self.0.push(0x40 | rex);
        }
        opcode.iter().for_each(|&byte| self.0.push(byte));
        let (reg, base) = ((reg & 7) << 3, base & 7);
        let Rm::Memory { offset, .. } = rm else { return self.0.push(0xc0 | reg | base) };
        let short = i8::try_from(offset).ok();
        let mode = if short.is_some() { 0x40 } else { 0x80 };
        // The number 4 announces a SIB byte, and as an index in that it stands for none.
        if index.is_some() || base == 4 {
            self.0.extend([mode | reg | 4, (index.unwrap_or(4) & 7) << 3 | base]);
        } else {
            self.0.push(mode | reg | base);
        }
        match short {
            Some(offset) => self.0.push(offset as u8),
            None => self.0.extend(offset.to_le_bytes()),
        }
    }

    /// Returns the r/m field for `operand`, after moving a constant to the scratch register.
    fn rm(&mut self, operand: Operand) -> Rm {
        match operand {
            Operand::Spilled(offset) => {
                Rm::Memory { base: number(Register::SHARED), index: None, offset }
            }
            _ => Rm::Register(number(self.register(operand))),
        }
    }

    /// Returns the register of `operand`, after moving any other kind to the scratch register.
    fn register(&mut self, operand: Operand) -> Register {
        let Operand::Register(register) = operand else {
            self.mov(Register::SCRATCH, operand);
            return Register::SCRATCH;
        };
        register
    }

    fn mov(&mut self, to: Register, from: Operand) {
        match from {
            Operand::Constant(value) => self.mov_wide(to, value.into()),
            _ if from == Operand::Register(to) => {}
            _ => {
                let from = self.rm(from);
                self.movzx(8, to, from);
            }
        }
    }

    fn mov_wide(&mut self, to: Register, value: i64) {
        let (to, is_narrow) = (number(to), u32::try_from(value).is_ok());
        let rex = u8::from(!is_narrow) << 3 | to >> 3;
        self.0.extend((rex != 0).then_some(0x40 | rex));
        self.0.push(0xb8 | to & 7);
        self.0.extend(&value.to_le_bytes()[..if is_narrow { 4 } else { 8 }]);
    }

    fn movzx(&mut self, bytes: u8, to: Register, from: Rm) {
        match bytes {
            1 => self.emit(1, &[0x0f, 0xb6], number(to), from),
            2 => self.emit(4, &[0x0f, 0xb7], number(to), from),
            _ => self.emit(bytes, &[0x8b], number(to), from),
        }
    }

    fn store(&mut self, bytes: u8, to: Rm, value: Operand) {
        let wide = u8::from(bytes > 1);
        if let Operand::Constant(value) = value {
            self.emit(bytes, &[0xc6 | wide], 0, to);
            self.0.extend(&value.to_le_bytes()[..bytes.min(4).into()]);
        } else {
            let value = self.register(value);
            self.emit(bytes, &[0x88 | wide], number(value), to);
        }
    }

    fn with_immediate(&mut self, bytes: u8, digit: u8, to: Rm, value: i32) {
        let is_short = i8::try_from(value).is_ok();
        self.emit(bytes, &[if is_short { 0x83 } else { 0x81 }], digit, to);
        self.0.extend(&value.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    fn arithmetic(&mut self, digit: u8, to: Register, other: Operand) {
        if let Operand::Constant(value) = other {
            self.with_immediate(8, digit, Rm::Register(number(to)), value);
        } else {
            let other = self.rm(other);
            self.emit(8, &[digit << 3 | 3], number(to), other);
        }
    }

    fn binary(&mut self, operation: Binary, to: Register, mut a: Operand, mut b: Operand) {
        let result = Operand::Register(to);
        if b == result && a != result {
            if operation.commutes() {
                (a, b) = (b, a);
            } else {
                self.mov(Register::SCRATCH, b);
                b = SCRATCH;
            }
        }
        // LEA adds without a move first.
        if let (Binary::Add, Operand::Register(_), false) = (operation, a, a == result) {
            match b {
                Operand::Constant(offset) => {
                    return self.emit(8, &[0x8d], number(to), memory(a, Operand::ZERO, offset));
                }
                Operand::Register(_) => return self.emit(8, &[0x8d], number(to), memory(a, b, 0)),
                Operand::Spilled(_) => {}
            }
        }
        self.mov(to, a);
        match (operation, b) {
            (Binary::Add, _) => self.arithmetic(ADD, to, b),
            (Binary::Subtract, _) => self.arithmetic(SUB, to, b),
            (Binary::And, _) => self.arithmetic(AND, to, b),
            (Binary::Or, _) => self.arithmetic(OR, to, b),
            (Binary::Xor, _) => self.arithmetic(XOR, to, b),
            (Binary::Multiply, _) => {
                let b = self.rm(b);
                self.emit(8, &[0x0f, 0xaf], number(to), b);
            }
            (Binary::ShiftLeft | Binary::ShiftRight, Operand::Constant(count)) => {
                let digit = if operation == Binary::ShiftLeft { 4 } else { 5 };
                self.emit(8, &[0xc1], digit, Rm::Register(number(to)));
                self.0.push(count as u8);
            }
            (Binary::ShiftLeft | Binary::ShiftRight, _) => unreachable!("a count is a constant"),
        }
    }

    fn compare(&mut self, condition: Condition, a: Operand, b: Operand) {
        let a = self.register(a);
        if !matches!(condition, Condition::Disjoint | Condition::NotDisjoint) {
            self.arithmetic(CMP, a, b);
        } else if let Operand::Constant(bits) = b {
            let is_byte = u8::try_from(bits).is_ok();
            let (bytes, opcode) = if is_byte { (1, 0xf6) } else { (8, 0xf7) };
            self.emit(bytes, &[opcode], 0, Rm::Register(number(a)));
            self.0.extend(&bits.to_le_bytes()[..bytes.min(4).into()]);
        } else {
            let b = self.rm(b);
            self.emit(8, &[0x85], number(a), b);
        }
    }
}
