//! The options that say what to load.

use std::path::PathBuf;

use avrprof_run::input::Input;
use clap::Args;

#[derive(Args, Clone)]
pub struct InputOptions {
    /// The firmware: an ELF or Intel HEX file, or a .S, .s, .c, .cpp, .o or .a file to build
    file: PathBuf,

    /// Take names and the layout of RAM from this ELF file, for a HEX or stripped file
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    symbols: Option<PathBuf>,

    /// Build this source file, object file or archive in too; may be given more than once
    #[arg(long, value_name = "FILE", help_heading = "Input")]
    link: Vec<PathBuf>,

    /// Flags for avr-gcc, after its `-Os`; may be given more than once
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true, help_heading = "Input")]
    cflags: Vec<String>,
}

impl InputOptions {
    pub fn input(&self) -> Input {
        let Self { file, symbols, link, cflags } = self.clone();
        Input { file, symbols, link, cflags, folder: None }
    }
}
