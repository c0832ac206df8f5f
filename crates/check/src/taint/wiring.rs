//! The ways in which a secret that is written to one I/O register comes back from another.

use avrprof_sim::Part;
use avrprof_sim::part::io::Model;
use avrprof_sim::part::modern::NvmLayout;

/// The offset of the XMEGA's NVM.DATA0.
const NVM_DATA: usize = 4;

/// Registers that show one state in several ways. A secret in any of them is taken to be in all.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    Ports,
    Eeprom,
}

pub enum Wiring {
    /// A PIN register, which shows what was written to this PORT register.
    Pin(usize),
    /// EECR, which moves a byte between EEDR and the EEPROM.
    EepromControl,
    In(Group),
}

pub fn at(part: &Part, address: usize) -> Option<Wiring> {
    part.io.units.iter().find_map(|unit| match &unit.model {
        Model::Port(port) => (port.pin == address).then_some(Wiring::Pin(port.port)),
        Model::Eeprom(eeprom) => (eeprom.control == address).then_some(Wiring::EepromControl),
        Model::Ports(spec) => {
            let has = |ports: &[(usize, u8)], bytes| {
                ports.iter().any(|it| (it.0..it.0 + bytes).contains(&address))
            };
            (has(&spec.ports, 0x20) || has(&spec.virtual_ports, 4))
                .then_some(Wiring::In(Group::Ports))
        }
        Model::Nvm(nvm) if nvm.layout == NvmLayout::Xmega => {
            let is_mapped =
                part.mapped_eeprom.as_ref().is_some_and(|it| it.contains(&(address as u16)));
            // The registers up to DATA0 give the address.
            (is_mapped || (nvm.base..=nvm.base + NVM_DATA).contains(&address))
                .then_some(Wiring::In(Group::Eeprom))
        }
        _ => None,
    })
}
