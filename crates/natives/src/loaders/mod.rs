//! `ClassLoader` objects, and asking them for classes.

mod assertions;
mod boot_loader;
mod built_in;
mod define;
mod package_access;

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::fence;

use ijen_binding::{Bindings, KnownField, KnownMethod, Reference, natives, nothing_to_do};
use ijen_classfile::{BasicType, FieldType, JavaStr};
use ijen_loader::LoaderId;
use ijen_runtime::{
    ClassRef, Context, Exception, Handle, HiddenField, LoaderRef, Obj, Requester, Thread, Thrown, Trigger,
};
use parking_lot::Mutex;

use crate::objects::{binary_name, internal_name, mirror_handle, string_of};

pub(crate) use self::assertions::desired_status;
pub use self::assertions::{Assertions, set_assertions};
pub(crate) use self::boot_loader::JAVA_BASE;
pub use self::boot_loader::{append_to_boot_path, find_boot_class, patch_boot_module};
pub use self::built_in::BUILT_IN_LOADERS;
pub(crate) use self::package_access::{DOMAIN_OF_CLASS, check_package_access};
pub use self::package_access::{has_security_manager, protection_domain};

pub(crate) const LOADER: &str = "java/lang/ClassLoader";
const PLATFORM_LOADER: &str = "jdk/internal/loader/ClassLoaders$PlatformClassLoader";
const APPLICATION_LOADER: &str = "jdk/internal/loader/ClassLoaders$AppClassLoader";
/// Before Java 22, each accessor that reflection generates has a loader of this class to itself.
const ACCESSOR_LOADER: &str = "jdk/internal/reflect/DelegatingClassLoader";

/// The loader's id in the runtime; the boot loader's id until it is registered.
static ID: KnownField<u32> = KnownField::new(LOADER, "vmLoader");
static PARENT: KnownField<Reference> = KnownField::new(LOADER, "parent");
static NAME_AND_ID: KnownField<Reference> = KnownField::new(LOADER, "nameAndId");
static PARALLEL_LOCK_MAP: KnownField<Reference> = KnownField::new(LOADER, "parallelLockMap");
static LOAD_CLASS: KnownMethod = KnownMethod::new(LOADER, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
static ADD_CLASS: KnownMethod = KnownMethod::new(LOADER, "addClass", "(Ljava/lang/Class;)V");

const _: () = assert!(LoaderId::BOOT.0 == 0);

pub(crate) const BINDINGS: &[Bindings] =
    &[CLASS_LOADER, define::UNSAFE, boot_loader::BOOT_LOADER, boot_loader::IMAGE_BUFFER];

pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[
    (
        LOADER,
        &[
            HiddenField { name: "vmLoader", kind: BasicType::Int },
            HiddenField { name: "vmFirstModule", kind: BasicType::Reference },
        ],
    ),
    (package_access::PROTECTION_DOMAIN, &[HiddenField { name: "vmDomain", kind: BasicType::Long }]),
];

pub(crate) const CLASS_LOADER: Bindings = Bindings {
    class: LOADER,
    natives: natives![
        "registerNatives" => nothing_to_do,
        "defineClass0" => define::from_lookup,
        "defineClass1" => define::from_array,
        "defineClass2" => define::from_buffer,
        "findBootstrapClass" => find_bootstrap_class,
        "findLoadedClass0" => find_loaded_class,
        "retrieveDirectives" => assertions::directives,
    ],
    intrinsics: &[],
};

/// Held while a loader is registered, so that it gets only one record.
static REGISTRATION: Mutex<()> = Mutex::new(());

/// The runtime's loader for a `ClassLoader` object, registered at first use. Null is the boot loader.
pub fn loader_of(context: &Context, loader: Option<Obj<'_>>) -> LoaderRef {
    let Some(object) = loader else { return context.runtime().boot_loader() };
    let registered = || {
        let id = LoaderId(ID.get(context, object));
        fence(Acquire);
        (id != LoaderId::BOOT).then(|| context.loader(id).expect("a record lives as long as its loader"))
    };
    registered().unwrap_or_else(|| {
        let _one_at_a_time = REGISTRATION.lock();
        registered().unwrap_or_else(|| register(context, object))
    })
}

/// Like [`loader_of`], for the argument of a native.
pub(crate) fn loader_argument(context: &Context, loader: Option<Handle>) -> LoaderRef {
    loader_of(context, loader.map(|loader| context.obj(loader)))
}

fn register(context: &Context, object: Obj<'_>) -> LoaderRef {
    let name_of = |loader| match NAME_AND_ID.get(context, loader) {
        Some(name) => context.text(name).to_string(),
        None => context.class_of(loader).to_string(),
    };
    let is_built_in =
        has_boot_class(context, object, PLATFORM_LOADER) || has_boot_class(context, object, APPLICATION_LOADER);
    let parent_name = (!is_built_in)
        .then(|| PARENT.get(context, object).map_or_else(|| context.runtime().boot_loader().to_string(), name_of));
    let loader =
        context.register_loader(object, name_of(object), parent_name, has_boot_class(context, object, ACCESSOR_LOADER));
    fence(Release);
    ID.set(context, object, loader.id().0);
    loader
}

fn has_boot_class(context: &Context, loader: Obj<'_>, boot_class: &str) -> bool {
    let class = context.class_of(loader);
    class.name() == boot_class && class.loader().is_boot()
}

/// Whether a loader is the boot or the platform loader, which define the JDK's own classes.
pub(crate) fn is_privileged(context: &Context, loader: LoaderRef) -> bool {
    loader.object(context).is_none_or(|object| has_boot_class(context, object, PLATFORM_LOADER))
}

/// Whether a loader may define classes in a package. The package `java` and those below it belong to the JDK.
pub(crate) fn may_define(context: &Context, loader: LoaderRef, package: &[u8]) -> bool {
    !matches!(package.strip_prefix(b"java"), Some([] | [b'/', ..])) || is_privileged(context, loader)
}

/// Runs `work` holding the monitor of a loader that is not parallel capable.
pub(crate) fn with_loading_lock<T>(t: &mut Thread, loader: LoaderRef, work: impl FnOnce(&mut Thread) -> T) -> T {
    match loader.object(t).filter(|&object| PARALLEL_LOCK_MAP.get(t, object).is_none()) {
        Some(object) => t.synchronized(t.root(object), work),
        None => work(t),
    }
}

/// Asks a user-defined loader for a class (JVMS §5.3.2).
pub(crate) fn load_class(t: &mut Thread, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
    let object = loader.object(t).expect("the runtime asks only loaders that have objects");
    if has_boot_class(t, object, ACCESSOR_LOADER) {
        return t.find_class(loader_of(t, PARENT.get(t, object)), name);
    }
    let object = t.root(object);
    with_loading_lock(t, loader, |t| {
        // Another thread may have loaded it while this one waited for the lock.
        if let Some(class) = loader.find_loaded(name) {
            return Ok(Some(class));
        }
        let name = t.new_string(JavaStr(&binary_name(name)))?;
        let answer = LOAD_CLASS.call(t, &[object.into(), name.into()])?;
        Ok(answer.handle().and_then(|mirror| t.mirrored(t.obj(mirror))))
    })
}

/// Makes a loader's object keep a class that it has defined alive.
pub(crate) fn add_class(t: &mut Thread, loader: Handle, class: ClassRef) -> Result<(), Thrown> {
    let method = ADD_CLASS.get(t)?;
    t.call(method, &[loader.into(), mirror_handle(t, class).into()]).map(drop)
}

/// Whether a loader may be asked for this name, in internal form. It is HotSpot's test, which is looser than the
/// JVMS's.
fn is_searchable(name: &[u8]) -> bool {
    let is_well_formed = match name {
        [] | [b'/', ..] => false,
        [b'[', ..] => FieldType::parse(name).is_some(),
        _ => !name.contains(&b';') && !name.windows(2).any(|pair| pair == b"//"),
    };
    is_well_formed && name.len() <= usize::from(u16::MAX)
}

/// `Class.forName0`.
pub(crate) fn for_name(
    t: &mut Thread,
    name: Handle,
    initialize: bool,
    loader: Option<Handle>,
    caller: Option<Handle>,
) -> Result<ClassRef, Thrown> {
    if t.text(t.obj(name)).units().any(|unit| unit == u16::from(b'/')) {
        return Err(t.throw(Exception::ClassNotFoundException, string_of(t, name)));
    }
    let name = internal_name(t, name);
    let loader = loader_argument(t, loader);
    let found = if is_searchable(&name) { t.find_class(loader, JavaStr(&name))? } else { None };
    let class = found.ok_or_else(|| t.throw(Exception::ClassNotFoundException, JavaStr(&name)))?;
    if let Some(caller) = caller.and_then(|mirror| t.mirrored(t.obj(mirror))) {
        package_access::check_package_access(t, Requester::Class(caller), loader, class)?;
    }
    if initialize {
        mirror_handle(t, class);
        t.initialize(class, Trigger::Reflection)?;
    }
    Ok(class)
}

fn find_bootstrap_class(t: &mut Thread, name: Option<Handle>) -> Result<Option<ClassRef>, Thrown> {
    let name = name.map(|name| internal_name(t, name)).filter(|name| is_searchable(name));
    name.map_or(Ok(None), |name| t.find_class(t.runtime().boot_loader(), JavaStr(&name)))
}

fn find_loaded_class(t: &mut Thread, loader: Handle, name: Option<Handle>) -> Result<Option<ClassRef>, Thrown> {
    let Some(name) = name.map(|name| internal_name(t, name)) else { return Ok(None) };
    let loader = loader_argument(t, Some(loader));
    let name = JavaStr(&name);
    // Each of the library's loaders calls this first, so the event shows how they delegate.
    t.emit(ijen_runtime::Event::Asked { loader, name });
    Ok(loader.find_loaded(name))
}

/// The system class loader.
pub fn application_loader(t: &mut Thread) -> Result<LoaderRef, Thrown> {
    static GET: KnownMethod = KnownMethod::new(LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;");
    let loader = GET.call(t, &[])?.handle();
    Ok(loader_of(t, loader.map(|loader| t.obj(loader))))
}
