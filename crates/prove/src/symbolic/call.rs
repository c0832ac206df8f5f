//! Sets up a call as `call` does, but with unknowns for its inputs and its garbage.

use std::ops::Range;

use avrprof_check::planning::{Case, Joins, Plan, Slot, preserved_cells, return_registers};
use avrprof_check::{Argument, CheckName};
use avrprof_isa::semantics::{Cell, Cpu};
use avrprof_isa::{Flag, Reg, WordAddress};
use avrprof_sim::Machine;

use super::domain::{Symbols, Value};
use super::executor::{Doubt, Executor, Location, index_of};
use super::graph::Graph;
use super::paths::{Explorer, Stopped};
use crate::budget::Budget;

/// The nodes that are kept for a proof of the result, which take about 400 MiB, and for the others.
const MOST_NODES: [usize; 2] = [1 << 23, 1 << 20];

/// A call that has been followed for all its inputs at once.
pub struct Execution {
    pub graph: Graph,
    /// The bytes of each argument at entry. An output's are its garbage.
    pub arguments: Vec<Vec<Value>>,
    pub ending: Result<Returned, Stopped>,
    /// That of the reference function, if it is in the same image and the function has returned.
    pub reference: Option<Result<Returned, Stopped>>,
    pub instructions: u64,
    pub forgets_secrets: bool,
    pub has_secret: bool,
    pub accepted_branches: u64,
}

/// How a function has left the machine.
pub struct Returned {
    locations: Vec<Location>,
    pub doubts: Vec<Doubt>,
    pub warning: Option<(WordAddress, String)>,
    pub read_buffers: u64,
    pub has_printed: bool,
    pub min_cycles: u64,
    pub max_cycles: u64,
}

impl Returned {
    pub fn bytes(&self, addresses: Range<usize>) -> Vec<Value> {
        addresses.map(|address| self.locations[index_of(address)].value).collect()
    }

    pub fn returned(&self, bytes: usize) -> Vec<Value> {
        self.locations[return_registers(bytes)].iter().map(|location| location.value).collect()
    }

    pub fn writer(&self, address: usize) -> Option<WordAddress> {
        self.locations[index_of(address)].writer
    }
}

impl Execution {
    /// `machine` has run the start-up code. If the execution `forgets_secrets`, even a secret whose
    /// value is given stands for any value, as it must where its time is judged.
    pub fn new(plan: &Plan, machine: &mut Machine, forgets_secrets: bool, budget: &Budget) -> Self {
        let needs_graph = plan.options.compares() && !forgets_secrets;
        let state = &machine.state;
        let cells = (0..Cell::COUNT).map(|index| state.get(Cell::at(index)));
        let known =
            cells.chain(state.data[..=plan.layout.last.index()].iter().map(|&byte| byte.into()));
        let executor = Executor {
            locations: known
                .map(|it| Location { value: Value::constant(it), writer: None })
                .collect(),
            symbols: Symbols::new(MOST_NODES[usize::from(!needs_graph)]),
            journal: Vec::new(),
            conditions: Vec::new(),
            doubts: Vec::new(),
            warning: None,
            read_buffers: 0,
            next: WordAddress(0),
            obstacle: None,
            has_loaded_flash: false,
            keeps_choices: needs_graph,
            plan,
            machine,
        };
        let mut explorer = Explorer {
            joins: Joins::default(),
            instructions: 0,
            return_address: Vec::new(),
            has_printed: false,
            has_secret: plan.arguments.iter().any(Argument::is_secret),
            accepted_branches: 0,
            executor,
            budget,
            forgets_secrets,
        };
        let arguments = explorer.load_arguments();
        let set_up = plan.setups.iter().try_for_each(|setup| {
            explorer.enter(setup.arguments.clone(), &arguments);
            explorer.finish(setup.entry).map(drop)
        });
        explorer.accepted_branches = 0;
        let mut entered = Vec::new();
        let ending = set_up.and_then(|()| {
            explorer.enter(plan.own.clone(), &arguments);
            entered.clone_from(&explorer.executor.locations);
            explorer.finish(plan.entry)
        });
        let (instructions, accepted_branches) = (explorer.instructions, explorer.accepted_branches);
        let reference = plan.reference.filter(|_| needs_graph && ending.is_ok()).map(|entry| {
            explorer.executor.locations = entered;
            explorer.finish(entry)
        });
        let Explorer { executor, has_secret, .. } = explorer;
        let graph = executor.symbols.graph;
        Self {
            graph,
            arguments,
            ending,
            reference,
            instructions,
            forgets_secrets,
            has_secret,
            accepted_branches,
        }
    }
}

impl Explorer<'_> {
    /// Fills free memory with garbage and the buffers with their inputs, and gives each argument.
    fn load_arguments(&mut self) -> Vec<Vec<Value>> {
        let Executor { plan, symbols, locations, .. } = &mut self.executor;
        for address in plan.layout.free.start..plan.layout.guarded.end {
            locations[index_of(address)].value = symbols.input(0, 0xff, false);
        }
        let (case, mut arguments) = (Case::first(plan), Vec::new());
        for (index, argument) in plan.arguments.iter().enumerate() {
            let buffer = plan.layout.buffer(index);
            let mut bytes = Vec::new();
            for segment in &plan.segments[index] {
                let is_given = match argument {
                    Argument::N0 { .. } => plan.random_modulus().is_none(),
                    _ => segment.fixed.is_some(),
                };
                let is_known = is_given && !(segment.is_secret && self.forgets_secrets);
                bytes.extend(segment.offsets.clone().map(|offset| match is_known {
                    true => Value::constant(case.values[index][offset].into()),
                    false => symbols.input(0, 0xff, segment.is_secret),
                }));
            }
            buffer
                .zip(&bytes)
                .for_each(|(address, &byte)| locations[index_of(address)].value = byte);
            arguments.push(bytes);
        }
        arguments
    }

    /// Fills the registers with garbage, and passes the `arguments` at the indices `passed`.
    fn enter(&mut self, passed: Range<usize>, arguments: &[Vec<Value>]) {
        let Executor { plan, symbols, locations, .. } = &mut self.executor;
        let (layout, core) = (&plan.layout, plan.core());
        for cell in Reg::all().map(Cell::Register).chain(Flag::ALL.map(Cell::Flag)) {
            locations[cell.index()].value = symbols.input(0, u8::MAX >> (8 - cell.bits()), false);
        }
        for (cell, value) in [
            (Cell::Register(core.version.convention().zero), 0),
            (Cell::Flag(Flag::I), plan.options.has_interrupts().into()),
            (Cell::StackPointer, layout.frame.start as u32 - 1),
        ] {
            locations[cell.index()].value = Value::constant(value);
        }
        self.return_address =
            (0..core.return_address_bytes).map(|_| symbols.input(0, 0xff, false)).collect();
        let frame = &mut locations[index_of(layout.frame.start)..];
        frame.iter_mut().zip(&self.return_address).for_each(|(slot, &byte)| slot.value = byte);
        for index in passed {
            let pointer = (layout.buffer(plan.owner(index)).start as u16).to_le_bytes();
            let pointer = pointer.map(|byte| Value::constant(byte.into()));
            let bytes =
                if plan.arguments[index].is_pointer() { &pointer } else { &arguments[index][..] };
            let first = match layout.slots[index] {
                Slot::Register(first) => first,
                Slot::Stack(first) => index_of(first),
            };
            locations[first..].iter_mut().zip(bytes).for_each(|(slot, &byte)| slot.value = byte);
        }
        locations.iter_mut().for_each(|location| location.writer = None);
    }

    /// Follows the function at `entry`, which has been entered, and doubts what it has not restored.
    fn finish(&mut self, entry: WordAddress) -> Result<Returned, Stopped> {
        let (plan, core) = (self.executor.plan, self.executor.plan.core());
        let is_kept = |cell: &Cell| !plan.options.may_clobber(*cell);
        let mut kept: Vec<_> =
            preserved_cells(&core).filter(is_kept).map(|it| (it, self.executor.get(it))).collect();
        let pushed = u32::from(core.return_address_bytes);
        kept.push((
            Cell::StackPointer,
            Value::constant(plan.layout.frame.start as u32 - 1 + pushed),
        ));

        let path = self.call(entry)?;
        let Executor { symbols, locations, doubts, warning, read_buffers, .. } = &mut self.executor;
        let returned_by = symbols.at;
        for (cell, expected) in kept {
            let Location { value, writer } = locations[cell.index()];
            let sides = match cell {
                Cell::StackPointer => [symbols.equals(value, expected), Value::ONE],
                _ => [value, expected],
            };
            let name = match cell {
                Cell::Register(register) => register.to_string(),
                Cell::Flag(_) => "the interrupt flag".into(),
                Cell::StackPointer => "SP".into(),
                page => page.page_name().into(),
            };
            let (at, message) =
                (writer.unwrap_or(returned_by), format!("{name} may not be restored"));
            doubts.push(Doubt { check: CheckName::Abi, sides, at, message });
        }
        if let Some(result) = plan.numbers.fresh_result(&plan.arguments)
            && plan
                .layout
                .buffer(result)
                .any(|address| locations[index_of(address)].writer.is_none())
        {
            let message = format!("a byte of {} may stay unwritten", plan.name(result));
            doubts.push(Doubt {
                check: CheckName::Memory,
                sides: [Value::ONE, Value::ZERO],
                at: returned_by,
                message,
            });
        }
        doubts.retain(|doubt| doubt.sides[0].id != doubt.sides[1].id);
        Ok(Returned {
            locations: locations.clone(),
            doubts: std::mem::take(doubts),
            warning: warning.take(),
            read_buffers: *read_buffers,
            has_printed: std::mem::take(&mut self.has_printed),
            min_cycles: path.min_cycles,
            max_cycles: path.max_cycles,
        })
    }
}
