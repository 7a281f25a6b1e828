//! Writing intrinsics as closures with typed parameters.
//!
//! A parameter whose type cannot hold its argument declines the call: `Obj` and slices refuse null, and `usize` refuses
//! a negative `int`. So does `?` in the body.

use ijen_heap::Primitive;
use ijen_runtime::{Args, ClassRef, Context, Obj, Slot, SlotValue};

use crate::binding::Unused;

/// An intrinsic: `intrinsic!(|x: f64| x.sqrt())`. It may leave out the last parameters.
macro_rules! intrinsic {
    (|$($parameter:ident: $type:ty),*| $body:expr) => {
        |context, args| {
            let arguments = &mut $crate::primitives::Arguments::new(context, args);
            $(let $parameter: $type = arguments.take()?;)*
            Some($crate::primitives::Answer::into_slot($body))
        }
    };
}
pub(crate) use intrinsic;

/// The `intrinsics` of a class: `intrinsics!["sqrt(D)" => |x: f64| x.sqrt()]`. Nothing checks the types, so the name of
/// an overloaded method must have enough of its descriptor.
macro_rules! intrinsics {
    ($($name:expr => |$($parameter:ident: $type:ty),*| $body:expr),* $(,)?) => {
        &[$(($name, $crate::primitives::intrinsic!(|$($parameter: $type),*| $body)),)*]
    };
}
pub(crate) use intrinsics;

/// The arguments that an intrinsic has yet to take.
pub(crate) struct Arguments<'t> {
    context: &'t Context,
    args: Args,
    next: usize,
}

impl<'t> Arguments<'t> {
    #[inline(always)]
    pub fn new(context: &'t Context, args: Args) -> Self {
        Self { context, args, next: 0 }
    }

    #[inline(always)]
    pub fn take<T: Argument<'t>>(&mut self) -> Option<T> {
        T::take(self)
    }

    #[inline(always)]
    fn advance(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }
}

/// The type of an intrinsic's parameter.
pub(crate) trait Argument<'t>: Sized {
    fn take(arguments: &mut Arguments<'t>) -> Option<Self>;
}

/// The type of an intrinsic's result.
pub(crate) trait Answer {
    fn into_slot(self) -> Slot;
}

macro_rules! primitive_types {
    ($($type:ty),*) => {$(
        impl Argument<'_> for $type {
            #[inline(always)]
            fn take(arguments: &mut Arguments<'_>) -> Option<Self> {
                // SAFETY: the function's parameters follow the method's descriptor.
                Some(unsafe { arguments.args.get(arguments.advance()) })
            }
        }

        impl Answer for $type {
            #[inline(always)]
            fn into_slot(self) -> Slot {
                self.to_slot()
            }
        }
    )*};
}

primitive_types!((), bool, i8, u16, i16, i32, i64, f32, f64);

macro_rules! argument_types {
    ($($type:ty: |$arguments:ident| $take:expr;)*) => {$(
        impl<'t> Argument<'t> for $type {
            #[inline(always)]
            fn take($arguments: &mut Arguments<'t>) -> Option<Self> {
                $take
            }
        }
    )*};
}

argument_types! {
    &'t Context: |arguments| Some(arguments.context);
    Unused: |arguments| arguments.take::<()>().map(|()| Unused);
    u32: |arguments| arguments.take().map(i32::cast_unsigned);
    u64: |arguments| arguments.take().map(i64::cast_unsigned);
    usize: |arguments| arguments.take::<i32>()?.try_into().ok();
    // SAFETY: the function's parameters follow the method's descriptor.
    Option<Obj<'t>>: |arguments| Some(unsafe { arguments.args.obj(arguments.context, arguments.advance()) });
    Obj<'t>: |arguments| arguments.take()?;
    ClassRef: |arguments| arguments.context.mirrored(arguments.take()?);
}

impl<'t, T: Primitive> Argument<'t> for &'t [T] {
    #[inline(always)]
    fn take(arguments: &mut Arguments<'t>) -> Option<Self> {
        // SAFETY: the descriptor gives the element type, and an intrinsic reads such a slice before it writes.
        Some(unsafe { arguments.take::<Obj>()?.elements() })
    }
}

macro_rules! answer_types {
    ($($type:ty: |$value:ident| $slot:expr;)*) => {$(
        impl Answer for $type {
            #[inline(always)]
            fn into_slot(self) -> Slot {
                let $value = self;
                $slot
            }
        }
    )*};
}

answer_types! {
    u32: |value| value.cast_signed().to_slot();
    u64: |value| value.cast_signed().to_slot();
    usize: |value| (value as i32).to_slot();
    Obj<'_>: |object| Slot::of(Some(object));
    Option<Obj<'_>>: |object| Slot::of(object);
}
