//! A direct call's loads and stores, by buffer and over time.

use std::collections::BTreeSet;

use avrprof_report::BufferAccesses;

use super::view::{LOAD, STORE, View};
use crate::doc::{Cell, Document, Table, Tone};
use crate::plot::{Axis, Mark, Plot, Series};
use crate::{escape, number};

/// A cell of the picture with a load and a store, which would hide one another.
const BOTH: Tone = Tone::Hue(2);

fn buffers<'a>(view: &View<'a>) -> impl Iterator<Item = &'a BufferAccesses> + Clone + use<'a> {
    view.report.call.iter().flat_map(|call| &call.accesses)
}

fn label(buffer: &BufferAccesses) -> String {
    let name = escape::shortened(&buffer.name, 14);
    buffer.argument.map_or_else(|| name.to_string(), |index| format!("{index}: {name}"))
}

pub(super) fn by_buffer(document: &mut Document, view: &View) {
    let largest = buffers(view).map(|buffer| buffer.loads.max(buffer.stores)).max().unwrap_or(0);
    let mut table = Table::new(["buffer", "loads", "", "stores", ""]);
    for buffer in buffers(view) {
        table.row([
            Cell::code(label(buffer)),
            buffer.loads.into(),
            Cell::bar(buffer.loads, largest).tone(LOAD),
            buffer.stores.into(),
            Cell::bar(buffer.stores, largest).tone(STORE),
        ]);
    }
    document.section("Loads and stores by buffer").listed_as("").half().table(table);
}

pub(super) fn over_time(document: &mut Document, view: &View) {
    if !view.format.draws() {
        return;
    }
    let section = document
        .section("Memory accesses over time, by offset in each buffer")
        .listed_as("Accesses over time");
    let drawn = buffers(view)
        .filter(|buffer| !(buffer.timeline.loads.is_empty() && buffer.timeline.stores.is_empty()));
    let count = drawn.clone().count();
    for (index, buffer) in drawn.enumerate() {
        let timeline = &buffer.timeline;
        let (width, height) = (timeline.cycles_per_bin as f64, f64::from(timeline.bytes_per_bin));
        let [loads, stores] = [&timeline.loads, &timeline.stores].map(|cells| {
            cells.iter().map(|&[column, row, _]| (column, row)).collect::<BTreeSet<_>>()
        });
        let series = |cells: BTreeSet<(u32, u32)>| {
            let corner = |(column, row)| (f64::from(column) * width, f64::from(row) * height);
            Series::new("", Mark::Cells(width, height), cells.into_iter().map(corner))
        };
        let title = format!(
            "{} · {} · {}",
            label(buffer),
            number::counted(buffer.loads, "load"),
            number::counted(buffer.stores, "store")
        );
        // The plots share their time axis and their colours, so only the last explains them.
        let last = |text| if index + 1 == count { text } else { "" };
        let time = Axis::linear(last("cycle")).range(0.0, view.report.cycles as f64);
        let offset = Axis::linear("").range(0.0, buffer.bytes.into());
        let mut plot = Plot::new(&title, time, offset).low();
        plot.series(series(&loads - &stores).tone(LOAD)).key(last("load"), Mark::Dots, LOAD);
        plot.series(series(&stores - &loads).tone(STORE)).key(last("store"), Mark::Dots, STORE);
        plot.series(series(&loads & &stores).tone(BOTH)).key(last("both"), Mark::Dots, BOTH);
        section.plot(plot);
    }
}
