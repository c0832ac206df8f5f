//! A table as CSV.

use super::{Cell, CellKind, Table};
use crate::escape;

impl Table {
    /// As RFC 4180 CSV, with plain digits for numbers and without the bars.
    pub fn csv(&self) -> String {
        let columns = self.written_columns();
        let titles: Vec<Cell> = self.titles.iter().cloned().map(Cell::from).collect();
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in std::iter::once(&titles).chain(&self.rows) {
            let fields = columns.iter().map(|column| field(&row[column.index]));
            writer.write_record(fields).expect("rows are of one length, and go to memory");
        }
        let bytes = writer.into_inner().expect("rows go to memory");
        String::from_utf8(bytes).expect("fields are UTF-8")
    }
}

fn field(cell: &Cell) -> String {
    match &cell.kind {
        CellKind::Number(digits) => digits.clone(),
        _ => escape::spreadsheet(&cell.span.text).into_owned(),
    }
}
