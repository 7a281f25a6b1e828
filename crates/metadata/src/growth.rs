//! Putting new versions of classes in force, and making room for the members that they add.
//!
//! No field or slot ever moves. A new one goes past those of every loaded subclass, and the instances and tables of all
//! those classes grow to have it. A subclass that is loaded later goes on from there.

use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release};

use hashbrown::HashSet;
use ijen_classfile::Tag;
use ijen_heap::{ClassId, Shape};

use crate::{Class, ClassRef, ClassTable, Field, FieldRef, Meta, Method, MethodRef};

/// The end of a class's instance fields, and of its vtable or its own itable.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub(crate) size: u32,
    pub(crate) table_length: u32,
}

impl Extent {
    fn of(class: ClassRef) -> Self {
        Self { size: class.layout.end, table_length: class.supertypes.own_table_length }
    }

    fn max(self, other: Self) -> Self {
        Self { size: self.size.max(other.size), table_length: self.table_length.max(other.table_length) }
    }
}

/// Whether `class` has the instance fields and the slots of `other`. An interface shares its itable with no subtype.
fn inherits_layout(class: ClassRef, other: ClassRef) -> bool {
    class == other || !other.is_interface() && !class.is_interface() && class.is_subtype_of(other)
}

impl Class {
    /// The size that instances have at least, if this version adds fields to them.
    pub fn grown_size(&self) -> Option<u32> {
        Some(self.members().end.size.next_multiple_of(8)).filter(|&size| size > 0)
    }

    /// What a field constant of this class's file has resolved to, if it has.
    pub fn resolved_field(&self, index: u16) -> Option<FieldRef> {
        self.file()?.pool.tag(index).filter(|&tag| tag == Tag::Field)?;
        // SAFETY: a field constant's cell holds a field, whose class this one keeps alive.
        unsafe { Meta::<Field>::from_ptr(self.linkage.resolved.pointer(index).cast()) }
    }

    /// Has each resolved reference follow a member that now hides or replaces its own. One stays with its old member if the
    /// new one could not be used by the same instructions.
    fn resolve_again(&self) {
        let Some(file) = self.file() else { return };
        let resolved = &self.linkage.resolved;
        for index in (1..file.pool.len() as u16).filter(|&index| !resolved.pointer(index).is_null()) {
            let Some(member) = file.pool.member(index) else { continue };
            let is_own = member.class == file.this_class;
            let Some(named) = (if is_own { Some(self.original()) } else { self.resolved_class(member.class.get()) })
            else {
                continue;
            };
            let cell = resolved.cell(index, file.pool.len());
            if let Some(old) = self.resolved_field(index) {
                // With another loader, its type might be another class.
                let fits = |new: &FieldRef| new.is_static() == old.is_static() && new.class.loader == old.class.loader;
                let field = named.find_field(member.name, member.descriptor).filter(fits).unwrap_or(old);
                cell.store(field.as_ptr().cast_mut().cast(), Relaxed);
            // SAFETY: the cell of any other member holds a method, whose class this one keeps alive.
            } else if let Some(old) = unsafe { Meta::<Method>::from_ptr(cell.load(Relaxed).cast()) }
                && let Some(new) = named.find_method(member.name, member.descriptor)
                && new != old
                && new.is_static() == old.is_static()
            {
                cell.store(ptr::null_mut(), Relaxed);
            }
        }
    }
}

impl ClassTable {
    /// All classes and their versions, also those whose definition is under way.
    pub fn all(&self) -> Vec<ClassRef> {
        let mut classes = Vec::new();
        self.for_each(|class| classes.push(class));
        classes
    }

    /// Where a version of `class` may put new members, if the versions `pending` come into force with it.
    pub fn extent_for(&self, class: ClassRef, pending: &[ClassRef]) -> Extent {
        let loaded = self.all().into_iter().filter(|&other| inherits_layout(other, class)).map(Extent::of);
        let is_related = |other: ClassRef| inherits_layout(other, class) || inherits_layout(class, other);
        let planned = pending.iter().filter(|it| is_related(it.original())).map(|it| it.members().end);
        loaded.chain(planned).fold(Extent::default(), Extent::max)
    }

    /// Whether no other redefinition, and no new subclass, has taken the places of a version's members since it was built.
    pub fn has_room_for(&self, version: ClassRef) -> bool {
        let class = version.original();
        let members = version.members();
        let has_room = |Extent { size, table_length }| {
            (members.end.size == 0 || size <= members.start.size)
                && (members.end.table_length == 0 || table_length <= members.start.table_length)
        };
        members.generation == class.generation() + 1 && (!members.differs || has_room(self.extent_for(class, &[])))
    }

    /// Each virtual method of a version, with each method of a loaded class that it may override or be overridden by.
    pub fn namesakes_of(&self, version: ClassRef) -> Vec<(MethodRef, MethodRef)> {
        let class = version.original();
        let subtypes = Vec::from_iter(self.all().into_iter().filter(|it| it.is_subtype_of(class)));
        let related: HashSet<_> =
            subtypes.iter().flat_map(|it| it.all_supertypes()).filter(|&it| it != class).collect();
        let is_virtual = |method: &MethodRef| !method.is_static() && !method.is_private() && !method.is_constructor();
        let mut pairs = Vec::new();
        for method in version.bodies().filter(is_virtual) {
            let others = related.iter().filter_map(|it| it.declared_method(method.name(), method.descriptor()));
            pairs.extend(others.filter(is_virtual).map(|other| (method, other)));
        }
        pairs
    }

    /// The shapes that these versions give to classes whose instances grow.
    pub fn shapes_with(&self, versions: &[ClassRef]) -> Vec<(ClassId, Shape)> {
        let growing = Vec::from_iter(versions.iter().filter_map(|it| Some((it, it.grown_size()?))));
        let shape_of = |class: ClassRef| {
            let mut own = growing.iter().filter(|(it, _)| inherits_layout(class, it.original())).peekable();
            own.peek()?;
            let mut shape = class.shape()?;
            let (Shape::Instance { size, references } | Shape::Reference { size, references, .. }) = &mut shape else {
                return None;
            };
            for (version, grown_size) in own {
                *size = (*size).max(*grown_size);
                references.extend(&version.layout.references);
            }
            Some((class.id(), shape))
        };
        if growing.is_empty() { Vec::new() } else { self.all().into_iter().filter_map(shape_of).collect() }
    }

    /// Makes these the newest versions of their classes, so that the next calls find their bodies.
    ///
    /// # Safety
    /// The world is stopped, the table [has room for](Self::has_room_for) each, and the heap has their
    /// [shapes](Self::shapes_with). The caller then invalidates the code that the change breaks.
    pub unsafe fn put_in_force(&self, versions: &[ClassRef]) {
        let classes = self.all();
        for version in versions {
            version.original().linkage.newest_version.store(version.as_ptr().cast_mut(), Release);
        }
        clear_entries(&classes, &versions.iter().map(|version| version.original()).collect());
        let changing = Vec::from_iter(versions.iter().filter(|version| version.changes_members()));
        if changing.is_empty() {
            return;
        }
        for version in &changing {
            for &class in classes.iter().filter(|&&class| inherits_layout(class, version.original())) {
                let Extent { size, table_length } = Extent::of(class).max(version.members().end);
                // SAFETY: the caller's promise. None of these is borrowed across a safepoint.
                unsafe {
                    (*class.layout.raw()).end = size;
                    (*class.layout.raw()).references.extend(&version.layout.references);
                    (*class.supertypes.raw()).own_table_length = table_length;
                }
            }
        }
        for class in classes.into_iter().filter(|class| !class.loader.is_boot()) {
            class.resolve_again();
            if changing.iter().any(|version| class.is_subtype_of(version.original())) {
                // SAFETY: the caller's promise.
                unsafe {
                    class.lay_out_table();
                    self.entries().fill(class);
                }
            }
        }
    }
}

/// Clears the entry points of the redefined classes' methods, and the vtable and itable slots that hold them.
fn clear_entries(classes: &[ClassRef], redefined: &HashSet<ClassRef>) {
    let mut stale = HashSet::new();
    for version in classes.iter().filter(|class| redefined.contains(&class.original())) {
        for method in version.bodies().filter(|method| !method.entry().is_null()) {
            stale.insert(method.entry());
            // SAFETY: null makes the next call look again.
            unsafe { method.set_entry(ptr::null_mut()) };
        }
    }
    for slot in classes.iter().flat_map(|class| class.linkage.table.iter()) {
        if stale.contains(&slot.load(Relaxed)) {
            slot.store(ptr::null_mut(), Relaxed);
        }
    }
}
