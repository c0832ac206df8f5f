//! Encodes instructions for AArch64, by part C of the Arm Architecture Reference Manual.

use super::instruction::{Architecture, Binary, Condition, Instruction, Op, Operand, Register};

/// The host's number of each [`Register`]. Platforms reserve x18, and Rust x19, x29 and x30.
const NUMBERS: [u8; 25] =
    [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 20, 21, 22, 23, 24, 25, 26, 27, 28];
/// These hold an operand or an address within one instruction.
const FIRST: u32 = 16;
const SECOND: u32 = 17;
/// The register that reads as zero.
const ZERO: u32 = 31;

pub(super) const ARCHITECTURE: Architecture = Architecture {
    registers: NUMBERS.len(),
    encode: |code, instruction| Encoder(code).instruction(instruction),
    patch: |bytes, distance| {
        let (branch, words) = (u32::from_le_bytes(*bytes), (distance / 4 + 1) as u32);
        let field = if branch == B { words & 0x3ff_ffff } else { (words & 0x7_ffff) << 5 };
        *bytes = (branch | field).to_le_bytes();
    },
};

/// # Safety
///
/// As for [`super::call`].
#[cfg(target_arch = "aarch64")]
#[expect(unsafe_code)]
pub unsafe fn call(code: u64, state: *mut u8, shared: *mut u8, mut budget: u64) -> (u64, u64) {
    let pc;
    // SAFETY: the code changes no register but those of `NUMBERS`, `FIRST` and `SECOND`, which are
    // named here or may be changed by any C function. The caller answers for its accesses.
    unsafe {
        std::arch::asm!(
            "blr x3",
            in("x0") state, in("x1") shared, inout("x2") budget, inout("x3") code => pc,
            out("x20") _, out("x21") _, out("x22") _, out("x23") _, out("x24") _, out("x25") _,
            out("x26") _, out("x27") _, out("x28") _, clobber_abi("C"),
        );
    }
    (budget, pc)
}

// The opcodes, all for 64 bits, with zeros in their fields.
const ADD: u32 = 0x8b00_0000;
const SUB: u32 = 0xcb00_0000;
const SUBS: u32 = 0xeb00_0000;
const AND: u32 = 0x8a00_0000;
const ANDS: u32 = 0xea00_0000;
const ORR: u32 = 0xaa00_0000;
const EOR: u32 = 0xca00_0000;
const MUL: u32 = 0x9b00_7c00;
const ADD_IMMEDIATE: u32 = 0x9100_0000;
const SUB_IMMEDIATE: u32 = 0xd100_0000;
const UBFM: u32 = 0xd340_0000;
const CSEL: u32 = 0x9a80_0000;
const CSINC: u32 = 0x9a80_0400;
const MOVN: u32 = 0x9280_0000;
const MOVZ: u32 = 0xd280_0000;
const MOVK: u32 = 0xf280_0000;
const STUR: u32 = 0x3800_0000;
const LDUR: u32 = 0x3840_0000;
const PRFUM: u32 = 0x3880_0000;
const FOR_A_STORE: u32 = 0x10;
/// This turns any of those accesses into the form whose offset is a register.
const BY_REGISTER: u32 = 0x0020_6800;
const B: u32 = 0x1400_0000;
const B_COND: u32 = 0x5400_0000;
const BR: u32 = 0xd61f_0000;
const RET: u32 = 0xd65f_03c0;

/// A base register, and an offset that fits a load or else is in [`SECOND`].
#[derive(Clone, Copy)]
struct Memory(u32, Option<i32>);

fn number(register: Register) -> u32 {
    NUMBERS[usize::from(register.0)].into()
}

fn condition_code(condition: Condition) -> u32 {
    match condition {
        Condition::Equal | Condition::Disjoint => 0x0,
        Condition::NotEqual | Condition::NotDisjoint => 0x1,
        Condition::NotBelow => 0x2,
        Condition::Below => 0x3,
        Condition::NotLess => 0xa,
        Condition::Less => 0xb,
    }
}

struct Encoder<'a>(&'a mut Vec<u8>);

impl Encoder<'_> {
    fn instruction(&mut self, &Instruction { op, to, operands: [a, b, c] }: &Instruction) {
        let (to, scratch) = (number(to), number(Register::SCRATCH));
        match op {
            Op::Move => self.mov(to, a),
            Op::Constant(value) => self.constant(to, value),
            Op::Binary(operation) => self.binary(operation, to, a, b),
            Op::Mask(width) => self.move_bits(to, a, 0, u32::from(width) - 1),
            Op::Load { bytes, offset } => {
                let from = self.memory(a, b, offset);
                self.access(LDUR, bytes, to, from);
            }
            Op::Store { bytes, offset } => {
                let value = self.register(c, scratch);
                let to = self.memory(a, b, offset);
                self.access(STUR, bytes, value, to);
            }
            Op::AddToMemory { offset } => {
                let addend = self.register(c, scratch);
                // With the whole address in one register, the other can take the word.
                let Memory(base, near) = self.memory(a, b, offset);
                if let Some(offset) = near {
                    self.constant(SECOND, offset.into());
                }
                self.three(ADD, SECOND, base, SECOND);
                self.access(LDUR, 8, FIRST, Memory(SECOND, Some(0)));
                self.three(ADD, FIRST, FIRST, addend);
                self.access(STUR, 8, FIRST, Memory(SECOND, Some(0)));
            }
            Op::Prefetch { offset } => {
                let line = self.memory(a, b, offset);
                self.access(PRFUM, 8, FOR_A_STORE, line);
            }
            Op::Compare(Condition::Disjoint | Condition::NotDisjoint) => self.on(ANDS, ZERO, a, b),
            Op::Compare(_) => self.on(SUBS, ZERO, a, b),
            Op::Set(condition) => {
                self.three(CSINC | condition_code(condition.inverse()) << 12, to, ZERO, ZERO);
            }
            Op::Select(condition) => self.on(CSEL | condition_code(condition) << 12, to, a, b),
            Op::Branch(condition, _) => self.word(B_COND | condition_code(condition)),
            Op::Jump(_) => self.word(B),
            Op::Leave { offset } => {
                self.mov(scratch, c);
                let entry = self.memory(a, b, offset);
                self.access(LDUR, 8, FIRST, entry);
                self.word(BR | FIRST << 5);
            }
            Op::Return => self.word(RET),
            Op::Cold(_) | Op::Header(_) | Op::Argument(_) | Op::Parameter(_) => {}
        }
    }

    fn word(&mut self, word: u32) {
        self.0.extend(word.to_le_bytes());
    }

    fn three(&mut self, opcode: u32, d: u32, n: u32, m: u32) {
        self.word(opcode | m << 16 | n << 5 | d);
    }

    /// Emits an instruction on three registers, after bringing its operands to some.
    fn on(&mut self, opcode: u32, to: u32, a: Operand, b: Operand) {
        let (a, b) = (self.register(a, FIRST), self.register(b, SECOND));
        self.three(opcode, to, a, b);
    }

    /// Returns the register of `operand`, after moving any other kind to `spare`.
    fn register(&mut self, operand: Operand, spare: u32) -> u32 {
        let Operand::Register(register) = operand else {
            self.mov(spare, operand);
            return spare;
        };
        number(register)
    }

    fn mov(&mut self, to: u32, from: Operand) {
        match from {
            Operand::Register(from) => self.three(ORR, to, ZERO, number(from)),
            Operand::Constant(value) => self.constant(to, value.into()),
            Operand::Spilled(offset) => {
                let slot = self.memory(Operand::Register(Register::SHARED), Operand::ZERO, offset);
                self.access(LDUR, 8, to, slot);
            }
        }
    }

    fn constant(&mut self, to: u32, value: i64) {
        let part = |index: u32| u32::from((value >> (16 * index)) as u16);
        let (first, fill) = if value < 0 { (MOVN, 0xffff) } else { (MOVZ, 0) };
        self.word(first | (part(0) ^ fill) << 5 | to);
        for index in (1..4).filter(|&index| part(index) != fill) {
            self.word(MOVK | index << 21 | part(index) << 5 | to);
        }
    }

    /// Computes as much of an address as a load cannot, in [`FIRST`] and [`SECOND`].
    fn memory(&mut self, base: Operand, index: Operand, offset: i32) -> Memory {
        let mut base = self.register(base, FIRST);
        if let Operand::Register(index) = index {
            self.three(ADD, FIRST, base, number(index));
            base = FIRST;
        }
        let near = (-256..256).contains(&offset).then_some(offset);
        if near.is_none() {
            self.constant(SECOND, offset.into());
        }
        Memory(base, near)
    }

    fn access(&mut self, opcode: u32, bytes: u8, register: u32, Memory(base, near): Memory) {
        let offset = near.map_or(BY_REGISTER | SECOND << 16, |near| (near as u32 & 0x1ff) << 12);
        self.word(opcode | bytes.ilog2() << 30 | offset | base << 5 | register);
    }

    /// Keeps the bits of `from` up to the bit `top`, rotated right.
    fn move_bits(&mut self, to: u32, from: Operand, rotation: u32, top: u32) {
        let from = self.register(from, FIRST);
        self.word(UBFM | rotation << 16 | top << 10 | from << 5 | to);
    }

    fn binary(&mut self, operation: Binary, to: u32, a: Operand, b: Operand) {
        match (operation, b) {
            (Binary::Add, Operand::Constant(value @ -4095..4096)) => {
                let opcode = if value < 0 { SUB_IMMEDIATE } else { ADD_IMMEDIATE };
                let a = self.register(a, FIRST);
                self.word(opcode | value.unsigned_abs() << 10 | a << 5 | to);
            }
            (Binary::Add, _) => self.on(ADD, to, a, b),
            (Binary::Subtract, _) => self.on(SUB, to, a, b),
            (Binary::Multiply, _) => self.on(MUL, to, a, b),
            (Binary::And, _) => self.on(AND, to, a, b),
            (Binary::Or, _) => self.on(ORR, to, a, b),
            (Binary::Xor, _) => self.on(EOR, to, a, b),
            (Binary::ShiftLeft, Operand::Constant(count)) => {
                self.move_bits(to, a, (64 - count as u32) % 64, 63 - count as u32);
            }
            (Binary::ShiftRight, Operand::Constant(count)) => {
                self.move_bits(to, a, count as u32, 63);
            }
            (Binary::ShiftLeft | Binary::ShiftRight, _) => unreachable!("a count is a constant"),
        }
    }
}
