//! What stack walks need to know of a method, derived once from its annotations and its class.

use ijen_binding::vm_options;
use ijen_runtime::MethodRef;

/// A set of the constants below, cached in the method.
#[derive(Clone, Copy)]
pub(crate) struct MethodTraits(u8);

impl MethodTraits {
    /// Stack traces leave the method out.
    pub const HIDDEN: u8 = 1;
    /// The method is annotated `@CallerSensitive`.
    pub const CALLER_SENSITIVE: u8 = 2;
    /// The method only passes on a reflective call or a method handle's, so it does not count as a caller.
    pub const IS_TRAMPOLINE: u8 = 4;
    /// The method is named `fillInStackTrace`.
    pub const FILLS_TRACE: u8 = 8;
    pub const IS_CONSTRUCTOR: u8 = 16;
    /// The method is annotated `@ReservedStackAccess`, and may go on past the stack's limit.
    pub const USES_RESERVED_STACK: u8 = 32;
    /// The method is hidden unless `-XX:+ShowHiddenFrames` is on. It never counts as a caller.
    pub const HIDDEN_BY_DEFAULT: u8 = 64;

    #[inline]
    pub fn of(method: MethodRef) -> Self {
        Self(method.marks(|| derive_traits(method)))
    }

    #[inline]
    pub fn has(self, bit: u8) -> bool {
        self.0 & bit != 0
    }
}

#[cold]
fn derive_traits(method: MethodRef) -> u8 {
    let class = method.class();
    let version = method.version();
    let annotations = version.file().filter(|_| class.is_privileged()).map(|file| file.annotation_names(method.info()));
    let mut traits = 0;
    for annotation in annotations.into_iter().flatten() {
        traits |= match annotation.as_bytes() {
            b"Ljdk/internal/vm/annotation/Hidden;" => MethodTraits::HIDDEN_BY_DEFAULT,
            b"Ljdk/internal/reflect/CallerSensitive;" => MethodTraits::CALLER_SENSITIVE,
            b"Ljdk/internal/vm/annotation/ReservedStackAccess;" => MethodTraits::USES_RESERVED_STACK,
            _ => 0,
        };
    }
    if class.is_hidden() {
        traits |= MethodTraits::HIDDEN_BY_DEFAULT;
    }
    if traits & MethodTraits::HIDDEN_BY_DEFAULT != 0 && !vm_options().flags.is_on("ShowHiddenFrames")
        || switches_stacks(method)
    {
        traits |= MethodTraits::HIDDEN;
    }
    if ijen_regcode::library::is_trampoline(&method) {
        traits |= MethodTraits::IS_TRAMPOLINE;
    }
    if method.name() == "fillInStackTrace" {
        traits |= MethodTraits::FILLS_TRACE;
    }
    if method.is_constructor() {
        traits |= MethodTraits::IS_CONSTRUCTOR;
    }
    traits
}

/// Whether a privileged method is annotated `@CallerSensitive`.
pub fn is_caller_sensitive(method: MethodRef) -> bool {
    MethodTraits::of(method).has(MethodTraits::CALLER_SENSITIVE)
}

/// Whether stack traces leave a method out.
pub fn is_hidden(method: MethodRef) -> bool {
    MethodTraits::of(method).has(MethodTraits::HIDDEN)
}

/// Whether the method is one of the natives that enter and leave a continuation. HotSpot has no frames for these.
pub fn switches_stacks(method: MethodRef) -> bool {
    method.is_native() && method.class().loader().is_boot() && method.class().name() == "jdk/internal/vm/Continuation"
}
