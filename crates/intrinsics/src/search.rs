//! Searches by vector instructions: for two characters at a given distance, which picks the candidates of a search for a
//! string, and for the first difference.

use super::view::Pod;

/// The first index with `first`, where `last` is `distance` further on, that is accepted. An item has one or two bytes.
#[inline(always)]
pub(crate) fn find_pair<T: Pod + Into<u16>>(
    items: &[T],
    [first, last]: [T; 2],
    distance: usize,
    mut accept: impl FnMut(usize) -> bool,
) -> Option<usize> {
    let ends = items.get(distance..)?;
    let starts = &items[..ends.len()];
    #[cfg(target_arch = "x86_64")]
    if size_of_val(ends) >= 64 && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the feature, and the slices fill a vector.
        return unsafe { x86::with_avx2(starts, ends, [first.into(), last.into()], accept) };
    } else if size_of_val(ends) >= 16 {
        // SAFETY: every such processor has the feature, and the slices fill a vector.
        return unsafe { x86::with_sse2(starts, ends, [first.into(), last.into()], accept) };
    }
    (0..ends.len()).find(|&index| starts[index] == first && ends[index] == last && accept(index))
}

#[cfg(target_arch = "x86_64")]
pub(crate) mod x86 {
    use std::arch::x86_64::*;

    use super::Pod;

    macro_rules! search {
        ($name:ident, $feature:literal, $vector:ty, $load:path, $splat:path, $equal_8:path, $equal_16:path, $and:path, $signs:path) => {
            /// # Safety
            /// The slices have one length, which is at least that of a vector.
            #[inline]
            #[target_feature(enable = $feature)]
            pub(super) unsafe fn $name<T: Pod>(
                starts: &[T],
                ends: &[T],
                [first, last]: [u16; 2],
                mut accept: impl FnMut(usize) -> bool,
            ) -> Option<usize> {
                let lanes = size_of::<$vector>() / size_of::<T>();
                let equal = |items: &[T], index: usize, wanted: u16| {
                    // SAFETY: no index is beyond that of the last whole vector.
                    let vector = unsafe { $load(items.as_ptr().add(index).cast()) };
                    if size_of::<T>() == 1 {
                        $equal_8(vector, $splat((wanted * 0x101).cast_signed()))
                    } else {
                        $equal_16(vector, $splat(wanted.cast_signed()))
                    }
                };
                // Of an item's bits, only the lowest counts.
                let lowest = if size_of::<T>() == 1 { u32::MAX } else { 0x5555_5555 };
                // The last vector overlaps the one before it.
                let end = ends.len() - lanes;
                let mut next = 0;
                while next < ends.len() {
                    let index = next.min(end);
                    let signs = $signs($and(equal(starts, index, first), equal(ends, index, last)));
                    let mut candidates = (signs.cast_unsigned() & lowest) >> ((next - index) * size_of::<T>());
                    while candidates != 0 {
                        let found = next + candidates.trailing_zeros() as usize / size_of::<T>();
                        if accept(found) {
                            return Some(found);
                        }
                        candidates &= candidates - 1;
                    }
                    next += lanes;
                    while next < end && $signs($and(equal(starts, next, first), equal(ends, next, last))) == 0 {
                        next += lanes;
                    }
                }
                None
            }
        };
    }

    /// The first offset at which two slices differ.
    ///
    /// # Safety
    /// They have one length, of at least 32.
    #[target_feature(enable = "avx2")]
    pub(crate) unsafe fn mismatch(a: &[u8], b: &[u8]) -> Option<usize> {
        const VECTOR: usize = size_of::<__m256i>();
        // SAFETY: no offset is beyond that of the last whole vector.
        let load = |bytes: &[u8], offset| unsafe { _mm256_loadu_si256(bytes.as_ptr().add(offset).cast()) };
        let equal = |offset| _mm256_cmpeq_epi8(load(a, offset), load(b, offset));
        let both = |offset| _mm256_and_si256(equal(offset), equal(offset + VECTOR));
        let mut offset = 0;
        while offset + 4 * VECTOR < a.len()
            && _mm256_movemask_epi8(_mm256_and_si256(both(offset), both(offset + 2 * VECTOR))) == -1
        {
            offset += 4 * VECTOR;
        }
        let last = a.len() - VECTOR;
        loop {
            offset = offset.min(last);
            let differences = !_mm256_movemask_epi8(equal(offset));
            if differences != 0 || offset == last {
                return (differences != 0).then(|| offset + differences.trailing_zeros() as usize);
            }
            offset += VECTOR;
        }
    }

    search! {
        with_sse2, "sse2", __m128i, _mm_loadu_si128, _mm_set1_epi16, _mm_cmpeq_epi8, _mm_cmpeq_epi16, _mm_and_si128,
        _mm_movemask_epi8
    }
    search! {
        with_avx2, "avx2", __m256i, _mm256_loadu_si256, _mm256_set1_epi16, _mm256_cmpeq_epi8, _mm256_cmpeq_epi16,
        _mm256_and_si256, _mm256_movemask_epi8
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<T: Pod + Into<u16>>(items: &[T]) {
        for index in 0..items.len() {
            assert_eq!(
                find_pair(items, [items[index / 2], items[index]], index - index / 2, |_| true),
                Some(index / 2)
            );
            assert_eq!(find_pair(items, [items[index]; 2], 0, |_| true), Some(index));
            assert_eq!(find_pair(items, [items[index]; 2], 1, |_| true), None);
        }
        let same = Vec::from_iter(items.iter().map(|_| items[0]));
        let mut offered = Vec::new();
        let refuse = |index| {
            offered.push(index);
            false
        };
        assert_eq!(same.first().and_then(|&item| find_pair(&same, [item; 2], 0, refuse)), None);
        assert!(offered.into_iter().eq(0..items.len()));
    }

    #[test]
    fn finds_each_pair_at_every_length() {
        for length in 0..140u8 {
            check(&Vec::from_iter((0..length).map(|index| 255 - index)));
            check(&Vec::from_iter((0..length).map(|index| 40_000 + 128 * u16::from(index))));
        }
    }
}
