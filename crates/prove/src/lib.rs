//! Proves that a function is right for every input, from its machine code.
//!
//! In reading order:
//!
//! 1. `symbolic` runs the shared semantics on unknown inputs. That alone settles most of `abi`,
//!    `memory` and `constant-time`, and leaves a graph of how the result was computed.
//! 2. A `claim` states what is left to show. A `trial` tries it on given inputs.
//! 3. `algebra` turns the graph into equations, and holds the checker. `search` looks for steps that
//!    the checker accepts, or for a counterexample, and `decide` gives each method its turn.
//! 4. `verdict` has the simulator confirm each failure, and writes the report with its
//!    `assumptions`. All of it keeps within the `budget` that the `options` give.
//!
//! A "proved" rests on `symbolic`, `claim`, `trial` and `algebra`, and on `decide` and `verdict`
//! passing their answers on. A mistake in `search` can only cost a proof. This crate knows no output
//! format. It is internal to avrprof: its interface may change in any release.

mod algebra;
mod assumptions;
mod budget;
mod claim;
mod decide;
mod options;
mod search;
mod symbolic;
mod trial;
mod verdict;

use avrprof_check::Calls;
use avrprof_image::Image;
use avrprof_report::proof::{Proof, Verdict};
use avrprof_report::{FORMAT, ReportKind};
use avrprof_run::Error;
pub use budget::Follower;
pub use options::Options;

/// Proves each of `calls`. The report is that of the first that is not proved, or else of the last.
pub fn prove(
    calls: &Calls,
    image: &Image,
    function: &str,
    options: &Options,
    follower: &dyn Follower,
) -> Result<Proof, Error> {
    let budget = budget::Budget::new(options.timeout(), follower);
    let (mut last, mut labels) = (None, Vec::new());
    calls.each_plan(image, function, &budget, |plan, machine, label| {
        let call = plan.unmade_call();
        labels.extend(label.map(str::to_owned));
        let proof = Proof {
            format: FORMAT,
            kind: Some(ReportKind::Prove),
            program: image.name().to_owned(),
            mcu: plan.target.config().part.name.clone(),
            function: call.function,
            arguments: call.arguments,
            assumptions: assumptions::of(plan),
            records: labels.clone(),
            ..Proof::default()
        };
        last.insert(verdict::Judge { plan, budget: &budget, proof }.judge(machine)).verdict
            == Verdict::Proved
    })?;
    let proof = last.expect("there is a call");
    match proof.properties.is_empty() {
        true => Err(Error::new("there is nothing to prove, as every property is turned off")),
        false => Ok(proof),
    }
}
