//! Natives as ordinary functions, whose parameters after the thread are the method's, the receiver first.

use ijen_runtime::{Args, ClassRef, Exception, Handle, Slot, Thread, Thrown};

use crate::{JavaType, MethodType, Returned, Unused};

/// The `natives` of a class: `natives!["hashCode" => hash_code, "wait" | "wait0" => wait]`.
#[macro_export]
macro_rules! natives {
    ($($($name:literal)|+ => $function:expr),* $(,)?) => {
        &[$($(($name, {
            let function: $crate::NativeFn = |t, _, args| {
                let function = $function;
                // SAFETY: it is bound only to methods that pass `fits`.
                unsafe { $crate::NativeFunction::run(function, t, args) }
            };
            let fits: fn($crate::MethodType<'_>) -> bool = |method| $crate::NativeFunction::fits($function, method);
            // SAFETY: both come from the types of one function.
            unsafe { $crate::Body::new(function, fits) }
        }),)+)*]
    };
}

/// Like [`natives!`], for methods that need no receiver, and have one in only some releases.
#[macro_export]
macro_rules! receiverless_natives {
    ($($($name:literal)|+ => $function:expr),* $(,)?) => {
        &[$($(($name, {
            let function: $crate::NativeFn = |t, method, args| {
                let function = $function;
                // SAFETY: it is bound only to methods whose parameters pass `fits`.
                unsafe { $crate::NativeFunction::run(function, t, args.after_receiver(method)) }
            };
            let fits: fn($crate::MethodType<'_>) -> bool =
                |method| $crate::NativeFunction::fits($function, $crate::MethodType { is_static: true, ..method });
            // SAFETY: both come from the types of one function.
            unsafe { $crate::Body::new(function, fits) }
        }),)+)*]
    };
}

/// The body of a native that has no work on this VM, such as `registerNatives`.
pub fn nothing_to_do(_: &mut Thread) -> Result<(), Thrown> {
    Ok(())
}

/// The body of a native that asks about a feature that this VM lacks.
pub fn absent(_: &mut Thread) -> Result<bool, Thrown> {
    Ok(false)
}

/// The type of a native's parameter. `Handle` and `ClassRef` refuse null with a `NullPointerException`.
///
/// # Safety
/// [`JavaType::TYPES`] has one element, and `read` reads the argument as that type.
pub unsafe trait Parameter: JavaType + Sized {
    /// Reads the argument at `index`.
    ///
    /// # Safety
    /// The call is running, and that argument has the type that [`JavaType::TYPES`] requires.
    unsafe fn read(t: &mut Thread, args: Args, index: usize) -> Result<Self, Thrown>;
}

// SAFETY: it reads nothing.
unsafe impl Parameter for Unused {
    #[inline]
    unsafe fn read(_: &mut Thread, _: Args, _: usize) -> Result<Self, Thrown> {
        Ok(Self)
    }
}

macro_rules! primitive_parameters {
    ($($type:ty),*) => {$(
        // SAFETY: it reads the type that it declares.
        unsafe impl Parameter for $type {
            #[inline]
            unsafe fn read(_: &mut Thread, args: Args, index: usize) -> Result<Self, Thrown> {
                // SAFETY: the caller's promise.
                Ok(unsafe { args.get(index) })
            }
        }
    )*};
}

primitive_parameters!(bool, i8, u16, i16, i32, i64, f32, f64);

macro_rules! reference_parameters {
    ($($type:ty: |$t:ident, $object:ident| $convert:expr;)*) => {$(
        // SAFETY: it declares a reference, and reads one.
        unsafe impl Parameter for Option<$type> {
            #[inline]
            unsafe fn read($t: &mut Thread, args: Args, index: usize) -> Result<Self, Thrown> {
                // SAFETY: the caller's promise.
                Ok(unsafe { args.obj($t, index) }.and_then(|$object| $convert))
            }
        }

        // SAFETY: as above.
        unsafe impl Parameter for $type {
            #[inline]
            unsafe fn read(t: &mut Thread, args: Args, index: usize) -> Result<Self, Thrown> {
                // SAFETY: the caller's promise.
                unsafe { Option::<Self>::read(t, args, index) }?.ok_or_else(|| t.raise(Exception::NullPointerException))
            }
        }
    )*};
}

reference_parameters! {
    Handle: |t, object| Some(t.root(object));
    ClassRef: |t, object| t.mirrored(object);
}

/// A function that can be a native's body. `Signature` only tells the implementations apart.
///
/// # Safety
/// `run` reads the arguments and gives the result as any descriptor says that passes `fits`.
pub unsafe trait NativeFunction<Signature> {
    /// Converts the arguments, calls the function, and converts its result.
    ///
    /// # Safety
    /// `args` are those of a running call of a method that passes [`NativeFunction::fits`].
    unsafe fn run(self, t: &mut Thread, args: Args) -> Result<Slot, Thrown>;

    /// Whether the function's types agree with the method's.
    fn fits(self, method: MethodType<'_>) -> bool;
}

macro_rules! native_functions {
    ($(($($parameter:ident $index:tt)*))*) => {$(
        // SAFETY: both methods go through the same list of types.
        unsafe impl<Function, R: Returned, $($parameter: Parameter),*> NativeFunction<(R, $($parameter),*)> for Function
        where
            Function: Fn(&mut Thread, $($parameter),*) -> Result<R, Thrown>,
        {
            #[inline]
            #[allow(non_snake_case, reason = "each variable is named after its type")]
            unsafe fn run(self, t: &mut Thread, _args: Args) -> Result<Slot, Thrown> {
                $(
                    // SAFETY: the caller's promise.
                    let $parameter = unsafe { $parameter::read(t, _args, $index) }?;
                )*
                self(t, $($parameter),*).map(|result| result.into_slot(t))
            }

            fn fits(self, method: MethodType<'_>) -> bool {
                method.fits(&[$($parameter::TYPES),*], R::KIND)
            }
        }
    )*};
}

native_functions! {
    ()
    (A 0)
    (A 0 B 1)
    (A 0 B 1 C 2)
    (A 0 B 1 C 2 D 3)
    (A 0 B 1 C 2 D 3 E 4)
    (A 0 B 1 C 2 D 3 E 4 F 5)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8)
    (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9)
}
