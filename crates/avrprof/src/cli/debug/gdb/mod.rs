//! A server for avr-gdb, on the loopback interface alone.

mod connection;
mod debuggee;
mod protocol;

use std::convert::Infallible;
use std::io::{self, Write};
use std::marker::PhantomData;
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use avrprof_render::escape;
use avrprof_report::Stop;
use avrprof_run::{Limits, Observer, Target};
use avrprof_sim::Machine;
use connection::Debugger;
use debuggee::{Debuggee, StopReason};
use gdbstub::common::Signal;
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub};

use crate::cli::shared::{Error, interrupted, warn};

const ACCEPT_INTERVAL: Duration = Duration::from_millis(10);

/// Waits for one debugger, and runs the machine as it says. If it detaches, the run goes on.
pub fn serve(
    port: u16,
    target: &Target,
    machine: &mut Machine,
    limits: &Limits,
    observer: &mut dyn Observer,
) -> Result<Stop, Error> {
    let accepted = accept(port, target.image().name()).map_err(|error| {
        Error::new(format!("cannot wait for a debugger on port {port}: {error}"))
            .help("`--gdb 0` takes any free port")
    })?;
    let Some((debugger, mut socket)) = accepted else { return Ok(Stop::Interrupted) };
    let mut debuggee = Debuggee::new(target, limits, machine, observer);
    Ok(match GdbStub::new(debugger).run_blocking::<Session>(&mut debuggee) {
        Ok(DisconnectReason::Disconnect) => debuggee.run_alone(),
        Ok(DisconnectReason::Kill) => {
            // gdbstub does not answer a kill, and GDB reports an error without an answer.
            _ = socket.write_all(b"$OK#9a");
            debuggee.end(Stop::Requested)
        }
        Ok(_) => debuggee.end(Stop::Requested),
        Err(_) if interrupted() => debuggee.end(Stop::Interrupted),
        Err(error) => {
            warn(format!("the debugger was lost: {error}"));
            debuggee.end(Stop::Requested)
        }
    })
}

/// `None` if the user presses Ctrl-C first.
fn accept(port: u16, program: &str) -> io::Result<Option<(Debugger, TcpStream)>> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    let (program, address) = (escape::visible(program), listener.local_addr()?);
    _ = writeln!(io::stderr(), "waiting for avr-gdb to debug {program}: target remote {address}");
    listener.set_nonblocking(true)?;
    while !interrupted() {
        match listener.accept() {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                thread::sleep(ACCEPT_INTERVAL)
            }
            accepted => {
                let (socket, _) = accepted?;
                socket.set_nonblocking(false)?;
                return Ok(Some((Debugger::new(socket.try_clone()?)?, socket)));
            }
        }
    }
    Ok(None)
}

struct Session<'a>(PhantomData<Debuggee<'a>>);

impl<'a> BlockingEventLoop for Session<'a> {
    type Target = Debuggee<'a>;
    type Connection = Debugger;
    type StopReason = StopReason;

    fn wait_for_stop_reason(
        debuggee: &mut Debuggee<'a>,
        debugger: &mut Debugger,
    ) -> Result<Event<StopReason>, WaitForStopReasonError<Infallible, io::Error>> {
        match debuggee.proceed(|| !matches!(debugger.peek(), Ok(None))) {
            Some(reason) => Ok(Event::TargetStopped(reason)),
            None => {
                debugger.read().map(Event::IncomingData).map_err(WaitForStopReasonError::Connection)
            }
        }
    }

    fn on_interrupt(_: &mut Debuggee<'a>) -> Result<Option<StopReason>, Infallible> {
        Ok(Some(StopReason::Signal(Signal::SIGINT)))
    }
}
