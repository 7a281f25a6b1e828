//! Java values, with and without their types.

use ijen_classfile::BasicType;
use ijen_heap::{Obj, RawRef};

use crate::{Context, Handle, Slot, SlotValue};

#[inline]
pub(crate) fn raw(object: Option<Obj<'_>>) -> RawRef {
    object.map_or(RawRef::NULL, |object| object.raw())
}

/// An argument or a result of a call from Rust. `boolean`, `byte`, `char` and `short` are `Int`s (JVMS §2.11.1).
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Value {
    Void,
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Reference(Option<Handle>),
}

impl Value {
    /// The null reference.
    pub const NULL: Self = Self::Reference(None);

    /// Gives a slot its type, rooting a reference.
    ///
    /// # Safety
    /// If `kind` is `Reference`, the slot holds null or a reference that no collection has outdated.
    #[inline]
    pub unsafe fn from_slot(context: &Context, kind: BasicType, slot: Slot) -> Self {
        match kind {
            // SAFETY: the caller's promise.
            BasicType::Reference => Self::Reference(unsafe { context.obj_at(slot.get()) }.map(|it| context.root(it))),
            _ => Self::primitive(kind, slot),
        }
    }

    /// The value of a primitive type that a slot holds, narrowed to that type; `Void` for any other type.
    #[inline]
    pub fn primitive(kind: BasicType, slot: Slot) -> Self {
        match kind {
            BasicType::Boolean => slot.get::<bool>().into(),
            BasicType::Byte => Self::Int(slot.get::<i8>().into()),
            BasicType::Char => Self::Int(slot.get::<u16>().into()),
            BasicType::Short => Self::Int(slot.get::<i16>().into()),
            BasicType::Int => Self::Int(slot.get()),
            BasicType::Long => Self::Long(slot.get()),
            BasicType::Float => Self::Float(slot.get()),
            BasicType::Double => Self::Double(slot.get()),
            BasicType::Reference | BasicType::Void => Self::Void,
        }
    }

    /// The value as an untyped slot. A reference in it is stale after a collection.
    #[inline]
    pub fn to_slot(self, context: &Context) -> Slot {
        match self {
            Self::Void => Slot(0),
            Self::Int(value) => value.to_slot(),
            Self::Long(value) => value.to_slot(),
            Self::Float(value) => value.to_slot(),
            Self::Double(value) => value.to_slot(),
            Self::Reference(handle) => Slot::of(handle.map(|handle| context.obj(handle))),
        }
    }

    /// The object, if this is a reference other than null.
    pub fn handle(self) -> Option<Handle> {
        if let Self::Reference(handle) = self { handle } else { None }
    }

    /// The number, if this is an `Int`.
    pub fn int(self) -> Option<i32> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }

    /// Reads the field or array element of type `kind` at a byte offset.
    pub fn load(context: &Context, object: Obj<'_>, offset: usize, kind: BasicType) -> Self {
        match kind {
            BasicType::Boolean => Self::Int(object.get::<u8>(offset).into()),
            BasicType::Byte => Self::Int(object.get::<i8>(offset).into()),
            BasicType::Char => Self::Int(object.get::<u16>(offset).into()),
            BasicType::Short => Self::Int(object.get::<i16>(offset).into()),
            BasicType::Int => Self::Int(object.get(offset)),
            BasicType::Long => Self::Long(object.get(offset)),
            BasicType::Float => Self::Float(object.get(offset)),
            BasicType::Double => Self::Double(object.get(offset)),
            BasicType::Reference => Self::Reference(object.get_ref(offset).map(|it| context.root(it))),
            BasicType::Void => Self::Void,
        }
    }

    /// Writes the field or array element of type `kind` at a byte offset.
    ///
    /// # Safety
    /// The object has one there, and the value has its type.
    pub unsafe fn store(self, context: &Context, object: Obj<'_>, offset: usize, kind: BasicType) {
        let slot = self.to_slot(context);
        // SAFETY: the caller's promise.
        unsafe {
            match kind {
                BasicType::Boolean => object.set(offset, slot.get::<bool>()),
                BasicType::Byte => object.set(offset, slot.get::<i8>()),
                BasicType::Char | BasicType::Short => object.set(offset, slot.get::<i16>()),
                BasicType::Int | BasicType::Float => object.set(offset, slot.get::<i32>()),
                BasicType::Long | BasicType::Double => object.set(offset, slot.get::<i64>()),
                BasicType::Reference => object.set_ref(offset, self.handle().map(|handle| context.obj(handle))),
                BasicType::Void => {}
            }
        }
    }
}

macro_rules! values_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Value {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

values_from!(bool => Int, i32 => Int, i64 => Long, f32 => Float, f64 => Double);
values_from!(Handle => Reference, Option<Handle> => Reference);
