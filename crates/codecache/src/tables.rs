//! The tables of one compiled method, and reading them.
//!
//! The records are runs of 16-bit words, and equal ones are shared:
//!
//! | Record | Words |
//! |---|---|
//! | References | the landing pad (2), a mask of registers, a count, the slots |
//! | Frame | the caller's record (2), the method, the position (2), the locks, a count, a register and a location each |
//! | After a frame whose count has its top bit set | a count of objects, the objects, a count of elided locks, a depth and a location each |
//! | Object | the class (2), the shape (3), a count, and for each field its offset, type and location |

use ijen_classfile::BasicType;
use serde::{Deserialize, Serialize};

/// Everything about a method's machine code that the runtime needs, apart from its addresses.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tables {
    /// The bytes between `rsp` and the return address.
    pub frame_size: u32,
    /// The offset of the code that a call's return address is made to call, once the method is invalid.
    pub lazy_deoptimization: u32,
    /// The bytes of the code that are not only for rare events.
    pub usual_size: u32,
    /// Sorted by offset.
    pub(crate) sites: Vec<Site>,
    pub(crate) records: Vec<u16>,
    pub(crate) constants: Vec<u64>,
}

/// Why compiled code has made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SiteKind {
    /// It calls a Java method.
    Call {
        /// Whether the result is a reference.
        returns_reference: bool,
        /// Whether one of its frames has an exception handler.
        may_be_caught: bool,
    },
    /// It throws the operand, from within an instruction.
    Throw {
        /// Whether one of its frames has a handler that the code has not tried.
        may_be_caught: bool,
    },
    /// It cannot go on.
    Deoptimize,
    /// The thread has been asked to stop, or the stack is full.
    Poll,
    /// The profile's countdown has run out.
    Tick,
    /// The thread's buffer lacks as many units as the operand says.
    Allocate,
    /// The operand's monitor is not free.
    Lock,
}

impl SiteKind {
    const ALL: [Self; 11] = [
        Self::Call { returns_reference: false, may_be_caught: false },
        Self::Call { returns_reference: false, may_be_caught: true },
        Self::Call { returns_reference: true, may_be_caught: false },
        Self::Call { returns_reference: true, may_be_caught: true },
        Self::Throw { may_be_caught: false },
        Self::Throw { may_be_caught: true },
        Self::Deoptimize,
        Self::Poll,
        Self::Tick,
        Self::Allocate,
        Self::Lock,
    ];
    const BITS: u32 = 4;
}

/// A return address in compiled code.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Site {
    offset_and_kind: u32,
    /// The record of the innermost frame.
    pub(crate) frame: u32,
    /// The trap of a [`SiteKind::Deoptimize`], and for any other the record of its references.
    pub(crate) detail: u32,
}

impl Site {
    pub(crate) fn new(offset: u32, kind: SiteKind, frame: u32, detail: u32) -> Self {
        let number = SiteKind::ALL.iter().position(|&it| it == kind).expect("all kinds are listed");
        Self { offset_and_kind: offset << SiteKind::BITS | number as u32, frame, detail }
    }

    /// The offset of the return address in the code.
    #[inline]
    pub fn offset(self) -> u32 {
        self.offset_and_kind >> SiteKind::BITS
    }

    /// Why the code makes the call.
    #[inline]
    pub fn kind(self) -> SiteKind {
        SiteKind::ALL[self.offset_and_kind as usize % (1 << SiteKind::BITS)]
    }

    /// The compiler's number for the speculation that has failed, if one has.
    pub fn trap(self) -> Option<u32> {
        (self.kind() == SiteKind::Deoptimize && self.detail != 0).then_some(self.detail)
    }
}

/// Where a value of a frame state is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Location {
    /// The numbers from 16 on are the floating-point registers.
    Register { number: u16, is_reference: bool },
    /// The 8-byte slots count from `rsp`.
    Slot { number: u16, is_reference: bool },
    /// A `float` in a register or a slot, the upper half of which may hold anything.
    Float { number: u16, is_in_slot: bool },
    /// An index for [`Tables::constant`].
    Constant(u16),
    /// An object of the code's list.
    Object(u16),
    /// One of the state's virtual objects.
    Virtual(u16),
}

impl Location {
    const NUMBER_BITS: u32 = 13;

    pub(crate) fn encode(self) -> Option<u16> {
        let (tag, number) = match self {
            Self::Register { number, is_reference } => (u16::from(is_reference), number),
            Self::Slot { number, is_reference } => (2 + u16::from(is_reference), number),
            Self::Constant(number) => (4, number),
            Self::Object(number) => (5, number),
            Self::Virtual(number) => (6, number),
            Self::Float { number, is_in_slot } => (7, number.checked_mul(2)? + u16::from(is_in_slot)),
        };
        (number >> Self::NUMBER_BITS == 0).then_some(tag << Self::NUMBER_BITS | number)
    }

    fn decode(word: u16) -> Self {
        let number = word % (1 << Self::NUMBER_BITS);
        match word >> Self::NUMBER_BITS {
            tag @ (0 | 1) => Self::Register { number, is_reference: tag == 1 },
            tag @ (2 | 3) => Self::Slot { number, is_reference: tag == 3 },
            4 => Self::Constant(number),
            5 => Self::Object(number),
            6 => Self::Virtual(number),
            _ => Self::Float { number: number / 2, is_in_slot: number % 2 == 1 },
        }
    }
}

/// How a virtual object is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum ObjectShape {
    Instance,
    /// With one element for each field.
    Array,
    /// An instance, unless `cache`, an array of the code's list, has one for its number. The first is for `least`.
    Box {
        cache: u16,
        least: i16,
    },
    /// An instance with an array of `length` elements, each the low bits of `stride` bytes of a vector. The fields are
    /// the 8-byte words of the vector, all with the offset of the array's field and the type of its elements.
    Vector {
        length: u8,
        stride: u8,
    },
}

pub(crate) const NO_RECORD: u32 = u32::MAX;
pub(crate) const HAS_EXTRAS: u16 = 1 << 15;
pub(crate) const FRAME_HEADER: usize = 7;
const OBJECT_HEADER: usize = 6;
pub(crate) const FIELD_TYPES: [BasicType; 9] = {
    use BasicType::*;
    [Boolean, Byte, Char, Short, Int, Long, Float, Double, Reference]
};

#[inline]
fn wide(words: &[u16]) -> u32 {
    u32::from(words[0]) | u32::from(words[1]) << 16
}

fn pairs(words: &[u16], count: u16) -> impl Iterator<Item = (u16, Location)> + Clone {
    words.as_chunks().0[..count.into()].iter().map(|&[key, location]| (key, Location::decode(location)))
}

impl Tables {
    /// All sites, in the order of the code.
    #[inline]
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The bits of a [`Location::Constant`].
    pub fn constant(&self, index: u16) -> u64 {
        self.constants[usize::from(index)]
    }

    /// The bytes that the tables take.
    pub fn size(&self) -> usize {
        size_of_val(&*self.sites) + size_of_val(&*self.records) + size_of_val(&*self.constants)
    }

    #[inline]
    fn references_record(&self, site: Site) -> &[u16] {
        if site.kind() == SiteKind::Deoptimize { &[0; 4] } else { &self.records[site.detail as usize..] }
    }

    /// A mask of the general registers that hold references at a site, and the slots that do.
    #[inline]
    pub fn references(&self, site: Site) -> (u16, &[u16]) {
        let record = self.references_record(site);
        (record[2], &record[4..][..record[3].into()])
    }

    /// The offset of the code that takes an exception of a call, in `rax`.
    pub fn landing_pad(&self, site: Site) -> Option<u32> {
        Some(wide(self.references_record(site))).filter(|&offset| offset != 0)
    }

    /// The interpreter's frames that a site stands for, innermost first.
    #[inline]
    pub fn frames(&self, site: Site) -> impl Iterator<Item = FrameRecord<'_>> + Clone {
        let record = |index: u32| (index != NO_RECORD).then(|| FrameRecord(&self.records[index as usize..]));
        std::iter::successors(record(site.frame), move |frame| record(wide(frame.0)))
    }
}

/// One frame of the interpreter, as compiled code has it at a site.
#[derive(Clone, Copy)]
pub struct FrameRecord<'a>(&'a [u16]);

impl<'a> FrameRecord<'a> {
    /// A method of the code's list.
    #[inline]
    pub fn method(self) -> u16 {
        self.0[2]
    }

    /// Where the interpreter is in the method's code.
    #[inline]
    pub fn position(self) -> u32 {
        wide(&self.0[3..])
    }

    /// How many monitors the compiled code has entered for it.
    #[inline]
    pub fn locks(self) -> u16 {
        self.0[5]
    }

    /// Whether it is the frame of the method that was compiled.
    #[inline]
    pub fn is_outermost(self) -> bool {
        wide(self.0) == NO_RECORD
    }

    /// The registers that are live and not zero.
    pub fn registers(self) -> impl Iterator<Item = (u16, Location)> + Clone {
        pairs(&self.0[FRAME_HEADER..], self.0[6] & !HAS_EXTRAS)
    }

    /// The virtual objects, and then the monitors that have not really been entered, each with the depth of its frame.
    /// Only an innermost frame has any.
    pub fn extras(self) -> (Vec<ObjectRecord<'a>>, Vec<(u16, Location)>) {
        if self.0[6] & HAS_EXTRAS == 0 {
            return (Vec::new(), Vec::new());
        }
        let extras = &self.0[FRAME_HEADER + 2 * usize::from(self.0[6] & !HAS_EXTRAS)..];
        let mut rest = &extras[1..];
        let objects = Vec::from_iter((0..extras[0]).map(|_| {
            let record;
            (record, rest) = rest.split_at(OBJECT_HEADER + 3 * usize::from(rest[OBJECT_HEADER - 1]));
            ObjectRecord(record)
        }));
        (objects, pairs(&rest[1..], rest[0]).collect())
    }
}

/// An object that compiled code has replaced with the values of its fields.
#[derive(Clone, Copy)]
pub struct ObjectRecord<'a>(&'a [u16]);

impl ObjectRecord<'_> {
    /// The id of its class.
    pub fn class(self) -> u32 {
        wide(self.0)
    }

    /// How it is made.
    pub fn shape(self) -> ObjectShape {
        match self.0[2] {
            0 => ObjectShape::Instance,
            1 => ObjectShape::Array,
            3 => ObjectShape::Vector { length: self.0[3] as u8, stride: self.0[4] as u8 },
            _ => ObjectShape::Box { cache: self.0[3], least: self.0[4].cast_signed() },
        }
    }

    /// The offset, type and value of each field or element.
    pub fn fields(self) -> impl ExactSizeIterator<Item = (usize, BasicType, Location)> {
        let fields = self.0[OBJECT_HEADER..].as_chunks().0.iter();
        fields.map(|&[offset, kind, location]| {
            (offset.into(), FIELD_TYPES[usize::from(kind)], Location::decode(location))
        })
    }
}
