//! Where a call's buffers, stack and arguments go.
//!
//! From the top of RAM down: guard bytes, the buffers from last to first with a guard below each,
//! the arguments that find no register, the return address, and free memory for stack and heap.

use std::ops::Range;

use avrprof_isa::DataAddress;
use avrprof_run::Error;
use avrprof_sim::{Area, Machine};

use crate::argument::Argument;
use crate::request::Request;

const GUARD_BYTES: usize = 16;
/// No displacement from within the last buffer reaches past these.
const TOP_GUARD_BYTES: usize = 64;

/// Addresses are indices into the data space.
#[derive(Clone)]
pub struct Layout {
    /// In order of argument and of address.
    pub buffers: Vec<Buffer>,
    /// By argument.
    pub slots: Vec<Slot>,
    /// What stack and heap share. The last of it is where SP points at entry.
    pub free: Range<usize>,
    /// The return address, and the arguments on the stack.
    pub frame: Range<usize>,
    /// The buffers and their guards.
    pub guarded: Range<usize>,
    pub static_data: Vec<Range<usize>>,
    /// The last address of any of these.
    pub last: DataAddress,
    pub ram_start: usize,
    /// Where avr-libc's `malloc` keeps the end of the heap.
    heap_pointer: Option<usize>,
}

#[derive(Clone)]
pub struct Buffer {
    pub argument: usize,
    pub bytes: Range<usize>,
    pub writable: bool,
}

/// Where the least significant byte of an argument is passed.
#[derive(Clone, Copy)]
pub enum Slot {
    Register(usize),
    Stack(usize),
}

#[derive(Clone, Copy)]
pub enum Zone<'a> {
    /// Registers and I/O.
    Ports,
    Static,
    Free,
    Frame,
    Buffer(&'a Buffer),
    Guard,
    /// External RAM, mapped flash, or no memory.
    Elsewhere,
}

impl Layout {
    /// `machine` has run the start-up code.
    pub fn new(request: &Request, machine: &Machine) -> Result<Self, Error> {
        let (target, arguments, offset) =
            (&request.target, &request.arguments, request.options.offset());
        let (image, config) = (target.image(), target.config());
        let ram = config.ram().start().index()..config.ram().end().index() + 1;
        let static_data: Vec<_> =
            image.static_data().map(|run| run.start.index()..run.end.index()).collect();
        let heap_pointer = target.config().heap_pointer.map(DataAddress::index);
        let mut room = largest_gap(&ram, &static_data);
        // Constructors may have allocated already.
        let heap_end = read_pointer(machine, heap_pointer).filter(|end| room.contains(end));
        room.start = heap_end.unwrap_or(room.start);

        let return_address = usize::from(config.part.return_address_bytes());
        let (mut slots, mut stacked) = (Vec::new(), 0);
        for call in [&request.own].into_iter().chain(request.setups.iter().map(|it| &it.arguments))
        {
            stacked = stacked.max(assign_slots(request, call.clone(), &mut slots)?);
        }
        let sizes = || arguments.iter().enumerate().filter(|(_, argument)| argument.has_buffer());
        let (count, bytes) = (sizes().count(), sizes().map(|(_, a)| a.bytes()).sum::<usize>());
        let needed = offset + bytes + count + 1 + stacked + return_address;
        let Some(spare) = room.len().checked_sub(needed) else {
            let message =
                format!("the arguments need {needed} bytes of RAM, and {} are free", room.len());
            let enlarged = needed + ram.len() - room.len();
            let help = "enlarge it, as with `--ram 60k`";
            return Err(Error::new(message).maybe_help((enlarged <= 60 << 10).then_some(help)));
        };
        // Where RAM is short, the stack needs it more than the guards do.
        let share = 1 + ((spare + offset) / 8).min(spare) / (count + 1);
        let (guard, top_guard) = (share.min(GUARD_BYTES), share.min(TOP_GUARD_BYTES));

        let guarded = room.end - offset - top_guard - bytes - count * guard..room.end;
        let mut end = guarded.start;
        let buffers = sizes().map(|(argument, kind)| {
            end += guard + kind.bytes();
            Buffer { argument, bytes: end - kind.bytes()..end, writable: kind.is_writable() }
        });
        let first_stacked = guarded.start - stacked;
        let place = |slot| match slot {
            Slot::Stack(offset) => Slot::Stack(first_stacked + offset),
            register => register,
        };
        // The start-up code may have turned external RAM on.
        let is_external =
            matches!(machine.area(DataAddress(u16::MAX)), Some(Area::ExternalRam { .. }));
        let end = if is_external { 1 << 16 } else { ram.end };
        let end = static_data.iter().map(|run| run.end).fold(end, usize::max);
        Ok(Self {
            buffers: buffers.collect(),
            slots: slots.into_iter().map(place).collect(),
            free: room.start..first_stacked - return_address,
            frame: first_stacked - return_address..guarded.start,
            last: DataAddress((end - 1) as u16),
            ram_start: ram.start,
            guarded,
            static_data,
            heap_pointer,
        })
    }

    /// The same with buffers and stack so many `bytes` lower.
    pub fn lowered(&self, bytes: usize) -> Self {
        let mut layout = self.clone();
        let buffers = layout.buffers.iter_mut().map(|buffer| &mut buffer.bytes);
        for range in buffers.chain([&mut layout.frame]) {
            *range = range.start - bytes..range.end - bytes;
        }
        for slot in &mut layout.slots {
            if let Slot::Stack(address) = slot {
                *address -= bytes;
            }
        }
        layout.free.end -= bytes;
        layout.guarded.start -= bytes;
        layout
    }

    /// The buffer of `argument`, which has one of its own.
    pub fn buffer(&self, argument: usize) -> Range<usize> {
        let buffer = self.buffers.iter().find(|buffer| buffer.argument == argument);
        buffer.map(|buffer| buffer.bytes.clone()).unwrap_or_default()
    }

    pub fn zone(&self, address: usize) -> Zone<'_> {
        if self.guarded.contains(&address) {
            let buffer = self.buffers.iter().find(|buffer| buffer.bytes.contains(&address));
            buffer.map_or(Zone::Guard, Zone::Buffer)
        } else if self.free.contains(&address) {
            Zone::Free
        } else if self.frame.contains(&address) {
            Zone::Frame
        } else if address < self.ram_start {
            Zone::Ports
        } else if address < self.free.start || self.static_data.iter().any(|r| r.contains(&address))
        {
            Zone::Static
        } else {
            Zone::Elsewhere
        }
    }

    /// The bytes that `address` lies before or after the nearest buffer, with that buffer.
    pub fn nearest_buffer(&self, address: usize) -> Option<(usize, &Buffer)> {
        let distance = |bytes: &Range<usize>| {
            bytes.start.saturating_sub(address).max((address + 1).saturating_sub(bytes.end))
        };
        self.buffers.iter().map(|it| (distance(&it.bytes), it)).min_by_key(|&(bytes, _)| bytes)
    }

    /// The free memory that `malloc` has handed out.
    pub fn heap(&self, machine: &Machine) -> Range<usize> {
        let end = read_pointer(machine, self.heap_pointer).filter(|end| self.free.contains(end));
        self.free.start..end.unwrap_or(self.free.start)
    }

    /// The end of the heap, with room for the size that `malloc` writes before it moves that end.
    pub fn heap_end(&self, machine: &Machine) -> usize {
        let end = read_pointer(machine, self.heap_pointer);
        end.map_or(self.free.start, |end| (end.max(self.free.start) + 2).min(self.free.end))
    }
}

fn read_pointer(machine: &Machine, at: Option<usize>) -> Option<usize> {
    Some(u16::from_le_bytes(*machine.state.data[at?..].first_chunk()?).into())
}

fn largest_gap(ram: &Range<usize>, taken: &[Range<usize>]) -> Range<usize> {
    let within = |address: usize| address.clamp(ram.start, ram.end);
    let starts = [ram.start].into_iter().chain(taken.iter().map(|run| within(run.end)));
    let ends = taken.iter().map(|run| within(run.start)).chain([ram.end]);
    let gaps = starts.zip(ends).map(|(start, end)| start..end.max(start));
    gaps.max_by_key(Range::len).unwrap_or_default()
}

/// Adds the slots of the arguments of one `call`, and gives the bytes that go on the stack. Once
/// one argument is there, all that follow are.
fn assign_slots(
    request: &Request,
    call: Range<usize>,
    slots: &mut Vec<Slot>,
) -> Result<usize, Error> {
    let convention = request.core().version.convention();
    // The reduced core, whose zero is in r17, has no registers below r16.
    let existing = convention.zero.index() - 1..32;
    let (mut register, mut stacked, mut holders) = (convention.arguments.end, 0, [None; 32]);
    for index in call {
        let bytes = passed_bytes(&request.arguments[index]);
        let first = request.register(index).map(|named| named.index()).or_else(|| {
            register = register.saturating_sub(bytes.next_multiple_of(2));
            convention.arguments.contains(&register).then_some(register)
        });
        let Some(first) = first else {
            slots.push(Slot::Stack(stacked));
            stacked += bytes;
            continue;
        };
        if let Some(missing) = (first..first + bytes).find(|number| !existing.contains(number)) {
            let name = request.name(index);
            return Err(Error::new(format!(
                "{name} needs r{missing}, and there is no such register"
            )));
        }
        for (number, holder) in (first..).zip(&mut holders[first..first + bytes]) {
            if let Some(other) = holder.replace(index) {
                let [other, name] = [other, index].map(|index| request.name(index));
                return Err(Error::new(format!("{other} and {name} both need r{number}")));
            }
        }
        slots.push(Slot::Register(first));
    }
    Ok(stacked)
}

fn passed_bytes(argument: &Argument) -> usize {
    if argument.is_pointer() { 2 } else { argument.bytes() }
}
