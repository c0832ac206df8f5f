//! The options that say what to run firmware on.

use avrprof_run::{Engine, MachineOptions as Options, units};
use clap::{Args, ValueEnum};

#[derive(Args)]
#[command(next_help_heading = "Machine")]
pub struct MachineOptions {
    /// atmega128, atmega328p, atmega1284p or atmega2560 [default: the file's part]
    #[arg(short, long, value_name = "NAME")]
    mcu: Option<String>,

    /// The clock, for times: 16000000 or 16MHz [default: the file's, or else 16MHz]
    #[arg(short, long, value_name = "HZ", value_parser = units::frequency)]
    frequency: Option<u64>,

    /// Give the part this much RAM, such as 60k
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    ram: Option<u32>,

    /// Give the part this much flash, such as 4M
    #[arg(long, value_name = "SIZE", value_parser = units::size)]
    flash: Option<u32>,

    /// Add instructions that no real part has
    #[arg(long, value_name = "NAME", ignore_case = true)]
    extension: Option<Extension>,

    /// Let the stack grow into static data
    #[arg(long)]
    no_stack_check: bool,

    #[command(flatten)]
    engine: EngineOption,
}

#[derive(Args)]
pub struct EngineOption {
    /// What executes the code; reports are the same with each
    #[arg(long, default_value = "auto", ignore_case = true)]
    engine: EngineName,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Extension {
    /// Multiply-accumulate: `umac` and `shacr`
    Mac,
}

#[derive(Clone, Copy, ValueEnum)]
enum EngineName {
    /// Compile what is hot
    Auto,
    /// Compile nothing
    Interpreter,
    /// Compile all that can be
    Jit,
}

impl MachineOptions {
    pub fn options(&self) -> Options {
        Options {
            mcu: self.mcu.clone(),
            frequency: self.frequency,
            ram_bytes: self.ram,
            flash_bytes: self.flash,
            mac_extension: self.extension == Some(Extension::Mac),
            no_stack_check: self.no_stack_check,
            engine: self.engine.engine(),
        }
    }
}

impl EngineOption {
    pub fn engine(&self) -> Engine {
        match self.engine {
            EngineName::Auto => Engine::Auto,
            EngineName::Interpreter => Engine::Interpreter,
            EngineName::Jit => Engine::Jit,
        }
    }
}
