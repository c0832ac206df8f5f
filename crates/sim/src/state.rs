//! Everything that an instruction can read or write, laid out so that compiled code can too.

use std::fmt;
use std::mem::offset_of;
use std::ops::RangeInclusive;

use avrprof_isa::semantics::Cell;
use avrprof_isa::{DataAddress, Flag, Reg};

const DATA_SPACE: usize = 0x10000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Access {
    Read,
    Write,
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Read { "read" } else { "write" })
    }
}

/// The kinds of access that may need nothing but the bytes of the data space.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plain {
    ReadRam,
    WriteRam,
    /// A read of mapped flash, which takes longer than one of RAM.
    ReadFlash,
}

impl From<Access> for Plain {
    #[inline(always)]
    fn from(access: Access) -> Self {
        if access == Access::Read { Self::ReadRam } else { Self::WriteRam }
    }
}

#[derive(Clone)]
#[repr(C)]
pub struct State {
    pub registers: [u8; 32],
    /// One byte a flag, of which only the bit [`State::home_bit`] means anything.
    pub(crate) flags: [u8; 8],
    pub sp: u16,
    /// The lowest SP since the last transfer that the call stack was told of.
    pub lowest_sp: u16,
    /// SP must not go below this. It is 0 while the stack in use lies in static data.
    pub stack_floor: u16,
    /// The registers of [`Cell::PAGES`].
    pub pages: [u8; Cell::PAGES.len()],
    /// Whether an interrupt would be taken if I were set.
    pub interrupt_waiting: bool,
    /// No padding may come before this: a state that is zero throughout costs only the pages of
    /// the host's memory that get used.
    pub accumulator: u32,
    /// By data address: RAM, mapped flash, and the I/O registers that only hold what was written.
    pub data: [u8; DATA_SPACE],
    /// For each kind of [`Plain`] access and each address, how many bytes from there on allow it
    /// and are not watched, up to 255. One comparison then clears a whole range of accesses.
    extents: [[u8; DATA_SPACE + 2 * State::EXTENT_MARGIN]; 3],
}

impl State {
    /// How far outside the data space an extent may be looked up. There it is 0.
    pub const EXTENT_MARGIN: usize = 256;

    pub(crate) fn new() -> Box<Self> {
        Box::new(Self {
            registers: [0; _],
            flags: [0; _],
            sp: 0,
            lowest_sp: 0,
            stack_floor: 0,
            pages: [0; _],
            accumulator: 0,
            interrupt_waiting: false,
            data: [0; _],
            extents: [[0; _]; _],
        })
    }

    /// The bit of its byte in which a flag is kept: where arithmetic leaves it anyway.
    pub const fn home_bit(flag: Flag) -> u32 {
        const HOME_BITS: [u8; 8] = [0, 0, 7, 7, 7, 4, 0, 0];
        HOME_BITS[flag as usize] as u32
    }

    /// Where `cell` lies in this structure.
    pub const fn offset_of(cell: Cell) -> usize {
        match cell {
            Cell::Register(register) => offset_of!(Self, registers) + register.index(),
            Cell::Flag(flag) => offset_of!(Self, flags) + flag as usize,
            Cell::StackPointer => offset_of!(Self, sp),
            Cell::Accumulator => offset_of!(Self, accumulator),
            page => offset_of!(Self, pages) + Self::index_of_page(page),
        }
    }

    #[inline(always)]
    const fn index_of_page(page: Cell) -> usize {
        page.index() - Cell::PAGES[0].index()
    }

    /// Where the extent of address 0 lies in this structure.
    pub const fn offset_of_extents(access: Plain) -> usize {
        let table = DATA_SPACE + 2 * Self::EXTENT_MARGIN;
        offset_of!(Self, extents) + access as usize * table + Self::EXTENT_MARGIN
    }

    #[inline(always)]
    pub fn get(&self, cell: Cell) -> u32 {
        match cell {
            Cell::Register(register) => self.registers[register.index()].into(),
            Cell::Flag(flag) => u32::from(self.flags[flag as usize]) >> Self::home_bit(flag) & 1,
            Cell::StackPointer => self.sp.into(),
            Cell::Accumulator => self.accumulator,
            page => self.pages[Self::index_of_page(page)].into(),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, cell: Cell, value: u32) {
        match cell {
            Cell::Register(register) => self.registers[register.index()] = value as u8,
            Cell::Flag(flag) => self.flags[flag as usize] = (value << Self::home_bit(flag)) as u8,
            Cell::StackPointer => self.sp = value as u16,
            Cell::Accumulator => self.accumulator = value,
            page => self.pages[Self::index_of_page(page)] = value as u8,
        }
    }

    /// Sets `flag` to bit `index` of `value`.
    #[inline(always)]
    pub(crate) fn set_flag_from(&mut self, flag: Flag, value: u32, index: u32) {
        self.flags[flag as usize] = match index.checked_sub(Self::home_bit(flag)) {
            Some(above) => value >> above,
            None => value << (Self::home_bit(flag) - index),
        } as u8;
    }

    /// Notes that a push has taken SP down to `sp`. Returns whether there is room for that.
    #[inline(always)]
    pub(crate) fn grow_stack(&mut self, sp: u16) -> bool {
        self.lowest_sp = self.lowest_sp.min(sp);
        sp >= self.stack_floor
    }

    pub fn flag(&self, flag: Flag) -> bool {
        self.get(Cell::Flag(flag)) != 0
    }

    pub fn sreg(&self) -> u8 {
        Flag::ALL.iter().map(|&flag| u8::from(self.flag(flag)) << flag as u8).sum()
    }

    pub fn set_sreg(&mut self, sreg: u8) {
        for flag in Flag::ALL {
            self.set(Cell::Flag(flag), (sreg >> flag as u8 & 1).into());
        }
    }

    pub fn pair(&self, low: Reg) -> u16 {
        u16::from_le_bytes([self.registers[low.index()], self.registers[low.high().index()]])
    }

    pub fn set_pair(&mut self, low: Reg, value: u16) {
        [self.registers[low.index()], self.registers[low.high().index()]] = value.to_le_bytes();
    }

    /// Whether `access` to `address` needs nothing but `data`.
    #[inline(always)]
    pub fn is_plain(&self, address: DataAddress, access: Plain) -> bool {
        self.extents[access as usize][Self::EXTENT_MARGIN + address.index()] != 0
    }

    pub(crate) fn set_plain(
        &mut self,
        addresses: RangeInclusive<DataAddress>,
        access: Plain,
        plain: bool,
    ) {
        let extents = &mut self.extents[access as usize][Self::EXTENT_MARGIN..];
        let (first, last) = (addresses.start().index(), addresses.end().index());
        // The extents of the 255 addresses before the range may reach into it.
        for address in (first.saturating_sub(255)..=last).rev() {
            let is_plain = if address < first { extents[address] != 0 } else { plain };
            extents[address] = if is_plain { extents[address + 1].saturating_add(1) } else { 0 };
        }
    }
}
