//! What a user may ask of a proof, beyond the options of its call.

use std::time::Duration;

use avrprof_run::options;
use avrprof_run::units::Timeout;

options! {
    /// The options of `prove` alone.
    pub struct Options, listed by proof_options {
        /// Give a proof up after this long, with the verdict unknown [default: 60s]
        #[arg(value_name = "TIME")]
        pub timeout: Option<Timeout>,
    }
}

impl Options {
    pub(crate) fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_secs(60), |timeout| timeout.0)
    }
}
