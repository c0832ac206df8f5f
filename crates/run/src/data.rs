//! The tables and variables that code uses.
//!
//! A variable counts whole if the code refers to it, or was seen to touch any byte of it. A linked
//! program no longer says which of its constants are addresses, so they are told by their use: the
//! scan follows the constants in registers through each function, up to a load or a store. For
//! example `subi r30, lo8(-(table))`, `sbci r31, hi8(-(table))` and `lpm` refer to `table`, whatever
//! index Z held before. A constant that is only handed on, as to a callee, must be exactly where a
//! variable starts.

use std::collections::{BTreeMap, BTreeSet};

use avrprof_image::{Content, Function, Image, RAM, Symbol, SymbolKind};
use avrprof_isa::{
    Addressing, ByteAddress, Class, DataAddress, Flow, Instruction, Op, Operand, Reg, WordAddress,
    port,
};
use avrprof_report::DataBytes;
use avrprof_sim::Executed;
use avrprof_sim::program::Program;

/// A byte that a run loaded or stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Touched {
    Flash(ByteAddress),
    Ram(DataAddress),
}

/// The data that `functions` refer to, and that which holds a byte of `touched`. Bytes that are no
/// static data, as on the stack, count for nothing. Nor do those in the code of `functions`.
pub fn used(
    image: &Image,
    program: &Program,
    functions: &[&Function],
    touched: impl IntoIterator<Item = Touched>,
) -> DataBytes {
    let mut data = Data::new(image);
    data.scan(program, functions);
    for byte in touched {
        data.touch(match byte {
            Touched::Flash(address) => address.0,
            Touched::Ram(address) => RAM.start + u32::from(address.0),
        });
    }
    data.bytes(functions)
}

/// A whole program has all its static data, and all its tables. One in assembly may look like code,
/// and is then known by the `executed` code that reads it.
pub(crate) fn of_program(image: &Image, program: &Program, executed: &[Executed]) -> DataBytes {
    let mut data = Data::new(image);
    let tables = image.symbols().iter().filter(|symbol| symbol.kind == SymbolKind::Object);
    tables.filter_map(Symbol::flash_address).for_each(|table| data.take(table.0));
    for constants in image.mapped_constants() {
        constants.flash.clone().for_each(|address| data.touch(address));
    }
    let mut ran: Vec<_> =
        executed.iter().filter_map(|it| image.functions().at(it.address.byte())).collect();
    ran.dedup_by_key(|function| function.start);
    if executed.iter().any(|it| reads_flash(&it.instruction)) {
        data.scan(program, &ran);
    }
    let ram = image.static_data().map(|run| u32::from(run.end.0 - run.start.0)).sum();
    DataBytes { ram, ..data.bytes(&ran) }
}

/// Addresses here are the toolchain's, in which RAM lies above flash.
struct Data<'a> {
    image: &'a Image,
    /// Where each table or variable that has a name ends, by its start.
    named: BTreeMap<u32, u32>,
    /// The starts of those that are used.
    used: BTreeSet<u32>,
    /// The bytes that are used, and have no name.
    unnamed: BTreeSet<u32>,
}

impl<'a> Data<'a> {
    fn new(image: &'a Image) -> Self {
        let is_placed = |symbol: &&Symbol| symbol.kind != SymbolKind::Constant;
        let placed = || image.symbols().iter().filter(is_placed);
        let starts: BTreeSet<_> = placed().map(|symbol| symbol.value).collect();
        let mut data =
            Self { image, named: BTreeMap::new(), used: BTreeSet::new(), unnamed: BTreeSet::new() };
        // The linker's labels start with an underscore, and the assembler's with a dot.
        let labels = placed().filter(|symbol| {
            symbol.kind != SymbolKind::Function && !symbol.name.starts_with(['_', '.'])
        });
        for label in labels.filter(|label| label.size == 0) {
            let next = starts.range(label.value + 1..).next().copied().unwrap_or(u32::MAX);
            let end = data.end_of_memory(label.value).map(|end| end.min(next));
            data.named.extend(end.map(|end| (label.value, end)));
        }
        for object in placed().filter(|it| it.kind != SymbolKind::Function && it.size > 0) {
            if let Some(last) = data.end_of_memory(object.value) {
                data.named.insert(object.value, object.value.saturating_add(object.size).min(last));
            }
        }
        data
    }

    /// Where the flash image, or the run of static data, that holds `address` ends.
    fn end_of_memory(&self, address: u32) -> Option<u32> {
        let in_ram = |at: DataAddress| RAM.start + u32::from(at.0);
        let ram = self.image.static_data().map(|run| in_ram(run.start)..in_ram(run.end));
        let mut memories = ram.chain(std::iter::once(0..self.image.flash().len() as u32));
        memories.find(|memory| memory.contains(&address)).map(|memory| memory.end)
    }

    /// The start of the table or variable that holds `address`.
    fn holder(&self, address: u32) -> Option<u32> {
        let (&start, &end) = self.named.range(..=address).next_back()?;
        (address < end).then_some(start)
    }

    fn take(&mut self, address: u32) {
        self.used.extend(self.holder(address));
    }

    fn touch(&mut self, address: u32) {
        match self.holder(address) {
            Some(start) => _ = self.used.insert(start),
            None => self.unnamed.extend(self.end_of_memory(address).map(|_| address)),
        }
    }

    /// Takes what starts at `address`. With no name, that is one of the compiler's string literals.
    fn hand_on(&mut self, address: u32) {
        if self.named.contains_key(&address) {
            self.used.insert(address);
        } else if self.holder(address).is_none() {
            let length = self.string_at(address).unwrap_or(0);
            self.unnamed.extend(address..address + length);
        }
    }

    /// The length of the text at `address` in `.data` or among the mapped constants, with its
    /// final zero.
    fn string_at(&self, address: u32) -> Option<u32> {
        let rest = if RAM.contains(&address) {
            let start = RAM.start + u32::from(self.image.static_data().next()?.start.0);
            self.image.section(".data")?.get(address.checked_sub(start)? as usize..)?
        } else {
            self.image.flash().get(address as usize..)?
        };
        Some(rest.iter().position(|&byte| byte == 0)? as u32 + 1)
    }

    /// The address in flash of a constant that the data space shows. Any other stays as it is.
    fn unmapped(&self, address: u32) -> u32 {
        let in_flash = self.image.mapped_constants().iter().find_map(|constants| {
            let offset = address.checked_sub(RAM.start + u32::from(constants.data_start.0))?;
            Some(constants.flash.start + offset).filter(|it| constants.flash.contains(it))
        });
        in_flash.unwrap_or(address)
    }

    fn scan(&mut self, program: &Program, functions: &[&Function]) {
        let mut scan = Scan::default();
        for function in functions.iter().filter(|function| function.content == Content::Code) {
            scan.function(program, function);
        }
        scan.accessed.iter().for_each(|&address| self.take(self.unmapped(address)));
        for &pointer in &scan.handed_on {
            self.hand_on(self.unmapped(RAM.start + u32::from(pointer)));
            // The same number may be meant for flash, but not the address of code, which counts words.
            if scan.reads_flash && self.named.contains_key(&pointer.into()) {
                self.take(pointer.into());
            }
        }
    }

    /// `code` is in order of address, and what lies in it has been counted as code.
    fn bytes(&self, code: &[&Function]) -> DataBytes {
        let is_code = |address: u32| {
            let before = &code[..code.partition_point(|function| function.start.0 <= address)];
            before.last().is_some_and(|function| address - function.start.0 < function.code_bytes)
        };
        let named = self.used.iter().map(|start| (*start, self.named[start] - start));
        let unnamed = self.unnamed.iter().filter(|&&at| self.holder(at).is_none());
        let mut bytes = DataBytes::default();
        for (start, length) in named.chain(unnamed.map(|&address| (address, 1))) {
            match RAM.contains(&start) {
                true => bytes.ram += length,
                false if !is_code(start) => bytes.flash += length,
                false => {}
            }
        }
        bytes
    }
}

/// Reads code in order of address, and notes how it uses the constants in its registers.
#[derive(Default)]
struct Scan {
    /// The constant part of each register's value. An unknown index may have been added to it.
    constants: [Option<u8>; 32],
    /// What the last sum or difference of constants carried or borrowed.
    carry: bool,
    rampz: Option<u8>,
    reads_flash: bool,
    accessed: BTreeSet<u32>,
    handed_on: BTreeSet<u16>,
}

impl Scan {
    fn function(&mut self, program: &Program, function: &Function) {
        (self.constants, self.rampz) = Default::default();
        let mut address = function.start.word();
        while address.byte() < function.end {
            let decoded = program.slot(address).filter(|slot| slot.count > 0);
            let instruction =
                decoded.map(|slot| slot.instruction).or_else(|| program.flash.instruction(address));
            if let Some(instruction) = &instruction {
                self.note_use(instruction, address, function);
                self.follow(instruction);
            }
            address = address.offset(instruction.map_or(1, |it| it.words() as i32));
        }
    }

    /// The constant in the pair of registers from `low`, if both have one.
    fn pair(&self, low: usize) -> Option<u16> {
        Some(u16::from_le_bytes([self.constants[low]?, self.constants[low + 1]?]))
    }

    /// The same for a pointer, whose low byte is all index if its table is aligned to 256 bytes.
    fn base(&self, pointer: Reg) -> Option<u16> {
        let (low, high) = (self.constants[pointer.index()], self.constants[pointer.index() + 1]?);
        Some(u16::from_le_bytes([low.unwrap_or(0), high]))
    }

    fn note_use(&mut self, it: &Instruction, address: WordAddress, function: &Function) {
        if reads_flash(it) {
            let is_far = matches!(it.op, Op::Elpm | Op::ElpmZ | Op::ElpmZInc);
            let page = u32::from(self.rampz.filter(|_| is_far).unwrap_or(0)) << 16;
            self.reads_flash = true;
            self.accessed.extend(self.base(Reg::Z).map(|base| page + u32::from(base)));
        } else if let Some((pointer, addressing)) = it.pointer() {
            let offset = if addressing == Addressing::PreDecrement { -1 } else { it.k };
            let at = self.base(pointer).map(|base| base.wrapping_add(offset as u16));
            self.accessed.extend(at.map(|at| RAM.start + u32::from(at)));
        } else if let Some(address) = it.direct_address() {
            self.accessed.insert(RAM.start + u32::from(address.0));
        }
        let leaves = |to: WordAddress| to <= address || to.byte() >= function.end;
        let pairs = match it.flow() {
            _ if it.reserves_stack() => 0..0,
            Flow::Jump if !it.target(address).is_none_or(leaves) => 0..0,
            Flow::Call | Flow::Jump => 8..32,
            Flow::Return => 24..26,
            _ if it.op == Op::Push || it.class() == Class::Store => {
                it.r.index() & !1..(it.r.index() | 1) + 1
            }
            _ => 0..0,
        };
        for low in pairs.step_by(2) {
            self.handed_on.extend(self.pair(low));
        }
    }

    fn follow(&mut self, it: &Instruction) {
        let (d, r, k) = (it.d.index(), it.r.index(), it.k as u8);
        let (old, other) = (self.constants[d], self.constants[r]);
        let carry = u8::from(self.carry && matches!(it.op, Op::Adc | Op::Sbci));
        match it.op {
            Op::Ldi => self.constants[d] = Some(k),
            Op::Mov => self.constants[d] = other,
            Op::Movw => self.constants.copy_within(r..r + 2, d),
            Op::Subi | Op::Sbci => {
                let difference = i16::from(old.unwrap_or(0)) - i16::from(k) - i16::from(carry);
                (self.constants[d], self.carry) = (Some(difference as u8), difference < 0);
            }
            Op::Add | Op::Adc => {
                let sum =
                    [old, other, Some(carry)].into_iter().flatten().map(u16::from).sum::<u16>();
                (self.constants[d], self.carry) = (old.or(other).map(|_| sum as u8), sum > 0xff);
            }
            Op::Adiw | Op::Sbiw => {
                let step = if it.op == Op::Adiw { it.k } else { -it.k };
                let sum = self.pair(d).map(|pair| pair.wrapping_add(step as u16).to_le_bytes());
                self.constants[d..d + 2].copy_from_slice(&sum.map_or([None; 2], |it| it.map(Some)));
            }
            Op::Out if it.k == i32::from(port::RAMPZ) => self.rampz = other,
            Op::Cp | Op::Cpc | Op::Cpi | Op::Cpse | Op::Bst => {}
            _ if it.class() == Class::Mul => self.constants[..2].fill(None),
            _ if it.flow() == Flow::Call && !it.reserves_stack() => {
                self.constants[18..28].fill(None);
                self.constants[30..].fill(None);
            }
            _ if it.op.spec().operands.iter().any(|it| matches!(it, Operand::D { .. })) => {
                self.constants[d] = None;
            }
            _ => {}
        }
    }
}

fn reads_flash(it: &Instruction) -> bool {
    matches!(it.op, Op::Lpm | Op::LpmZ | Op::LpmZInc | Op::Elpm | Op::ElpmZ | Op::ElpmZInc)
}
