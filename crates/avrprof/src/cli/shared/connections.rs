//! What the firmware is connected to: a serial line, and a file that keeps its EEPROM.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use avrprof_run::files::{cannot_read, is_missing};
use avrprof_sim::Machine;
use clap::Args;

use super::stream::Stream;
use super::{Error, files};

#[derive(Args)]
#[command(next_help_heading = "Connections")]
pub struct Connections {
    /// What the firmware receives on its USARTs [default: standard input]
    #[arg(long = "input", value_name = "FILE")]
    pub line: Option<PathBuf>,

    /// Keep the EEPROM's bytes in this file from one run to the next
    #[arg(long, value_name = "FILE")]
    pub eeprom: Option<PathBuf>,
}

impl Connections {
    pub fn connect(&self, machine: &mut Machine) -> Result<(), Error> {
        machine.connect(Box::new(match self.line.as_deref().filter(|&path| path != "-") {
            Some(path) => Stream::of_file(path).map_err(|error| cannot_read(path, &error))?,
            None => Stream::of_stdin(),
        }));
        let Some(path) = &self.eeprom else { return Ok(()) };
        files::check_writable(path)?;
        load_eeprom(path, machine.eeprom_mut())
    }

    pub fn keep_eeprom(&self, machine: &Machine) -> Result<(), Error> {
        self.eeprom.as_ref().map_or(Ok(()), |path| files::write_atomically(path, machine.eeprom()))
    }
}

fn load_eeprom(path: &Path, eeprom: &mut [u8]) -> Result<(), Error> {
    if is_missing(path) {
        return Ok(());
    }
    let mut kept = Vec::new();
    let most = eeprom.len() as u64 + 1;
    File::open(path)
        .and_then(|file| file.take(most).read_to_end(&mut kept))
        .map_err(|error| cannot_read(path, &error))?;
    let name = path.display();
    let is_record = |byte: &u8| byte.is_ascii_hexdigit() || b":\r\n".contains(byte);
    if kept.starts_with(b":") && kept.contains(&b'\n') && kept.iter().all(is_record) {
        return Err(Error::new(format!("{name} is an Intel HEX file, not the EEPROM's raw bytes"))
            .help("convert it with `avr-objcopy -I ihex -O binary`"));
    }
    let size = eeprom.len();
    let start = eeprom.get_mut(..kept.len()).ok_or_else(|| {
        Error::new(format!("{name} is larger than this part's {size} bytes of EEPROM"))
            .help("name a new file, and it will be made")
    })?;
    start.copy_from_slice(&kept);
    Ok(())
}
