//! What it takes to copy a compiled frame, remembered by return address.

use ijen_runtime::ClassRef;

use crate::CompiledCode;

const ENTRIES: usize = 128;

/// A frame that is in a call of Java code, and so has nothing in registers.
#[derive(Clone, Copy, Default)]
pub struct FrameShape<'a> {
    /// The distance in words from its return address to its caller's.
    pub words: usize,
    /// The slots that hold references. Slot 0 follows the return address.
    pub references: &'a [u16],
    /// The [keepers](crate::Metadata::keepers) of its code.
    pub keepers: &'a [ClassRef],
}

/// One thread's cache of shapes. A continuation parks at the same few sites again and again, and the tables take a
/// chain of six loads for each.
pub struct FrameShapes {
    entries: [(usize, Option<FrameShape<'static>>); ENTRIES],
    /// [`CompiledCode::generation`] when the entries were made.
    generation: u64,
}

impl Default for FrameShapes {
    fn default() -> Self {
        Self { entries: [(0, None); ENTRIES], generation: CompiledCode::generation() }
    }
}

impl FrameShapes {
    /// The shape of the frame that a return address leads to, whose code is [pinned](CompiledCode::is_pinned) from now on;
    /// `None` if that is not compiled code.
    ///
    /// # Safety
    /// The call has not ended, and the frame outlives the result.
    #[inline(always)]
    pub unsafe fn pin<'a>(&mut self, address: usize) -> Option<FrameShape<'a>> {
        let index = (address ^ address >> ENTRIES.ilog2()) % ENTRIES;
        if self.entries[index].0 != address || self.generation != CompiledCode::generation() {
            // SAFETY: the caller's promise.
            unsafe { self.fill(index, address) };
        }
        self.entries[index].1
    }

    #[cold]
    unsafe fn fill(&mut self, index: usize, address: usize) {
        if self.generation != CompiledCode::generation() {
            *self = Self::default();
        }
        // SAFETY: the code has a frame, and the entry is not used once pinned code has been freed.
        let shape = unsafe { CompiledCode::at::<'static>(address) }.map(|(code, offset)| {
            code.pin();
            let tables = &code.metadata.tables;
            let site = code.site_at(offset).expect("compiled code waits only at its sites");
            let words = 1 + tables.frame_size as usize / size_of::<u64>();
            FrameShape { words, references: tables.references(site).1, keepers: &code.metadata.keepers }
        });
        self.entries[index] = (address, shape);
    }
}
