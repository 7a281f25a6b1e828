//! Mirrors, and the core reflection API.

mod arrays;
mod boxes;
mod class;
mod constant_pool;
mod invocation;
mod members;
mod mirror;
mod nesting;
mod unsafe_layout;

use ijen_binding::Bindings;
use ijen_classfile::{BasicType, JavaStr};
use ijen_runtime::{ClassLoaders, ClassRef, Context, Handle, HiddenField, LoaderRef, Requester, Thread, Thrown};

use crate::{loaders, modules, objects};

pub use self::boxes::{boxed, unboxed, widens, wrapped_type, wrapper_name};
pub(crate) use self::class::name_of;
pub use self::members::{is_trusted_final, reflect_field, reflect_method, reflected_field, reflected_method};
pub use self::mirror::source_modifiers;

pub(crate) const BINDINGS: &[Bindings] = &[
    class::CLASS,
    class::REFLECTION,
    arrays::ARRAY,
    members::FIELD,
    members::EXECUTABLE,
    constant_pool::CONSTANT_POOL,
    unsafe_layout::LAYOUT,
    invocation::method_accessor("jdk/internal/reflect/NativeMethodAccessorImpl"),
    invocation::method_accessor("jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor"),
    invocation::constructor_accessor("jdk/internal/reflect/NativeConstructorAccessorImpl"),
    invocation::constructor_accessor("jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor"),
];

/// Java 25 declares these three fields, and then the declared ones are used.
pub(crate) const HIDDEN_FIELDS: &[(&str, &[HiddenField])] = &[(
    objects::CLASS,
    &[
        HiddenField { name: "protectionDomain", kind: BasicType::Reference },
        HiddenField { name: "signers", kind: BasicType::Reference },
        HiddenField { name: "modifiers", kind: BasicType::Char },
    ],
)];

/// The part of the library that keeps `Class` and `ClassLoader` objects.
pub struct ClassObjects;

impl ClassLoaders for ClassObjects {
    fn load_class(&self, t: &mut Thread, loader: LoaderRef, name: JavaStr<'_>) -> Result<Option<ClassRef>, Thrown> {
        loaders::load_class(t, loader, name)
    }

    fn check_package_access(
        &self,
        t: &mut Thread,
        requester: Requester,
        loader: LoaderRef,
        class: ClassRef,
    ) -> Result<(), Thrown> {
        loaders::check_package_access(t, requester, loader, class)
    }

    fn fill_mirror(&self, t: &mut Thread, class: ClassRef, protection_domain: Option<Handle>) -> Result<(), Thrown> {
        mirror::fill_mirror(t, class, protection_domain)
    }

    fn add_class(&self, t: &mut Thread, loader: Handle, class: ClassRef) -> Result<(), Thrown> {
        loaders::add_class(t, loader, class)
    }

    fn unnamed_module_name(&self, context: &Context, loader: LoaderRef) -> String {
        modules::unnamed_module_name(context, loader)
    }
}
