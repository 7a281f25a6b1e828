//! Who is calling: which frames count, and the natives that look for a caller.

use std::ops::ControlFlow;
use std::sync::OnceLock;

use ijen_loader::LoaderId;
use ijen_runtime::{ClassRef, Context, Exception, Handle, LoaderRef, MethodRef, Thread, Thrown};

use super::continuations::switches_stacks;
use super::state;
use crate::binding::{Bindings, natives};
use crate::classes;
use crate::known::KnownMethod;

pub(super) const REFLECTION: Bindings = Bindings {
    class: "jdk/internal/reflect/Reflection",
    natives: natives!["getCallerClass" => caller_class],
    intrinsics: &[],
};

pub(super) const SECURITY_MANAGER: Bindings = Bindings {
    class: "java/lang/SecurityManager",
    natives: natives!["getClassContext" => class_context],
    intrinsics: &[],
};

/// What a stack walk needs to know of a method.
#[derive(Clone, Copy)]
pub(super) struct Marks(u8);

impl Marks {
    /// Traces leave it out.
    pub const HIDDEN: u8 = 1;
    pub const CALLER_SENSITIVE: u8 = 2;
    /// It only passes on a reflective call or a method handle's, so it is nobody's caller.
    pub const FORWARDS: u8 = 4;
    pub const FILLS_TRACE: u8 = 8;
    pub const CONSTRUCTS: u8 = 16;
    pub const USES_RESERVED_STACK: u8 = 32;

    #[inline]
    pub fn of(method: MethodRef) -> Self {
        Self(method.marks(|| derive_marks(method)))
    }

    #[inline]
    pub fn has(self, mark: u8) -> bool {
        self.0 & mark != 0
    }
}

#[cold]
fn derive_marks(method: MethodRef) -> u8 {
    let (class, version) = (method.class(), method.version());
    let annotations = version.file().filter(|_| class.is_privileged()).map(|file| file.annotation_names(method.info()));
    let hides = !state().settings.flags.is_on("ShowHiddenFrames");
    let annotated = annotations.into_iter().flatten().map(|annotation| match annotation.as_bytes() {
        b"Ljdk/internal/vm/annotation/Hidden;" if hides => Marks::HIDDEN,
        b"Ljdk/internal/reflect/CallerSensitive;" => Marks::CALLER_SENSITIVE,
        b"Ljava/lang/invoke/LambdaForm$Compiled;" => Marks::FORWARDS,
        b"Ljdk/internal/vm/annotation/ReservedStackAccess;" => Marks::USES_RESERVED_STACK,
        _ => 0,
    });
    let is_invoke = class.loader().is_boot() && class.name() == "java/lang/reflect/Method" && method.name() == "invoke";
    let evident = [
        (hides && class.is_hidden() || switches_stacks(method), Marks::HIDDEN),
        (is_invoke || class.extends_boot_class("jdk/internal/reflect/MethodAccessorImpl"), Marks::FORWARDS),
        (method.name() == "fillInStackTrace", Marks::FILLS_TRACE),
        (method.is_constructor(), Marks::CONSTRUCTS),
    ];
    evident.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).chain(annotated).fold(0, |all, it| all | it)
}

/// Whether a privileged method is annotated `@CallerSensitive`.
pub(crate) fn is_caller_sensitive(method: MethodRef) -> bool {
    Marks::of(method).has(Marks::CALLER_SENSITIVE)
}

/// Whether stack traces leave a method out.
pub(crate) fn is_hidden(method: MethodRef) -> bool {
    Marks::of(method).has(Marks::HIDDEN)
}

/// The platform and application loaders, which the library keeps for ever.
#[derive(Default)]
pub(super) struct BuiltInLoaders(OnceLock<[LoaderId; 2]>);

impl BuiltInLoaders {
    pub fn find(&self, t: &mut Thread) -> Result<(), Thrown> {
        let mut id_of = |getter| {
            let getter = KnownMethod::new("jdk/internal/loader/ClassLoaders", getter, "()Ljava/lang/ClassLoader;");
            let loader = getter.call(t, &[])?.handle();
            Ok(classes::loader_of(t, loader.map(|loader| t.obj(loader))).id())
        };
        let ids = [id_of("platformClassLoader")?, id_of("appClassLoader")?];
        self.0.get_or_init(|| ids);
        Ok(())
    }

    /// Whether the loader is one of the two, or the boot loader.
    #[inline]
    pub fn contains(&self, loader: LoaderRef) -> bool {
        loader.is_boot() || self.0.get().is_some_and(|ids| ids.contains(&loader.id()))
    }

    fn is_platform(&self, loader: LoaderRef) -> bool {
        self.0.get().is_some_and(|[platform, _]| *platform == loader.id())
    }
}

/// Shows the methods on the stack that can be callers.
fn find_caller<T>(context: &Context, mut pick: impl FnMut(MethodRef) -> Option<T>) -> Option<T> {
    context.walk(|frame| {
        let picked = if Marks::of(frame.method).has(Marks::FORWARDS) { None } else { pick(frame.method) };
        picked.map_or(ControlFlow::Continue(()), ControlFlow::Break)
    })
}

fn caller_class(t: &mut Thread) -> Result<Option<ClassRef>, Thrown> {
    let mut depth = 0;
    // This native is frame 0, and the method that asks is frame 1.
    let caller = t.walk(|frame| {
        depth += 1;
        match (depth - 1, Marks::of(frame.method)) {
            (1, marks) if !marks.has(Marks::CALLER_SENSITIVE) => ControlFlow::Break(Err(())),
            (2.., marks) if !marks.has(Marks::FORWARDS) => ControlFlow::Break(Ok(frame.method.class())),
            _ => ControlFlow::Continue(()),
        }
    });
    caller.transpose().map_err(|()| t.throw(Exception::InternalError, "CallerSensitive annotation expected at frame 1"))
}

fn class_context(t: &mut Thread) -> Result<Handle, Thrown> {
    let mut callers = Vec::new();
    find_caller::<()>(t, |method| {
        callers.extend((!method.is_native()).then(|| method.class()));
        None
    });
    t.new_object_array(t.core().class, callers, |t, class| Ok(Some(t.root(t.mirror(class)))))
}

/// The nearest loader on the stack that is not the JDK's own, with which deserialization finds classes.
pub(super) fn latest_user_defined_loader(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    Ok(find_caller(t, |method| {
        let (class, loader) = (method.class(), method.class().loader());
        let is_users = !class.is_unchecked() && !state().loaders.is_platform(loader);
        loader.object(t).filter(|_| is_users).map(|loader| t.root(loader))
    }))
}
