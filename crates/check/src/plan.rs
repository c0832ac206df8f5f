//! All that the runs of one call have in common.

use avrprof_run::{Error, Unobserved};
use avrprof_sim::Machine;

use crate::layout::Layout;
use crate::options::ReturnType;
use crate::request::Request;
use crate::startup::{self, Snapshot};

#[derive(Clone)]
pub struct Plan<'a> {
    request: &'a Request<'a>,
    pub layout: Layout,
    /// The machine as each run finds it.
    pub start: Snapshot,
    pub returns: Returns,
}

/// How much of the returned value is compared with the reference function's.
#[derive(Clone, Copy, Default)]
pub struct Returns {
    pub bytes: usize,
    /// Whether neither the user nor debugging information said.
    pub is_guess: bool,
}

impl Returns {
    pub fn return_type(self) -> ReturnType {
        ReturnType { bytes: self.bytes }
    }
}

impl<'a> std::ops::Deref for Plan<'a> {
    type Target = Request<'a>;

    fn deref(&self) -> &Request<'a> {
        self.request
    }
}

impl<'a> Plan<'a> {
    /// `machine` has run the start-up code.
    pub fn new(request: &'a Request<'a>, machine: &Machine) -> Result<Self, Error> {
        let offset = request.options.offset();
        let layout = Layout::new(&request.target, &request.arguments, offset, machine)?;
        let start = Snapshot::new(&machine.state, &layout);
        Ok(Self { request, layout, start, returns: Returns::default() })
    }

    /// The same with buffers and stack so many `bytes` lower, which free memory has room for.
    pub fn lowered(&self, bytes: usize) -> Self {
        Self { layout: self.layout.lowered(bytes), ..self.clone() }
    }

    /// Another machine that has run the start-up code.
    pub fn machine(&self) -> Machine {
        let mut machine = self.target.machine();
        startup::run(self, &mut machine, &Unobserved).expect("it has run once already");
        machine
    }
}
