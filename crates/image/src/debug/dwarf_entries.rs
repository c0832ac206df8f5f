//! Reads the attributes of DWARF's entries, following references from one entry to another.

use std::rc::Rc;

use gimli::{AttributeValue, DwAt, EndianSlice, LittleEndian, RawRngListEntry as Raw, Result};

use super::addresses::Span;
use super::info::{Encoding, Parameter, ResultType, text};

pub(super) type Bytes<'a> = EndianSlice<'a, LittleEndian>;

/// Real chains of references are far shorter, and a damaged one may be a circle.
const MOST_REFERENCES: usize = 32;
const MOST_UNITS: usize = 10_000;
const MOST_RANGES: usize = 1024;

/// The compilation units of a file, in its order.
pub(super) struct Units<'a> {
    pub dwarf: gimli::Dwarf<Bytes<'a>>,
    pub headers: Vec<gimli::UnitHeader<Bytes<'a>>>,
}

impl<'a> Units<'a> {
    pub fn new(dwarf: gimli::Dwarf<Bytes<'a>>) -> Self {
        let mut units = dwarf.units();
        let headers = std::iter::from_fn(|| units.next().ok().flatten()).take(MOST_UNITS).collect();
        Self { dwarf, headers }
    }
}

/// A debugging information entry, with all that is needed to make sense of its attributes.
#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub units: &'a Units<'a>,
    pub unit: Rc<gimli::Unit<Bytes<'a>>>,
    pub raw: gimli::DebuggingInformationEntry<Bytes<'a>>,
}

impl<'a> Entry<'a> {
    /// The entry that `attribute` refers to.
    fn follow(&self, attribute: DwAt) -> Option<Self> {
        let (unit, offset) = match self.raw.attr_value(attribute)? {
            AttributeValue::UnitRef(offset) => (Rc::clone(&self.unit), offset),
            // Link-time optimization refers from one unit to another.
            AttributeValue::DebugInfoRef(offset) => {
                let Units { dwarf, headers } = self.units;
                let after = headers.partition_point(|it| it.debug_info_offset() <= Some(offset));
                let header = headers[..after].last()?;
                (Rc::new(dwarf.unit(*header).ok()?), offset.to_unit_offset(header)?)
            }
            _ => return None,
        };
        Some(Self { units: self.units, raw: unit.entry(offset).ok()?, unit })
    }

    /// This entry, and then those that it takes its other attributes from: an inlined or cloned
    /// function refers to its abstract origin, and a method's definition to its declaration.
    fn lineage(&self) -> impl Iterator<Item = Self> {
        let next = |entry: &Self| {
            let origin = entry.follow(gimli::DW_AT_abstract_origin);
            origin.or_else(|| entry.follow(gimli::DW_AT_specification))
        };
        std::iter::successors(Some(self.clone()), next).take(MOST_REFERENCES)
    }

    /// A function's name, mangled if its symbol is.
    pub fn name(&self) -> Option<String> {
        let names = [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];
        self.lineage().find_map(|entry| {
            let name = names.into_iter().find_map(|name| entry.raw.attr_value(name))?;
            Some(text(&self.units.dwarf.attr_string(&entry.unit, name).ok()?))
        })
    }

    pub fn declared_line(&self) -> Option<u64> {
        self.lineage().find_map(|entry| entry.raw.attr_value(gimli::DW_AT_decl_line)?.udata_value())
    }

    /// The type of a function's result. A function with no type returns nothing, but only if the
    /// compiler was writing types at all, which `-g1` and `-gline-tables-only` turn off.
    pub fn result_type(&self, unit_has_types: bool) -> Option<ResultType> {
        match self.lineage().find(|entry| entry.raw.has_attr(gimli::DW_AT_type)) {
            Some(typed) => typed.follow(gimli::DW_AT_type)?.resolve(),
            None => {
                let last = self.lineage().last()?.raw;
                let is_broken = last.has_attr(gimli::DW_AT_abstract_origin)
                    || last.has_attr(gimli::DW_AT_specification);
                let has_types = unit_has_types || last.has_attr(gimli::DW_AT_prototyped);
                (has_types && !is_broken).then_some(ResultType::unsigned(0))
            }
        }
    }

    /// Only C says this, so other languages' conventions are not mistaken for avr-gcc's.
    pub fn has_prototype(&self) -> bool {
        self.lineage().any(|entry| entry.raw.has_attr(gimli::DW_AT_prototyped))
    }

    /// `None` for the `...` of a function that takes any number.
    pub fn parameter(&self) -> Option<Parameter> {
        let declared = self.lineage().find_map(|entry| entry.follow(gimli::DW_AT_type))?;
        let types =
            std::iter::successors(Some(declared.clone()), |it| it.follow(gimli::DW_AT_type));
        let is_pointer =
            types.take(MOST_REFERENCES).any(|it| it.raw.tag() == gimli::DW_TAG_pointer_type);
        Some(Parameter { bytes: declared.resolve()?.bytes, is_pointer })
    }

    fn resolve(mut self) -> Option<ResultType> {
        for _ in 0..MOST_REFERENCES {
            if let Some(size) = self.raw.attr_value(gimli::DW_AT_byte_size) {
                let encoding = match self.raw.attr_value(gimli::DW_AT_encoding) {
                    Some(AttributeValue::Encoding(
                        gimli::DW_ATE_signed | gimli::DW_ATE_signed_char,
                    )) => Encoding::Signed,
                    Some(AttributeValue::Encoding(gimli::DW_ATE_float)) => Encoding::Float,
                    _ => Encoding::Unsigned,
                };
                return Some(ResultType { bytes: size.udata_value()?.try_into().ok()?, encoding });
            }
            self = match self.raw.tag() {
                gimli::DW_TAG_pointer_type
                | gimli::DW_TAG_reference_type
                | gimli::DW_TAG_rvalue_reference_type => return Some(ResultType::unsigned(2)),
                gimli::DW_TAG_enumeration_type => self.follow(gimli::DW_AT_type)?,
                gimli::DW_TAG_typedef
                | gimli::DW_TAG_const_type
                | gimli::DW_TAG_volatile_type
                | gimli::DW_TAG_restrict_type
                | gimli::DW_TAG_atomic_type => match self.raw.has_attr(gimli::DW_AT_type) {
                    true => self.follow(gimli::DW_AT_type)?,
                    false => return Some(ResultType::unsigned(0)),
                },
                _ => return None,
            };
        }
        None
    }

    /// The code of a function or an inlined call, with its entry point first. gimli's own
    /// `die_ranges` drops a range whose two-byte end has wrapped round.
    pub fn spans(&self) -> Result<Vec<Span>> {
        let unit = self.unit.unit_ref(&self.units.dwarf);
        let span = |start, end| Span::new(start, end, unit.encoding().address_size == 2);
        let listed = self.raw.attr_value(gimli::DW_AT_ranges);
        let Some(list) = listed.map(|list| unit.attr_ranges_offset(list)).transpose()?.flatten()
        else {
            let pc = |name| self.raw.attr_value(name).map_or(Ok(None), |at| unit.attr_address(at));
            let Some(start) = pc(gimli::DW_AT_low_pc)? else { return Ok(Vec::new()) };
            let end = match self.raw.attr_value(gimli::DW_AT_high_pc) {
                Some(AttributeValue::Udata(bytes)) => Some(start.wrapping_add(bytes)),
                _ => pc(gimli::DW_AT_high_pc)?,
            };
            return Ok(Vec::from_iter(end.map(|end| span(start, end))));
        };
        let (mut list, mut base, mut spans) = (unit.raw_ranges(list)?, unit.low_pc, Vec::new());
        for _ in 0..MOST_RANGES {
            let Some(range) = list.next()? else { break };
            let sized = |start: u64, bytes| span(start, start.wrapping_add(bytes));
            match range {
                Raw::BaseAddress { addr } => base = addr,
                Raw::BaseAddressx { addr } => base = unit.address(addr)?,
                Raw::AddressOrOffsetPair { begin, end } | Raw::OffsetPair { begin, end } => {
                    spans.push(span(base.wrapping_add(begin), base.wrapping_add(end)));
                }
                Raw::StartEnd { begin, end } => spans.push(span(begin, end)),
                Raw::StartxEndx { begin, end } => {
                    spans.push(span(unit.address(begin)?, unit.address(end)?));
                }
                Raw::StartLength { begin, length } => spans.push(sized(begin, length)),
                Raw::StartxLength { begin, length } => {
                    spans.push(sized(unit.address(begin)?, length))
                }
            }
        }
        Ok(spans)
    }
}
