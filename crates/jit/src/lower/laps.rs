//! A trace that ends at its own start, as a loop that keeps its values in host registers.
//!
//! An exit needs every register and flag exact, and holding them for it costs a lap more than its
//! real work does. So a loop gets a second, quick lap with no exits. That runs only if it would
//! have taken none and the lap after it can start, which then overwrites all that it left stale.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};

use super::Lowering;
use super::schedule::{Pace, Schedule};
use super::values::Computed;
use crate::expression::{Id, Node};
use crate::layout::Layout;
use crate::trace::{Carried, Exit, Guard, Place, Step, Target, Trace, Transfer};

/// A loop that is less likely to go round again has too few quick laps to pay for compiling them.
const LIKELY: f64 = 0.7;

impl Trace {
    /// The guards that each lap must pass anew.
    fn lap_guards(&self) -> Vec<Guard> {
        let varies = |guard: &Guard| guard.operand().is_some_and(|id| self.varies(id));
        self.guards.iter().copied().filter(varies).collect()
    }

    /// The carried values that the lap guards need.
    fn guarded(&self) -> Vec<&Carried> {
        let needed = self.graph.needed_by(self.lap_guards().into_iter().filter_map(Guard::operand));
        self.carried.iter().filter(|carried| needed[carried.value.index()]).collect()
    }

    /// Whether a lap can tell before its first store that it, and the start of the next, go well.
    fn can_look_ahead(&self) -> bool {
        let first_store = self.steps.iter().find(|(_, step)| matches!(step, Step::Store { .. }));
        let is_early = |id| first_store.is_none_or(|&(nodes, _)| self.graph.is_ready_at(id, nodes));
        let is_rewritten = |node| matches!(node, Node::Input(at) if self.end.places[at].is_some());
        let mut operands = self.guards.iter().filter_map(|guard| guard.operand());
        self.guarded().iter().all(|carried| is_early(carried.next))
            && !operands.any(|id| self.graph.needs(id, is_rewritten))
            && self.steps.iter().all(|(_, step)| match *step {
                Step::Branch { condition, .. } => is_early(condition),
                _ => step.exit().is_none(),
            })
    }

    /// The script that is all that a lap logs, if all laps but the first perform it alike.
    fn repeated_script(&self) -> Option<&Transfer> {
        let settles = |id: Id| {
            let needed = self.graph.needed_by([id]);
            self.graph.ids().filter(|id| needed[id.index()]).all(|id| match self.graph[id] {
                Node::Carried(_) => {
                    self.carried.iter().any(|c| c.value == id && !self.varies(c.next))
                }
                Node::Input(_) | Node::Load(_) => !self.varies(id),
                _ => true,
            })
        };
        let mut steps = self.steps.iter().map(|(_, step)| step);
        let is_timed = |step: &&Step| matches!(step, Step::Log(_) | Step::Detour { .. });
        match (steps.find(is_timed), steps.find(is_timed)) {
            (Some(step @ Step::Log(first)), None) if first.script.is_some() => {
                step.operands().into_iter().all(settles).then_some(first)
            }
            _ => None,
        }
    }
}

impl Lowering<'_> {
    pub fn laps(&mut self) {
        let Trace { head, end, carried, chance, .. } = self.trace;
        let first_counter = self.counter;
        let first: Vec<_> = carried.iter().map(|carried| self.first_value(carried)).collect();
        self.bind(carried, &first);
        self.check_entry();
        let exact = self.start_lap(&first);
        self.follow(Schedule::new(self.trace, Pace::Exact));

        // The next lap's guards are checked here, where all places are still known.
        let next = self.next_values(carried);
        let (failed, this_lap, budget) = (self.off_path(), self.computed.clone(), self.budget);
        self.budget = Some(self.budget_after(end.cycles));
        self.check_budget(self.trace.longest(), failed);
        self.bind(carried, &next);
        self.check(&self.trace.lap_guards(), failed);
        let remaining = std::mem::replace(&mut self.budget, budget);
        self.computed = this_lap;
        self.aside(failed, &Exit { target: Target::Interpreter(*head), ..end.clone() });
        self.budget = remaining;
        self.count_once(self.counter);
        self.extend_log();

        if *chance >= LIKELY && self.trace.can_look_ahead() {
            self.counter = first_counter;
            self.quick_laps(&next, exact);
        } else {
            self.go_to_lap(exact, &next);
        }
    }

    /// Goes round quickly from the carried values `first`, and then on to the lap `exact`.
    fn quick_laps(&mut self, first: &[Value], exact: Block) {
        let Trace { end, carried, steps, .. } = self.trace;
        let repeated = self.trace.repeated_script();
        if repeated.is_some() {
            let first_budget = self.budget();
            self.set_word(Layout::BUDGET, first_budget);
        }
        let quick = self.start_lap(first);
        let values = self.cursor.func.dfg.block_params(quick).to_vec();
        let (budget, values) = (values[0], &values[1..]);
        let schedule = Schedule::new(self.trace, Pace::Quick { logs: repeated.is_none() });
        self.carries.clone_from(&schedule.carries);

        let done = self.off_path();
        for (_, step) in steps {
            if let Step::Branch { condition, when, .. } = *step {
                self.branch(condition, when, |_| done);
            }
        }
        self.check_budget(end.cycles + self.trace.longest(), done);
        let guarded = self.trace.guarded();
        let ahead = self.next_values(guarded.iter().copied());
        let this_lap = self.computed.clone();
        self.bind(guarded, &ahead);
        self.check(&self.trace.lap_guards(), done);
        self.computed = this_lap;

        self.follow(schedule);
        let next = self.next_values(carried);
        self.budget = Some(self.budget_after(end.cycles));
        self.count_once(self.counter);
        self.extend_log();
        self.go_to_lap(quick, &next);

        self.cursor.insert_block(done.block);
        self.cursor.func.layout.set_cold(done.block);
        self.budget = Some(budget);
        if let Some(script) = repeated {
            let first_budget = self.word(Layout::BUDGET);
            let spent = self.cursor.ins().isub(first_budget, budget);
            let laps = self.cursor.ins().udiv_imm_u(spent, i64::from(end.cycles));
            self.bind(carried, values);
            (self.budget, self.logged) = (Some(first_budget), 0);
            self.log(script, Some(laps));
            self.extend_log();
            self.budget = Some(budget);
        }
        self.go_to_lap(exact, values);
    }

    /// Goes on in a new block, which takes the budget and the carried values.
    fn start_lap(&mut self, values: &[Value]) -> Block {
        let lap = self.cursor.func.dfg.make_block();
        self.go_to_lap(lap, values);
        self.cursor.insert_block(lap);
        let mut parameter = || self.cursor.func.dfg.append_block_param(lap, I64);
        self.budget = Some(parameter());
        let values: Vec<_> = values.iter().map(|_| parameter()).collect();
        self.bind(&self.trace.carried, &values);
        lap
    }

    fn go_to_lap(&mut self, lap: Block, values: &[Value]) {
        let all = [self.budget()].into_iter().chain(values.iter().copied());
        self.cursor.ins().jump(lap, &all.map(BlockArg::from).collect::<Vec<_>>());
    }

    fn first_value(&mut self, carried: &Carried) -> Value {
        let bytes = carried.places.clone().zip(0i64..).map(|(place, index)| {
            let Place { offset, width } = Place::ALL[place];
            let part = self.load(width, self.state, offset as i32);
            match index {
                0 if width < 8 => self.cursor.ins().band_imm_u(part, (1i64 << width) - 1),
                0 => part,
                _ => self.cursor.ins().ishl_imm_u(part, 8 * index),
            }
        });
        let parts: Vec<_> = bytes.collect();
        parts[1..].iter().fold(parts[0], |low, &high| self.cursor.ins().bor(low, high))
    }

    fn next_values<'c>(&mut self, carried: impl IntoIterator<Item = &'c Carried>) -> Vec<Value> {
        carried.into_iter().map(|carried| self.exact(carried.next)).collect()
    }

    /// Forgets all values but these of what the loop carries.
    fn bind<'c>(&mut self, carried: impl IntoIterator<Item = &'c Carried>, values: &[Value]) {
        self.computed = Computed::new(self.graph.len());
        for (carried, &value) in carried.into_iter().zip(values) {
            self.computed.bind(carried.value, value);
        }
    }
}
