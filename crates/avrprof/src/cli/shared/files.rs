//! Writes results so that no reader ever sees half of one.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Failure;

/// Writes `text` to stdout. A reader that has gone, as `head` does, is no error.
pub fn print(text: &str) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Replaces the file at `path` in one step. After a kill or on a full disk, the old one is whole.
pub fn write_atomically(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    let write = || {
        if is_stream(path) {
            return File::options().append(true).open(path)?.write_all(contents);
        }
        let target = behind_links(path);
        let mut draft = draft_beside(&target)?;
        draft.as_file_mut().write_all(contents)?;
        if let Ok(old) = fs::metadata(&target) {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&target).map(drop).map_err(|failed| failed.error)
    };
    write().map_err(|error| cannot_write(path, &error))
}

/// Fails now if `path` cannot be written, so that no long run is lost to a mistyped folder.
pub fn check_writable(path: &Path) -> Result<(), Failure> {
    if path.is_dir() {
        return Err(cannot_write(path, &io::ErrorKind::IsADirectory.into()));
    }
    if is_stream(path) {
        return Ok(());
    }
    draft_beside(&behind_links(path)).map(drop).map_err(|error| cannot_write(path, &error))
}

pub fn is_same_file(one: &Path, other: &Path) -> bool {
    matches!((one.canonicalize(), other.canonicalize()), (Ok(one), Ok(other)) if one == other)
}

/// Whether `path` is a device, a pipe or an open descriptor, which a rename would replace.
fn is_stream(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|stream| path.starts_with(stream))
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

fn behind_links(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn draft_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().filter(|folder| !folder.as_os_str().is_empty());
    // Created as any file is, since a temporary file's own permissions are private.
    let create = |draft: &Path| File::create_new(draft);
    tempfile::Builder::new().prefix(".avrprof-").make_in(folder.unwrap_or(".".as_ref()), create)
}

fn cannot_write(path: &Path, error: &io::Error) -> Failure {
    let path = path.display();
    match error.kind() {
        io::ErrorKind::NotFound => {
            Failure::new(format!("cannot write {path}: its folder does not exist"))
        }
        _ => Failure::new(format!("cannot write {path}: {error}")),
    }
}
