//! The fields of `String` objects. Nearly every program spends time here, so each object is checked once, and not at
//! each access as a `KnownField` is.

use std::sync::OnceLock;
use std::sync::atomic::{Ordering::Release, fence};

use ijen_binding::{KnownClass, KnownField, Reference, allocate};
use ijen_classfile::BasicType;
use ijen_heap::layout::{UNIT, array_size};
use ijen_runtime::{ClassId, Context, Obj};

use super::chars::Chars;
use super::view::same_bytes;

pub(crate) const STRING: &str = "java/lang/String";

/// What is known of `String` and `byte[]`, with byte offsets for the fields.
struct Layout {
    class: ClassId,
    byte_array: ClassId,
    units: u32,
    value: usize,
    coder: usize,
    hash: usize,
    hash_is_zero: usize,
}

static LAYOUT: OnceLock<Layout> = OnceLock::new();

impl Layout {
    /// `None` until `String` is loaded.
    #[inline(always)]
    fn get(context: &Context) -> Option<&'static Self> {
        LAYOUT.get().or_else(|| Self::find(context))
    }

    #[cold]
    fn find(context: &Context) -> Option<&'static Self> {
        let class = KnownClass::new(STRING).if_loaded(context)?;
        Some(LAYOUT.get_or_init(|| Self {
            class: class.id(),
            byte_array: context.core().array_of(BasicType::Byte).id(),
            units: class.instance_size() / UNIT as u32,
            value: KnownField::<Reference>::new(STRING, "value").offset(context),
            coder: KnownField::<bool>::new(STRING, "coder").offset(context),
            hash: KnownField::<i32>::new(STRING, "hash").offset(context),
            hash_is_zero: KnownField::<bool>::new(STRING, "hashIsZero").offset(context),
        }))
    }
}

/// A `String` that has its characters.
#[derive(Clone, Copy)]
pub(crate) struct StringObject<'t> {
    object: Obj<'t>,
    bytes: Obj<'t>,
    layout: &'static Layout,
}

impl<'t> StringObject<'t> {
    /// `None` for another class's object, and for a `String` whose constructor has not run.
    #[inline(always)]
    pub fn of(context: &Context, object: Obj<'t>) -> Option<Self> {
        Self::with_layout(Layout::get(context)?, object)
    }

    #[inline(always)]
    fn with_layout(layout: &'static Layout, object: Obj<'t>) -> Option<Self> {
        if object.class_id() != layout.class {
            return None;
        }
        // SAFETY: it is a `String`.
        Some(Self { object, bytes: unsafe { object.get_ref_unchecked(layout.value) }?, layout })
    }

    #[inline(always)]
    fn is_wide(self) -> bool {
        // SAFETY: it is a `String`.
        unsafe { self.object.get_unchecked::<u8>(self.layout.coder) != 0 }
    }

    #[inline(always)]
    pub fn chars(self) -> Chars<'t> {
        Chars::of_array(self.bytes, self.is_wide())
    }

    /// `String.equals`; `None` if `other` is a `String` without characters.
    #[inline(always)]
    pub fn equals(self, other: Obj<'t>) -> Option<bool> {
        if other.class_id() != self.layout.class {
            return Some(false);
        }
        let other = Self::with_layout(self.layout, other)?;
        Some(self.is_wide() == other.is_wide() && same_bytes(self.bytes, other.bytes))
    }

    /// `String.hashCode`, which caches its result in the string.
    #[inline(always)]
    pub fn hash_code(self) -> i32 {
        let Self { object, layout, .. } = self;
        // SAFETY: it is a `String`, and these are the library's own rules for the two fields.
        unsafe {
            let mut hash = object.get_unchecked(layout.hash);
            if hash == 0 && !object.get_unchecked::<bool>(layout.hash_is_zero) {
                hash = self.chars().hash();
                if hash == 0 { object.set(layout.hash_is_zero, true) } else { object.set(layout.hash, hash) }
            }
            hash
        }
    }
}

/// A new `String` whose characters have yet to be written.
pub(crate) struct NewString<'t>(StringObject<'t>);

impl<'t> NewString<'t> {
    /// Allocates a string of `length` characters and its array, unless that would need a collection.
    #[inline(always)]
    pub fn try_allocate(context: &'t Context, length: usize, is_wide: bool) -> Option<Self> {
        let layout = Layout::get(context)?;
        let size = i32::try_from(length << u8::from(is_wide)).ok()?.cast_unsigned();
        // SAFETY: each size is its class's own, and the references are new.
        unsafe {
            let array_units = (array_size(size, 0) / UNIT) as u32;
            let object = allocate::try_allocate(context, layout.class, layout.units, None)?;
            let bytes = allocate::try_allocate(context, layout.byte_array, array_units, Some(size))?;
            // What comes from the thread's buffer is young, so it needs no barrier.
            object.set(layout.value, bytes.raw().0);
            object.set(layout.coder, is_wide);
            Some(Self(StringObject { object, bytes, layout }))
        }
    }

    /// Joins a `String` that no constructor has seen to a `byte[]`.
    ///
    /// # Panics
    /// If they have other classes.
    pub fn assemble(context: &Context, object: Obj<'t>, bytes: Obj<'t>, is_wide: bool) -> Self {
        let layout = Layout::get(context).expect("String has an instance");
        assert!(object.class_id() == layout.class && bytes.class_id() == layout.byte_array);
        // SAFETY: the classes have been checked.
        unsafe {
            object.set_ref(layout.value, Some(bytes));
            object.set(layout.coder, is_wide);
        }
        Self(StringObject { object, bytes, layout })
    }

    /// The `byte[]` for the characters.
    #[inline(always)]
    pub fn bytes(&self) -> Obj<'t> {
        self.0.bytes
    }

    /// The string, once its characters are written.
    #[inline(always)]
    pub fn finish(self) -> Obj<'t> {
        // JLS §17.5: a thread that sees the string sees its characters.
        fence(Release);
        self.0.object
    }
}
