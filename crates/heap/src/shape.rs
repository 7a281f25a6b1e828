//! What the collector knows of a class: how large its objects are and where their references lie.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Acquire};

use parking_lot::Mutex;

use crate::layout::{
    ARRAY_DATA, ARRAY_LENGTH, ClassId, HEADER_SIZE, MAX_CLASSES, MIRROR_FIELDS, MIRROR_SIZE, MIRROR_STATIC_REFERENCES,
    SLOT, UNIT, array_size,
};
use crate::system::Mapping;

/// The layout of a class's objects. Sizes are in bytes and multiples of 8; `references` are byte offsets.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the type and its variants explain the fields")]
pub enum Shape {
    /// An ordinary object.
    Instance { size: u32, references: Vec<u32> },
    /// A `java.lang.ref.Reference`. `references` leaves out the referent and `discovered`.
    Reference { size: u32, references: Vec<u32>, strength: Strength, fields: ReferenceFields },
    /// A `java.lang.Class`, whose static reference fields lie side by side from offset `size`.
    Mirror { size: u32, references: Vec<u32> },
    /// An array with elements of `1 << element_shift` bytes.
    PrimitiveArray { element_shift: u8 },
    /// An array of references.
    ReferenceArray,
}

/// The kinds of `java.lang.ref.Reference`, from the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Strength {
    /// Cleared when it has gone unused for long, or before memory runs out.
    Soft,
    /// Cleared as soon as nothing stronger reaches the referent.
    Weak,
    /// Never cleared: it revives its referent for the finalizer.
    Final,
    /// Cleared when not even a finalizer can reach the referent.
    Phantom,
}

/// Byte offsets of the fields of a `java.lang.ref.Reference` that the collector uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReferenceFields {
    /// The object referred to.
    pub referent: u32,
    /// The link of the pending list.
    pub discovered: u32,
    /// Null while a final reference is active.
    pub next: u32,
    /// The `i64` clock value at the last use. Only soft references have it.
    pub timestamp: u32,
}

#[repr(u8)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Kind {
    /// No shape has been defined. It is zero, so that untouched pages of the table read as this.
    #[default]
    Undefined = 0,
    /// An instance whose references are all in the map.
    Plain,
    /// An instance with references beyond the map.
    Wide,
    Reference,
    Mirror,
    PrimitiveArray,
    ReferenceArray,
}

/// The parts of a shape that few classes have. They are boxed to keep the table small.
struct Extra {
    far_slots: Vec<u32>,
    reference: Option<(Strength, ReferenceFields)>,
}

/// A [`Shape`] as the shape table stores it, in the form that is fastest to scan.
#[derive(Default)]
pub(crate) struct Entry {
    /// Bit `n` is set if offset `4 * n` holds a strong reference.
    map: u64,
    extra: Option<Box<Extra>>,
    /// The size of an instance, or of the fixed part of a mirror.
    units: u32,
    pub kind: Kind,
    pub element_shift: u8,
    /// False if there is nothing to scan.
    pub has_slots: bool,
}

impl Entry {
    fn new(shape: Shape) -> Self {
        match shape {
            Shape::Instance { size, references } => Self::with_fields(Kind::Plain, size, references, None),
            Shape::Mirror { size, references } => {
                assert!(size as usize >= MIRROR_FIELDS, "a mirror of {size} bytes has no room for its fixed words");
                Self::with_fields(Kind::Mirror, size, references, None)
            }
            Shape::Reference { size, mut references, strength, fields } => {
                assert!(is_field(fields.referent, size) && !references.contains(&fields.referent), "bad referent");
                assert!(
                    strength != Strength::Soft
                        || is_field(fields.timestamp, size) && fields.timestamp.is_multiple_of(UNIT as u32),
                    "bad timestamp"
                );
                references.extend([fields.discovered, fields.next]);
                Self::with_fields(Kind::Reference, size, references, Some((strength, fields)))
            }
            Shape::PrimitiveArray { element_shift } => {
                assert!(element_shift <= 3, "elements have at most 8 bytes");
                Self { kind: Kind::PrimitiveArray, element_shift, ..Self::default() }
            }
            Shape::ReferenceArray => {
                Self { kind: Kind::ReferenceArray, element_shift: 2, has_slots: true, ..Self::default() }
            }
        }
    }

    fn with_fields(kind: Kind, size: u32, mut slots: Vec<u32>, reference: Option<(Strength, ReferenceFields)>) -> Self {
        assert!(size as usize >= HEADER_SIZE && size.is_multiple_of(UNIT as u32), "bad object size {size}");
        assert!(slots.iter().all(|&offset| is_field(offset, size)), "bad reference offset among {slots:?}");
        let has_slots = kind == Kind::Mirror || !slots.is_empty();
        slots.sort_unstable();
        slots.dedup();
        let far_slots = slots.split_off(slots.partition_point(|&offset| offset / (SLOT as u32) < u64::BITS));
        Self {
            map: slots.iter().fold(0, |map, offset| map | 1 << (offset / SLOT as u32)),
            kind: if kind == Kind::Plain && !far_slots.is_empty() { Kind::Wide } else { kind },
            extra: (reference.is_some() || !far_slots.is_empty()).then(|| Box::new(Extra { far_slots, reference })),
            units: size / UNIT as u32,
            element_shift: 0,
            has_slots,
        }
    }

    #[inline(always)]
    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::PrimitiveArray | Kind::ReferenceArray)
    }

    #[inline(always)]
    pub fn reference(&self) -> Option<&(Strength, ReferenceFields)> {
        self.extra.as_ref()?.reference.as_ref()
    }

    /// The size of `object` in units.
    ///
    /// # Safety
    /// `object` must have this shape.
    #[inline(always)]
    pub unsafe fn units(&self, object: *mut u8) -> u32 {
        debug_assert!(self.kind != Kind::Undefined, "no shape for the object at {object:?}: a stale reference?");
        // SAFETY: arrays have a length, and mirrors a size.
        unsafe {
            if (self.kind as u8) < Kind::Mirror as u8 {
                self.units
            } else if self.kind == Kind::Mirror {
                // The size reads 0 until the runtime has filled it in.
                self.units.max((*word(object, MIRROR_SIZE)).div_ceil(UNIT as u32))
            } else {
                (array_size(array_len(object), self.element_shift) / UNIT) as u32
            }
        }
    }

    /// The offset and number of the slots that lie side by side: array elements or static fields.
    #[inline(always)]
    unsafe fn slot_run(&self, object: *mut u8) -> (usize, usize) {
        // SAFETY: the caller passes an object of this shape.
        unsafe {
            match self.kind {
                Kind::ReferenceArray => (ARRAY_DATA, array_len(object) as usize),
                Kind::Mirror => (self.units as usize * UNIT, *word(object, MIRROR_STATIC_REFERENCES) as usize),
                _ => (0, 0),
            }
        }
    }

    /// Visits every slot of `object` but the referent.
    ///
    /// # Safety
    /// `object` must have this shape.
    #[inline(always)]
    pub unsafe fn for_each_strong_slot(&self, object: *mut u8, mut visit: impl FnMut(*mut u32)) {
        let mut map = self.map;
        while map != 0 {
            visit(word(object, map.trailing_zeros() as usize * SLOT));
            map &= map - 1;
        }
        if self.kind == Kind::Plain {
            return;
        }
        // SAFETY: the caller passes an object of this shape.
        let (start, count) = unsafe { self.slot_run(object) };
        for index in 0..count {
            visit(word(object, start + index * SLOT));
        }
        if let Some(extra) = &self.extra {
            for &offset in &extra.far_slots {
                visit(word(object, offset as usize));
            }
        }
    }

    /// Visits every slot of `object`.
    ///
    /// # Safety
    /// `object` must have this shape.
    #[inline(always)]
    pub unsafe fn for_each_slot(&self, object: *mut u8, mut visit: impl FnMut(*mut u32)) {
        if let Some((_, fields)) = self.reference() {
            visit(word(object, fields.referent as usize));
        }
        // SAFETY: the caller passes an object of this shape.
        unsafe { self.for_each_strong_slot(object, visit) };
    }

    /// Whether `object` has a slot at `offset`.
    ///
    /// # Safety
    /// `object` must have this shape.
    #[inline(always)]
    pub unsafe fn is_slot(&self, object: *mut u8, offset: usize) -> bool {
        let is_in_map = offset / SLOT < u64::BITS as usize && self.map >> (offset / SLOT) & 1 != 0;
        // SAFETY: the caller's promise.
        offset.is_multiple_of(SLOT) && (is_in_map || unsafe { self.is_unmapped_slot(object, offset) })
    }

    unsafe fn is_unmapped_slot(&self, object: *mut u8, offset: usize) -> bool {
        // SAFETY: the caller passes an object of this shape.
        let (start, count) = unsafe { self.slot_run(object) };
        let is_far =
            |extra: &Extra| u32::try_from(offset).is_ok_and(|offset| extra.far_slots.binary_search(&offset).is_ok());
        (start..start + count * SLOT).contains(&offset)
            || self.reference().is_some_and(|(_, fields)| fields.referent as usize == offset)
            || self.extra.as_deref().is_some_and(is_far)
    }
}

fn is_field(offset: u32, size: u32) -> bool {
    offset.is_multiple_of(SLOT as u32) && (HEADER_SIZE as u32..size).contains(&offset)
}

/// The address of the `u32` at `offset` in `object`.
#[inline(always)]
pub(crate) fn word(object: *mut u8, offset: usize) -> *mut u32 {
    object.wrapping_add(offset).cast()
}

/// Reads a word that another thread may be writing.
///
/// # Safety
/// It is a word of an object.
#[inline(always)]
pub(crate) unsafe fn load(word: *mut u32) -> u32 {
    // SAFETY: the caller's promise.
    unsafe { AtomicU32::from_ptr(word) }.load(Acquire)
}

/// # Safety
/// `array` must be the address of an array.
#[inline(always)]
pub(crate) unsafe fn array_len(array: *mut u8) -> u32 {
    // SAFETY: arrays have a length.
    unsafe { *word(array, ARRAY_LENGTH) }
}

/// The addresses of the elements at `indices` of a reference array.
#[inline(always)]
pub(crate) fn elements(array: *mut u8, indices: Range<u32>) -> impl Iterator<Item = *mut u32> + Clone {
    indices.map(move |index| word(array, ARRAY_DATA + index as usize * SLOT))
}

/// One entry for every possible class id, so that a lookup needs no bounds check.
pub(crate) struct ShapeTable {
    entries: Mapping,
    /// One more than the highest id defined so far.
    len: Mutex<u32>,
}

impl ShapeTable {
    pub fn new() -> io::Result<Self> {
        Ok(Self { entries: Mapping::new(MAX_CLASSES as usize * size_of::<Entry>())?, len: Mutex::new(0) })
    }

    pub fn define(&self, class: ClassId, shape: Shape) {
        assert!((1..MAX_CLASSES).contains(&class.0), "{class:?} is out of range");
        let entry = Entry::new(shape);
        let mut len = self.len.lock();
        *len = len.max(class.0 + 1);
        // SAFETY: the id is in range, zeroes are a valid entry to drop, and the lock keeps other writers out.
        // Entries are read only for existing objects, and `Heap::define_shape` forbids those of this id.
        unsafe { *self.entries().add(class.0 as usize) = entry };
    }

    pub fn len(&self) -> u32 {
        *self.len.lock()
    }

    #[inline(always)]
    pub fn entries(&self) -> *mut Entry {
        self.entries.start()
    }
}

impl Drop for ShapeTable {
    fn drop(&mut self) {
        // SAFETY: every entry is valid, and none is used again.
        unsafe { std::ptr::slice_from_raw_parts_mut(self.entries(), self.len() as usize).drop_in_place() };
    }
}
