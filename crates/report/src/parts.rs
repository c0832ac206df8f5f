//! The list that `avrprof parts` gives.

use avrprof_isa::CpuVersion;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub struct PartList {
    pub format: u32,
    /// In order of name.
    pub parts: Vec<ListedPart>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ListedPart {
    /// As `--mcu` takes it.
    pub name: String,
    pub core: CpuVersion,
    /// These three are in bytes.
    pub flash: u32,
    pub ram: u32,
    pub eeprom: u32,
    /// Its peripherals, as Microchip names them.
    pub modelled: Vec<String>,
    pub not_modelled: Vec<String>,
}
