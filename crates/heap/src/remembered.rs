//! The slots of old objects that may refer to young ones.
//!
//! One bit stands for each slot, so a minor collection never parses an old object. Above the bits, one byte for each
//! card of 4 KB says whether any of them is set.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

use crate::layout::{SLOT, UNIT, to_bytes};
use crate::system::Mapping;

const WORD_SLOTS: usize = 64;
const CARD_WORDS: usize = 16;
const CARD_BYTES: usize = CARD_WORDS * WORD_SLOTS * SLOT;
/// Clean cards are skipped this many at a time.
const GROUP_CARDS: usize = size_of::<u64>();

pub(crate) struct RememberedSet {
    bits: Mapping,
    cards: Mapping,
}

impl RememberedSet {
    /// The units of heap that are read as one. Threads may work on different parts at once.
    pub const PART: u32 = (GROUP_CARDS * CARD_BYTES / UNIT) as u32;

    pub fn new(heap_bytes: usize) -> io::Result<Self> {
        let cards = heap_bytes.div_ceil(CARD_BYTES).next_multiple_of(GROUP_CARDS);
        Ok(Self { bits: Mapping::new(cards * CARD_WORDS * size_of::<u64>())?, cards: Mapping::new(cards)? })
    }

    /// The word and the bit in it that stand for the slot `offset` bytes from the heap's base.
    #[inline(always)]
    unsafe fn bit(&self, offset: usize) -> (&AtomicU64, u64) {
        let slot = offset / SLOT;
        // SAFETY: the caller passes an offset inside the heap, all of which the bits cover.
        (unsafe { AtomicU64::from_ptr(self.bits.start::<u64>().add(slot / WORD_SLOTS)) }, 1 << (slot % WORD_SLOTS))
    }

    /// # Safety
    /// `offset` must be inside the heap.
    #[inline(always)]
    pub unsafe fn insert(&self, offset: usize) {
        // SAFETY: both tables cover the whole heap.
        unsafe {
            let (word, bit) = self.bit(offset);
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
                AtomicU8::from_ptr(self.cards.start::<u8>().add(offset / CARD_BYTES)).store(1, Relaxed);
            }
        }
    }

    /// # Safety
    /// `offset` must be inside the heap.
    pub unsafe fn contains(&self, offset: usize) -> bool {
        // SAFETY: both tables cover the whole heap.
        unsafe {
            let (word, bit) = self.bit(offset);
            word.load(Relaxed) & bit != 0 && *self.cards.start::<u8>().add(offset / CARD_BYTES) != 0
        }
    }

    /// Offers the offset of each slot in `stretch` to `keep`, and forgets those that it refuses. `announce` sees the
    /// slots of a card before `keep` does, so that it can prefetch.
    ///
    /// # Safety
    /// `stretch` must be in the heap and start a [`Self::PART`], and nothing else may use the parts that it touches.
    #[inline(always)]
    pub unsafe fn retain(&self, stretch: Range<u32>, announce: impl Fn(usize), mut keep: impl FnMut(usize) -> bool) {
        let (cards, words) = (self.cards.start::<u8>(), self.bits.start::<u64>());
        // SAFETY: both tables cover whole groups up to the end of the heap, and nothing else is using them.
        unsafe {
            for group in (stretch.start / Self::PART) as usize..stretch.end.div_ceil(Self::PART) as usize {
                let dirty = u64::from_le(*cards.cast::<u64>().add(group));
                for card in set_bits(dirty).map(|bit| group * GROUP_CARDS + bit / 8) {
                    let indices = card * CARD_WORDS..(card + 1) * CARD_WORDS;
                    for index in indices.clone() {
                        set_bits(*words.add(index)).for_each(|bit| announce((index * WORD_SLOTS + bit) * SLOT));
                    }
                    let mut any_kept = false;
                    for index in indices {
                        let mut kept = 0;
                        for bit in set_bits(*words.add(index)) {
                            kept |= u64::from(keep((index * WORD_SLOTS + bit) * SLOT)) << bit;
                        }
                        *words.add(index) = kept;
                        any_kept |= kept != 0;
                    }
                    *cards.add(card) = u8::from(any_kept);
                }
            }
        }
    }

    /// Gives back the memory that covers the heap from `start` to `end`, in units.
    ///
    /// # Safety
    /// The world must be stopped and the set empty.
    pub unsafe fn release(&self, start: u32, end: u32) {
        let index = |units| to_bytes(units) / SLOT / 8;
        // SAFETY: nothing else is using the bits, and they are zero already.
        unsafe { self.bits.release(index(start)..index(end)) };
    }
}

#[inline(always)]
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
