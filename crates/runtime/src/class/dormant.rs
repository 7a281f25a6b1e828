//! The classes of a snapshot.
//!
//! Each has its id and its mirror from the start. Those with instances are rebuilt at once, since running code reads the
//! class table by an object's header without a check. The others stay dormant until something asks for one by name, by
//! mirror or by method id, or asks for all, as a full collection does. Waking runs no code and makes no object.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use bytes::Bytes;
use hashbrown::HashSet;
use ijen_classfile::{BasicType, ClassFlags, FieldFlags};
use ijen_heap::{ClassId, RawRef};
use parking_lot::ReentrantMutex;

use super::define::NEXT_SUFFIX;
use super::{Body, ClassRef, ClassState, CoreClasses, Definition, Hidden, MIRROR_CLASS_ID, Traits};
use crate::{Context, Meta, Reader, Runtime, SaveError, Value, Writer};

// What a record goes on with.
const SHARED_FILE: u32 = 0;
const OWN_FILE: u32 = 1;
const ARRAY: u32 = 2;
const PRIMITIVE: u32 = 3;

pub(crate) struct Dormant {
    /// For each class: its name, whether its loader finds it by that, and what [`Runtime::rebuild`] reads.
    records: Bytes,
    /// By id, where the record starts; `None` for an id that is free.
    starts: Vec<Option<u32>>,
    /// The ids, each after the hash of its name, in order.
    by_name: Vec<(u32, ClassId)>,
    shared: Bytes,
    /// Waking a class wakes its supertypes.
    waking: ReentrantMutex<()>,
    /// From then on the records are stale: mirrors move, and ids are used again.
    all_awake: AtomicBool,
}

impl Dormant {
    fn record(&self, id: ClassId) -> Reader<'_> {
        Reader(&self.records[self.starts[id.0 as usize].expect("the id is a saved class's") as usize..])
    }
}

fn hash(name: &[u8]) -> u32 {
    crate::wire::checksum(0, name) as u32
}

fn write_class(out: &mut Writer, class: Option<ClassRef>) {
    out.u32(class.map_or(0, |class| class.id.0));
}

fn write_record(out: &mut Writer, class: ClassRef, shared: &[u8]) {
    out.bytes(&class.name);
    out.bool(class.file().is_some() && !class.is_hidden());
    out.u32(class.mirror.raw().0);
    out.u32(class.state() as u32);
    out.u32(class.traits.bits().into());
    out.u32(class.flags.bits().into());
    out.bytes(&class.save_resolutions());
    write_class(out, class.superclass());
    out.list(class.interfaces(), |out, &interface| write_class(out, Some(interface)));
    match &class.body {
        Body::File(file) => {
            let bytes = file.bytes();
            if shared.as_ptr_range().contains(&bytes.as_ptr()) {
                let start = bytes.as_ptr().addr() - shared.as_ptr().addr();
                out.u32(SHARED_FILE);
                [start, start + bytes.len()].into_iter().for_each(|offset| out.u64(offset as u64));
            } else {
                out.u32(OWN_FILE);
                out.bytes(bytes);
            }
            out.optional_text(class.source());
            // Any other class finds its host again by itself.
            write_class(out, class.nest.get().map(|nest| nest.host).filter(|&host| class.is_hidden() && host != class));
        }
        Body::Array { component } => [ARRAY, component.id.0].into_iter().for_each(|word| out.u32(word)),
        Body::Primitive(kind) => [PRIMITIVE, kind.letter().into()].into_iter().for_each(|word| out.u32(word)),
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
        let (mut records, mut starts) = (Writer::default(), Vec::new());
        for &class in &classes {
            if !class.loader.is_boot() {
                return Err(SaveError::ForeignClass(class.to_string()));
            }
            if matches!(class.state(), ClassState::Initializing | ClassState::Failed) {
                return Err(SaveError::Unsettled(class.to_string()));
            }
            starts.resize(class.id.0 as usize, u32::MAX);
            starts.push(records.0.len() as u32);
            write_record(&mut records, class, shared);
        }
        out.u32(self.mirror_base());
        out.u64(NEXT_SUFFIX.load(Relaxed));
        out.bytes(&records.0);
        out.list(starts, Writer::u32);
        let mut by_name: Vec<_> = classes.iter().map(|class| [hash(&class.name), class.id.0]).collect();
        by_name.sort_unstable();
        out.list(by_name, |out, pair| pair.into_iter().for_each(|word| out.u32(word)));
        out.list(classes.into_iter().filter(|class| instantiated.contains(class)).map(Some), write_class);
        let CoreClasses { object, class, cloneable, types } = self.core.get().expect("it has been bootstrapped");
        let types = types.iter().flat_map(|(primitive, array)| [primitive, array]);
        [object, class, cloneable].into_iter().chain(types).for_each(|&class| write_class(out, Some(class)));
        Ok(())
    }

    /// `input` reads a part of `whole`.
    pub(crate) fn restore_classes(&self, input: &mut Reader<'_>, whole: &Bytes, shared: Bytes) {
        self.mirror_size.store(input.u32(), Relaxed);
        NEXT_SUFFIX.fetch_max(input.u64(), Relaxed);
        let records = whole.slice_ref(input.bytes());
        let starts = input.list(|input| Some(input.u32()).filter(|&start| start != u32::MAX));
        self.classes.reserve_exactly(starts.iter().map(Option::is_some));
        let by_name = input.list(|input| (input.u32(), ClassId(input.u32())));
        let (waking, all_awake) = Default::default();
        self.dormant.get_or_init(|| Dormant { records, starts, by_name, shared, waking, all_awake });
        self.boot_loader.restored.get_or_init(|| Meta::new(self));

        let next = |input: &mut Reader<'_>| self.wake(ClassId(input.u32()));
        input.list(next);
        let [object, class, cloneable] = [(); 3].map(|()| next(input));
        let types = [(); _].map(|()| (next(input), next(input)));
        self.heap.define_shape(MIRROR_CLASS_ID, class.layout.mirror_shape());
        self.core.get_or_init(|| CoreClasses { object, class, cloneable, types });
    }

    fn still_dormant(&self) -> Option<&Dormant> {
        self.dormant.get().filter(|dormant| !dormant.all_awake.load(Acquire))
    }

    /// The snapshot's class or array class of this name, and whether its loader finds it by that. `None` also once all
    /// are awake, and so can be found as any class can.
    pub(super) fn wake_named(&self, name: &[u8]) -> Option<(ClassRef, bool)> {
        let dormant = self.still_dormant()?;
        let wanted = hash(name);
        let candidates = &dormant.by_name[dormant.by_name.partition_point(|&(hash, _)| hash < wanted)..];
        let mut candidates = candidates.iter().map_while(|&(hash, id)| (hash == wanted).then_some(id));
        let id = candidates.find(|&id| dormant.record(id).bytes() == name)?;
        let mut record = dormant.record(id);
        record.bytes();
        Some((self.wake(id), record.bool()))
    }

    /// Rebuilds every class that is still dormant.
    pub(crate) fn wake_all(&self) {
        if let Some(dormant) = self.still_dormant() {
            dormant.by_name.iter().for_each(|&(_, id)| _ = self.wake(id));
            dormant.all_awake.store(true, Release);
        }
    }

    /// The live class with this id.
    #[cold]
    pub(super) fn wake(&self, id: ClassId) -> ClassRef {
        let dormant = self.dormant.get().expect("only a snapshot has classes that are not in the table");
        let _one_at_a_time = dormant.waking.lock();
        self.classes.get(id).unwrap_or_else(|| self.rebuild(dormant, id))
    }

    fn rebuild(&self, dormant: &Dormant, id: ClassId) -> ClassRef {
        let mut input = dormant.record(id);
        let (name, is_named, mirror) = (input.bytes(), input.bool(), RawRef(input.u32()));
        let (state, traits) = (input.u32() as u8, Traits::from_bits_retain(input.u32() as u8));
        let flags = ClassFlags::from_bits_retain(input.u32() as u16);
        let resolutions = dormant.records.slice_ref(input.bytes());
        let read_class =
            |input: &mut Reader<'_>| Some(input.u32()).filter(|&id| id != 0).map(|id| self.wake(ClassId(id)));
        let superclass = read_class(&mut input);
        let interfaces = (0..input.u32()).filter_map(|_| read_class(&mut input)).collect();
        let mut class = match input.u32() {
            ARRAY => self.new_array_class(self.wake(ClassId(input.u32())), superclass, interfaces),
            PRIMITIVE => self.new_primitive_class(BasicType::of(input.u32() as u8)),
            place => {
                let bytes = match place {
                    SHARED_FILE => dormant.shared.slice(input.u64() as usize..input.u64() as usize),
                    _ => dormant.records.slice_ref(input.bytes()),
                };
                let (source, nest_host) = (input.optional_text().map(Into::into), read_class(&mut input));
                let hidden = traits.contains(Traits::HIDDEN).then_some(Hidden { nest_host, strong: false });
                let definition = Definition { source, hidden, ..Definition::new(Bytes::new()) };
                let privileged = traits.contains(Traits::PRIVILEGED);
                let file = self.outline(&Definition { trusted: true, privileged, ..Definition::new(bytes) }).ok();
                file.and_then(|file| {
                    self.derive(self.boot_loader(), file, name.into(), &definition, superclass, interfaces).ok()
                })
                .expect("the class was derived from the same bytes before")
            }
        };
        (class.id, class.state, class.traits, class.flags) = (id, state.into(), traits, flags);
        class.resolved.saved.0 = resolutions;
        class.mirror.restore(mirror);
        class.publish();
        if let Some(shape) = class.shape() {
            self.heap.define_shape(id, shape);
        }
        let class = self.classes.insert(class);
        if let Some(component) = class.component() {
            component.array.get_or_init(|| class);
        }
        if is_named {
            self.boot_loader.adopt(class);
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
        unsafe { self.entries.awake(id) }.unwrap_or_else(|| self.runtime().wake(id))
    }

    /// Takes a class and its subclasses back to before their initialization, for [`crate::Thread::save`]: a runtime that
    /// is restored runs their initializers again. This one's code may assume otherwise, so it must run no more.
    pub fn undo_initialization(&self, class: ClassRef) {
        let undone = self.loaded_classes().into_iter().filter(|it| it.superclasses().any(|it| it == class));
        for class in undone.filter(|class| class.is_initialized()) {
            let is_assigned = |field: &crate::FieldRef| {
                field.flags().contains(FieldFlags::STATIC) && class.own_file().constant_value(field.info()).is_none()
            };
            for field in class.fields().filter(is_assigned) {
                Value::NULL.store(self, self.mirror(class), field.offset(), field.kind());
            }
            class.set_state(ClassState::Linked);
        }
    }
}
