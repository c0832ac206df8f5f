//! Ctrl-C. Work that runs firmware asks for it, stops and reports. Anything else is ended.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use avrprof_image::temporary;

use super::Status;

/// Signals closer together than this are one: `timeout` sends each to the process and to its group.
const ECHO: Duration = Duration::from_millis(250);
/// Long enough for a compiler that got the signal too to end.
const GRACE: Duration = Duration::from_millis(200);
/// Work that asks, and then does not for this long, is blocked, as by a full pipe.
const PATIENCE: Duration = Duration::from_secs(1);

static PRESSED: OnceLock<Instant> = OnceLock::new();
/// The signal handler itself sets this. The thread that sets `PRESSED` may run only after a compiler
/// that got the same signal has ended, and its failure would then be taken for an error.
static SIGNALLED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);
static ASKED: AtomicBool = AtomicBool::new(false);
static HEARD: AtomicBool = AtomicBool::new(false);

pub fn listen() {
    // Without a handler Ctrl-C still ends the process, only with no report.
    _ = ctrlc::set_handler(|| match PRESSED.get() {
        Some(first) if first.elapsed() > ECHO => give_up(),
        Some(_) => {}
        None => {
            PRESSED.get_or_init(Instant::now);
            _ = thread::Builder::new().spawn(give_up_unless_heard);
        }
    });
    // This keeps the handler above, and calls it too.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGINT, Arc::clone(&SIGNALLED));
}

/// Says that work is starting which will ask, though it may have to wait a moment first.
pub fn will_ask() {
    ASKED.store(true, Relaxed);
}

/// Whether the user has pressed Ctrl-C. A caller that is told so must end its work.
pub fn interrupted() -> bool {
    let pressed = SIGNALLED.load(Relaxed) || PRESSED.get().is_some();
    if pressed { &HEARD } else { &ASKED }.store(true, Relaxed);
    pressed
}

fn give_up_unless_heard() {
    thread::sleep(if ASKED.load(Relaxed) { PATIENCE } else { GRACE });
    if !HEARD.load(Relaxed) {
        give_up();
    }
}

fn give_up() {
    temporary::remove_all_and_exit(Status::Interrupted.code());
}
