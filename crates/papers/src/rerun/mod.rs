//! The papers' tables, with our figures beside the published ones.

mod experiments;
mod readings;
mod runs;
mod small_block;
mod source;

use avrprof_report::papers::{Cell, Figure, Metric, Rerun, Role, Status};
use avrprof_report::{FORMAT, ReportKind};
use readings::Readings;
use source::{Reading, Source};

use crate::published::{self, Filter, Gap};

/// Builds and runs the kernels of the chosen figures. If `strict`, a known gap is a failure too.
/// `go_on` is as in [`crate::batch::run`].
pub fn rerun(filter: &Filter, strict: bool, go_on: impl FnMut(u64, u64) -> bool) -> Rerun {
    let mut figures = published::figures();
    figures.retain(|figure| filter.accepts(figure));
    let plans = experiments::on_methods_of(&figures);
    let of_figures = figures.iter().filter_map(|figure| Some((Source::of(figure)?, figure.metric)));
    let of_plans = plans.iter().flat_map(experiments::Plan::wanted);
    let mut readings = Readings::take(of_figures.chain(of_plans), go_on);

    let gaps = published::known_gaps();
    let (mut cells, mut failures) = (Vec::new(), std::mem::take(&mut readings.failures));
    for figure in figures {
        let gap = gaps.iter().find(|gap| gap.concerns(&figure));
        let reading = match Source::of(&figure) {
            Some(source) => readings.get(&source, figure.metric),
            None if figure.metric == Metric::TableBytes => experiments::table_bytes(&readings),
            None => None,
        };
        let cell = cell_of(figure, reading, gap);
        failures.extend(failure(&cell, gap, strict));
        cells.push(cell);
    }
    let experiments = plans.iter().filter_map(|plan| plan.outcome(&readings)).collect();
    Rerun {
        format: FORMAT,
        kind: Some(ReportKind::Papers),
        cells,
        experiments,
        failures,
        interrupted: readings.interrupted,
    }
}

fn cell_of(figure: Figure, reading: Option<Reading>, gap: Option<&Gap>) -> Cell {
    let measured = reading.map(|reading| reading.value + figure.argument_movw.unwrap_or(0));
    let status = match (figure.role, measured) {
        (Role::Cited, _) => Status::Cited,
        (_, None) => Status::Pending,
        (Role::Model, _) => Status::Model,
        (_, Some(ours)) if ours < figure.published => Status::Better,
        (_, Some(ours)) if ours > figure.published => Status::Worse,
        _ => Status::Exact,
    };
    let known_gap = gap.is_some() && status == Status::Worse;
    let enlarged_flash = reading.is_some_and(|reading| reading.enlarged_flash);
    Cell { figure, measured, known_gap, status, enlarged_flash }
}

fn failure(cell: &Cell, gap: Option<&Gap>, strict: bool) -> Option<String> {
    let ours = cell.measured.filter(|_| cell.misses_target())?;
    let Figure { paper, table, method, bits, metric, published, .. } = &cell.figure;
    let remark = match gap {
        None => String::new(),
        Some(gap) if ours > gap.measured => format!("; the known gap was {}", gap.measured),
        Some(_) if strict => "; a known gap".to_owned(),
        Some(_) => return None,
    };
    let size = bits.map(|bits| format!(" at {bits} bits")).unwrap_or_default();
    let metric = metric.label();
    Some(format!("{paper}/{table}: {method}{size} has {ours} {metric}, not {published}{remark}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The status and the failure of a figure of 100, with two cycles of pointer moves.
    fn judge(role: Role, body: u64, gap: Option<u64>, strict: bool) -> (Status, bool) {
        let first = published::figures().remove(0);
        let figure = Figure { role, published: 100, argument_movw: Some(2), ..first };
        let Figure { paper, table, method, bits, variant, metric, .. } = figure.clone();
        let gap = gap.map(|measured| Gap { paper, table, method, bits, variant, metric, measured });
        let reading = Reading { value: body, enlarged_flash: false };
        let cell = cell_of(figure, Some(reading), gap.as_ref());
        (cell.status, failure(&cell, gap.as_ref(), strict).is_some())
    }

    #[test]
    fn only_a_target_above_its_figure_fails() {
        assert_eq!(judge(Role::Target, 97, None, true), (Status::Better, false));
        assert_eq!(judge(Role::Target, 98, None, true), (Status::Exact, false));
        assert_eq!(judge(Role::Target, 99, None, false), (Status::Worse, true));
        assert_eq!(judge(Role::Shown, 99, None, true), (Status::Worse, false));
    }

    #[test]
    fn a_known_gap_fails_when_it_grows_or_when_strict() {
        assert_eq!(judge(Role::Target, 103, Some(105), false), (Status::Worse, false));
        assert_eq!(judge(Role::Target, 104, Some(105), false), (Status::Worse, true));
        assert_eq!(judge(Role::Target, 103, Some(105), true), (Status::Worse, true));
    }
}
