//! Exact fractions whose denominators are powers of two.
//!
//! Nearly every coefficient in a proof is a small number times a power of 256, so this form is short
//! where an integer would be hundreds of bytes long.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::{BigInt, BigUint, Sign};

/// `mantissa * 2^exponent`. The mantissa is odd, or both are zero.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dyadic {
    mantissa: BigInt,
    exponent: i32,
}

impl Dyadic {
    pub fn new(mantissa: impl Into<BigInt>, exponent: i32) -> Self {
        let mantissa = mantissa.into();
        match mantissa.trailing_zeros() {
            None => Self::default(),
            Some(0) => Self { mantissa, exponent },
            Some(zeros) => Self { mantissa: mantissa >> zeros, exponent: exponent + zeros as i32 },
        }
    }

    pub fn one() -> Self {
        Self::power(0)
    }

    pub fn power(exponent: i32) -> Self {
        Self::new(1, exponent)
    }

    pub fn is_zero(&self) -> bool {
        self.mantissa.sign() == Sign::NoSign
    }

    pub fn is_positive(&self) -> bool {
        self.mantissa.sign() == Sign::Plus
    }

    pub fn is_integer(&self) -> bool {
        self.exponent >= 0
    }

    /// How often two divides it.
    pub fn twos(&self) -> i32 {
        self.exponent
    }

    pub fn odd_part(&self) -> &BigUint {
        self.mantissa.magnitude()
    }

    /// The least e for which its size is below 2^e.
    pub fn magnitude(&self) -> i32 {
        self.mantissa.bits() as i32 + self.exponent
    }

    /// It has one only if it is a power of two, or the negative of one.
    pub fn inverse(&self) -> Option<Self> {
        (self.mantissa.bits() == 1).then(|| Self { exponent: -self.exponent, ..self.clone() })
    }

    /// The nearest integer.
    pub fn rounded(&self) -> Self {
        match self.is_integer() {
            true => self.clone(),
            false => Self::new(((&self.mantissa >> (-self.exponent - 1)) + 1) >> 1, 0),
        }
    }

    /// What is left of it once multiples of `odd` have made its mantissa shorter than that.
    pub fn reduced(&self, odd: &BigUint) -> Self {
        Self::new(BigInt::from_biguint(self.mantissa.sign(), self.odd_part() % odd), self.exponent)
    }

    pub fn to_i64(&self) -> Option<i64> {
        let fits = self.is_integer() && self.magnitude() < 63;
        Some(i64::try_from(&self.mantissa).ok().filter(|_| fits)? << self.exponent)
    }

    /// Only heuristics may use this.
    pub fn approximate(&self) -> f64 {
        let dropped = self.mantissa.bits().saturating_sub(60);
        let top = i64::try_from(&self.mantissa >> dropped).unwrap_or_default();
        top as f64 * f64::from(self.exponent + dropped as i32).exp2()
    }
}

impl From<i64> for Dyadic {
    fn from(value: i64) -> Self {
        Self::new(value, 0)
    }
}

impl Add for &Dyadic {
    type Output = Dyadic;

    fn add(self, other: Self) -> Dyadic {
        let (low, high) =
            if self.exponent <= other.exponent { (self, other) } else { (other, self) };
        if low.is_zero() || high.is_zero() {
            return if low.is_zero() { high } else { low }.clone();
        }
        Dyadic::new(
            (&high.mantissa << (high.exponent - low.exponent)) + &low.mantissa,
            low.exponent,
        )
    }
}

impl Sub for &Dyadic {
    type Output = Dyadic;

    fn sub(self, other: Self) -> Dyadic {
        self.add(&other.neg())
    }
}

impl Mul for &Dyadic {
    type Output = Dyadic;

    fn mul(self, other: Self) -> Dyadic {
        Dyadic::new(&self.mantissa * &other.mantissa, self.exponent + other.exponent)
    }
}

impl Neg for &Dyadic {
    type Output = Dyadic;

    fn neg(self) -> Dyadic {
        Dyadic { mantissa: -&self.mantissa, exponent: self.exponent }
    }
}

impl Ord for Dyadic {
    fn cmp(&self, other: &Self) -> Ordering {
        (self - other).mantissa.sign().cmp(&Sign::NoSign)
    }
}

impl PartialOrd for Dyadic {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
