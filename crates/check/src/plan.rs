//! All that the runs of one call have in common.

use avrprof_isa::WordAddress;
use avrprof_report::{Warning, WarningKind};
use avrprof_run::{Error, Unobserved};
use avrprof_sim::Machine;

use crate::layout::Layout;
use crate::option_values::ReturnType;
use crate::request::Request;
use crate::startup::{self, Snapshot};
use crate::warnings;

#[derive(Clone)]
pub struct Plan<'a> {
    request: &'a Request<'a>,
    pub layout: Layout,
    /// The machine as each run finds it.
    pub start: Snapshot,
    pub returns: Returns,
    pub warnings: Vec<Warning>,
    /// That of a reference function in another image.
    pub foreign_plan: Option<Box<Plan<'a>>>,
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
        ReturnType::unsigned(self.bytes)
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
        let layout = Layout::new(request, machine)?;
        let start = Snapshot::new(&machine.state, &layout);
        let foreign = request.foreign_request.as_deref().map(|foreign| {
            let mut machine = foreign.target.machine();
            startup::run(foreign, &mut machine, &Unobserved).map_err(|_| {
                Error::new("the start-up code of the reference did not reach `main`")
            })?;
            Self::new(foreign, &machine).map(Box::new)
        });
        Ok(Self {
            request,
            layout,
            start,
            returns: Returns::default(),
            warnings: warnings::of(request, machine),
            foreign_plan: foreign.transpose()?,
        })
    }

    /// The reference function, and the plan by which it is called.
    pub fn reference_call(&self) -> Option<(&Self, WordAddress)> {
        let foreign = self.foreign_plan.as_deref().map(|foreign| (foreign, foreign.entry));
        foreign.or(self.reference.map(|entry| (self, entry)))
    }

    /// A warning for each secret buffer that the function has not `read`, of which bit I stands for
    /// argument I. What a setup gets, it may well be the only one to read.
    pub fn unread_secrets(&self, read: u64) -> impl Iterator<Item = Warning> {
        let is_unread = move |&index: &usize| {
            let argument = &self.arguments[index];
            let is_watched = argument.has_buffer() && argument.is_secret() && argument.bytes() > 0;
            is_watched && !self.is_set_up(index) && read >> index & 1 == 0
        };
        self.own.clone().filter(is_unread).map(|index| {
            let name = self.name(index);
            let message = format!("{name} was never read, so nothing that uses it was checked");
            Warning::new(WarningKind::NotChecked, message)
        })
    }

    /// All that the result is compared with, in words.
    pub fn comparison(&self) -> String {
        let (options, returns) = (self.options, self.returns);
        let partly = if options.partly_reduced { ", partly reduced" } else { "" };
        let below =
            options.below.as_ref().map(|bound| format!(", below {bound}")).unwrap_or_default();
        let formula = self.numbers.formula().map(|formula| formula + partly + &below);
        let oracle = options.oracle.as_ref().map(|_| "the oracle".to_owned());
        let fixed = (!options.expect.is_empty()).then(|| "the expected bytes".to_owned());
        let return_type = self.return_type.unwrap_or(returns.return_type());
        let reference =
            options.against.as_ref().map(|name| format!("`{name}`, returning {return_type}"));
        Vec::from_iter([formula, fixed, reference, oracle].into_iter().flatten()).join(" and ")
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
