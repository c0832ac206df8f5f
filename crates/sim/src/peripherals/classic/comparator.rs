//! The analog comparator. All its state is in ACSR.

use avrprof_parts::classic::{AdcSpec, ComparatorSpec};
use avrprof_parts::io::Model;
use avrprof_parts::{Analog, Part};

use super::adc;
use crate::peripheral::{Context, NextEvent, Peripheral, Read, ResetCause, Wiring};
use crate::peripherals::voltages;
use crate::pins::COMPARATOR_OUTPUT;

const DISABLE: u8 = 1 << 7;
const BANDGAP: u8 = 1 << 6;
const OUTPUT: u8 = 1 << 5;
const FLAG: u8 = 1 << 4;
const INTERRUPT: u8 = 1 << 3;
const CAPTURES: u8 = 1 << 2;

#[derive(Clone)]
pub struct Comparator {
    part: &'static Part,
    spec: &'static ComparatorSpec,
    adc: Option<&'static AdcSpec>,
}

impl Comparator {
    pub fn new(part: &'static Part, spec: &'static ComparatorSpec) -> Self {
        let adc = part.io.units.iter().find_map(|unit| match &unit.model {
            Model::Adc(adc) => Some(&**adc),
            _ => None,
        });
        Self { part, spec, adc }
    }

    /// The positive input and the negative one.
    fn inputs(&self, data: &[u8]) -> [Analog; 2] {
        let is_multiplexed = self.spec.multiplexed.is_some_and(|bit| bit.is_set(data));
        let adc = self.adc.filter(|adc| is_multiplexed && data[adc.control] & adc::ENABLE == 0);
        [
            if data[self.spec.control] & BANDGAP != 0 { self.spec.bandgap } else { Analog::Ain(0) },
            adc.and_then(|adc| adc.input.get(data)).unwrap_or(Analog::Ain(1)),
        ]
    }

    /// Compares the inputs as they now are. Returns whether that has changed the output.
    fn compare(&self, io: &mut Context) -> bool {
        let control = io.data[self.spec.control];
        let [positive, negative] =
            self.inputs(io.data).map(|it| voltages::microvolts(self.part, it, io.elapsed(), io));
        let output = control & DISABLE == 0 && positive > negative;
        if output == (control & OUTPUT != 0) {
            return false;
        }
        // ACIS is 2 for a falling edge and 3 for a rising one. What holds from the start is no edge.
        let raises = (control & 2 == 0 || control & 1 == u8::from(output)) && io.now > 0;
        io.miss(self.spec.vector, (raises && !control & (FLAG | INTERRUPT) == 0).into());
        io.data[self.spec.control] = (control ^ OUTPUT) | if raises { FLAG } else { 0 };
        io.drive(|pins| pins.ports.set(COMPARATOR_OUTPUT, Some(output)));
        true
    }
}

impl Peripheral for Comparator {
    fn registers(&self) -> Vec<usize> {
        vec![self.spec.control]
    }

    fn settings(&self) -> Vec<usize> {
        let of_adc =
            self.adc.into_iter().flat_map(|adc| adc.input.registers().chain([adc.control]));
        of_adc.chain(self.spec.multiplexed.map(|bit| bit.0)).collect()
    }

    fn reset(&mut self, _: ResetCause, _: &mut Context) {}

    fn read(&mut self, address: usize, io: &mut Context) -> Read {
        match self.compare(io) {
            true => Read::Changed(io.data[address]),
            false => voltages::following(self.part, &self.inputs(io.data), io.data[address], io),
        }
    }

    fn write(&mut self, address: usize, value: u8, io: &mut Context) {
        self.compare(io);
        let before = io.data[address];
        io.data[address] = value & !(OUTPUT | FLAG) | before & OUTPUT | before & !value & FLAG;
    }

    fn next_event(&mut self, io: &mut Context) -> NextEvent {
        self.compare(io);
        let (control, due) =
            (io.data[self.spec.control], voltages::next_change(&self.inputs(io.data), io));
        io.show_flag(self.spec.vector, control & FLAG != 0);
        NextEvent::of_flag(self.spec.vector, control & INTERRUPT != 0, control & FLAG != 0, due)
            .also_at(due)
    }

    /// The comparator is on from reset, and its pins often carry PWM. So it follows their levels
    /// only once its output has a use.
    fn wiring(&self, data: &[u8]) -> Wiring {
        let is_used = data[self.spec.control] & (INTERRUPT | CAPTURES) != 0;
        let watched = if is_used { voltages::pins(self.part, &self.inputs(data)) } else { 0 };
        Wiring { watched, armed: watched, driven: 0 }
    }

    fn acknowledge(&mut self, _: u8, io: &mut Context) {
        io.data[self.spec.control] &= !FLAG;
    }

    fn acts_on_ones(&self, _: usize) -> u8 {
        FLAG
    }

    fn is_stateless(&self) -> bool {
        true
    }
}
