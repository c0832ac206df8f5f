//! `avrprof man`

use std::fs;
use std::path::PathBuf;

use clap::{Args, Command};
use clap_mangen::Man;

use super::shared::{Error, Status, files};

/// Write the man pages: avrprof(1), and one for each command
#[derive(Args)]
#[command(after_long_help = EXAMPLES)]
pub struct Arguments {
    /// Write every page into this folder [default: print avrprof(1) alone]
    folder: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  avrprof man ~/.local/share/man/man1
  avrprof man | man -l -";

pub fn execute(arguments: Arguments, root: Command) -> Result<Status, Error> {
    let mut root = root.disable_help_subcommand(true);
    root.build();
    let Some(folder) = arguments.folder else {
        files::print(&page(&root).1)?;
        return Ok(Status::Success);
    };
    fs::create_dir_all(&folder)
        .map_err(|error| Error::new(format!("cannot create {}: {error}", folder.display())))?;
    for command in [&root].into_iter().chain(root.get_subcommands()) {
        let (name, text) = page(command);
        files::write_atomically(&folder.join(name), text.as_bytes())?;
    }
    Ok(Status::Success)
}

/// A page's file name and its text.
fn page(command: &Command) -> (String, String) {
    let source = concat!("avrprof ", env!("CARGO_PKG_VERSION"));
    let man = Man::new(command.clone()).source(source).manual("avrprof manual");
    let mut roff = Vec::new();
    man.render(&mut roff).expect("the page goes to memory");
    // clap_mangen puts all that follows the options under one heading, which says nothing.
    let roff = String::from_utf8_lossy(&roff)
        .replace("\nExamples:\n", "\n.SH EXAMPLES\n")
        .replace(".SH EXTRA\n.SH", ".SH")
        .replace(".SH EXTRA\n", ".SH NOTES\n.nf\n");
    (man.get_filename(), roff)
}
