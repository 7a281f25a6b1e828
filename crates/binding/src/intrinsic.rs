//! Intrinsics as closures with typed parameters.
//!
//! A parameter whose type cannot hold its argument declines the call: `Obj` and slices refuse null, and `usize` refuses
//! a negative `int`. So does `?` in the body.

use ijen_heap::Primitive;
use ijen_runtime::{Args, ClassRef, Context, Obj, Slot};

use crate::{JavaType, MethodType, Returned, Type, Unused};

/// One intrinsic: `intrinsic!(|x: f64| x.sqrt())`. It may leave out the last parameters.
#[macro_export]
macro_rules! intrinsic {
    (|$($parameter:ident: $type:ty),*| $body:expr) => {{
        #[inline(always)]
        fn run(mut arguments: $crate::Arguments<'_>) -> Option<impl $crate::Returned> {
            $(
                // SAFETY: it is bound only to methods whose arguments have these types, in this order.
                let $parameter: $type = unsafe { arguments.take() }?;
            )*
            Some($body)
        }
        let function = $crate::untyped_intrinsic!(|context, args| $crate::run_intrinsic(context, args, run));
        let fits: fn($crate::MethodType<'_>) -> bool =
            |method| $crate::intrinsic_fits(method, &[$(<$type as $crate::JavaType>::TYPES),*], run);
        // SAFETY: both come from one list of types.
        unsafe { $crate::Body::new(function, fits) }
    }};
}

/// An [`Intrinsic`](crate::Intrinsic) from a function of the context and the arguments that returns an `Option<Slot>`.
#[macro_export]
macro_rules! untyped_intrinsic {
    ($function:expr) => {{
        extern "C" fn entry(context: &$crate::Context, args: $crate::Args) -> $crate::IntrinsicResult {
            let function: fn(&$crate::Context, $crate::Args) -> Option<_> = $function;
            $crate::IntrinsicResult::new(function(context, args))
        }
        entry as $crate::Intrinsic
    }};
}

/// The `intrinsics` of a class: `intrinsics!["sqrt" => |x: f64| x.sqrt()]`.
#[macro_export]
macro_rules! intrinsics {
    ($($name:expr => |$($parameter:ident: $type:ty),*| $body:expr),* $(,)?) => {
        &[$(($name, $crate::intrinsic!(|$($parameter: $type),*| $body)),)*]
    };
}

#[doc(hidden)]
#[inline(always)]
pub fn run_intrinsic<'t, R: Returned>(
    context: &'t Context,
    args: Args,
    run: impl FnOnce(Arguments<'t>) -> Option<R>,
) -> Option<Slot> {
    Some(run(Arguments { context, args, next: 0 })?.into_slot(context))
}

/// The function is passed only to name its result type.
#[doc(hidden)]
pub fn intrinsic_fits<R: Returned>(
    method: MethodType<'_>,
    parameters: &[&[Type]],
    _run: impl FnOnce(Arguments<'static>) -> Option<R>,
) -> bool {
    method.fits(parameters, R::KIND)
}

/// The arguments that an intrinsic has yet to take.
pub struct Arguments<'t> {
    context: &'t Context,
    args: Args,
    next: usize,
}

impl<'t> Arguments<'t> {
    /// The context of the call.
    #[inline(always)]
    pub fn context(&self) -> &'t Context {
        self.context
    }

    /// Takes the next arguments as a `T`; `None` declines the call.
    ///
    /// # Safety
    /// The next arguments have the types that [`JavaType::TYPES`] of `T` requires.
    #[inline(always)]
    pub unsafe fn take<T: Argument<'t>>(&mut self) -> Option<T> {
        // SAFETY: the caller's promise.
        unsafe { T::take(self) }
    }

    #[inline(always)]
    fn advance(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }
}

/// The type of an intrinsic's parameter.
///
/// # Safety
/// `take` consumes exactly the arguments that [`JavaType::TYPES`] lists, as those types.
pub unsafe trait Argument<'t>: JavaType + Sized {
    /// Takes the next arguments; `None` declines the call.
    ///
    /// # Safety
    /// As for [`Arguments::take`].
    unsafe fn take(arguments: &mut Arguments<'t>) -> Option<Self>;
}

macro_rules! argument_types {
    ($($($type:ty),+: |$arguments:ident| $take:expr;)*) => {$($(
        // SAFETY: each row of the table takes the type that it declares.
        unsafe impl<'t> Argument<'t> for $type {
            #[inline(always)]
            #[allow(unused_unsafe, reason = "some rows read no argument")]
            unsafe fn take($arguments: &mut Arguments<'t>) -> Option<Self> {
                // SAFETY: the caller's promise.
                unsafe { $take }
            }
        }
    )+)*};
}

argument_types! {
    &'t Context: |arguments| Some(arguments.context);
    Unused: |arguments| {
        arguments.advance();
        Some(Unused)
    };
    bool, i8, u16, i16, i32, i64, f32, f64: |arguments| Some(arguments.args.get(arguments.advance()));
    u32: |arguments| arguments.take().map(i32::cast_unsigned);
    u64: |arguments| arguments.take().map(i64::cast_unsigned);
    usize: |arguments| arguments.take::<i32>()?.try_into().ok();
    Option<Obj<'t>>: |arguments| Some(arguments.args.obj(arguments.context, arguments.advance()));
    Obj<'t>: |arguments| arguments.take()?;
    ClassRef: |arguments| arguments.context.mirrored(arguments.take()?);
}

// SAFETY: it declares one array whose elements have the size of `T`, and takes one.
unsafe impl<'t, T: ArrayElement> Argument<'t> for &'t [T] {
    #[inline(always)]
    unsafe fn take(arguments: &mut Arguments<'t>) -> Option<Self> {
        // SAFETY: the caller's promise gives the element size. An intrinsic reads such a slice before it writes.
        Some(unsafe { arguments.take::<Obj>()?.elements() })
    }
}

/// A type of which any bits are a value, so that an array can be read as a slice of it.
pub trait ArrayElement: Primitive {}

impl ArrayElement for u8 {}
impl ArrayElement for i8 {}
impl ArrayElement for u16 {}
impl ArrayElement for i16 {}
impl ArrayElement for u32 {}
impl ArrayElement for i32 {}
