//! Temporary files and folders, which a process that must end at once still removes.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io, process};

static PATHS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Makes a file or folder with `create`, and remembers it for [`remove_all_and_exit`].
pub fn track<T: AsRef<Path>>(create: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let mut paths = PATHS.lock().unwrap_or_else(PoisonError::into_inner);
    paths.retain(|path| path.exists());
    create().inspect(|created| paths.push(created.as_ref().to_owned()))
}

pub fn remove_all_and_exit(status: u8) -> ! {
    // Held to the end, so that no other thread makes one more.
    let paths = PATHS.lock().unwrap_or_else(PoisonError::into_inner);
    for path in paths.iter() {
        _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
    }
    process::exit(status.into())
}
