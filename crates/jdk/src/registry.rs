//! The bindings and hidden fields of all the crates, by class.

use ijen_binding::Bindings;
use ijen_classfile::JavaStr;
use ijen_runtime::{Class, HiddenField, Intrinsic, MethodRef, NativeFn};

use crate::{boot, process};

fn all_bindings() -> impl Iterator<Item = &'static Bindings> {
    const OTHERS: &[&[Bindings]] = &[
        boot::BINDINGS,
        process::BINDINGS,
        ijen_invoke::BINDINGS,
        ijen_jni::BINDINGS,
        ijen_jvmti::BINDINGS,
        ijen_service::management::BINDINGS,
        ijen_service::agents::BINDINGS,
        ijen_service::recorder::BINDINGS,
    ];
    let tables = [ijen_intrinsics::BINDINGS].into_iter().chain(ijen_natives::BINDINGS.iter().chain(OTHERS).copied());
    tables.flatten()
}

fn bindings_of(class: &Class) -> impl Iterator<Item = &'static Bindings> {
    // The name in the class file lacks the suffix that a hidden class gets.
    let name = class.file().map_or(class.name(), |file| file.name());
    all_bindings().filter(move |bindings| name == bindings.class)
}

/// The VM's own body for a native method of the boot loader.
pub(crate) fn native(method: MethodRef) -> Option<NativeFn> {
    bindings_of(&method.class()).find_map(|bindings| bindings.native(method))
}

/// The intrinsic for a method of the library.
pub(crate) fn intrinsic(method: MethodRef) -> Option<Intrinsic> {
    bindings_of(&method.class()).find_map(|bindings| bindings.intrinsic(method))
}

/// The fields that the VM adds to a class of the boot loader.
pub(crate) fn hidden_fields(class: JavaStr<'_>) -> &'static [HiddenField] {
    let mut all = ijen_natives::HIDDEN_FIELDS.iter().copied().flatten().chain(ijen_invoke::HIDDEN_FIELDS);
    all.find(|(name, _)| class == *name).map_or(&[], |(_, fields)| fields)
}

#[cfg(test)]
mod tests {
    use ijen_binding::{MethodType, matches_name};
    use ijen_classfile::{ClassFile, MethodDescriptor, MethodFlags, ParseOptions};
    use ijen_loader::{ClassSource, Image};

    use super::*;
    use crate::Installation;

    /// A body whose types do not fit is not bound, which for an intrinsic would only make the VM slower.
    #[test]
    fn each_method_that_a_table_names_has_a_body_that_fits() {
        let image = Image::open(Installation::find(None).unwrap().home().join("lib/modules")).unwrap();
        let mut fitting = 0;
        let mut misfits = Vec::new();
        for bindings in all_bindings() {
            let Some(found) = image.find(bindings.class.as_bytes()).unwrap() else { continue };
            let file = ClassFile::parse(found.bytes, &ParseOptions::default()).unwrap();
            for method in &file.methods {
                let name = file.pool.utf8(method.name);
                let descriptor = file.pool.utf8(method.descriptor);
                let method_type = MethodType {
                    descriptor: MethodDescriptor::parse(descriptor).unwrap(),
                    is_static: method.flags.contains(MethodFlags::STATIC),
                };
                let natives = bindings.natives.iter().filter(|_| method.flags.contains(MethodFlags::NATIVE));
                let natives = natives.map(|(pattern, body)| (pattern, body.fits(method_type)));
                let intrinsics = bindings.intrinsics.iter().map(|(pattern, body)| (pattern, body.fits(method_type)));
                for mut table in [Vec::from_iter(natives), Vec::from_iter(intrinsics)] {
                    table.retain(|(pattern, _)| matches_name(pattern, &name, &descriptor));
                    if table.iter().any(|&(_, fits)| fits) {
                        fitting += 1;
                    } else if !table.is_empty() {
                        misfits.push(format!("{}.{name}{descriptor}", bindings.class));
                    }
                }
            }
        }
        assert!(misfits.is_empty(), "{misfits:#?}");
        assert!(fitting > 500, "only {fitting} methods were checked");
    }
}
