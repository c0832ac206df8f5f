//! How long values live, and how long they tie up a register.

use crate::ir::{Code, Operation, Step, Value};

pub struct Lifetimes {
    /// By value: the last step that reads it, or else the one that writes it.
    last_step: Vec<u16>,
    /// By value: the step that frees its register, once any results that inherit it are dead too.
    release: Vec<u16>,
}

impl Lifetimes {
    pub fn of(code: &Code) -> Self {
        let mut last_step = vec![0; code.pins.len()];
        let mut is_product = vec![false; code.pins.len()];
        for (now, step) in code.steps.iter().enumerate() {
            // What is yielded stays to the end.
            let until = if step.operation == Operation::Yield { code.steps.len() } else { now };
            let until = u16::try_from(until).expect("a kernel has few steps");
            step.reads().chain(step.writes()).for_each(|value| last_step[value.index()] = until);
            step.writes()
                .for_each(|value| is_product[value.index()] = step.operation == Operation::Mul);
        }
        let mut lifetimes = Self { release: last_step.clone(), last_step };
        for (now, step) in code.steps.iter().enumerate().rev() {
            // Given the choice, a sum does not go to a product's register, which is wanted back.
            let heir = match lifetimes.overwritable(now, step) {
                [Some(x), Some(y)] if is_product[x.index()] == is_product[y.index()] => None,
                [Some(x), Some(y)] => Some(if is_product[x.index()] { y } else { x }),
                [x, y] => x.or(y),
            };
            if let (Some(operand), Some(result)) = (heir, step.writes[0]) {
                lifetimes.release[operand.index()] = lifetimes.release[result.index()];
            }
        }
        lifetimes
    }

    pub fn ends_at(&self, value: Value, now: usize) -> bool {
        usize::from(self.last_step[value.index()]) == now
    }

    pub fn release(&self, value: Value) -> u16 {
        self.release[value.index()]
    }

    /// The operands whose register can take the step's result.
    pub fn overwritable(&self, now: usize, step: &Step) -> [Option<Value>; 2] {
        let Operation::Alu(alu) = step.operation else { return [None; 2] };
        let [x, y] = step.reads.map(|value| value.filter(|&value| self.ends_at(value, now)));
        [x, y.filter(|_| alu.commutes() && y != x)]
    }

    /// One move for each operand that must survive being overwritten, and one for each product
    /// that outlasts the next.
    pub fn least_moves(&self, code: &Code) -> u32 {
        let mut moves = 0;
        let mut product_release = 0;
        for (now, step) in code.steps.iter().enumerate() {
            match step.operation {
                Operation::Alu(_) => moves += u32::from(self.overwritable(now, step) == [None; 2]),
                Operation::Mul => {
                    moves += u32::from(usize::from(product_release) > now);
                    product_release =
                        step.writes().map(|half| self.release(half)).max().unwrap_or(0);
                }
                _ => {}
            }
        }
        moves
    }
}
