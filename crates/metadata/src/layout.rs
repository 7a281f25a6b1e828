//! Field layout. Libraries cache offsets, so no field ever moves.

use ijen_classfile::BasicType;
use ijen_heap::layout::{HEADER_SIZE, MIRROR_FIELDS};
use ijen_heap::{ReferenceFields, Shape, Strength};
use indexmap::IndexMap;

use crate::{Class, ClassRef, Field, Meta, ParsedClass, contended};

/// An instance field that the VM adds to a library class. Resolution and reflection do not see it.
#[derive(Clone, Copy, Debug)]
pub struct HiddenField {
    /// The name for [`crate::Class::hidden_field`].
    pub name: &'static str,
    /// Its type.
    pub kind: BasicType,
}

#[derive(Default)]
pub(crate) struct Layout {
    /// The first byte after the instance fields; a subclass goes on from here.
    pub end: u32,
    /// The offsets of an instance's references, inherited ones included.
    pub references: Vec<u32>,
    pub hidden: Vec<(HiddenField, u32)>,
    pub strength: Option<Strength>,
    /// The size of the class's mirror, with the static fields.
    pub mirror_size: u32,
    /// How many static references there are, at the start of the static fields.
    pub static_references: u32,
}

pub(crate) fn size_of_field(kind: BasicType) -> u32 {
    match kind {
        BasicType::Long | BasicType::Double => 8,
        BasicType::Int | BasicType::Float | BasicType::Reference => 4,
        BasicType::Char | BasicType::Short => 2,
        BasicType::Boolean | BasicType::Byte | BasicType::Void => 1,
    }
}

/// Gives each field an aligned offset from `end` on: wide ones first, and narrow ones wherever those leave a gap.
fn assign_offsets<'a>(mut end: u32, fields: impl Iterator<Item = (BasicType, &'a mut u32)>) -> u32 {
    let mut by_shift: [Vec<&mut u32>; 4] = Default::default();
    for (kind, offset) in fields {
        by_shift[size_of_field(kind).ilog2() as usize].push(offset);
    }
    let mut by_shift = by_shift.map(|fields| fields.into_iter().peekable());
    while by_shift.iter_mut().any(|fields| fields.peek().is_some()) {
        let mut aligned = (0..4).rev().filter(|shift| end.is_multiple_of(1 << shift));
        match aligned.find_map(|shift| Some((by_shift[shift].next()?, 1 << shift))) {
            Some((offset, size)) => {
                *offset = end;
                end += size;
            }
            None => end += 1,
        }
    }
    end
}

/// Places the instance fields from `start` on, each contended group after all the others, and gives their end.
fn assign_instance_offsets(
    start: u32,
    parsed: &ParsedClass<'_>,
    fields: &mut [Field],
    hidden: &mut [(HiddenField, u32)],
) -> u32 {
    let declared = fields.iter_mut().filter(|field| !field.is_static());
    let hidden = hidden.iter_mut().map(|(field, offset)| (field.kind, offset));
    let padding = parsed.padding();
    if padding == 0 {
        return assign_offsets(start, declared.map(|field| (field.kind, &mut field.offset)).chain(hidden));
    }
    let file = &parsed.file;
    let mut ordinary: Vec<_> = hidden.collect();
    let mut groups = IndexMap::<_, Vec<_>, foldhash::fast::FixedState>::default();
    for field in declared {
        let list = match contended::group_of(file, field.index, &file.fields[usize::from(field.index)]) {
            Some(group) => groups.entry(group).or_default(),
            None => &mut ordinary,
        };
        list.push((field.kind, &mut field.offset));
    }
    let is_contended = contended::is_contended(file, file);
    let has_trailing_padding = is_contended || !groups.is_empty();
    let mut end = assign_offsets(if is_contended { start + padding } else { start }, ordinary.into_iter());
    for group in groups.into_values() {
        end = assign_offsets(end + padding, group.into_iter());
    }
    if has_trailing_padding { end + padding } else { end }
}

/// Places the static fields, and gives the size of the mirror and the number of its references.
fn assign_statics(mirror_base: u32, fields: &mut [Field]) -> (u32, u32) {
    let mut assign_static_offsets = |start, references: bool| {
        let chosen = fields.iter_mut().filter(|it| it.is_static() && (it.kind == BasicType::Reference) == references);
        assign_offsets(start, chosen.map(|field| (field.kind, &mut field.offset)))
    };
    let references_end = assign_static_offsets(mirror_base, true);
    let mirror_size = assign_static_offsets(references_end, false).next_multiple_of(8);
    let static_references = (references_end - mirror_base) / 4;
    (mirror_size, static_references)
}

impl Layout {
    /// Lays out the fields that a version adds. Those of instances go from `start` on, and are its only `references`.
    pub(crate) fn of_added(fields: &mut [Field], start: u32, mirror_base: u32) -> Self {
        let (mirror_size, static_references) = assign_statics(mirror_base, fields);
        let of_instances = fields.iter_mut().filter(|field| !field.is_static());
        let end = assign_offsets(start, of_instances.map(|field| (field.kind, &mut field.offset)));
        let references = fields.iter().filter(|field| !field.is_static() && field.kind == BasicType::Reference);
        let references = references.map(|field| field.offset).collect();
        Self { end, references, mirror_size, static_references, ..Self::default() }
    }

    /// The layout of a class with no fields.
    pub(crate) fn empty(mirror_base: u32) -> Self {
        Self { end: HEADER_SIZE as u32, mirror_size: mirror_base, ..Self::default() }
    }

    /// Lays out the fields of `class`, which is not yet built. Static ones start at `mirror_base`.
    pub(crate) fn compute(
        class: ClassRef,
        parsed: &ParsedClass<'_>,
        inherited: Option<&Self>,
        is_mirror: bool,
        hidden: &[HiddenField],
        mirror_base: u32,
    ) -> (Self, Box<[Field]>) {
        let mut fields: Box<[Field]> = (0..=u16::MAX)
            .zip(parsed.file.fields.iter().zip(parsed.field_kinds()))
            .map(|(index, (info, kind))| Field {
                class,
                holder: class,
                offset: 0,
                index,
                position: index,
                flags: info.flags,
                kind,
            })
            .collect();
        let mut hidden: Vec<_> = hidden.iter().map(|&field| (field, 0)).collect();

        let start = if is_mirror { MIRROR_FIELDS as u32 } else { inherited.map_or(HEADER_SIZE as u32, |it| it.end) };
        let end = assign_instance_offsets(start, parsed, &mut fields, &mut hidden);
        let declared = fields.iter().filter(|field| !field.is_static()).map(|field| (field.kind, field.offset));
        let own = declared.chain(hidden.iter().map(|(field, offset)| (field.kind, *offset)));
        let own_references = own.filter(|(kind, _)| *kind == BasicType::Reference).map(|(_, offset)| offset);
        let references =
            inherited.into_iter().flat_map(|it| it.references.iter().copied()).chain(own_references).collect();

        let (mirror_size, static_references) = assign_statics(mirror_base, &mut fields);
        let strength = inherited.and_then(|it| it.strength);
        (Self { end, references, hidden, strength, mirror_size, static_references }, fields)
    }

    fn mirror_shape(&self) -> Shape {
        Shape::Mirror { size: self.end.next_multiple_of(8), references: self.references.clone() }
    }
}

/// The shape of mirrors, given the class file of `java.lang.Class`. That class needs its supertypes, and they need
/// mirrors, so this is known ahead of it.
pub fn mirror_shape(class: &ParsedClass<'_>, hidden: &[HiddenField]) -> Shape {
    // The fields, which alone would point to the class, are dropped unread.
    let no_class = Meta::from_non_null(std::ptr::NonNull::dangling());
    Layout::compute(no_class, class, None, true, hidden, 0).0.mirror_shape()
}

impl Class {
    /// The shape of mirrors, if this is `java.lang.Class`.
    pub fn shape_of_mirrors(&self) -> Shape {
        self.layout.mirror_shape()
    }

    /// The bytes of its mirror, with its static fields.
    pub fn mirror_size(&self) -> u32 {
        self.layout.mirror_size
    }

    /// How many of its static fields are references. They come first.
    pub fn static_references(&self) -> u32 {
        self.layout.static_references
    }

    /// The heap's description of an instance. It is `None` for a class with no instances, and for `java.lang.Class`,
    /// whose shape is defined before the class is.
    pub fn shape(&self) -> Option<Shape> {
        if let Some(component) = self.component() {
            let element_shift = self.element_shift()?;
            return Some(if component.is_primitive() {
                Shape::PrimitiveArray { element_shift }
            } else {
                Shape::ReferenceArray
            });
        }
        if !self.is_concrete() || self.id == crate::MIRROR_CLASS_ID {
            return None;
        }
        let size = self.instance_size();
        let mut references = self.layout.references.clone();
        let Some((strength, fields)) = self.layout.strength.zip(self.reference_fields()) else {
            return Some(Shape::Instance { size, references });
        };
        references.retain(|&offset| offset != fields.referent && offset != fields.discovered);
        Some(Shape::Reference { size, references, strength, fields })
    }

    fn reference_fields(&self) -> Option<ReferenceFields> {
        self.layout.strength?;
        // The outermost field of each name, since a subclass may declare its own `next`.
        let offset =
            |name| self.superclasses().filter_map(|class| class.field_named(name)).last().map(|field| field.offset);
        let timestamp = offset("timestamp").unwrap_or(0);
        Some(ReferenceFields {
            referent: offset("referent")?,
            discovered: offset("discovered")?,
            next: offset("next")?,
            timestamp,
        })
    }
}

#[cfg(test)]
mod tests {
    use BasicType::{Byte, Int, Long, Short};

    use super::*;

    fn offsets<const N: usize>(start: u32, kinds: [BasicType; N]) -> ([u32; N], u32) {
        let mut offsets = [0; N];
        let end = assign_offsets(start, kinds.into_iter().zip(&mut offsets));
        (offsets, end)
    }

    #[test]
    fn wide_fields_come_first() {
        assert_eq!(offsets(8, [Byte, Int, Long, Short]), ([22, 16, 8, 20], 23));
    }

    #[test]
    fn narrow_fields_fill_the_gap_after_the_superclass() {
        assert_eq!(offsets(9, [Long, Int, Byte, Short]), ([16, 12, 9, 10], 24));
        assert_eq!(offsets(9, [Long]), ([16], 24));
    }
}
