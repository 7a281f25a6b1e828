//! The annotations whose types a class needs. Reflection drops one whose type is absent, without an error.

use ijen_classfile::{ClassFile, JavaStr};
use indexmap::IndexSet;

/// Parts of the names of annotations that are meant for static analysis, and are rarely there at run time.
const ADVISORY: [&str; 9] = [
    "Nullable",
    "Nonnull",
    "NonNull",
    "javax/annotation/Check",
    "com/google/errorprone/",
    "org/apiguardian/",
    "org/checkerframework/",
    "org/jspecify/",
    "net/jcip/",
];

/// The internal names of the annotations on a class and its members by which a framework may be steered.
pub fn steering_annotations(file: &ClassFile) -> IndexSet<JavaStr<'_>> {
    let on_methods = file.methods.iter().flat_map(|method| file.annotation_names(method));
    let on_fields = file.fields.iter().flat_map(|field| file.annotation_names(field));
    let descriptors = file.annotation_names(file).chain(on_methods).chain(on_fields);
    let names = descriptors.filter_map(|it| Some(JavaStr(it.0.strip_prefix(b"L")?.strip_suffix(b";")?)));
    names.filter(|name| !ADVISORY.iter().any(|part| name.to_string().contains(part))).collect()
}
