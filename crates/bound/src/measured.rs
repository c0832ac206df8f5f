//! Puts what a run reached beside the bounds.

use avrprof_report::Report;
use avrprof_report::bound::{Bounds, Figures};

pub fn add_measured(bounds: &mut Bounds, run: &Report) {
    for function in &mut bounds.functions {
        let ran = run.function_at(function.address).filter(|ran| ran.calls > 0);
        function.measured = ran.map(|ran| Figures {
            stack_bytes: Some(ran.stack_bytes),
            min_cycles: (ran.calls > ran.unfinished_calls).then_some(ran.min_cycles),
            max_cycles: Some(ran.max_cycles),
        });
    }
    let whole = Figures {
        stack_bytes: Some(run.stack_bytes),
        min_cycles: None,
        max_cycles: Some(run.cycles),
    };
    bounds.measured = match &bounds.function {
        Some(name) => {
            bounds.functions.iter().find(|it| it.name == *name).and_then(|it| it.measured)
        }
        None => Some(whole),
    };
}
