//! Emits a trace that ends at its own head as a loop that keeps its values in host registers.
//!
//! A side exit needs every register and flag, and keeping them all ready can cost more than the loop's
//! real work. A loop is therefore compiled twice. The fast version has no side exits, and does not keep
//! dead registers and flags up to date. It runs only when it can tell beforehand that no exit would be
//! taken, and that another iteration can follow. The last iteration always uses the exact version,
//! which brings the state up to date.

use super::exits::ColdBlock;
use super::fast_loop::FastLoop;
use super::lowering::Lowering;
use super::schedule::{Schedule, Version};
use super::values::word;
use crate::backend::{Binary, Comparison, Condition, Label, MAX_PARAMETERS, Value};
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
        let (exact, values) = self.start_iteration(&first);
        self.bind(carried, &values);
        self.follow(Schedule::new(self.trace, Version::Exact));

        // The next iteration's guards are checked here, where all places are still known.
        let next: Vec<_> = carried.iter().map(|carried| self.masked(carried.next)).collect();
        let failed = self.cold_block();
        self.check_budget(end.cycles, failed);
        self.check_next(carried, &next, &self.trace.iteration_guards(), failed);
        self.fill_cold_block(failed, &Exit { target: Target::Interpreter(*head), ..end.clone() });
        self.count(self.counter, Value::Constant(1));
        self.spend(end.cycles);
        self.extend_log();

        match FastLoop::of(self.trace) {
            Some(fast_loop) => {
                let end_counter = std::mem::replace(&mut self.counter, first_counter);
                self.fast_iterations(&fast_loop, &next, exact, end_counter);
            }
            None => self.repeat(exact, &next),
        }
    }

    /// Checks the `guards` of the next iteration, in which `carried` will have these `values`.
    fn check_next<'c>(
        &mut self,
        carried: impl IntoIterator<Item = &'c Carried>,
        values: &[Value],
        guards: &[Guard],
        failed: ColdBlock,
    ) {
        let this_iteration = self.computed.forget_after(0);
        self.bind(carried, values);
        self.check(guards, failed);
        self.computed.restore(0, this_iteration);
    }

    /// Emits the fast version, which starts with the loop-carried values `first`, and goes back to
    /// the `exact` one. It adds its iterations to `end_counter`.
    fn fast_iterations(
        &mut self,
        fast_loop: &FastLoop<'_>,
        first: &[Value],
        exact: Label,
        end_counter: usize,
    ) {
        let Trace { end, carried, steps, .. } = self.trace;
        self.bind(carried, first);
        let allowed = self.iterations_allowed(fast_loop);
        self.function.store(64, word(Layout::FAST_ITERATIONS), allowed);
        let (fast, values) = self.start_iteration(&[&[allowed], first].concat());
        let (left, values) = (values[0], &values[1..]);
        self.bind(carried, values);
        let schedule =
            Schedule::new(self.trace, Version::Fast { logs: fast_loop.summary.is_none() });
        self.carries.clone_from(&schedule.carries);

        // Whatever could end this iteration or bar the next is tested before anything is stored.
        let done = self.cold_block();
        self.function.branch(Comparison(left, Condition::Equal, Value::ZERO), done.label);
        for (_, step) in steps {
            if let Step::Branch { condition, when, .. } = *step {
                let leaves = self.test(condition).gives(when);
                self.function.branch(leaves, done.label);
            }
        }
        let guarded: Vec<_> =
            fast_loop.guarded.iter().map(|carried| self.masked(carried.next)).collect();
        self.check_next(fast_loop.guarded.iter().copied(), &guarded, &fast_loop.guards, done);

        // The fast iterations are counted, logged and paid for together.
        self.in_cold_block(done, |this| {
            let allowed = this.function.load(64, word(Layout::FAST_ITERATIONS));
            let iterations = this.function.binary(Binary::Subtract, allowed, left);
            this.count(end_counter, iterations);
            if let Some(summary) = fast_loop.summary {
                this.logged = 0;
                this.log(summary, Some(iterations));
                this.extend_log();
            }
            if !fast_loop.is_timed {
                let each = -i64::from(end.cycles);
                let spent = this.function.with_constant(Binary::Multiply, iterations, each);
                this.function.add_to_budget(spent);
            }
            this.repeat(exact, values);
        });

        self.follow(schedule);
        let mut next = vec![self.plus(left, -1)];
        for carried in carried {
            next.push(if fast_loop.is_induction(carried) {
                self.unmasked(carried.next)
            } else {
                self.masked(carried.next)
            });
        }
        if fast_loop.is_timed {
            self.spend(end.cycles);
        }
        self.extend_log();
        self.repeat(fast, &next);
    }

    /// Returns a number of fast iterations after which the budget and the induction pointers'
    /// guards still allow one more. The checks for the first of them have been made.
    fn iterations_allowed(&mut self, fast_loop: &FastLoop<'_>) -> Value {
        let spare = self.plus(Value::BUDGET, -i64::from(self.trace.longest()));
        let reciprocal = (1 << FRACTION_BITS) / i64::from(self.trace.end.cycles);
        let scaled = self.function.with_constant(Binary::Multiply, spare, reciprocal);
        let mut iterations = self.function.with_constant(Binary::ShiftRight, scaled, FRACTION_BITS);
        for &(guard, step) in &fast_loop.induction {
            let Guard::Plain { base, first, last, access } = guard else { continue };
            let extent = self.extent(Address { base, delta: first }, access);
            let spare = self.plus(extent, first - last - 1);
            let shift = step.next_power_of_two().ilog2();
            let room = self.function.with_constant(Binary::ShiftRight, spare, shift);
            iterations = self.function.unsigned_min(iterations, room);
        }
        iterations
    }

    /// Starts a loop with `values`. Returns its header, and what they are in any iteration.
    fn start_iteration(&mut self, values: &[Value]) -> (Label, Vec<Value>) {
        let (header, arguments) = (self.function.label(), self.pass(values));
        let mut parameters = self.function.start_loop(header, arguments);
        let others = 0..values.len() - arguments.len();
        parameters.extend(others.map(|at| self.function.load(64, word(Layout::CARRIED + at))));
        (header, parameters)
    }

    fn repeat(&mut self, header: Label, values: &[Value]) {
        let arguments = self.pass(values);
        self.function.jump(header, arguments);
    }

    /// Stores those of `values` that a loop has no parameters for, and returns the others.
    fn pass<'v>(&mut self, values: &'v [Value]) -> &'v [Value] {
        let (arguments, others) = values.split_at(values.len().min(MAX_PARAMETERS));
        for (at, &value) in others.iter().enumerate() {
            self.function.store(64, word(Layout::CARRIED + at), value);
        }
        arguments
    }

    fn first_value(&mut self, carried: &Carried) -> Value {
        carried.places.clone().zip(0..).fold(Value::ZERO, |low, (place, index)| {
            let Place { offset, width } = Place::ALL[place];
            let part = self.load_state(width, offset);
            let part = if width < 8 { self.function.mask(part, width) } else { part };
            let high = self.function.with_constant(Binary::ShiftLeft, part, 8 * index);
            self.function.binary(Binary::Or, low, high)
        })
    }

    /// Forgets all computed values, and gives the loop-carried ones these `values`.
    fn bind<'c>(&mut self, carried: impl IntoIterator<Item = &'c Carried>, values: &[Value]) {
        self.computed.forget_after(0);
        for (carried, &value) in carried.into_iter().zip(values) {
            self.computed.bind(carried.value, value);
        }
    }
}
