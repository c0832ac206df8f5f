//! `avrprof completions`

use clap::{Args, Command};
use clap_complete::Shell;

use super::shared::{Error, Status, files};

/// Print a script that completes avrprof's commands and options in a shell
#[derive(Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Arguments {
    /// The shell that will run the script
    #[arg(ignore_case = true)]
    shell: Shell,
}

const EXAMPLES: &str = "\
Examples:
  avrprof completions bash > ~/.local/share/bash-completion/completions/avrprof
  avrprof completions zsh > ~/.zfunc/_avrprof
  avrprof completions fish > ~/.config/fish/completions/avrprof.fish";

pub fn execute(arguments: Arguments, mut root: Command) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut root, "avrprof", &mut script);
    files::print(&String::from_utf8_lossy(&script))?;
    Ok(Status::Success)
}
