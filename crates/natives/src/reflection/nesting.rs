//! What a class file says of other classes: inner classes, nests and permitted subclasses.

use ijen_classfile as classfile;
use ijen_classfile::{CpIndex, InnerClass};
use ijen_runtime::{Class, ClassRef, Exception, Handle, Thread, Thrown};

use crate::objects::{class_array, mirror_handle};

/// Whether a constant of `class` has the name of `other`. It loads nothing.
fn has_name_of(class: &Class, index: CpIndex<classfile::Class>, other: &Class) -> bool {
    class.file().is_some_and(|file| {
        // A hidden class has a name that its file does not know.
        (index == file.this_class && class.id() == other.id()) || file.pool.class_name(index) == other.name()
    })
}

/// Whether a constant of `class` resolves to `other`.
fn resolves_to(
    t: &mut Thread,
    class: ClassRef,
    index: CpIndex<classfile::Class>,
    other: ClassRef,
) -> Result<bool, Thrown> {
    Ok(has_name_of(&class, index, &other) && t.resolve_class(class, index.get())? == other)
}

fn entries(class: &Class) -> impl Iterator<Item = InnerClass<'_>> {
    class.file().into_iter().flat_map(|file| file.inner_classes())
}

/// The entry of `InnerClasses` that describes the class itself, if it is nested (JVMS §4.7.6).
pub(super) fn own_entry(class: &Class) -> Option<InnerClass<'_>> {
    entries(class).find(|entry| has_name_of(class, entry.inner, class))
}

/// Throws unless the `InnerClasses` of `outer` lists `inner`, as a member or else as a local or anonymous class.
fn check_inner_class(t: &mut Thread, outer: ClassRef, inner: ClassRef, is_member: bool) -> Result<(), Thrown> {
    let outer = t.hold_newest_version(outer);
    for entry in entries(&outer) {
        let has_role = entry.outer.map_or(!is_member, |index| is_member && has_name_of(&outer, index, &outer));
        if has_role && resolves_to(t, outer, entry.inner, inner)? {
            return Ok(());
        }
    }
    let message = format!("{outer} and {inner} disagree on InnerClasses attribute");
    Err(t.throw(Exception::IncompatibleClassChangeError, message))
}

pub(super) fn declaring_class(t: &mut Thread, class: ClassRef) -> Result<Option<ClassRef>, Thrown> {
    let version = t.hold_newest_version(class);
    let Some(entry) = own_entry(&version) else { return Ok(None) };
    let Some(index) = entry.outer.or_else(|| Some(version.file()?.enclosing_method()?.class)) else { return Ok(None) };
    let outer = t.resolve_class(version, index.get())?;
    check_inner_class(t, outer, class, entry.outer.is_some())?;
    Ok(entry.outer.map(|_| outer))
}

pub(super) fn declared_classes(t: &mut Thread, class: ClassRef) -> Result<Handle, Thrown> {
    let class = t.hold_newest_version(class);
    let members = entries(&class).filter(|entry| entry.outer.is_some_and(|outer| has_name_of(&class, outer, &class)));
    class_array(t, members, |t, entry| t.resolve_class(class, entry.inner.get()))
}

pub(super) fn simple_name(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    own_entry(&t.hold_newest_version(class)).and_then(|entry| entry.name).map(|name| t.intern(name)).transpose()
}

/// An `Object[]` of the enclosing class, and of the enclosing method's name and descriptor if there is one.
pub(super) fn enclosing_method(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    let class = t.hold_newest_version(class);
    let Some(enclosing) = class.file().and_then(|file| file.enclosing_method()) else { return Ok(None) };
    let outer = t.resolve_class(class, enclosing.class.get())?;
    let mut parts = [Some(mirror_handle(t, outer)), None, None];
    if let Some((name, descriptor)) = enclosing.method {
        parts[1] = Some(t.intern(name)?);
        parts[2] = Some(t.intern(descriptor)?);
    }
    t.new_object_array(t.core().object, parts, |_, part| Ok(part)).map(Some)
}

/// Resolves class constants, and skips those that fail. Only a `VirtualMachineError` is passed on.
fn resolve_all_possible(
    t: &mut Thread,
    class: ClassRef,
    indices: impl Iterator<Item = CpIndex<classfile::Class>>,
) -> Result<Vec<ClassRef>, Thrown> {
    let mut classes = Vec::new();
    for index in indices {
        match t.resolve_class(class, index.get()) {
            Ok(resolved) if resolved.file().is_some() => classes.push(resolved),
            Ok(_) => {}
            Err(thrown) if t.pending_is(Exception::VirtualMachineError) => return Err(thrown),
            Err(thrown) => _ = t.catch(thrown)?,
        }
    }
    Ok(classes)
}

/// The nest host, then each class that it lists and that names it as its host.
pub(super) fn nest_members(t: &mut Thread, class: ClassRef) -> Result<Handle, Thrown> {
    let host = t.nest_host(class)?;
    let version = t.hold_newest_version(host);
    let listed = version.file().filter(|_| !host.is_hidden()).into_iter().flat_map(|file| file.nest_members());
    let mut members = vec![host];
    for member in resolve_all_possible(t, version, listed)? {
        if t.nest_host(member)? == host {
            members.push(member);
        }
    }
    class_array(t, members, |_, member| Ok(member))
}

pub(super) fn permitted_subclasses(t: &mut Thread, class: ClassRef) -> Result<Option<Handle>, Thrown> {
    let Some(listed) = class.file().and_then(|file| file.permitted_subclasses()) else { return Ok(None) };
    let permitted = resolve_all_possible(t, class, listed)?;
    class_array(t, permitted, |_, subclass| Ok(subclass)).map(Some)
}
