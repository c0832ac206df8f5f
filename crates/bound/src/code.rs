//! All that is known of a program before any of it is analysed.

use std::ops::RangeInclusive;

use avrprof_image::{Function, Image};
use avrprof_isa::{ByteAddress, Core, DataAddress, Flow, Op, WordAddress};
use avrprof_sim::part::io::Model;
use avrprof_sim::{Config, Flash};

use crate::options::Answers;
use crate::pointers::{Pointers, is_start_up};

pub struct Code<'a> {
    pub image: &'a Image,
    pub flash: &'a Flash,
    pub config: &'a Config,
    pub core: Core,
    pub reset: WordAddress,
    /// The reset address, if a jump there starts the program again. A file of a few functions has one
    /// of those there instead.
    pub restart: Option<WordAddress>,
    /// A path ends at `longjmp`, since it goes on as a return of `setjmp` does.
    pub long_jump: Option<WordAddress>,
    pub answers: Answers,
    pub pointers: Pointers,
    eeprom_control: Option<usize>,
    /// The registers that start a write to flash or EEPROM on the newer cores.
    programming: Option<RangeInclusive<usize>>,
}

impl<'a> Code<'a> {
    pub fn new(image: &'a Image, flash: &'a Flash, config: &'a Config, answers: Answers) -> Self {
        let (mut eeprom_control, mut programming) = (None, None);
        for unit in &config.part.io.units {
            match &unit.model {
                Model::Eeprom(spec) => eeprom_control = Some(spec.control),
                Model::Nvm(spec) => programming = Some(spec.base..=spec.status),
                _ => {}
            }
        }
        let (core, reset, pointers) =
            (flash.core, config.reset_address, Pointers::of(image, flash));
        let has_vectors = image
            .functions()
            .at(reset.byte())
            .is_none_or(|it| it.symbol.is_none() || it.name == "__vectors");
        let restart = has_vectors.then_some(reset);
        let long_jump =
            image.symbol("longjmp").and_then(|it| it.flash_address()).map(ByteAddress::word);
        Self {
            image,
            flash,
            config,
            core,
            reset,
            restart,
            long_jump,
            answers,
            pointers,
            eeprom_control,
            programming,
        }
    }

    pub fn function(&self, address: WordAddress) -> Option<&'a Function> {
        self.image.functions().at(address.byte())
    }

    /// The start of the function that holds `address`.
    pub fn start(&self, address: WordAddress) -> ByteAddress {
        self.function(address).map_or(address.byte(), |function| function.start)
    }

    pub fn name(&self, address: WordAddress) -> &'a str {
        self.function(address).map_or("", |function| &function.name)
    }

    /// Whether `address` is in the vectors, or in code that runs on into `main` or out of `exit`.
    pub fn is_start_up(&self, address: WordAddress) -> bool {
        self.restart == Some(self.start(address).word()) || is_start_up(self.name(address))
    }

    /// Where a vector, the default handler or a stub of the linker leads. Any other address stands for itself.
    pub fn behind_stub(&self, address: WordAddress) -> WordAddress {
        let is_stub = self.start(address) == self.reset.byte()
            && (address != self.reset || self.restart.is_some())
            || self.name(address) == "__bad_interrupt"
            || self.pointers.stubs.contains(&address.byte().0);
        let jump = self.flash.instruction(address).filter(|it| is_stub && it.flow() == Flow::Jump);
        jump.and_then(|jump| jump.target(address)).map_or(address, |to| self.flash.wrap(to))
    }

    /// Whether any word of the program is a `SLEEP`.
    pub fn can_sleep(&self) -> bool {
        let words = (0..self.flash.filled().len() as u32 / 2).map(WordAddress);
        words.filter_map(|at| self.flash.instruction(at)).any(|it| it.op == Op::Sleep)
    }

    /// Whether `address` shows flash or EEPROM.
    pub fn is_mapped(&self, address: DataAddress) -> bool {
        self.is_eeprom(address)
            || self.config.mapped_flash().is_some_and(|it| it.contains(&address))
    }

    fn is_eeprom(&self, address: DataAddress) -> bool {
        self.config.part.mapped_eeprom.as_ref().is_some_and(|it| it.contains(&address.0))
    }

    pub fn waits_for_programming(&self, address: DataAddress) -> bool {
        self.is_eeprom(address)
            || self.programming.as_ref().is_some_and(|it| it.contains(&address.index()))
    }

    /// The most cycles that a store to `address` adds.
    pub fn longest_stall(&self, address: DataAddress) -> u64 {
        if self.eeprom_control == Some(address.index()) {
            avrprof_sim::LONGEST_EEPROM_STALL
        } else {
            0
        }
    }
}
