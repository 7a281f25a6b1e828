//! The natives of `InstrumentationImpl`. Most take the agent's index after the receiver.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;

use bytes::Bytes;
use hashbrown::HashSet;
use ijen_binding::{Bindings, KnownField, KnownMethod, Reference, Unused, natives};
use ijen_loader::ClassPath;
use ijen_natives::{exceptions, loaders};
use ijen_runtime::{ClassRef, Context, Exception, Handle, Notice, Thread, Thrown};

use super::start::{self, Failure, StartMode};
use super::{AGENTS, Agent, INSTRUMENTATION, native_prefixes, transform};
use crate::java::throw_new;

pub(super) const NATIVES: Bindings = Bindings {
    class: INSTRUMENTATION,
    natives: natives![
        "loadAgent0" => load_launcher_agent,
        "jarFile" => |t: &mut Thread, _: Unused, index| agent(t, index).and_then(|it| t.new_string(&*it.jar)),
        "isRetransformClassesSupported0" => |t: &mut Thread, _: Unused, it| Ok(agent(t, it)?.can_retransform),
        "isModifiableClass0" => |_: &mut Thread, _: Unused, _: Unused, class: ClassRef| Ok(class.is_redefinable()),
        "setHasTransformers" => set_has_transformers::<0>,
        "setHasRetransformableTransformers" => set_has_transformers::<1>,
        "setNativeMethodPrefixes" => native_prefixes::set,
        "retransformClasses0" => retransform,
        "redefineClasses0" => redefine,
        "getAllLoadedClasses0" => |t: &mut Thread| class_array(t, t.loaded_classes()),
        "getInitiatedClasses0" => initiated_classes,
        "getObjectSize0" => |t: &mut Thread, _: Unused, _: Unused, object: Handle| Ok(t.obj(object).size() as i64),
        "appendToClassLoaderSearch0" => append_to_search,
    ],
    intrinsics: &[],
};

pub(super) fn agent(t: &mut Thread, index: i64) -> Result<Arc<Agent>, Thrown> {
    let agent = AGENTS.read().get(index as usize).cloned();
    agent.ok_or_else(|| t.throw(Exception::InternalError, "no such agent"))
}

fn load_launcher_agent(t: &mut Thread, jar: Handle) -> Result<(), Thrown> {
    let jar = t.text(t.obj(jar)).to_string();
    let reason = match start::load(t, Path::new(&jar), Some("".as_ref()), StartMode::ExecutableJar) {
        Ok(()) => return Ok(()),
        Err(Failure::BadJar(reason)) => reason,
        Err(Failure::Threw(thrown)) => exceptions::describe_failure(t, thrown),
    };
    // The launcher catches the error, and does not print it.
    _ = writeln!(io::stderr(), "Agent failed to start: {reason}");
    Err(t.throw(Exception::InternalError, reason))
}

fn set_has_transformers<const KIND: usize>(t: &mut Thread, _: Unused, index: i64, has: bool) -> Result<(), Thrown> {
    agent(t, index)?.has_transformers[KIND].store(has, Release);
    Ok(())
}

fn retransform(t: &mut Thread, _: Unused, _: Unused, classes: Handle) -> Result<(), Thrown> {
    change_all(t, classes, |_, class| (Some(class), None))
}

fn redefine(t: &mut Thread, _: Unused, _: Unused, definitions: Handle) -> Result<(), Thrown> {
    const DEFINITION: &str = "java/lang/instrument/ClassDefinition";
    static CLASS: KnownField<Reference> = KnownField::new(DEFINITION, "mClass");
    static BYTES: KnownField<Reference> = KnownField::new(DEFINITION, "mClassFile");
    change_all(t, definitions, |t, definition| {
        let bytes = BYTES.get(t, t.obj(definition)).map(|array| Bytes::from(array.to_vec::<u8>()));
        (CLASS.load(t, definition), bytes)
    })
}

/// Redefines or retransforms the classes in an array. `read` gives an element's mirror, and any new class file for it.
fn change_all(
    t: &mut Thread,
    array: Handle,
    read: impl Fn(&Thread, Handle) -> (Option<Handle>, Option<Bytes>),
) -> Result<(), Thrown> {
    static UNMODIFIABLE: KnownMethod =
        KnownMethod::new("java/lang/instrument/UnmodifiableClassException", "<init>", "(Ljava/lang/String;)V");
    let mut requests = Vec::new();
    for index in 0..t.obj(array).len() {
        let (mirror, bytes) = t.obj(array).ref_element(index).map(|it| read(t, t.root(it))).unwrap_or_default();
        let class = mirror.and_then(|mirror| t.mirrored(t.obj(mirror)));
        let class = class.ok_or_else(|| t.raise(Exception::NullPointerException))?;
        if !class.is_redefinable() {
            return Err(throw_new(t, &UNMODIFIABLE, class));
        }
        requests.push((class, bytes));
    }
    change_classes(t, requests)
}

/// Redefines each class with its new class file, or else retransforms it. The caller keeps the classes alive.
pub fn change_classes(t: &mut Thread, requests: Vec<(ClassRef, Option<Bytes>)>) -> Result<(), Thrown> {
    let changed = requests.iter().map(|&(class, _)| class).collect();
    let changes = requests.into_iter().map(|(class, bytes)| (class, transform::new_version(t, class, bytes))).collect();
    t.redefine(changes)?;
    invalidate_reflection(t, &changed);
    for class in changed {
        t.announce(Notice::Redefined(class));
    }
    Ok(())
}

/// Has the library drop what it has cached of these classes, and of the subclasses that inherit members and
/// annotations.
fn invalidate_reflection(context: &Context, changed: &HashSet<ClassRef>) {
    static COUNT: KnownField<i32> = KnownField::new("java/lang/Class", "classRedefinedCount");
    let has_interface = changed.iter().any(|class| class.is_interface());
    for class in context.loaded_classes() {
        let is_stale = class.superclasses().any(|it| changed.contains(&it))
            || has_interface && changed.iter().any(|&it| it.is_interface() && class.is_subtype_of(it));
        if is_stale {
            let mirror = context.mirror(class);
            COUNT.set(context, mirror, COUNT.get(context, mirror).wrapping_add(1));
        }
    }
}

fn initiated_classes(t: &mut Thread, _: Unused, _: Unused, loader: Option<Handle>) -> Result<Handle, Thrown> {
    let mut classes = Vec::new();
    loaders::loader_of(t, loader.map(|it| t.obj(it))).for_each_class(|class| classes.push(class));
    class_array(t, classes)
}

fn class_array(t: &mut Thread, classes: Vec<ClassRef>) -> Result<Handle, Thrown> {
    // Making the array could otherwise unload some.
    let mirrors: Vec<_> = classes.into_iter().filter(|it| !it.is_primitive()).map(|it| t.root(t.mirror(it))).collect();
    t.new_object_array(t.core().class, mirrors, |_, mirror| Ok(Some(mirror)))
}

fn append_to_search(t: &mut Thread, _: Unused, _: Unused, jar: Handle, is_for_boot: bool) -> Result<(), Thrown> {
    let jar = t.text(t.obj(jar)).to_string();
    if !is_for_boot {
        return start::extend_class_path(t, &jar);
    }
    loaders::append_to_boot_path(ClassPath::parse_boot(jar));
    Ok(())
}
