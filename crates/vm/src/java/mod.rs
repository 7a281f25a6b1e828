//! Calling Java from Rust, and Rust from Java, with every type checked.

mod convert;
mod value;

use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};

use ijen_classfile::{BasicType, JavaStr, mutf8};
use ijen_runtime::{Args, ClassRef, Definition, Exception as Kind, MethodRef, Slot, Thread, Thrown, Trigger};

pub use value::{Exception, FromValue, Object, Value};

use crate::unwind::abort_on_panic;

type Native = dyn Fn(&mut Java<'_>, Vec<Value>) -> Result<Value, Exception> + Send + Sync;

/// The closures of registered native methods, by method id. Each entry keeps its class alive, and so its id in use.
static NATIVES: RwLock<BTreeMap<u64, (Object, Arc<Native>)>> = RwLock::new(BTreeMap::new());

/// A thread of a running VM. Like native code, it is exempt from access control.
///
/// A method is named alone, or with the start of its descriptor, as in `append(I)`. The arguments must fit exactly one
/// method of that name: primitives by their own type, and objects by any of their supertypes.
///
/// A `Java` is lent to one closure on one thread. It cannot outlive the closure:
///
/// ```compile_fail,E0521
/// # use std::cell::Cell;
/// thread_local!(static KEPT: Cell<Option<&'static mut ijen_vm::Java<'static>>> = Cell::new(None));
/// # let mut vm = ijen_vm::Vm::boot(Default::default()).unwrap();
/// vm.with(|java| KEPT.set(Some(java)));
/// ```
///
/// Nor can another thread use it:
///
/// ```compile_fail,E0277
/// fn share(java: &mut ijen_vm::Java<'_>) {
///     std::thread::scope(|scope| _ = scope.spawn(|| java.class("Main")));
/// }
/// ```
pub struct Java<'t>(pub(crate) &'t mut Thread);

impl Java<'_> {
    /// The `Class` with this binary name, as the application's loader finds it.
    pub fn class(&mut self, name: &str) -> Result<Object, Exception> {
        self.catching(|t| {
            let loader = ijen_jdk::application_loader(t)?;
            let class = t.load_class(loader, JavaStr(&mutf8::encode_str(&name.replace('.', "/"))))?;
            Ok(Object::new(t, t.mirror(class)))
        })
    }

    /// Defines a class of the application's loader from its class file.
    pub fn define_class(&mut self, bytes: Vec<u8>) -> Result<Object, Exception> {
        self.catching(|t| {
            let loader = ijen_jdk::application_loader(t)?;
            let class = t.define_class(loader, Definition::new(bytes.into()))?;
            Ok(Object::new(t, t.mirror(class)))
        })
    }

    /// Calls a static method.
    pub fn call_static<R: FromValue>(
        &mut self,
        class: &Object,
        method: &str,
        arguments: &[Value],
    ) -> Result<R, Exception> {
        self.catching(|t| {
            let class = class_of_mirror(t, class)?;
            let (method, arguments) = select_method(t, class, method, arguments, |it| it.is_static())?;
            t.initialize(method.class(), Trigger::Reflection)?;
            let result = t.call(method, &arguments)?;
            convert_result(t, method, result)
        })
    }

    /// Calls an instance method.
    pub fn call<R: FromValue>(
        &mut self,
        receiver: impl Into<Value>,
        method: &str,
        arguments: &[Value],
    ) -> Result<R, Exception> {
        let receiver = receiver.into();
        self.catching(|t| {
            let (_, receiver) = convert::to_runtime(t, &receiver)?;
            let receiver = receiver.handle().ok_or_else(|| t.raise(Kind::NullPointerException))?;
            let is_wanted = |it: MethodRef| !it.is_static() && !it.is_constructor();
            let (method, mut arguments) = select_method(t, t.class_of(t.obj(receiver)), method, arguments, is_wanted)?;
            arguments.insert(0, receiver.into());
            let result = t.call_virtual(method, &arguments)?;
            convert_result(t, method, result)
        })
    }

    /// Makes an instance of a class.
    pub fn construct(&mut self, class: &Object, arguments: &[Value]) -> Result<Object, Exception> {
        self.catching(|t| {
            let class = class_of_mirror(t, class)?;
            let (constructor, mut arguments) = select_method(t, class, "<init>", arguments, |it| it.class() == class)?;
            let object = t.new_object(class)?;
            arguments.insert(0, object.into());
            t.call(constructor, &arguments)?;
            Ok(Object::new(t, t.obj(object)))
        })
    }

    /// An exception of the class with this binary name, for a native to return; or else what making it threw.
    pub fn exception(&mut self, class: &str, message: &str) -> Exception {
        let made = self.class(class).and_then(|class| self.construct(&class, &[message.into()]));
        match made {
            Ok(object) => Exception { object: Some(object), description: format!("{class}: {message}") },
            Err(failure) => failure,
        }
    }

    /// Makes a closure the body of a class's native methods of this name. Its arguments start with any receiver.
    pub fn register(
        &mut self,
        class: &Object,
        method: &str,
        body: impl Fn(&mut Java<'_>, Vec<Value>) -> Result<Value, Exception> + Send + Sync + 'static,
    ) -> Result<(), Exception> {
        let body: Arc<Native> = Arc::new(body);
        self.catching(|t| {
            let holder = class_of_mirror(t, class)?;
            let methods: Vec<_> = holder.methods().filter(|it| it.is_native() && is_named(*it, method)).collect();
            for method in &methods {
                NATIVES.write().expect("a panic aborts").insert(method.id().0, (class.clone(), Arc::clone(&body)));
                // SAFETY: the body converts the arguments and checks the result by the method's descriptor.
                unsafe { ijen_runtime::bind_native(*method, Some(call_closure)) };
            }
            if methods.is_empty() {
                return Err(t.throw(Kind::NoSuchMethodError, format_args!("{holder} has no native method {method}")));
            }
            Ok(())
        })
    }

    /// Runs `work` in a handle scope, and turns a pending exception into an [`Exception`].
    fn catching<T>(&mut self, work: impl FnOnce(&mut Thread) -> Result<T, Thrown>) -> Result<T, Exception> {
        self.0.scope(|t| work(t).map_err(|thrown| take_exception(t, thrown)))
    }
}

fn take_exception(t: &mut Thread, thrown: Thrown) -> Exception {
    let throwable = match t.take_exception(thrown) {
        Ok(throwable) => throwable,
        Err(uncaught) => return Exception { object: None, description: uncaught.to_string() },
    };
    let to_string = t.core().object.declared_method("toString", "()Ljava/lang/String;");
    let text = to_string
        .and_then(|it| t.call_virtual(it, &[throwable.into()]).map_err(|it| t.take_exception(it)).ok()?.handle());
    let description =
        text.map_or_else(|| t.class_of(t.obj(throwable)).to_string(), |text| t.text(t.obj(text)).to_string());
    Exception { object: Some(Object::new(t, t.obj(throwable))), description }
}

/// The linked class that a `Class` object stands for.
fn class_of_mirror(t: &mut Thread, class: &Object) -> Result<ClassRef, Thrown> {
    let class =
        t.mirrored(t.obj(class.handle(t))).ok_or_else(|| t.throw(Kind::IllegalArgumentException, "not a Class"))?;
    t.link(class)?;
    Ok(class)
}

fn is_named(method: MethodRef, pattern: &str) -> bool {
    let (name, descriptor) = pattern.split_at(pattern.find('(').unwrap_or(pattern.len()));
    *method.name() == *mutf8::encode_str(name) && method.descriptor().starts_with(&mutf8::encode_str(descriptor))
}

/// The one method of a class that the arguments fit.
fn select_method(
    t: &mut Thread,
    class: ClassRef,
    name: &str,
    arguments: &[Value],
    is_wanted: impl Fn(MethodRef) -> bool,
) -> Result<(MethodRef, Vec<ijen_runtime::Value>), Thrown> {
    let arguments = arguments.iter().map(|argument| convert::to_runtime(t, argument)).collect::<Result<Vec<_>, _>>()?;
    let mut fitting: Vec<MethodRef> = Vec::new();
    for supertype in class.superclasses().chain(class.all_interfaces().iter().copied()) {
        let candidates =
            supertype.methods().filter(|&it| is_named(it, name) && is_wanted(it) && it.name() != "<clinit>");
        for method in
            candidates.filter(|it| it.basic_types().0.len() == arguments.len() && !it.is_signature_polymorphic())
        {
            // A method with the parameters of an earlier one is overridden, or is a bridge.
            let mut fits =
                !fitting.iter().any(|known| known.signature().parameters().eq(method.signature().parameters()));
            for (parameter, &argument) in method.signature().parameters().zip(&arguments) {
                fits = fits && convert::fits(t, method, Some(parameter), argument)?;
            }
            if fits {
                fitting.push(method);
            }
        }
    }
    match fitting[..] {
        [method] => Ok((method, arguments.into_iter().map(|(_, value)| value).collect())),
        [] => Err(t.throw(Kind::NoSuchMethodError, format_args!("no method {name} of {class} takes these arguments"))),
        _ => {
            let names: Vec<_> = fitting.iter().map(|it| format!("{}{}", it.name(), it.descriptor())).collect();
            Err(t
                .throw(Kind::IllegalArgumentException, format_args!("name one of these methods: {}", names.join(", "))))
        }
    }
}

fn convert_result<R: FromValue>(t: &mut Thread, method: MethodRef, result: ijen_runtime::Value) -> Result<R, Thrown> {
    let wanted = std::any::type_name::<R>();
    R::from_value(convert::to_embedder(t, method.result_type(), result)?).map_err(|value| {
        t.throw(Kind::ClassCastException, format_args!("'{method}' returned {value:?}, which is no {wanted}"))
    })
}

/// The native body of each method that [`Java::register`] has bound.
fn call_closure(t: &mut Thread, method: MethodRef, args: Args) -> Result<Slot, Thrown> {
    let body = Arc::clone(&NATIVES.read().expect("a panic aborts")[&method.id().0].1);
    let argument = |(index, kind)| {
        let value = match kind {
            // SAFETY: the method's descriptor has this argument.
            BasicType::Reference => unsafe { args.obj(t, index) }.map(|object| t.root(object)).into(),
            // SAFETY: the method's descriptor has this argument.
            _ => ijen_runtime::Value::primitive(kind, unsafe { args.slot(index) }),
        };
        convert::to_embedder(t, kind, value)
    };
    let arguments = method.argument_types().enumerate().map(argument).collect::<Result<_, _>>()?;
    // The closure may have been replaced meanwhile, so this may also run its destructor.
    let outcome = abort_on_panic(|| {
        let body = body;
        body(&mut Java(t), arguments)
    });
    match outcome {
        Ok(value) => {
            let result = convert::to_runtime(t, &value)?;
            if !convert::fits(t, method, method.signature().result(), result)? {
                return Err(t.throw(Kind::ClassCastException, format_args!("'{method}' cannot return {value:?}")));
            }
            Ok(result.1.to_slot(t))
        }
        Err(Exception { object, description }) => Err(match object.map(|object| t.obj(object.handle(t))) {
            Some(throwable) if t.class_of(throwable).extends_boot_class("java/lang/Throwable") => {
                t.throw_object(throwable)
            }
            _ => t.throw(Kind::InternalError, description),
        }),
    }
}
