//! Files and machine code written out here. The end-to-end tests cover what real toolchains write.

mod build;
mod elf;
mod functions;
mod fuzz;
mod hex;

use avrprof_image::{Image, LoadError};

fn parse(file: impl Into<Vec<u8>>) -> Result<Image, LoadError> {
    Image::parse("sample".as_ref(), file.into())
}

#[track_caller]
fn assert_refused(file: impl Into<Vec<u8>>, expected: &str) {
    let message = parse(file).unwrap_err().to_string();
    assert!(message.contains(expected), "`{message}` does not say `{expected}`");
}
