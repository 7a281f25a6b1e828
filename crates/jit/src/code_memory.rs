//! The allocator of executable memory.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

use ijen_os::executable::ExecutableMemory;
use ijen_regcode::frame::CompiledFn;
use parking_lot::Mutex;

/// The writable view is dropped after this many bytes, since a page that is in both views counts twice as resident.
const RELEASE_PERIOD: usize = 256 << 10;
const ALIGNMENT: usize = 64;

/// When this much code is in use, no more is compiled.
fn capacity() -> usize {
    ijen_runtime::reservation(256 << 20)
}

pub(crate) struct CodeMemory {
    views: ExecutableMemory,
    space: Mutex<Space>,
}

#[derive(Default)]
struct Space {
    top: usize,
    /// The bytes stored since the writable view was last dropped.
    written: usize,
    /// The offsets of freed blocks, keyed by length.
    free: BTreeMap<usize, Vec<usize>>,
}

/// A function in executable memory, which is freed when this is dropped.
pub(crate) struct CodeBlock {
    memory: Arc<CodeMemory>,
    start: usize,
    length: usize,
}

impl CodeMemory {
    pub fn new() -> io::Result<Arc<Self>> {
        Ok(Arc::new(Self { views: ExecutableMemory::new(capacity())?, space: Mutex::default() }))
    }

    /// Stores position-independent code; `None` if there is no room.
    pub fn store(self: &Arc<Self>, code: &[u8]) -> Option<CodeBlock> {
        let space = &mut *self.space.lock();
        let wanted = code.len().next_multiple_of(ALIGNMENT);
        let reused =
            space.free.range_mut(wanted..2 * wanted).find_map(|(&length, starts)| Some((starts.pop()?, length)));
        let (start, length) = reused.unwrap_or((space.top, wanted));
        if start + length > capacity() {
            return None;
        }
        // SAFETY: no other block has the range.
        unsafe { self.views.write(start, code) };
        space.top = space.top.max(start + length);
        space.written += length;
        if space.written >= RELEASE_PERIOD {
            space.written = 0;
            self.views.release_writable_view();
        }
        Some(CodeBlock { memory: Arc::clone(self), start, length })
    }
}

impl CodeBlock {
    pub fn address(&self) -> usize {
        self.memory.views.address() + self.start
    }

    pub fn function(&self) -> CompiledFn {
        // SAFETY: the backend stores only functions of this signature. x86-64 keeps its instruction cache coherent.
        unsafe { std::mem::transmute::<usize, CompiledFn>(self.address()) }
    }
}

impl Drop for CodeBlock {
    fn drop(&mut self) {
        self.memory.space.lock().free.entry(self.length).or_default().push(self.start);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_memory_refuses_code_until_some_is_freed() {
        let memory = CodeMemory::new().unwrap();
        let code = vec![0; capacity() / 64];
        let mut blocks: Vec<_> = std::iter::from_fn(|| memory.store(&code)).take(100).collect();
        assert_eq!(blocks.len(), 64);
        blocks.pop();
        assert!(memory.store(&code).is_some());
    }
}
