//! Pointers that an agent passes in, and the memory and references that it gets back. Each pointer is null, or valid as
//! the specification of its function demands.

use std::ptr::{self, NonNull};

use ijen_jni::tools::{self, Ref};
use ijen_runtime::{Context, Handle, Obj, Thread};

use crate::error::{Error, Result};

/// An output parameter.
#[repr(transparent)]
pub(crate) struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    /// Element `index` of an output array.
    ///
    /// # Safety
    /// It has that element, or is null.
    pub unsafe fn at(&self, index: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(self.0.map(|first| unsafe { first.add(index) }))
    }

    pub fn check(&self) -> Result {
        self.0.map(drop).ok_or(Error::NULL_POINTER)
    }

    /// Writes the value, and returns where it is.
    pub fn put(self, value: T) -> Result<*mut T> {
        let pointer = self.0.ok_or(Error::NULL_POINTER)?;
        // SAFETY: the promise of the type.
        unsafe { pointer.write(value) };
        Ok(pointer.as_ptr())
    }

    pub fn set(self, value: T) -> Result {
        self.put(value).map(drop)
    }
}

impl Out<*mut u8> {
    /// Returns a text, or null, if the agent has asked for it.
    pub fn set_optional_text(self, text: Option<&[u8]>) -> Result {
        if self.0.is_none() { Ok(()) } else { self.set(optional_text(text)?) }
    }
}

impl<T> Out<*mut T> {
    /// Returns an array and its length, and where that array is.
    pub fn set_all(self, count: Out<i32>, values: impl IntoIterator<Item = T>) -> Result<*mut T> {
        self.check()?;
        let values = Vec::from_iter(values);
        count.set(values.len() as i32)?;
        let array = allocate_array(values)?;
        self.set(array).map(|()| array)
    }
}

/// An input array, whose length is known from elsewhere.
#[repr(transparent)]
pub(crate) struct In<T>(Option<NonNull<T>>);

impl<T> In<T> {
    /// # Safety
    /// The agent has passed `count` for this array.
    pub unsafe fn read(&self, count: i32) -> Result<&[T]> {
        let count = usize::try_from(count).map_err(|_| Error::ILLEGAL_ARGUMENT)?;
        // SAFETY: the promises of the type and of the caller.
        self.0.map(|first| unsafe { std::slice::from_raw_parts(first.as_ptr(), count) }).ok_or(Error::NULL_POINTER)
    }
}

/// Memory that the agent gives back to `Deallocate`.
pub(crate) fn allocate(size: usize) -> Result<*mut u8> {
    // SAFETY: it has no preconditions.
    let memory = unsafe { ijen_os::memory::malloc(size.max(1)) };
    if memory.is_null() { Err(Error::OUT_OF_MEMORY) } else { Ok(memory.cast()) }
}

/// An empty one is null, as on HotSpot.
pub(crate) fn allocate_array<T>(values: Vec<T>) -> Result<*mut T> {
    if values.is_empty() {
        return Ok(ptr::null_mut());
    }
    let array = allocate(size_of_val(&values[..]))?.cast::<T>();
    for (index, value) in values.into_iter().enumerate() {
        // SAFETY: there is room for all values, and `malloc` aligns it for any structure of the interface.
        unsafe { array.add(index).write(value) };
    }
    Ok(array)
}

/// A C string that the agent deallocates.
pub(crate) fn text(text: &[u8]) -> Result<*mut u8> {
    allocate_array([text, &[0]].concat())
}

pub(crate) fn optional_text(content: Option<&[u8]>) -> Result<*mut u8> {
    content.map_or(Ok(ptr::null_mut()), text)
}

/// The local references that a function returns. They are made last, once its own handles have been released.
#[derive(Default)]
pub(crate) struct Locals(Vec<(*mut Ref, Handle)>);

impl Locals {
    /// # Safety
    /// `place` is in the agent's memory, and holds null.
    pub unsafe fn fill(&mut self, place: *mut Ref, object: Option<Handle>) {
        self.0.extend(object.map(|object| (place, object)));
    }

    pub fn set(&mut self, out: Out<Ref>, object: Option<Handle>) -> Result {
        // SAFETY: null has just been written there.
        out.put(Ref::default()).map(|place| unsafe { self.fill(place, object) })
    }

    pub fn set_all(&mut self, out: Out<*mut Ref>, count: Out<i32>, objects: Vec<Handle>) -> Result {
        out.check()?;
        count.set(objects.len() as i32)?;
        out.set(self.array(objects)?)
    }

    /// An array that the agent deallocates.
    pub fn array(&mut self, objects: Vec<Handle>) -> Result<*mut Ref> {
        let array = allocate_array(vec![Ref::default(); objects.len()])?;
        self.0.extend(objects.into_iter().enumerate().map(|(index, object)| (array.wrapping_add(index), object)));
        Ok(array)
    }

    /// Runs a function in a scope of its own, and then makes the references that it has asked for.
    pub fn with(t: &mut Thread, work: impl FnOnce(&mut Thread, &mut Self) -> Result) -> Result {
        let mut locals = Self::default();
        let made = t.scope(|t| {
            work(t, &mut locals)?;
            Ok::<_, Error>(Vec::from_iter(locals.0.iter().map(|&(place, object)| (place, t.obj(object).raw()))))
        })?;
        for (place, raw) in made {
            // SAFETY: nothing has collected since the reference was read, and the place is the agent's.
            unsafe { place.write(tools::new_local(t, t.obj_at(raw))) };
        }
        Ok(())
    }
}

pub(crate) fn hold(context: &Context, object: Option<Obj<'_>>) -> Option<Handle> {
    object.map(|object| context.root(object))
}
