//! Pointers that C code passes in. Each is null, or valid as the specification of its function demands.

use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use ijen_classfile::JavaStr;
use ijen_os::memory;
use ijen_runtime::{Exception, Meta, Thread, Thrown};

/// A C string, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CText(*const c_char);

impl CText {
    /// The text, unless it is null.
    pub fn as_c_str(&self) -> Option<&CStr> {
        // SAFETY: the promise of the type.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    /// The text as modified UTF-8, which it may fail to be.
    pub fn get(&self) -> Option<JavaStr<'_>> {
        self.as_c_str().map(|text| JavaStr(text.to_bytes()))
    }

    /// Like [`CText::get`], with null as the empty text.
    pub fn or_empty(&self) -> JavaStr<'_> {
        self.get().unwrap_or(JavaStr(b""))
    }
}

/// An output parameter, which may be null.
#[repr(transparent)]
pub(crate) struct Out<T>(Option<NonNull<T>>);

impl<T> Out<T> {
    pub fn set(self, value: T) {
        if let Some(pointer) = self.0 {
            // SAFETY: the promise of the type.
            unsafe { pointer.write(value) };
        }
    }
}

/// Elements in C's memory, whose number is known from elsewhere.
#[repr(transparent)]
pub(crate) struct Elements<T>(Option<NonNull<T>>);

impl<T> Default for Elements<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Copy> Elements<T> {
    /// Copies values, and a zero after them, to memory that C code gives back to [`Elements::free`].
    pub fn copy_of(values: &[T]) -> Option<Self> {
        // SAFETY: the new memory has room for the values and one more, and `malloc` aligns it for any primitive.
        unsafe {
            let copy = NonNull::new(memory::malloc(size_of_val(values) + size_of::<T>()))?.cast::<T>();
            copy.as_ptr().copy_from_nonoverlapping(values.as_ptr(), values.len());
            copy.add(values.len()).write_bytes(0, 1);
            Some(Self(Some(copy)))
        }
    }

    /// Hands a result of [`Elements::copy_of`] to C code: sets `isCopy`, and throws if the copy failed.
    pub fn lend(copy: Option<Self>, t: &mut Thread, is_copy: Out<u8>) -> Result<Self, Thrown> {
        is_copy.set(1);
        copy.ok_or_else(|| t.throw(Exception::OutOfMemoryError, "C heap space"))
    }

    /// # Safety
    /// The elements came from [`Elements::copy_of`], and are not used again.
    pub unsafe fn free(self) {
        // SAFETY: the caller's promise.
        unsafe { memory::free(self.0.map_or(std::ptr::null_mut(), |first| first.as_ptr().cast())) };
    }

    /// # Safety
    /// There are at least `count` elements.
    pub unsafe fn read(&self, count: usize) -> &[T] {
        // SAFETY: the caller's promise.
        self.0.map_or(&[], |first| unsafe { std::slice::from_raw_parts(first.as_ptr(), count) })
    }

    /// # Safety
    /// There is room for the values.
    pub unsafe fn write(&self, values: &[T]) {
        if let Some(first) = self.0 {
            // SAFETY: the caller's promise.
            unsafe { first.as_ptr().copy_from(values.as_ptr(), values.len()) };
        }
    }
}

/// A `jmethodID` or a `jfieldID`, which is valid until its class is unloaded.
#[repr(transparent)]
pub(crate) struct Id<T>(*const T);

impl<T> Default for Id<T> {
    fn default() -> Self {
        Self(std::ptr::null())
    }
}

impl<T> From<Option<Meta<T>>> for Id<T> {
    fn from(member: Option<Meta<T>>) -> Self {
        Self(member.map_or(std::ptr::null(), Meta::as_ptr))
    }
}

impl<T> Id<T> {
    #[inline]
    pub fn get(self, t: &mut Thread) -> Result<Meta<T>, Thrown> {
        // SAFETY: C code has got the id from the VM.
        let member = unsafe { Meta::from_ptr(self.0.map_addr(|address| address & !crate::tools::OBSOLETE)) };
        member.ok_or_else(|| t.throw(Exception::NullPointerException, "a JNI function was given a null member ID"))
    }
}
