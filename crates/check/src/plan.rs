//! All that the runs of one call have in common, checked for sense.

use avrprof_image::Image;
use avrprof_isa::WordAddress;
use avrprof_report::Call;
use avrprof_run::{Error, Target, Unobserved};
use avrprof_sim::Machine;

use crate::checks::arithmetic::Numbers;
use crate::layout::Layout;
use crate::startup::Snapshot;
use crate::{Argument, CheckName, DEFAULT_MAX_CYCLES, Expectation, Options, startup};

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
}

pub struct Plan<'a> {
    request: &'a Request<'a>,
    pub layout: Layout,
    /// The machine as each run finds it.
    pub start: Snapshot,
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
        let offset = request.options.offset.into();
        let layout = Layout::new(&request.target, &request.arguments, offset, machine)?;
        Ok(Self { start: Snapshot::new(&machine.state, &layout), layout, request })
    }

    /// The same with buffers and stack so many `bytes` lower, which free memory has room for.
    pub fn lowered(&self, bytes: usize) -> Self {
        Self {
            request: self.request,
            layout: self.layout.lowered(bytes),
            start: self.start.clone(),
        }
    }

    /// Another machine that has run the start-up code.
    pub fn machine(&self) -> Machine {
        let mut machine = self.target.machine();
        startup::run(self, &mut machine, &Unobserved).expect("it has run once already");
        machine
    }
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
        check_options(options)?;
        let mut arguments = resolve(typed)?;
        let numbers = Numbers::new(&mut arguments, options)?;
        options.expect.iter().try_for_each(|expected| check_expectation(expected, &arguments))?;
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
        })
    }

    pub fn max_cycles(&self) -> u64 {
        self.options.max_cycles.unwrap_or(DEFAULT_MAX_CYCLES)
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

    /// Whether `check` applies to this call, and is not turned off.
    pub fn checks(&self, check: CheckName) -> bool {
        !self.options.skip_checks.contains(&check)
            && match check {
                CheckName::Result => self.options.compares(),
                CheckName::ConstantTime => self.has_secret(),
                CheckName::Abi | CheckName::Memory => true,
            }
    }

    /// The argument that holds the modulus, if each run has a new one.
    pub fn random_modulus(&self) -> Option<usize> {
        self.numbers.modulus_argument().filter(|&index| self.arguments[index].is_random())
    }

    /// The arguments that are drawn below [`Numbers::bound`].
    pub fn bounded(&self) -> impl Iterator<Item = usize> {
        self.numbers.operands().iter().copied().filter(|&at| self.arguments[at].is_random())
    }

    /// How a message names an argument.
    pub fn name(&self, index: usize) -> String {
        name(self.typed, index)
    }
}

pub fn name(arguments: &[Argument], index: usize) -> String {
    format!("argument {index} ({})", arguments[index].label())
}

/// The argument whose buffer the one at `index` points to, once `same:` is resolved.
pub fn owner(arguments: &[Argument], index: usize) -> usize {
    if let Argument::Same(owner) = arguments[index] { owner } else { index }
}

fn check_options(options: &Options) -> Result<(), Error> {
    let problem = if options.runs == Some(0) {
        "`--runs` must be at least 1"
    } else if options.returns.is_some() && options.against.is_none() {
        "`--returns` needs `--against`"
    } else if options.modulus.is_some() && options.check.is_none() && options.against.is_none() {
        "`--modulus` needs `--check` or `--against`"
    } else {
        return Ok(());
    };
    Err(Error::new(problem))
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
