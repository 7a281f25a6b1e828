//! Converting between descriptors and the library's `Class` and `MethodType` objects.

use ijen_binding::{KnownClass, KnownField, KnownMethod, Reference};
use ijen_classfile::{ClassFlags, FieldType, JavaStr, MethodDescriptor};
use ijen_loader::package_of;
use ijen_runtime::{ClassRef, Context, Handle, Obj, Thread, Thrown};
use smallvec::SmallVec;

use super::NATIVES;

const METHOD_TYPE: &str = "java/lang/invoke/MethodType";

/// The classes that a method descriptor names.
pub(crate) struct MethodClasses<'a> {
    pub descriptor: JavaStr<'a>,
    pub parameters: SmallVec<[ClassRef; 8]>,
    pub result: ClassRef,
}

impl<'a> MethodClasses<'a> {
    /// Resolves the types of a descriptor in the pool of `from` (JVMS §5.4.3.5).
    pub fn resolve(t: &mut Thread, from: ClassRef, descriptor: JavaStr<'a>) -> Result<Self, Thrown> {
        let parts = MethodDescriptor::parse(descriptor).expect("format checking has read the descriptor");
        // HotSpot asks neither the loader nor a security manager until it meets a type that is not always visible.
        let mut is_neutral = true;
        let mut resolve = |part: Option<FieldType<'_>>| {
            if is_neutral && let Some(name) = part.and_then(|it| it.class_name()) {
                match always_visible(t, name)? {
                    Some(class) => return Ok(class),
                    None => is_neutral = false,
                }
            }
            resolve_type(t, from, part)
        };
        let parameters = parts.parameters().map(|it| resolve(Some(it))).collect::<Result<_, _>>()?;
        Ok(Self { descriptor, parameters, result: resolve(parts.result())? })
    }
}

/// The public class of `java.lang` or `java.lang.invoke` with this name, or the array of one or of a primitive type.
fn always_visible(t: &mut Thread, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
    let dimensions = name.iter().take_while(|&&byte| byte == b'[').count();
    let is_candidate = match &name.0[dimensions..] {
        [_] if dimensions > 0 => true,
        element => matches!(package_of(&element[dimensions.min(1)..]), b"java/lang" | b"java/lang/invoke"),
    };
    if !is_candidate {
        return Ok(None);
    }
    Ok(t.find_class(t.runtime().boot_loader(), name)?.filter(|class| class.flags().contains(ClassFlags::PUBLIC)))
}

fn resolve_type(t: &mut Thread, from: ClassRef, descriptor: Option<FieldType<'_>>) -> Result<ClassRef, Thrown> {
    let class = t.load_type(from, descriptor)?;
    t.check_class_access(from, class).map(|()| class)
}

/// The `Class` for a field descriptor in the pool of `from`.
pub(crate) fn field_type(t: &mut Thread, from: ClassRef, descriptor: JavaStr<'_>) -> Result<Handle, Thrown> {
    let class = resolve_type(t, from, FieldType::parse(descriptor))?;
    Ok(mirror(t, class))
}

/// The `MethodType` for a method descriptor in the pool of `from`.
pub(crate) fn method_type(t: &mut Thread, from: ClassRef, descriptor: JavaStr<'_>) -> Result<Handle, Thrown> {
    static FIND: KnownMethod = KnownMethod::new(
        NATIVES,
        "findMethodHandleType",
        "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;",
    );
    let MethodClasses { parameters, result, .. } = MethodClasses::resolve(t, from, descriptor)?;
    let parameters = t.new_object_array(t.core().class, parameters, |t, class| Ok(Some(mirror(t, class))))?;
    let found = FIND.call(t, &[mirror(t, result).into(), parameters.into()])?;
    Ok(found.handle().expect("the library finds a type or throws"))
}

pub(crate) fn mirror(context: &Context, class: ClassRef) -> Handle {
    context.root(context.mirror(class.original()))
}

/// The descriptor of a `Class` or a `MethodType`.
pub fn descriptor_of(context: &Context, object: Obj<'_>) -> Option<Vec<u8>> {
    static CLASS: KnownClass = KnownClass::new(METHOD_TYPE);
    static RESULT: KnownField<Reference> = KnownField::new(METHOD_TYPE, "rtype");
    static PARAMETERS: KnownField<Reference> = KnownField::new(METHOD_TYPE, "ptypes");
    let of_class = |mirror| Some(context.mirrored(mirror)?.descriptor());
    if !CLASS.is_instance(context, object) {
        return of_class(object);
    }
    let parameters = PARAMETERS.get(context, object)?;
    let mut descriptor = vec![b'('];
    for index in 0..parameters.len() {
        descriptor.extend(of_class(parameters.ref_element(index)?)?);
    }
    descriptor.push(b')');
    descriptor.extend(of_class(RESULT.get(context, object)?)?);
    Some(descriptor)
}
