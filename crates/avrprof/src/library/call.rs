//! A direct call, put together step by step.

use avrprof_check::{Calls, Options};
use avrprof_image::Image;
use avrprof_run::{MachineOptions, Unobserved};

use super::error::Error;
use super::proof::Proof;
use super::report::Report;

/// A call that is ready to [`run`](Self::run) or to [`prove`](Self::prove). Each other method is the option of `avrprof call`
/// that has its name, with the same default.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    image: &'a Image,
    function: String,
    arguments: Vec<String>,
    options: Options,
    proving: avrprof_prove::Options,
    /// The first option that could not be read.
    error: Option<Error>,
}

impl<'a> Call<'a> {
    pub(super) fn new(
        image: &'a Image,
        machine: &MachineOptions,
        error: Option<Error>,
        function: &str,
        arguments: Vec<String>,
    ) -> Self {
        let options = Options { machine: machine.clone(), ..Options::default() };
        Self {
            image,
            function: function.to_owned(),
            arguments,
            options,
            proving: Default::default(),
            error,
        }
    }

    avrprof_check::call_options!(method, options);

    avrprof_prove::proof_options!(method, proving);

    /// Proves the call for every value of its `rand:` and `secret:` arguments, as `avrprof prove` does.
    pub fn prove(self) -> Result<Proof, Error> {
        self.error.map_or(Ok(()), Err)?;
        let calls = Calls::new(&self.arguments, self.options).map_err(Error::of)?;
        let proof =
            avrprof_prove::prove(&calls, self.image, &self.function, &self.proving, &Unobserved);
        proof.map(Proof).map_err(Error::of)
    }

    /// Makes the call.
    pub fn run(self) -> Result<Report, Error> {
        self.error.map_or(Ok(()), Err)?;
        let calls = Calls::new(&self.arguments, self.options);
        let called = calls.and_then(|calls| calls.make(self.image, &self.function, &Unobserved));
        Ok(Report::new(called.map_err(Error::of)?.report, self.image, Vec::new()))
    }
}
