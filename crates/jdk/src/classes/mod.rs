//! Mirrors, loaders, modules and reflection.

mod arrays;
mod assertions;
mod boot_loader;
mod boxes;
mod class;
mod constant_pool;
mod define;
mod invocation;
mod loaders;
mod members;
mod mirror;
mod modules;
mod nesting;
mod package_access;

use ijen_classfile::{BasicType, JavaStr};
use ijen_runtime::{ClassRef, Context, Handle, HiddenField, Thread, Thrown};
use parking_lot::{Mutex, RwLock};

pub use assertions::Assertions;
pub(crate) use assertions::set_assertions;
pub(crate) use boot_loader::{append_to_boot_path, find_boot_class, patch_boot_module};
pub(crate) use boxes::{boxed, unboxed, widens, wrapped_type, wrapper_name};
pub use loaders::application_loader;
pub(crate) use loaders::{add_class, load_class, loader_of};
pub(crate) use members::{is_trusted_final, reflect_field, reflect_method, reflected_field, reflected_method};
pub(crate) use mirror::{fill_mirror, protection_domain};
pub(crate) use modules::{named_module, restore_modules, save_modules, unnamed_module_name};
pub(crate) use package_access::{check_package_access, has_security_manager};

use crate::binding::Bindings;

#[derive(Default)]
pub(crate) struct State {
    assertions: RwLock<Assertions>,
    boot_path: boot_loader::BootPath,
    modules: Mutex<modules::ModuleObjects>,
    /// Held while a loader gets its record, so that it gets only one.
    loader_registration: Mutex<()>,
    package_grants: Mutex<package_access::Grants>,
}

fn state() -> &'static State {
    &crate::state::jdk().classes
}

pub(crate) const BINDINGS: &[Bindings] = &[
    class::CLASS,
    class::REFLECTION,
    loaders::CLASS_LOADER,
    define::UNSAFE,
    modules::MODULE,
    boot_loader::BOOT_LOADER,
    boot_loader::IMAGE_BUFFER,
    arrays::ARRAY,
    members::FIELD,
    members::EXECUTABLE,
    constant_pool::CONSTANT_POOL,
    invocation::method_accessor("jdk/internal/reflect/NativeMethodAccessorImpl"),
    invocation::method_accessor("jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor"),
    invocation::constructor_accessor("jdk/internal/reflect/NativeConstructorAccessorImpl"),
    invocation::constructor_accessor("jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor"),
];

pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[
    // Java 25 declares these three, and then the declared ones are used.
    (
        mirror::CLASS,
        &[
            HiddenField { name: "protectionDomain", kind: BasicType::Reference },
            HiddenField { name: "signers", kind: BasicType::Reference },
            HiddenField { name: "modifiers", kind: BasicType::Char },
        ],
    ),
    (
        loaders::LOADER,
        &[
            HiddenField { name: "vmLoader", kind: BasicType::Int },
            HiddenField { name: "vmFirstModule", kind: BasicType::Reference },
        ],
    ),
    (package_access::PROTECTION_DOMAIN, &[HiddenField { name: "vmDomain", kind: BasicType::Long }]),
    (
        modules::MODULE_CLASS,
        &[
            HiddenField { name: "vmModule", kind: BasicType::Int },
            HiddenField { name: "vmNextModule", kind: BasicType::Reference },
        ],
    ),
];

fn register_natives(_: &mut Thread) -> Result<(), Thrown> {
    Ok(())
}

/// The name of a class or package in internal form (JVMS §4.2.1), from a string that may have dots.
fn internal_name(context: &Context, name: Handle) -> Vec<u8> {
    let mut name = context.text(context.obj(name)).to_mutf8();
    name.iter_mut().filter(|byte| **byte == b'.').for_each(|byte| *byte = b'/');
    name
}

/// A name in internal form as `Class.getName` spells it, where a slash comes before the suffix of a hidden class.
fn binary_name(name: JavaStr<'_>) -> Vec<u8> {
    let swap = |&byte| match byte {
        b'/' => b'.',
        b'.' => b'/',
        other => other,
    };
    name.iter().map(swap).collect()
}

fn string_of(context: &Context, string: Handle) -> String {
    context.text(context.obj(string)).to_string()
}

fn mirror_handle(context: &Context, class: ClassRef) -> Handle {
    context.root(context.mirror(class))
}

/// Makes a `Class[]` with the class that `class_of` gives for each item.
fn class_array<T>(
    t: &mut Thread,
    items: impl IntoIterator<Item = T>,
    mut class_of: impl FnMut(&mut Thread, T) -> Result<ClassRef, Thrown>,
) -> Result<Handle, Thrown> {
    let items: smallvec::SmallVec<[T; 8]> = items.into_iter().collect();
    t.new_object_array(t.core().class, items, |t, item| class_of(t, item).map(|class| Some(mirror_handle(t, class))))
}

fn string_array<'a>(
    t: &mut Thread,
    texts: impl IntoIterator<Item = JavaStr<'a>, IntoIter: ExactSizeIterator>,
) -> Result<Handle, Thrown> {
    let string = t.string_class()?;
    t.new_object_array(string, texts, |t, text| t.new_string(text).map(Some))
}
