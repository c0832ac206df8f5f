//! Functions of one unknown that has at most 256 values, as tables of their results.
//!
//! They tell exactly which addresses `table + index` can be, or that a mask is 0 or 255. A program
//! computes the same few functions again and again, so each table is kept once, with the results
//! of the operations on it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::graph::Op;

/// These take at most 64 MiB. Once they are used up, new values have only a range.
const MAX_TABLES: usize = 1 << 16;
const MAX_RESULTS: usize = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    index: u32,
    pub min: u32,
    pub max: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Column {
    Constant(u32),
    Table(u32),
}

impl From<Table> for Column {
    fn from(table: Table) -> Self {
        Self::Table(table.index)
    }
}

#[derive(Default)]
pub struct Tables {
    entries: Vec<Rc<[u32]>>,
    by_entries: FxHashMap<Rc<[u32]>, Table>,
    identities: FxHashMap<(u32, u32), Table>,
    results: FxHashMap<(Op, [Column; 3]), Table>,
}

impl Tables {
    pub fn entries(&self, table: Table) -> &[u32] {
        &self.entries[table.index as usize]
    }

    /// The table of an unknown itself.
    #[inline]
    pub fn identity(&mut self, min: u32, max: u32) -> Option<Table> {
        if max - min > 0xff {
            return None;
        }
        if let Some(&table) = self.identities.get(&(min, max)) {
            return Some(table);
        }
        let table = self.keep((min..=max).collect())?;
        self.identities.insert((min, max), table);
        Some(table)
    }

    /// `op` on each row of `columns`, whose tables are all of one unknown.
    #[inline]
    pub fn apply(&mut self, op: Op, columns: [Column; 3]) -> Option<Table> {
        if let Some(&table) = self.results.get(&(op, columns)) {
            return Some(table);
        }
        let rows = columns.iter().find_map(|column| match *column {
            Column::Table(index) => Some(self.entries[index as usize].len()),
            Column::Constant(_) => None,
        });
        let cell = |column, row: usize| match column {
            Column::Constant(value) => value,
            Column::Table(index) => self.entries[index as usize][row],
        };
        let rows = rows.filter(|_| self.entries.len() < MAX_TABLES)?;
        let table =
            self.keep((0..rows).map(|row| op.apply(columns.map(|it| cell(it, row)))).collect())?;
        if self.results.len() == MAX_RESULTS {
            self.results.clear();
        }
        self.results.insert((op, columns), table);
        Some(table)
    }

    fn keep(&mut self, entries: Rc<[u32]>) -> Option<Table> {
        if let Some(&table) = self.by_entries.get(&entries) {
            return Some(table);
        }
        let (min, max) = (*entries.iter().min()?, *entries.iter().max()?);
        let table = Table { index: self.entries.len() as u32, min, max };
        (self.entries.len() < MAX_TABLES).then(|| {
            self.entries.push(entries.clone());
            self.by_entries.insert(entries, table);
            table
        })
    }
}
