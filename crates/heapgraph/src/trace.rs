//! Following references, and marking what they reach.

use std::io;

use ijen_classfile::BasicType;
use ijen_runtime::{ClassRef, Context, FieldRef, Obj, RawRef};
use memmap2::{MmapMut, MmapOptions};

/// The marks are read in pages of this many bytes, and only those that have one.
const PAGE: usize = 4096;
/// An array is scanned this many elements at a time, so that the stack stays short.
const SLICE: usize = 1024;

/// A bit for each possible reference. Only the pages that have a mark take memory.
pub(crate) struct Marks {
    bits: MmapMut,
    is_page_used: Vec<bool>,
}

impl Marks {
    pub fn new(context: &Context) -> io::Result<Self> {
        let pages = context.heap().limit().div_ceil(8 * 8 * PAGE);
        let bits = MmapOptions::new().len(pages * PAGE).no_reserve_swap().map_anon()?;
        Ok(Self { bits, is_page_used: vec![false; pages] })
    }

    /// Marks an object, and returns whether it had no mark.
    #[inline]
    pub fn insert(&mut self, object: Obj<'_>) -> bool {
        let unit = object.raw().0 as usize;
        let byte = &mut self.bits[unit / 8];
        let is_new = *byte & 1 << (unit % 8) == 0;
        *byte |= 1 << (unit % 8);
        self.is_page_used[unit / 8 / PAGE] = true;
        is_new
    }

    /// Calls `visit` with each marked reference, in ascending order.
    pub fn try_for_each<E>(&self, mut visit: impl FnMut(RawRef) -> Result<(), E>) -> Result<(), E> {
        for (page, bytes) in self.bits.chunks_exact(PAGE).enumerate().filter(|&(page, _)| self.is_page_used[page]) {
            for (index, word) in bytes.as_chunks().0.iter().enumerate() {
                let mut word = u64::from_le_bytes(*word);
                while word != 0 {
                    visit(RawRef(((page * PAGE + index * 8) * 8) as u32 + word.trailing_zeros()))?;
                    word &= word - 1;
                }
            }
        }
        Ok(())
    }
}

/// Whether the referents of soft, weak and phantom references count as reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Referents {
    Followed,
    Ignored,
}

/// Finds what objects refer to.
pub(crate) struct Edges<'w> {
    pub context: &'w Context,
    referents: Referents,
    /// By class id, the offsets of the references in an instance.
    offsets: Vec<Option<Box<[u32]>>>,
    stack: Vec<(Obj<'w>, usize)>,
}

pub(crate) fn is_reference_array(class: ClassRef) -> bool {
    class.component().is_some_and(|component| !component.is_primitive())
}

pub(crate) fn is_static_reference(field: &FieldRef) -> bool {
    field.is_static() && field.kind() == BasicType::Reference
}

impl<'w> Edges<'w> {
    pub fn new(context: &'w Context, referents: Referents) -> Self {
        Self { context, referents, offsets: Vec::new(), stack: Vec::new() }
    }

    fn offsets_of(&self, class: ClassRef) -> Box<[u32]> {
        let mut offsets = Vec::new();
        for class in class.superclasses() {
            let ignores_referent = self.referents == Referents::Ignored && class.name() == "java/lang/ref/Reference";
            for field in class.fields().filter(|it| !it.is_static() && it.kind() == BasicType::Reference) {
                if !(ignores_referent && (field.name() == "referent" || field.name() == "discovered")) {
                    offsets.push(field.offset() as u32);
                }
            }
            let hidden = class.hidden_fields().filter(|(field, _)| field.kind == BasicType::Reference);
            offsets.extend(hidden.map(|(_, offset)| offset as u32));
        }
        offsets.into()
    }

    /// Calls `visit` with what an object refers to, apart from its elements. An object also refers to its class, which
    /// is reported only for the first instance.
    #[inline]
    fn for_each_field(&mut self, object: Obj<'w>, mut visit: impl FnMut(Obj<'w>)) {
        let context = self.context;
        let id = object.class_id().0 as usize;
        if self.offsets.get(id).is_none_or(Option::is_none) {
            let class = context.class_of(object);
            self.offsets.resize(self.offsets.len().max(id + 1), None);
            self.offsets[id] = Some(self.offsets_of(class));
            visit(context.mirror(class));
        }
        for &offset in self.offsets[id].iter().flatten() {
            // SAFETY: the object's class has a reference field there.
            if let Some(target) = unsafe { object.get_ref_unchecked(offset as usize) } {
                visit(target);
            }
        }
        if let Some(class) = context.mirrored(object) {
            let statics = class.held_statics().filter(is_static_reference).filter_map(|it| object.get_ref(it.offset()));
            for target in statics.chain(context.kept_by(class)) {
                visit(target);
            }
        }
    }

    /// Calls `visit` with all that an object refers to.
    pub fn for_each(&mut self, object: Obj<'w>, mut visit: impl FnMut(&mut Self, Obj<'w>)) {
        let mut fields = Vec::new();
        self.for_each_field(object, |target| fields.push(target));
        let length = if is_reference_array(self.context.class_of(object)) { object.len() } else { 0 };
        for target in fields.into_iter().chain((0..length).filter_map(|index| object.ref_element(index))) {
            visit(self, target);
        }
    }

    /// Marks all that a marked object reaches without passing another mark. `found` gets it and each of the others.
    pub fn mark_from(&mut self, marks: &mut Marks, start: Obj<'w>, mut found: impl FnMut(Obj<'w>)) {
        let mut stack = std::mem::take(&mut self.stack);
        stack.push((start, 0));
        while let Some((object, first)) = stack.pop() {
            let length =
                if object.is_array() && is_reference_array(self.context.class_of(object)) { object.len() } else { 0 };
            if first + SLICE < length {
                stack.push((object, first + SLICE));
            }
            let mut reach = |target| {
                if marks.insert(target) {
                    stack.push((target, 0));
                }
            };
            if first == 0 {
                found(object);
                self.for_each_field(object, &mut reach);
            }
            for target in (first..length.min(first + SLICE)).filter_map(|index| object.ref_element(index)) {
                reach(target);
            }
        }
        self.stack = stack;
    }
}
