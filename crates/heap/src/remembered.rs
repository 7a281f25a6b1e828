//! The slots of old objects that the next minor collection must visit.
//!
//! One bit stands for each slot, so a minor collection never parses an old object. Above those, one bit for each card
//! of 4 KB says whether any of them is set.

use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::layout::{SLOT, UNIT, to_bytes};
use crate::system::{Table, masks};

const BITS: usize = u64::BITS as usize;
const CARD_WORDS: usize = 16;
const CARD_BYTES: usize = CARD_WORDS * BITS * SLOT;

pub(crate) struct RememberedSet {
    slots: Table<AtomicU64>,
    cards: Table<AtomicU64>,
}

impl RememberedSet {
    /// The units of heap that one word of card bits covers. Threads may scan different stripes at once.
    pub const STRIPE: u32 = (BITS * CARD_BYTES / UNIT) as u32;

    pub fn new(heap_bytes: usize) -> io::Result<Self> {
        let cards = heap_bytes.div_ceil(CARD_BYTES);
        Ok(Self { slots: Table::new(cards * CARD_WORDS)?, cards: Table::new(cards.div_ceil(BITS))? })
    }

    /// Adds the slot that lies `offset` bytes from the heap's base.
    ///
    /// # Safety
    /// `offset` must be inside the heap.
    #[inline(always)]
    pub unsafe fn insert(&self, offset: usize) {
        let set = |table: &[AtomicU64], index: usize| {
            // SAFETY: both tables cover the whole heap.
            let word = unsafe { table.get_unchecked(index / BITS) };
            let bit = 1 << (index % BITS);
            let is_new = word.load(Relaxed) & bit == 0;
            if is_new {
                word.fetch_or(bit, Relaxed);
            }
            is_new
        };
        if set(&self.slots, offset / SLOT) {
            set(&self.cards, offset / CARD_BYTES);
        }
    }

    /// The address of the bits for the slots.
    pub fn slot_bits(&self) -> usize {
        self.slots.as_ptr().expose_provenance()
    }

    pub fn contains(&self, offset: usize) -> bool {
        let is_set = |table: &[AtomicU64], index: usize| table[index / BITS].load(Relaxed) >> (index % BITS) & 1 != 0;
        is_set(&self.slots, offset / SLOT) && is_set(&self.cards, offset / CARD_BYTES)
    }

    /// Passes the offset of each remembered slot in the stripes that `range` touches to `keep`, and forgets the slot if
    /// that returns false. `prefetch` sees the slots of a card before `keep` does. A slot that is added to these
    /// stripes meanwhile may be lost.
    #[inline(always)]
    pub fn retain(&self, range: Range<u32>, prefetch: impl Fn(usize), mut keep: impl FnMut(usize) -> bool) {
        for stripe in (range.start / Self::STRIPE) as usize..range.end.div_ceil(Self::STRIPE) as usize {
            retain_bits(&self.cards[stripe], |card| {
                let first = (stripe * BITS + card) * CARD_WORDS;
                let words = (first..).zip(&self.slots[first..first + CARD_WORDS]);
                let offset = |index, bit| (index * BITS + bit) * SLOT;
                for (index, word) in words.clone() {
                    for bit in set_bits(word.load(Relaxed)) {
                        prefetch(offset(index, bit));
                    }
                }
                let mut any_kept = false;
                for (index, word) in words {
                    any_kept |= retain_bits(word, |bit| keep(offset(index, bit)));
                }
                any_kept
            });
        }
    }

    /// Forgets the slots in a range of units, while other threads may be adding others.
    #[inline]
    pub fn forget(&self, range: Range<u32>) {
        let bytes = to_bytes(range.start)..to_bytes(range.end);
        let cards = bytes.start / CARD_BYTES..bytes.end.div_ceil(CARD_BYTES);
        for ((word, mask), stripe) in masks(&self.cards, cards.clone()).zip(cards.start / BITS..) {
            for card in set_bits(word.load(Relaxed) & mask).map(|bit| stripe * BITS + bit) {
                let slots = bytes.start.max(card * CARD_BYTES) / SLOT..bytes.end.min((card + 1) * CARD_BYTES) / SLOT;
                for (word, mask) in masks(&self.slots, slots).filter(|(word, mask)| word.load(Relaxed) & mask != 0) {
                    word.fetch_and(!mask, Relaxed);
                }
            }
        }
    }

    /// Forgets all slots below `end`, and gives back the memory that covers them.
    ///
    /// # Safety
    /// The world must be stopped.
    pub unsafe fn clear(&self, end: u32) {
        let cards = to_bytes(end).div_ceil(CARD_BYTES);
        // SAFETY: nothing else is using the tables.
        unsafe {
            self.slots.release(0..cards * CARD_WORDS);
            self.cards.release(0..cards.div_ceil(BITS));
        }
    }
}

/// Clears the bits that `keep` refuses, and returns whether any is left. A zero word is not written, so that its page
/// need not be resident.
#[inline(always)]
fn retain_bits(word: &AtomicU64, mut keep: impl FnMut(usize) -> bool) -> bool {
    let bits = word.load(Relaxed);
    let mut kept = 0;
    for bit in set_bits(bits) {
        kept |= u64::from(keep(bit)) << bit;
    }
    if kept != bits {
        word.store(kept, Relaxed);
    }
    kept != 0
}

#[inline(always)]
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}
