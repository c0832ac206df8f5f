//! The parts, and what is modelled on each.

use avrprof_report::parts::{ListedPart, PartList};

use crate::doc::{Cell, Document, Table};
use crate::number;

/// Of more parts than this, the peripherals are only counted, unless one was named exactly.
const MOST_IN_DETAIL: usize = 8;

/// `filter` is what the parts were chosen by.
pub fn document(list: &PartList, filter: &str) -> Document {
    let mut document = Document::new("Parts");
    document.subtitle(format!("{} that `--mcu` takes. Sizes are in bytes.", list.parts.len()));
    let overview = document.section("");
    overview.table(table(list, |names| Cell::from(names.len() as u64)));
    let is_short = list.parts.len() <= MOST_IN_DETAIL;
    if !is_short {
        overview.remark("The last two columns count peripherals. `avrprof parts NAME` lists them.");
    }
    for part in list.parts.iter().filter(|part| is_short || part.name == filter) {
        let section = document.section(&number::part(&part.name));
        section.paragraph(format!("Modelled: {}.", part.modelled.join(", ")));
        section.paragraph(format!("Not modelled: {}.", part.not_modelled.join(", ")));
    }
    document.data(table(list, |names| names.join(" ").as_str().into()));
    document
}

fn table(list: &PartList, peripherals: fn(&[String]) -> Cell) -> Table {
    let mut table =
        Table::new(["part", "core", "flash", "RAM", "EEPROM", "modelled", "not modelled"]);
    for ListedPart { name, core, flash, ram, eeprom, modelled, not_modelled } in &list.parts {
        let names = [name.as_str().into(), core.to_string().as_str().into()];
        let sizes = [flash, ram, eeprom].map(|&bytes| Cell::from(u64::from(bytes)));
        table.row(
            names
                .into_iter()
                .chain(sizes)
                .chain([peripherals(modelled), peripherals(not_modelled)]),
        );
    }
    table.sortable()
}
