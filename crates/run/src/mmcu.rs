//! The section `.mmcu`, in which firmware for simavr describes itself.

use avrprof_image::Image;
use avrprof_isa::DataAddress;

const PART: u8 = 1;
const FREQUENCY: u8 = 2;
const COMMAND: u8 = 10;
const CONSOLE: u8 = 11;

#[derive(Default)]
pub(crate) struct Mmcu<'a> {
    pub part: Option<&'a str>,
    pub frequency: Option<u64>,
    pub command: Option<DataAddress>,
    pub console: Option<DataAddress>,
}

impl<'a> Mmcu<'a> {
    /// Each entry is a tag, a length and a payload. Those that are damaged are passed over.
    pub fn of(image: &'a Image) -> Self {
        let mut mmcu = Self::default();
        let mut rest = image.section(".mmcu").unwrap_or_default();
        while let [tag, length, tail @ ..] = rest
            && let Some((payload, tail)) = tail.split_at_checked(usize::from(*length))
        {
            let register =
                payload.first_chunk().map(|&bytes| DataAddress(u16::from_le_bytes(bytes)));
            match *tag {
                PART => {
                    let name = payload.split(|&byte| byte == 0).next().unwrap_or_default();
                    mmcu.part = str::from_utf8(name).ok().filter(|name| !name.is_empty());
                }
                FREQUENCY => {
                    let hertz = payload.first_chunk().map(|&bytes| u32::from_le_bytes(bytes));
                    mmcu.frequency = hertz.filter(|&hertz| hertz != 0).map(u64::from);
                }
                COMMAND => mmcu.command = register,
                CONSOLE => mmcu.console = register,
                _ => {}
            }
            rest = tail;
        }
        mmcu
    }
}
