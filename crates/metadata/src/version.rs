//! The versions of a class that agents have redefined.
//!
//! Each redefinition makes a *version*: an unpublished [`Class`] that has only a constant pool, methods, and any
//! fields that it adds. Its methods count as the original's, and its pool resolves on the original's behalf. Everything
//! outside the engine goes on naming the original's methods, and running frames finish in the code that they began
//! with. A member that a version adds is named by that version's [`Method`] or [`Field`] from then on. One that it
//! removes keeps its last body or its value, for the code that still refers to it.

use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Acquire;

use bytes::Bytes;
use hashbrown::HashMap;
use ijen_classfile::{BasicType, ClassFile, ClassFlags, FieldFlags, MethodFlags};

use crate::class::Body;
use crate::derive::needs_slot;
use crate::layout::Layout;
use crate::supertypes::Supertypes;
use crate::{Class, ClassRef, Extent, Field, FieldRef, Meta, Method, MethodRef};

/// A class file that agents have changed.
#[derive(Clone)]
pub struct Transformation {
    /// The class file after the last agent.
    pub bytes: Bytes,
    /// The class file that a later retransformation starts from.
    pub base: Bytes,
    /// The agents that changed it, in order.
    pub agents: Vec<Arc<str>>,
}

/// The members that a class has as of one version.
#[derive(Default)]
pub(crate) struct Members {
    /// The number of versions up to this one.
    pub generation: u64,
    /// All that any version has added so far, in the order of their indexes.
    pub added_methods: Vec<MethodRef>,
    pub added_fields: Vec<FieldRef>,
    /// By index, each method's last body.
    bodies: Vec<MethodRef>,
    /// By index, each field's place in this version's class file.
    field_positions: Vec<Option<u16>>,
    /// The earlier versions that those point into.
    pub kept: Vec<ClassRef>,
    /// Whether this version has other members than the one before.
    pub differs: bool,
    /// Whether it or any before it has.
    has_differed: bool,
    /// Where the instance fields and the table slots that it adds begin, and where they end.
    pub start: Extent,
    pub end: Extent,
}

impl Class {
    /// Builds the next version of `original`. If that adds members, `extent` is asked where they may begin.
    ///
    /// # Safety
    /// As for [`Class::derive`]. [`crate::align_redefinition`] has accepted the file.
    pub unsafe fn new_version(
        original: ClassRef,
        file: ClassFile,
        change: Transformation,
        mirror_base: u32,
        extent: impl FnOnce() -> Extent,
    ) -> Box<Self> {
        let supertypes = Supertypes::new(None, Box::default(), 0);
        let layout = Layout::empty(mirror_base);
        let mut version =
            Box::new(Self::new(original.name.clone(), Body::File(file), original.loader, supertypes, layout));
        version.flags = original.flags | ClassFlags::ABSTRACT;
        version.original = Some(original);
        version.transformation = Some(Box::new(change));

        let extent = LazyCell::new(extent);
        let previous = original.newest_version();
        let mut members = Members::default();
        version.methods = version.match_methods(&mut members, || extent.table_length);
        let (mut fields, new_fields) = version.match_fields(&mut members);
        let adds_to_instances = fields[..new_fields].iter().any(|field| !field.is_static());
        members.start.size = if adds_to_instances { extent.size } else { 0 };
        version.layout = Layout::of_added(&mut fields[..new_fields], members.start.size, mirror_base).into();
        members.end.size = version.layout.end;
        version.fields = fields;

        let known_methods = original.all_methods().count();
        members.bodies = original.all_methods().map(|method| method.newest_declaration()).collect();
        members.added_methods = original.all_methods().skip(original.methods.len()).collect();
        for method in version.bodies() {
            match members.bodies.get_mut(usize::from(method.index())) {
                Some(body) => *body = method,
                None => {
                    members.bodies.push(method);
                    members.added_methods.push(method);
                }
            }
        }
        members.added_fields = original.all_fields().skip(original.fields.len()).collect();
        members.added_fields.extend(version.fields.iter().map(Meta::new));
        members.added_fields.sort_by_key(|field| field.index);

        let stays = |method: MethodRef| members.bodies[usize::from(method.index())].version() == version.this();
        let loses_a_body = members.bodies.iter().any(|body| body.version() == previous);
        members.differs = members.bodies.len() > known_methods
            || original.all_methods().any(|method| stays(method) == method.is_removed())
            || !version.fields.is_empty()
            || original.fields().any(|field| members.field_positions[usize::from(field.index)].is_none());
        members.has_differed = members.differs || original.has_changed_members();
        members.generation = original.generation() + 1;
        if let Some(earlier) = &previous.members {
            members.kept =
                earlier.kept.iter().copied().chain((earlier.differs || loses_a_body).then_some(previous)).collect();
        }
        version.members = Some(Box::new(members));
        version
    }

    /// Makes this version's methods. One with other modifiers than before is a new method.
    fn match_methods(&self, members: &mut Members, first_slot: impl Fn() -> u32) -> Box<[Method]> {
        let original = self.original();
        let file = self.own_file();
        let known = Vec::from_iter(original.all_methods());
        let modifiers = |flags: MethodFlags| (flags & MethodFlags::all()).bits();
        let by_key: HashMap<_, _> =
            known.iter().map(|it| ((it.name().0, it.descriptor().0, modifiers(it.flags())), it)).collect();
        let mut next_index = known.len()..;
        let mut slots = 0;
        let methods = (0..=u16::MAX).zip(&file.methods).map(|(position, info)| {
            let name = file.pool.utf8(info.name);
            if let Some(method) = by_key.get(&(name.0, file.pool.utf8(info.descriptor).0, modifiers(info.flags))) {
                return method.in_version(self.this(), position);
            }
            let has_slot = needs_slot(original.flags, false, info.flags) && !name.starts_with(b"<");
            slots += u32::from(has_slot);
            let slot = has_slot.then(|| first_slot() + slots - 1);
            let index = next_index.next().expect("the range has no end");
            Method::new(original, index, info.flags, slot, name == "<init>").in_version(self.this(), position)
        });
        let methods = methods.collect();
        if slots > 0 {
            members.start.table_length = first_slot();
            members.end.table_length = first_slot() + slots;
        }
        methods
    }

    /// Makes the fields that this version adds, and counts the first ones, which have no offsets yet. The others have only
    /// got new modifiers, and share the memory of the fields that they replace.
    fn match_fields(&self, members: &mut Members) -> (Box<[Field]>, usize) {
        let class = self.original();
        let file = self.own_file();
        members.field_positions = class.all_fields().map(|_| None).collect();
        let mut added = Vec::new();
        let mut modified = Vec::new();
        for (position, info) in (0..=u16::MAX).zip(&file.fields) {
            let flags = info.flags;
            let descriptor = file.pool.utf8(info.descriptor);
            let old = class.declared_field(file.pool.utf8(info.name), descriptor);
            let index = members.field_positions.len() as u16;
            match old.filter(|old| !(old.flags ^ flags).contains(FieldFlags::STATIC)) {
                Some(old) if !(old.flags ^ flags).intersects(FieldFlags::all()) => {
                    members.field_positions[usize::from(old.index)] = Some(position);
                    continue;
                }
                Some(old) => modified.push(Field { index, flags, ..*old }),
                None => {
                    let kind = BasicType::of(descriptor.0[0]);
                    added.push(Field { class, holder: self.this(), offset: 0, index, position, flags, kind });
                }
            }
            members.field_positions.push(Some(position));
        }
        let count = added.len();
        (added.into_iter().chain(modified).collect(), count)
    }

    pub(crate) fn members(&self) -> &Members {
        self.members.as_ref().expect("it is a version")
    }

    /// How often the class has been redefined.
    pub(crate) fn generation(&self) -> u64 {
        self.replacement().map_or(0, |version| version.members().generation)
    }

    /// Whether this version has other fields or methods than the one before it.
    pub fn changes_members(&self) -> bool {
        self.members.as_ref().is_some_and(|members| members.differs)
    }

    /// Whether any redefinition has added or removed a field or a method.
    #[inline]
    pub fn has_changed_members(&self) -> bool {
        self.replacement().is_some_and(|version| version.members().has_differed)
    }

    /// The redefined class of which this is a version, or else this class itself.
    #[inline]
    pub fn original(&self) -> ClassRef {
        self.original.unwrap_or_else(|| self.this())
    }

    /// The version whose bodies calls run, which is the class itself until it is redefined. Any other may be
    /// freed by the next collection.
    #[inline]
    pub fn newest_version(&self) -> ClassRef {
        self.replacement().unwrap_or_else(|| self.this())
    }

    /// The newest version, if the class has been redefined.
    #[inline]
    pub fn replacement(&self) -> Option<ClassRef> {
        // SAFETY: `redefine` stored a version, which is among the class's dependencies for as long as it is here.
        unsafe { Meta::from_ptr(self.linkage.newest_version.load(Acquire)) }
    }

    /// How agents made this version of the class, if they did.
    pub fn transformation(&self) -> Option<&Transformation> {
        self.transformation.as_deref()
    }

    /// Whether an agent may redefine it.
    pub fn is_redefinable(&self) -> bool {
        self.file().is_some() && !self.is_hidden()
    }
}

impl Method {
    /// The method whose code a call of this one runs.
    #[inline]
    pub fn newest_version(&self) -> MethodRef {
        if self.is_native() { self.original() } else { self.newest_declaration() }
    }

    /// The method as everything outside the engine names it.
    #[inline]
    pub fn original(&self) -> MethodRef {
        self.class().method_at(self.index().into()).unwrap_or(Meta::new(self))
    }

    /// The method in the last version of its class that has it.
    #[inline]
    pub fn newest_declaration(&self) -> MethodRef {
        let body =
            self.class().replacement().and_then(|it| it.members().bodies.get(usize::from(self.index())).copied());
        body.unwrap_or(Meta::new(self))
    }

    /// Whether the newest version of its class lacks it.
    pub fn is_removed(&self) -> bool {
        self.newest_declaration().version() != self.class().newest_version()
    }
}

impl Field {
    /// A version of its class, the newest if that has the field, and the field's index in that class file.
    pub fn newest_declaration(&self) -> (ClassRef, usize) {
        let in_newest =
            self.class.replacement().and_then(|it| Some((it, it.members().field_positions[usize::from(self.index)]?)));
        let (version, position) = in_newest.unwrap_or((self.holder, self.position));
        (version, position.into())
    }

    pub(crate) fn is_removed(&self) -> bool {
        self.class.replacement().is_some_and(|it| it.members().field_positions[usize::from(self.index)].is_none())
    }
}
