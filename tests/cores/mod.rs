//! The cores beyond the ATmega's, and the table of parts.

mod checks;
mod families;
mod modern;
mod table;
