//! What stack walks need to know of a method, derived once from its annotations and its class.

use ijen_binding::vm_options;
use ijen_runtime::MethodRef;

/// What a stack walk needs to know of a method.
#[derive(Clone, Copy)]
pub(crate) struct Marks(u8);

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
    let hides = !vm_options().flags.is_on("ShowHiddenFrames");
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
pub fn is_caller_sensitive(method: MethodRef) -> bool {
    Marks::of(method).has(Marks::CALLER_SENSITIVE)
}

/// Whether stack traces leave a method out.
pub(crate) fn is_hidden(method: MethodRef) -> bool {
    Marks::of(method).has(Marks::HIDDEN)
}

/// Whether the method is one of the natives that enter and leave a continuation. HotSpot has no frames for these.
pub(crate) fn switches_stacks(method: MethodRef) -> bool {
    method.is_native() && method.class().loader().is_boot() && method.class().name() == "jdk/internal/vm/Continuation"
}
