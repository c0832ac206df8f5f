//! Source and object files to an [`Image`], through the user's avr-gcc.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use avrprof_isa::CpuVersion;
use avrprof_parts::Part;

use crate::elf::family;
use crate::{Cause, Image, LoadError, part_of_family, start_up, temporary};

const COMPILER: &str = "avr-gcc";
const SOURCES: [&str; 8] = ["S", "s", "sx", "c", "C", "cc", "cpp", "cxx"];
const OBJECTS: [&str; 2] = ["o", "a"];
const SCRIPTS: [&str; 3] = ["ld", "lds", "x"];

/// Lets the start-up code link and run when there is no program around the function. Code that
/// lacks its `RET` runs on into this, so it starts with an illegal opcode.
const NO_MAIN: &str = "\
.type past_the_end_of_the_code, @function
past_the_end_of_the_code:
    .word 0x0001
.size past_the_end_of_the_code, 2
.weak main
.type no_main, @function
no_main:
main:
    ret
.size no_main, . - no_main
";

/// How to link a program from source files.
#[derive(Clone, Debug, Default)]
pub struct Build<'a> {
    /// More source files, object files and archives.
    pub link: &'a [PathBuf],
    /// For avr-gcc. They come after `-Os`, and so override it.
    pub flags: &'a [String],
    /// By default the part that the flags name, or that the object files suit.
    pub mcu: Option<&'a str>,
    pub ram_bytes: Option<u32>,
    pub flash_bytes: Option<u32>,
    /// The functions that will be called directly. With any, the program needs no `main`.
    pub called: &'a [String],
    /// Where the compiler runs and relative paths start, if not in the working folder.
    pub folder: Option<&'a Path>,
}

#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    #[error("{} needs {COMPILER}, which is not installed", .0.display())]
    NoCompiler(PathBuf),
    #[error("{COMPILER} could not build {} for the {part}", .file.display())]
    Failed { file: PathBuf, part: String, needs_main: bool },
    #[error("{COMPILER} could not build {}, and {} has an unknown extension", .file.display(), .unknown.display())]
    UnknownExtension { file: PathBuf, unknown: PathBuf },
    #[error("{COMPILER} could not build {}, and it does not know the {}", .file.display(), .part.name)]
    LacksPart { file: PathBuf, part: &'static Part },
    #[error("{} does not say which part it was compiled for", .0.display())]
    NoPart(PathBuf),
    #[error("cannot run {COMPILER} in a temporary folder: {0}")]
    Io(#[from] io::Error),
    #[error(transparent)]
    Load(#[from] LoadError),
}

impl BuildError {
    /// The next step, where there is an obvious one.
    pub fn help(&self) -> Option<String> {
        let help = match self {
            Self::UnknownExtension { .. } => {
                return Some(format!("`--link` takes {}", Build::known_extensions()));
            }
            Self::LacksPart { part, .. } => {
                return Some(format!(
                    "its messages are above; code that needs the part's registers from <avr/io.h> \
                     needs {}, or Microchip's device pack, given as in \
                     `--cflags '-B PACK/gcc/dev/{} -I PACK/include'`",
                    first_compiler(part),
                    part.name
                ));
            }
            Self::NoPart(_) => Some("name the part with `--mcu`"),
            Self::NoCompiler(_) => Some(
                "install it with `sudo apt install gcc-avr avr-libc`, or on macOS with \
                 `brew install osx-cross/avr/avr-gcc`",
            ),
            Self::Failed { needs_main: true, .. } => Some(
                "its messages are above; `--mcu` names the part, and `--link` adds files; a direct call, in \
                 `avrprof call` or in the gate, needs no `main`",
            ),
            Self::Failed { .. } => Some(
                "its messages are above; `--mcu` names the part, `--link` adds files, and `--cflags` flags",
            ),
            Self::Io(_) => None,
            Self::Load(error) => error.help(),
        };
        help.map(String::from)
    }
}

impl Build<'_> {
    /// Whether `path` is, by its extension, something to compile or link.
    pub fn is_needed_for(path: &Path) -> bool {
        has_extension(path, &SOURCES) || has_extension(path, &OBJECTS)
    }

    /// Names the files that can be built, for a message: "a .S, .s, ... or .a file".
    pub fn known_extensions() -> String {
        format!("a .{}, .{} file", SOURCES.join(", ."), OBJECTS.join(" or ."))
    }

    /// Builds `file` in a temporary folder. The compiler's messages go to stderr.
    pub fn load(&self, file: &Path) -> Result<Image, BuildError> {
        let files: Vec<&Path> =
            [file].into_iter().chain(self.link.iter().map(AsRef::as_ref)).collect();
        for &path in &files {
            let path = self.locate(path);
            fs::metadata(&path).map_err(|error| LoadError { path, cause: error.into() })?;
        }
        let path = self.locate(file);
        if fs::metadata(&path).is_ok_and(|metadata| metadata.is_file() && metadata.len() == 0) {
            return Err(LoadError { path, cause: Cause::Empty }.into());
        }
        let folder = temporary::track(|| tempfile::Builder::new().prefix("avrprof-").tempdir())?;
        let (elf, no_main) = (folder.path().join("out.elf"), folder.path().join("no_main.s"));
        let name = self.part_name(&files).ok_or_else(|| BuildError::NoPart(file.into()))?;
        let lacking = avrprof_parts::named(name).filter(|part| self.compiler_lacks(part));
        let mut command = self.compiler();
        // The compiler's own temporary files then go with ours, however it ends.
        command.env("TMPDIR", std::path::absolute(folder.path())?);
        command.args(self.options(&files, name, lacking)).arg("-o").arg(&elf);
        let brings_own =
            self.flags.iter().any(|flag| flag == "-nostartfiles" || flag == "-nostdlib");
        if let Some(part) = lacking.filter(|_| !brings_own) {
            let source = folder.path().join("start_up.s");
            fs::write(&source, start_up::source(part))?;
            command.arg("-nostartfiles").arg(source);
        }

        let (archives, others): (Vec<&Path>, Vec<_>) =
            files.iter().partition(|path| has_extension(path, &["a"]));
        command.args(others.into_iter().map(as_operand));
        if !self.called.is_empty() {
            fs::write(&no_main, NO_MAIN)?;
            command.arg(no_main);
        }
        command.arg("-Wl,--start-group").args(archives.into_iter().map(as_operand));
        command.args(self.flags.iter().filter(|flag| is_library(flag))).arg("-Wl,--end-group");

        // Stdout is for the result alone.
        let status = match command.stdin(Stdio::null()).stdout(io::stderr()).status() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(BuildError::NoCompiler(file.into()));
            }
            status => status?,
        };
        if let Some(linked) = fs::read(elf).ok().filter(|_| status.success()) {
            return Ok(Image::parse(file, linked)?);
        }
        // The linker takes any other file for an object file or a script, which it may well be.
        let is_unknown =
            |path: &&&Path| !Self::is_needed_for(path) && !has_extension(path, &SCRIPTS);
        let file = file.into();
        Err(match (files.iter().find(is_unknown), lacking) {
            (Some(unknown), _) => BuildError::UnknownExtension { file, unknown: unknown.into() },
            (None, Some(part)) => BuildError::LacksPart { file, part },
            (None, None) => {
                BuildError::Failed { file, part: name.into(), needs_main: self.called.is_empty() }
            }
        })
    }

    fn compiler(&self) -> Command {
        let mut command = Command::new(COMPILER);
        if let Some(folder) = self.folder {
            command.current_dir(folder);
        }
        command
    }

    /// The part or the family that the flags name.
    fn named_by_flags(&self) -> Option<&str> {
        self.flags.iter().rev().find_map(|flag| flag.strip_prefix("-mmcu="))
    }

    fn part_name(&self, files: &[&Path]) -> Option<&str> {
        let family = || files.iter().find_map(|path| family_of_object(&self.locate(path)));
        self.mcu.or(self.named_by_flags()).or_else(|| part_of_family(family()))
    }

    /// Whether the compiler would be asked for `part`, and has no start-up file for it.
    fn compiler_lacks(&self, part: &Part) -> bool {
        // The compiler answers with the bare name of a file that it does not find.
        let finds = |options: &[String], name: &str| {
            let mut command = self.compiler();
            let answer =
                command.args(options).arg(format!("-print-file-name={name}")).output().ok()?;
            answer.status.success().then(|| answer.stdout.trim_ascii() != name.as_bytes())
        };
        if self.named_by_flags().is_some_and(|named| named != part.name) {
            return false;
        }
        let flags = self.flags.iter().filter(|flag| !flag.starts_with("-mmcu=")).cloned();
        let options = Vec::from_iter(flags.chain([format!("-mmcu={}", part.name)]));
        match finds(&options, &format!("crt{}.o", part.name)) {
            Some(true) => false,
            // Before avr-gcc 5, which brought that folder, start-up files had other names.
            Some(false) => finds(&[], "device-specs") == Some(true),
            // A bad flag is not to be blamed on the part.
            None => finds(&options[options.len() - 1..], "libgcc.a").is_none(),
        }
    }

    fn locate(&self, path: &Path) -> PathBuf {
        self.folder.map_or_else(|| path.to_owned(), |folder| folder.join(path))
    }

    /// `name` is that of the part, which is `lacking` if the compiler does not have it.
    fn options(&self, files: &[&Path], name: &str, lacking: Option<&Part>) -> Vec<OsString> {
        let mut options = vec!["-Os".to_owned(), "-gdwarf-2".to_owned()];
        match lacking {
            Some(part) => options.extend(start_up::options(part)),
            None if self.named_by_flags().is_none() => {
                options.push(format!("-mmcu={}", name.to_lowercase()));
            }
            None => {}
        }
        // The start-up code would put the stack at the end of the real part's RAM.
        if let (Some(part), Some(bytes)) = (avrprof_parts::named(name), self.ram_bytes) {
            let last = u32::from(part.ram_start - 1).saturating_add(bytes);
            options.push(format!("-Wl,--defsym=__stack={last:#x}"));
        }
        let flash_bytes = self.flash_bytes.or(lacking.map(|part| part.flash_bytes));
        let ram_bytes = self.ram_bytes.or(lacking.map(|part| part.ram_bytes));
        for (region, bytes) in [("TEXT", flash_bytes), ("DATA", ram_bytes)] {
            options.extend(bytes.map(|n| format!("-Wl,--defsym=__{region}_REGION_LENGTH__={n}")));
        }
        // Nothing refers to these, so the linker would not take them from an archive.
        options.extend(self.called.iter().flat_map(|name| ["-u".to_owned(), name.to_string()]));
        let is_replaced = |flag: &str| lacking.is_some() && flag.starts_with("-mmcu=");
        options.extend(self.flags.iter().filter(|it| !is_library(it) && !is_replaced(it)).cloned());

        let mut options: Vec<_> = options.into_iter().map(OsString::from).collect();
        // `#include` looks beside the source file, and `.include` does not.
        let folders = files.iter().filter_map(|path| path.parent());
        for folder in folders.filter(|folder| !folder.as_os_str().is_empty()) {
            let mut include = OsString::from("-I");
            include.push(folder);
            options.extend(["-Xassembler".into(), include]);
        }
        options
    }
}

/// The releases that have both the part and its header.
fn first_compiler(part: &Part) -> &'static str {
    match part.core {
        CpuVersion::Avrxt => "avr-gcc 14 with avr-libc 2.2, or later",
        _ => "an avr-gcc with avr-libc 2.2 or later",
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|extension| found == *extension))
}

/// The linker reads a library only after what needs it.
fn is_library(flag: &str) -> bool {
    flag.len() > 2 && flag.starts_with("-l")
}

/// Keeps the compiler from taking a file for an option, or for a list of them.
fn as_operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}

/// The family that an object file, or the first in an archive, was compiled for.
fn family_of_object(path: &Path) -> Option<u8> {
    const FLAGS_OFFSET: usize = 36;
    let mut head = Vec::new();
    let file = has_extension(path, &OBJECTS).then(|| File::open(path).ok())??;
    file.take(1 << 20).read_to_end(&mut head).ok()?;
    let start = head.windows(4).position(|bytes| bytes == object::elf::ELFMAG)?;
    head.get(start + FLAGS_OFFSET).map(|&flags| family(flags.into()))
}
