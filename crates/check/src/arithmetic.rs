//! The arguments as numbers: which is what, and what the result should be.

use std::borrow::Cow;

use avrprof_run::Error;
use num_bigint::BigUint;

use crate::argument::{Argument, Contents, name, owner};
use crate::operands::store;
use crate::option_values::Bound;
use crate::options::{Operation, Options};

/// The bytes of each argument in one run.
pub type Values = [Vec<u8>];

/// The part that each buffer plays. Each is given by the argument that owns it.
#[derive(Default)]
pub struct Numbers {
    pub operation: Option<Operation>,
    pub result: Option<usize>,
    /// Those that lie below the modulus, if there is one.
    pub operands: Vec<usize>,
    pub exponent: Option<usize>,
    pub modulus_argument: Option<usize>,
    /// From `--modulus`.
    fixed_modulus: Option<BigUint>,
    pub operands_below: Option<BigUint>,
    pub result_below: Option<BigUint>,
    /// Montgomery's R is 2 to this power.
    pub radix_bits: usize,
}

impl Operation {
    /// Whether one of the function's buffers is a modulus.
    pub fn takes_modulus(self) -> bool {
        self.buffers().ends_with(&["modulus"])
    }

    /// The names of the buffers that a function takes, in order.
    fn buffers(self) -> &'static [&'static str] {
        match self {
            Self::Mul | Self::Add | Self::Sub => &["result", "a", "b"],
            Self::Sqr => &["result", "a"],
            Self::ModAdd | Self::ModSub | Self::Mont => &["result", "a", "b", "modulus"],
            Self::MontReduce => &["result", "t", "modulus"],
            Self::ModReduce | Self::ModInv | Self::MontInv => &["result", "a", "modulus"],
            Self::Modexp => &["result", "base", "exponent", "modulus"],
        }
    }
}

impl Numbers {
    /// Also changes `arguments` to hold what the options imply.
    pub fn new(arguments: &mut [Argument], options: &Options) -> Result<Self, Error> {
        let fixed_modulus = options.modulus.as_ref().map(|modulus| modulus.0.clone());
        let bound = |bound: &Option<Bound>, option: &str| {
            let value = bound.as_ref().map(|bound| bound.value(fixed_modulus.as_ref()));
            value.transpose().map_err(|error| error.at(option))
        };
        let mut numbers = Self {
            operation: options.check,
            operands_below: bound(&options.operands_below, "`--operands-below`")?,
            result_below: bound(&options.below, "`--below`")?,
            fixed_modulus,
            ..Self::default()
        };
        let pointers = (0..arguments.len()).filter(|&index| arguments[index].is_pointer());
        let buffers: Vec<_> = pointers.map(|index| owner(arguments, index)).collect();
        match options.check {
            Some(operation) => numbers.assign(operation, &buffers, arguments)?,
            None => numbers.operands = buffers,
        }
        numbers.settle_modulus(arguments)?;
        if options.partly_reduced && !(numbers.has_modulus() && options.check.is_some()) {
            return Err(Error::new("`--partly-reduced` needs `--check` with a modulus"));
        }
        Ok(numbers)
    }

    fn assign(
        &mut self,
        operation: Operation,
        buffers: &[usize],
        arguments: &mut [Argument],
    ) -> Result<(), Error> {
        let roles = operation.buffers();
        // A function may have its modulus built in.
        let optional = operation.takes_modulus() && self.fixed_modulus.is_some();
        if buffers.len() < roles.len() - usize::from(optional) {
            let (roles, given) = (roles.join(", "), buffers.len());
            let message =
                format!("`--check {operation}` needs the buffers ({roles}), and {given} are given");
            let help = "a buffer is out:N, rand:N, inout:N, secret:N, hex:BYTES, file:PATH or same:I; \
                        integers that are passed by value need `--against` or `--oracle`";
            return Err(Error::new(message).help(help));
        }
        if !arguments[buffers[0]].is_writable() {
            let message = format!("the result goes to {}, an input", name(arguments, buffers[0]));
            return Err(Error::new(message).help("make it `out:N` or `inout:N`"));
        }
        if arguments[buffers[0]].bytes() == 0 {
            return Err(Error::new(format!(
                "{} has no room for a result",
                name(arguments, buffers[0])
            )));
        }
        self.result = Some(buffers[0]);
        for (&role, &index) in roles.iter().zip(buffers).skip(1) {
            if let Argument::Out(bytes) = arguments[index] {
                if index != buffers[0] {
                    let message = format!("{} is an output, not `{role}`", name(arguments, index));
                    let help = format!("the buffers go in the order ({})", roles.join(", "));
                    return Err(Error::new(message).help(help));
                }
                let contents = Contents::Random(bytes);
                arguments[index] = Argument::Buffer { contents, writable: true, secret: false };
            }
            if arguments[index].bytes() == 0 {
                return Err(Error::new(format!(
                    "{} is empty, so it is no number",
                    name(arguments, index)
                )));
            }
            match role {
                "modulus" => self.modulus_argument = Some(index),
                "exponent" => self.exponent = Some(index),
                _ => self.operands.push(index),
            }
        }
        // A function that multiplies modulo `--modulus` may take it as one more input.
        if let (Some(modulus), None, Some(&extra)) =
            (&self.fixed_modulus, self.modulus_argument, buffers.get(roles.len()))
            && !buffers[..roles.len()].contains(&extra)
            && arguments[extra].is_random()
            && !arguments[extra].is_writable()
            && modulus.bits() <= 8 * arguments[extra].bytes() as u64
        {
            self.modulus_argument = Some(extra);
        }
        if self.modulus_argument.is_some_and(|index| self.operands.contains(&index)) {
            return Err(Error::new("an operand cannot be the modulus, as it must lie below it"));
        }
        self.radix_bits = 8 * arguments[self.modulus_argument.unwrap_or(buffers[0])].bytes();
        Ok(())
    }

    fn settle_modulus(&self, arguments: &mut [Argument]) -> Result<(), Error> {
        let has_n0 = arguments.iter().any(|argument| matches!(argument, Argument::N0 { .. }));
        if has_n0 && !self.has_modulus() {
            let help = "add `--check mont`, or give the value as an integer such as `u32:V`";
            return Err(Error::new("`n0` needs a modulus").help(help));
        }
        let mut known = self.fixed_modulus.clone();
        if let Some(index) = self.modulus_argument {
            known = self.settle_modulus_argument(arguments, index)?;
            // Whoever knows n0 knows the low end of the modulus.
            let is_secret = arguments[index].is_secret();
            for argument in arguments.iter_mut() {
                if let Argument::N0 { secret, .. } = argument {
                    *secret |= is_secret;
                }
            }
        }
        let divides = matches!(self.operation, Some(Operation::Mont | Operation::MontReduce));
        if (has_n0 || divides) && known.as_ref().is_some_and(|modulus| !modulus.bit(0)) {
            let help = "`hex:` gives the least significant byte first, `--modulus` the most";
            return Err(Error::new("Montgomery arithmetic needs an odd modulus").help(help));
        }
        if self.inverts()
            && let (Some(modulus), Some(a)) = (&known, arguments[self.operands[0]].fixed_bytes())
            && BigUint::from_bytes_le(a).modinv(modulus).is_none()
        {
            return Err(Error::new(format!(
                "{} has no inverse",
                name(arguments, self.operands[0])
            )));
        }
        let random_bits = self.modulus_argument.map_or(0, |at| 8 * arguments[at].bytes() as u64);
        let bits = known.map_or(random_bits, |modulus| (modulus - 1u8).bits());
        match self.result.filter(|&result| 8 * (arguments[result].bytes() as u64) < bits) {
            Some(result) => {
                let name = name(arguments, result);
                Err(Error::new(format!("{name} is too short for a result of {bits} bits")))
            }
            None => Ok(()),
        }
    }

    /// Gives the modulus, unless each run has a new one.
    fn settle_modulus_argument(
        &self,
        arguments: &mut [Argument],
        index: usize,
    ) -> Result<Option<BigUint>, Error> {
        if let Some(modulus) = self.fixed_modulus.as_ref().filter(|_| arguments[index].is_random())
        {
            let mut bytes = vec![0; arguments[index].bytes()];
            store(&mut bytes, modulus);
            arguments[index] = arguments[index].fixed_to(&bytes);
        }
        let Some(bytes) = arguments[index].fixed_bytes() else { return Ok(None) };
        let (modulus, name) = (BigUint::from_bytes_le(bytes), name(arguments, index));
        if self.fixed_modulus.as_ref().is_some_and(|fixed| *fixed != modulus) {
            let help = "give it as `rand:N`, long enough, and it is filled in";
            return Err(Error::new(format!("{name} does not hold `--modulus`")).help(help));
        }
        if modulus.bits() == 0 {
            return Err(Error::new(format!("{name} is the modulus, and cannot be 0")));
        }
        Ok(Some(modulus))
    }

    /// The result's buffer, if it holds no input, so that every byte of it must be written.
    pub fn fresh_result(&self, arguments: &[Argument]) -> Option<usize> {
        self.result.filter(|&result| matches!(arguments[result], Argument::Out(_)))
    }

    pub fn inverts(&self) -> bool {
        matches!(self.operation, Some(Operation::ModInv | Operation::MontInv))
    }

    pub fn has_modulus(&self) -> bool {
        self.modulus_argument.is_some() || self.fixed_modulus.is_some()
    }

    pub fn modulus(&self, values: &Values) -> Option<Cow<'_, BigUint>> {
        let passed = || Some(Cow::Owned(number(values, self.modulus_argument?)));
        self.fixed_modulus.as_ref().map(Cow::Borrowed).or_else(passed)
    }

    /// What the operands lie below.
    pub fn bound(&self, values: &Values) -> Option<BigUint> {
        let shift = match self.operation {
            _ if self.operands_below.is_some() => return self.operands_below.clone(),
            Some(Operation::ModReduce) => return None,
            Some(Operation::MontReduce) => self.radix_bits,
            _ => 0,
        };
        Some(self.modulus(values)?.into_owned() << shift)
    }

    /// Whether the operation is defined on these values, as an inversion is not on all.
    pub fn is_defined(&self, values: &Values) -> bool {
        !self.inverts()
            || self
                .modulus(values)
                .is_some_and(|n| number(values, self.operands[0]).modinv(&n).is_some())
    }

    pub fn formula(&self) -> Option<String> {
        let formula = match self.operation? {
            Operation::Mul => "a * b",
            Operation::Sqr => "a * a",
            Operation::Add | Operation::ModAdd => "a + b",
            Operation::Sub | Operation::ModSub => "a - b",
            Operation::Mont => &format!("a * b / 2^{}", self.radix_bits),
            Operation::MontReduce => &format!("t / 2^{}", self.radix_bits),
            Operation::Modexp => "base^exponent",
            Operation::ModReduce => "a",
            Operation::ModInv => "1 / a",
            Operation::MontInv => &format!("2^{} / a", 2 * self.radix_bits),
        };
        Some(format!("{formula}{}", if self.has_modulus() { " mod n" } else { "" }))
    }

    /// Writes the right result. Without a modulus, what does not fit in `result` is dropped.
    pub fn compute(&self, values: &Values, result: &mut [u8]) {
        let Some(operation) = self.operation else { return };
        let operand = |position: usize| number(values, self.operands[position]);
        let modulus = self.modulus(values);
        let wrap = || modulus.as_deref().cloned().unwrap_or_else(|| power_of_two(8 * result.len()));
        let value = match operation {
            Operation::Mul => operand(0) * operand(1),
            Operation::Sqr => operand(0).pow(2),
            Operation::Add | Operation::ModAdd => operand(0) + operand(1),
            Operation::Sub | Operation::ModSub => difference(operand(0), operand(1), &wrap()),
            Operation::Mont => self.divide_by_radix(operand(0) * operand(1), &wrap()),
            Operation::MontReduce => self.divide_by_radix(operand(0), &wrap()),
            Operation::ModReduce => operand(0),
            Operation::ModInv => operand(0).modinv(&wrap()).unwrap_or_default(),
            Operation::MontInv => {
                operand(0).modinv(&wrap()).unwrap_or_default() << (2 * self.radix_bits)
            }
            Operation::Modexp => {
                let exponent = self.exponent.map(|index| number(values, index));
                operand(0).modpow(&exponent.unwrap_or_default(), &wrap())
            }
        };
        store(result, &if let Some(modulus) = modulus { value % &*modulus } else { value });
    }

    /// Adds the multiple of the modulus that makes `value` divisible.
    fn divide_by_radix(&self, value: BigUint, modulus: &BigUint) -> BigUint {
        let low = power_of_two(self.radix_bits) - 1u8;
        let multiple = ((&value & &low) * negated_inverse(modulus, self.radix_bits)) & low;
        (value + multiple * modulus) >> self.radix_bits
    }
}

pub fn number(values: &Values, argument: usize) -> BigUint {
    BigUint::from_bytes_le(&values[argument])
}

pub fn power_of_two(bits: usize) -> BigUint {
    BigUint::from(1u8) << bits
}

pub fn difference(a: BigUint, b: BigUint, modulus: &BigUint) -> BigUint {
    (a + modulus - b % modulus) % modulus
}

/// -1/`odd` modulo 2^`bits`, by Newton's method, which doubles the right bits with each step.
pub fn negated_inverse(odd: &BigUint, bits: usize) -> BigUint {
    let lowest = odd.iter_u64_digits().next().unwrap_or(1);
    let step = |x: u64, _| x.wrapping_mul(lowest.wrapping_mul(x).wrapping_add(2));
    let mut inverse =
        BigUint::from((0..6).fold(1, step) & (u64::MAX >> 64usize.saturating_sub(bits)));
    let mut right = 64;
    while right < bits {
        right = bits.min(2 * right);
        inverse = (&inverse * (odd * &inverse + 2u8)) & (power_of_two(right) - 1u8);
    }
    inverse
}
