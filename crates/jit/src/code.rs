//! Holds host code in memory that is never writable and executable at the same time.

use memmap2::{Mmap, MmapMut};

use crate::backend::HostCode;

const CHUNK_BYTES: usize = 128 << 10;
/// This is a cache line, and at least what any host asks of a function and its constants.
const ALIGNMENT: usize = 64;

#[derive(Default)]
pub struct CodeMemory {
    chunks: Vec<Mmap>,
    /// How much of the last chunk is taken.
    used: usize,
}

impl CodeMemory {
    pub fn bytes(&self) -> usize {
        self.chunks.len() * CHUNK_BYTES
    }

    /// Copies `code` in and returns its address. `None` means that the host has refused, and then
    /// no earlier address may be used either, since its chunk may have been unmapped.
    pub fn add(&mut self, code: &HostCode) -> Option<u64> {
        let code = code.bytes();
        let has_room = self.chunks.last().is_some_and(|last| self.used + code.len() <= last.len());
        let mut chunk = if has_room {
            self.chunks.pop()?.make_mut().ok()?
        } else {
            self.used = 0;
            MmapMut::map_anon(CHUNK_BYTES.max(code.len())).ok()?
        };
        let place = self.used..self.used + code.len();
        chunk[place.clone()].copy_from_slice(code);
        self.used = place.end.next_multiple_of(ALIGNMENT);
        let chunk = chunk.make_exec().ok()?;
        let copy = &self.chunks.push_mut(chunk)[place];
        flush_instruction_cache(copy).then_some(copy.as_ptr().expose_provenance() as u64)
    }
}

cfg_select! {
    all(
        target_arch = "aarch64",
        any(target_os = "linux", target_os = "android", target_os = "macos", windows)
    ) => {
        #[expect(unsafe_code)]
        fn flush_instruction_cache(code: &[u8]) -> bool {
            let code = code.as_ptr_range();
            // SAFETY: the range is that of a live slice.
            unsafe { clear_cache::clear_cache(code.start, code.end) }
        }
    }
    _ => {
        /// x86 keeps its caches coherent. Any other host might run stale code, so it must interpret.
        fn flush_instruction_cache(_code: &[u8]) -> bool {
            cfg!(target_arch = "x86_64")
        }
    }
}
