//! Helpers for the strings, mirrors and arrays that natives take and return.

use ijen_classfile::JavaStr;
use ijen_runtime::{ClassRef, Context, Handle, Thread, Thrown};

/// The name of a class or package in internal form (JVMS §4.2.1), from a string that may have dots.
pub(crate) fn internal_name(context: &Context, name: Handle) -> Vec<u8> {
    let mut name = context.text(context.obj(name)).to_mutf8();
    for byte in &mut name {
        if *byte == b'.' {
            *byte = b'/';
        }
    }
    name
}

/// A name in internal form as `Class.getName` spells it, where a slash comes before the suffix of a hidden class.
pub(crate) fn binary_name(name: JavaStr<'_>) -> Vec<u8> {
    let swap = |&byte| match byte {
        b'/' => b'.',
        b'.' => b'/',
        other => other,
    };
    name.iter().map(swap).collect()
}

/// The text of a `String`.
pub(crate) fn string_of(context: &Context, string: Handle) -> String {
    context.text(context.obj(string)).to_string()
}

pub(crate) fn mirror_handle(context: &Context, class: ClassRef) -> Handle {
    context.root(context.mirror(class))
}

/// Makes a `Class[]` with the class that `class_of` gives for each item.
pub(crate) fn class_array<T>(
    t: &mut Thread,
    items: impl IntoIterator<Item = T>,
    mut class_of: impl FnMut(&mut Thread, T) -> Result<ClassRef, Thrown>,
) -> Result<Handle, Thrown> {
    let items: smallvec::SmallVec<[T; 8]> = items.into_iter().collect();
    t.new_object_array(t.core().class, items, |t, item| class_of(t, item).map(|class| Some(mirror_handle(t, class))))
}

/// Makes a `String[]`.
pub(crate) fn string_array<'a>(
    t: &mut Thread,
    texts: impl IntoIterator<Item = JavaStr<'a>, IntoIter: ExactSizeIterator>,
) -> Result<Handle, Thrown> {
    let string = t.string_class()?;
    t.new_object_array(string, texts, |t, text| t.new_string(text).map(Some))
}

pub(crate) const CLASS: &str = "java/lang/Class";
