//! Critical sections, in which C code works on an array's elements.
//!
//! The elements themselves are lent by pinning the array, which holds off full collections. Libraries do wait within a
//! section, though the specification forbids it, so a small array is copied for them. The JDK's own never wait there.

use std::ops::ControlFlow;

use ijen_heap::layout::ARRAY_DATA;
use ijen_runtime::{Context, Exception, Global, Obj};

use crate::env::Env;
use crate::locals::Ref;
use crate::pointers::Out;

/// The size in bytes of the largest array that is copied.
const MAX_COPY: usize = 8 << 10;

/// The copy of an array that C code gets in all the critical sections that one thread has open on it.
pub struct ArrayCopy {
    array: Global,
    sections: usize,
    /// The elements twice: first for C code, then as they were. Words are aligned for any element type.
    words: Vec<u64>,
}

fn elements(array: Obj<'_>) -> *mut u8 {
    array.address().wrapping_add(ARRAY_DATA)
}

impl ArrayCopy {
    fn new(context: &Context, array: Obj<'_>, size: usize) -> Self {
        // Even an empty array needs an address of its own.
        let mut words = vec![0u64; size.div_ceil(8).max(1)];
        // SAFETY: both have `size` bytes.
        unsafe { words.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(elements(array), size) };
        words.extend_from_within(..);
        Self { array: Global::strong(context, array), sections: 0, words }
    }

    /// Writes only the bytes that C code has changed, since other threads may be working on other parts of the array.
    fn write_back(&mut self, array: Obj<'_>, size: usize) {
        let half = self.words.len() / 2;
        let (current, original) = self.words.split_at_mut(half);
        for (index, (&new, old)) in current.iter().zip(original).enumerate() {
            if new == *old {
                continue;
            }
            let bytes = new.to_ne_bytes().into_iter().zip(old.to_ne_bytes());
            for (offset, (new, old)) in (8 * index..size).zip(bytes) {
                if new != old {
                    // SAFETY: the offset is within the elements.
                    unsafe { elements(array).add(offset).write(new) };
                }
            }
            *old = new;
        }
    }
}

pub fn size_of_elements(context: &Context, array: Obj<'_>) -> usize {
    context.class_of(array).component().map_or(0, |component| array.len() * component.basic_type().size())
}

fn is_called_by_jdk(context: &Context) -> bool {
    context.walk(|frame| ControlFlow::Break(frame.method.class().loader().is_boot())) == Some(true)
}

pub extern "C" fn begin(env: Env, array: Ref, is_copy: Out<u8>) -> *mut u8 {
    env.run(|t| {
        let array = array.require(t)?;
        if !t.class_of(t.obj(array)).component().is_some_and(|component| component.is_primitive()) {
            return Err(t.throw(Exception::IllegalArgumentException, "a critical section needs an array of primitives"));
        }
        let size = size_of_elements(t, t.obj(array));
        if size > MAX_COPY || is_called_by_jdk(t) {
            t.pin_array(array);
            is_copy.set(0);
            return Ok(elements(t.obj(array)));
        }
        let array = t.obj(array);
        let mut copies = env.copies.borrow_mut();
        let index = copies.iter().position(|copy| copy.array.get(t) == Some(array)).unwrap_or_else(|| {
            copies.push(ArrayCopy::new(t, array, size));
            copies.len() - 1
        });
        copies[index].sections += 1;
        is_copy.set(1);
        Ok(copies[index].words.as_mut_ptr().cast())
    })
}

/// Ends a critical section. As on HotSpot it ignores the mode, since libraries count on their writes even with
/// `JNI_ABORT`, and the pointer, which some have advanced by then.
pub extern "C" fn end(env: Env, array: Ref) {
    env.enter(|t| {
        let Some(array) = array.get(t) else { return };
        let size = size_of_elements(t, array);
        let mut copies = env.copies.borrow_mut();
        if let Some(index) = copies.iter().position(|copy| copy.array.get(t) == Some(array)) {
            copies[index].write_back(array, size);
            copies[index].sections -= 1;
            if copies[index].sections == 0 {
                copies.swap_remove(index).array.release(t);
            }
        } else if size > MAX_COPY || is_called_by_jdk(t) {
            // SAFETY: the C code has given up its pointer.
            unsafe { t.unpin_array(array.raw()) };
        }
    });
}
