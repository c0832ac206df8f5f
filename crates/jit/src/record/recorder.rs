//! Runs the semantics of instructions on expressions, and collects the steps of the trace.

use avrprof_isa::semantics::{Cell, Cpu, DesOperands, Domain, Signal};
use avrprof_isa::{Core, DataAddress, Flag, Op, Reg, WordAddress};
use avrprof_report::engine::{Optimization, Optimizations};
use avrprof_sim::calls::Logged;
use avrprof_sim::program::{Marks, Program, Slot};
use avrprof_sim::{Config, Plain};

use crate::expression::{Address, Bitwise, Graph, Id, Node, Sum};
use crate::select::Selector;
use crate::trace::{Carried, Exit, Guard, Place, Places, Progress, Step, Target, Trace, Transfer};

const FOR_THE_INTERPRETER: Marks =
    Marks::MAY_STOP.union(Marks::JUMPS_TO_ITSELF).union(Marks::REQUEST);

/// What recording needs to know besides the machine.
pub struct Hints<'a> {
    pub selector: &'a Selector,
    /// The registers that may be assumed to be zero at the head, a bit for each.
    pub zeros: u32,
    /// The length at which a trace ends.
    pub cycles: u32,
    /// Whether the call stack is told of each write of I. Until it is, I must stay clear.
    pub logs_interrupt_flag: bool,
    /// Whether a waveform has to see each `RETI`.
    pub records_handlers: bool,
    pub optimizations: Optimizations,
}

/// A point between instructions at which the trace can be left.
#[derive(Clone)]
pub(super) struct Checkpoint {
    pub exit: Exit,
    pub nodes: usize,
    pub steps: usize,
}

pub(super) struct Recorder<'a> {
    pub hints: &'a Hints<'a>,
    pub config: &'a Config,
    pub program: &'a mut Program,
    pub graph: Graph,
    pub steps: Vec<(usize, Step)>,
    pub pc: WordAddress,
    pub next: WordAddress,
    /// Whether the instruction in progress has to be left to the interpreter.
    pub unsupported: bool,
    pub has_read_flash: bool,
    /// The last checkpoint before the instruction in progress.
    pub checkpoint: Checkpoint,
    /// The guards that are checked on entry.
    pub guards: Vec<Guard>,
    /// What SP was, while only one half of a new value has been written.
    pub settled_sp: Option<Id>,
    /// What SP was before the outermost of the inlined calls in progress.
    pub sp_before_calls: Option<Id>,
    pub path: Vec<(WordAddress, bool)>,
    pub places: Places,
    pub head: WordAddress,
    /// The registers that have been assumed to be zero on entry, a bit for each.
    zeros: u32,
    pub cycles: u32,
    /// The stored bytes whose values are still known, for forwarding to later loads.
    memory: Vec<(Address, Id)>,
}

impl<'a> Recorder<'a> {
    pub fn new(
        config: &'a Config,
        program: &'a mut Program,
        head: WordAddress,
        hints: &'a Hints<'a>,
    ) -> Self {
        Self {
            config,
            program,
            graph: Graph::new(),
            steps: Vec::new(),
            pc: head,
            next: head,
            unsupported: false,
            has_read_flash: false,
            checkpoint: Checkpoint { exit: Exit::at_entry(head), nodes: 0, steps: 0 },
            guards: Vec::new(),
            head,
            hints,
            zeros: 0,
            settled_sp: None,
            sp_before_calls: None,
            path: Vec::new(),
            places: [None; _],
            cycles: 0,
            memory: Vec::new(),
        }
    }

    pub fn uses(&self, optimization: Optimization) -> bool {
        self.hints.optimizations.has(optimization)
    }

    pub fn is_between_halves_of_sp(&self) -> bool {
        self.settled_sp.is_some()
    }

    pub fn is_constant(&self, register: Reg) -> bool {
        self.places[register.index()].is_some_and(|value| self.graph.as_constant(value).is_some())
    }

    pub fn fetch(&mut self, address: WordAddress) -> Option<Slot> {
        self.program.fetch(address).ok().filter(|slot| !slot.marks.intersects(FOR_THE_INTERPRETER))
    }

    /// Starts on the instruction at `pc`.
    pub fn begin(&mut self) -> Option<Slot> {
        if !self.is_between_halves_of_sp() {
            let exit = self.exit(Target::Interpreter(self.pc));
            self.checkpoint = Checkpoint { exit, nodes: self.graph.len(), steps: self.steps.len() };
        }
        let slot = self.fetch(self.pc)?;
        self.next = self.program.flash.wrap(self.pc.offset(slot.words.into()));
        self.path.push((self.pc, false));
        self.unsupported |= slot.instruction.op == Op::Reti && self.hints.records_handlers;
        self.cycles += u32::from(slot.cycles);
        if matches!(slot.instruction.op, Op::Adc | Op::Sbc | Op::Cpc)
            && self.uses(Optimization::ZeroSpeculation)
        {
            self.assume_zero(slot.instruction.r);
        }
        Some(slot)
    }

    /// Speculates that `register` is zero on entry. Compilers and kernels keep a register at zero
    /// to add carries with, and knowing which one it is halves the work of their sums.
    fn assume_zero(&mut self, register: Reg) {
        let (place, bit) = (register.index(), 1 << register.number());
        if self.places[place].is_none() && self.hints.zeros & !self.zeros & bit != 0 {
            let input = self.place(place);
            self.place_guard(Guard::AtMost(input, 0), true);
            self.zeros |= bit;
        }
    }

    /// Goes back to the checkpoint, and returns its address.
    pub fn roll_back(&mut self) -> WordAddress {
        let Checkpoint { exit, steps, .. } = &self.checkpoint;
        let done = exit.progress.instructions;
        self.pc = self.path.get(done).map_or(self.pc, |&(address, _)| address);
        self.path.truncate(done);
        self.steps.truncate(*steps);
        (self.places, self.cycles) = (exit.places, exit.cycles);
        self.pc
    }

    pub fn finish(mut self, target: Target, carried: Vec<Carried>, chance: f64) -> Option<Trace> {
        let mut end = self.exit(target);
        if target != Target::Known(self.head) {
            end.dead = self.dead_at(target);
        }
        let Self { head, graph, guards, steps, path, zeros, hints, unsupported, .. } = self;
        (!path.is_empty()).then_some(Trace {
            head,
            graph,
            guards,
            steps,
            end,
            carried,
            summaries: Vec::new(),
            chance,
            ends_at_interpreter: unsupported,
            path,
            zeros,
            optimizations: hints.optimizations,
        })
    }

    fn exit(&self, target: Target) -> Exit {
        let progress = Progress { instructions: self.path.len(), diverged: false };
        Exit {
            places: self.places,
            cycles: self.cycles,
            progress,
            target,
            ..Exit::at_entry(self.head)
        }
    }

    pub fn step(&mut self, step: Step) {
        self.steps.push((self.graph.len(), step));
    }

    pub fn target(&self, address: Id) -> Target {
        match self.graph.as_constant(address) {
            Some(known) => Target::Known(self.program.flash.wrap(WordAddress(known as u32))),
            None => Target::Computed(address),
        }
    }

    /// Goes on to the instruction's target if it `jumps`, or else to the next one.
    pub fn go(&mut self, from: WordAddress, slot: &Slot, jumps: bool) -> Target {
        let to = Target::Known(if jumps { slot.target } else { self.next });
        if slot.marks.intersects(Marks::leaves(jumps)) {
            self.log(Logged::Jump, from, to);
        }
        to
    }

    /// Makes the path take the slower course of the instruction in progress.
    pub fn take(&mut self, slot: &Slot) {
        self.cycles += u32::from(slot.taken_cycles);
        self.path.last_mut().into_iter().for_each(|(_, taken)| *taken = true);
    }

    /// Adds a side exit for when `condition` equals `when`. `taken` says which outcome of the
    /// branch that is.
    pub fn side_exit(&mut self, condition: Id, when: bool, slot: &Slot, taken: bool) {
        let mut exit = self.exit(Target::Known(if taken { slot.target } else { self.next }));
        exit.cycles += if taken { slot.taken_cycles.into() } else { 0 };
        exit.progress.diverged = true;
        exit.dead = self.dead_at(exit.target);
        if slot.marks.intersects(Marks::leaves(taken)) {
            let transfer = self.transfer(Logged::Jump, self.pc, exit.target);
            exit.places[Place::LOWEST_SP] = Some(transfer.sp);
            exit.transfers.push(Transfer { cycles: exit.cycles, ..transfer });
        }
        self.step(Step::Branch { condition, when, exit });
    }

    pub fn leave_unless(&mut self, condition: Id, target: Target) {
        self.step(Step::Branch { condition, when: false, exit: self.exit(target) });
    }

    fn transfer(&mut self, kind: Logged, from: WordAddress, to: Target) -> Transfer {
        let (sp, lowest_sp) = (self.get(Cell::StackPointer), self.place(Place::LOWEST_SP));
        Transfer { kind, from, cycles: self.cycles, to, sp, lowest_sp, summary: None }
    }

    pub fn log(&mut self, kind: Logged, from: WordAddress, to: Target) {
        let transfer = self.transfer(kind, from, to);
        self.step(Step::Log(transfer));
        self.set_place(Place::LOWEST_SP, transfer.sp);
    }

    fn note_interrupt_flag(&mut self, value: Id) {
        if self.hints.logs_interrupt_flag {
            let (kind, from, to) = (Logged::InterruptFlag, self.pc, self.target(value));
            let (cycles, sp, lowest_sp) = (self.cycles, Id::ZERO, Id::ZERO);
            self.step(Step::Log(Transfer { kind, from, cycles, to, sp, lowest_sp, summary: None }));
        } else {
            self.require_zero(value);
        }
    }

    fn require_zero(&mut self, value: Id) {
        match self.graph.as_constant(value) {
            Some(known) => self.unsupported |= known != 0,
            None => self.guard(Guard::AtMost(value, 0)),
        }
    }

    fn is_zero_on_entry(&self, place: usize) -> bool {
        place < Place::REGISTERS && self.zeros >> place & 1 == 1
    }

    pub fn place(&mut self, place: usize) -> Id {
        self.resolve(place, self.places[place])
    }

    /// Returns `value`, or else what `place` held on entry.
    pub fn resolve(&mut self, place: usize, value: Option<Id>) -> Id {
        match value {
            Some(value) => value,
            None if self.is_zero_on_entry(place) => Id::ZERO,
            None => self.graph.input(place, Place::ALL[place].width),
        }
    }

    fn set_place(&mut self, place: usize, value: Id) {
        let unchanged = match self.graph[value] {
            Node::Constant(0) => self.is_zero_on_entry(place),
            node => node == Node::Input(place),
        };
        self.places[place] = (!unchanged).then_some(value);
    }

    pub fn note_lowest_sp(&mut self, sp: Id) {
        let earlier = self.place(Place::LOWEST_SP);
        let lowest = self.graph.lower_sp(earlier, sp);
        self.set_place(Place::LOWEST_SP, lowest);
    }

    fn sum(&mut self, a: Id, b: Id, carry: Id, subtract: bool) -> [Id; 2] {
        let top = Sum { a, b, carry, subtract, width: 8 };
        // Once a byte of a sum has been stored, a wider sum would only compute it again.
        let widens = self.graph.follows_last_store(carry) && self.uses(Optimization::WideSums);
        let continued = widens.then(|| self.graph.continued(top));
        let Some((narrow, whole)) = continued.flatten() else { return self.graph.sum(top) };
        let [wide, carry] = self.graph.sum(whole);
        for value in self.places.iter_mut().flatten().filter(|value| **value >= narrow) {
            *value = self.graph.widened(*value, narrow, wide);
        }
        [self.graph.field(wide, whole.width - 8, 8), carry]
    }
}

impl Domain for Recorder<'_> {
    type Value = Id;

    fn constant(&mut self, value: u32) -> Id {
        self.graph.constant(value.into())
    }

    fn and(&mut self, a: Id, b: Id) -> Id {
        self.graph.bitwise(Bitwise::And, a, b)
    }

    fn or(&mut self, a: Id, b: Id) -> Id {
        self.graph.bitwise(Bitwise::Or, a, b)
    }

    fn xor(&mut self, a: Id, b: Id) -> Id {
        self.graph.bitwise(Bitwise::Xor, a, b)
    }

    fn add(&mut self, a: Id, b: Id, carry: Id) -> [Id; 2] {
        self.sum(a, b, carry, false)
    }

    fn subtract(&mut self, a: Id, b: Id, borrow: Id) -> [Id; 2] {
        self.sum(a, b, borrow, true)
    }

    fn multiply(&mut self, a: Id, b: Id) -> Id {
        self.graph.product(a, b)
    }

    fn offset(&mut self, word: Id, delta: i32) -> Id {
        self.graph.offset(word, delta as i16)
    }

    fn field(&mut self, value: Id, shift: u32, width: u32) -> Id {
        self.graph.field(value, shift, width)
    }

    fn join(&mut self, low: Id, width: u32, high: Id) -> Id {
        self.graph.join(low, width, high)
    }

    fn is_zero(&mut self, value: Id) -> Id {
        self.graph.is_zero(value)
    }
}

impl Cpu for Recorder<'_> {
    fn core(&self) -> &Core {
        &self.program.flash.core
    }

    fn return_address(&self) -> u32 {
        self.next.0
    }

    fn get(&mut self, cell: Cell) -> Id {
        let stored = self.place(cell.index());
        self.graph.field(stored, Place::ALL[cell.index()].width - cell.bits(), cell.bits())
    }

    fn set(&mut self, cell: Cell, value: Id) {
        if cell == Cell::Flag(Flag::I) {
            self.note_interrupt_flag(value);
        }
        // A flag is stored at its home bit of a byte. The bits below it are ignored, so the flag
        // can be cut from its source together with them, which saves a shift.
        let below = Place::ALL[cell.index()].width - cell.bits();
        let stored = match self.graph.as_field(value) {
            _ if below == 0 => value,
            (of, shift, _) if shift >= below => self.graph.field(of, shift - below, below + 1),
            _ => self.graph.join(Id::ZERO, below, value),
        };
        self.set_place(cell.index(), stored);
    }

    fn load(&mut self, pointer: Id) -> Id {
        let address = self.guard_load(pointer);
        if let Some(&(_, value)) = self.memory.iter().find(|(known, _)| *known == address) {
            return value;
        }
        self.graph.load(address)
    }

    fn store(&mut self, pointer: Id, value: Id) {
        let address = self.guard_access(pointer, Plain::WriteRam);
        let pushed = self.guard_pushed(address);
        // Another base may point at the same byte.
        self.memory.retain(|&(known, _)| match pushed {
            _ if known.base == address.base => known != address,
            Some([lowest, highest]) => {
                known.base == lowest.base && (lowest.delta..=highest.delta).contains(&known.delta)
            }
            None => false,
        });
        if self.uses(Optimization::StoreForwarding) {
            self.memory.push((address, value));
        }
        self.graph.note_store();
        self.step(Step::Store { address, value });
    }

    fn load_address(&mut self, address: DataAddress) -> Id {
        let pointer = self.constant(address.0.into());
        self.load(pointer)
    }

    fn store_address(&mut self, address: DataAddress, value: Id) {
        let pointer = self.constant(address.0.into());
        self.store(pointer, value);
    }

    fn load_flash(&mut self, address: Id) -> Id {
        match self.graph.as_constant(address) {
            Some(known) => self.constant(self.program.flash.byte(known as u32).into()),
            None => self.graph.flash(address),
        }
    }

    fn store_port_bit(&mut self, _: DataAddress, _: u8, _: bool) {
        self.unsupported = true;
    }

    fn grow_stack(&mut self, sp: Id) {
        self.guard_stack(sp);
    }

    fn write_stack_pointer(&mut self, sp: Id, half: u8) {
        self.guard_stack_write(sp, half);
        self.set(Cell::StackPointer, sp);
    }

    fn select_page(&mut self, _: Cell, page: Id) {
        self.require_zero(page);
    }

    fn des_round(&mut self, operands: DesOperands<Id>) -> [Id; 8] {
        self.unsupported = true;
        operands.block
    }

    fn signal(&mut self, signal: Signal) {
        match signal {
            Signal::InterruptsMayOpen => self.guard(Guard::NoInterruptWaiting),
            _ => self.unsupported = true,
        }
    }
}
