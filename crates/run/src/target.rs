//! An image, and the machine that it is to run on.

use std::fmt::Display;

use avrprof_image::Image;
use avrprof_isa::{DataAddress, WordAddress};
use avrprof_report::wording::counted;
use avrprof_sim::{Config, ConfigError, Machine};

use crate::engine::{Engine, JitOptions};
use crate::mmcu::Mmcu;
use crate::units::{Frequency, Size};
use crate::{Error, ErrorKind, boot, exit, option_names, options, part, start_up};

options! {
    /// What the user may say about the machine. The file and the part decide the rest.
    #[command(next_help_heading = "Machine")]
    pub struct MachineOptions, listed by machine_options {
        /// The part, such as atmega328p; `avrprof parts` lists them [default: the file's part]
        #[arg(short, value_name = "NAME")]
        pub mcu: Option<String>,

        /// The clock, for times: 16000000 or 16MHz [default: the file's, or else 16MHz]
        #[arg(short, value_name = "HZ")]
        pub frequency: Option<Frequency>,

        /// Give the part this much RAM, such as 60k
        #[arg(value_name = "SIZE")]
        pub ram: Option<Size>,

        /// Give the part this much flash, such as 4M
        #[arg(value_name = "SIZE")]
        pub flash: Option<Size>,

        /// Add instructions that no real part has
        #[arg(value_name = "NAME")]
        pub extension: Option<Extension>,

        /// Let the stack grow into static data and the heap
        pub no_stack_check: bool,

        /// What executes the code; reports are the same with each [default: auto]
        pub engine: Option<Engine>,
    }
    besides {
        #[command(flatten)]
        #[serde(skip)]
        pub jit: JitOptions,
    }
}

option_names! {
    /// Instructions that no real part has.
    pub enum Extension {
        /// Multiply-accumulate: `umac` and `shacr`
        Mac = "mac",
    }
}

/// An image that is known to fit its machine. It makes any number of machines, on any thread.
#[derive(Clone, Debug)]
pub struct Target {
    image: Image,
    config: Config,
    engine: Engine,
    jit: JitOptions,
    /// Why the part may be the wrong one.
    pub(crate) doubt: Option<String>,
    pub(crate) exit: Option<WordAddress>,
    pub(crate) aborts: exit::Aborts,
}

impl Target {
    pub fn new(image: Image, options: &MachineOptions) -> Result<Self, Error> {
        Self::fit(image, options).map_err(|error| error.of_kind(ErrorKind::Part))
    }

    fn fit(image: Image, options: &MachineOptions) -> Result<Self, Error> {
        let mmcu = Mmcu::of(&image);
        let part = part::choose(&image, options.mcu.as_deref(), mmcu.part)?;
        let factory = Config::new(part);
        let static_end = image.static_data_end().unwrap_or(DataAddress(part.ram_start));
        let starts = image.functions().iter().map(|function| function.start.word());
        let mut config = Config {
            flash_bytes: options.flash.map_or(part.flash_bytes, |size| size.0),
            ram_bytes: options.ram.map_or(part.ram_bytes, |size| size.0),
            mac_extension: options.extension == Some(Extension::Mac),
            static_end,
            checks_stack: !options.no_stack_check,
            heap_pointer: image.symbol("__brkval").and_then(|symbol| symbol.data_address()),
            functions: starts.collect(),
            frequency: options
                .frequency
                .map(|hertz| hertz.0)
                .or(mmcu.frequency)
                .unwrap_or(factory.frequency),
            start_up_cycles: part::crystal_start_up(part, image.fuses())
                .unwrap_or(factory.start_up_cycles),
            eeprom: image.eeprom().to_vec(),
            console: mmcu.console,
            command: mmcu.command,
            ..factory
        };
        boot::configure(&mut config, &image);
        let doubt = part::doubt(&image, part, options.mcu.as_deref(), mmcu.part);
        check_fit(&image, &config).map_err(|error| match &doubt {
            Some(doubt) => error.help(doubt),
            None => error,
        })?;
        start_up::check_stack(&image, &config)?;
        Ok(Self {
            doubt,
            exit: exit::find_exit(&image),
            aborts: exit::Aborts::find(&image),
            engine: options.engine.unwrap_or(Engine::Auto),
            jit: options.jit.clone(),
            image: image.on_part(part),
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

    /// A machine just out of reset, with the image loaded.
    pub fn machine(&self) -> Machine {
        let machine = Machine::new(self.config.clone(), self.image.flash());
        let mut machine = machine.expect("the image was found to fit");
        self.engine.install(&self.jit, &mut machine);
        for &address in self.exit.iter().chain(&self.aborts.breakpoints) {
            machine.set_breakpoint(address, true);
        }
        machine
    }

    /// How the machine differs from the part as it is sold.
    pub(crate) fn notes(&self) -> Vec<String> {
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

fn check_fit(image: &Image, config: &Config) -> Result<(), Error> {
    let too_large = |cause: &dyn Display, option: &str| {
        let (file, part) = (image.name(), &config.part.name);
        Error::new(format!("{file} is too large for the {part}: {cause}"))
            .help(format!("choose another part with `--mcu`, or enlarge this one with `{option}`"))
    };
    config.validate(image.flash().len()).map_err(|error| match error {
        ConfigError::ProgramTooLarge { .. } => too_large(&error, "--flash"),
        _ => Error::new(error),
    })?;
    let ram_end = *config.ram().end();
    let mut constants = image.mapped_constants().iter().map(|constants| constants.data_start);
    if let Some(start) = constants.find(|start| config.ram().contains(start)) {
        let message = format!(
            "RAM ends at {ram_end}, and hides the constants of {} at {start}",
            image.name()
        );
        return Err(Error::new(message).help("ask for less with `--ram`, or choose another part"));
    }
    // Data that starts above the internal RAM was put in external RAM on purpose.
    match image.static_data().next().map(|data| (data.start, DataAddress(data.end.0 - 1))) {
        Some((start, end)) if start <= ram_end && end > ram_end => {
            let missing = end.0 - ram_end.0;
            let cause = format!(
                "its static data ends at {end}, and RAM at {ram_end}: {} too few",
                counted(missing.into(), "byte")
            );
            Err(too_large(&cause, "--ram"))
        }
        _ => Ok(()),
    }
}
