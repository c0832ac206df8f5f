//! Writes results so that no reader ever sees half of one.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use avrprof_image::temporary;
use tempfile::NamedTempFile;

use crate::{Error, ErrorKind};

/// Writes a result, in as many pieces as it likes.
pub trait Contents: FnOnce(&mut dyn Write) -> io::Result<()> {}

impl<F: FnOnce(&mut dyn Write) -> io::Result<()>> Contents for F {}

fn pour(out: impl Write, contents: impl Contents) -> io::Result<()> {
    let mut buffered = BufWriter::with_capacity(1 << 16, out);
    contents(&mut buffered)?;
    buffered.flush()
}

/// Writes to a pipe or a terminal. A reader that has gone, as `head` does, is no error.
pub fn write_to_stream(out: impl Write, contents: impl Contents) -> io::Result<()> {
    match pour(out, contents) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Replaces the file at `path` in one step. After a kill or on a full disk, the old one is whole.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<(), Error> {
    write_atomically_with(path, |out| out.write_all(contents))
}

pub fn write_atomically_with(path: &Path, contents: impl Contents) -> Result<(), Error> {
    let write = || {
        if is_stream(path) {
            return write_to_stream(File::options().append(true).open(path)?, contents);
        }
        let target = behind_links(path);
        let draft = draft_beside(&target)?;
        pour(draft.as_file(), contents)?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&target).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|error| cannot_write(path, &error))
}

/// Fails now if `path` cannot be written, so that no long run is lost to a mistyped folder.
pub fn check_writable(path: &Path) -> Result<(), Error> {
    if path.is_dir() {
        return Err(cannot_write(path, &io::ErrorKind::IsADirectory.into()));
    }
    if is_stream(path) {
        return Ok(());
    }
    draft_beside(&behind_links(path)).map(drop).map_err(|error| cannot_write(path, &error))
}

/// Fails if writing `what` to `path` would replace one of `needed`.
pub fn check_spares<P: AsRef<Path>>(
    what: &str,
    path: &Path,
    needed: impl IntoIterator<Item = P>,
) -> Result<(), Error> {
    let target = behind_links(path);
    if is_stream(path) || needed.into_iter().all(|other| behind_links(other.as_ref()) != target) {
        return Ok(());
    }
    let message = format!("{} is in use, and the {what} would replace it", path.display());
    Err(Error::new(message).help(format!("give the {what} another name")))
}

/// The same, and then adds `path` to those that are `needed`, so that nothing later replaces it.
pub fn claim(what: &str, path: &Path, needed: &mut Vec<PathBuf>) -> Result<(), Error> {
    check_spares(what, path, &*needed)?;
    needed.push(path.to_owned());
    Ok(())
}

/// Whether `path` is a device, a pipe or an open descriptor, which a rename would replace.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// One name for a file, which need not exist yet.
fn behind_links(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(".".as_ref())
}

fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    // Created as any file is, since a temporary file's own permissions are private.
    let create = |draft: &Path| File::create_new(draft);
    temporary::track(|| {
        tempfile::Builder::new().prefix(".avrprof-").make_in(folder_of(target), create)
    })
}

pub fn cannot_write(path: &Path, error: &io::Error) -> Error {
    let path = path.display();
    match error.kind() {
        io::ErrorKind::NotFound => {
            Error::new(format!("cannot write {path}: its folder does not exist"))
        }
        _ => Error::new(format!("cannot write {path}: {error}")),
    }
    .of_kind(ErrorKind::Io)
}
