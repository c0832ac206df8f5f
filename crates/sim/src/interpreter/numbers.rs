//! The primitives that only compute, on plain numbers.

/// The part of an `impl Core` that both of the interpreter's cores share.
macro_rules! on_numbers {
    () => {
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
    };
}

pub(super) use on_numbers;
