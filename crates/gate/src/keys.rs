//! The keys of a case: which there are, and which of them a case can use.
//!
//! Most keys are options of a run or of a call, so their names come from the schemas of the structs
//! that declare those.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use avrprof_image::Build;
use avrprof_run::RunOptions;
use avrprof_run::options::respell;
use schemars::{JsonSchema, Schema, SchemaGenerator, schema_for};
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use crate::case::Case;

/// The key of avrprof 0.1.0 for an option that has another name, and that name.
pub const SYNONYM: (&str, &str) = ("skip_checks", "skip_check");

/// The keys on which the use of others depends, each after those on which its own use does.
pub const DECIDING: [&str; 13] = [
    "file",
    "function",
    "region",
    "interrupt",
    "task",
    "mode",
    "body",
    "check",
    "against",
    "oracle",
    "vectors",
    "modulus",
    "prove",
];

/// The keys that say what is measured, each with why another of them cannot stand beside it.
const SUBJECTS: [(&str, &str); 4] = [
    ("function", "does not go with a `function`"),
    ("region", "does not go with a `region`"),
    ("interrupt", "does not go with an `interrupt`"),
    ("task", "does not go with a `task`"),
];

/// The figures that are the same whichever part of a program's run is measured.
const OF_THE_WHOLE_RUN: [&str; 6] = [
    "interrupts_off",
    "awake_cycles",
    "ram_bytes",
    "free_bytes",
    "line_coverage",
    "branch_coverage",
];
const FOR_A_RUN: &str = "is for a program's run, and this case is a direct call; \
                         `mode = \"within\"` measures the function in a run";

/// Each key's schema, by its name.
type Keys = BTreeMap<String, Value>;

pub static ALL: LazyLock<Keys> = LazyLock::new(of::<Case>);
static OF_A_CALL: LazyLock<Keys> = LazyLock::new(of::<avrprof_check::Options>);
static OF_A_BOUND: LazyLock<Keys> = LazyLock::new(of::<avrprof_bound::Options>);
static OF_A_RUN: LazyLock<Keys> = LazyLock::new(of::<RunOptions>);

fn of<T: JsonSchema>() -> Keys {
    let mut schema = schema_for!(T).to_value();
    serde_json::from_value(schema["properties"].take()).expect("a struct has properties")
}

pub fn takes_list(key: &str) -> bool {
    ALL.get(key).is_some_and(|schema| schema["type"] == "array")
}

/// The schema of a case as users may write it, where one value stands for a list of one.
pub fn schema(generator: &mut SchemaGenerator) -> Schema {
    let mut case = Case::json_schema(generator).to_value();
    for key in ALL.keys().filter(|key| takes_list(key)) {
        let list = case["properties"][key].take();
        let forms = [&json!({ "type": "array", "items": list["items"] }), &list["items"]];
        case["properties"][key] = json!({ "description": list["description"], "anyOf": forms });
    }
    case["properties"][SYNONYM.0] = case["properties"][SYNONYM.1].clone();
    case["additionalProperties"] = false.into();
    Schema::try_from(case).expect("it is still an object")
}

/// Whether `value` asks for anything, which `false` and an empty list do not.
pub fn is_set(value: &DeValue) -> bool {
    value.as_bool() != Some(false) && value.as_array().is_none_or(|list| !list.is_empty())
}

/// Why `key` is of no use to a case that has the keys of `case`, if it is not. Such a key is refused
/// in the case itself, since it might be a check that the user is counting on. In `[defaults]` it is
/// meant for other cases.
pub fn misfit(key: &str, value: &DeValue, case: &DeTable) -> Option<&'static str> {
    let has = |key: &str| case.get(key).is_some_and(|value| is_set(value.get_ref()));
    let text = |key: &str| case.get(key).and_then(|value| value.get_ref().as_str());
    let is_bound = text("mode") == Some("bound");
    let is_call = has("function") && !is_bound && text("mode") != Some("within");
    let is_source = Build::is_needed_for(text("file").unwrap_or_default().as_ref());
    let figures = match (key.split_once('_'), value.as_table()) {
        (None, Some(limits)) if key == "limits" => {
            limits.keys().map(|figure| &**figure.get_ref()).collect()
        }
        (Some(("max" | "min", figure)), _) if figure != "calls" => vec![figure],
        _ => Vec::new(),
    };
    let lacks = |figure: &str| {
        let is_of_the_run = OF_THE_WHOLE_RUN.contains(&figure);
        Some(match figure {
            "cycles" => return None,
            "stack_bytes" | "free_bytes" if is_bound => return None,
            _ if is_bound => "is of no use: bounds are on cycles and on the stack",
            _ if has("region") => "is of no use: a region has no figure but its cycles",
            "latency" | "missed" if !has("interrupt") => "needs an `interrupt`",
            _ if is_of_the_run && is_call => FOR_A_RUN,
            "other" if has("body") => "does not go with `body`",
            _ if has("task") && !is_of_the_run && figure != "stack_bytes" => {
                "is of no use: a task has no figures but its cycles and its stack"
            }
            _ => return None,
        })
    };
    let rival = SUBJECTS.iter().find(|&&(other, _)| other != key && has(other));
    Some(match key {
        "function" | "region" | "interrupt" | "task" if let Some((_, reason)) = rival => reason,
        "mode" if value.as_str() == Some("bound") && (rival.is_none() || has("function")) => {
            return None;
        }
        _ if !is_bound && (key == "cycles" || OF_A_BOUND.contains_key(key)) => {
            "needs `mode = \"bound\"`"
        }
        _ if is_bound
            && (["args", "prove", "body", "min_calls"].contains(&key)
                || OF_A_CALL.contains_key(key)
                || OF_A_RUN.contains_key(key)) =>
        {
            "is for a case that runs, and this one is bounded"
        }
        "mode" if !has("function") && rival.is_some() && value.as_str() == Some("within") => {
            return None;
        }
        "mode" | "body" if !has("function") => "needs a `function`",
        _ if !is_call && (["args", "prove"].contains(&key) || OF_A_CALL.contains_key(key)) => {
            "is for a direct call, and this case runs the program"
        }
        _ if is_call && (key == "min_calls" || OF_A_RUN.contains_key(key)) => FOR_A_RUN,
        "min_calls" if rival.is_none() || has("task") => {
            "needs a `function` or a `region`, or an `interrupt`"
        }
        _ if let Some(reason) = figures.into_iter().find_map(lacks) => reason,
        "link" | "cflags" if !is_source => "is for source, and this case's file is not",
        "symbols" if is_source => "is of no use: source brings its own symbols",
        "scratch" if !has("against") => "needs `against`",
        "modulus" if !has("check") && !has("against") && !has("oracle") => {
            "needs `check` or `against`, or `oracle`"
        }
        "below" if !has("check") => "needs `check`",
        "oracle_timeout" if !has("oracle") => "needs `oracle`",
        "timeout" if !has("prove") => "needs `prove`",
        "record" if !has("vectors") => "needs `vectors`",
        "runs" | "sweep" if has("vectors") => "does not go with `vectors`",
        "partly_reduced" if !has("modulus") && !text("check").is_some_and(takes_modulus) => {
            "needs a `check` that has a modulus"
        }
        _ => return None,
    })
}

fn takes_modulus(check: &str) -> bool {
    check.parse().is_ok_and(avrprof_check::Operation::takes_modulus)
}

/// Turns the flags that `message` names into keys, for a reader who typed those.
pub fn as_keys(message: &str) -> String {
    respell(message, |key, value| {
        // As a key this is a ceiling, and the flag is the gate's own.
        let key = Some(key).filter(|&key| ALL.contains_key(key) && key != "max_cycles")?;
        Some(match value {
            Some(value) if value.parse::<u64>().is_ok() => format!("{key} = {value}"),
            Some(value) => format!("{key} = {value:?}"),
            None => key.to_owned(),
        })
    })
}
