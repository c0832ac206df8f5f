//! A trace that ends at its own start, as a loop that keeps its values in host registers.
//!
//! An exit needs every register and flag exact, and holding them for it costs a lap more than its
//! real work does. So a loop gets a second, quick lap with no exits. That runs only if it would
//! have taken none and the lap after it can start, which then overwrites all that it left stale.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};

use super::Lowering;
use super::lookahead::Lookahead;
use super::schedule::{Pace, Schedule};
use super::values::Computed;
use crate::expression::Address;
use crate::layout::Layout;
use crate::trace::{Carried, Exit, Guard, Place, Step, Target, Trace};

/// The bits after the point in a reciprocal, by which the budget is divided.
const FRACTION_BITS: i64 = 24;

impl Lowering<'_> {
    pub fn laps(&mut self) {
        let Trace { head, end, carried, .. } = self.trace;
        let first_counter = self.counter;
        let first: Vec<_> = carried.iter().map(|carried| self.first_value(carried)).collect();
        self.bind(carried, &first);
        self.check_entry();
        let budget = self.budget();
        let (exact, values) = self.start_lap([budget].into_iter().chain(first));
        self.budget = Some(values[0]);
        self.bind(carried, &values[1..]);
        self.follow(Schedule::new(self.trace, Pace::Exact));

        // The next lap's guards are checked here, where all places are still known.
        let next: Vec<_> = carried.iter().map(|carried| self.exact(carried.next)).collect();
        let (failed, this_lap, budget) = (self.off_path(), self.computed.clone(), self.budget);
        let remaining = self.budget_after(end.cycles);
        self.budget = Some(remaining);
        self.check_budget(failed);
        self.bind(carried, &next);
        self.check(&self.trace.lap_guards(), failed);
        (self.computed, self.budget) = (this_lap, budget);
        self.aside(failed, &Exit { target: Target::Interpreter(*head), ..end.clone() });
        self.count_once(self.counter);
        self.extend_log();

        let values = match Lookahead::of(self.trace) {
            Some(lookahead) => {
                self.counter = first_counter;
                self.quick_laps(&lookahead, remaining, &next)
            }
            None => [remaining].into_iter().chain(next).collect(),
        };
        self.jump(exact, values);
    }

    /// Goes round quickly from `budget` and the carried values `first`. Returns what they become.
    fn quick_laps(&mut self, ahead: &Lookahead<'_>, budget: Value, first: &[Value]) -> Vec<Value> {
        let Trace { end, carried, steps, .. } = self.trace;
        self.bind(carried, first);
        let allowed = self.laps_allowed(ahead, budget);
        self.set_word(Layout::LAPS, allowed);
        self.set_word(Layout::BUDGET, budget);
        let clock = ahead.is_timed.then_some(budget);
        let (quick, values) =
            self.start_lap([allowed].into_iter().chain(clock).chain(first.to_vec()));
        let (left, clock) = (values[0], clock.map(|_| values[1]));
        let values = &values[values.len() - first.len()..];
        self.bind(carried, values);
        self.budget = clock;
        let schedule = Schedule::new(self.trace, Pace::Quick { logs: ahead.script.is_none() });
        self.carries.clone_from(&schedule.carries);

        // All that could end this lap or bar the next is tested before the lap does anything.
        let done = self.off_path();
        self.branch_off(left, true, done);
        for (_, step) in steps {
            if let Step::Branch { condition, when, .. } = *step {
                self.branch(condition, when, |_| done);
            }
        }
        let guarded: Vec<_> =
            ahead.guarded.iter().map(|carried| self.exact(carried.next)).collect();
        let this_lap = self.computed.clone();
        self.bind(ahead.guarded.iter().copied(), &guarded);
        self.check(&ahead.guards, done);
        self.computed = this_lap;

        self.follow(schedule);
        let mut next = vec![self.plus(left, -1)];
        next.extend(clock.map(|_| self.budget_after(end.cycles)));
        for carried in carried {
            next.push(if ahead.rises(carried) {
                self.loose(carried.next)
            } else {
                self.exact(carried.next)
            });
        }
        self.extend_log();
        self.jump(quick, next);

        // The quick laps are counted, logged and paid for together.
        self.cursor.insert_block(done.block);
        self.cursor.func.layout.set_cold(done.block);
        self.bind(carried, values);
        (self.budget, self.logged) = (None, 0);
        let allowed = self.word(Layout::LAPS);
        let laps = self.cursor.ins().isub(allowed, left);
        self.count(self.counter, laps);
        if let Some(script) = ahead.script {
            self.log(script, Some(laps));
            self.extend_log();
        }
        let budget = clock.unwrap_or_else(|| {
            let budget = self.budget();
            let spent = self.cursor.ins().imul_imm_u(laps, i64::from(end.cycles));
            self.cursor.ins().isub(budget, spent)
        });
        [&[budget], values].concat()
    }

    /// How many laps leave the budget and the rising pointers' guards good for one more, or fewer.
    /// Those of the lap that is about to start have been checked.
    fn laps_allowed(&mut self, ahead: &Lookahead<'_>, budget: Value) -> Value {
        let spare = self.plus(budget, -i64::from(self.trace.longest()));
        let reciprocal = (1 << FRACTION_BITS) / i64::from(self.trace.end.cycles);
        let scaled = self.cursor.ins().imul_imm_u(spare, reciprocal);
        let mut laps = self.cursor.ins().ushr_imm_u(scaled, FRACTION_BITS);
        for &(guard, step) in &ahead.rising {
            let Guard::Plain { base, first, last, access } = guard else { continue };
            let extent = self.extent(Address { base, delta: first }, access);
            let extent = self.cursor.ins().uextend(I64, extent);
            let spare = self.plus(extent, first - last - 1);
            let shift = step.next_power_of_two().ilog2();
            let room = self.cursor.ins().ushr_imm_u(spare, i64::from(shift));
            laps = self.cursor.ins().umin(laps, room);
        }
        laps
    }

    /// Goes on in a new block, which takes `values`. Returns it, and what it takes them as.
    fn start_lap(&mut self, values: impl IntoIterator<Item = Value>) -> (Block, Vec<Value>) {
        let (lap, values) = (self.cursor.func.dfg.make_block(), Vec::from_iter(values));
        let parameter = |_| self.cursor.func.dfg.append_block_param(lap, I64);
        let parameters = values.iter().map(parameter).collect();
        self.jump(lap, values);
        self.cursor.insert_block(lap);
        (lap, parameters)
    }

    fn jump(&mut self, lap: Block, values: Vec<Value>) {
        self.cursor.ins().jump(lap, &Vec::from_iter(values.into_iter().map(BlockArg::from)));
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

    /// Forgets all values but these of what the loop carries.
    fn bind<'c>(&mut self, carried: impl IntoIterator<Item = &'c Carried>, values: &[Value]) {
        self.computed = Computed::new(self.graph.len());
        for (carried, &value) in carried.into_iter().zip(values) {
            self.computed.bind(carried.value, value);
        }
    }
}
