//! A file, a pipe or a terminal as the firmware's serial line.

use std::fs::{self, File};
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use avrprof_sim::{Line, Received};

use super::warn;

/// How long a pipe may pause without the firmware noticing, so that its timing does not vary.
const PIPE_PATIENCE: Duration = Duration::from_millis(250);
/// How long idle firmware waits for input before Ctrl-C is looked for.
const IDLE_WAIT: Duration = Duration::from_millis(100);
const CHUNK_BYTES: usize = 4096;

/// Input that is read on a thread of its own, and only once the firmware asks for some.
pub struct Stream {
    source: Option<Box<dyn Read + Send>>,
    chunks: Option<Receiver<Vec<u8>>>,
    chunk: std::vec::IntoIter<u8>,
    /// How long to wait for a byte that is due. It is not spent twice on one pause.
    patience: Duration,
    is_paused: bool,
}

impl Stream {
    pub fn of_file(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let kind = file.metadata()?;
        if kind.is_dir() {
            return Err(io::ErrorKind::IsADirectory.into());
        }
        let is_terminal = file.is_terminal();
        Ok(Self::new(Box::new(file), kind.is_file(), is_terminal))
    }

    pub fn of_stdin() -> Self {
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
