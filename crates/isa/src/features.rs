//! The groups of instructions that only some parts have.

use bitflags::bitflags;

bitflags! {
    /// What a part has, or what an instruction needs.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[derive(serde::Serialize, serde::Deserialize)]
    pub struct Features: u16 {
        /// What every core but AVRrc has: r0 to r15, `ADIW`, `SBIW`, `LDD`, `STD`, the bare `LPM`,
        /// and the two-word `LDS` and `STS`.
        const FULL = 1;
        /// AVRrc's one-word `LDS` and `STS`, which take the opcodes of `LDD` and `STD`.
        const REDUCED = 1 << 1;
        /// `MOVW`, and `LPM` into any register.
        const MOVW = 1 << 2;
        const MUL = 1 << 3;
        /// `JMP` and `CALL`.
        const JMP = 1 << 4;
        const ELPM = 1 << 5;
        /// `EIJMP` and `EICALL`.
        const EIND = 1 << 6;
        const BREAK = 1 << 7;
        const SPM = 1 << 8;
        /// `SPM Z+`.
        const SPMX = 1 << 9;
        const DES = 1 << 10;
        /// The read-modify-write instructions `XCH`, `LAS`, `LAC` and `LAT`.
        const RMW = 1 << 11;
        /// The what-if multiply-accumulate extension, which no real part has.
        const MAC = 1 << 12;
    }
}

impl Features {
    /// Everything that a real part other than AVRrc may have.
    pub const USUAL: Self = Self::all().difference(Self::REDUCED.union(Self::MAC));

    /// These, and all that can be told apart from them. Decoding with the result lets a fault name
    /// an instruction that the part lacks.
    pub const fn recognized(self) -> Self {
        self.union(Self::USUAL).union(Self::MAC)
    }
}
