//! Project Wycheproof's files: groups of tests, in JSON.

use std::sync::Arc;

use avrprof_run::Error;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::record::{Fields, Record};
use crate::options::Validity;

#[derive(Deserialize)]
struct File {
    #[serde(rename = "testGroups")]
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    tests: Vec<Map<String, Value>>,
    #[serde(flatten)]
    shared: Map<String, Value>,
}

pub fn read(text: &str) -> Result<Vec<Record>, Error> {
    let file: File = serde_json::from_str(text)
        .map_err(|error| Error::new(format!("it is no Wycheproof file: {error}")))?;
    let mut records = Vec::new();
    for group in file.groups {
        let shared = Arc::new(fields("", group.shared));
        for test in group.tests {
            let (number, own) = (records.len() + 1, fields("", test));
            let mut record = Record {
                number,
                label: String::new(),
                validity: Validity::Valid,
                own,
                shared: shared.clone(),
            };
            record.validity = match record.field("result") {
                Some("invalid") => Validity::Invalid,
                Some("acceptable") => Validity::Acceptable,
                _ => Validity::Valid,
            };
            let id = record.field("tcId").map(|id| format!("tcId {id}"));
            let comment =
                record.field("comment").filter(|it| !it.is_empty()).map(|it| format!("{it:.80}"));
            record.label = id.into_iter().chain(comment).collect::<Vec<_>>().join(", ");
            records.push(record);
        }
    }
    Ok(records)
}

/// A member of an object within the object is known by both names, as in `publicKey.wx`.
fn fields(prefix: &str, object: Map<String, Value>) -> Fields {
    let flatten = |(name, value): (String, Value)| match value {
        Value::Object(inner) => fields(&format!("{prefix}{name}."), inner),
        Value::String(text) => vec![(format!("{prefix}{name}"), text)],
        Value::Number(_) | Value::Bool(_) => vec![(format!("{prefix}{name}"), value.to_string())],
        _ => Vec::new(),
    };
    object.into_iter().flat_map(flatten).collect()
}
