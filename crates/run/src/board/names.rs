//! Finds the pin or the analog input that a user names.

use avrprof_sim::Part;
use avrprof_sim::board::AnalogValue;
use avrprof_sim::part::{Analog, Pin};

use crate::Error;

pub fn pin(part: &Part, name: &str) -> Result<Pin, Error> {
    Pin::named(name).filter(|pin| part.pins() & pin.mask() != 0).ok_or_else(|| {
        let pins = Vec::from_iter(Pin::all_in(part.pins()));
        let runs = pins.chunk_by(|a, b| b.0 == a.0 + 1 && b.0 % 8 != 0).map(ends);
        Error::new(format!("the {} has no pin `{name:.40}`", part.name))
            .help(format!("its pins are {}", Vec::from_iter(runs).join(", ")))
    })
}

/// The input called `name`, if it can be given `value`.
pub fn analog(part: &Part, name: &str, value: AnalogValue) -> Result<Analog, Error> {
    let input = input(part, name)?;
    let most = (1_u32 << part.adc_bits().unwrap_or(10)) - 1;
    match value {
        AnalogValue::Code(code) if u32::from(code) > most => {
            let message = format!(
                "{input} cannot convert to {code}, as the largest code of the {} is {most}",
                part.name
            );
            Err(Error::new(message).help("give a voltage with its unit, such as 2.5V or 1100mV"))
        }
        _ => Ok(input),
    }
}

pub fn input(part: &Part, name: &str) -> Result<Analog, Error> {
    let inputs = Vec::from_iter(part.analog.iter().map(|&(input, _)| input));
    let named = |name: &str| inputs.iter().copied().find(|input| input.to_string() == name);
    // The datasheets of the newer cores call the ADC's channels AIN.
    let upper = name.to_ascii_uppercase();
    named(&upper).or_else(|| named(&upper.replace("AIN", "ADC")).filter(|_| named("AIN0").is_none())).ok_or_else(|| {
        let follows = |a: &Analog, b: &Analog| matches!((*a, *b), (Analog::Adc(a), Analog::Adc(b)) if b == a + 1);
        let help = match Vec::from_iter(inputs.chunk_by(follows).map(ends)).join(", ") {
            all if all.is_empty() => "`avrprof parts` says what is modelled on each part".to_owned(),
            all => format!("its inputs are {all}"),
        };
        Error::new(format!("no analog input `{name:.40}` is modelled on the {}", part.name)).help(help)
    })
}

fn ends(run: &[impl std::fmt::Display]) -> String {
    match run {
        [first, .., last] => format!("{first} to {last}"),
        _ => run.iter().map(ToString::to_string).collect(),
    }
}
