//! Links the call sites of lambdas, concatenations, records and switches without the library's method handles, which
//! take tens of milliseconds to start. An unusual or invalid site is left to the library, so that it throws its own
//! errors.

use std::sync::LazyLock;

use ijen_binding::vm_options;
use ijen_classfile::{ClassBuilder, Constant, DynamicRef, Kind, MemberRef, RefKind};
use ijen_natives::loaders;
use ijen_runtime::{ClassRef, Definition, Hidden, LinkedCall, Thread, Thrown, Trigger};

use super::link::pool_of;
use super::{concat, lambda, record, switch};

/// A dynamically-computed call site (JVMS §5.4.3.6).
pub(crate) struct Site<'a> {
    pub caller: ClassRef,
    pub call: DynamicRef<'a>,
    /// The static arguments, unresolved, with their pool indices.
    pub arguments: Vec<(u16, Constant<'a>)>,
}

type SiteLinker = fn(&mut Thread, &Site<'_>) -> Result<Option<LinkedCall>, Thrown>;

const LAMBDAS: &str = "java/lang/invoke/LambdaMetafactory";
const SWITCHES: &str = "java/lang/runtime/SwitchBootstraps";
const FIRST_PARAMETERS: &[u8] =
    b"(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/invoke/MethodType;";
const RESULT: &[u8] = b")Ljava/lang/invoke/CallSite;";

/// Each bootstrap method's class, name and further parameters.
const LINKERS: [(&str, &str, &str, SiteLinker); 5] = [
    (SWITCHES, "typeSwitch", "[Ljava/lang/Object;", switch::link_on_type),
    (SWITCHES, "enumSwitch", "[Ljava/lang/Object;", switch::link_on_enum),
    (
        LAMBDAS,
        "metafactory",
        "Ljava/lang/invoke/MethodType;Ljava/lang/invoke/MethodHandle;Ljava/lang/invoke/MethodType;",
        lambda::link_plain,
    ),
    (LAMBDAS, "altMetafactory", "[Ljava/lang/Object;", lambda::link_with_options),
    (
        "java/lang/invoke/StringConcatFactory",
        "makeConcatWithConstants",
        "Ljava/lang/String;[Ljava/lang/Object;",
        concat::link,
    ),
];

fn linker_for(method: &MemberRef<'_>) -> Option<SiteLinker> {
    if method.class_name == "java/lang/runtime/ObjectMethods" {
        return (method.name == "bootstrap" && method.descriptor == record::BOOTSTRAP).then_some(record::link);
    }
    let further = method.descriptor.0.strip_prefix(FIRST_PARAMETERS)?.strip_suffix(RESULT)?;
    let (.., linker) = LINKERS.into_iter().find(|&(class, name, parameters, _)| {
        method.class_name == class && method.name == name && further == parameters.as_bytes()
    })?;
    Some(linker)
}

/// Whether the command line has a property that makes the library link in another way, or show what it generates.
fn is_library_configured() -> bool {
    const PREFIXES: [&[u8]; 5] = [
        b"jdk.internal.lambda.",
        b"jdk.invoke.",
        b"java.lang.invoke.MethodHandle.DUMP_",
        b"java.lang.invoke.MethodHandle.TRACE_",
        b"java.lang.invoke.StringConcatFactory.",
    ];
    static IS_CONFIGURED: LazyLock<bool> = LazyLock::new(|| {
        let mut keys = vm_options().properties.iter().map(|(key, _)| key.as_encoded_bytes());
        keys.any(|key| PREFIXES.iter().any(|prefix| key.starts_with(prefix)))
    });
    *IS_CONFIGURED
}

/// Links a call site whose bootstrap method is one of the known ones; `None` if the library must link it.
pub(crate) fn link(t: &mut Thread, caller: ClassRef, call: DynamicRef<'_>) -> Result<Option<LinkedCall>, Thrown> {
    let recognize = || {
        let pool = pool_of(&caller);
        let specifier = caller.file()?.bootstrap_method(call.bootstrap)?;
        let Constant::MethodHandle { kind: RefKind::InvokeStatic, member } = pool.constant(specifier.handle)? else {
            return None;
        };
        let Constant::Method(method) = pool.constant(member)? else { return None };
        let linker = linker_for(&method)?;
        let arguments = specifier.arguments.map(|index| Some((index, pool.constant(index)?))).collect::<Option<_>>()?;
        Some((method.class, linker, Site { caller, call, arguments }))
    };
    // The linkers take the pool and the members from one class, which a redefined class does not have.
    match recognize().filter(|_| caller == caller.original() && !is_library_configured()) {
        Some((class, linker, site)) if t.resolve_class(caller, class.get())?.loader().is_boot() => linker(t, &site),
        _ => Ok(None),
    }
}

/// Defines and initializes a hidden nestmate of `host`; `None` if it is too large for a class file, or if the
/// loader knows a class of its name, which its code would take for itself.
///
/// # Safety
/// The class is well formed and type safe: nothing verifies it or controls its access.
pub unsafe fn define(t: &mut Thread, host: ClassRef, class: &mut ClassBuilder) -> Result<Option<ClassRef>, Thrown> {
    let Ok(bytes) = class.finish() else { return Ok(None) };
    let nest_host = t.nest_host(host)?;

    let definition = Definition {
        source: Some(nest_host.to_string().into()),
        protection_domain: loaders::protection_domain(t, host),
        trusted: true,
        hidden: Some(Hidden { nest_host: Some(nest_host), strong: true }),
        ..Definition::new(bytes.into())
    };
    let class = t.define_class(host.loader(), definition)?;
    if class.file().is_some_and(|file| host.loader().find_loaded(file.name()).is_some()) {
        return Ok(None);
    }
    t.initialize(class, Trigger::Vm)?;
    Ok(Some(class))
}

/// The local variable of each parameter, when the first is at `first`.
pub(crate) fn locals(kinds: impl IntoIterator<Item = Kind>, first: u16) -> impl Iterator<Item = (Kind, u16)> {
    kinds.into_iter().scan(first, |next, kind| Some((kind, std::mem::replace(next, *next + kind.slots() as u16))))
}
