//! The function table: which function each byte of flash belongs to.

use std::ops::Deref;

use avrprof_isa::ByteAddress;

/// One range of flash: a function, or data that lies between functions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Function {
    /// Demangled, and unique in its table.
    pub name: String,
    pub start: ByteAddress,
    /// Where the next range starts.
    pub end: ByteAddress,
    /// The symbol's size, or without one the length of the range.
    pub code_bytes: u32,
    pub content: Content,
    /// The index in [`crate::Image::symbols`] that gave the name. `None` if it was made up.
    pub symbol: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    Code,
    /// Constants, the initial values of variables, or erased flash.
    Data,
}

/// Ranges in order of address that start on words and cover the flash image, each byte once.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Functions(pub(super) Vec<Function>);

impl Functions {
    /// The index of the range that holds `address`. `None` past the end of the image.
    pub fn index_at(&self, address: ByteAddress) -> Option<usize> {
        let index = self.partition_point(|function| function.end <= address);
        (index < self.len()).then_some(index)
    }

    pub fn at(&self, address: ByteAddress) -> Option<&Function> {
        self.index_at(address).map(|index| &self[index])
    }

    pub fn starting_at(&self, address: ByteAddress) -> Option<&Function> {
        self.at(address).filter(|function| function.start == address)
    }

    /// The range whose name in reports is exactly `name`.
    pub fn named(&self, name: &str) -> Option<&Function> {
        self.iter().find(|function| function.name == name)
    }

    /// `address` as `function+offset`, or bare if it is past the end of the image.
    pub fn place(&self, address: ByteAddress) -> String {
        match self.at(address) {
            Some(function) if function.start == address => function.name.clone(),
            Some(function) => format!("{}+{:#x}", function.name, address.0 - function.start.0),
            None => address.to_string(),
        }
    }
}

impl Deref for Functions {
    type Target = [Function];

    fn deref(&self) -> &[Function] {
        &self.0
    }
}
