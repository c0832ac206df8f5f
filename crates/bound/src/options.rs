//! What users tell the analysis where the code does not.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use avrprof_image::Image;
use avrprof_isa::{ByteAddress, WordAddress};
use avrprof_run::units::Count;
use avrprof_run::{Error, option_value, options};

/// Each level of a recursion is analysed apart.
const DEEPEST_RECURSION: u64 = 500;

options! {
    /// The answers to what `bound` asks.
    pub struct Options, listed by bound_options {
        /// Say that the loops of FUNCTION, or the one at FILE:LINE, run at most N times each time they start
        #[arg(long = "loop", value_name = "PLACE=N", help_heading = "Answers")]
        #[serde(rename = "loop")]
        pub loops: Vec<Answer>,

        /// Say which functions the indirect calls and jumps of FUNCTION can reach
        #[arg(value_name = "FUNCTION=A,B", help_heading = "Answers")]
        pub calls: Vec<Answer>,

        /// Say that at most N calls of FUNCTION, or entries into a handler, are under way at once
        #[arg(value_name = "FUNCTION=N", help_heading = "Answers")]
        pub recursion: Vec<Answer>,

        /// Say that the arrays of variable size in FUNCTION take at most N bytes each
        #[arg(value_name = "FUNCTION=N", help_heading = "Answers")]
        pub frame: Vec<Answer>,
    }
}

options! {
    /// What must have a bound, besides the stack.
    pub struct Requirements, listed by bound_requirements {
        /// Require a bound on the cycles too
        pub cycles: bool,
    }
}

/// A place in the program, and what holds there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Answer {
    pub(crate) place: String,
    pub(crate) value: String,
}

impl FromStr for Answer {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parts = text.rsplit_once('=').filter(|(place, _)| !place.trim().is_empty());
        let (place, value) =
            parts.ok_or_else(|| Error::new("expected a place, `=` and an answer"))?;
        Ok(Self { place: place.trim().into(), value: value.trim().into() })
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.place, self.value)
    }
}

option_value!(text Answer, "pattern": "=");

impl Answer {
    fn number(&self, flag: &str, least: u64, most: u64) -> Result<u64, Error> {
        let number = self.value.parse().ok().map(|Count(number)| number);
        number.filter(|number| (least..=most).contains(number)).ok_or_else(|| {
            Error::new(format!("`--{flag} {self}` needs a number from {least} to {most}"))
        })
    }

    fn line(&self) -> Option<(&str, u32)> {
        let (file, line) = self.place.rsplit_once(':')?;
        Some((file, line.parse().ok()?))
    }
}

/// The answers, by the start of the function that they are about.
#[derive(Default)]
pub struct Answers {
    pub loops: BTreeMap<ByteAddress, u64>,
    /// By each instruction of a line that has an answer.
    pub lines: BTreeMap<WordAddress, u64>,
    pub calls: BTreeMap<ByteAddress, Vec<WordAddress>>,
    pub recursion: BTreeMap<ByteAddress, u64>,
    pub frames: BTreeMap<ByteAddress, u64>,
}

impl Answers {
    pub fn new(options: &Options, image: &Image) -> Result<Self, Error> {
        let function = |answer: &Answer| -> Result<ByteAddress, Error> {
            let address = image.find(&answer.place)?;
            Ok(image.functions().at(address).map_or(address, |function| function.start))
        };
        let mut answers = Self::default();
        for answer in &options.loops {
            let count = answer.number("loop", 0, u32::MAX.into())?;
            match answer.line() {
                Some(line) => {
                    answers.lines.extend(on_line(image, line)?.iter().map(|&at| (at, count)))
                }
                None => _ = answers.loops.insert(function(answer)?, count),
            }
        }
        for answer in &options.calls {
            if names(&answer.value).next().is_none() {
                return Err(Error::new(format!("`--calls {answer}` names no function")));
            }
            let targets = answers.calls.entry(function(answer)?).or_default();
            for name in names(&answer.value) {
                targets.push(image.find(name)?.word());
            }
        }
        for answer in &options.recursion {
            let depth = answer.number("recursion", 1, DEEPEST_RECURSION)?;
            answers.recursion.insert(function(answer)?, depth);
        }
        for answer in &options.frame {
            answers.frames.insert(function(answer)?, answer.number("frame", 0, 16_384)?);
        }
        Ok(answers)
    }
}

/// The names in a list. A comma between brackets is part of a C++ name.
fn names(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let names = list.split(move |letter| {
        depth += i32::from("(<".contains(letter)) - i32::from(")>".contains(letter));
        letter == ',' && depth <= 0
    });
    names.map(str::trim).filter(|name| !name.is_empty())
}

fn on_line(image: &Image, (file, number): (&str, u32)) -> Result<Vec<WordAddress>, Error> {
    let is_on_line = |address: &WordAddress| {
        image.line_at(address.byte()).is_some_and(|line| {
            line.number == number
                && (line.file.full.ends_with(file)
                    || Path::new(file).ends_with(&line.file.relative))
        })
    };
    let words = (0..image.flash().len() as u32 / 2).map(WordAddress);
    let found = Vec::from_iter(words.filter(is_on_line));
    if found.is_empty() {
        return Err(Error::new(format!(
            "{} has no code for line {number} of {file}",
            image.name()
        ))
        .help("build it with `-g`, and give the line that `bound` asks for"));
    }
    Ok(found)
}
