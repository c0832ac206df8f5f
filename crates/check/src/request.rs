//! The arguments and the expectations of a call, checked for sense.

use std::ops::Range;

use avrprof_image::Image;
use avrprof_isa::{Reg, WordAddress};
use avrprof_report::Call;
use avrprof_run::Error;

use crate::argument::{Argument, Contents, Segment, name, owner};
use crate::arithmetic::Numbers;
use crate::callee::{Callee, is_named};
use crate::option_values::ReturnType;
use crate::options::{Options, words_of_setup};

/// As many as the constant-time check can tell apart.
const MAX_ARGUMENTS: usize = 64;

/// What is known before the start-up code has run.
pub struct Request<'a> {
    callee: &'a Callee,
    /// As the user gave them: the function's, and then those of each setup.
    pub typed: Vec<Argument>,
    /// The same in their plain forms, with what the options imply, and each `same:` pointing
    /// straight at a buffer.
    pub arguments: Vec<Argument>,
    /// By argument.
    pub segments: Vec<Vec<Segment>>,
    /// The arguments that are the function's own.
    pub own: Range<usize>,
    pub setups: Vec<Setup>,
    pub options: &'a Options,
    pub numbers: Numbers,
    /// What the function returns, unless that would be a guess.
    pub return_type: Option<ReturnType>,
    pub expected: Vec<Expected>,
    /// The same request of a reference function in another image.
    pub foreign_request: Option<Box<Request<'a>>>,
}

/// An argument and the bytes that its buffer must hold, or with no argument the returned value.
pub type Expected = (Option<usize>, Vec<u8>);

/// A call that is made before the function's.
pub struct Setup {
    pub function: String,
    pub entry: WordAddress,
    pub arguments: Range<usize>,
}

impl std::ops::Deref for Request<'_> {
    type Target = Callee;

    fn deref(&self) -> &Callee {
        self.callee
    }
}

impl<'a> Request<'a> {
    pub fn new(
        callee: &'a Callee,
        given: &[Argument],
        options: &'a Options,
    ) -> Result<Self, Error> {
        let (image, mut typed) = (callee.target.image(), given.to_vec());
        let setups = options.setup.iter().map(|call| {
            read_setup(call, image, options, &mut typed).map_err(|error| error.at("`--setup`"))
        });
        let setups = setups.collect::<Result<_, _>>()?;
        let mut arguments = resolve(&typed, image)?;
        let numbers = Numbers::new(&mut arguments[..given.len()], options)?;
        let segments = typed.iter().zip(&arguments).map(|(typed, plain)| match typed.bare() {
            Argument::Joined(_) => typed.segments(),
            _ => plain.segments(),
        });
        let [own_type, reference_type] = callee.declared_types();
        let expects_value = options.expect.iter().any(|expected| expected.argument.is_none());
        let foreign = callee.foreign.as_deref().map(|foreign| Self::new(foreign, given, options));
        let mut request = Self {
            segments: segments.collect(),
            own: 0..given.len(),
            return_type: (options.returns.or(reference_type).or(own_type))
                .or(expects_value.then_some(ReturnType::INT)),
            expected: Vec::new(),
            foreign_request: foreign.transpose()?.map(Box::new),
            callee,
            typed,
            arguments,
            setups,
            options,
            numbers,
        };
        request.expected = request.read_expectations()?;
        options.save.iter().try_for_each(|saving| request.check_buffer("save", saving.argument))?;
        let returns_value = request.return_type.is_some_and(|it| it.bytes() > 0);
        if callee.oracle.is_some() && !returns_value && request.answered().next().is_none() {
            let help = "give it an `out:N`, or say what it returns with `--returns`";
            return Err(Error::new("the function has no output for the oracle to give").help(help));
        }
        Ok(request)
    }

    fn read_expectations(&self) -> Result<Vec<Expected>, Error> {
        let mut all = Vec::new();
        for expected in &self.options.expect {
            let Some(index) = expected.argument else {
                all.push((
                    None,
                    self.return_type.unwrap_or(ReturnType::INT).encode(&expected.value)?,
                ));
                continue;
            };
            self.check_buffer("expect", index)?;
            let bytes = expected.bytes(self.options.folder()).map_err(|it| it.at("`--expect`"))?;
            if self.arguments[owner(&self.arguments, index)].bytes() != bytes.len() {
                let message =
                    format!("`--expect` gives {} bytes for {}", bytes.len(), self.name(index));
                return Err(Error::new(message).help("give every byte of the buffer"));
            }
            all.push((Some(index), bytes));
        }
        Ok(all)
    }

    fn check_buffer(&self, option: &str, index: usize) -> Result<(), Error> {
        if self.own.contains(&index) && self.arguments[index].is_pointer() {
            return Ok(());
        }
        let message = format!("`--{option}` names argument {index}, which is not a buffer");
        Err(Error::new(message).help("arguments count from 0"))
    }

    /// The part of a report that says what was to be called.
    pub fn unmade_call(&self) -> Call {
        Call {
            function: self.target.image().functions().place(self.entry.byte()),
            arguments: self.typed[self.own.clone()].iter().map(ToString::to_string).collect(),
            operation: self.options.check.map(|operation| operation.to_string()),
            ..Call::default()
        }
    }

    pub fn has_secret(&self) -> bool {
        self.declares_secrets || self.arguments.iter().any(Argument::is_secret)
    }

    /// The function's own buffers that it may write.
    pub fn outputs(&self) -> impl Iterator<Item = usize> {
        self.own.clone().filter(|&index| self.arguments[index].is_writable())
    }

    /// The outputs that a reference outside the image can know, which a setup's context is not.
    pub fn answered(&self) -> impl Iterator<Item = usize> {
        self.outputs().filter(|&index| !self.is_set_up(index))
    }

    /// The argument whose buffer the one at `index` points to.
    pub fn owner(&self, index: usize) -> usize {
        owner(&self.arguments, index)
    }

    /// Whether a setup gets the buffer of the argument at `index`.
    pub fn is_set_up(&self, index: usize) -> bool {
        (self.own.end..self.arguments.len()).any(|other| owner(&self.arguments, other) == index)
    }

    /// The register that the user has named for an argument.
    pub fn register(&self, index: usize) -> Option<Reg> {
        if let Argument::Placed(register, _) = self.typed[index] { Some(register) } else { None }
    }

    /// The argument that holds the modulus, if each run has a new one.
    pub fn random_modulus(&self) -> Option<usize> {
        self.numbers.modulus_argument.filter(|&index| self.arguments[index].is_random())
    }

    /// The arguments that are drawn below [`Numbers::bound`].
    pub fn bounded(&self) -> impl Iterator<Item = usize> {
        let is_drawn = |&at: &usize| self.arguments[at].is_random() && self.segments[at].len() == 1;
        self.numbers.operands.iter().copied().filter(is_drawn)
    }

    /// How a message names an argument.
    pub fn name(&self, index: usize) -> String {
        match self.setups.iter().find(|setup| setup.arguments.contains(&index)) {
            Some(Setup { function, arguments, .. }) => {
                let name = name(&self.typed[arguments.clone()], index - arguments.start);
                format!("{name} of the setup `{function}`")
            }
            None => name(&self.typed, index),
        }
    }
}

/// Adds the arguments of `call` to `typed`.
fn read_setup(
    call: &str,
    image: &Image,
    options: &Options,
    typed: &mut Vec<Argument>,
) -> Result<Setup, Error> {
    let words = words_of_setup(call);
    let Some((function, words)) = words.split_first() else {
        return Err(Error::new("expected a function and its arguments, as in 'setkey secret:16'"));
    };
    let (entry, first) = (image.find(function)?.word(), typed.len());
    for word in words {
        typed.push(Argument::parse(word, options.folder())?);
    }
    Ok(Setup { function: function.clone(), entry, arguments: first..typed.len() })
}

fn resolve(typed: &[Argument], image: &Image) -> Result<Vec<Argument>, Error> {
    if typed.len() > MAX_ARGUMENTS {
        return Err(Error::new(format!("a call takes at most {MAX_ARGUMENTS} arguments")));
    }
    let pointer = |address: u16| Argument::Integer {
        contents: Contents::Fixed(address.to_le_bytes().into()),
        secret: false,
    };
    let resolved = |(index, argument): (usize, &Argument)| match argument.bare() {
        &Argument::Same(other) => buffer_of(typed, other).map(Argument::Same).ok_or_else(|| {
            Error::new(format!("{} does not name a buffer", name(typed, index)))
                .help("arguments count from 0")
        }),
        Argument::Null => Ok(pointer(0)),
        Argument::Address(symbol) => address(image, symbol).map(pointer),
        Argument::Joined(_) => {
            let contents =
                argument.joined_bytes().map_or(Contents::Random(argument.bytes()), Contents::Fixed);
            Ok(Argument::Buffer {
                contents,
                writable: argument.is_writable(),
                secret: argument.is_secret(),
            })
        }
        plain if plain.is_pointer() || [1, 2, 4, 8].contains(&plain.bytes()) => Ok(plain.clone()),
        _ => Err(Error::new(format!("{} has no valid size", name(typed, index)))),
    };
    typed.iter().enumerate().map(resolved).collect()
}

/// Follows `same:` from the argument at `index`, though not round a circle.
fn buffer_of(typed: &[Argument], mut index: usize) -> Option<usize> {
    for _ in typed {
        match typed.get(index)?.bare() {
            &Argument::Same(next) => index = next,
            found => return found.is_pointer().then_some(index),
        }
    }
    None
}

/// What `&name` is in C: a pointer to a function counts words, and one to a table in flash bytes.
fn address(image: &Image, name: &str) -> Result<u16, Error> {
    let symbol =
        image.symbol(name).or_else(|| image.symbols().iter().find(|it| is_named(&it.name, name)));
    if let Some(address) = symbol.and_then(|symbol| symbol.data_address()) {
        return Ok(address.0);
    }
    let Some(address) = symbol.and_then(|symbol| symbol.flash_address()) else {
        let help =
            avrprof_image::did_you_mean(name, image.symbols().iter().map(|it| it.name.as_str()));
        return Err(Error::new(format!(
            "{} has no symbol `{name:.60}` in RAM or flash",
            image.name()
        ))
        .maybe_help(help));
    };
    let is_code =
        image.functions().at(address).is_some_and(|it| it.content == avrprof_image::Content::Code);
    u16::try_from(if is_code { address.word().0 } else { address.0 })
        .map_err(|_| Error::new(format!("`{name}` lies beyond the reach of a pointer of 16 bits")))
}
