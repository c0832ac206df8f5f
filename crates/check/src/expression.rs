//! Arithmetic on integers as users type it: `2^255 - 19`, `len CT - 16`.

use std::iter::Peekable;
use std::vec::IntoIter;

use avrprof_run::Error;
use num_bigint::{BigInt, BigUint, Sign};

/// Twice the largest buffer, so that no useful number is refused and none takes long.
const MAX_BITS: u64 = 1 << 20;
const MAX_TOKENS: usize = 200;
const SYMBOLS: &str = "+-*/^()";

/// The primes of the usual curves, by the standards that define them.
const PRIMES: [(&[&str], &str); 9] = [
    (&["p192", "secp192r1"], "2^192 - 2^64 - 1"),
    (&["p224", "secp224r1"], "2^224 - 2^96 + 1"),
    (&["p256", "secp256r1"], "2^256 - 2^224 + 2^192 + 2^96 - 1"),
    (&["p384", "secp384r1"], "2^384 - 2^128 - 2^96 + 2^32 - 1"),
    (&["p521", "secp521r1"], "2^521 - 1"),
    (&["secp160r1"], "2^160 - 2^31 - 1"),
    (&["secp256k1"], "2^256 - 2^32 - 977"),
    (&["p25519", "curve25519"], "2^255 - 19"),
    (&["p448", "curve448"], "2^448 - 2^224 - 1"),
];

/// Gives the value of a name, which may have several words.
pub type Names<'a> = &'a dyn Fn(&str) -> Result<BigUint, Error>;

/// Numbers are decimal, or hexadecimal after `0x`. Division rounds towards zero.
pub fn evaluate(text: &str, names: Names) -> Result<BigUint, Error> {
    // Python writes a power so.
    let text = text.replace("**", "^");
    let pieces = text.split_inclusive(|it| SYMBOLS.contains(it)).flat_map(|piece| {
        let (word, symbol) =
            piece.split_at(piece.find(|it| SYMBOLS.contains(it)).unwrap_or(piece.len()));
        [word.trim(), symbol]
    });
    let tokens: Vec<_> = pieces.filter(|token| !token.is_empty()).collect();
    if tokens.len() > MAX_TOKENS {
        return Err(Error::new("the expression is too long"));
    }
    let mut parser = Parser { tokens: tokens.into_iter().peekable(), names };
    let value = parser.sum()?;
    match parser.tokens.next() {
        Some(extra) => Err(Error::new(format!("expected an operator before `{extra:.20}`"))),
        None => value.to_biguint().ok_or_else(|| Error::new("the value is below 0")),
    }
}

/// The prime of the curve called `name`.
pub fn prime(name: &str) -> Result<BigUint, Error> {
    let lower = name.to_lowercase().replace('-', "");
    let Some((_, formula)) = PRIMES.iter().find(|(names, _)| names.contains(&&*lower)) else {
        let known = PRIMES.map(|(names, _)| names[0]).join(", ");
        return Err(Error::new(format!("`{name:.20}` is no number, and none of {known}")));
    };
    evaluate(formula, &prime)
}

struct Parser<'a> {
    tokens: Peekable<IntoIter<&'a str>>,
    names: Names<'a>,
}

impl Parser<'_> {
    fn sum(&mut self) -> Result<BigInt, Error> {
        let mut value = self.product()?;
        while let Some(sign) = self.tokens.next_if(|&token| matches!(token, "+" | "-")) {
            let term = self.product()?;
            value += if sign == "+" { term } else { -term };
        }
        Ok(value)
    }

    fn product(&mut self) -> Result<BigInt, Error> {
        let mut value = self.power()?;
        while let Some(operator) = self.tokens.next_if(|&token| matches!(token, "*" | "/")) {
            let factor = self.power()?;
            value = match operator {
                "*" if value.bits() + factor.bits() > MAX_BITS => return Err(too_large()),
                "*" => value * factor,
                _ if factor.sign() == Sign::NoSign => return Err(Error::new("it divides by 0")),
                _ => value / factor,
            };
        }
        Ok(value)
    }

    fn power(&mut self) -> Result<BigInt, Error> {
        let base = self.atom()?;
        if self.tokens.next_if_eq(&"^").is_none() {
            return Ok(base);
        }
        let exponent = u32::try_from(self.power()?).ok();
        let fits = |&exponent: &u32| base.bits().max(1) * u64::from(exponent) <= MAX_BITS;
        Ok(base.pow(exponent.filter(fits).ok_or_else(too_large)?))
    }

    fn atom(&mut self) -> Result<BigInt, Error> {
        match self.tokens.next() {
            Some("(") => {
                let inner = self.sum()?;
                self.tokens.next_if_eq(&")").ok_or_else(|| Error::new("expected `)`"))?;
                Ok(inner)
            }
            Some(word) if word.starts_with(|it: char| it.is_ascii_digit()) => {
                let hex = avrprof_run::hex::without_prefix(word);
                let (digits, radix) = hex.map_or((word, 10), |digits| (digits, 16));
                BigInt::parse_bytes(digits.as_bytes(), radix)
                    .ok_or_else(|| Error::new(format!("`{word:.20}` is not a number")))
            }
            Some(name) if !SYMBOLS.contains(name) => Ok((self.names)(name)?.into()),
            _ => Err(Error::new("expected a number")),
        }
    }
}

fn too_large() -> Error {
    Error::new(format!("the value has more than {MAX_BITS} bits, or is no integer"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn operators_bind_as_in_mathematics() {
        let cases =
            [("2+3*4", 14u32), ("2^3**2", 512), ("(2+3)*4", 20), ("7-2-1", 4), ("1-2+0x10/3", 4)];
        for (text, value) in cases {
            assert_eq!(evaluate(text, &prime), Ok(value.into()), "{text}");
        }
        for text in ["", "2^", "(1", "1)", "1-2", "1/0", "9^9^9", "2^(0-1)", "q", "1 2", "**"] {
            assert!(evaluate(text, &prime).is_err(), "{text}");
        }
    }

    /// A slip in a formula would leave a composite, which Fermat's test finds.
    #[test]
    fn the_named_numbers_are_primes_of_their_sizes() {
        for ((names, _), bits) in PRIMES.iter().zip([192, 224, 256, 384, 521, 160, 256, 255, 448]) {
            let p = prime(names[0]).unwrap();
            assert_eq!(BigUint::from(3u8).modpow(&(&p - 1u8), &p), 1u8.into(), "{names:?}");
            assert_eq!(p.bits(), bits);
        }
    }
}
