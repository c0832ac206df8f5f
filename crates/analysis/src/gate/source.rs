//! Where a case's code comes from.

use std::path::PathBuf;

use avrprof_image::{Build, Image};

use super::config::Subject;
use super::{Case, Config, GateError};

/// Cases with equal sources share one image.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Source<'a> {
    Linked {
        file: &'a str,
        symbols: Option<&'a str>,
    },
    Built {
        file: &'a str,
        link: &'a [String],
        flags: Vec<String>,
        part: Part<'a>,
        called: Vec<&'a str>,
    },
}

/// The name, the RAM and the flash that the linker is told of.
type Part<'a> = (Option<&'a str>, Option<u32>, Option<u32>);

impl<'a> Source<'a> {
    pub fn of(case: &'a Case) -> Result<Self, GateError> {
        let Case { file, link, .. } = case;
        if !Build::is_needed_for(file.as_ref()) {
            if !link.is_empty() || case.cflags.is_some() {
                return Err(GateError::plain(format!(
                    "`link` and `cflags` are for source, and {file} is not"
                )));
            }
            return Ok(Self::Linked { file, symbols: case.symbols.as_deref() });
        }
        if case.symbols.is_some() {
            return Err(GateError::plain(format!("{file} brings its own symbols")));
        }
        let flags = shlex::split(case.cflags.as_deref().unwrap_or_default());
        let flags = flags.ok_or_else(|| GateError::plain("`cflags` has an unclosed quote"))?;
        let called = match case.subject() {
            Subject::Call(function) => {
                [function].into_iter().chain(case.against.as_deref()).collect()
            }
            _ => Vec::new(),
        };
        let part =
            (case.mcu.as_deref(), case.ram.map(|size| size.0), case.flash.map(|size| size.0));
        Ok(Self::Built { file, link, flags, part, called })
    }

    pub fn load(&self, config: &Config) -> Result<Image, GateError> {
        Ok(match *self {
            Self::Linked { file, symbols: None } => Image::load(&config.resolve(file))?,
            Self::Linked { file, symbols: Some(symbols) } => {
                Image::load_with_symbols(&config.resolve(file), &config.resolve(symbols))?
            }
            // The compiler runs beside the configuration, so that `-I` and `__FILE__` mean the
            // same from any working folder.
            Self::Built {
                file,
                link,
                ref flags,
                part: (mcu, ram_bytes, flash_bytes),
                ref called,
            } => {
                let link: Vec<PathBuf> = link.iter().map(|file| config.native(file)).collect();
                let folder = Some(config.folder());
                let build =
                    Build { link: &link, flags, mcu, ram_bytes, flash_bytes, called, folder };
                build.load(&config.native(file))?
            }
        })
    }
}
