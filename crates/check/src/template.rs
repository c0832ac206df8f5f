//! Fills the fields of a record into the braces of an argument.

use avrprof_run::{Error, hex};
use num_bigint::BigUint;

use crate::expression;
use crate::vectors::Record;

/// `{PT}` is that field as it stands, `{rev PT}` its bytes in the other order, and anything else
/// arithmetic on numeric fields and on lengths, as in `{len CT - 16}`.
pub fn fill(text: &str, record: &Record) -> Result<String, Error> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once('{') {
        let unclosed = || Error::new(format!("`{text:.40}` has a `{{` that is not closed"));
        let (inside, after) = after.split_once('}').ok_or_else(unclosed)?;
        filled += before;
        filled += &value(inside.trim(), record)
            .map_err(|error| error.at(format!("`{{{inside:.40}}}`")))?;
        rest = after;
    }
    Ok(filled + rest)
}

fn value(inside: &str, record: &Record) -> Result<String, Error> {
    if let Some(value) = record.field(inside) {
        // A file of vectors gives values. It may not add an argument, or name a file to read.
        let is_plain = value.chars().all(|it| it.is_ascii_alphanumeric() || it == '-');
        return is_plain
            .then(|| value.to_owned())
            .ok_or_else(|| Error::new(format!("`{value:.40}` is neither hex nor a number")));
    }
    if let Some(name) = inside.strip_prefix("rev ") {
        let mut bytes = hex::decode_or_empty(field(name, record)?)?;
        bytes.reverse();
        return Ok(hex::encode(&bytes));
    }
    let number = |name: &str| match name.strip_prefix("len ") {
        Some(name) => Ok(hex::decode_or_empty(field(name, record)?)?.len().into()),
        None => field(name, record)?
            .parse::<BigUint>()
            .map_err(|_| Error::new(format!("`{name}` is no decimal number"))),
    };
    Ok(expression::evaluate(inside, &number)?.to_string())
}

fn field<'a>(name: &str, record: &'a Record) -> Result<&'a str, Error> {
    record.field(name.trim()).ok_or_else(|| {
        let names: Vec<_> = record.fields().take(24).map(|(name, _)| name.as_str()).collect();
        Error::new(format!("there is no field `{:.40}`", name.trim()))
            .help(format!("the fields are {}", names.join(", ")))
    })
}
