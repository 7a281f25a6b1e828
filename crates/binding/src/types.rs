//! Which Rust types stand for which Java types, and the check of a function's types against a descriptor.

use ijen_classfile::{BasicType, FieldType, MethodDescriptor};
use ijen_heap::Primitive;
use ijen_runtime::{ClassRef, Context, Handle, MethodRef, Obj, Slot, SlotValue};

/// What a Rust parameter requires of a Java parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Nothing, since the argument is not read.
    Any,
    /// This primitive type, or any reference type.
    Basic(BasicType),
    /// An array of primitives, each of this many bytes.
    PrimitiveArray(usize),
}

impl Type {
    /// `None` stands for the receiver.
    fn accepts(self, actual: Option<FieldType<'_>>) -> bool {
        match self {
            Self::Any => true,
            Self::Basic(wanted) => wanted == actual.map_or(BasicType::Reference, FieldType::basic_type),
            Self::PrimitiveArray(size) => {
                let element = actual.and_then(FieldType::component).map(FieldType::basic_type);
                element.is_some_and(|element| element != BasicType::Reference && element.size() == size)
            }
        }
    }
}

/// The types of a Java method's arguments and result.
#[derive(Clone, Copy)]
pub struct MethodType<'a> {
    /// The parameters and the result.
    pub descriptor: MethodDescriptor<'a>,
    /// Whether the method lacks a receiver.
    pub is_static: bool,
}

impl<'a> MethodType<'a> {
    /// The type of a loaded method.
    pub fn of(method: &'a MethodRef) -> Self {
        Self { descriptor: method.signature(), is_static: method.is_static() }
    }

    /// Whether a Rust function with these types can be the method's body. It may leave out the last parameters.
    pub(crate) fn fits(self, parameters: &[&[Type]], result: BasicType) -> bool {
        let receiver = if self.is_static { None } else { Some(None) };
        let mut actual = receiver.into_iter().chain(self.descriptor.parameters().map(Some));
        let mut wanted = parameters.iter().copied().flatten();
        self.descriptor.result_type() == result
            && wanted.all(|wanted| actual.next().is_some_and(|actual| wanted.accepts(actual)))
    }
}

/// The type of a parameter of a native or an intrinsic.
pub trait JavaType {
    /// The Java parameters that it stands for; usually one.
    const TYPES: &'static [Type];
}

/// The result type of a native or an intrinsic.
///
/// # Safety
/// [`Returned::into_slot`] gives a value of the type [`Returned::KIND`].
pub unsafe trait Returned {
    /// The Java type.
    const KIND: BasicType;

    /// Converts the result for the engine.
    fn into_slot(self, context: &Context) -> Slot;
}

/// A parameter, of any type, that the function does not read.
pub struct Unused;

impl JavaType for Unused {
    const TYPES: &'static [Type] = &[Type::Any];
}

/// An intrinsic may ask for its context anywhere among its parameters.
impl JavaType for &Context {
    const TYPES: &'static [Type] = &[];
}

impl<T: Primitive> JavaType for &[T] {
    const TYPES: &'static [Type] = &[Type::PrimitiveArray(size_of::<T>())];
}

macro_rules! java_types {
    ($($type:ty: $kind:ident, |$value:ident, $context:pat_param| $slot:expr;)*) => {$(
        impl JavaType for $type {
            const TYPES: &'static [Type] = &[Type::Basic(BasicType::$kind)];
        }

        // SAFETY: each row of the table makes a slot of its own kind.
        unsafe impl Returned for $type {
            const KIND: BasicType = BasicType::$kind;

            #[inline(always)]
            fn into_slot(self, $context: &Context) -> Slot {
                let $value = self;
                $slot
            }
        }
    )*};
}

java_types! {
    (): Void, |value, _| value.to_slot();
    bool: Boolean, |value, _| value.to_slot();
    i8: Byte, |value, _| value.to_slot();
    u16: Char, |value, _| value.to_slot();
    i16: Short, |value, _| value.to_slot();
    i32: Int, |value, _| value.to_slot();
    u32: Int, |value, _| value.cast_signed().to_slot();
    usize: Int, |value, _| (value as i32).to_slot();
    i64: Long, |value, _| value.to_slot();
    u64: Long, |value, _| value.cast_signed().to_slot();
    f32: Float, |value, _| value.to_slot();
    f64: Double, |value, _| value.to_slot();
    Obj<'_>: Reference, |object, _| Slot::of(Some(object));
    Option<Obj<'_>>: Reference, |object, _| Slot::of(object);
    Handle: Reference, |handle, context| Slot::of(Some(context.obj(handle)));
    Option<Handle>: Reference, |handle, context| Slot::of(handle.map(|handle| context.obj(handle)));
    ClassRef: Reference, |class, context| Slot::of(Some(context.mirror(class)));
    Option<ClassRef>: Reference, |class, context| Slot::of(class.map(|class| context.mirror(class)));
}
