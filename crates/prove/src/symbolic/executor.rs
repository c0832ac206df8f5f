//! Registers and memory of symbolic values, on which the shared semantics act.

use avrprof_check::CheckName;
use avrprof_check::planning::{Plan, Zone};
use avrprof_isa::semantics::{Cell, Cpu, DesOperands, Domain, Signal};
use avrprof_isa::{Core, DataAddress, WordAddress};
use avrprof_sim::{Area, Machine};

use super::domain::{Symbols, Value};
use super::graph::Op;

/// An unrolled kernel can repeat one mistake without end.
const MAX_DOUBTS: usize = 256;
/// Every byte that a store may reach becomes a choice between its old value and the new.
const MAX_STORE_TARGETS: usize = 1024;
const MAX_CHOICES: usize = 256;

/// A failure that the execution could not rule out.
#[derive(Clone)]
pub struct Doubt {
    pub check: CheckName,
    /// Two bytes that differ on just the inputs that lead to it.
    pub sides: [Value; 2],
    pub at: WordAddress,
    pub message: String,
}

/// A cell of the processor, or a byte of RAM.
#[derive(Clone, Copy)]
pub struct Location {
    pub value: Value,
    /// An instruction that wrote it last, if it was written on every path.
    pub writer: Option<WordAddress>,
}

pub struct Executor<'a> {
    pub plan: &'a Plan<'a>,
    /// It has run the start-up code, and gives the instructions and the map of memory.
    pub machine: &'a mut Machine,
    pub symbols: Symbols,
    /// The cells by their index, and then the data space.
    pub locations: Vec<Location>,
    /// What was overwritten since the outermost branch that is still open.
    pub journal: Vec<(usize, Location)>,
    /// The bits that are set on this path.
    pub conditions: Vec<Value>,
    pub doubts: Vec<Doubt>,
    /// Something that it does which `call` would warn of.
    pub warning: Option<(WordAddress, String)>,
    /// A bit for each argument whose buffer may have been read.
    pub read_buffers: u64,
    /// The address after the present instruction.
    pub next: WordAddress,
    /// Why the present instruction cannot be followed, if it cannot.
    pub obstacle: Option<&'static str>,
    pub has_loaded_flash: bool,
    /// Whether a load from a table is a choice among its entries, rather than any value in their range.
    pub keeps_choices: bool,
}

pub const fn index_of(address: usize) -> usize {
    Cell::COUNT + address
}

impl Executor<'_> {
    pub fn write(&mut self, index: usize, location: Location) {
        let old = std::mem::replace(&mut self.locations[index], location);
        if !self.conditions.is_empty() {
            self.journal.push((index, old));
        }
    }

    fn assign(&mut self, index: usize, value: Value) {
        self.write(index, Location { value, writer: Some(self.symbols.at) });
    }

    /// The bit that says whether a run takes this path, and has `also` set there.
    pub fn path_condition(&mut self, also: Value) -> Value {
        let both = |all, &bit| self.symbols.apply(Op::And, [all, bit, Value::ZERO]);
        self.conditions.iter().fold(also, both)
    }

    /// The present instruction fails `check` by its `deed` where `condition` is set on this path.
    pub fn doubt(&mut self, check: CheckName, condition: Value, deed: &str) {
        let (at, count) =
            (self.symbols.at, self.doubts.iter().filter(|it| it.check == check).count());
        let condition = match count.cmp(&MAX_DOUBTS) {
            std::cmp::Ordering::Less => self.path_condition(condition),
            // The last stands for all the rest, and nothing can rule it out.
            std::cmp::Ordering::Equal => Value::ONE,
            std::cmp::Ordering::Greater => return,
        };
        let message = format!("{} {deed}", self.plan.quote(at));
        self.doubts.push(Doubt { check, sides: [condition, Value::ZERO], at, message });
    }

    /// The values that `address` can have on this path.
    fn targets(&self, address: Value) -> Vec<u32> {
        let few = self.symbols.possible(address, &self.conditions);
        few.unwrap_or_else(|| (address.min..=address.max).collect())
    }

    /// The byte at `address`, and whether that is mapped flash.
    fn byte_at(&mut self, address: u32) -> (Value, bool) {
        let address = DataAddress(address as u16);
        if self.machine.area(address) == Some(Area::Ram) {
            match self.plan.layout.zone(address.index()) {
                Zone::Buffer(buffer) => self.read_buffers |= 1 << buffer.argument,
                Zone::Guard if self.warning.is_none() => {
                    let message =
                        format!("{} may read beside a buffer", self.plan.quote(self.symbols.at));
                    self.warning = Some((self.symbols.at, message));
                }
                _ => {}
            }
            return (self.locations[index_of(address.index())].value, false);
        }
        let mapped = self.machine.flash_address(address);
        if mapped.is_none() {
            self.obstacle = Some("may read a peripheral, or outside internal RAM");
        }
        (Value::constant(self.machine.program.flash.byte(mapped.unwrap_or(0)).into()), true)
    }

    /// The one of `bytes`, which lie at `targets`, that `address` picks.
    fn pick(&mut self, address: Value, targets: &[u32], bytes: &[Value]) -> Value {
        if bytes.len() <= if self.keeps_choices { MAX_CHOICES } else { 2 } {
            let Some((&last, others)) = bytes.split_last() else { return Value::ZERO };
            return targets.iter().zip(others).fold(last, |rest, (&target, &byte)| {
                let is_meant = self.symbols.equals(address, Value::constant(target));
                self.symbols.apply(Op::Select, [is_meant, byte, rest])
            });
        }
        let min = bytes.iter().map(|byte| byte.min).min().unwrap_or(0);
        let max = bytes.iter().map(|byte| byte.max).max().unwrap_or(0);
        let is_secret = address.is_secret || bytes.iter().any(|byte| byte.is_secret);
        self.symbols.input(min as u8, max as u8, is_secret)
    }

    /// Stores `value` at `address` on the inputs on which `is_meant` is set.
    fn store_if(&mut self, is_meant: Value, address: usize, value: Value) {
        if self.machine.area(DataAddress(address as u16)) != Some(Area::Ram) {
            self.obstacle = Some("may write a peripheral, or outside internal RAM");
            return;
        }
        let plan = self.plan;
        let deed = match plan.layout.zone(address) {
            Zone::Buffer(buffer) if !buffer.writable => {
                Some(format!("may write {}, which is an input", plan.name(buffer.argument)))
            }
            Zone::Guard | Zone::Elsewhere | Zone::Ports => {
                Some("may write beside the buffers".into())
            }
            Zone::Free if self.is_below_stack(address) => Some("may write below SP".into()),
            _ => None,
        };
        deed.iter().for_each(|deed| self.doubt(CheckName::Memory, is_meant, deed));
        let old = self.locations[index_of(address)];
        let value = self.symbols.apply(Op::Select, [is_meant, value, old.value]);
        let writer = old.writer.or(is_meant.known().map(|_| self.symbols.at));
        self.write(
            index_of(address),
            Location { value, writer: writer.and(Some(self.symbols.at)) },
        );
    }

    /// Whether `address`, which is in free memory, may be neither stack nor heap.
    fn is_below_stack(&self, address: usize) -> bool {
        address <= self.locations[Cell::StackPointer.index()].value.max as usize
            && self.heap_end().is_none_or(|end| address >= end + 2)
    }

    /// Where avr-libc's heap ends at the least. `malloc` writes a size there before it moves on.
    fn heap_end(&self) -> Option<usize> {
        let pointer = index_of(self.machine.config().heap_pointer?.index());
        let [low, high] = [0, 1].map(|offset| self.locations[pointer + offset].value.min as usize);
        Some((high << 8 | low).max(self.plan.layout.free.start))
    }
}

impl Domain for Executor<'_> {
    type Value = Value;

    fn constant(&mut self, value: u32) -> Value {
        Value::constant(value)
    }

    fn and(&mut self, a: Value, b: Value) -> Value {
        self.symbols.apply(Op::And, [a, b, Value::ZERO])
    }

    fn or(&mut self, a: Value, b: Value) -> Value {
        self.symbols.apply(Op::Or, [a, b, Value::ZERO])
    }

    fn xor(&mut self, a: Value, b: Value) -> Value {
        self.symbols.apply(Op::Xor, [a, b, Value::ZERO])
    }

    fn add(&mut self, a: Value, b: Value, carry: Value) -> [Value; 2] {
        // `ROL` is an addition, and code that keeps a carry by it takes that bit out again.
        let sum = match a.id == b.id {
            true => self.symbols.apply(Op::Join { width: 1 }, [carry, a, Value::ZERO]),
            false => self.symbols.apply(Op::Sum, [a, b, carry]),
        };
        [self.field(sum, 0, 8), self.field(sum, 8, 1)]
    }

    fn subtract(&mut self, a: Value, b: Value, borrow: Value) -> [Value; 2] {
        let [a, b] = if a.id == b.id { [Value::ZERO; 2] } else { [a, b] };
        let difference = self.symbols.apply(Op::Difference, [a, b, borrow]);
        let fits = self.field(difference, 8, 1);
        [self.field(difference, 0, 8), self.symbols.not(fits)]
    }

    fn multiply(&mut self, a: Value, b: Value) -> Value {
        self.symbols.apply(Op::Product, [a, b, Value::ZERO])
    }

    fn offset(&mut self, word: Value, delta: i32) -> Value {
        let step = Value::constant((delta as u16).into());
        let sum = self.symbols.apply(Op::Sum, [word, step, Value::ZERO]);
        self.field(sum, 0, 16)
    }

    fn field(&mut self, value: Value, shift: u32, width: u32) -> Value {
        self.symbols.field(value, shift, width)
    }

    fn join(&mut self, low: Value, width: u32, high: Value) -> Value {
        self.symbols.join(low, width, high)
    }

    fn is_zero(&mut self, value: Value) -> Value {
        self.symbols.apply(Op::IsZero, [value, Value::ZERO, Value::ZERO])
    }
}

impl Cpu for Executor<'_> {
    fn core(&self) -> &Core {
        self.machine.core()
    }

    fn return_address(&self) -> u32 {
        self.next.0
    }

    fn get(&mut self, cell: Cell) -> Value {
        self.locations[cell.index()].value
    }

    fn set(&mut self, cell: Cell, value: Value) {
        self.assign(cell.index(), value);
    }

    fn load(&mut self, address: Value) -> Value {
        if let Some(address) = address.known() {
            return self.load_address(DataAddress(address as u16));
        }
        let targets = self.targets(address);
        let (bytes, in_flash): (Vec<_>, Vec<_>) =
            targets.iter().map(|&at| self.byte_at(at)).unzip();
        self.has_loaded_flash = in_flash.contains(&true);
        if self.has_loaded_flash && in_flash.contains(&false) {
            self.obstacle.get_or_insert("may read RAM or mapped flash, which differ in speed");
        }
        self.pick(address, &targets, &bytes)
    }

    fn store(&mut self, address: Value, value: Value) {
        if let Some(address) = address.known() {
            return self.store_if(Value::ONE, address as usize, value);
        }
        let targets = self.targets(address);
        if targets.len() > MAX_STORE_TARGETS {
            self.obstacle = Some("stores through a pointer of which too little is known");
            return;
        }
        for target in targets {
            let is_meant = self.symbols.equals(address, Value::constant(target));
            self.store_if(is_meant, target as usize, value);
        }
    }

    fn load_address(&mut self, address: DataAddress) -> Value {
        let byte;
        (byte, self.has_loaded_flash) = self.byte_at(address.0.into());
        byte
    }

    fn store_address(&mut self, address: DataAddress, value: Value) {
        self.store_if(Value::ONE, address.index(), value);
    }

    fn load_flash(&mut self, address: Value) -> Value {
        if address.max - address.min > 0xffff {
            return self.symbols.input(0, 0xff, address.is_secret);
        }
        let (targets, flash) = (self.targets(address), &self.machine.program.flash);
        let bytes: Vec<_> =
            targets.iter().map(|&at| Value::constant(flash.byte(at).into())).collect();
        self.pick(address, &targets, &bytes)
    }

    fn store_port_bit(&mut self, _: DataAddress, _: u8, _: bool) {
        self.obstacle = Some("writes a peripheral");
    }

    fn grow_stack(&mut self, sp: Value) {
        let floor = self.heap_end().unwrap_or(self.plan.layout.free.start);
        if sp.min as usize + 1 < floor {
            self.obstacle = Some("takes the stack down into the heap or static data");
        }
    }

    fn select_page(&mut self, _: Cell, page: Value) {
        if page.max != 0 {
            self.obstacle = Some("may reach beyond 64 KiB of data");
        }
    }

    fn des_round(&mut self, _: DesOperands<Value>) -> [Value; 8] {
        self.obstacle = Some("has no symbolic model");
        [Value::ZERO; 8]
    }

    fn signal(&mut self, signal: Signal) {
        if matches!(signal, Signal::Sleep | Signal::Break | Signal::WriteFlash) {
            self.obstacle = Some("acts on more than the processor");
        }
    }
}
