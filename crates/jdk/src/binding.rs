//! Binding Rust functions to the library's methods.
//!
//! A native is an ordinary function whose parameters after the thread are the method's, the receiver first. It binds
//! only where its types agree with the descriptor, so one name can have a function for each release's signature.

use ijen_classfile::BasicType;
use ijen_runtime::{
    Args, Class, ClassRef, Context, Exception, Handle, Intrinsic, MethodRef, NativeFn, Slot, SlotValue, Thread, Thrown,
};

/// The natives and intrinsics of one class. A method is named alone, or with the start of its descriptor: `get(I`.
pub(crate) struct Bindings {
    pub class: &'static str,
    pub natives: &'static [Native],
    /// A native whose intrinsic never declines needs no entry in `natives`.
    pub intrinsics: &'static [(&'static str, Intrinsic)],
}

pub(crate) struct Native {
    pub name: &'static str,
    pub body: NativeFn,
    pub fits: fn(MethodRef) -> bool,
}

/// The `natives` of a class: `natives!["hashCode" => hash_code, "wait" | "wait0" => wait]`.
macro_rules! natives {
    ($($($name:literal)|+ => $function:expr),* $(,)?) => {
        &[$($($crate::binding::Native {
            name: $name,
            body: |t, _, args| $crate::binding::Body::run($function, t, args),
            fits: |method| $crate::binding::Body::fits($function, method),
        },)+)*]
    };
}
pub(crate) use natives;

/// Whether a name, with as much of a descriptor as follows it, is the method's.
pub(crate) fn names(pattern: &str, method: MethodRef) -> bool {
    let (name, descriptor) = pattern.split_at(pattern.find('(').unwrap_or(pattern.len()));
    method.name() == name && method.descriptor().starts_with(descriptor.as_bytes())
}

fn bindings_of(class: &Class) -> impl Iterator<Item = &'static Bindings> {
    use crate::{agents, classes, execution, foreign, invoke, management, primitives};
    let all = [
        primitives::BINDINGS,
        classes::BINDINGS,
        execution::BINDINGS,
        invoke::BINDINGS,
        management::BINDINGS,
        foreign::BINDINGS,
        agents::BINDINGS,
    ];
    // The name in the class file lacks the suffix that a hidden class gets.
    let name = class.file().map_or(class.name(), |file| file.name());
    all.into_iter().flatten().filter(move |bindings| name == bindings.class)
}

pub(crate) fn native(method: MethodRef) -> Option<NativeFn> {
    let class = method.class();
    let mut natives = bindings_of(&class).flat_map(|bindings| bindings.natives);
    natives.find(|native| names(native.name, method) && (native.fits)(method)).map(|native| native.body)
}

pub(crate) fn intrinsic(method: MethodRef) -> Option<Intrinsic> {
    let class = method.class();
    let mut intrinsics = bindings_of(&class).flat_map(|bindings| bindings.intrinsics);
    intrinsics.find(|(name, _)| names(name, method)).map(|&(_, intrinsic)| intrinsic)
}

/// A parameter of a native. `Handle` and `ClassRef` refuse null with a `NullPointerException`.
pub(crate) trait Parameter: Sized {
    /// `None` accepts any type.
    const KIND: Option<BasicType>;
    fn read(t: &mut Thread, args: Args, index: usize) -> Result<Self, Thrown>;
}

/// The result of a native.
pub(crate) trait Returned {
    const KIND: BasicType;
    fn into_slot(self, context: &Context) -> Slot;
}

/// A parameter, of any type, that the native does not read.
pub(crate) struct Unused;

impl Parameter for Unused {
    const KIND: Option<BasicType> = None;

    #[inline]
    fn read(_: &mut Thread, _: Args, _: usize) -> Result<Self, Thrown> {
        Ok(Self)
    }
}

macro_rules! primitive_types {
    ($($type:ty: $kind:ident),*) => {$(
        impl Parameter for $type {
            const KIND: Option<BasicType> = Some(BasicType::$kind);

            #[inline]
            fn read(_: &mut Thread, args: Args, index: usize) -> Result<Self, Thrown> {
                // SAFETY: the function's parameters follow the method's descriptor.
                Ok(unsafe { args.get(index) })
            }
        }

        impl Returned for $type {
            const KIND: BasicType = BasicType::$kind;

            #[inline]
            fn into_slot(self, _: &Context) -> Slot {
                self.to_slot()
            }
        }
    )*};
}

primitive_types!((): Void, bool: Boolean, i8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double);

macro_rules! reference_types {
    ($($type:ty: |$t:ident, $object:ident| $read:expr, |$context:ident, $value:ident| $write:expr;)*) => {$(
        impl Parameter for Option<$type> {
            const KIND: Option<BasicType> = Some(BasicType::Reference);

            #[inline]
            fn read($t: &mut Thread, args: Args, index: usize) -> Result<Self, Thrown> {
                // SAFETY: the function's parameters follow the method's descriptor.
                Ok(unsafe { args.obj($t, index) }.and_then(|$object| $read))
            }
        }

        impl Parameter for $type {
            const KIND: Option<BasicType> = Some(BasicType::Reference);

            #[inline]
            fn read(t: &mut Thread, args: Args, index: usize) -> Result<Self, Thrown> {
                Option::<Self>::read(t, args, index)?.ok_or_else(|| t.raise(Exception::NullPointerException))
            }
        }

        impl Returned for Option<$type> {
            const KIND: BasicType = BasicType::Reference;

            #[inline]
            fn into_slot(self, $context: &Context) -> Slot {
                Slot::of(self.map(|$value| $write))
            }
        }

        impl Returned for $type {
            const KIND: BasicType = BasicType::Reference;

            #[inline]
            fn into_slot(self, context: &Context) -> Slot {
                Some(self).into_slot(context)
            }
        }
    )*};
}

reference_types! {
    Handle: |t, object| Some(t.root(object)), |context, handle| context.obj(handle);
    ClassRef: |t, object| t.mirrored(object), |context, class| context.mirror(class);
}

/// A function that can be a native's body; `Signature` only tells the implementations apart.
pub(crate) trait Body<Signature> {
    fn run(self, t: &mut Thread, args: Args) -> Result<Slot, Thrown>;
    fn fits(self, method: MethodRef) -> bool;
}

macro_rules! bodies {
    ($(($($parameter:ident $index:tt)*))*) => {$(
        impl<Function, R: Returned, $($parameter: Parameter),*> Body<(R, $($parameter),*)> for Function
        where
            Function: Fn(&mut Thread, $($parameter),*) -> Result<R, Thrown>,
        {
            #[inline]
            #[allow(non_snake_case, reason = "each variable is named after its type")]
            fn run(self, t: &mut Thread, _args: Args) -> Result<Slot, Thrown> {
                $(let $parameter = $parameter::read(t, _args, $index)?;)*
                self(t, $($parameter),*).map(|result| result.into_slot(t))
            }

            fn fits(self, method: MethodRef) -> bool {
                fits(method, &[$($parameter::KIND),*], R::KIND)
            }
        }
    )*};
}

bodies! {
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

/// A function may leave out the last parameters, if it does not read them.
fn fits(method: MethodRef, parameters: &[Option<BasicType>], result: BasicType) -> bool {
    let mut actual = method.argument_types();
    method.result_type() == result
        && parameters
            .iter()
            .all(|wanted| actual.next().is_some_and(|actual| wanted.is_none_or(|wanted| wanted == actual)))
}
