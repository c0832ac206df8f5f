//! `avrprof init`

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use avrprof_gate::{Config, Trial};
use avrprof_render::{escape, number};
use avrprof_run::input::Input;
use avrprof_run::{MachineOptions, RunOptions, Target};
use clap::Args;

use super::shared::{Error, Status, files, warn};

/// Write a first avrprof.toml for `gate`
///
/// Runs the firmware once with the options given, and proposes cases that share those options: one
/// for each handler and task, for the hottest of your own functions, and for memory.
#[derive(Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Arguments {
    #[command(flatten)]
    input: Input,

    /// Where to write the configuration
    #[arg(short, long, alias = "config", value_name = "FILE", default_value = Config::DEFAULT_NAME)]
    output: PathBuf,

    /// Replace the configuration if there is one
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    machine: MachineOptions,

    #[command(flatten)]
    run: RunOptions,
}

const EXAMPLES: &str = "\
Examples:
  avrprof init build/ecc.elf
  avrprof init build/ecc.elf -o ci/ecc.toml
  avrprof init stepper.elf --input moves.txt --stop-after 2s";

pub fn execute(arguments: Arguments) -> Result<Status, Error> {
    let Arguments { input, output, force, machine, run } = arguments;
    let target = Target::new(input.load(&machine, &[])?, &machine)?;
    let mut needed = Vec::from_iter(input.paths().chain(run.inputs()));
    run.board.vcd.iter().try_for_each(|path| files::claim("waveform", path, &mut needed))?;
    files::check_spares("configuration", &output, &needed)?;
    if output.is_file() && !force {
        let help = "name another file with `-o`, or replace this one with `--force`";
        return Err(Error::new(format!("{} already exists", output.display())).help(help));
    }
    files::check_writable(&output)?;

    let first = Trial { target: &target, input: &input, machine: &machine, run: &run }
        .first_config(|file| seen_from(&output, file).into())?;
    files::write_atomically(&output, first.text.as_bytes())?;
    if let Some(remark) = first.remark {
        warn(remark);
    }
    let next = match (first.cases, output == Path::new(Config::DEFAULT_NAME)) {
        (0, _) => "uncomment a case in it, and give its arguments",
        (_, true) => "record the baseline with `avrprof gate --update`",
        (_, false) => "record the baseline with `avrprof gate --update --config FILE`",
    };
    let (name, cases) = (output.display().to_string(), number::counted(first.cases as u64, "case"));
    _ = writeln!(std::io::stderr(), "wrote {} with {cases}; next, {next}", escape::visible(&name));
    Ok(Status::Success)
}

/// The path of `file` from the folder of `config`, with forward slashes on any system.
fn seen_from(config: &Path, file: &Path) -> String {
    let folder = |path| files::folder_of(path).canonicalize().unwrap_or_default();
    // A path that only goes down from the configuration is kept, with any links in it.
    let descends = file.components().all(|part| matches!(part, Component::Normal(_)));
    let (from, here) = (folder(config), folder("".as_ref()));
    let to = if descends && from == here {
        here.join(file)
    } else {
        folder(file).join(file.file_name().unwrap_or_default())
    };
    let shared = from.iter().zip(&to).take_while(|(from, to)| from == to).count();
    let up = from.iter().skip(shared).map(|_| "..".into());
    up.chain(to.iter().skip(shared).map(|part| part.to_string_lossy()))
        .collect::<Vec<_>>()
        .join("/")
}
