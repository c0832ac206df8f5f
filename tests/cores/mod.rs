//! The cores beyond the ATmega's, and the table of parts.

mod board;
mod checks;
mod families;
mod modern;
mod table;
