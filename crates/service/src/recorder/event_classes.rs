//! The subclasses of `Event`. The VM gives each its fields and empty methods as it is defined, and registers it as it
//! is initialized. The library supplies the methods' bodies once a recording wants the event.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytes::Bytes;
use ijen_binding::{KnownMethod, jdk};
use ijen_classfile::{
    BasicType, ClassExtender, ClassFile, ClassFlags, ElementValue, FieldFlags, MethodFlags, Opcode, ParseOptions,
};
use ijen_runtime::{ClassRef, ClassState, Exception, FieldRef, Global, Handle, Thread, Thrown, Trigger, Value};
use parking_lot::Mutex;

use super::state::state;
use crate::agents;

/// The superclass of the events of `java.base`, and of [`PUBLIC_BASE`].
const BASE: &str = "jdk/internal/event/Event";
const PUBLIC_BASE: &str = "jdk/jfr/Event";
const METHODS: [(&str, &str); 5] =
    [("begin", "()V"), ("end", "()V"), ("commit", "()V"), ("isEnabled", "()Z"), ("shouldCommit", "()Z")];

/// The classes whose registration is put off, since it takes a tenth of a second and matters to no program that has
/// not started the recorder. `None` once it has started.
static DEFERRED: Mutex<Option<Vec<Global>>> = Mutex::new(Some(Vec::new()));
pub(super) static UNLOADED: AtomicU64 = AtomicU64::new(0);

/// The name and descriptor of the static field that holds the library's description of an event.
fn configuration_member() -> (&'static str, &'static str) {
    match jdk().release {
        ..21 => ("eventHandler", "Ljava/lang/Object;"),
        // These generate code that does not cast the value, and so would fail verification.
        21..25 => ("eventConfiguration", "Ljdk/jfr/internal/event/EventConfiguration;"),
        _ => ("eventConfiguration", "Ljava/lang/Object;"),
    }
}

/// See [`ijen_runtime::Transformer::add_members`].
pub fn add_members(file: &ClassFile, superclass: Option<ClassRef>) -> Option<Bytes> {
    let superclass = superclass.filter(|it| it.extends_boot_class(BASE))?;
    let (field_name, field_type) = configuration_member();
    let mut class = ClassExtender::new(file);
    if file.name() == PUBLIC_BASE && superclass.name() == BASE {
        // Its methods are final to the compiler only.
        file.methods.iter().find(|method| method.flags.contains(MethodFlags::FINAL))?;
        class.clear_method_flags(MethodFlags::FINAL);
    } else if file.flags.contains(ClassFlags::ABSTRACT) || file.find_field(field_name, field_type).is_some() {
        return None;
    } else {
        let hidden = FieldFlags::PRIVATE | FieldFlags::SYNTHETIC;
        class.field(hidden | FieldFlags::STATIC, field_name, field_type);
        for name in ["startTime", "duration"].into_iter().filter(|name| file.find_field(name, "J").is_none()) {
            class.field(hidden | FieldFlags::TRANSIENT, name, "J");
        }
        for (name, descriptor) in METHODS.into_iter().filter(|(name, it)| file.find_method(name, it).is_none()) {
            let body: &[_] = if descriptor == "()Z" { &[Opcode::Iconst0, Opcode::Ireturn] } else { &[Opcode::Return] };
            class
                .method(MethodFlags::PUBLIC | MethodFlags::SYNTHETIC, name, descriptor)
                .code(|code| _ = code.ops(body));
        }
    }
    class.finish().ok().map(Bytes::from)
}

fn configuration_field(class: ClassRef) -> Option<FieldRef> {
    if !class.is_concrete() || !class.extends_boot_class(BASE) {
        return None;
    }
    let (name, descriptor) = configuration_member();
    class.declared_field(name.into(), descriptor.into()).filter(|field| field.is_static())
}

/// Whether a class overrides a method of the public base with one of its own, which javac does not allow.
pub(super) fn is_excluded(class: ClassRef) -> bool {
    let overrides = |class: ClassRef| {
        let mut declared = METHODS.into_iter().filter_map(|(name, descriptor)| class.declared_method(name, descriptor));
        declared.any(|method| !method.flags().contains(MethodFlags::SYNTHETIC))
    };
    class.extends_boot_class(PUBLIC_BASE)
        && class.superclasses().take_while(|it| it.name() != PUBLIC_BASE).any(overrides)
}

/// What `@Registered` says, on the class or the nearest superclass.
fn registers_itself(class: ClassRef) -> bool {
    let says = |class: ClassRef| {
        let file = class.file()?;
        let annotations = file.annotations(file).ok()?;
        let annotation = annotations.iter().find(|it| it.descriptor == "Ljdk/jfr/Registered;")?;
        Some(annotation.elements.iter().all(|(_, value)| *value != ElementValue::Boolean(false)))
    };
    class.extends_boot_class(PUBLIC_BASE) && class.superclasses().find_map(says) == Some(true) && !is_excluded(class)
}

/// See [`ijen_runtime::Transformer::before_initializer`].
pub fn before_initializer(t: &mut Thread, class: ClassRef) -> Result<(), Thrown> {
    if configuration_field(class).is_none() || !registers_itself(class) {
        return Ok(());
    }
    if let Some(deferred) = &mut *DEFERRED.lock() {
        for unloaded in deferred.extract_if(.., |mirror| mirror.get(t).is_none()) {
            unloaded.release(t);
        }
        deferred.push(Global::weak(t, t.mirror(class)));
        return Ok(());
    }
    register(t, t.root(t.mirror(class)))
}

fn register(t: &mut Thread, mirror: Handle) -> Result<(), Thrown> {
    static REGISTER: KnownMethod = KnownMethod::new("jdk/jfr/FlightRecorder", "register", "(Ljava/lang/Class;)V");
    REGISTER.call(t, &[mirror.into()]).map(drop)
}

/// Registers the classes that have waited for the recorder to start. An invalid one stays without events.
pub(super) fn register_deferred(t: &mut Thread) {
    let deferred = DEFERRED.lock().take();
    for class in deferred.into_iter().flatten() {
        t.scope(|t| {
            if let Some(mirror) = class.get(t).map(|it| t.root(it)) {
                _ = register(t, mirror).map_err(|thrown| t.take_exception(thrown));
            }
        });
        class.release(t);
    }
}

pub(super) fn configuration(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    let Some(field) = configuration_field(class) else { return Ok(None) };
    t.initialize(class, Trigger::Vm)?;
    let mirror = t.root(t.mirror(class));
    let is_it = |it: &mut Global| it.get(t) == Some(t.obj(mirror));
    let deferred = DEFERRED.lock().as_mut().and_then(|all| all.extract_if(.., is_it).next());
    if let Some(deferred) = deferred {
        deferred.release(t);
        register(t, mirror)?;
    }
    Ok(t.get_field(None, field).handle())
}

pub(super) fn set_configuration(t: &mut Thread, class: ClassRef, value: Option<Handle>) -> Result<bool, Thrown> {
    let Some(field) = configuration_field(class) else { return Ok(false) };
    t.set_field(None, field, value.into()).map(|()| true)
}

/// A list of the event classes that are initialized, or that this thread is initializing or another has registered.
pub(super) fn all(t: &mut Thread) -> Result<Value, Thrown> {
    static AS_LIST: KnownMethod =
        KnownMethod::new("java/util/Arrays", "asList", "([Ljava/lang/Object;)Ljava/util/List;");
    let is_listed = |class: &ClassRef| {
        let is_configured = configuration_field(*class).map(|field| t.get_field(None, field) != Value::NULL);
        let is_usable = matches!(class.state(), ClassState::Initializing | ClassState::Initialized);
        is_usable && is_configured.is_some_and(|is_configured| is_configured || class.is_initialized())
    };
    let mirrors: Vec<_> = t.loaded_classes().into_iter().filter(is_listed).map(|it| t.root(t.mirror(it))).collect();
    let array = t.new_object_array(t.core().class, mirrors, |_, mirror| Ok(Some(mirror)))?;
    AS_LIST.call(t, &[array.into()])
}

pub(super) fn count_unloaded(class: ClassRef) {
    if class.extends_boot_class(BASE) {
        UNLOADED.fetch_add(1, Relaxed);
    }
}

/// Has the library instrument these classes. Before 22 they include those of its own that do I/O, and `Throwable`.
pub(super) fn instrument(t: &mut Thread, classes: Handle) -> Result<(), Thrown> {
    let mut changes = Vec::new();
    for index in 0..t.obj(classes).len() {
        let class = t.obj(classes).ref_element(index).and_then(|mirror| t.mirrored(mirror));
        let class = class.ok_or_else(|| t.raise(Exception::NullPointerException))?;
        if class.is_redefinable() {
            let bytes = t.scope(|t| instrumented(t, class))?;
            changes.push((class, agents::rebased_version(t, class, bytes)));
        }
    }
    t.redefine(changes)
}

fn instrumented(t: &mut Thread, class: ClassRef) -> Result<Bytes, Thrown> {
    const UPCALLS: &str = "jdk/jfr/internal/JVMUpcalls";
    static OLD: KnownMethod = KnownMethod::new(UPCALLS, "onRetransform", "(JZLjava/lang/Class;[B)[B");
    static NEW: KnownMethod = KnownMethod::new(UPCALLS, "onRetransform", "(JZZLjava/lang/Class;[B)[B");
    // What an agent has made of a class is kept as it was before the members were added.
    let base = agents::base_of(class);
    let file =
        ClassFile::parse(base.clone(), &ParseOptions { trusted: true, preview: true, ..ParseOptions::default() }).ok();
    let base = file.and_then(|file| add_members(&file, class.superclass())).unwrap_or(base);
    let bytes = t.new_primitive_array(BasicType::Byte, &base)?.into();
    let id = Value::Long(state().class_id(class.id()).cast_signed());
    let mirror = t.root(t.mirror(class)).into();
    let unused = false.into();
    let result = match NEW.find(t)? {
        Some(_) => NEW.call(t, &[id, unused, unused, mirror, bytes])?,
        None => OLD.call(t, &[id, unused, mirror, bytes])?,
    };
    Ok(result.handle().map_or(base, |array| t.obj(array).to_vec::<u8>().into()))
}
