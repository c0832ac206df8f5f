//! The taint of every register, flag and byte of memory, and the shared semantics run on it.

use avrprof_isa::semantics::{self, Cell, Cpu, DesOperands, Domain, Signal};
use avrprof_isa::{Core, DataAddress, Instruction, Op, Timing, WordAddress};
use avrprof_sim::{Area, Machine};
use rustc_hash::FxHashMap;

use super::bits::{Bits, Sources};
use super::linear::{NO_TERM, Term, Unknowns, Value};
use super::ranges::Ranges;
use super::wiring::{self, Group, Wiring};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Cell(Cell),
    Data(DataAddress),
}

impl Location {
    pub const SP: Self = Self::Cell(Cell::StackPointer);

    pub fn data(address: usize) -> Self {
        Self::Data(DataAddress(address as u16))
    }

    #[inline(always)]
    fn index(self) -> usize {
        match self {
            Self::Cell(cell) => cell.index(),
            Self::Data(address) => Cell::COUNT + address.index(),
        }
    }

    /// All the bits that it has.
    pub fn mask(self) -> u32 {
        if let Self::Cell(cell) = self { u32::MAX >> (32 - cell.bits()) } else { 0xff }
    }

    #[inline(always)]
    pub fn read(self, machine: &Machine) -> u32 {
        match self {
            Self::Cell(cell) => machine.state.get(cell),
            Self::Data(address) => machine.state.data[address.index()].into(),
        }
    }
}

/// What each location held before it was first written.
pub type Journal = FxHashMap<Location, u32>;

/// What a path that the machine does not execute has written.
pub type Overlay = FxHashMap<Location, Value>;

#[derive(Clone, Copy, Default)]
struct Taint {
    secret: u32,
    sources: Sources,
    term: Term,
}

#[derive(Default)]
pub struct Shadow {
    /// By [`Location::index`]. What lies beyond is public.
    taints: Vec<Taint>,
    /// The secret bytes of the EEPROM, by address.
    eeprom: FxHashMap<u32, Sources>,
    groups: FxHashMap<Group, Sources>,
    pub unknowns: Unknowns,
    ranges: Ranges,
}

impl Shadow {
    #[inline(always)]
    pub fn read(&self, machine: &Machine, location: Location) -> Value {
        let Taint { secret, sources, term } =
            self.taints.get(location.index()).copied().unwrap_or_default();
        let bits = Bits { value: location.read(machine), secret, sources };
        Value { bits, terms: [term, NO_TERM] }
    }

    #[inline(always)]
    fn at(&mut self, location: Location) -> &mut Taint {
        if self.taints.len() <= location.index() {
            self.taints.resize(location.index() + 1, Taint::default());
        }
        &mut self.taints[location.index()]
    }

    pub fn publish(&mut self, location: Location) {
        *self.at(location) = Taint::default();
    }

    pub fn publish_cells(&mut self) {
        self.taints.iter_mut().take(Cell::COUNT).for_each(|taint| *taint = Taint::default());
    }

    pub fn taint(&mut self, location: Location, mask: u32, sources: Sources) {
        let (term, taint) = (self.unknowns.next(), self.at(location));
        *taint = Taint { secret: taint.secret | mask, sources: taint.sources | sources, term };
    }
}

/// An access through a pointer that depends on a secret.
#[derive(Clone, Copy)]
pub struct SecretAddress {
    pub sources: Sources,
    pub reach: AddressReach,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AddressReach {
    /// Every access takes the same time in the memory that it lies in, which stops at `end`.
    Internal {
        end: u32,
    },
    Outer,
    SeveralRegions,
}

/// Executes one instruction on tainted values.
pub struct Executor<'a> {
    machine: &'a Machine,
    shadow: &'a mut Shadow,
    /// Takes the writes in place of the shadow.
    overlay: Option<&'a mut Overlay>,
    journal: Option<&'a mut Journal>,
    next: WordAddress,
    /// The operation, if both its operands are one register.
    on_itself: Option<Op>,
    is_cpse: bool,
    /// A call moves SP more than once, and the machine has not moved it yet.
    sp: Option<u32>,
    secret_address: Option<SecretAddress>,
    /// Whether it reached a peripheral or external RAM, which may stall or answer anything.
    pub left_the_core: bool,
    pub has_read_flash: bool,
    /// Whether the time of a load depends on its address on this core.
    has_regions: bool,
    loads_data: bool,
}

impl<'a> Executor<'a> {
    /// For the instruction that `machine` is about to execute.
    #[inline(always)]
    pub fn of_run(
        machine: &'a Machine,
        instruction: &Instruction,
        shadow: &'a mut Shadow,
        journal: Option<&'a mut Journal>,
    ) -> Self {
        let timing = machine.core().timing;
        let has_regions = timing.io_load_saves != 0 || timing.mapped_load_adds != 0;
        Self {
            has_regions,
            loads_data: has_regions && instruction.loads_data(),
            has_read_flash: false,
            machine,
            shadow,
            overlay: None,
            journal,
            next: machine.pc.offset(instruction.words() as i32),
            on_itself: (instruction.d == instruction.r).then_some(instruction.op),
            is_cpse: instruction.op == Op::Cpse,
            sp: None,
            secret_address: None,
            left_the_core: false,
        }
    }

    /// For the instruction at `pc` on a path that `machine` could take from where it stands.
    pub fn of_side(
        machine: &'a Machine,
        (pc, instruction): (WordAddress, &Instruction),
        shadow: &'a mut Shadow,
        overlay: &'a mut Overlay,
    ) -> Self {
        let next = pc.offset(instruction.words() as i32);
        Self { overlay: Some(overlay), next, ..Self::of_run(machine, instruction, shadow, None) }
    }

    /// Tells whether `instruction`, which has been executed, used a secret address.
    #[inline(always)]
    pub fn finish(&mut self, instruction: &Instruction) -> Option<SecretAddress> {
        let address = self.secret_address?;
        // A pointer that was used lies in memory, so its top bits are zero. Without this, each
        // increment would let a secret carry spread one bit further up.
        if let (Some((pointer, _)), AddressReach::Internal { end }) =
            (instruction.pointer(), address.reach)
        {
            let location = Location::Cell(Cell::Register(pointer.high()));
            let (mut high, mask) = (self.read(location), end.next_power_of_two() - 1);
            let is_loaded = [pointer, pointer.high()].contains(&instruction.d);
            if !is_loaded && high.bits.value <= mask >> 8 {
                high.bits =
                    Bits::new(high.bits.value, high.bits.secret & mask >> 8, high.bits.sources);
                self.write(location, high);
            }
        }
        Some(address)
    }

    #[inline(always)]
    fn read(&self, location: Location) -> Value {
        let written = self.overlay.as_ref().and_then(|overlay| overlay.get(&location).copied());
        written.unwrap_or_else(|| self.shadow.read(self.machine, location))
    }

    #[inline(always)]
    fn write(&mut self, location: Location, value: Value) {
        // Copies of a secret can be told to be equal only if it has a term before it is copied.
        let value = self.shadow.unknowns.name(value);
        if self.overlay.is_some() || self.journal.is_some() {
            self.note_write(location, value);
        }
        if self.overlay.is_none() {
            let Bits { secret, sources, .. } = value.bits;
            *self.shadow.at(location) = Taint { secret, sources, term: value.terms[0] };
        }
    }

    #[inline(never)]
    fn note_write(&mut self, location: Location, value: Value) {
        if let Some(overlay) = &mut self.overlay {
            overlay.insert(location, value);
        } else if let Some(journal) = &mut self.journal {
            journal.entry(location).or_insert_with(|| location.read(self.machine));
        }
    }

    /// Whatever goes through a secret address is secret.
    #[inline(always)]
    fn through(&mut self, address: Bits, reach: AddressReach, byte: Value) -> Value {
        self.secret_address = Some(SecretAddress { sources: address.sources, reach });
        Bits::new(byte.bits.value, 0xff, byte.bits.sources | address.sources).into()
    }

    #[inline(always)]
    fn through_data(&mut self, address: Value, byte: Value) -> Value {
        if address.bits.secret == 0 {
            return byte;
        }
        let at = DataAddress(address.bits.value as u16);
        let in_ram =
            AddressReach::Internal { end: u32::from(self.machine.config().ram().end().0) + 1 };
        let reach = match self.machine.area(at) {
            _ if self.loads_data && self.spans_regions(address) => AddressReach::SeveralRegions,
            Some(Area::Ram) => in_ram,
            Some(Area::Flash) => AddressReach::Internal { end: 1 << 16 },
            // Indexing the registers through the data space is an old trick, and takes constant time.
            _ if at.0 < self.core().version.mapped_registers() => in_ram,
            _ => AddressReach::Outer,
        };
        self.left_the_core |= reach == AddressReach::SeveralRegions;
        self.through(address.bits, reach, byte)
    }

    /// Whether other secrets could take `address` to where a load has another time.
    #[inline(never)]
    fn spans_regions(&mut self, address: Value) -> bool {
        let (config, timing) = (self.machine.config(), self.machine.core().timing);
        let io = (timing.io_load_saves != 0).then_some(Timing::IO_END);
        let eeprom = config.part.mapped_eeprom.iter().flat_map(|it| [*it.start(), it.end() + 1]);
        let mapped = eeprom.chain(config.mapped_flash().map(|window| window.start().0));
        let mut borders = mapped.filter(|_| timing.mapped_load_adds != 0).chain(io).map(u32::from);
        let range = self.shadow.ranges.of(address);
        borders.any(|border| *range.start() < border && border <= *range.end())
    }

    fn reach(&mut self, address: DataAddress) -> Location {
        match self.machine.area(address) {
            Some(Area::Ram) => {}
            Some(Area::Flash) => self.has_read_flash = true,
            _ => self.left_the_core = true,
        }
        Location::Data(address)
    }

    /// Follows a secret that a write to `address` moves from one I/O register to another.
    #[inline(never)]
    fn follow_peripheral(&mut self, address: usize, value: Bits) {
        match wiring::at(self.machine.config().part, address) {
            Some(Wiring::EepromControl) => self.follow_eeprom(address, value),
            _ if value.secret == 0 => {}
            Some(Wiring::Pin(port)) => {
                self.shadow.taint(Location::data(port), value.secret, value.sources)
            }
            Some(Wiring::In(group)) => {
                *self.shadow.groups.entry(group).or_default() |= value.sources
            }
            None => {}
        }
    }

    fn follow_eeprom(&mut self, address: usize, value: Bits) {
        const READS_EEPROM: u32 = 1;
        const WRITES_EEPROM: u32 = 2;
        let [data, low, high] =
            [1, 2, 3].map(|offset| self.read(Location::data(address + offset)).bits);
        let index = low.join(8, high);
        let byte = index.value % self.machine.config().part.eeprom_bytes;
        if value.value & WRITES_EEPROM != 0 {
            self.shadow.eeprom.insert(byte, data.sources | index.sources);
        } else if value.value & READS_EEPROM != 0 {
            let sources = index.sources | self.shadow.eeprom.get(&byte).unwrap_or(&0);
            let secret = if sources == 0 { 0 } else { 0xff };
            self.write(Location::data(address + 1), Bits::new(0, secret, sources).into());
        }
    }

    #[inline(never)]
    fn load_anywhere(&mut self, address: DataAddress) -> Value {
        semantics::load_direct(self, address)
    }

    #[inline(never)]
    fn store_anywhere(&mut self, address: DataAddress, value: Value) {
        semantics::store_direct(self, address, value);
    }
}

impl Domain for Executor<'_> {
    type Value = Value;

    #[inline(always)]
    fn constant(&mut self, value: u32) -> Value {
        Value::public(value)
    }

    #[inline(always)]
    fn and(&mut self, a: Value, b: Value) -> Value {
        // `TST` leaves its register as it is.
        if self.on_itself == Some(Op::And) { a } else { a.bits.and(b.bits).into() }
    }

    #[inline(always)]
    fn or(&mut self, a: Value, b: Value) -> Value {
        a.bits.or(b.bits).into()
    }

    #[inline(always)]
    fn xor(&mut self, a: Value, b: Value) -> Value {
        let bits = a.bits.xor(b.bits);
        // `CPSE` asks only whether this is zero.
        let is_public = a.moves_with(b) && (self.is_cpse || bits.value == 0);
        if is_public { Value::public(bits.value) } else { bits.into() }
    }

    #[inline(always)]
    fn add(&mut self, a: Value, b: Value, carry: Value) -> [Value; 2] {
        let [mut sum, mut carry_out] = self.shadow.unknowns.add(a, b, carry);
        // `LSL` and `ROL` only move bits.
        if matches!(self.on_itself, Some(Op::Add | Op::Adc)) {
            let shifted = carry.bits.join(1, a.bits);
            (sum.bits, carry_out.bits) = (shifted.field(0, 8), shifted.field(8, 1));
        }
        if self.has_regions {
            self.shadow.ranges.sum([a, b], carry, [sum, carry_out], false);
        }
        [sum, carry_out]
    }

    #[inline(always)]
    fn subtract(&mut self, a: Value, b: Value, borrow: Value) -> [Value; 2] {
        let result = self.shadow.unknowns.subtract(a, b, borrow);
        if self.has_regions {
            self.shadow.ranges.sum([a, b], borrow, result, true);
        }
        result
    }

    #[inline(always)]
    fn multiply(&mut self, a: Value, b: Value) -> Value {
        let mut product = a.bits.product(b.bits).into();
        if self.has_regions {
            product = self.shadow.unknowns.name_word(product);
            self.shadow.ranges.multiply(a.bits, b.bits, product);
        }
        product
    }

    #[inline(always)]
    fn offset(&mut self, word: Value, delta: i32) -> Value {
        if self.has_regions && word.bits.secret != 0 {
            // Its bits bound it better now than they will after the step.
            self.shadow.ranges.of(word);
        }
        self.shadow.unknowns.offset(word, delta)
    }

    #[inline(always)]
    fn field(&mut self, value: Value, shift: u32, width: u32) -> Value {
        value.field(shift, width)
    }

    #[inline(always)]
    fn join(&mut self, low: Value, width: u32, high: Value) -> Value {
        low.join(width, high)
    }

    #[inline(always)]
    fn is_zero(&mut self, value: Value) -> Value {
        value.bits.is_zero().into()
    }
}

impl Cpu for Executor<'_> {
    fn core(&self) -> &Core {
        self.machine.core()
    }

    fn return_address(&self) -> u32 {
        self.next.0
    }

    #[inline(always)]
    fn get(&mut self, cell: Cell) -> Value {
        let mut value = self.read(Location::Cell(cell));
        let is_compared_with_itself = matches!(self.on_itself, Some(Op::Cp | Op::Cpc));
        match cell {
            Cell::Register(_) if is_compared_with_itself => return Value::public(value.bits.value),
            Cell::StackPointer => value.bits.value = self.sp.unwrap_or(value.bits.value),
            _ => {}
        }
        value
    }

    #[inline(always)]
    fn set(&mut self, cell: Cell, value: Value) {
        if cell == Cell::StackPointer {
            self.sp = Some(value.bits.value);
        }
        self.write(Location::Cell(cell), value);
    }

    #[inline(always)]
    fn load(&mut self, address: Value) -> Value {
        let byte = self.load_anywhere(DataAddress(address.bits.value as u16));
        // The processor's own registers are read faster too, on the core where I/O is.
        self.left_the_core |= self.loads_data && address.bits.value < 64;
        self.through_data(address, byte)
    }

    #[inline(always)]
    fn store(&mut self, address: Value, value: Value) {
        let byte = self.through_data(address, value);
        self.store_anywhere(DataAddress(address.bits.value as u16), byte);
    }

    fn load_address(&mut self, address: DataAddress) -> Value {
        let location = self.reach(address);
        if !self.left_the_core {
            return self.read(location);
        }
        // A peripheral's answer is not the byte that the state holds, so no term fits it.
        let bits = self.read(location).bits;
        match wiring::at(self.machine.config().part, address.index()) {
            Some(Wiring::Pin(port)) => self.read(Location::data(port)).bits,
            Some(Wiring::In(group)) if let Some(&sources) = self.shadow.groups.get(&group) => {
                Bits::new(bits.value, 0xff, sources)
            }
            _ => bits,
        }
        .into()
    }

    fn store_address(&mut self, address: DataAddress, value: Value) {
        let location = self.reach(address);
        self.write(location, value);
        if self.left_the_core && self.overlay.is_none() {
            self.follow_peripheral(address.index(), value.bits);
        }
    }

    fn load_flash(&mut self, address: Value) -> Value {
        let flash = &self.machine.program.flash;
        let byte = Value::public(flash.byte(address.bits.value).into());
        let reach = AddressReach::Internal { end: flash.filled().len() as u32 };
        if address.bits.secret == 0 { byte } else { self.through(address.bits, reach, byte) }
    }

    fn des_round(&mut self, operands: DesOperands<Value>) -> [Value; 8] {
        let DesOperands { block, key, decrypts, round } = operands;
        let sources =
            block.iter().chain(&key).chain([&decrypts]).fold(0, |all, it| all | it.bits.sources);
        let [block, key] = [block, key].map(|bytes| bytes.map(|byte| byte.bits.value));
        let result =
            semantics::des_round(DesOperands { block, key, decrypts: decrypts.bits.value, round });
        // Its time depends on the instruction before it.
        self.left_the_core = true;
        result.map(|byte| Bits::new(byte, if sources == 0 { 0 } else { 0xff }, sources).into())
    }

    fn store_port_bit(&mut self, port: DataAddress, bit: u8, set: bool) {
        let others = self.load_address(port).bits.and(Bits::public(0xff ^ 1 << bit));
        self.store_address(port, others.or(Bits::public(u32::from(set) << bit)).into());
    }

    fn signal(&mut self, signal: Signal) {
        self.left_the_core |= signal != Signal::InterruptsMayOpen;
    }
}
