//! Defining classes from bytes that Java code supplies.

use bytes::Bytes;
use ijen_binding::{Bindings, KnownField, Reference, Unused, direct_buffer, jdk, natives};
use ijen_classfile::JavaStr;
use ijen_runtime::{ClassRef, Definition, Exception, Handle, Hidden, LoaderRef, Thread, Thrown, Trigger};

use super::{is_privileged, loader_argument, with_loading_lock};
use crate::objects::{self, internal_name, string_of};

static CLASS_DATA: KnownField<Reference> = KnownField::new(objects::CLASS, "classData");

// The options of `ClassLoader.defineClass0`.
const NESTMATE: i32 = 1;
const HIDDEN: i32 = 2;
const STRONG: i32 = 4;
/// Makes the VM heed its own annotations in the class. Only the library can ask for it, for the code of method handles.
const VM_ANNOTATIONS: i32 = 8;

pub(super) const UNSAFE: Bindings =
    Bindings { class: "jdk/internal/misc/Unsafe", natives: natives!["defineClass0" => from_unsafe], intrinsics: &[] };

/// Checks that `length` bytes from `offset` lie within the `available` ones.
fn range(t: &mut Thread, offset: i32, length: i32, available: usize) -> Result<std::ops::Range<usize>, Thrown> {
    match (usize::try_from(offset), usize::try_from(length)) {
        (Ok(start), Ok(count)) if start + count <= available => Ok(start..start + count),
        (_, Err(_)) => Err(t.raise(Exception::ArrayIndexOutOfBoundsException)),
        _ => {
            let end = i64::from(offset) + i64::from(length);
            let message = format!("Array region {offset}..{end} out of bounds for length {available}");
            Err(t.throw(Exception::ArrayIndexOutOfBoundsException, message))
        }
    }
}

fn copy_of(t: &mut Thread, array: Handle, offset: i32, length: i32) -> Result<Bytes, Thrown> {
    let range = range(t, offset, length, t.obj(array).len())?;
    // SAFETY: each caller's descriptor makes it a `byte[]`, which is copied at once.
    Ok(Bytes::copy_from_slice(&unsafe { t.obj(array).elements() }[range]))
}

fn define(
    t: &mut Thread,
    loader: LoaderRef,
    name: Option<Handle>,
    definition: Definition<'_>,
) -> Result<ClassRef, Thrown> {
    let name = name.map(|name| internal_name(t, name));
    let privileged = definition.privileged || is_privileged(t, loader);
    let definition = Definition { name: name.as_deref().map(JavaStr), privileged, ..definition };
    if definition.hidden.is_some() {
        return t.define_class(loader, definition);
    }
    with_loading_lock(t, loader, |t| t.define_class(loader, definition))
}

fn new_definition(
    t: &Thread,
    bytes: Bytes,
    protection_domain: Option<Handle>,
    source: Option<Handle>,
) -> Definition<'static> {
    Definition { protection_domain, source: source.map(|it| string_of(t, it).into()), ..Definition::new(bytes) }
}

#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
pub(super) fn from_array(
    t: &mut Thread,
    loader: Option<Handle>,
    name: Option<Handle>,
    array: Handle,
    offset: i32,
    length: i32,
    domain: Option<Handle>,
    source: Option<Handle>,
) -> Result<ClassRef, Thrown> {
    let bytes = copy_of(t, array, offset, length)?;
    define(t, loader_argument(t, loader), name, new_definition(t, bytes, domain, source))
}

#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
pub(super) fn from_buffer(
    t: &mut Thread,
    loader: Option<Handle>,
    name: Option<Handle>,
    buffer: Handle,
    offset: i32,
    length: i32,
    domain: Option<Handle>,
    source: Option<Handle>,
) -> Result<ClassRef, Thrown> {
    let range = range(t, offset, length, direct_buffer::CAPACITY.get(t, t.obj(buffer)) as usize)?;
    let address = direct_buffer::ADDRESS.get(t, t.obj(buffer)) as *const u8;
    if address.is_null() {
        return Err(t.raise(Exception::NullPointerException));
    }
    // SAFETY: the library passes only direct buffers, which own `capacity` bytes at `address` while they are reachable.
    let given = unsafe { std::slice::from_raw_parts(address.add(range.start), range.len()) };
    let image = jdk().image.bytes();
    let is_in_image =
        image.as_ptr_range().contains(&given.as_ptr()) && given.as_ptr_range().end <= image.as_ptr_range().end;
    let bytes = if is_in_image { image.slice_ref(given) } else { Bytes::copy_from_slice(given) };
    define(t, loader_argument(t, loader), name, new_definition(t, bytes, domain, source))
}

#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
fn from_unsafe(
    t: &mut Thread,
    _: Unused,
    name: Option<Handle>,
    array: Handle,
    offset: i32,
    length: i32,
    loader: Option<Handle>,
    domain: Option<Handle>,
) -> Result<ClassRef, Thrown> {
    from_array(t, loader, name, array, offset, length, domain, None)
}

/// Defines a class, hidden or not, with the loader of `lookup`.
#[allow(clippy::too_many_arguments, reason = "they are the Java method's")]
pub(super) fn from_lookup(
    t: &mut Thread,
    _loader: Unused,
    lookup: ClassRef,
    name: Option<Handle>,
    array: Handle,
    offset: i32,
    length: i32,
    protection_domain: Option<Handle>,
    initialize: bool,
    options: i32,
    class_data: Option<Handle>,
) -> Result<ClassRef, Thrown> {
    let has = |option| options & option != 0;
    let nest_host = if has(NESTMATE) { Some(t.nest_host(lookup)?) } else { None };
    let definition = Definition {
        source: Some(nest_host.unwrap_or(lookup).to_string().into()),
        protection_domain,
        trusted: has(VM_ANNOTATIONS) && lookup.loader().is_boot(),
        privileged: has(VM_ANNOTATIONS),
        hidden: has(HIDDEN).then_some(Hidden { nest_host, strong: has(STRONG) }),
        ..Definition::new(copy_of(t, array, offset, length)?)
    };
    let class = define(t, lookup.loader(), name, definition)?;
    CLASS_DATA.set(t, t.mirror(class), class_data.map(|data| t.obj(data)));
    // `MethodHandleProxies` puts a hidden class in a package of its own, beside the interface that it implements.
    if (!has(HIDDEN) || has(NESTMATE)) && !class.shares_package(&lookup) {
        let message = "Lookup class and defined class are in different packages";
        return Err(t.throw(Exception::IllegalArgumentException, message));
    }
    if initialize {
        t.initialize(class, Trigger::Reflection)?;
    } else {
        t.link(class)?;
    }
    Ok(class)
}
