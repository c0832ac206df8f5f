//! Gives a mistake in the arguments the shape of every other error: one line, and one of help.

use std::error::Error as _;

use clap::error::{ContextKind, ErrorKind};

use super::shared::Error;

/// Ends the program if `error` is really the help or the version.
pub fn explain(error: clap::Error) -> Error {
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let get = |kind| error.get(kind).map(ToString::to_string).filter(|text| !text.is_empty());
    let argument = get(ContextKind::InvalidArg).unwrap_or_default();
    let message = match (error.kind(), get(ContextKind::InvalidValue)) {
        (ErrorKind::InvalidValue, None) => format!("a value is required for '{argument}'"),
        (ErrorKind::InvalidValue | ErrorKind::ValueValidation, value) => {
            let choices = get(ContextKind::ValidValue).map(|all| format!("possible values: {all}"));
            let cause = error.source().map(ToString::to_string).or(choices).unwrap_or_default();
            format!("invalid value '{}' for '{argument}': {cause}", value.unwrap_or_default())
        }
        (ErrorKind::UnknownArgument, _) => format!("unexpected argument '{argument}'"),
        (ErrorKind::InvalidSubcommand, _) => {
            format!(
                "there is no command '{}'",
                get(ContextKind::InvalidSubcommand).unwrap_or_default()
            )
        }
        (ErrorKind::MissingRequiredArgument, _) => {
            format!("these required arguments are missing: {argument}")
        }
        (ErrorKind::ArgumentConflict, _) => match get(ContextKind::PriorArg) {
            Some(other) if other != argument => {
                format!("'{argument}' cannot be used with '{other}'")
            }
            _ => format!("'{argument}' cannot be used more than once"),
        },
        (kind, _) if argument.is_empty() => kind.to_string(),
        (kind, _) => format!("{kind}: '{argument}'"),
    };
    let similar =
        [ContextKind::SuggestedArg, ContextKind::SuggestedSubcommand, ContextKind::SuggestedValue];
    let similar = similar.into_iter().find_map(get).map(|name| format!("did you mean '{name}'?"));
    Error::new(message).maybe_help(similar.or_else(|| get(ContextKind::Usage)))
}
