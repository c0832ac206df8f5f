//! The arithmetic of subtractive Karatsuba, which the unrolled, calling and looped kernels share.
//!
//! Split the operands as A = Al + W Ah and B = Bl + W Bh, and let L = Al Bl and H = Ah Bh. Then
//!
//! ```text
//! A B = L + W (L + H + M) + W^2 H,   where M = (Al - Ah)(Bh - Bl).
//! ```
//!
//! M is computed as a product of magnitudes, and its sign must not show in the time. The kernels differ
//! in where their bytes live and in what order they come. What happens to each byte is stated here.

use avrprof_codegen::arithmetic::{Alu, Datapath, Sign};

/// Returns one byte of |d| = (d ^ mask) - mask, where `negative` is all ones if d is negative.
pub fn magnitude<D: Datapath>(
    path: &mut D,
    carry: bool,
    byte: D::Byte,
    negative: D::Byte,
) -> D::Byte {
    let flipped = path.alu(Alu::Eor, byte, negative);
    path.sum(Sign::Minus, carry, flipped, negative)
}

/// How a number enters the sum. A mask is all ones or zero.
#[derive(Clone, Copy, Debug)]
pub enum Term<B> {
    Signed(Sign),
    /// It is added, or its two's complement is if the mask is set. The chain must start with the
    /// mask's bit in the carry, which supplies the "plus one".
    NegatedIf(B),
    /// It is subtracted if the mask is set, and otherwise ignored.
    SubtractedIf(B),
}

impl<B: Copy> Term<B> {
    /// Whether the carry that its chain leaves is a carry or a borrow.
    pub fn sign(self) -> Sign {
        match self {
            Self::Signed(sign) => sign,
            Self::NegatedIf(_) => Sign::Plus,
            Self::SubtractedIf(_) => Sign::Minus,
        }
    }

    /// Takes the term's next `byte` into that byte of the `sum`.
    pub fn add(self, path: &mut impl Datapath<Byte = B>, carry: bool, sum: B, byte: B) -> B {
        let byte = match self {
            Self::Signed(_) => byte,
            Self::NegatedIf(mask) => path.alu(Alu::Eor, byte, mask),
            Self::SubtractedIf(mask) => path.alu(Alu::And, byte, mask),
        };
        path.sum(self.sign(), carry, sum, byte)
    }

    /// Ends the chain: takes its carry and the term's sign extension into `top`.
    pub fn finish(self, path: &mut impl Datapath<Byte = B>, top: B, zero: B) -> B {
        let extension = if let Self::NegatedIf(mask) = self { mask } else { zero };
        path.sum(self.sign(), true, top, extension)
    }
}
