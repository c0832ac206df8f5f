//! Emits a trace that ends at its own head as a loop that keeps its values in host registers.
//!
//! A side exit needs every register and flag, and keeping them all ready can cost more than the loop's
//! real work. A loop is therefore compiled twice. The fast version has no side exits, and does not keep
//! dead registers and flags up to date. It runs only when it can tell beforehand that no exit would be
//! taken, and that another iteration can follow. The last iteration always uses the exact version,
//! which brings the state up to date.

use cranelift_codegen::cursor::Cursor;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};

use super::computed::Computed;
use super::fast_loop::FastLoop;
use super::lowering::Lowering;
use super::schedule::{Schedule, Version};
use crate::expression::Address;
use crate::layout::Layout;
use crate::trace::{Carried, Exit, Guard, Place, Step, Target, Trace};

/// The budget is divided by multiplying it with a reciprocal that has this many fraction bits.
const FRACTION_BITS: i64 = 24;

impl Lowering<'_> {
    pub fn lower_loop(&mut self) {
        let Trace { head, end, carried, .. } = self.trace;
        let first_counter = self.counter;
        let first: Vec<_> = carried.iter().map(|carried| self.first_value(carried)).collect();
        self.bind(carried, &first);
        self.check_entry();
        let budget = self.budget();
        let (exact, values) = self.start_iteration([budget].into_iter().chain(first));
        self.budget = Some(values[0]);
        self.bind(carried, &values[1..]);
        self.follow(Schedule::new(self.trace, Version::Exact));

        // The next iteration's guards are checked here, where all places are still known.
        let next: Vec<_> = carried.iter().map(|carried| self.masked(carried.next)).collect();
        let (failed, this_iteration, budget) =
            (self.cold_block(), self.computed.clone(), self.budget);
        let remaining = self.budget_after(end.cycles);
        self.budget = Some(remaining);
        self.check_budget(failed);
        self.bind(carried, &next);
        self.check(&self.trace.iteration_guards(), failed);
        (self.computed, self.budget) = (this_iteration, budget);
        self.fill_cold_block(failed, &Exit { target: Target::Interpreter(*head), ..end.clone() });
        self.count_once(self.counter);
        self.extend_log();

        let values = match FastLoop::of(self.trace) {
            Some(fast_loop) => {
                self.counter = first_counter;
                self.fast_iterations(&fast_loop, remaining, &next)
            }
            None => [remaining].into_iter().chain(next).collect(),
        };
        self.jump(exact, values);
    }

    /// Emits the fast version, which starts with `budget` and the loop-carried values `first`.
    /// Returns the budget and those values after its last iteration.
    fn fast_iterations(
        &mut self,
        fast_loop: &FastLoop<'_>,
        budget: Value,
        first: &[Value],
    ) -> Vec<Value> {
        let Trace { end, carried, steps, .. } = self.trace;
        self.bind(carried, first);
        let allowed = self.iterations_allowed(fast_loop, budget);
        self.set_word(Layout::FAST_ITERATIONS, allowed);
        self.set_word(Layout::BUDGET, budget);
        let clock = fast_loop.is_timed.then_some(budget);
        let (fast, values) =
            self.start_iteration([allowed].into_iter().chain(clock).chain(first.to_vec()));
        let (left, clock) = (values[0], clock.map(|_| values[1]));
        let values = &values[values.len() - first.len()..];
        self.bind(carried, values);
        self.budget = clock;
        let schedule =
            Schedule::new(self.trace, Version::Fast { logs: fast_loop.summary.is_none() });
        self.carries.clone_from(&schedule.carries);

        // Whatever could end this iteration or bar the next is tested before anything is stored.
        let done = self.cold_block();
        self.branch_off(left, true, done);
        for (_, step) in steps {
            if let Step::Branch { condition, when, .. } = *step {
                self.branch(condition, when, |_| done);
            }
        }
        let guarded: Vec<_> =
            fast_loop.guarded.iter().map(|carried| self.masked(carried.next)).collect();
        let this_iteration = self.computed.clone();
        self.bind(fast_loop.guarded.iter().copied(), &guarded);
        self.check(&fast_loop.guards, done);
        self.computed = this_iteration;

        self.follow(schedule);
        let mut next = vec![self.plus(left, -1)];
        next.extend(clock.map(|_| self.budget_after(end.cycles)));
        for carried in carried {
            next.push(if fast_loop.is_induction(carried) {
                self.unmasked(carried.next)
            } else {
                self.masked(carried.next)
            });
        }
        self.extend_log();
        self.jump(fast, next);

        // The fast iterations are counted, logged and paid for together.
        self.cursor.insert_block(done.block);
        self.cursor.func.layout.set_cold(done.block);
        self.bind(carried, values);
        (self.budget, self.logged) = (None, 0);
        let allowed = self.word(Layout::FAST_ITERATIONS);
        let iterations = self.cursor.ins().isub(allowed, left);
        self.count(self.counter, iterations);
        if let Some(summary) = fast_loop.summary {
            self.log(summary, Some(iterations));
            self.extend_log();
        }
        let budget = clock.unwrap_or_else(|| {
            let budget = self.budget();
            let spent = self.cursor.ins().imul_imm_u(iterations, i64::from(end.cycles));
            self.cursor.ins().isub(budget, spent)
        });
        [&[budget], values].concat()
    }

    /// Returns a number of fast iterations after which the budget and the induction pointers'
    /// guards still allow one more. The checks for the first of them have been made.
    fn iterations_allowed(&mut self, fast_loop: &FastLoop<'_>, budget: Value) -> Value {
        let spare = self.plus(budget, -i64::from(self.trace.longest()));
        let reciprocal = (1 << FRACTION_BITS) / i64::from(self.trace.end.cycles);
        let scaled = self.cursor.ins().imul_imm_u(spare, reciprocal);
        let mut iterations = self.cursor.ins().ushr_imm_u(scaled, FRACTION_BITS);
        for &(guard, step) in &fast_loop.induction {
            let Guard::Plain { base, first, last, access } = guard else { continue };
            let extent = self.extent(Address { base, delta: first }, access);
            let extent = self.cursor.ins().uextend(I64, extent);
            let spare = self.plus(extent, first - last - 1);
            let shift = step.next_power_of_two().ilog2();
            let room = self.cursor.ins().ushr_imm_u(spare, i64::from(shift));
            iterations = self.cursor.ins().umin(iterations, room);
        }
        iterations
    }

    /// Jumps to a new block with `values` as arguments. Returns the block and its parameters.
    fn start_iteration(&mut self, values: impl IntoIterator<Item = Value>) -> (Block, Vec<Value>) {
        let (iteration, values) = (self.cursor.func.dfg.make_block(), Vec::from_iter(values));
        let parameter = |_| self.cursor.func.dfg.append_block_param(iteration, I64);
        let parameters = values.iter().map(parameter).collect();
        self.jump(iteration, values);
        self.cursor.insert_block(iteration);
        (iteration, parameters)
    }

    fn jump(&mut self, iteration: Block, values: Vec<Value>) {
        self.cursor.ins().jump(iteration, &Vec::from_iter(values.into_iter().map(BlockArg::from)));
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

    /// Forgets all computed values, and gives the loop-carried ones these `values`.
    fn bind<'c>(&mut self, carried: impl IntoIterator<Item = &'c Carried>, values: &[Value]) {
        self.computed = Computed::new(self.graph.len());
        for (carried, &value) in carried.into_iter().zip(values) {
            self.computed.bind(carried.value, value);
        }
    }
}
