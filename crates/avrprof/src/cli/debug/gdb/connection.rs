//! The socket to the debugger, buffered, and with an ear for Ctrl-C.

use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::net::TcpStream;
use std::time::Duration;

use gdbstub::conn::{Connection, ConnectionExt};

use crate::cli::shared::interrupted;

const CTRL_C_INTERVAL: Duration = Duration::from_millis(100);

pub struct Debugger {
    reader: BufReader<TcpStream>,
    writer: BufWriter<TcpStream>,
}

impl Debugger {
    pub fn new(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(CTRL_C_INTERVAL))?;
        Ok(Self { writer: BufWriter::new(stream.try_clone()?), reader: BufReader::new(stream) })
    }

    fn next_byte(&mut self) -> io::Result<Option<u8>> {
        use ErrorKind::{Interrupted, TimedOut, UnexpectedEof, WouldBlock};
        match self.reader.fill_buf() {
            Ok([]) => Err(UnexpectedEof.into()),
            Ok([byte, ..]) => Ok(Some(*byte)),
            Err(error) if matches!(error.kind(), WouldBlock | TimedOut | Interrupted) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Connection for Debugger {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.writer.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl ConnectionExt for Debugger {
    fn read(&mut self) -> io::Result<u8> {
        self.writer.flush()?;
        while !interrupted() {
            if let Some(byte) = self.next_byte()? {
                self.reader.consume(1);
                return Ok(byte);
            }
        }
        Err(ErrorKind::Interrupted.into())
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        self.writer.flush()?;
        self.reader.get_ref().set_nonblocking(true)?;
        let byte = self.next_byte();
        self.reader.get_ref().set_nonblocking(false)?;
        byte
    }
}
