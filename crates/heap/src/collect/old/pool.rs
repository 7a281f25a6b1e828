//! The holes that one worker allocates from, sorted by size.

use std::ops::Range;

use super::REGION;

/// Each size below this has a bin of its own, so that an object fits the hole that one like it has left.
const EXACT_SIZES: u32 = 512;
/// Above those, there is a bin for each power of two.
const BINS: usize = (EXACT_SIZES + REGION.ilog2() - EXACT_SIZES.ilog2()) as usize;
/// A bin of mixed sizes is searched this deep, which covers what one region can add to it.
const SEARCH_DEPTH: usize = (REGION / EXACT_SIZES) as usize;
const WORD: usize = u64::BITS as usize;

fn bin_of(units: u32) -> usize {
    (if units < EXACT_SIZES { units } else { EXACT_SIZES + units.ilog2() - EXACT_SIZES.ilog2() }) as usize
}

/// Free ranges that are each smaller than a region.
#[derive(Default)]
pub(super) struct Pool {
    bins: Vec<Vec<Range<u32>>>,
    /// A bit for each bin that is not empty.
    filled: [u64; BINS.div_ceil(WORD)],
    pub free: u32,
}

impl Pool {
    pub fn add(&mut self, hole: Range<u32>) {
        if self.bins.is_empty() {
            self.bins.resize_with(BINS, Vec::new);
        }
        let bin = bin_of(hole.end - hole.start);
        self.free += hole.end - hole.start;
        self.filled[bin / WORD] |= 1 << (bin % WORD);
        self.bins[bin].push(hole);
    }

    /// Removes about the smallest hole that has `units`.
    pub fn take(&mut self, units: u32) -> Option<Range<u32>> {
        if units > self.free || units >= REGION {
            return None;
        }
        let own = bin_of(units);
        let fits = |hole: &Range<u32>| hole.end - hole.start >= units;
        let (bin, depth) = match self.bins[own].iter().rev().take(SEARCH_DEPTH).position(fits) {
            Some(depth) => (own, depth),
            None => (self.first_filled(own + 1)?, 0),
        };
        let holes = &mut self.bins[bin];
        let hole = holes.swap_remove(holes.len() - 1 - depth);
        if holes.is_empty() {
            self.filled[bin / WORD] &= !(1 << (bin % WORD));
        }
        self.free -= hole.end - hole.start;
        Some(hole)
    }

    pub fn holes(&self) -> impl Iterator<Item = Range<u32>> {
        self.bins.iter().flatten().cloned()
    }

    fn first_filled(&self, from: usize) -> Option<usize> {
        (from / WORD..self.filled.len()).find_map(|word| {
            let skipped = if word == from / WORD { from % WORD } else { 0 };
            let bits = self.filled[word] >> skipped << skipped;
            (bits != 0).then(|| word * WORD + bits.trailing_zeros() as usize)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_smallest_hole_that_fits_is_taken() {
        let mut pool = Pool::default();
        for size in [3, 130, 131, 700, 600, 5000, REGION - 1] {
            pool.add(size..2 * size);
        }
        let sizes = [130, 4, 650, 650, 513, 1, REGION, 2, 1].map(|units| pool.take(units).map_or(0, |hole| hole.start));
        assert_eq!(sizes, [130, 131, 700, 5000, 600, 3, 0, REGION - 1, 0]);
        assert_eq!(pool.free, 0);
    }
}
