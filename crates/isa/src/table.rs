//! The instruction table. The decoder, the encoder and the disassembler all read it.

use crate::Addressing::{Displaced, Plain, PostIncrement, PreDecrement};
use crate::Operand::{
    self, Absolute, Bit, Data, Immediate, Pointer, Port, Relative, Round, ShortData,
    SmallImmediate, StatusBit,
};
use crate::Reg;
use crate::features::Features;
use crate::pattern::Pattern;

/// The classes by which the papers count instructions. They serve reports; for what an
/// instruction does, see [`crate::semantics::Effects`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Load,
    Store,
    Mul,
    Add,
    Movw,
    Stack,
    Other,
}

/// One row of the table.
#[derive(Debug)]
pub struct Spec {
    pub mnemonic: &'static str,
    /// In the order that assembly writes them.
    pub operands: &'static [Operand],
    pub(crate) pattern: Pattern,
    pub class: Class,
    /// What a part must have.
    pub needs: Features,
}

macro_rules! instructions {
    ($(
        $(#[$doc:meta])*
        $op:ident $mnemonic:literal $operands:tt $pattern:literal $class:ident
        $($needs:ident)?;
    )*) => {
        /// An operation: one row of the table.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op { $($(#[$doc])* $op),* }

        impl Op {
            /// Every operation. Where two patterns match a word, the earlier one decodes it.
            pub const ALL: &[Op] = &[$(Op::$op),*];

            #[inline(always)]
            pub const fn spec(self) -> &'static Spec {
                const TABLE: &[Spec] = &[$(Spec {
                    mnemonic: $mnemonic,
                    operands: &$operands,
                    pattern: Pattern::parse($pattern),
                    class: Class::$class,
                    needs: Features::empty()$(.union(Features::$needs))?,
                }),*];
                &TABLE[self as usize]
            }
        }
    };
}

const D: Operand = Operand::D { first: 0, step: 1 };
const R: Operand = Operand::R { first: 0, step: 1 };
const D16: Operand = Operand::D { first: 16, step: 1 };
const R16: Operand = Operand::R { first: 16, step: 1 };
const D24: Operand = Operand::D { first: 24, step: 2 };
const D_PAIR: Operand = Operand::D { first: 0, step: 2 };
const R_PAIR: Operand = Operand::R { first: 0, step: 2 };
const X: Operand = Pointer(Reg::X, Plain);
const X_INC: Operand = Pointer(Reg::X, PostIncrement);
const X_DEC: Operand = Pointer(Reg::X, PreDecrement);
const Y: Operand = Pointer(Reg::Y, Plain);
const Y_INC: Operand = Pointer(Reg::Y, PostIncrement);
const Y_DEC: Operand = Pointer(Reg::Y, PreDecrement);
const Y_K: Operand = Pointer(Reg::Y, Displaced);
const Z: Operand = Pointer(Reg::Z, Plain);
const Z_INC: Operand = Pointer(Reg::Z, PostIncrement);
const Z_DEC: Operand = Pointer(Reg::Z, PreDecrement);
const Z_K: Operand = Pointer(Reg::Z, Displaced);

instructions! {
    // Arithmetic and logic
    /// Rd = Rd + Rr.
    Add      "add"    [D, R]                "0000 11rd dddd rrrr" Add;
    /// Rd = Rd + Rr + C.
    Adc      "adc"    [D, R]                "0001 11rd dddd rrrr" Add;
    /// Rd = Rd - Rr.
    Sub      "sub"    [D, R]                "0001 10rd dddd rrrr" Other;
    /// Rd = Rd - Rr - C.
    Sbc      "sbc"    [D, R]                "0000 10rd dddd rrrr" Other;
    /// Rd = Rd & Rr.
    And      "and"    [D, R]                "0010 00rd dddd rrrr" Other;
    /// Rd = Rd | Rr.
    Or       "or"     [D, R]                "0010 10rd dddd rrrr" Other;
    /// Rd = Rd ^ Rr.
    Eor      "eor"    [D, R]                "0010 01rd dddd rrrr" Other;
    /// The flags of Rd - Rr.
    Cp       "cp"     [D, R]                "0001 01rd dddd rrrr" Other;
    /// The flags of Rd - Rr - C.
    Cpc      "cpc"    [D, R]                "0000 01rd dddd rrrr" Other;
    /// Rd = Rd - k.
    Subi     "subi"   [D16, Immediate]      "0101 kkkk dddd kkkk" Other;
    /// Rd = Rd - k - C.
    Sbci     "sbci"   [D16, Immediate]      "0100 kkkk dddd kkkk" Other;
    /// Rd = Rd & k.
    Andi     "andi"   [D16, Immediate]      "0111 kkkk dddd kkkk" Other;
    /// Rd = Rd | k.
    Ori      "ori"    [D16, Immediate]      "0110 kkkk dddd kkkk" Other;
    /// The flags of Rd - k.
    Cpi      "cpi"    [D16, Immediate]      "0011 kkkk dddd kkkk" Other;
    /// Rd+1:Rd += k.
    Adiw     "adiw"   [D24, SmallImmediate] "1001 0110 kkdd kkkk" Other FULL;
    /// Rd+1:Rd -= k.
    Sbiw     "sbiw"   [D24, SmallImmediate] "1001 0111 kkdd kkkk" Other FULL;
    /// Rd = !Rd.
    Com      "com"    [D]                   "1001 010d dddd 0000" Other;
    /// Rd = -Rd.
    Neg      "neg"    [D]                   "1001 010d dddd 0001" Other;
    /// Exchanges the halves of Rd.
    Swap     "swap"   [D]                   "1001 010d dddd 0010" Other;
    /// Rd = Rd + 1.
    Inc      "inc"    [D]                   "1001 010d dddd 0011" Other;
    /// Rd = Rd - 1.
    Dec      "dec"    [D]                   "1001 010d dddd 1010" Other;
    /// Rd = Rd >> 1, keeping the sign.
    Asr      "asr"    [D]                   "1001 010d dddd 0101" Other;
    /// Rd = Rd >> 1.
    Lsr      "lsr"    [D]                   "1001 010d dddd 0110" Other;
    /// Rd = C:Rd >> 1.
    Ror      "ror"    [D]                   "1001 010d dddd 0111" Other;

    // Multiplication
    /// r1:r0 = Rd * Rr.
    Mul      "mul"    [D, R]                "1001 11rd dddd rrrr" Mul MUL;
    /// r1:r0 = Rd * Rr, both signed.
    Muls     "muls"   [D16, R16]            "0000 0010 dddd rrrr" Mul MUL;
    /// r1:r0 = Rd * Rr, Rd signed.
    Mulsu    "mulsu"  [D16, R16]            "0000 0011 0ddd 0rrr" Mul MUL;
    /// r1:r0 = Rd * Rr << 1.
    Fmul     "fmul"   [D16, R16]            "0000 0011 0ddd 1rrr" Mul MUL;
    /// r1:r0 = Rd * Rr << 1, both signed.
    Fmuls    "fmuls"  [D16, R16]            "0000 0011 1ddd 0rrr" Mul MUL;
    /// r1:r0 = Rd * Rr << 1, Rd signed.
    Fmulsu   "fmulsu" [D16, R16]            "0000 0011 1ddd 1rrr" Mul MUL;

    // Moves and bits
    /// Rd = Rr.
    Mov      "mov"    [D, R]                "0010 11rd dddd rrrr" Other;
    /// Rd+1:Rd = Rr+1:Rr.
    Movw     "movw"   [D_PAIR, R_PAIR]      "0000 0001 dddd rrrr" Movw MOVW;
    /// Rd = k.
    Ldi      "ldi"    [D16, Immediate]      "1110 kkkk dddd kkkk" Other;
    /// T = a bit of Rd.
    Bst      "bst"    [D, Bit]              "1111 101d dddd 0bbb" Other;
    /// A bit of Rd = T.
    Bld      "bld"    [D, Bit]              "1111 100d dddd 0bbb" Other;
    /// Sets a flag: `sec`, `sei` and their kin.
    Bset     "bset"   [StatusBit]           "1001 0100 0bbb 1000" Other;
    /// Clears a flag: `clc`, `cli` and their kin.
    Bclr     "bclr"   [StatusBit]           "1001 0100 1bbb 1000" Other;

    // AVRrc's own, whose opcodes are those of `LDD` and `STD` elsewhere
    /// `Rd = [k]`.
    LdsShort "lds"    [D16, ShortData]      "1010 0kkk dddd kkkk" Load REDUCED;
    /// `[k] = Rr`.
    StsShort "sts"    [ShortData, R16]      "1010 1kkk rrrr kkkk" Store REDUCED;

    // Loads
    /// `Rd = [X]`.
    LdX      "ld"     [D, X]                "1001 000d dddd 1100" Load;
    /// `Rd = [X++]`.
    LdXInc   "ld"     [D, X_INC]            "1001 000d dddd 1101" Load;
    /// `Rd = [--X]`.
    LdXDec   "ld"     [D, X_DEC]            "1001 000d dddd 1110" Load;
    /// `Rd = [Y]`.
    LdY      "ld"     [D, Y]                "1000 000d dddd 1000" Load;
    /// `Rd = [Y++]`.
    LdYInc   "ld"     [D, Y_INC]            "1001 000d dddd 1001" Load;
    /// `Rd = [--Y]`.
    LdYDec   "ld"     [D, Y_DEC]            "1001 000d dddd 1010" Load;
    /// `Rd = [Z]`.
    LdZ      "ld"     [D, Z]                "1000 000d dddd 0000" Load;
    /// `Rd = [Z++]`.
    LdZInc   "ld"     [D, Z_INC]            "1001 000d dddd 0001" Load;
    /// `Rd = [--Z]`.
    LdZDec   "ld"     [D, Z_DEC]            "1001 000d dddd 0010" Load;
    /// `Rd = [Y + k]`.
    LddY     "ldd"    [D, Y_K]              "10k0 kk0d dddd 1kkk" Load FULL;
    /// `Rd = [Z + k]`.
    LddZ     "ldd"    [D, Z_K]              "10k0 kk0d dddd 0kkk" Load FULL;
    /// `Rd = [k]`.
    Lds      "lds"    [D, Data]             "1001 000d dddd 0000 kkkk kkkk kkkk kkkk" Load FULL;
    /// `r0 = flash[Z]`.
    Lpm      "lpm"    []                    "1001 0101 1100 1000" Load FULL;
    /// `Rd = flash[Z]`.
    LpmZ     "lpm"    [D, Z]                "1001 000d dddd 0100" Load MOVW;
    /// `Rd = flash[Z++]`.
    LpmZInc  "lpm"    [D, Z_INC]            "1001 000d dddd 0101" Load MOVW;
    /// `r0 = flash[RAMPZ:Z]`.
    Elpm     "elpm"   []                    "1001 0101 1101 1000" Load ELPM;
    /// `Rd = flash[RAMPZ:Z]`.
    ElpmZ    "elpm"   [D, Z]                "1001 000d dddd 0110" Load ELPM;
    /// `Rd = flash[RAMPZ:Z++]`.
    ElpmZInc "elpm"   [D, Z_INC]            "1001 000d dddd 0111" Load ELPM;

    // Stores
    /// `[X] = Rr`.
    StX      "st"     [X, R]                "1001 001r rrrr 1100" Store;
    /// `[X++] = Rr`.
    StXInc   "st"     [X_INC, R]            "1001 001r rrrr 1101" Store;
    /// `[--X] = Rr`.
    StXDec   "st"     [X_DEC, R]            "1001 001r rrrr 1110" Store;
    /// `[Y] = Rr`.
    StY      "st"     [Y, R]                "1000 001r rrrr 1000" Store;
    /// `[Y++] = Rr`.
    StYInc   "st"     [Y_INC, R]            "1001 001r rrrr 1001" Store;
    /// `[--Y] = Rr`.
    StYDec   "st"     [Y_DEC, R]            "1001 001r rrrr 1010" Store;
    /// `[Z] = Rr`.
    StZ      "st"     [Z, R]                "1000 001r rrrr 0000" Store;
    /// `[Z++] = Rr`.
    StZInc   "st"     [Z_INC, R]            "1001 001r rrrr 0001" Store;
    /// `[--Z] = Rr`.
    StZDec   "st"     [Z_DEC, R]            "1001 001r rrrr 0010" Store;
    /// `[Y + k] = Rr`.
    StdY     "std"    [Y_K, R]              "10k0 kk1r rrrr 1kkk" Store FULL;
    /// `[Z + k] = Rr`.
    StdZ     "std"    [Z_K, R]              "10k0 kk1r rrrr 0kkk" Store FULL;
    /// `[k] = Rr`.
    Sts      "sts"    [Data, R]             "1001 001r rrrr 0000 kkkk kkkk kkkk kkkk" Store FULL;
    /// `[SP--] = Rr`.
    Push     "push"   [R]                   "1001 001r rrrr 1111" Stack;
    /// `Rd = [++SP]`.
    Pop      "pop"    [D]                   "1001 000d dddd 1111" Stack;

    // Ports
    /// Rd = port k.
    In       "in"     [D, Port]             "1011 0kkd dddd kkkk" Other;
    /// Port k = Rr.
    Out      "out"    [Port, R]             "1011 1kkr rrrr kkkk" Other;
    /// Sets a bit of port k.
    Sbi      "sbi"    [Port, Bit]           "1001 1010 kkkk kbbb" Other;
    /// Clears a bit of port k.
    Cbi      "cbi"    [Port, Bit]           "1001 1000 kkkk kbbb" Other;

    // Branches and skips
    /// Branches if a flag is set: `brcs`, `breq` and their kin.
    Brbs     "brbs"   [StatusBit, Relative] "1111 00kk kkkk kbbb" Other;
    /// Branches if a flag is clear: `brcc`, `brne` and their kin.
    Brbc     "brbc"   [StatusBit, Relative] "1111 01kk kkkk kbbb" Other;
    /// Skips if Rd = Rr.
    Cpse     "cpse"   [D, R]                "0001 00rd dddd rrrr" Other;
    /// Skips if a bit of Rr is clear.
    Sbrc     "sbrc"   [R, Bit]              "1111 110r rrrr 0bbb" Other;
    /// Skips if a bit of Rr is set.
    Sbrs     "sbrs"   [R, Bit]              "1111 111r rrrr 0bbb" Other;
    /// Skips if a bit of port k is clear.
    Sbic     "sbic"   [Port, Bit]           "1001 1001 kkkk kbbb" Other;
    /// Skips if a bit of port k is set.
    Sbis     "sbis"   [Port, Bit]           "1001 1011 kkkk kbbb" Other;

    // Jumps, calls and returns
    /// Jumps by k words.
    Rjmp     "rjmp"   [Relative]            "1100 kkkk kkkk kkkk" Other;
    /// Jumps to word k.
    Jmp      "jmp"    [Absolute]            "1001 010k kkkk 110k kkkk kkkk kkkk kkkk" Other JMP;
    /// Jumps to word Z.
    Ijmp     "ijmp"   []                    "1001 0100 0000 1001" Other;
    /// Jumps to word EIND:Z.
    Eijmp    "eijmp"  []                    "1001 0100 0001 1001" Other EIND;
    /// Calls k words away.
    Rcall    "rcall"  [Relative]            "1101 kkkk kkkk kkkk" Other;
    /// Calls word k.
    Call     "call"   [Absolute]            "1001 010k kkkk 111k kkkk kkkk kkkk kkkk" Other JMP;
    /// Calls word Z.
    Icall    "icall"  []                    "1001 0101 0000 1001" Other;
    /// Calls word EIND:Z.
    Eicall   "eicall" []                    "1001 0101 0001 1001" Other EIND;
    /// Returns.
    Ret      "ret"    []                    "1001 0101 0000 1000" Other;
    /// Returns and enables interrupts.
    Reti     "reti"   []                    "1001 0101 0001 1000" Other;

    // Control
    /// Does nothing.
    Nop      "nop"    []                    "0000 0000 0000 0000" Other;
    /// Sleeps, if sleep is enabled.
    Sleep    "sleep"  []                    "1001 0101 1000 1000" Other;
    /// Stops for an on-chip debugger.
    Break    "break"  []                    "1001 0101 1001 1000" Other BREAK;
    /// Restarts the watchdog.
    Wdr      "wdr"    []                    "1001 0101 1010 1000" Other;
    /// Writes flash.
    Spm      "spm"    []                    "1001 0101 1110 1000" Other SPM;
    /// Writes flash and advances Z.
    SpmZInc  "spm"    [Z_INC]               "1001 0101 1111 1000" Other SPMX;

    // The XMEGA's own
    /// One round of DES.
    Des      "des"    [Round]               "1001 0100 kkkk 1011" Other DES;
    /// Exchanges Rd and `[Z]`.
    Xch      "xch"    [Z, D]                "1001 001d dddd 0100" Other RMW;
    /// Loads `[Z]` and sets its bits.
    Las      "las"    [Z, D]                "1001 001d dddd 0101" Other RMW;
    /// Loads `[Z]` and clears its bits.
    Lac      "lac"    [Z, D]                "1001 001d dddd 0110" Other RMW;
    /// Loads `[Z]` and toggles its bits.
    Lat      "lat"    [Z, D]                "1001 001d dddd 0111" Other RMW;

    // The what-if multiply-accumulate unit
    /// accumulator += Rd * Rr.
    Umac     "umac"   [D16, R16]            "0000 0000 01dd drrr" Mul MAC;
    /// Rd = the low byte of the accumulator, which then shifts right by 8.
    Shacr    "shacr"  [D]                   "0000 0000 100d dddd" Other MAC;
}
