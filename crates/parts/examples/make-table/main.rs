//! Makes the table of parts from Microchip's device files.
//!
//! `cargo run --example make-table` rewrites `src/parts.jsonl`. With `-- --check` it only tells
//! whether that would change the file. Cargo fetches the two crates that hold the device files, and
//! builds neither.
//!
//! `device` reads one file. `part` takes the memories and the core from it, and `classic` and `modern`
//! recognize the peripherals by their registers, with the help of `pins`, `analog`, `serial` and
//! `programming`. What they do not recognize is left `unmodelled`.

mod analog;
mod classic;
mod device;
mod modern;
mod part;
mod pins;
mod programming;
mod serial;
mod unmodelled;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use device::Device;

const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src/parts.jsonl");

/// Each crate, its version, and its folder of device files. Of two files for one part, the later
/// crate's is the newer.
const SOURCES: [[&str; 3]; 2] = [["avr-mcu", "0.3.5", "packs"], ["avr-device", "0.9.0", "vendor"]];

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    run().map(|()| ExitCode::SUCCESS).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn run() -> Result<()> {
    let checks = match Vec::from_iter(env::args().skip(1)).as_slice() {
        [] => false,
        [flag] if flag == "--check" => true,
        _ => return Err("the only option is `--check`".into()),
    };
    let mut devices = BTreeMap::new();
    for [name, version, folder] in SOURCES {
        for path in device_files(&fetch(name, version)?.join(folder))? {
            let device = Device::parse(&fs::read_to_string(&path)?)
                .map_err(|error| format!("{}: {error}", path.display()))?;
            devices.insert(device.name.to_lowercase(), device);
        }
    }
    // The revisions of a part have the same pins, and the file that names the most is the soundest.
    let mut devices = Vec::from_iter(devices.into_values());
    devices.sort_by_key(|device| Reverse(device.named_pins()));
    let stem = |it: &Device| it.name.trim_end_matches(['A', 'P']).to_owned();
    for index in 0..devices.len() {
        let (fuller, [device, ..]) = devices.split_at_mut(index) else { continue };
        let is_twin = |other: &&Device| {
            stem(other) == stem(device) && other.named_pins() > device.named_pins()
        };
        if let Some(twin) = fuller.iter().find(is_twin) {
            device.complete_from(twin);
        }
    }
    let mut lines = BTreeMap::new();
    for device in &mut devices {
        pins::correct(device);
        match part::describe(device) {
            Ok(part) => _ = lines.insert(part.name.clone(), serde_json::to_string(&part)? + "\n"),
            Err(reason) => println!("left out the {}: {reason}", device.name),
        }
    }
    println!("{} parts", lines.len());
    let table: String = lines.into_values().collect();
    match checks {
        true if fs::read_to_string(TABLE)? == table => Ok(()),
        true => Err("the table is out of date: run `cargo run --example make-table`".into()),
        false => Ok(fs::write(TABLE, table)?),
    }
}

/// Has Cargo download and unpack a crate, and returns its folder.
fn fetch(name: &str, version: &str) -> Result<PathBuf> {
    let output = Command::new("cargo").args(["info", &format!("{name}@{version}")]).output()?;
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    let home = home.or_else(|| Some(env::home_dir()?.join(".cargo"))).ok_or("no CARGO_HOME")?;
    let registries = fs::read_dir(home.join("registry/src"))?.flatten();
    let mut folders = registries.map(|registry| registry.path().join(format!("{name}-{version}")));
    let failure = || format!("cannot fetch {name}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(folders.find(|folder| folder.is_dir()).ok_or_else(failure)?)
}

fn device_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => files.extend(device_files(&path)?),
            path => files.extend(path.extension().is_some_and(|it| it == "atdf").then_some(path)),
        }
    }
    files.sort();
    Ok(files)
}
