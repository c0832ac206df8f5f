//! What the user has asked for, checked for sense.

use std::ops::Range;

use avrprof_image::{Image, Symbol};
use avrprof_isa::{Core, WordAddress, decode_with};
use avrprof_report::Call;
use avrprof_run::{Error, Target};

use crate::argument::{Argument, name, owner};
use crate::arithmetic::Numbers;
use crate::options::{DEFAULT_MAX_CYCLES, Expectation, Options};

/// The variables of avr-libc's `malloc`, which say how a function used the heap and are no result.
const HEAP_VARIABLES: [&str; 2] = ["__brkval", "__flp"];
/// As many as the constant-time check can tell apart.
const MAX_ARGUMENTS: usize = 64;

/// What is known before the start-up code has run.
pub struct Request<'a> {
    pub target: Target,
    pub function: &'a str,
    pub entry: WordAddress,
    pub reference: Option<WordAddress>,
    /// As the user gave them.
    pub typed: &'a [Argument],
    /// With what the options imply, and each `same:` pointing straight at a buffer.
    pub arguments: Vec<Argument>,
    pub options: &'a Options,
    pub numbers: Numbers,
    /// The static data that is not compared with the reference's.
    pub scratch: Vec<Range<usize>>,
}

impl<'a> Request<'a> {
    pub fn new(
        image: &Image,
        function: &'a str,
        typed: &'a [Argument],
        options: &'a Options,
    ) -> Result<Self, Error> {
        let entry = image.find(function)?;
        let reference = options.against.as_ref().map(|name| image.find(name)).transpose()?;
        options.validate()?;
        let mut arguments = resolve(typed)?;
        let numbers = Numbers::new(&mut arguments, options)?;
        options.expect.iter().try_for_each(|expected| check_expectation(expected, &arguments))?;
        let named = options.scratch.iter().map(|name| scratch_variable(image, name));
        let mut scratch = named.collect::<Result<Vec<_>, _>>()?.concat();
        scratch.extend(HEAP_VARIABLES.iter().flat_map(|name| variables(image, name)));
        let image = image.with_entries(reference.into_iter().chain([entry]));
        Ok(Self {
            target: Target::new(image, &options.machine)?,
            entry: entry.word(),
            reference: reference.map(|address| address.word()),
            function,
            typed,
            arguments,
            options,
            numbers,
            scratch,
        })
    }

    pub fn max_cycles(&self) -> u64 {
        self.options.max_cycles.map_or(DEFAULT_MAX_CYCLES, |cycles| cycles.0)
    }

    /// The part of a report that says what was to be called.
    pub fn unmade_call(&self) -> Call {
        Call {
            function: self.target.image().functions().place(self.entry.byte()),
            arguments: self.typed.iter().map(ToString::to_string).collect(),
            ..Call::default()
        }
    }

    pub fn has_secret(&self) -> bool {
        self.arguments.iter().any(Argument::is_secret)
    }

    /// The argument that holds the modulus, if each run has a new one.
    pub fn random_modulus(&self) -> Option<usize> {
        self.numbers.modulus_argument.filter(|&index| self.arguments[index].is_random())
    }

    /// The arguments that are drawn below [`Numbers::bound`].
    pub fn bounded(&self) -> impl Iterator<Item = usize> {
        self.numbers.operands.iter().copied().filter(|&at| self.arguments[at].is_random())
    }

    pub fn core(&self) -> Core {
        self.target.config().core()
    }

    /// How a message names an argument.
    pub fn name(&self, index: usize) -> String {
        name(self.typed, index)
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

/// The bytes of each variable called `name`. GCC calls a function's static variable `name.1234`.
fn variables(image: &Image, name: &str) -> Vec<Range<usize>> {
    let named = image.symbols().iter().filter(|symbol| {
        symbol.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    });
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

fn resolve(typed: &[Argument]) -> Result<Vec<Argument>, Error> {
    if typed.len() > MAX_ARGUMENTS {
        return Err(Error::new(format!("a call takes at most {MAX_ARGUMENTS} arguments")));
    }
    let resolved = |(index, argument): (usize, &Argument)| {
        let Argument::Same(mut other) = *argument else {
            let sizes: &[usize] = &[1, 2, 4, 8];
            let fits = if argument.is_pointer() {
                argument.bytes() > 0
            } else {
                sizes.contains(&argument.bytes())
            };
            let error = || Error::new(format!("{} has no valid size", name(typed, index)));
            return if fits { Ok(argument.clone()) } else { Err(error()) };
        };
        for _ in typed {
            match typed.get(other) {
                Some(&Argument::Same(next)) => other = next,
                Some(found) if found.is_pointer() => return Ok(Argument::Same(other)),
                _ => break,
            }
        }
        let message = format!("{} does not name a buffer", name(typed, index));
        Err(Error::new(message).help("arguments count from 0"))
    };
    typed.iter().enumerate().map(resolved).collect()
}

fn check_expectation(expected: &Expectation, arguments: &[Argument]) -> Result<(), Error> {
    let Expectation { argument: index, bytes } = expected;
    if !arguments.get(*index).is_some_and(Argument::is_pointer) {
        let message = format!("`--expect` names argument {index}, which is not a buffer");
        return Err(Error::new(message).help("arguments count from 0"));
    }
    if arguments[owner(arguments, *index)].bytes() != bytes.len() {
        let (given, name) = (bytes.len(), name(arguments, *index));
        let message = format!("`--expect` gives {given} bytes for {name}");
        return Err(Error::new(message).help("give every byte of the buffer"));
    }
    Ok(())
}
