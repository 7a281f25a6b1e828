//! Finding where two characters stand at a given distance, which picks the candidates of a search for a string.

use super::view::Pod;

/// The first index with `first`, where `last` is `distance` further on. An item has one or two bytes.
#[inline]
pub(crate) fn find_pair<T: Pod + Into<u16>>(items: &[T], [first, last]: [T; 2], distance: usize) -> Option<usize> {
    let ends = items.get(distance..)?;
    let starts = &items[..ends.len()];
    #[cfg(target_arch = "x86_64")]
    if size_of_val(ends) >= 64 && is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has the feature, and the slices fill a vector.
        return unsafe { x86::with_avx2(starts, ends, [first.into(), last.into()]) };
    } else if size_of_val(ends) >= 16 {
        // SAFETY: every such processor has the feature, and the slices fill a vector.
        return unsafe { x86::with_sse2(starts, ends, [first.into(), last.into()]) };
    }
    starts.iter().zip(ends).position(|(&start, &end)| start == first && end == last)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::Pod;

    macro_rules! search {
        ($name:ident, $feature:literal, $vector:ty, $load:path, $splat:path, $equal_8:path, $equal_16:path, $and:path, $signs:path) => {
            /// # Safety
            /// The slices have one length, which is at least that of a vector.
            #[inline]
            #[target_feature(enable = $feature)]
            pub(super) unsafe fn $name<T: Pod>(starts: &[T], ends: &[T], [first, last]: [u16; 2]) -> Option<usize> {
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
                let look_at = |index: usize| {
                    let signs = $signs($and(equal(starts, index, first), equal(ends, index, last)));
                    (signs != 0).then(|| index + signs.trailing_zeros() as usize / size_of::<T>())
                };
                // The last vector overlaps the one before it.
                let end = ends.len() - lanes;
                let mut index = 0;
                while index < end {
                    if let Some(found) = look_at(index) {
                        return Some(found);
                    }
                    index += lanes;
                }
                look_at(end)
            }
        };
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
            assert_eq!(find_pair(items, [items[index / 2], items[index]], index - index / 2), Some(index / 2));
            assert_eq!(find_pair(items, [items[index]; 2], 0), Some(index));
            assert_eq!(find_pair(items, [items[index]; 2], 1), None);
        }
    }

    #[test]
    fn finds_each_pair_at_every_length() {
        for length in 0..140u8 {
            check(&Vec::from_iter((0..length).map(|index| 255 - index)));
            check(&Vec::from_iter((0..length).map(|index| 40_000 + 128 * u16::from(index))));
        }
    }
}
