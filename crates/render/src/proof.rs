//! What `prove` has found.

use avrprof_report::proof::{Proof, Property, Verdict};

use crate::doc::{Document, Line, Span, Table, Tone};
use crate::number;

pub fn document(proof: &Proof) -> Document {
    let lacks_result = proof.not_checked.iter().any(|it| it.name == "result");
    let verdict = match proof.verdict {
        Verdict::Proved if lacks_result => "proved, but its result is not checked",
        verdict => verdict.name(),
    };
    let mut document = Document::new(&format!("{}: {verdict}", proof.function));
    let (part, instructions) =
        (number::part(&proof.mcu), number::counted(proof.instructions, "instruction"));
    document.subtitle(format!(
        "{} on the {part}; {instructions} executed on unknown inputs",
        proof.program
    ));
    let verdicts = document.section("");
    let mut table = Table::new(["property", "verdict", "place", "message"]);
    for property in &proof.properties {
        let Property { name, verdict, message, .. } = property;
        let mut line = Line::from(Span::new(format!("{:<9}", verdict.name())).tone(tone(*verdict)))
            .and(format!("{name:<15}"));
        if let Some(place) = place(property) {
            line = line.and(Span::code(place).tone(Tone::Strong)).and(": ");
        }
        verdicts.paragraph(line.quoting(message));
        let place = place(property).unwrap_or_default();
        table.row([name.as_str(), verdict.name(), &place, message].map(Into::into));
    }
    for left_out in &proof.not_checked {
        verdicts.remark(format!("-        {:<15}not checked: {}", left_out.name, left_out.reason));
    }
    for warning in &proof.warnings {
        verdicts.notice(Tone::Warning, "warning", Line::default().quoting(warning));
    }
    match (&proof.records[..], proof.verdict) {
        ([], _) => {}
        (records, Verdict::Proved) => {
            let calls = number::counted(records.len() as u64, "call");
            verdicts.paragraph(format!(
                "That holds for all {calls}. The rest is about {}.",
                records[records.len() - 1]
            ));
        }
        ([.., last], _) => {
            _ = verdicts.paragraph(format!("That is at {last}. Any calls before it were proved."))
        }
    }
    if let Some(command) = &proof.command {
        let section = document.section("Counterexample");
        section.paragraph("The simulator has confirmed it. This repeats the failure:");
        section.code([Span::code(command)]);
    }
    let assumed = document.section("Assumed");
    for assumption in &proof.assumptions {
        assumed.paragraph(Line::default().quoting(assumption));
    }
    document.data(table);
    document
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Proved => Tone::Good,
        Verdict::Unknown => Tone::Warning,
        Verdict::Refuted => Tone::Bad,
    }
}

/// Where a property has failed, as a function and an offset, and as a line if that is known.
pub fn place(property: &Property) -> Option<String> {
    let source = property.source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
    property.place.as_ref().map(|place| format!("{}+{:#x}{source}", place.function, place.offset))
}
