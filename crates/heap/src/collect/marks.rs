//! The side tables of a full collection, which are all zero between collections.
//!
//! Every unit of a live object has a mark bit, and every block of 64 units records where its first live unit goes.
//! An object's new place is that plus the number of marks before it in the block, so forwarding reads no object and
//! any part of the heap can be updated on its own.

use std::io;
use std::ops::Range;

use super::BLOCK;
use crate::system::Mapping;

/// The units that one [`Region`] covers.
pub(super) const REGION: u32 = 1024;
/// Table parts of more bytes than this go back to the system after a collection.
const KEEP_RESIDENT: usize = 4 << 20;

/// Packed, so that forwarding mostly reads one cache line.
#[repr(C, packed(4))]
struct Block {
    marks: u64,
    destination: u32,
}

/// Sums up the live objects that start in a stretch of the heap, so that those which need no update are skipped.
#[derive(Clone, Copy)]
pub(super) struct Region {
    /// The highest reference that they hold.
    pub highest_target: u32,
    /// The complement of the first of them, so that zero means none.
    first_inverted: u32,
}

impl Region {
    pub fn first_object(self) -> u32 {
        !self.first_inverted
    }
}

pub(super) struct Marks {
    blocks: Mapping,
    regions: Mapping,
}

impl Marks {
    pub fn new(end: u32) -> io::Result<Self> {
        Ok(Self {
            blocks: Mapping::new((end / BLOCK + 1) as usize * size_of::<Block>())?,
            regions: Mapping::new((end / REGION + 1) as usize * size_of::<Region>())?,
        })
    }

    pub fn table(&mut self) -> MarkTable<'_> {
        MarkTable { blocks: self.blocks.start(), regions: self.regions.start(), marks: std::marker::PhantomData }
    }

    pub fn clear(&mut self, space: &Range<u32>) {
        let tables = [(&self.blocks, BLOCK, size_of::<Block>()), (&self.regions, REGION, size_of::<Region>())];
        for (table, span, width) in tables {
            let bytes = (space.start / span) as usize * width..space.end.div_ceil(span) as usize * width;
            // SAFETY: `&mut self` excludes every `MarkTable`.
            unsafe { if bytes.len() > KEEP_RESIDENT { table.release(bytes) } else { table.fill(bytes, 0) } }
        }
    }
}

/// The tables in use, as pointers that loops keep in registers.
///
/// The methods are unsafe for one reason: the positions that they take must be inside the heap.
#[derive(Clone, Copy)]
pub(super) struct MarkTable<'m> {
    blocks: *mut Block,
    regions: *mut Region,
    marks: std::marker::PhantomData<&'m mut Marks>,
}

impl MarkTable<'_> {
    #[inline(always)]
    fn block(self, unit: u32) -> *mut Block {
        self.blocks.wrapping_add((unit / BLOCK) as usize)
    }

    #[inline(always)]
    pub unsafe fn is_marked(self, unit: u32) -> bool {
        // SAFETY: the table covers the heap.
        unsafe { (*self.block(unit)).marks >> (unit % BLOCK) & 1 != 0 }
    }

    /// Marks the first unit of an object, and returns whether it was unmarked.
    #[inline(always)]
    pub unsafe fn claim(self, object: u32) -> bool {
        // SAFETY: the table covers the heap.
        unsafe {
            let unmarked = !self.is_marked(object);
            if unmarked {
                (*self.block(object)).marks |= 1 << (object % BLOCK);
            }
            unmarked
        }
    }

    /// Marks all of a scanned object, and records the highest reference in it.
    #[inline(always)]
    pub unsafe fn complete(self, object: u32, units: u32, highest_target: u32) {
        let last = object + units - 1;
        let (mut block, last_block) = (self.block(object), self.block(last));
        let mut mask = u64::MAX << (object % BLOCK);
        // SAFETY: the tables cover the heap.
        unsafe {
            while block < last_block {
                (*block).marks |= mask;
                (block, mask) = (block.add(1), u64::MAX);
            }
            (*block).marks |= mask & u64::MAX >> (BLOCK - 1 - last % BLOCK);
            let region = &mut *self.regions.add((object / REGION) as usize);
            region.highest_target = region.highest_target.max(highest_target);
            region.first_inverted = region.first_inverted.max(!object);
        }
    }

    pub unsafe fn region(self, unit: u32) -> Region {
        // SAFETY: the table covers the heap.
        unsafe { *self.regions.add((unit / REGION) as usize) }
    }

    /// Sends the live units of `space` to `destination` and up, and returns where they end.
    pub unsafe fn assign(self, space: &Range<u32>, mut destination: u32) -> u32 {
        if space.is_empty() {
            return destination;
        }
        for index in space.start / BLOCK..space.end.div_ceil(BLOCK) {
            // SAFETY: the table covers the heap.
            let block = unsafe { &mut *self.block(index * BLOCK) };
            block.destination = destination;
            destination += { block.marks }.count_ones();
        }
        destination
    }

    /// The new place of a marked object.
    #[inline(always)]
    pub unsafe fn destination(self, object: u32) -> u32 {
        // SAFETY: the table covers the heap.
        let block = unsafe { &*self.block(object) };
        block.destination + (block.marks & ((1 << (object % BLOCK)) - 1)).count_ones()
    }

    /// The first unit of `range` that is marked, or unmarked, or else the end of the range.
    #[inline(always)]
    pub unsafe fn find(self, range: Range<u32>, marked: bool) -> u32 {
        let flip = if marked { 0 } else { u64::MAX };
        let mut unit = range.start;
        while unit < range.end {
            // SAFETY: the table covers the heap.
            let rest = (unsafe { (*self.block(unit)).marks } ^ flip) >> (unit % BLOCK);
            if rest != 0 {
                return range.end.min(unit + rest.trailing_zeros());
            }
            unit += BLOCK - unit % BLOCK;
        }
        range.end
    }
}
