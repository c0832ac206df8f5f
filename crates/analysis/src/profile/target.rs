//! An image, and the machine that it is to run on.

use avrprof_image::Image;
use avrprof_isa::{DataAddress, WordAddress};
use avrprof_sim::part::PARTS;
use avrprof_sim::{Config, ConfigError, Machine};

use super::mmcu::Mmcu;
use super::{exit, part};

/// What the user may say about the machine. `None` leaves it to the file and the part.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub mcu: Option<String>,
    pub frequency: Option<u64>,
    pub ram_bytes: Option<u32>,
    pub flash_bytes: Option<u32>,
    pub mac_extension: bool,
    pub no_stack_check: bool,
    pub engine: Engine,
}

/// What executes the instructions. Reports are the same with each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    #[default]
    Auto,
    Interpreter,
    Jit,
}

#[cfg(feature = "jit")]
impl Engine {
    fn jit_mode(self) -> Option<avrprof_jit::Mode> {
        match self {
            Self::Auto => Some(avrprof_jit::Mode::Tiered),
            Self::Interpreter => None,
            Self::Jit => Some(avrprof_jit::Mode::Eager),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("avrprof does not simulate the part `{0}`")]
    UnknownPart(String),
    #[error("avrprof does not simulate the {name}; the nearest part is the {nearest}")]
    NearPart { name: String, nearest: &'static str, advice: String },
    #[error("{subject} has {core} core, whose timing differs from that of the parts simulated")]
    OtherCore { subject: String, core: &'static str },
    #[error("{file} is too large for the {part}: {error}")]
    ProgramTooLarge { file: String, part: &'static str, error: ConfigError },
    #[error(
        "{file} is too large for the {part}: its static data ends at {end}, and RAM at {ram_end}"
    )]
    DataTooLarge { file: String, part: &'static str, end: DataAddress, ram_end: DataAddress },
    #[error(transparent)]
    Memory(ConfigError),
}

impl SetupError {
    /// The next step, where there is an obvious one.
    pub fn help(&self) -> Option<String> {
        match self {
            Self::UnknownPart(_) => {
                let names: Vec<_> = PARTS.iter().map(|part| part.name).collect();
                Some(format!("choose one with `--mcu`: {}", names.join(", ")))
            }
            Self::NearPart { advice, .. } => Some(advice.clone()),
            Self::OtherCore { .. } => {
                Some("build it for one of those, as with `avr-gcc -mmcu=atmega128`".into())
            }
            Self::ProgramTooLarge { .. } => {
                Some("choose another part with `--mcu`, or enlarge this one with `--flash`".into())
            }
            Self::DataTooLarge { .. } => {
                Some("choose another part with `--mcu`, or enlarge this one with `--ram`".into())
            }
            Self::Memory(_) => None,
        }
    }
}

/// An image that is known to fit its machine. It makes any number of machines, on any thread.
#[derive(Clone, Debug)]
pub struct Target {
    image: Image,
    config: Config,
    engine: Engine,
    /// Why the part, which nobody named, may be the wrong one.
    pub(super) doubt: Option<String>,
    pub(super) exit: Option<WordAddress>,
    pub(super) abort: Option<WordAddress>,
}

impl Target {
    pub fn new(image: Image, options: &Options) -> Result<Self, SetupError> {
        let mmcu = Mmcu::of(&image);
        let part = part::choose(&image, options.mcu.as_deref(), mmcu.part)?;
        let factory = Config::new(part);
        let static_end = image.static_data_end().unwrap_or(part.ram_start);
        let starts = image.functions().iter().map(|function| function.start.word());
        let config = Config {
            flash_bytes: options.flash_bytes.unwrap_or(part.flash_bytes),
            ram_bytes: options.ram_bytes.unwrap_or(part.ram_bytes),
            mac_extension: options.mac_extension,
            static_end: (!options.no_stack_check).then_some(static_end),
            functions: starts.collect(),
            frequency: options.frequency.or(mmcu.frequency).unwrap_or(factory.frequency),
            start_up_cycles: part::crystal_start_up(part, image.fuses())
                .unwrap_or(factory.start_up_cycles),
            eeprom: image.eeprom().to_vec(),
            console: mmcu.console,
            command: mmcu.command,
            ..factory
        };
        check_fit(&image, &config)?;
        Ok(Self {
            doubt: options.mcu.is_none().then(|| part::doubt(&image, part)).flatten(),
            exit: exit::find_exit(&image),
            abort: exit::find_abort(&image),
            engine: options.engine,
            image,
            config,
        })
    }

    pub fn image(&self) -> &Image {
        &self.image
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The clock in hertz.
    pub fn frequency(&self) -> u64 {
        self.config.frequency
    }

    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// A machine just out of reset, with the image loaded.
    pub fn machine(&self) -> Machine {
        let machine = Machine::new(self.config.clone(), self.image.flash());
        let mut machine = machine.expect("the image was found to fit");
        #[cfg(feature = "jit")]
        if let Some(mode) = self.engine.jit_mode() {
            machine.accelerate(Box::new(avrprof_jit::Jit::new(mode)));
        }
        for address in [self.exit, self.abort].into_iter().flatten() {
            machine.set_breakpoint(address, true);
        }
        machine
    }

    /// How the machine differs from the part as it is sold.
    pub(super) fn notes(&self) -> Vec<String> {
        let Config { part, ram_bytes, flash_bytes, .. } = self.config;
        let memories =
            [("RAM", ram_bytes, part.ram_bytes), ("flash", flash_bytes, part.flash_bytes)];
        let changed = memories.into_iter().filter(|(_, simulated, real)| simulated != real);
        let mut notes: Vec<_> = changed
            .map(|(memory, simulated, real)| {
                format!("{simulated} bytes of {memory}, where a real {} has {real}", part.name)
            })
            .collect();
        if self.config.mac_extension {
            notes.push("the multiply-accumulate extension, which no real part has".into());
        }
        notes
    }
}

fn check_fit(image: &Image, config: &Config) -> Result<(), SetupError> {
    let (file, part) = (image.name().to_owned(), config.part.name);
    match config.validate(image.flash().len()) {
        Err(error @ ConfigError::ProgramTooLarge { .. }) => {
            return Err(SetupError::ProgramTooLarge { file, part, error });
        }
        other => other.map_err(SetupError::Memory)?,
    }
    // Data that starts above the internal RAM was put in external RAM on purpose.
    let ram_end = *config.ram().end();
    match image.static_data().next().map(|data| (data.start, DataAddress(data.end.0 - 1))) {
        Some((start, end)) if start <= ram_end && end > ram_end => {
            Err(SetupError::DataTooLarge { file, part, end, ram_end })
        }
        _ => Ok(()),
    }
}
