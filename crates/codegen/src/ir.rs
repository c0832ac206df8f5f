//! The intermediate form: straight-line code over any number of one-byte values, each assigned once.
//!
//! The carry flag is implicit. Whatever the allocator adds between two steps leaves it alone. The code
//! reads its operands through X and Y, and writes its result through Z.

use avrprof_isa::{Op, Timing};

use crate::arithmetic::{Alu, Class, Datapath, Sign};
use crate::builder::{Reg, X, Y};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value(u16);

impl Value {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// An operand in memory, by the pointer that reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// Has no displacement, so its bytes are cheapest in ascending order.
    X,
    Y,
}

/// A byte of an operand. Those in memory are loaded when they are first needed.
#[derive(Clone, Copy, Debug)]
pub enum Byte {
    Value(Value),
    Input(Input, u8),
}

/// A byte of memory at a fixed distance from Y or Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Result(u8),
    Stack(u8),
    /// Of the input at Y, which is only read.
    Input(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Values that are in their registers at entry.
    Given,
    /// A value that is in a register at exit.
    Yield,
    Zero,
    Constant(u8),
    Load(Input, u8),
    /// Moves X.
    Seek(i8),
    /// Points Y at the stack slots.
    PointAtStack,
    Fetch(Slot),
    Store(Slot),
    Mul,
    Alu(Alu),
    /// 0xff if the carry is set, else 0. Keeps the carry.
    Mask,
    /// Sets the carry from a mask.
    SetCarry,
    /// Copies a mask to the T flag.
    SetT,
    /// The code up to the `Join` exists twice. A mask, or else the T flag, picks the side.
    Fork {
        minus_if_set: bool,
    },
    Join,
    Comment(u16),
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub operation: Operation,
    pub reads: [Option<Value>; 2],
    pub writes: [Option<Value>; 2],
    pub hints: Hints,
}

/// How to make room for a step.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    /// Evict values that memory already holds, even if they are needed sooner.
    pub thrifty: bool,
    /// Keep Y on its input, whose bytes can then be dropped and loaded again.
    pub hold_y: bool,
}

impl Operation {
    /// The registers that can take its result.
    pub fn class(self) -> Class {
        match self {
            Self::Constant(_) => Class::Upper,
            Self::Alu(alu) => alu.class(),
            _ => Class::Any,
        }
    }

    /// Whether r1:r0 must hold nothing else.
    pub fn claims_product_pair(self) -> bool {
        matches!(self, Self::Mul | Self::Yield)
    }

    /// Whether the carry matters before this step, given whether it does after it.
    pub fn needs_carry(self, afterwards: bool) -> bool {
        match self {
            Self::Alu(
                Alu::Sum { carry, .. }
                | Alu::SubtractImmediate { carry, .. }
                | Alu::Halve { carry },
            ) => carry,
            Self::Mask => true,
            Self::Alu(Alu::Com) | Self::Mul | Self::SetCarry | Self::Seek(_) => false,
            _ => afterwards,
        }
    }
}

impl Step {
    pub fn new(operation: Operation, reads: &[Value], writes: &[Value]) -> Self {
        let both = |values: &[Value]| [values.first().copied(), values.get(1).copied()];
        Self { operation, reads: both(reads), writes: both(writes), hints: Hints::default() }
    }

    pub fn cycles(&self, timing: &Timing) -> u32 {
        // A displacement of 0 is spelt as none, which is faster on some cores.
        let op = match self.operation {
            Operation::Load(Input::X, _) => Op::LdXInc,
            Operation::Load(Input::Y, 0) | Operation::Fetch(Slot::Result(0) | Slot::Input(0)) => {
                Op::LdY
            }
            Operation::Load(..) | Operation::Fetch(_) => Op::LddY,
            Operation::Store(Slot::Result(0)) => Op::StZ,
            Operation::Store(_) => Op::StdZ,
            Operation::Seek(_) => Op::Adiw,
            Operation::Mul => Op::Mul,
            _ => return self.words(),
        };
        timing.cycles(op).into()
    }

    /// A fork's are its test, its jumps and its NOP.
    pub fn words(&self) -> u32 {
        match self.operation {
            Operation::Given | Operation::Yield | Operation::Comment(_) | Operation::Join => 0,
            Operation::PointAtStack => 2,
            Operation::Fork { .. } => 3 + self.reads().count() as u32,
            _ => 1,
        }
    }

    pub fn reads(&self) -> impl Iterator<Item = Value> + use<> {
        self.reads.into_iter().flatten()
    }

    pub fn writes(&self) -> impl Iterator<Item = Value> + use<> {
        self.writes.into_iter().flatten()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Code {
    pub steps: Vec<Step>,
    /// For each value, the register that it must be in, if any.
    pub pins: Vec<Option<Reg>>,
    pub comments: Vec<String>,
}

impl Code {
    /// The last step that loads through Y, and the pointer's two bytes.
    pub fn last_load_through_y(&self) -> Option<(usize, [Option<Value>; 2])> {
        let loads = |step: &Step| matches!(step.operation, Operation::Load(Input::Y, _));
        self.steps.iter().rposition(loads).map(|last| (last, self.steps[last].reads))
    }

    pub fn value(&mut self, pin: Option<Reg>) -> Value {
        self.pins.push(pin);
        Value(u16::try_from(self.pins.len() - 1).expect("a kernel has few values"))
    }
}

/// Writes [`Code`], and remembers which bytes of the inputs it has loaded.
pub struct IrBuilder {
    code: Code,
    pub zero: Value,
    pub hints: Hints,
    pointers: [Option<[Value; 2]>; 2],
    loaded: [[Option<Value>; 64]; 2],
}

impl Default for IrBuilder {
    fn default() -> Self {
        Self::new()
    }
}

impl IrBuilder {
    pub fn new() -> Self {
        let mut code = Code::default();
        let zero = code.value(None);
        code.steps.push(Step::new(Operation::Zero, &[], &[zero]));
        Self { code, zero, hints: Hints::default(), pointers: [None; 2], loaded: [[None; 64]; 2] }
    }

    /// What `register` holds at entry.
    pub fn given(&mut self, register: Reg) -> Value {
        let value = self.code.value(Some(register));
        self.code.steps.insert(0, Step::new(Operation::Given, &[], &[value]));
        value
    }

    /// The bytes that a pointer points to at entry.
    pub fn input(&mut self, input: Input, bytes: usize) -> Vec<Byte> {
        let pointer = if input == Input::X { X } else { Y };
        self.pointers[input as usize] = Some([self.given(pointer), self.given(pointer.high())]);
        (0..bytes as u8).map(|index| Byte::Input(input, index)).collect()
    }

    /// Ends with `result` in the result buffer, each byte stored as soon as it is known.
    pub fn store(mut self, result: &[Value]) -> Code {
        let mut places = vec![None; self.code.pins.len()];
        for (index, value) in result.iter().enumerate() {
            places[value.index()] = Some(Slot::Result(index as u8));
        }
        let mut due = Vec::new();
        for step in std::mem::take(&mut self.code.steps) {
            self.code.steps.push(step);
            let store = |value: Value| {
                Some(Step::new(Operation::Store(places[value.index()]?), &[value], &[]))
            };
            due.extend(step.writes().filter_map(store));
            // Stores that wait for the end of a forked chain are not in the code twice.
            if !matches!(step.operation, Operation::Alu(Alu::Sum { sign: Sign::Either, .. })) {
                self.code.steps.append(&mut due);
            }
        }
        self.code
    }

    /// Ends with `values` in registers other than r1:r0.
    pub fn keep(mut self, values: &[Value]) -> Code {
        values.iter().for_each(|&value| self.act(Operation::Yield, &[value]));
        self.code
    }

    /// A step without a result.
    pub fn act(&mut self, operation: Operation, reads: &[Value]) {
        self.push(Step::new(operation, reads, &[]));
    }

    /// A step with one result.
    pub fn compute(&mut self, operation: Operation, reads: &[Value]) -> Value {
        let value = self.code.value(None);
        self.push(Step::new(operation, reads, &[value]));
        value
    }

    fn push(&mut self, step: Step) {
        self.code.steps.push(Step { hints: self.hints, ..step });
    }

    pub fn comment(&mut self, text: String) {
        self.act(Operation::Comment(self.code.comments.len() as u16), &[]);
        self.code.comments.push(text);
    }

    /// The low and high bytes of the product.
    pub fn mul(&mut self, x: Value, y: Value) -> [Value; 2] {
        let product = [self.code.value(None), self.code.value(None)];
        self.push(Step::new(Operation::Mul, &[x, y], &product));
        product
    }

    /// `x + y`, plus the carry if `carry`.
    pub fn add(&mut self, carry: bool, x: Value, y: Value) -> Value {
        self.sum(Sign::Plus, carry, x, y)
    }

    /// An operation of one operand, such as a shift or one with an immediate.
    pub fn unary(&mut self, alu: Alu, x: Value) -> Value {
        self.compute(Operation::Alu(alu), &[x])
    }

    pub fn constant(&mut self, byte: u8) -> Value {
        self.compute(Operation::Constant(byte), &[])
    }

    pub fn mask(&mut self) -> Value {
        self.compute(Operation::Mask, &[])
    }

    pub fn get(&mut self, byte: Byte) -> Value {
        let (input, index) = match byte {
            Byte::Value(value) => return value,
            Byte::Input(input, index) => (input, index),
        };
        let (side, at) = (input as usize, usize::from(index));
        self.loaded[side][at].unwrap_or_else(|| {
            let pointer = self.pointers[side].expect("input bytes come from `input`");
            let value = self.compute(Operation::Load(input, index), &pointer);
            *self.loaded[side][at].insert(value)
        })
    }

    pub fn get_all(&mut self, bytes: &[Byte]) -> Vec<Value> {
        bytes.iter().map(|&byte| self.get(byte)).collect()
    }

    /// Loads enough of `bytes` for X to pass over the rest without a seek, which would destroy the
    /// carry of a chain that reads them.
    pub fn approach(&mut self, bytes: &[Byte]) {
        let ahead = |byte: &Byte| match *byte {
            Byte::Input(Input::X, index) => self.loaded[0][usize::from(index)].is_none(),
            _ => false,
        };
        if let Some(last) = bytes.iter().rposition(ahead) {
            let run = bytes[..last].iter().rposition(|byte| !ahead(byte)).map_or(0, |at| at + 1);
            self.get_all(&bytes[..=run]);
        }
    }

    /// Lets go of those of `bytes` that can be loaded again.
    pub fn forget(&mut self, bytes: &[Byte]) {
        for &byte in bytes {
            if let Byte::Input(input, index) = byte {
                self.loaded[input as usize][usize::from(index)] = None;
            }
        }
    }
}

impl Datapath for IrBuilder {
    type Byte = Value;

    fn alu(&mut self, alu: Alu, x: Value, y: Value) -> Value {
        self.compute(Operation::Alu(alu), &[x, y])
    }
}
