//! A method with its options, at no size in particular.

use std::fmt;
use std::str::FromStr;

use avrprof_isa::CpuVersion;
use avrprof_kernels::catalogue::{self, Bits, Config, Knob, Method, Options, WORD_SIZES};

const MAC: &str = "extension=mac";

/// Written `hybrid` or `hybrid:width=5`.
#[derive(Clone, Debug)]
pub struct Variant {
    pub method: &'static Method,
    options: Options,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VariantError {
    #[error(transparent)]
    Catalogue(#[from] catalogue::Error),
    #[error("{0:?} is no option: write it as in `hybrid:width=5` or `montgomery:extension=mac`")]
    Syntax(String),
    #[error("`{0}` is given twice for one method")]
    Repeated(&'static str),
}

impl Variant {
    /// `settings` are like `rows=10`.
    pub fn new<'a>(
        method: &str,
        settings: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, VariantError> {
        let mut variant = Self::from(catalogue::find(method)?);
        for setting in settings {
            if setting == MAC {
                variant.options.mac = true;
                continue;
            }
            let parsed = setting.split_once('=').and_then(|(name, value)| {
                Some((Knob::ALL.into_iter().find(|knob| knob.name() == name)?, value.parse().ok()?))
            });
            let (knob, value) = parsed.ok_or_else(|| VariantError::Syntax(setting.to_owned()))?;
            if variant.options.knobs.iter().any(|&(given, _)| given == knob) {
                return Err(VariantError::Repeated(knob.name()));
            }
            variant.options.knobs.push((knob, value));
        }
        variant.configure(variant.sizes().least)?;
        Ok(variant)
    }

    pub fn for_core(mut self, core: CpuVersion) -> Self {
        self.options.core = core;
        self
    }

    pub fn sizes(&self) -> catalogue::Sizes {
        match self.method.bits {
            Bits::Fixed(sizes) => sizes,
            Bits::Parameterized | Bits::Either(_) => WORD_SIZES,
        }
    }

    /// The kernel that serves operands of `bits`: the parameterized one, if the method has one.
    pub fn configure(&self, bits: u32) -> Result<Config, catalogue::Error> {
        let sizes = self.sizes();
        if !sizes.contains(bits) {
            return Err(catalogue::Error::Bits { method: self.method.name, bits, sizes });
        }
        let bits = matches!(self.method.bits, Bits::Fixed(_)).then_some(bits);
        self.method.configure(&Options { bits, ..self.options.clone() })
    }
}

impl From<&'static Method> for Variant {
    fn from(method: &'static Method) -> Self {
        Self { method, options: Options::default() }
    }
}

impl FromStr for Variant {
    type Err = VariantError;

    fn from_str(text: &str) -> Result<Self, VariantError> {
        let mut parts = text.split(':');
        Self::new(parts.next().unwrap_or_default(), parts)
    }
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.method.name)?;
        for (knob, value) in &self.options.knobs {
            write!(f, ":{}={value}", knob.name())?;
        }
        if self.options.mac { write!(f, ":{MAC}") } else { Ok(()) }
    }
}
