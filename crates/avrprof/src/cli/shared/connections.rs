//! What the firmware is connected to: a serial line, and a file that keeps its EEPROM.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use avrprof_sim::{Line, Machine, Received};
use clap::Args;

use super::{Failure, files, warn};

/// How long a pipe may pause without the firmware noticing, so that its timing does not vary.
const PIPE_PATIENCE: Duration = Duration::from_millis(250);
/// How long idle firmware waits for input before Ctrl-C is looked for.
const IDLE_WAIT: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 4096;

#[derive(Args)]
#[command(next_help_heading = "Connections")]
pub struct Connections {
    /// What the firmware receives on its USARTs [default: standard input]
    #[arg(long = "input", value_name = "FILE")]
    line: Option<PathBuf>,

    /// Keep the EEPROM's bytes in this file from one run to the next
    #[arg(long, value_name = "FILE")]
    eeprom: Option<PathBuf>,
}

impl Connections {
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.line.iter().chain(&self.eeprom)
    }

    /// `inputs` are the other files that the command reads.
    pub fn connect<'a>(
        &self,
        machine: &mut Machine,
        inputs: impl Iterator<Item = &'a PathBuf>,
    ) -> Result<(), Failure> {
        machine.connect(Box::new(match self.line.as_deref().filter(|&path| path != "-") {
            Some(path) => Stream::of_file(path).map_err(|error| cannot_read(path, &error))?,
            None => Stream::of_stdin(),
        }));
        let Some(path) = &self.eeprom else { return Ok(()) };
        let is_input = |input: &PathBuf| files::is_same_file(input, path);
        if self.line.iter().any(is_input) || { inputs }.any(is_input) {
            return Err(Failure::new(format!("the EEPROM would replace {}", path.display())));
        }
        files::check_writable(path)?;
        load_eeprom(path, machine.eeprom_mut())
    }

    pub fn keep_eeprom(&self, machine: &Machine) -> Result<(), Failure> {
        self.eeprom.as_ref().map_or(Ok(()), |path| files::write_atomically(path, machine.eeprom()))
    }
}

fn load_eeprom(path: &Path, eeprom: &mut [u8]) -> Result<(), Failure> {
    let mut kept = Vec::new();
    let most = eeprom.len() as u64 + 1;
    match File::open(path).and_then(|file| file.take(most).read_to_end(&mut kept)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
        read => read.map_err(|error| cannot_read(path, &error))?,
    };
    let name = path.display();
    let is_record = |byte: &u8| byte.is_ascii_hexdigit() || b":\r\n".contains(byte);
    if kept.starts_with(b":") && kept.contains(&b'\n') && kept.iter().all(is_record) {
        return Err(Failure::new(format!(
            "{name} is an Intel HEX file, not the EEPROM's raw bytes"
        ))
        .help("convert it with `avr-objcopy -I ihex -O binary`"));
    }
    let size = eeprom.len();
    let start = eeprom.get_mut(..kept.len()).ok_or_else(|| {
        Failure::new(format!("{name} is larger than this part's {size} bytes of EEPROM"))
            .help("name a new file, and it will be made")
    })?;
    start.copy_from_slice(&kept);
    Ok(())
}

fn cannot_read(path: &Path, error: &io::Error) -> Failure {
    Failure::new(format!("cannot read {}: {error}", path.display()))
}

/// Input that is read on a thread of its own, and only once the firmware asks for some.
struct Stream {
    source: Option<Box<dyn Read + Send>>,
    chunks: Option<Receiver<Vec<u8>>>,
    chunk: std::vec::IntoIter<u8>,
    /// How long to wait for a byte that is due. It is not spent twice on one pause.
    patience: Duration,
    is_paused: bool,
}

impl Stream {
    fn of_file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let kind = file.metadata()?;
        if kind.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let is_terminal = file.is_terminal();
        Ok(Self::new(Box::new(file), kind.is_file(), is_terminal))
    }

    fn of_stdin() -> Self {
        let is_file = fs::metadata("/dev/stdin").is_ok_and(|kind| kind.is_file());
        Self::new(Box::new(io::stdin()), is_file, io::stdin().is_terminal())
    }

    fn new(source: Box<dyn Read + Send>, is_file: bool, is_terminal: bool) -> Self {
        let patience = match (is_file, is_terminal) {
            (true, _) => Duration::MAX,
            (_, true) => Duration::ZERO,
            _ => PIPE_PATIENCE,
        };
        let chunk = Vec::new().into_iter();
        Self { source: Some(source), chunks: None, chunk, patience, is_paused: false }
    }

    fn refill(&mut self, timeout: Duration) -> Result<(), RecvTimeoutError> {
        if let Some(source) = self.source.take() {
            self.chunks = Some(read_in_background(source));
        }
        if let Some(chunks) = self.chunks.as_ref().filter(|_| self.chunk.as_slice().is_empty()) {
            self.chunk = chunks.recv_timeout(timeout)?.into_iter();
        }
        Ok(())
    }
}

impl Line for Stream {
    fn receive(&mut self) -> Received {
        let refilled = self.refill(if self.is_paused { Duration::ZERO } else { self.patience });
        self.is_paused = refilled == Err(RecvTimeoutError::Timeout);
        if self.is_paused { Received::NothingYet } else { self.chunk.receive() }
    }

    fn wait(&mut self) {
        _ = self.refill(IDLE_WAIT);
    }
}

fn read_in_background(mut source: Box<dyn Read + Send>) -> Receiver<Vec<u8>> {
    let (sender, receiver) = mpsc::sync_channel(1);
    thread::spawn(move || {
        let mut buffer = [0; CHUNK_BYTES];
        loop {
            match source.read(&mut buffer) {
                Ok(read @ 1..) if sender.send(buffer[..read].to_vec()).is_ok() => {}
                Ok(_) => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => break warn(format!("the firmware's input ends early: {error}")),
            }
        }
    });
    receiver
}
