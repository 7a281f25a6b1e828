//! What a minor collection tells a cycle.

use super::Recorder;
use crate::collect::marks::MarkTable;
use crate::collect::workers::Job;
use crate::heap::Heap;
use crate::layout::{ClassId, RawRef};

/// The shaded objects become a job when there are this many.
const BATCH: usize = 1024;

/// Queues objects and classes for marking, during a pause.
pub(crate) struct Shader<'h> {
    heap: &'h Heap,
    table: MarkTable<'h>,
    shaded: Vec<RawRef>,
    recorder: Recorder<'h>,
}

impl<'h> Shader<'h> {
    pub fn new(heap: &'h Heap) -> Self {
        Self { heap, table: heap.marks.table(), shaded: Vec::new(), recorder: Recorder::new(heap) }
    }

    /// Shades the old `object` in `slot`, which is a root or part of any object.
    #[inline]
    pub fn shade(&mut self, slot: *mut u32, object: u32) {
        self.recorder.record(slot, object);
        // SAFETY: an old object is inside the heap.
        if !unsafe { self.table.is_marked(object) } {
            self.shaded.push(RawRef(object));
            if self.shaded.len() == BATCH {
                self.flush();
            }
        }
    }

    #[inline]
    pub fn shade_class(&self, class: ClassId) {
        if self.table.mark_class(class) {
            self.heap.cycle.jobs.add([Job::Class(class)]);
        }
    }

    fn flush(&mut self) {
        if !self.shaded.is_empty() {
            self.heap.cycle.jobs.add([Job::Objects(std::mem::take(&mut self.shaded))]);
        }
    }
}

impl Drop for Shader<'_> {
    fn drop(&mut self) {
        self.flush();
    }
}
