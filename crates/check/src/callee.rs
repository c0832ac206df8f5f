//! The function and what it is compared with: all that stays the same whatever the arguments are.

use std::ops::Range;
use std::path::Path;

use avrprof_image::{Build, Image, ResultType, Symbol};
use avrprof_isa::{ByteAddress, Core, WordAddress, decode_with};
use avrprof_run::input::Input;
use avrprof_run::{Error, MachineOptions, Target};

use crate::option_values::ReturnType;
use crate::options::Options;
use crate::oracle::Oracle;

/// The variables of avr-libc's `malloc`, which say how a function used the heap and are no result.
const HEAP_VARIABLES: [&str; 2] = ["__brkval", "__flp"];
/// avr-gcc returns anything larger through a pointer, which is then an argument of the call.
pub const MAX_BYTES_IN_REGISTERS: u32 = 8;

pub struct Callee {
    pub target: Target,
    pub function: String,
    pub entry: WordAddress,
    /// The reference function, if it is in the same image.
    pub reference: Option<WordAddress>,
    /// The reference function, if it is in another.
    pub foreign: Option<Box<Callee>>,
    pub oracle: Option<Oracle>,
    /// The static data that is not compared with the reference's.
    pub scratch: Vec<Range<usize>>,
    /// Whether the image holds an `AVRPROF_SECRET`.
    pub declares_secrets: bool,
    /// The functions whose secret branches are accepted.
    waived: Vec<String>,
}

impl Callee {
    pub fn new(image: &Image, function: &str, options: &Options) -> Result<Self, Error> {
        let entry = image.find(function)?;
        let local = options.reference().filter(|(file, _)| file.is_none());
        let reference = local.map(|(_, name)| image.find(name)).transpose()?;
        options.validate()?;
        let named = options.scratch.iter().map(|name| scratch_variable(image, name));
        let mut scratch = named.collect::<Result<Vec<_>, _>>()?.concat();
        scratch.extend(HEAP_VARIABLES.iter().flat_map(|name| variables(image, name)));
        let waived = options.allow_branch.iter().map(|name| waived_name(image, name));
        let mut callee = Self {
            waived: waived.collect::<Result<_, _>>()?,
            target: Target::new(
                image.with_entries(reference.into_iter().chain([entry])),
                &options.machine,
            )?,
            function: function.to_owned(),
            entry: entry.word(),
            reference: reference.map(|address| address.word()),
            foreign: None,
            oracle: None,
            scratch,
            declares_secrets: avrprof_sim::declares_secrets(image.flash()),
        };
        if let Some((Some(file), name)) = options.reference() {
            callee.foreign = Some(callee.load_foreign(file, name, options)?.into());
        }
        callee.oracle =
            options.oracle.as_deref().map(|command| Oracle::start(command, options)).transpose()?;
        Ok(callee)
    }

    /// Source is built for this function's part and with its flags. A built file names its own part.
    fn load_foreign(&self, file: &Path, name: &str, options: &Options) -> Result<Self, Error> {
        let (mut machine, is_source) = (options.machine.clone(), Build::is_needed_for(file));
        let cflags = if is_source { options.input.cflags.clone() } else { Vec::new() };
        let input = Input {
            file: file.into(),
            cflags,
            folder: options.input.folder.clone(),
            ..Input::default()
        };
        if is_source {
            machine =
                MachineOptions { mcu: Some(self.target.config().part.name.clone()), ..machine };
        }
        let options = Options { machine, setup: options.setup.clone(), ..Options::default() };
        Self::new(&input.load(&options.machine, &options.called(name, &[]))?, name, &options)
    }

    /// Why the oracle can answer no more, if it cannot.
    pub fn oracle_failure(&self) -> Option<Error> {
        self.oracle.as_ref()?.failure()
    }

    pub fn core(&self) -> Core {
        self.target.config().core()
    }

    /// What debugging information says that the function and its reference return.
    pub fn declared_types(&self) -> [Option<ReturnType>; 2] {
        let declared = |callee: &Self, entry: WordAddress| {
            let result = callee.target.image().result_type(entry.byte())?;
            let is_in_registers = result.bytes <= MAX_BYTES_IN_REGISTERS;
            Some(ReturnType(if is_in_registers { result } else { ResultType::unsigned(0) }))
        };
        let reference = match &self.foreign {
            Some(foreign) => declared(foreign, foreign.entry),
            None => self.reference.and_then(|entry| declared(self, entry)),
        };
        [declared(self, self.entry), reference]
    }

    /// Whether `--allow-branch` covers the instruction at `address`.
    pub fn is_waived(&self, address: WordAddress) -> bool {
        self.waived.iter().any(|name| lies_in(self.target.image(), address.byte(), name))
    }

    /// The instruction at `address`, as a message quotes it.
    pub fn quote(&self, address: WordAddress) -> String {
        let word = |address| self.target.image().word(address).unwrap_or(0xffff);
        match decode_with(word(address), word(address.offset(1)), self.core().features.recognized())
        {
            Some(instruction) => format!("`{instruction}`"),
            None => "an illegal opcode".to_owned(),
        }
    }
}

/// Whether `address` is in the function `name`, in a compiler's clone of it, or in an inlined copy.
fn lies_in(image: &Image, address: ByteAddress, name: &str) -> bool {
    image.functions().at(address).is_some_and(|function| is_named(&function.name, name))
        || image.line_at(address).is_some_and(|line| line.inlined.contains(&name))
}

/// GCC calls a function's static variable `name.1234`, and a clone `name.constprop.0`.
pub fn is_named(symbol: &str, name: &str) -> bool {
    symbol.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn waived_name(image: &Image, name: &str) -> Result<String, Error> {
    let mut code = (0..image.flash().len() as u32).step_by(2).map(ByteAddress);
    if code.any(|address| lies_in(image, address, name)) {
        return Ok(name.to_owned());
    }
    Ok(image.functions().at(image.find(name)?).map_or(name, |function| &function.name).to_owned())
}

/// The bytes of each variable called `name`.
fn variables(image: &Image, name: &str) -> Vec<Range<usize>> {
    let named = image.symbols().iter().filter(|symbol| is_named(&symbol.name, name));
    named.filter_map(|symbol| extent(image, symbol)).collect()
}

/// The bytes of a variable. A label in assembly has no size, and reaches to the next.
pub fn extent(image: &Image, variable: &Symbol) -> Option<Range<usize>> {
    let start = variable.data_address()?;
    if variable.size > 0 {
        return Some(start.index()..start.index() + variable.size as usize);
    }
    let later = image.symbols().iter().filter_map(Symbol::data_address).filter(|&at| at > start);
    Some(start.index()..later.chain(image.static_data_end()).min()?.index())
}

fn scratch_variable(image: &Image, name: &str) -> Result<Vec<Range<usize>>, Error> {
    let found = variables(image, name);
    if found.is_empty() {
        let message =
            format!("`--scratch` names `{name}`, and {} has no such variable", image.name());
        return Err(Error::new(message));
    }
    Ok(found)
}
