//! A method with its options, at no size in particular.

use std::fmt;
use std::str::FromStr;

use avrprof_firmware::catalogue::{self, Bits, Config, Knob, Method, Options, WORD_SIZES};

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
}

impl Variant {
    /// `settings` are like `rows=10`.
    pub fn new<'a>(
        method: &str,
        settings: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, VariantError> {
        let mut variant = Self::from(catalogue::find(method)?);
        for setting in settings {
            if setting == "extension=mac" {
                variant.options.mac = true;
                continue;
            }
            let parsed = setting.split_once('=').and_then(|(name, value)| {
                Some((Knob::ALL.into_iter().find(|knob| knob.name() == name)?, value.parse().ok()?))
            });
            variant.options.knobs.push(parsed.ok_or(VariantError::Syntax(setting.to_owned()))?);
        }
        variant.configure(variant.sizes().least)?;
        Ok(variant)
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

    /// The options that were given, each like `rows=10`.
    pub fn settings(&self) -> Vec<String> {
        let knobs = self.options.knobs.iter().map(|(knob, n)| format!("{}={n}", knob.name()));
        knobs.chain(self.options.mac.then(|| "extension=mac".to_owned())).collect()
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
        self.settings().iter().try_for_each(|setting| write!(f, ":{setting}"))
    }
}
