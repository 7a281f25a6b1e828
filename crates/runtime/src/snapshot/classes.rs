//! The classes of a snapshot.
//!
//! Each has its id and its mirror from the start. Those with instances are rebuilt at once, since running code reads the
//! class table by an object's header without a check. The others stay archived until something asks for one by name, by
//! mirror or by method id, or asks for all, as a full collection does. Materializing runs no code and makes no
//! object.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bytes::Bytes;
use hashbrown::HashSet;
use ijen_classfile::{BasicType, FieldFlags, JavaStr};
use ijen_heap::{ClassId, RawRef};
use ijen_metadata::{ClassArchive, Hierarchy, MIRROR_CLASS_ID};

use super::resolutions::save_resolutions;
use crate::{
    Class, ClassRef, ClassState, Context, CoreClasses, Definition, Hidden, Linked, Meta, Reader, Runtime, SaveError,
    Value, Writer,
};
use ijen_tables::ArchivedClasses;

// The tags for where a class comes from.
const SHARED_FILE: u32 = 0;
const OWN_FILE: u32 = 1;
const ARRAY: u32 = 2;
const PRIMITIVE: u32 = 3;

fn hash(name: &[u8]) -> u32 {
    ijen_archive::checksum(0, name) as u32
}

fn write_class(out: &mut Writer, class: Option<ClassRef>) {
    out.u32(class.map_or(0, |class| class.id().0));
}

fn write_record(out: &mut Writer, class: ClassRef, shared: &[u8]) {
    out.bytes(&class.name());
    out.bool(class.file().is_some() && !class.is_hidden());
    out.u32(class.mirror_root().raw().0);
    out.u32(class.status_word());
    out.bytes(&save_resolutions(&class));
    write_class(out, class.superclass());
    out.list(class.interfaces(), |out, &interface| write_class(out, Some(interface)));
    if let Some(file) = class.file() {
        let bytes = file.bytes();
        if shared.as_ptr_range().contains(&bytes.as_ptr()) {
            let start = bytes.as_ptr().addr() - shared.as_ptr().addr();
            out.u32(SHARED_FILE);
            out.u64(start as u64);
            out.u64((start + bytes.len()) as u64);
        } else {
            out.u32(OWN_FILE);
            out.bytes(bytes);
        }
        out.optional_text(class.source());
        // Any other class finds its host again by itself.
        write_class(
            out,
            class.linkage().nest.get().map(|nest| nest.host).filter(|&host| class.is_hidden() && host != class),
        );
    } else if let Some(component) = class.component() {
        out.u32(ARRAY);
        out.u32(component.id().0);
    } else {
        out.u32(PRIMITIVE);
        out.u32(class.basic_type().letter().into());
    }
}

/// The status of a record's class, and the ids of its direct supertypes.
fn read_ancestry(mut record: Reader<'_>) -> (u32, Vec<ClassId>) {
    let (_name, _is_named, _mirror) = (record.bytes(), record.bool(), record.u32());
    let (status, _resolutions, superclass) = (record.u32(), record.bytes(), record.u32());
    let mut supertypes = record.list(|record| ClassId(record.u32()));
    supertypes.extend(Some(ClassId(superclass)).filter(|id| id.0 != 0));
    (status, supertypes)
}

/// Lets the boot loader find the archived classes by name.
struct BootArchive(Meta<Runtime>);

impl ClassArchive for BootArchive {
    fn materialize(&self, name: JavaStr<'_>) {
        self.0.materialize_named(&name);
    }

    fn materialize_all(&self) {
        self.0.materialize_all();
    }
}

impl Runtime {
    pub(crate) fn save_classes(
        &self,
        out: &mut Writer,
        shared: &[u8],
        instantiated: &HashSet<ClassRef>,
    ) -> Result<(), SaveError> {
        let mut classes = Vec::new();
        self.classes.for_each(|class| classes.push(class));
        let mut records = Writer::default();
        let mut starts = Vec::new();
        for &class in &classes {
            if !class.loader().is_boot() {
                return Err(SaveError::ForeignClass(class.to_string()));
            }
            if matches!(class.state(), ClassState::Initializing | ClassState::Failed) {
                return Err(SaveError::Unsettled(class.to_string()));
            }
            starts.resize(class.id().0 as usize, u32::MAX);
            starts.push(records.as_bytes().len() as u32);
            write_record(&mut records, class, shared);
        }
        out.u32(self.mirror_base());
        out.u64(self.next_hidden_suffix.load(Relaxed));
        out.bytes(records.as_bytes());
        out.list(starts, Writer::u32);
        let mut by_name: Vec<_> = classes.iter().map(|class| [hash(&class.name()), class.id().0]).collect();
        by_name.sort_unstable();
        out.list(by_name, |out, [hash, id]| {
            out.u32(hash);
            out.u32(id);
        });
        out.list(classes.into_iter().filter(|class| instantiated.contains(class)).map(Some), write_class);
        let CoreClasses { object, class, cloneable, types } = self.core.get().expect("it has been bootstrapped");
        let types = types.iter().flat_map(|(primitive, array)| [primitive, array]);
        for &class in [object, class, cloneable].into_iter().chain(types) {
            write_class(out, Some(class));
        }
        Ok(())
    }

    /// Reads what [`Runtime::save_classes`] wrote. `input` reads a part of `whole`.
    pub(crate) fn restore_classes(&self, input: &mut Reader<'_>, whole: &Bytes, shared: Bytes) {
        self.mirror_size.store(input.u32(), Relaxed);
        self.next_hidden_suffix.fetch_max(input.u64(), Relaxed);
        let records = whole.slice_ref(input.bytes());
        let starts = input.list(|input| Some(input.u32()).filter(|&start| start != u32::MAX));
        self.classes.reserve_exactly(starts.iter().map(Option::is_some));
        let by_name = input.list(|input| (input.u32(), ClassId(input.u32())));
        let (materializing, is_fully_materialized) = Default::default();
        self.archived.get_or_init(|| ArchivedClasses {
            records,
            starts,
            by_name,
            shared,
            materializing,
            is_fully_materialized,
        });
        // SAFETY: the runtime owns its boot loader, and materializing runs no code and makes no object.
        unsafe { self.boot_loader.set_archive(Box::new(BootArchive(Meta::from_ref(self)))) };

        let next = |input: &mut Reader<'_>| self.materialize(ClassId(input.u32()));
        input.list(next);
        let [object, class, cloneable] = [(); 3].map(|()| next(input));
        let types = [(); _].map(|()| (next(input), next(input)));
        // SAFETY: no object has been read yet.
        unsafe { self.heap.define_shape(MIRROR_CLASS_ID, class.shape_of_mirrors()) };
        self.core.get_or_init(|| CoreClasses { object, class, cloneable, types });
    }

    fn unmaterialized(&self) -> Option<&ArchivedClasses> {
        self.archived.get().filter(|archived| !archived.is_fully_materialized.load(Acquire))
    }

    /// Rebuilds the snapshot's class or array class of this name, if there is one.
    pub(crate) fn materialize_named(&self, name: &[u8]) {
        let Some(archived) = self.unmaterialized() else { return };
        let wanted = hash(name);
        let candidates = &archived.by_name[archived.by_name.partition_point(|&(hash, _)| hash < wanted)..];
        let mut candidates = candidates.iter().map_while(|&(hash, id)| (hash == wanted).then_some(id));
        if let Some(id) = candidates.find(|&id| archived.record(id).bytes() == name) {
            self.materialize(id);
        }
    }

    /// Rebuilds every class that is still archived.
    pub(crate) fn materialize_all(&self) {
        if let Some(archived) = self.unmaterialized() {
            for &(_, id) in &archived.by_name {
                self.materialize(id);
            }
            archived.is_fully_materialized.store(true, Release);
        }
    }

    /// Lists the snapshot's classes that may have instances, unless all are in the class table. It rebuilds none.
    pub(crate) fn list_archived(&self, hierarchy: &mut Hierarchy) {
        let Some(archived) = self.unmaterialized() else { return };
        for &(_, id) in &archived.by_name {
            let (status, mut unvisited) = read_ancestry(archived.record(id));
            if Class::may_have_instances_in(status) {
                let mut supertypes = vec![id];
                while let Some(supertype) = unvisited.pop() {
                    if !supertypes.contains(&supertype) {
                        supertypes.push(supertype);
                        unvisited.extend(read_ancestry(archived.record(supertype)).1);
                    }
                }
                hierarchy.insert(id, supertypes);
            }
        }
    }

    /// The loaded or archived class that has this id now, if any.
    pub(crate) fn find_class(&self, id: ClassId) -> Option<ClassRef> {
        let archived = self.unmaterialized().and_then(|archived| *archived.starts.get(id.0 as usize)?);
        if archived.is_some() { Some(self.materialize(id)) } else { self.classes.get(id) }
    }

    /// The live class with this id.
    #[cold]
    pub(super) fn materialize(&self, id: ClassId) -> ClassRef {
        let archived = self.archived.get().expect("only a snapshot has classes that are not in the table");
        let _one_at_a_time = archived.materializing.lock();
        self.classes.get(id).unwrap_or_else(|| self.rebuild(archived, id))
    }

    fn rebuild(&self, archived: &ArchivedClasses, id: ClassId) -> ClassRef {
        let mut input = archived.record(id);
        let name = input.bytes();
        let is_named = input.bool();
        let mirror = RawRef(input.u32());
        let status = input.u32();
        let resolutions = archived.records.slice_ref(input.bytes());
        let read_class =
            |input: &mut Reader<'_>| Some(input.u32()).filter(|&id| id != 0).map(|id| self.materialize(ClassId(id)));
        let superclass = read_class(&mut input);
        let interfaces = (0..input.u32()).filter_map(|_| read_class(&mut input)).collect();
        let mut class = match input.u32() {
            ARRAY => self.new_array_class(self.materialize(ClassId(input.u32())), superclass, interfaces),
            PRIMITIVE => self.new_primitive_class(BasicType::of(input.u32() as u8)),
            tag => {
                let bytes = match tag {
                    SHARED_FILE => archived.shared.slice(input.u64() as usize..input.u64() as usize),
                    _ => archived.records.slice_ref(input.bytes()),
                };
                let source = input.optional_text().map(Into::into);
                let nest_host = read_class(&mut input);
                let hidden = (!is_named).then_some(Hidden { nest_host, strong: false });
                let definition = Definition { source, hidden, ..Definition::new(Bytes::new()) };
                let privileged = Class::is_privileged_in(status);
                let file = self.parse_class(&Definition { trusted: true, privileged, ..Definition::new(bytes) }).ok();
                file.and_then(|file| {
                    self.derive(self.boot_loader(), file, name.into(), &definition, superclass, interfaces).ok()
                })
                .expect("the class was derived from the same bytes before")
            }
        };
        class.set_id(id);
        class.restore(status, resolutions);
        // SAFETY: that is its mirror in the restored heap, which is old.
        unsafe { class.mirror_root().set(mirror) };
        // SAFETY: `restore_classes` has reserved its id, and no object of it has been read yet.
        let class = unsafe { self.register_class(class) };
        if let Some(component) = class.component() {
            component.linkage().array.get_or_init(|| class);
        }
        if is_named {
            // SAFETY: the constraints allowed it when the snapshot was made.
            _ = unsafe { self.boot_loader.record(class) };
        }
        class
    }
}

impl Context {
    /// The class with this id, which a mirror or a method id holds.
    ///
    /// # Safety
    /// The class is alive.
    #[inline]
    pub(crate) unsafe fn class_with_id(&self, id: ClassId) -> ClassRef {
        // SAFETY: the caller's promise.
        unsafe { self.entries.materialized(id) }.unwrap_or_else(|| self.runtime().materialize(id))
    }

    /// Takes a class and its subclasses back to before their initialization, for [`crate::Thread::save`]: a runtime that
    /// is restored runs their initializers again.
    ///
    /// # Safety
    /// This runtime's code may assume otherwise, so it runs no more.
    pub unsafe fn undo_initialization(&self, class: ClassRef) {
        let undone = self.loaded_classes().into_iter().filter(|it| it.superclasses().any(|it| it == class));
        for class in undone.filter(|class| class.is_initialized()) {
            let is_assigned = |field: &crate::FieldRef| {
                field.flags().contains(FieldFlags::STATIC) && class.own_file().constant_value(field.info()).is_none()
            };
            for field in class.fields().filter(is_assigned) {
                // SAFETY: the mirror has the field, and zero is a value of every type.
                unsafe { Value::NULL.store(self, self.mirror(class), field.offset(), field.kind()) };
            }
            class.linkage().set_state(ClassState::Linked);
        }
    }
}
