//! The arithmetic in which the semantics are stated.

/// A kind of value, and the operations on it. A value stands for an unsigned number of up to 32
/// bits, and a bit is 0 or 1. It may be the number itself, an expression, or a number with taint.
pub trait Domain {
    type Value: Copy;

    fn constant(&mut self, value: u32) -> Self::Value;
    fn and(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn or(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    fn xor(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// Two bytes and a bit: their sum's byte, and the carry.
    fn add(&mut self, a: Self::Value, b: Self::Value, carry: Self::Value) -> [Self::Value; 2];
    /// `a - b - borrow`: its byte, and the borrow.
    fn subtract(&mut self, a: Self::Value, b: Self::Value, borrow: Self::Value)
    -> [Self::Value; 2];
    /// The product of two values of up to 16 bits.
    fn multiply(&mut self, a: Self::Value, b: Self::Value) -> Self::Value;
    /// `word + delta`, modulo 2^16.
    fn offset(&mut self, word: Self::Value, delta: i32) -> Self::Value;
    /// `width` bits of `value`, from bit `shift` up.
    fn field(&mut self, value: Self::Value, shift: u32, width: u32) -> Self::Value;
    /// `low | high << width`, where `low` has at most `width` bits.
    fn join(&mut self, low: Self::Value, width: u32, high: Self::Value) -> Self::Value;
    fn is_zero(&mut self, value: Self::Value) -> Self::Value;
}

/// A type that implements this marker gets the [`Domain`] of ordinary numbers.
pub trait Concrete {}

impl<T: Concrete> Domain for T {
    type Value = u32;

    #[inline(always)]
    fn constant(&mut self, value: u32) -> u32 {
        value
    }

    #[inline(always)]
    fn and(&mut self, a: u32, b: u32) -> u32 {
        a & b
    }

    #[inline(always)]
    fn or(&mut self, a: u32, b: u32) -> u32 {
        a | b
    }

    #[inline(always)]
    fn xor(&mut self, a: u32, b: u32) -> u32 {
        a ^ b
    }

    #[inline(always)]
    fn add(&mut self, a: u32, b: u32, carry: u32) -> [u32; 2] {
        let sum = a + b + carry;
        [sum & 0xff, sum >> 8]
    }

    #[inline(always)]
    fn subtract(&mut self, a: u32, b: u32, borrow: u32) -> [u32; 2] {
        let difference = a.wrapping_sub(b + borrow);
        [difference & 0xff, difference >> 31]
    }

    #[inline(always)]
    fn multiply(&mut self, a: u32, b: u32) -> u32 {
        a * b
    }

    #[inline(always)]
    fn offset(&mut self, word: u32, delta: i32) -> u32 {
        word.wrapping_add_signed(delta) & 0xffff
    }

    #[inline(always)]
    fn field(&mut self, value: u32, shift: u32, width: u32) -> u32 {
        value >> shift & ((1 << width) - 1)
    }

    #[inline(always)]
    fn join(&mut self, low: u32, width: u32, high: u32) -> u32 {
        low | high << width
    }

    #[inline(always)]
    fn is_zero(&mut self, value: u32) -> u32 {
        (value == 0).into()
    }
}
