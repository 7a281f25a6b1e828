//! Building a class from its outline and its supertypes, which runs no Java code and makes no object.

use std::sync::atomic::AtomicPtr;

use ijen_classfile::{ClassFlags, JavaStr, MethodFlags};
use ijen_heap::ClassId;

use super::bootstrap::MIRROR_CLASS_NAME;
use super::layout::Layout;
use super::outline::Outline;
use super::supertypes::Supertypes;
use super::{Body, Class, ClassRef, Definition, LoaderRef, Method, Traits};
use crate::describe::Dotted;
use crate::resolve::Nest;
use crate::{Meta, Runtime};

/// The most vtable and itable places that one class may have. Each subclass, however small its file, has as many.
const MAX_TABLE_LENGTH: u64 = 1 << 20;

/// The longest chain of supertypes. Each class copies tables of its supertypes, so a chain's cost is quadratic.
const MAX_HEIGHT: u32 = 2048;

/// The largest instance in bytes, which the padding of contended fields can reach. It keeps offsets from overflowing.
const MAX_INSTANCE_SIZE: u32 = 1 << 30;

impl Runtime {
    /// Builds a class that has no id yet. The error is the message of a `LinkageError`.
    pub(super) fn derive(
        &self,
        loader: LoaderRef,
        outline: Outline<'_>,
        name: Box<[u8]>,
        definition: &Definition<'_>,
        superclass: Option<ClassRef>,
        interfaces: Box<[ClassRef]>,
    ) -> Result<Box<Class>, String> {
        let boot_name = loader.is_boot().then_some(JavaStr(&name));
        let is_mirror = boot_name.is_some_and(|name| name == MIRROR_CLASS_NAME);
        // Members point to their class, so its place is needed first. They do not read it before it is written.
        let mut place = Box::<Class>::new_uninit();
        let this = Meta::from_non_null(std::ptr::NonNull::from(&mut *place).cast());

        let hidden_fields = boot_name.map_or(&[][..], |name| self.library.hidden_fields(name));
        let inherited = superclass.as_ref().map(|it| &it.layout);
        let (mut layout, fields) =
            Layout::compute(this, &outline, inherited, is_mirror, hidden_fields, self.mirror_base());
        if layout.end > MAX_INSTANCE_SIZE {
            return Err(format!("class {} has instances of more than 1 GiB", Dotted(JavaStr(&name))));
        }
        layout.strength = boot_name.and_then(|name| self.library.reference_strength(name)).or(layout.strength);
        let (methods, own_table_length) = number_methods(this, &outline, superclass);
        let supertypes = Supertypes::new(superclass, interfaces, own_table_length);
        if supertypes.height > MAX_HEIGHT {
            return Err(format!("class {} has a chain of more than {MAX_HEIGHT} supertypes", Dotted(JavaStr(&name))));
        }
        if supertypes.table_length > MAX_TABLE_LENGTH {
            return Err(format!(
                "class {} has more than {MAX_TABLE_LENGTH} methods with its supertypes",
                Dotted(JavaStr(&name))
            ));
        }

        let mut traits = Traits::empty();
        traits.set(Traits::HIDDEN, definition.hidden.is_some());
        traits.set(Traits::STRONG, definition.hidden.is_none_or(|hidden| hidden.strong));
        traits.set(Traits::TRUSTED, definition.trusted);
        traits.set(Traits::PRIVILEGED, definition.privileged);
        traits
            .set(Traits::FINALIZABLE, outline.finalizes().unwrap_or(superclass.is_some_and(|it| it.is_finalizable())));
        let inherits_exemption =
            superclass.is_some_and(|it| it.is_unchecked()) && (loader.is_boot() || loader.generates_accessors);
        traits.set(
            Traits::UNCHECKED,
            inherits_exemption || boot_name.is_some_and(|name| self.library.is_unchecked(name)),
        );

        let Outline { file, identity, indexes: [field_index, method_index], .. } = outline;
        let (flags, source) = (file.flags, definition.source.clone());
        let blank = Class::new(name, Body::File(file), loader, supertypes, layout);
        let mut class = Box::write(
            place,
            Class { traits, flags, identity, source, fields, methods, field_index, method_index, ..blank },
        );
        if class.is_concrete() {
            class.table = class.empty_table();
        }
        if let Some(host) = definition.hidden.and_then(|hidden| hidden.nest_host) {
            class.nest = Nest::from(host).into();
        }
        Ok(class)
    }
}

/// Makes the methods, giving a table place of its own to each that a call may have to select for. As the tables only
/// cache selection, no analysis of overriding is needed here.
fn number_methods(class: ClassRef, outline: &Outline<'_>, superclass: Option<ClassRef>) -> (Box<[Method]>, u32) {
    let file = &outline.file;
    let is_interface = file.flags.contains(ClassFlags::INTERFACE);
    let mut length = superclass.filter(|_| !is_interface).map_or(0, |it| it.supertypes.own_table_length);
    // `invokeinterface` checks its receiver on the way to the table, so all that it can name has a place.
    let direct = if is_interface || superclass.is_none() {
        MethodFlags::STATIC
    } else {
        MethodFlags::STATIC | MethodFlags::PRIVATE | MethodFlags::FINAL
    };
    let methods = outline.methods().enumerate().map(|(index, (flags, is_constructor))| {
        let has_place = !flags.intersects(direct) && !file.flags.contains(ClassFlags::FINAL) && !is_constructor;
        length += u32::from(has_place);
        Method::new(class, index, flags, has_place.then(|| length - 1), is_constructor)
    });
    (methods.collect(), length)
}

impl Class {
    /// Its id is set before it goes into the table.
    pub(super) fn new(name: Box<[u8]>, body: Body, loader: LoaderRef, supertypes: Supertypes, layout: Layout) -> Self {
        Self {
            id: ClassId(0),
            name,
            body,
            loader,
            supertypes,
            layout,
            flags: ClassFlags::empty(),
            state: Default::default(),
            traits: Default::default(),
            mirror: Default::default(),
            published: Default::default(),
            identity: None,
            source: Default::default(),
            fields: Default::default(),
            methods: Default::default(),
            field_index: Default::default(),
            method_index: Default::default(),
            table: Default::default(),
            array: Default::default(),
            nest: Default::default(),
            resolved: Default::default(),
            pinned: Default::default(),
            initializer: Default::default(),
            initializer_failure: Default::default(),
            original: None,
            newest_version: Default::default(),
            transformation: None,
            merged_pool: Default::default(),
        }
    }

    pub(super) fn empty_table(&self) -> Box<[AtomicPtr<u64>]> {
        (0..self.supertypes.table_length).map(|_| AtomicPtr::default()).collect()
    }
}
