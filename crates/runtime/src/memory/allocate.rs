//! Making objects.

use std::sync::atomic::Ordering::Release;
use std::sync::atomic::fence;

use ijen_classfile::BasicType;
use ijen_heap::layout::{ARRAY_LENGTH, CLASS_SHIFT, array_size};
use ijen_heap::{ClassId, Obj, Primitive, RawRef};
use ijen_metadata::MIRROR_CLASS_ID;

use crate::{Activity, ClassRef, ClassState, Context, Exception, Handle, Notice, Thread, Thrown, Trigger};

/// The longest array, as on HotSpot.
pub const MAX_ARRAY_LENGTH: i32 = i32::MAX - 2;

/// Panics unless the class may have an ordinary instance. An instance lets its class's methods run, so the class must
/// be verified or trusted; and a mirror has a size of its own.
#[inline]
fn assert_instantiable(class: ClassRef) {
    let is_safe_to_run = class.state() != ClassState::Loaded || class.is_trusted();
    assert!(class.is_concrete() && class.id() != MIRROR_CLASS_ID && is_safe_to_run, "{class} can have no instance");
}

impl Context {
    /// Makes an object of `units` × 8 bytes in the thread's buffer, if it fits there. `length` makes it an array.
    ///
    /// # Safety
    /// The size and the length agree with the class, which is an array class or may have instances.
    #[inline(always)]
    pub unsafe fn try_allocate(&self, class: ClassId, units: u32, length: Option<u32>) -> Option<RawRef> {
        let raw = self.tlab.bump(units)?;
        // SAFETY: the buffer gave this memory to this thread.
        unsafe { self.write_header(raw, class, length) };
        Some(raw)
    }

    #[inline(always)]
    unsafe fn write_header(&self, raw: RawRef, class: ClassId, length: Option<u32>) {
        // SAFETY: the caller owns the memory, which is large enough for the header.
        unsafe {
            let address = self.heap().base().add(raw.0 as usize * 8);
            address.cast::<u32>().write(class.0 << CLASS_SHIFT);
            if let Some(length) = length {
                address.add(ARRAY_LENGTH).cast::<u32>().write(length);
            }
        }
        // No thread may see the reference before the header.
        fence(Release);
    }

    /// Gives the thread's buffer room for `units` × 8 bytes, unless that would need a collection.
    pub fn make_room(&self, units: usize) {
        self.extend_buffer(units);
        self.sample_next_object(false);
    }

    fn extend_buffer(&self, units: usize) {
        if let Some(units) = u32::try_from(units).ok().filter(|_| !self.exceeds_allocation_limit(units as u64 * 8)) {
            // SAFETY: no collection starts while the context is borrowed.
            self.change_buffer(|tlab| unsafe { self.heap().make_room(tlab, units) });
        }
    }

    /// Makes an instance of an initialized, concrete class, unless that would need a collection.
    #[inline]
    pub fn try_new_object(&self, class: ClassRef) -> Option<Obj<'_>> {
        assert_instantiable(class);
        if !class.may_have_instances() {
            return None;
        }
        // SAFETY: the size is the class's own, and the reference is new.
        unsafe { self.obj_at(self.try_allocate(class.id(), class.instance_size() / 8, None)?) }
    }

    /// Makes an array of the array class `class`, unless that would need a collection.
    #[inline]
    pub fn try_new_array(&self, class: ClassRef, length: u32) -> Option<Obj<'_>> {
        let units = u32::try_from(array_size(length, class.element_shift()?) / 8).ok()?;
        // SAFETY: the size follows from the class and the length, and the reference is new.
        unsafe { self.obj_at(self.try_allocate(class.id(), units, Some(length))?) }
    }
}

impl Thread {
    pub(crate) fn allocate(&mut self, class: ClassId, bytes: usize, length: Option<u32>) -> Result<Obj<'_>, Thrown> {
        let in_buffer = u32::try_from(bytes / 8).ok().and_then(|units| self.tlab.bump(units));
        let raw = match in_buffer {
            Some(raw) => raw,
            None => {
                let Some(raw) = self.find_memory(bytes) else {
                    for listener in self.runtime().listeners() {
                        listener.on_full_heap(self, self.class(class), bytes);
                    }
                    return Err(self.throw(Exception::OutOfMemoryError, "Java heap space"));
                };
                self.count_allocation(bytes);
                if self.runtime().take_allocation_sample_request()
                    && let Some(class) = self.class(class)
                {
                    self.report(Activity::Allocated { class, was_announced: false });
                }
                raw
            }
        };
        // SAFETY: the memory is this thread's, and nothing has collected since it was given.
        unsafe {
            self.write_header(raw, class, length);
            Ok(self.obj_at(raw).expect("an allocation is not null"))
        }
    }

    /// Gives the thread's buffer room for `units` × 8 bytes, and collects if it must. False if the object has to be
    /// allocated elsewhere, or cannot be.
    pub fn refill_buffer(&mut self, units: u32) -> bool {
        self.assist_cycle();
        self.extend_buffer(units as usize);
        if self.tlab.end.get() - self.tlab.top.get() >= units {
            self.sample_next_object(true);
            return true;
        }
        let is_elsewhere = self.heap().is_large(units) || self.exceeds_allocation_limit(u64::from(units) * 8);
        let young = if is_elsewhere { None } else { self.find_memory(units as usize * 8) };
        let Some(RawRef(start)) = young.filter(|raw| raw.0 >= self.heap().young_start()) else { return false };
        self.change_buffer(|tlab| {
            tlab.top.set(start);
            tlab.end.set(start + units);
        });
        true
    }

    /// Makes an instance of a concrete class with default field values. It runs no initializer and no constructor.
    ///
    /// # Panics
    /// If the class is abstract, is `Class`, or still has to be verified.
    pub fn allocate_object(&mut self, class: ClassRef) -> Result<Handle, Thrown> {
        assert_instantiable(class);
        self.allocate_instance(class)
    }

    pub(super) fn allocate_instance(&mut self, class: ClassRef) -> Result<Handle, Thrown> {
        self.allow_instances(class);
        let size = class.instance_size();
        let raw = self.allocate(class.id(), size as usize, None)?.raw();
        if size != class.instance_size() {
            // SAFETY: a redefinition has added fields meanwhile. The memory is this thread's, and becomes garbage.
            unsafe { self.write_header(raw, self.core().object.id(), None) };
            return self.allocate_instance(class);
        }
        Ok(self.root_new(raw))
    }

    /// Does what `new` does (JVMS §6.5): checks the class, initializes it, and allocates an instance.
    pub fn new_object(&mut self, class: ClassRef) -> Result<Handle, Thrown> {
        self.prepare_new(class)?;
        self.allocate_object(class)
    }

    /// Checks that `new` may make an instance of a class, and initializes it.
    pub fn prepare_new(&mut self, class: ClassRef) -> Result<(), Thrown> {
        if !class.is_concrete() {
            return Err(self.throw(Exception::InstantiationError, class));
        }
        if class.id() == MIRROR_CLASS_ID {
            return Err(self.throw(Exception::IllegalAccessError, class));
        }
        self.initialize(class, Trigger::New)
    }

    pub(crate) fn root_new(&self, raw: RawRef) -> Handle {
        // SAFETY: callers pass what `allocate` has just returned.
        self.root(unsafe { self.obj_at(raw) }.expect("an allocation is not null"))
    }

    /// Makes an array of the array class `class`.
    pub fn new_array(&mut self, class: ClassRef, length: i32) -> Result<Handle, Thrown> {
        let shift = class.element_shift().expect("an array class");
        let Ok(count) = u32::try_from(length) else {
            return Err(self.throw(Exception::NegativeArraySizeException, length));
        };
        if length > MAX_ARRAY_LENGTH {
            return Err(self.throw(Exception::OutOfMemoryError, "Requested array size exceeds VM limit"));
        }
        let raw = self.allocate(class.id(), array_size(count, shift), Some(count))?.raw();
        Ok(self.root_new(raw))
    }

    /// Makes an array with these elements, whose Rust type has the size of `kind`.
    pub fn new_primitive_array<T: Primitive>(&mut self, kind: BasicType, elements: &[T]) -> Result<Handle, Thrown> {
        let class = self.core().array_of(kind);
        assert_eq!(class.element_shift().map(|shift| 1 << shift), Some(size_of::<T>()));
        let array = self.new_array(class, i32::try_from(elements.len()).unwrap_or(i32::MAX))?;
        self.obj(array).write_elements(0, elements);
        Ok(array)
    }

    /// Makes an array of `component` whose elements `element` gives in turn, each in a scope of its own.
    pub fn new_object_array<T>(
        &mut self,
        component: ClassRef,
        items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut element: impl FnMut(&mut Self, T) -> Result<Option<Handle>, Thrown>,
    ) -> Result<Handle, Thrown> {
        let items = items.into_iter();
        let class = self.array_class(component)?;
        let array = self.new_array(class, i32::try_from(items.len()).unwrap_or(i32::MAX))?;
        for (index, item) in items.enumerate() {
            self.scope(|t| {
                let value = element(t, item)?;
                t.set_element(t.obj(array), index, value.map(|value| t.obj(value)));
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// Makes nested arrays of the array class `class` (JVMS §6.5 multianewarray), which has a dimension for each length.
    pub fn new_multi_array(&mut self, class: ClassRef, lengths: &[i32]) -> Result<Handle, Thrown> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw(Exception::NegativeArraySizeException, negative));
        }
        let array = self.new_array(class, lengths[0])?;
        self.announce(Notice::Allocated(array));
        let Some(component) = class.component().filter(|_| lengths.len() > 1) else { return Ok(array) };
        for index in 0..self.obj(array).len() {
            self.scope(|t| {
                let inner = t.new_multi_array(component, &lengths[1..])?;
                t.set_element(t.obj(array), index, Some(t.obj(inner)));
                Ok(())
            })?;
        }
        Ok(array)
    }

    /// Makes a shallow copy of an array, or of an instance that is not a mirror.
    pub fn copy_object(&mut self, original: Handle) -> Result<Handle, Thrown> {
        let object = self.obj(original);
        let class = self.class_of(object);
        let copy =
            if class.is_array() { self.new_array(class, object.len() as i32) } else { self.allocate_object(class) }?;
        // SAFETY: the copy is new, and has the original's class and length.
        unsafe { self.obj(copy).copy_body_from(self.obj(original)) };
        Ok(copy)
    }
}
