//! The annotated disassembly as compact JSON, from which a page builds one function at a time.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;

use super::listing::{Listings, RowKind};
use super::view::View;
use crate::escape;

#[derive(Serialize)]
struct Data {
    strings: Vec<String>,
    /// In the report's order, which links count in.
    functions: Vec<Function>,
}

/// Its name, calls, self cycles and total cycles; the functions that call it; and its rows.
///
/// A row starts with its gutter, text and note, as indices of strings. A gap has no note. An
/// instruction goes on with its address, count and cycles, and any function that it calls.
type Function = (String, u64, u64, u64, BTreeSet<usize>, Vec<Vec<u64>>);

pub(super) fn json(view: &View) -> String {
    let mut callers: HashMap<&str, BTreeSet<usize>> = HashMap::new();
    for edge in &view.report.edges {
        callers.entry(&edge.callee).or_default().extend(view.indices.get(&*edge.caller));
    }
    let (mut strings, mut numbers) = (Vec::new(), HashMap::new());
    let mut intern = |text: String| {
        *numbers.entry(text).or_insert_with_key(|text| {
            strings.push(text.clone());
            strings.len() as u64 - 1
        })
    };
    let mut listings = Listings::new(view.report);
    let mut functions = Vec::new();
    for function in &view.report.functions {
        let rows = listings.take(&function.name).into_iter().map(|row| {
            let mut fields = vec![intern(row.gutter), intern(row.text)];
            match row.kind {
                RowKind::Gap => {}
                RowKind::Source => fields.push(intern(row.note)),
                RowKind::Instruction(at, callee) => {
                    fields.extend([intern(row.note), at.address.into(), at.count, at.cycles]);
                    fields.extend(callee.and_then(|name| Some(*view.indices.get(name)? as u64)));
                }
            }
            fields
        });
        functions.push((
            escape::visible(&function.name).into_owned(),
            function.calls,
            function.self_cycles,
            function.total_cycles,
            callers.remove(function.name.as_str()).unwrap_or_default(),
            rows.collect(),
        ));
    }
    serde_json::to_string(&Data { strings, functions }).expect("strings and numbers are JSON")
}
