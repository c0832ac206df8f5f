//! The report of one run, before the checks have their say.

use avrprof_isa::ByteAddress;
use avrprof_report::{Body, Call, Output, Report, ReportKind, Stop};
use avrprof_run::data::Touched;
use avrprof_run::frame::Framed;
use avrprof_run::{data, hex, reach};

use crate::runner::Run;
use crate::worker::Worker;

/// `run` is the only one that the machine of `worker` has counted.
pub fn report(worker: &mut Worker, run: &Run) -> Report {
    let (plan, runner) = (worker.plan, &mut worker.runner);
    let addresses = !plan.options.without_addresses;
    let mut report = plan.target.summarize(&mut runner.machine, run.stop.clone(), addresses);
    (report.cycles, report.sleep_cycles) = (run.cycles, run.sleep_cycles);

    let program = &runner.machine.program;
    let executed = |at| program.slot(at).filter(|slot| slot.count > 0).map(|slot| slot.instruction);
    let ran = program.decoded().iter().copied().filter(|&at| executed(at).is_some());
    let (table, roots) = (plan.target.image().functions(), [plan.entry].into_iter().chain(ran));
    report.code_bytes = reach::bytes(&reach::functions(table, program, roots));
    let returned_by = worker.guard.returned_by.filter(|_| run.stop == Stop::Returned);
    let Report { cycles, stack_bytes, code_bytes, mix, .. } = report;
    let function = Framed {
        report: &report,
        executed: &executed,
        entry: plan.entry,
        returned_by,
        core: plan.core(),
    };
    report.body = Some(function.body(Body { cycles, stack_bytes, code_bytes, mix }, 1));

    let pointers = plan.own.clone().filter(|&index| plan.arguments[index].is_pointer());
    let output =
        |index| Output { argument: index as u32, bytes: hex::encode(runner.buffer(index)) };
    let returned = plan.return_type.filter(|_| run.stop == Stop::Returned);
    report.kind = Some(ReportKind::Call);
    report.call = Some(Call {
        buffers: pointers.map(|index| hex::encode(runner.buffer(index))).collect(),
        returned: hex::encode(runner.returned(8)),
        return_value: returned.and_then(|it| it.number(runner.returned(it.bytes()))),
        outputs: plan.outputs().filter(|_| run.stop == Stop::Returned).map(output).collect(),
        ..plan.unmade_call()
    });
    report
}

/// Gives `report` the stack of `deeper`, which is the report of another run.
pub fn take_stack(report: &mut Report, deeper: Report) {
    for function in &mut report.functions {
        let other = deeper.function(&function.name).map_or(0, |other| other.stack_bytes);
        function.stack_bytes = function.stack_bytes.max(other);
    }
    if let (Some(body), Some(other)) = (&mut report.body, deeper.body) {
        body.stack_bytes = body.stack_bytes.max(other.stack_bytes);
    }
    if deeper.stack_bytes > report.stack_bytes {
        (report.stack_bytes, report.deepest_stack) = (deeper.stack_bytes, deeper.deepest_stack);
    }
}

/// Gives `report` the size of the data that its code refers to, and of that which the inspected runs
/// `touched`, as through a pointer that no scan of the code can follow.
pub fn add_data(report: &mut Report, worker: &Worker, touched: impl IntoIterator<Item = Touched>) {
    if worker.plan.options.figures_only {
        return;
    }
    let (image, program) = (worker.plan.target.image(), &worker.runner.machine.program);
    // An interrupt runs the vector table, whose start leads to all the program.
    let ran = report.functions.iter().filter(|function| function.address > 0);
    let ran = ran.map(|function| ByteAddress(function.address).word());
    let reached = reach::functions(image.functions(), program, ran.chain([worker.plan.entry]));
    report.data_bytes = Some(data::used(image, program, &reached, touched));
}
