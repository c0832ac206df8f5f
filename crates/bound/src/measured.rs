//! Puts what a run reached beside the bounds, and withdraws the verdict if that is more.

use avrprof_report::bound::{Bounds, Figures, Verdict};
use avrprof_report::wording::grouped;
use avrprof_report::{Report, WarningKind};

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
    // Cycles are bounded from one reset to the next, and a profile's go on across it.
    let was_reset = run.warnings.iter().any(|warning| warning.kind == WarningKind::Reset);
    let comparable = |ran: Option<Figures>| {
        ran.map(|ran| Figures { max_cycles: ran.max_cycles.filter(|_| !was_reset), ..ran })
    };
    let subject = bounds.function.as_ref().map_or("the program".into(), |name| format!("`{name}`"));
    bounds.exceeded.extend(excess(&subject, bounds.figures, comparable(bounds.measured)));
    // Under one function, a callee's bounds leave out the calls that the rest of the program makes.
    for it in bounds.functions.iter().filter(|_| bounds.function.is_none()) {
        bounds.exceeded.extend(excess(
            &format!("`{}`", it.name),
            it.figures,
            comparable(it.measured),
        ));
    }
    if bounds.verdict == Verdict::Fits && !bounds.exceeded.is_empty() {
        bounds.verdict = Verdict::Unknown;
    }
}

fn excess(subject: &str, bound: Figures, ran: Option<Figures>) -> Option<String> {
    let [bound, ran] = [bound, ran?].map(|it| [it.stack_bytes.map(u64::from), it.max_cycles]);
    let figures = bound.into_iter().zip(ran).zip(["bytes of stack", "cycles"]);
    figures.into_iter().find_map(|((bound, ran), unit)| {
        let (bound, ran) = bound.zip(ran).filter(|(bound, ran)| ran > bound)?;
        Some(format!("{subject} took {} {unit}, and its bound is {}", grouped(ran), grouped(bound)))
    })
}
