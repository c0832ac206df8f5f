//! Builds a list of statements over any number of values, each of which is defined once.

use super::instruction::{Binary, Condition, Label, Op, Register};

/// A loop may have this many parameters, which leaves every host a few registers to work with.
pub const MAX_PARAMETERS: usize = 9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Constant(i32),
    Pinned(Register),
    /// The result of the statement with this index.
    Result(u32),
}

impl Value {
    pub const ZERO: Self = Self::Constant(0);
    /// The host's addresses of the machine's state and of the shared block.
    pub const STATE: Self = Self::Pinned(Register::STATE);
    pub const SHARED: Self = Self::Pinned(Register::SHARED);
    /// The cycles that may still pass. It alone changes, by [`Function::add_to_budget`].
    pub const BUDGET: Self = Self::Pinned(Register::BUDGET);
}

/// The host's address `base + index + offset`.
#[derive(Clone, Copy, Debug)]
pub struct Pointer {
    base: Value,
    index: Value,
    offset: i32,
}

impl Pointer {
    pub fn at(base: Value, offset: i32) -> Self {
        Self { base, index: Value::ZERO, offset }
    }

    pub fn indexed(base: Value, index: Value, offset: i32) -> Self {
        match index {
            Value::Constant(index) => Self::at(base, offset + index),
            _ => Self { base, index, offset },
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Comparison(pub Value, pub Condition, pub Value);

impl Comparison {
    /// Returns the comparison that holds where this one gives `outcome`.
    pub fn gives(self, outcome: bool) -> Self {
        if outcome { self } else { Self(self.0, self.1.inverse(), self.2) }
    }
}

pub(super) struct Statement {
    pub op: Op,
    pub operands: [Value; 3],
    /// Whether the result replaces the budget.
    pub sets_budget: bool,
}

#[derive(Default)]
pub struct Function {
    pub(super) statements: Vec<Statement>,
    pub(super) labels: usize,
}

/// Returns the size of the smallest access that covers `width` bits.
fn bytes(width: u32) -> u8 {
    width.div_ceil(8).next_power_of_two() as u8
}

impl Function {
    fn push<const N: usize>(&mut self, op: Op, given: [Value; N]) -> Value {
        let operands = std::array::from_fn(|index| *given.get(index).unwrap_or(&Value::ZERO));
        self.statements.push(Statement { op, operands, sets_budget: false });
        Value::Result(self.statements.len() as u32 - 1)
    }

    pub fn constant(&mut self, value: impl Into<i64>) -> Value {
        let value = value.into();
        i32::try_from(value).map_or_else(|_| self.push(Op::Constant(value), []), Value::Constant)
    }

    pub fn binary(&mut self, operation: Binary, a: Value, b: Value) -> Value {
        match (operation, a, b) {
            (Binary::Multiply | Binary::And, _, Value::ZERO) => b,
            (Binary::Multiply, _, Value::Constant(1)) | (_, _, Value::ZERO) => a,
            (_, Value::Constant(_), Value::Result(_)) if operation.commutes() => {
                self.binary(operation, b, a)
            }
            _ => self.push(Op::Binary(operation), [a, b]),
        }
    }

    pub fn with_constant(&mut self, operation: Binary, a: Value, b: impl Into<i64>) -> Value {
        let b = self.constant(b);
        self.binary(operation, a, b)
    }

    pub fn mask(&mut self, value: Value, width: u32) -> Value {
        self.push(Op::Mask(width as u8), [value])
    }

    pub fn add_to_budget(&mut self, cycles: Value) {
        let (op, operands) = (Op::Binary(Binary::Add), [Value::BUDGET, cycles, Value::ZERO]);
        if cycles != Value::ZERO {
            self.statements.push(Statement { op, operands, sets_budget: true });
        }
    }

    pub fn load(&mut self, width: u32, Pointer { base, index, offset }: Pointer) -> Value {
        self.push(Op::Load { bytes: bytes(width), offset }, [base, index])
    }

    pub fn store(&mut self, width: u32, Pointer { base, index, offset }: Pointer, value: Value) {
        self.push(Op::Store { bytes: bytes(width), offset }, [base, index, value]);
    }

    pub fn add_to_memory(&mut self, Pointer { base, index, offset }: Pointer, value: Value) {
        self.push(Op::AddToMemory { offset }, [base, index, value]);
    }

    pub fn prefetch(&mut self, Pointer { base, index, offset }: Pointer) {
        self.push(Op::Prefetch { offset }, [base, index]);
    }

    fn compare(&mut self, Comparison(a, condition, b): Comparison) -> Condition {
        self.push(Op::Compare(condition), [a, b]);
        condition
    }

    /// Returns 1 if `comparison` holds, and otherwise 0.
    pub fn set(&mut self, comparison: Comparison) -> Value {
        let condition = self.compare(comparison);
        self.push(Op::Set(condition), [])
    }

    pub fn select(&mut self, comparison: Comparison, then: Value, otherwise: Value) -> Value {
        let condition = self.compare(comparison);
        self.push(Op::Select(condition), [then, otherwise])
    }

    pub fn unsigned_min(&mut self, a: Value, b: Value) -> Value {
        self.select(Comparison(a, Condition::Below, b), a, b)
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels as u32 - 1)
    }

    pub fn branch(&mut self, comparison: Comparison, cold_block: Label) {
        let condition = self.compare(comparison);
        self.push(Op::Branch(condition, cold_block), []);
    }

    /// Starts a cold block, after the last branch to it. It may use the values from before the
    /// first such branch. Once it has jumped or left, the main path goes on.
    pub fn start_cold_block(&mut self, label: Label) {
        self.push(Op::Cold(label), []);
    }

    /// Starts a loop, and returns its parameters, which are at first the `arguments`.
    pub fn start_loop(&mut self, header: Label, arguments: &[Value]) -> Vec<Value> {
        self.pass(Op::Header(header), arguments);
        (0..arguments.len()).map(|index| self.push(Op::Parameter(index as u8), [])).collect()
    }

    pub fn jump(&mut self, header: Label, arguments: &[Value]) {
        self.pass(Op::Jump(header), arguments);
    }

    fn pass(&mut self, op: Op, arguments: &[Value]) {
        for (&argument, index) in arguments.iter().zip(0..) {
            self.push(Op::Argument(index), [argument]);
        }
        self.push(op, []);
    }

    /// Goes to the code whose address is at `entry`.
    pub fn leave(&mut self, Pointer { base, index, offset }: Pointer, pc: Value) {
        self.push(Op::Leave { offset }, [base, index, pc]);
    }

    pub fn return_to_runtime(&mut self) {
        self.push(Op::Return, []);
    }
}
