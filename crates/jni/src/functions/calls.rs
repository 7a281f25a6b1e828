//! Finding and calling methods and constructors.

use ijen_classfile::BasicType;
use ijen_natives::reflection::{reflect_method, reflected_method};
use ijen_runtime::{Context, Exception, Handle, Method, MethodRef, Thread, Thrown, Trigger, Value};
use smallvec::SmallVec;

use super::objects::instantiate;
use crate::abi::{VaList, forward_variadic};
use crate::env::Env;
use crate::locals::Ref;
use crate::pointers::{CText, Id};
use crate::types::{JniType, is_float, slot_from_c};

pub extern "C" fn find<const STATIC: bool>(env: Env, class: Ref, name: CText, descriptor: CText) -> Id<Method> {
    env.run(|t| {
        let class = class.class(t)?;
        let name = name.get().unwrap_or("<init>".into());
        let descriptor = descriptor.or_empty();
        t.initialize(class, Trigger::Reflection)?;
        let inherits = !name.starts_with(b"<");
        let found =
            if inherits { class.find_method(name, descriptor) } else { class.declared_method(name, descriptor) };
        if let Some(method) = found.filter(|method| method.is_static() == STATIC) {
            return Ok(Some(method).into());
        }
        // HotSpot gives the bare name when it has never met that name.
        if class.superclasses().all(|class| class.methods().all(|method| method.name() != name)) {
            return Err(t.throw(Exception::NoSuchMethodError, name));
        }
        let prefix = if STATIC { "static " } else { "" };
        let class = class.descriptor();
        let class = String::from_utf8_lossy(&class);
        Err(t.throw(Exception::NoSuchMethodError, format_args!("{prefix}{class}.{name}{descriptor}")))
    })
}

pub extern "C" fn from_reflected(env: Env, executable: Ref) -> Id<Method> {
    env.run(|t| {
        let executable = executable.require(t)?;
        let method = reflected_method(t, t.obj(executable));
        if let Some(method) = method {
            t.initialize(method.class(), Trigger::Reflection)?;
        }
        Ok(method.into())
    })
}

pub extern "C" fn to_reflected(env: Env, _class: Ref, method: Id<Method>) -> Ref {
    env.run_for_value(|t| method.get(t).and_then(|method| reflect_method(t, method)))
}

/// A way in which C code passes the arguments of a Java method, which fit its descriptor.
pub trait Arguments {
    /// Gives the bits of each argument in turn, when told its type.
    ///
    /// # Safety
    /// The result is called once for each parameter at most.
    unsafe fn reader(self) -> impl FnMut(BasicType) -> u64;
}

/// A `va_list`.
#[repr(transparent)]
pub struct List(pub(crate) *const VaList);

impl Arguments for List {
    unsafe fn reader(self) -> impl FnMut(BasicType) -> u64 {
        // SAFETY: the promise of the trait. The caller's own list must stay as it is.
        let mut list = unsafe { (*self.0).clone() };
        move |kind| {
            // SAFETY: the promises of the trait and of the caller.
            let bits = unsafe { list.next(is_float(kind)) };
            // C promotes a variadic `float` to `double`.
            if kind == BasicType::Float { (f64::from_bits(bits) as f32).to_bits().into() } else { bits }
        }
    }
}

/// An array of `jvalue` unions.
#[repr(transparent)]
pub struct Array(pub(crate) *const u64);

impl Arguments for Array {
    unsafe fn reader(mut self) -> impl FnMut(BasicType) -> u64 {
        move |_| {
            // SAFETY: the promises of the trait and of the caller. Each member starts in the low bits.
            let bits = unsafe { self.0.read_volatile() };
            self.0 = self.0.wrapping_add(1);
            bits
        }
    }
}

/// Appends the arguments of a call. The list is too large to return cheaply.
#[inline(always)]
fn read_values(context: &Context, method: MethodRef, args: impl Arguments, values: &mut SmallVec<[Value; 12]>) {
    // SAFETY: it is called once for each parameter.
    let mut next = unsafe { args.reader() };
    for &kind in method.basic_types().0 {
        // SAFETY: C code passes a `jobject` for each reference, and the slot is rooted at once.
        values.push(unsafe { Value::from_slot(context, kind, slot_from_c(context, kind, next(kind))) });
    }
}

/// Calls a method on `receiver`, or without one, selecting it by the receiver's class if `select` is set.
fn invoke(
    t: &mut Thread,
    receiver: Option<Handle>,
    method: Id<Method>,
    args: impl Arguments,
    select: bool,
) -> Result<Value, Thrown> {
    let method = method.get(t)?;
    if method.is_static() != receiver.is_none() {
        let wanted = if receiver.is_none() { "static" } else { "instance" };
        return Err(
            t.throw(Exception::IncompatibleClassChangeError, format_args!("Expected {wanted} method '{method}'"))
        );
    }
    let mut values = SmallVec::new();
    if let Some(receiver) = receiver {
        values.push(receiver.into());
    }
    read_values(t, method, args, &mut values);
    let is_virtual = select && method.table_slot().is_some();
    // SAFETY: the JNI specification makes the C code answer for the types.
    ijen_os::float::with_defaults(|| unsafe {
        if is_virtual { t.call_virtual_unchecked(method, &values) } else { t.call_unchecked(method, &values) }
    })
}

pub extern "C" fn call_virtual<T: JniType, A: Arguments>(env: Env, receiver: Ref, method: Id<Method>, args: A) -> T {
    env.run_for_value(|t| receiver.require(t).and_then(|receiver| invoke(t, Some(receiver), method, args, true)))
}

pub extern "C" fn call_exact<T: JniType, A: Arguments>(
    env: Env,
    receiver: Ref,
    _class: Ref,
    method: Id<Method>,
    args: A,
) -> T {
    env.run_for_value(|t| receiver.require(t).and_then(|receiver| invoke(t, Some(receiver), method, args, false)))
}

pub extern "C" fn call_static<T: JniType, A: Arguments>(env: Env, _class: Ref, method: Id<Method>, args: A) -> T {
    env.run_for_value(|t| invoke(t, None, method, args, false))
}

pub extern "C" fn construct<A: Arguments>(env: Env, class: Ref, constructor: Id<Method>, args: A) -> Ref {
    env.run_for_value(|t| {
        let object = instantiate(t, class)?;
        invoke(t, Some(object), constructor, args, false).map(|_| object)
    })
}

#[unsafe(naked)]
pub unsafe extern "C" fn virtual_variadic<T: JniType>() {
    forward_variadic!(3, call_virtual::<T, List>)
}

#[unsafe(naked)]
pub unsafe extern "C" fn exact_variadic<T: JniType>() {
    forward_variadic!(4, call_exact::<T, List>)
}

#[unsafe(naked)]
pub unsafe extern "C" fn static_variadic<T: JniType>() {
    forward_variadic!(3, call_static::<T, List>)
}

#[unsafe(naked)]
pub unsafe extern "C" fn construct_variadic() {
    forward_variadic!(3, construct::<List>)
}
