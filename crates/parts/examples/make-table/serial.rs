//! Recognizes SPI and TWI.

use avrprof_parts::io::SpiSpec;
use avrprof_parts::{Bit, classic, modern};

use crate::device::{Device, Field, Instance};

/// The address of the register whose name is `stem`, perhaps with a number after it.
fn address(instance: &Instance, stem: &str) -> Option<usize> {
    let mut registers = instance.registers.iter();
    Some(registers.find(|it| it.name.trim_end_matches(char::is_numeric) == stem)?.address)
}

pub fn classic_spi(device: &Device, instance: &Instance) -> Option<SpiSpec> {
    let (control, status) = (address(instance, "SPCR")?, address(instance, "SPSR")?);
    Some(SpiSpec {
        enable: Bit(control, 6),
        is_controller: Bit(control, 4),
        rate: [Bit(control, 0), Bit(control, 1), Bit(status, 0)],
        level: vec![Bit(control, 7)],
        data: address(instance, "SPDR")?,
        vector: device.vector(&[&format!("{}_STC", instance.name), "SPISTC", "SPI"])?,
        is_buffered: None,
        status,
    })
}

pub fn modern_spi(device: &Device, instance: &Instance) -> Option<SpiSpec> {
    let bit = |name| instance.field(&[name]).map(Field::bit);
    let prescaler = instance.field(&["PRESC", "PRESCALER"])?.bits();
    Some(SpiSpec {
        enable: bit("ENABLE")?,
        is_controller: bit("MASTER")?,
        rate: [prescaler[0], prescaler[1], bit("CLK2X")?],
        level: instance.field(&["IE", "INTLVL"])?.bits(),
        status: instance.address("INTFLAGS").or(instance.address("STATUS"))?,
        data: instance.address("DATA")?,
        vector: device.vector(&[format!("{}_INT", instance.name)])?,
        // The XMEGA E's buffers have another design.
        is_buffered: match instance.field(&["BUFMODE"]) {
            None => bit("BUFEN"),
            Some(_) => return None,
        },
    })
}

pub fn classic_twi(device: &Device, instance: &Instance) -> Option<classic::TwiSpec> {
    Some(classic::TwiSpec {
        control: address(instance, "TWCR")?,
        rate: address(instance, "TWBR")?,
        vector: device.vector(&[&instance.name])?,
    })
}

pub fn modern_twi(device: &Device, instance: &Instance) -> Option<modern::TwiSpec> {
    instance.register("MCTRLA")?;
    let vector = device.vector(&[format!("{}_TWIM", instance.name)])?;
    Some(modern::TwiSpec { base: instance.base, vector })
}
