//! The native half of the Python module, `avrprof._native`, over the `avrprof` library.
//!
//! In reading order:
//!
//! 1. `firmware` takes options by name and as text, and starts the work.
//! 2. `worker` does that work on another thread, while Python's own waits for Ctrl-C and answers
//!    for the oracle.
//! 3. `results` hands back what came of it.
//!
//! The package in `avrprof/` turns Python's values into that text. This crate must not know any
//! option by its name. It is internal to avrprof: its interface may change in any release.

#![cfg(feature = "extension")]

mod firmware;
mod results;
mod worker;

#[pyo3::pymodule(name = "_native")]
mod native {
    use std::collections::BTreeMap;
    use std::ffi::OsString;

    use avrprof_run::board::BoardOptions;
    use avrprof_run::input::Input;
    use avrprof_run::options::Declared;
    use avrprof_run::{MachineOptions, RunOptions};
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::firmware::Firmware;
    #[pymodule_export]
    use crate::results::{Bounds, Proof, Report};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// The name, the help, the holder and the type of each option, by what takes it.
    #[pyfunction]
    fn options() -> BTreeMap<&'static str, Vec<[&'static str; 4]>> {
        let call = avrprof_check::Options::DECLARED;
        let takers = [
            ("Firmware", [Input::DECLARED, MachineOptions::DECLARED].concat()),
            ("call", call.to_vec()),
            ("prove", [call, avrprof_prove::Options::DECLARED].concat()),
            ("run", [RunOptions::DECLARED, BoardOptions::DECLARED].concat()),
            (
                "bound",
                [avrprof_bound::Options::DECLARED, avrprof_bound::Requirements::DECLARED].concat(),
            ),
        ];
        let row = |it: Declared| [it.name, it.help.trim(), it.holder, it.value];
        takers.map(|(taker, options)| (taker, options.into_iter().map(row).collect())).into()
    }

    /// Runs the `avrprof` command, and gives its exit status.
    #[pyfunction]
    fn command_line(py: Python<'_>, words: Vec<OsString>) -> u8 {
        py.detach(|| avrprof::command_line(words))
    }
}
