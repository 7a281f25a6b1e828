//! What a compiler may assume of the class library, apart from its [intrinsics](crate::intrinsics).

use ijen_classfile::{FieldFlags, Instruction};
use ijen_runtime::{ClassRef, Exception, FieldRef, Method};

use crate::intrinsics::IntrinsicId;

/// A field that the code for an intrinsic reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KnownField {
    /// The bytes of a string or of a string builder.
    TextBytes,
    /// The encoding of those bytes: 0 for Latin-1, and 1 for UTF-16.
    TextCoder,
    /// The number of characters in a string builder.
    BuilderLength,
    /// A string's hash code, or 0 if that has not been computed.
    StringHash,
    /// The object that a `Reference` refers to.
    Referent,
    /// The link of a `Reference`, which leads to itself while a cycle of the collector may clear it.
    Discovered,
}

impl KnownField {
    /// The field in the class of an intrinsic that uses it, or in a superclass.
    pub fn of(self, class: ClassRef) -> Option<FieldRef> {
        let name = match self {
            Self::TextBytes => "value",
            Self::TextCoder => "coder",
            Self::BuilderLength => "count",
            Self::StringHash => "hash",
            Self::Referent => "referent",
            Self::Discovered => "discovered",
        };
        class.superclasses().find_map(|class| class.field_named(name))
    }
}

/// The boxes that a `valueOf` method shares (JLS §5.1.7).
#[derive(Clone, Copy)]
pub struct BoxCache {
    /// The static field with the array of boxes.
    pub array: FieldRef,
    /// The value of the first box.
    pub least: i32,
}

impl BoxCache {
    /// The cache behind a `valueOf`; `None` if the method has none, or that is not initialized yet.
    pub fn of(method: &Method) -> Option<Self> {
        let class = method.class();
        let (name, least) = match IntrinsicId::of(method)? {
            IntrinsicId::IntValueOf => ("java/lang/Integer$IntegerCache", -128),
            IntrinsicId::LongValueOf => ("java/lang/Long$LongCache", -128),
            IntrinsicId::CharValueOf => ("java/lang/Character$CharacterCache", 0),
            _ => return None,
        };
        let cache = class.loader().find_loaded(name.into()).filter(|it| it.is_initialized() && it.is_trusted())?;
        Some(Self { array: cache.field_named("cache")?, least })
    }
}

/// Whether a method is part of the implementation of method handles, which folds to almost nothing when inlined.
pub fn is_method_handle_code(method: &Method) -> bool {
    is_in_invoke_package(method.class())
}

fn is_in_invoke_package(class: ClassRef) -> bool {
    class.loader().is_boot() && class.package() == b"java/lang/invoke"
}

/// Whether a method only passes on a reflective call or a method handle's, and so does not count as a caller.
pub fn is_trampoline(method: &Method) -> bool {
    let class = method.class();
    let is_form = |name| name == "Ljava/lang/invoke/LambdaForm$Compiled;";
    class.is_privileged() && method.class_file().annotation_names(method.info()).any(is_form)
        || class.loader().is_boot() && class.name() == "java/lang/reflect/Method" && method.name() == "invoke"
        || class.extends_boot_class("jdk/internal/reflect/MethodAccessorImpl")
}

/// What the library says about inlining one of its methods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InliningHint {
    /// It folds to almost nothing in its caller.
    Always,
    /// It is rare, or must have a frame of its own.
    Never,
    /// A native reads its arguments from its frame, so it is neither inlined nor compiled.
    Interpret,
}

/// The hint for a method, if it has one.
pub fn inlining_hint(method: &Method) -> Option<InliningHint> {
    let class = method.class();
    if !class.is_privileged() && !is_method_handle_code(method) {
        return None;
    }
    let is_inspected = match class.name().as_bytes() {
        b"java/lang/Thread" | b"java/lang/ScopedValue$Carrier" => method.name() == "runWith",
        b"java/security/AccessController" => method.name() == "executePrivileged",
        b"java/lang/Throwable" => method.name() == "getOurStackTrace",
        _ => false,
    };
    if is_inspected {
        return Some(InliningHint::Interpret);
    }
    let annotated = method.class_file().annotation_names(method.info()).find_map(|name| match name.as_bytes() {
        b"Ljdk/internal/vm/annotation/ForceInline;" => Some(InliningHint::Always),
        b"Ljdk/internal/vm/annotation/DontInline;" => Some(InliningHint::Never),
        _ => None,
    });
    annotated.or((is_method_handle_code(method) && class.is_hidden()).then_some(InliningHint::Always))
}

/// Whether a handler for a class takes one of the runtime exceptions that instructions throw.
pub fn catches(class: ClassRef, exception: Exception) -> bool {
    let is_index = exception == Exception::ArrayIndexOutOfBoundsException;
    let supertypes =
        ["java/lang/Throwable", "java/lang/Exception", "java/lang/RuntimeException", exception.class_name()];
    let name = class.name();
    class.loader().is_boot()
        && (supertypes.iter().any(|&it| name == it)
            || is_index && name == Exception::IndexOutOfBoundsException.class_name())
}

/// `String`, for a class of the boot loader, if it is the library's own.
pub fn string_class(user: ClassRef) -> Option<ClassRef> {
    user.loader().find_loaded("java/lang/String".into()).filter(|it| it.is_trusted())
}

/// Whether the Rust body of a method changes no object that exists already, other than by caching a hash.
pub fn only_reads(method: &Method) -> bool {
    let name = method.name().as_bytes();
    let starts_with_any = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start.as_bytes()));
    match method.class().name().as_bytes() {
        b"java/lang/Math" | b"java/lang/StrictMath" | b"java/lang/Class" | b"java/lang/Object" => {
            !name.starts_with(b"notify")
        }
        b"jdk/internal/util/ArraysSupport" => starts_with_any(&["mismatch", "vectorized"]),
        b"java/lang/Integer" | b"java/lang/Long" | b"jdk/internal/reflect/Reflection" => true,
        b"java/lang/String"
        | b"java/lang/StringLatin1"
        | b"java/lang/StringUTF16"
        | b"java/lang/StringCoding"
        | b"java/util/Arrays" => starts_with_any(&[
            "equals",
            "compareTo",
            "indexOf",
            "lastIndexOf",
            "startsWith",
            "endsWith",
            "substring",
            "count",
            "has",
            "copyOf",
        ]),
        _ => false,
    }
}

/// Whether a field is the target of a `CallSite`.
pub fn is_call_site_target(field: FieldRef) -> bool {
    field.class().name() == "java/lang/invoke/CallSite" && field.name() == "target"
}

/// Whether [`IntrinsicId::AllocateInstance`] of this class only allocates, and neither initializes nor throws.
pub fn is_plainly_allocated(class: ClassRef) -> bool {
    class.is_concrete() && class.is_initialized() && class.name() != "java/lang/Class"
}

/// If a field is `@Stable`, and so changes only from its default, how many dimensions of its elements are stable too.
/// Those are the dimensions of its declared type, since an `Object` may be any array of the program's.
pub fn stable_dimensions(field: FieldRef) -> Option<u8> {
    let class = field.class();
    let file = class.file().filter(|_| class.is_privileged())?;
    let is_stable = file.annotation_names(field.info()).any(|name| name == "Ljdk/internal/vm/annotation/Stable;");
    is_stable.then(|| field.descriptor().iter().take_while(|&&byte| byte == b'[').count() as u8)
}

/// Whether a class is one of the library's whose final fields nothing sets but their constructors.
fn has_constant_finals(class: ClassRef) -> bool {
    const PACKAGES: [&[u8]; 6] = [
        b"java/lang",
        b"java/lang/reflect",
        b"jdk/internal/reflect",
        b"jdk/internal/foreign",
        b"jdk/internal/foreign/layout",
        b"sun/invoke",
    ];
    let extends_updater = || class.superclass().is_some_and(|it| it.name().ends_with(b"FieldUpdater"));
    class.loader().is_boot() && (PACKAGES.contains(&class.package()) || extends_updater())
}

/// Whether a method is one that the VM has made for calls of `linkToNative`.
pub fn is_downcall(method: &Method) -> bool {
    method.is_native() && method.class().is_hidden() && is_method_handle_code(method)
}

/// Whether a field is final, and can be trusted not to change once its class or its object has been initialized.
pub fn is_trusted_final(field: FieldRef) -> bool {
    let class = field.class();
    let is_trusted = if field.is_static() {
        // `System.setOut` and its like change final fields (JLS §17.5.4).
        class.name() != "java/lang/System" && class.is_initialized()
    } else {
        // A method handle gets a new form when it is customized, and a call site a new target.
        class.is_hidden()
            || class.superclass().is_some_and(|it| it.name() == "java/lang/Record")
                && class.file().is_some_and(|it| it.record_components().is_some())
            || has_constant_finals(class)
            || crate::vectors::is_vector_code(class)
            || is_in_invoke_package(class)
                && !(class.name() == "java/lang/invoke/MethodHandle" && field.name() == "form")
                && !class.extends_boot_class("java/lang/invoke/CallSite")
    };
    field.flags().contains(FieldFlags::FINAL) && is_trusted && !is_reassigned(field)
}

/// Whether a final field is assigned outside its initializers, which class files before version 53 may do.
fn is_reassigned(field: FieldRef) -> bool {
    let class = field.class();
    let Some(file) = class.file().filter(|file| file.version.major < 53 && !class.is_trusted()) else { return false };
    let assigns = |instruction: Instruction<'_>| match instruction {
        Instruction::PutStatic(index) | Instruction::PutField(index) => {
            file.pool.member(index).is_some_and(|member| member.name == field.name())
        }
        _ => false,
    };
    let initializer = if field.is_static() { "<clinit>" } else { "<init>" };
    let mut others = class.methods().filter(|method| method.name() != initializer);
    others.any(|method| method.bytecode().is_some_and(|code| code.instructions().flatten().any(|(_, it)| assigns(it))))
}
