//! Executable memory. It is mapped twice, so that no address is both writable and executable.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use ijen_interpreter::tiering::CompiledFn;
use parking_lot::Mutex;

/// A page that is in both views counts twice as resident.
const RELEASE_PERIOD: usize = 256 << 10;
const ALIGNMENT: usize = 64;

/// When this much code is in use, no more is compiled.
fn capacity() -> usize {
    ijen_runtime::reservation(256 << 20)
}

pub(crate) struct CodeMemory {
    views: Views,
    space: Mutex<Space>,
}

#[derive(Default)]
struct Space {
    top: usize,
    /// The bytes stored since the writable view was last dropped.
    written: usize,
    /// The starts of freed pieces, by length.
    free: BTreeMap<usize, Vec<usize>>,
}

/// A function in executable memory, which is freed with it.
pub(crate) struct Piece {
    memory: Arc<CodeMemory>,
    start: usize,
    length: usize,
}

/// The writable and the executable view of the same pages.
struct Views {
    writable: *mut u8,
    executable: *mut u8,
}

// SAFETY: the pages are written only through a `Piece`'s own range, before anything runs it.
unsafe impl Send for Views {}
// SAFETY: as above.
unsafe impl Sync for Views {}

impl Views {
    /// Anonymous memory needs no file descriptor, and is what `perf` looks up in its map of names.
    fn new() -> io::Result<Self> {
        let mapped = |address: *mut libc::c_void| {
            if address == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(address) }
        };
        let flags = libc::MAP_SHARED | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: both mappings are new. With an old size of 0, `mremap` maps shared pages a second time.
        unsafe {
            let writable =
                mapped(libc::mmap(std::ptr::null_mut(), capacity(), libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0))?;
            let executable = mapped(libc::mremap(writable, 0, capacity(), libc::MREMAP_MAYMOVE))?;
            let views = Self { writable: writable.cast(), executable: executable.cast() };
            let is_executable = libc::mprotect(executable, capacity(), libc::PROT_READ | libc::PROT_EXEC) == 0;
            if is_executable { Ok(views) } else { Err(io::Error::last_os_error()) }
        }
    }
}

impl Drop for Views {
    fn drop(&mut self) {
        for view in [self.writable, self.executable] {
            // SAFETY: each piece keeps the views alive, so none is left.
            unsafe { libc::munmap(view.cast(), capacity()) };
        }
    }
}

impl CodeMemory {
    pub fn new() -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { views: Views::new()?, space: Mutex::default() }))
    }

    /// Stores position-independent code; `None` if there is no room.
    pub fn store(self: &Arc<Self>, code: &[u8]) -> Option<Piece> {
        let (space, wanted) = (&mut *self.space.lock(), code.len().next_multiple_of(ALIGNMENT));
        let reused =
            space.free.range_mut(wanted..2 * wanted).find_map(|(&length, starts)| Some((starts.pop()?, length)));
        let (start, length) = reused.unwrap_or((space.top, wanted));
        if start + length > capacity() {
            return None;
        }
        // SAFETY: the range is within the mapping, and no other piece has it.
        unsafe { self.views.writable.add(start).copy_from_nonoverlapping(code.as_ptr(), code.len()) };
        space.top = space.top.max(start + length);
        space.written += length;
        if space.written >= RELEASE_PERIOD {
            space.written = 0;
            // SAFETY: the pages are shared, so they keep their content; only this view of them is dropped.
            unsafe { libc::madvise(self.views.writable.cast(), capacity(), libc::MADV_DONTNEED) };
        }
        Some(Piece { memory: Arc::clone(self), start, length })
    }
}

impl Piece {
    pub fn address(&self) -> usize {
        self.memory.views.executable as usize + self.start
    }

    pub fn function(&self) -> CompiledFn {
        // SAFETY: the backend stores only functions of this signature. x86-64 keeps its instruction cache coherent.
        unsafe { std::mem::transmute::<usize, CompiledFn>(self.address()) }
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        self.memory.space.lock().free.entry(self.length).or_default().push(self.start);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_memory_refuses_code_until_some_is_freed() {
        let (memory, code) = (CodeMemory::new().unwrap(), vec![0; capacity() / 64]);
        let mut pieces: Vec<_> = std::iter::from_fn(|| memory.store(&code)).take(100).collect();
        assert_eq!(pieces.len(), 64);
        pieces.pop();
        assert!(memory.store(&code).is_some());
    }
}
