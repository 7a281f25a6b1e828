//! `Method.invoke` and `Constructor.newInstance`, where the library leaves them to the VM.

use ijen_binding::{Bindings, KnownMethod, natives};
use ijen_runtime::{Exception, Handle, MethodRef, Thread, Thrown, Trigger, Value};
use smallvec::SmallVec;

use super::boxes::{boxed, throw_mismatch, unboxed_as};
use super::members::{method_argument, parameter_types};

static TARGET_EXCEPTION: KnownMethod =
    KnownMethod::new("java/lang/reflect/InvocationTargetException", "<init>", "(Ljava/lang/Throwable;)V");

pub(super) const fn method_accessor(class: &'static str) -> Bindings {
    Bindings { class, natives: const { natives!["invoke0" => invoke] }, intrinsics: &[] }
}

pub(super) const fn constructor_accessor(class: &'static str) -> Bindings {
    Bindings { class, natives: const { natives!["newInstance0" => new_instance] }, intrinsics: &[] }
}

fn invoke(
    t: &mut Thread,
    executable: Handle,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Result<Option<Handle>, Thrown> {
    let method = method_argument(t, executable)?;
    t.initialize(method.class(), Trigger::Reflection)?;
    let receiver = match receiver {
        _ if method.is_static() => None,
        None => return Err(t.raise(Exception::NullPointerException)),
        Some(receiver) if t.is_instance(t.obj(receiver), method.class()) => Some(receiver),
        Some(_) => {
            return Err(t.throw(Exception::IllegalArgumentException, "object is not an instance of declaring class"));
        }
    };
    let result = call(t, method, executable, receiver, arguments)?;
    boxed(t, method.result_type(), result)
}

fn new_instance(t: &mut Thread, executable: Handle, arguments: Option<Handle>) -> Result<Handle, Thrown> {
    let constructor = method_argument(t, executable)?;
    let class = constructor.class();
    t.initialize(class, Trigger::Reflection)?;
    if !class.is_concrete() {
        return Err(t.throw(Exception::InstantiationException, class));
    }
    let object = t.new_object(class).inspect(|&made| t.announce(ijen_runtime::Notice::Made(made)))?;
    call(t, constructor, executable, Some(object), arguments).map(|_| object)
}

/// Converts the arguments and makes the call, wrapping whatever that throws.
fn call(
    t: &mut Thread,
    method: MethodRef,
    executable: Handle,
    receiver: Option<Handle>,
    arguments: Option<Handle>,
) -> Result<Value, Thrown> {
    let given = arguments.map_or(0, |it| t.obj(it).len());
    let wanted = method.signature().parameters().count();
    if given != wanted {
        return Err(t.throw(Exception::IllegalArgumentException, "wrong number of arguments"));
    }
    let mut values: SmallVec<[Value; 8]> = receiver.into_iter().map(Value::from).collect();
    let types = parameter_types(t, method, executable);
    for index in 0..wanted {
        values.push(convert(t, types, arguments, index)?);
    }
    let is_virtual = method.table_slot().is_some();
    // SAFETY: each argument has been checked or converted, and the class is initialized.
    let result = unsafe {
        if is_virtual { t.call_virtual_unchecked(method, &values) } else { t.call_unchecked(method, &values) }
    };
    result.or_else(|thrown| {
        let cause = t.catch(thrown)?;
        let wrapper = TARGET_EXCEPTION.construct(t, &[cause.into()])?;
        Err(t.throw_object(t.obj(wrapper)))
    })
}

/// Checks the argument at `index` against its parameter's type, and unboxes and widens it if that is primitive.
fn convert(t: &mut Thread, types: Option<Handle>, arguments: Option<Handle>, index: usize) -> Result<Value, Thrown> {
    let element = |array: Option<Handle>| t.obj(array?).ref_element(index);
    let Some(wanted) = element(types).and_then(|mirror| t.mirrored(mirror)) else { return Err(throw_mismatch(t)) };
    let value = match element(arguments) {
        None if wanted.is_primitive() => return Err(t.raise(Exception::IllegalArgumentException)),
        None => Some(Value::NULL),
        Some(object) if wanted.is_primitive() => unboxed_as(t, object, wanted.basic_type()),
        Some(object) => t.is_instance(object, wanted).then(|| t.root(object).into()),
    };
    value.ok_or_else(|| throw_mismatch(t))
}
