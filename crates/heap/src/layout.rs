//! Where things lie in an object.
//!
//! | Offset | Content |
//! |---|---|
//! | 0 | `class_id << 10`, seven bits of the collector, three lock bits |
//! | 4 | identity hash, or 0 |
//! | 8 | fields, or an array's length |
//! | 16 | an array's elements |

/// Bytes in the header, and so in the smallest object.
pub const HEADER_SIZE: usize = 8;
/// How far the class id is shifted left in the first word.
pub const CLASS_SHIFT: u32 = 10;
/// The bits of the first word that belong to the runtime. The collector preserves them.
pub const LOCK_BITS: u32 = 0b111;
/// Offset of the identity hash.
pub const HASH: usize = 4;
/// Offset of an array's `u32` length.
pub const ARRAY_LENGTH: usize = 8;
/// Offset of an array's first element.
pub const ARRAY_DATA: usize = 16;
/// Offset in a mirror of the [`ClassId`] that it stands for, or 0 for none.
pub const MIRROR_CLASS: usize = 8;
/// Offset in a mirror of its whole size in bytes.
pub const MIRROR_SIZE: usize = 12;
/// Offset in a mirror of the number of its static reference fields.
pub const MIRROR_STATIC_REFERENCES: usize = 16;
/// The first offset in a mirror that is free for fields.
pub const MIRROR_FIELDS: usize = 20;
/// One more than the highest class id. The header has room for more, but each id takes addresses in a table.
pub const MAX_CLASSES: u32 = 1 << 20;
const _: () = assert!(MAX_CLASSES <= 1 << (32 - CLASS_SHIFT));
/// Bytes in the unit that references count and that sizes are multiples of.
pub const UNIT: usize = 8;
/// Bytes in a reference field.
pub const SLOT: usize = 4;

/// The header bits that count the minor collections an object has survived.
pub(crate) const AGE_BITS: u32 = 0b1111 * AGE_ONE;
pub(crate) const AGE_ONE: u32 = LOCK_BITS + 1;

/// Fills vacated memory in stress mode. It reads as an undefined class and as a reference 29 GB from the base.
pub(crate) const POISON: u8 = 0xDB;

/// Bytes in an array of `len` elements of `1 << element_shift` bytes each.
#[inline]
pub const fn array_size(len: u32, element_shift: u8) -> usize {
    (ARRAY_DATA + ((len as usize) << element_shift) + (UNIT - 1)) & !(UNIT - 1)
}

#[inline(always)]
pub(crate) const fn to_bytes(units: u32) -> usize {
    units as usize * UNIT
}

/// A reference as it is stored: the distance from the heap's base in 8-byte units. A collection invalidates it.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RawRef(pub u32);

impl RawRef {
    /// Java's `null`.
    pub const NULL: Self = Self(0);

    /// Whether this is [`RawRef::NULL`].
    #[inline(always)]
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }
}

/// The number of a class, from 1 up to but excluding [`MAX_CLASSES`].
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ClassId(pub u32);

impl ClassId {
    /// The first word of a new object of this class.
    #[inline(always)]
    pub const fn header(self) -> u32 {
        self.0 << CLASS_SHIFT
    }

    #[inline(always)]
    pub(crate) const fn of_header(header: u32) -> Self {
        Self(header >> CLASS_SHIFT)
    }
}
