//! Executes one instruction on a [`State`].

use std::rc::Rc;

use avrprof_isa::semantics::{
    Cell, Control, Cpu, DesOperands, Domain, Signal, execute, load_direct, store_direct,
};
use avrprof_isa::{Core, DataAddress, Flag, Flow, Op, Reg, Timing, port};

use crate::code::Code;
use crate::finding::Finding;
use crate::graph::Located;
use crate::state::{Slot, State};
use crate::value::{Interrupts, Link, Name, Ranges, Source, Value};

/// How far SP may be set above where it was at the entry.
const FARTHEST_UP: i32 = 64;

/// What the instructions of one function have done, over all its paths.
#[derive(Default)]
pub struct Usage {
    /// A bit for each register whose value at the entry is used, and not only saved.
    pub arguments: u32,
    /// The highest offset from SP at the entry that it writes.
    pub highest_write: i32,
    /// Whether it is the start-up code, which may give SP a constant, and the first such constant.
    pub starts_up: bool,
    pub first_sp: Option<u16>,
    names: u32,
}

impl Usage {
    /// Gives a byte a name if it has none, so that its copies are known to be equal.
    pub fn name(&mut self, value: &mut Value) {
        let number = Name::FRESH.start + self.names;
        if value.link == Link::None && value.low < value.high && Name::FRESH.contains(&number) {
            value.link = Link::Byte(Name::new(number));
            self.names += 1;
        }
    }
}

/// What came of an instruction, apart from the new state.
pub struct Done {
    pub control: Control<Value>,
    pub finding: Option<Finding>,
    /// The lowest offset from SP at the entry that is now in use.
    pub lowest: i32,
}

pub fn step(code: &Code, state: &mut State, usage: &mut Usage, at: &Located) -> Done {
    let (instruction, cycles) = (&at.instruction, u64::from(at.cycles));
    state.cycles.add(cycles, cycles);
    let lowest = state.sp + 1;
    let mut cpu = Step {
        code,
        state,
        usage,
        at,
        finding: None,
        lowest,
        read_frame: false,
        read_status: false,
    };
    let control = execute(&mut cpu, instruction);
    let Step { finding, lowest, read_frame, read_status, .. } = cpu;

    let stores_frame = state.cells[instruction.r.index()].is_from_sp();
    let result = &mut state.cells[instruction.d.index()];
    if read_status {
        result.link = Link::Status(state.interrupts);
    }
    // The frame stays private as long as Y is only stepped, or used as a pointer.
    let steps_y = instruction.d.high() == Reg::Y.high() && result.is_from_sp();
    let is_private = match instruction.pointer() {
        _ if !read_frame || code.core.half_of_sp_written_by(instruction).is_some() => true,
        Some((pointer, _)) => pointer == Reg::Y && !stores_frame,
        None => steps_y,
    };
    state.frame_escaped |= !is_private;
    Done { control, finding, lowest: lowest.min(state.sp + 1) }
}

struct Step<'a> {
    code: &'a Code<'a>,
    state: &'a mut State,
    usage: &'a mut Usage,
    at: &'a Located,
    finding: Option<Finding>,
    lowest: i32,
    /// Whether it has read part of a pointer into the frame.
    read_frame: bool,
    read_status: bool,
}

impl Step<'_> {
    fn uses_stack(&self) -> bool {
        let instruction = &self.at.instruction;
        matches!(instruction.op, Op::Push | Op::Pop)
            || matches!(instruction.flow(), Flow::Call | Flow::Return)
    }

    fn stored_byte(&self) -> Value {
        self.state.cells[self.at.instruction.r.index()]
    }

    /// Sets SP to an offset, or gives it up.
    fn move_sp(&mut self, offset: Option<i32>) {
        // A frame of over 32 KiB would look like a step upwards.
        let offset = offset.filter(|&offset| offset <= FARTHEST_UP || self.usage.starts_up);
        self.state.half_of_sp = None;
        self.state.sp_varies = offset.is_none();
        match offset {
            Some(offset) => self.state.sp = offset,
            None => self.finding = Some(Finding::VariableFrame),
        }
        let sp = self.state.sp;
        self.lowest = self.lowest.min(sp + 1);
        self.state.forget_slots(|offset, _| offset <= sp);
    }

    /// Takes a write to one half of SP as it is. Code for a part with a small RAM writes SPL alone.
    fn finish_sp(&mut self) {
        let byte = match self.state.half_of_sp {
            Some((port::SPL, byte)) => byte,
            Some(_) => return self.move_sp(None),
            None => return,
        };
        // SPL alone never steps above the entry, so such a byte means a frame of nearly 256.
        let offset =
            offset_of_spl(byte).map(|offset| if offset > 0 { offset - 256 } else { offset });
        let offset = offset.or_else(|| self.first_sp(byte));
        self.move_sp(offset);
    }

    /// The offset of a constant that the start-up code puts in SP.
    fn first_sp(&mut self, value: Value) -> Option<i32> {
        let constant = value.constant().filter(|_| self.usage.starts_up)? as u16;
        Some(i32::from(constant) - i32::from(*self.usage.first_sp.get_or_insert(constant)))
    }

    fn wait_for(&mut self, address: DataAddress) {
        if self.code.waits_for_programming(address) {
            self.finding = Some(Finding::Programming);
        }
    }
}

/// The offset from SP at the entry of an address whose low byte is `byte`, if it is near that.
fn offset_of_spl(byte: Value) -> Option<i32> {
    let Link::Byte(name) = byte.link else { return None };
    let up = i32::from(name.minus(Name::SP[0])?);
    Some(if up < 8 { up } else { up - 256 })
}

macro_rules! on_ranges {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {$(
        #[inline(always)]
        fn $name(&mut self, $($argument: $type),*) -> $result {
            Ranges.$name($($argument),*)
        }
    )*};
}

impl Domain for Step<'_> {
    type Value = Value;

    on_ranges! {
        constant(value: u32) -> Value;
        and(a: Value, b: Value) -> Value;
        or(a: Value, b: Value) -> Value;
        xor(a: Value, b: Value) -> Value;
        add(a: Value, b: Value, carry: Value) -> [Value; 2];
        subtract(a: Value, b: Value, borrow: Value) -> [Value; 2];
        multiply(a: Value, b: Value) -> Value;
        offset(word: Value, delta: i32) -> Value;
        field(value: Value, shift: u32, width: u32) -> Value;
        is_zero(value: Value) -> Value;
    }

    /// Where all RAM lies below 256, SPL and a zero make a pointer into the frame.
    fn join(&mut self, low: Value, width: u32, high: Value) -> Value {
        let is_short =
            width == 8 && high.constant() == Some(0) && self.code.config.ram().end().0 < 256;
        let offset = offset_of_spl(low).filter(|_| is_short);
        offset.map_or_else(|| Ranges.join(low, width, high), Value::in_frame)
    }
}

impl Cpu for Step<'_> {
    fn core(&self) -> &Core {
        &self.code.core
    }

    fn return_address(&self) -> u32 {
        self.at.address.0 + self.at.instruction.words()
    }

    fn get(&mut self, cell: Cell) -> Value {
        match cell {
            Cell::Register(register) => {
                let value = &mut self.state.cells[cell.index()];
                self.usage.name(value);
                self.read_frame |= value.is_from_sp();
                if self.at.instruction.op != Op::Push {
                    self.usage.arguments |= self.state.untouched & 1 << register.index();
                }
                *value
            }
            Cell::StackPointer => {
                let is_read = self.uses_stack() || self.at.instruction.op == Op::In;
                if is_read {
                    self.finish_sp();
                }
                match self.state.sp_varies && !self.uses_stack() {
                    true => Value::unknown(16),
                    false => Value::in_frame(self.state.sp),
                }
            }
            Cell::Flag(Flag::I) => {
                self.read_status = self.at.instruction.flow() == Flow::Next;
                Value::unknown(1)
            }
            _ => self.state.cells[cell.index()],
        }
    }

    #[inline(always)]
    fn set(&mut self, cell: Cell, value: Value) {
        match cell {
            Cell::StackPointer => match value.frame_offset() {
                Some(offset) if offset > i32::from(i16::MIN) => self.state.sp = offset,
                _ => self.finding = Some(Finding::GrowingFrame),
            },
            Cell::Flag(Flag::I) => {
                self.state.interrupts = match (value.constant(), self.stored_byte().link) {
                    (Some(0), _) => Interrupts::Off,
                    (None, Link::Status(saved)) => saved,
                    _ => Interrupts::On,
                };
            }
            Cell::Register(register) => {
                let is_restored = value.link == Link::Byte(Name::new(register.index() as u32));
                self.state.untouched &= !(1 << register.index());
                self.state.untouched |= u32::from(is_restored) << register.index();
                self.state.cells[cell.index()] = value;
            }
            _ => self.state.cells[cell.index()] = value,
        }
    }

    fn load(&mut self, address: Value) -> Value {
        if let Some(offset) = address.frame_offset() {
            return self.state.load(offset, self.uses_stack());
        }
        let timing = self.code.core.timing;
        if address.low < Timing::IO_END.into() {
            self.state.cycles.min -= u64::from(timing.io_load_saves);
        }
        if let Some(address) = address.constant() {
            return load_direct(self, DataAddress(address as u16));
        }
        self.state.cycles.add(0, timing.mapped_load_adds.into());
        let source = match (address.link, address.source) {
            (_, Source::Arithmetic) => Source::Any,
            (Link::Word(word), _) => u8::try_from(word.offset).map_or(Source::Any, Source::Member),
            _ => Source::Any,
        };
        Value { source, ..Value::unknown(8) }
    }

    fn store(&mut self, address: Value, value: Value) {
        let is_pushed = self.uses_stack();
        if let Some(offset) = address.frame_offset() {
            self.usage.highest_write = self.usage.highest_write.max(offset);
            self.lowest = self.lowest.min(offset);
            if (1..=self.code.core.return_address_bytes.into()).contains(&offset)
                && !self.usage.starts_up
            {
                self.finding = Some(Finding::UnknownJump);
            }
            let is_lost = match is_pushed {
                true => self.state.sp_varies || self.at.instruction.reserves_stack(),
                false => self.state.frame_escaped,
            };
            match is_lost {
                true if self.state.slots.contains_key(&offset) => {
                    self.state.forget_slots(|at, _| at == offset)
                }
                true => {}
                false => {
                    _ = Rc::make_mut(&mut self.state.slots)
                        .insert(offset, Slot { value, is_pushed })
                }
            }
            self.state.frame_escaped |= is_pushed && self.state.sp_varies;
        } else if let Some(address) = address.constant() {
            store_direct(self, DataAddress(address as u16), value);
        }
    }

    fn load_address(&mut self, address: DataAddress) -> Value {
        if self.code.is_mapped(address) {
            let added = self.code.core.timing.mapped_load_adds.into();
            self.state.cycles.add(added, added);
            self.wait_for(address);
        }
        Value { source: Source::Variable, ..Value::unknown(8) }
    }

    fn store_address(&mut self, address: DataAddress, _: Value) {
        self.state.cycles.add(0, self.code.longest_stall(address));
        self.wait_for(address);
    }

    fn load_flash(&mut self, address: Value) -> Value {
        match address.constant() {
            Some(address) => Value::of(self.code.flash.byte(address).into()),
            None => Value { source: Source::Variable, ..Value::unknown(8) },
        }
    }

    fn store_port_bit(&mut self, port: DataAddress, _: u8, _: bool) {
        self.store_address(port, Value::unknown(8));
    }

    fn write_stack_pointer(&mut self, _: Value, half: u8) {
        let byte = self.stored_byte();
        let word = match (self.state.half_of_sp, half) {
            (Some((port::SPL, low)), port::SPH) => Ranges.join(low, 8, byte),
            (Some((port::SPH, high)), port::SPL) => Ranges.join(byte, 8, high),
            _ => {
                self.finish_sp();
                self.state.half_of_sp = Some((half, byte));
                return;
            }
        };
        let offset = word.frame_offset().or_else(|| self.first_sp(word));
        self.move_sp(offset);
    }

    fn des_round(&mut self, _: DesOperands<Value>) -> [Value; 8] {
        self.state.cycles.add(0, 1);
        [Value::unknown(8); 8]
    }

    fn signal(&mut self, signal: Signal) {
        match signal {
            Signal::Sleep => self.finding = Some(Finding::Sleep),
            Signal::WriteFlash => self.finding = Some(Finding::Programming),
            _ => {}
        }
    }
}
