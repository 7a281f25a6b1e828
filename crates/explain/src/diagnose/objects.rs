//! Reading the library's objects field by field, since calling their methods could run the program's code.

use ijen_classfile::BasicType;
use ijen_runtime::{Context, FieldRef, LoaderRef, Obj, ThreadRoot};

/// Bounds a chain of references, which reflection can make cyclic.
const MAX_DEPTH: usize = 64;

/// The instance field of this name and type that one of the JDK's classes gives the object.
fn field(context: &Context, object: Obj<'_>, name: &str, kind: BasicType) -> Option<FieldRef> {
    let classes = context.class_of(object).superclasses().filter(|class| class.loader().is_boot());
    classes.filter_map(|class| class.field_named(name)).filter(|it| !it.is_static() && it.kind() == kind).last()
}

/// The value of the reference field `name`.
pub fn reference<'t>(context: &Context, object: Obj<'t>, name: &str) -> Option<Obj<'t>> {
    object.get_ref(field(context, object, name, BasicType::Reference)?.offset())
}

fn text(context: &Context, object: Obj<'_>, name: &str) -> Option<String> {
    Some(context.text(reference(context, object, name)?).to_string())
}

/// The name of a `Thread`; `None` for any other object.
pub fn name_of_thread(context: &Context, object: Obj<'_>) -> Option<String> {
    if context.class_of(object).extends_boot_class("java/lang/Thread") { text(context, object, "name") } else { None }
}

/// The name of the thread that `context` belongs to.
pub fn thread_name(context: &Context) -> String {
    let name = context.own(ThreadRoot::Current).and_then(|thread| name_of_thread(context, thread));
    name.unwrap_or_else(|| "main".to_owned())
}

/// The objects of a loader and its ancestors, without the boot loader.
pub fn ancestry<'t>(context: &'t Context, loader: LoaderRef) -> Vec<Obj<'t>> {
    std::iter::successors(loader.object(context), |&it| reference(context, it, "parent")).take(MAX_DEPTH).collect()
}

/// Whether `ancestor` is `loader`, or one of its parents.
pub fn is_or_descends_from(context: &Context, loader: LoaderRef, ancestor: LoaderRef) -> bool {
    let Some(wanted) = ancestor.object(context) else { return true };
    let chain = std::iter::successors(loader.object(context), |&it| reference(context, it, "parent"));
    chain.take(MAX_DEPTH).any(|it| it == wanted)
}

/// A loader as the VM's messages name it.
pub fn loader_name(context: &Context, loader: Obj<'_>) -> String {
    text(context, loader, "nameAndId").unwrap_or_else(|| context.class_of(loader).to_string())
}

pub fn is_application_loader(context: &Context, loader: Obj<'_>) -> bool {
    context.class_of(loader).extends_boot_class("jdk/internal/loader/ClassLoaders$AppClassLoader")
}

/// The URLs of a `URLClassLoader`, in search order.
pub fn urls(context: &Context, loader: Obj<'_>) -> Vec<String> {
    let array = ["ucp", "path", "elementData"].iter().try_fold(loader, |object, name| reference(context, object, name));
    let urls = array.into_iter().flat_map(|array| (0..array.len()).filter_map(move |index| array.ref_element(index)));
    urls.filter_map(|url| Some(format!("{}:{}", text(context, url, "protocol")?, text(context, url, "path")?)))
        .collect()
}

/// Whether `loader` is a `URLClassLoader` that has been closed.
pub fn is_closed(context: &Context, loader: Obj<'_>) -> bool {
    let closed = |path: Obj<'_>| Some(path.get::<u8>(field(context, path, "closed", BasicType::Boolean)?.offset()));
    reference(context, loader, "ucp").and_then(closed) == Some(1)
}

/// The paths of the native libraries that a loader has loaded.
pub fn native_libraries(context: &Context, loader: LoaderRef) -> Vec<String> {
    let table = ["libraries", "libraries", "table"]
        .iter()
        .fold(loader.object(context), |object, name| reference(context, object?, name));
    let mut paths = Vec::new();
    for first in table.into_iter().flat_map(|table| (0..table.len()).map(move |index| table.ref_element(index))) {
        let nodes = std::iter::successors(first, |&node| reference(context, node, "next")).take(MAX_DEPTH);
        let keys = nodes.filter_map(|node| reference(context, node, "key"));
        let keys = keys.filter(|&key| context.class_of(key).name() == "java/lang/String");
        paths.extend(keys.map(|key| context.text(key).to_string()));
    }
    paths
}
