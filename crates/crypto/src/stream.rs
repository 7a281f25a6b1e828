//! Applying a key stream.

use std::cell::Cell;

use crate::vectorized;

/// Writes the exclusive or of two texts, up to the end of the shortest slice. The output may overlap a text if it
/// starts no later.
pub fn xor(a: &[Cell<u8>], b: &[Cell<u8>], output: &[Cell<u8>]) {
    let length = a.len().min(b.len()).min(output.len());
    vectorized(
        #[inline(always)]
        || {
            let rest = xor_chunks::<64>([&a[..length], &b[..length], &output[..length]]);
            xor_chunks::<1>(xor_chunks::<8>(rest));
        },
    );
}

/// Gives what is left of the slices. A chunk is read whole before it is written, so it can be one vector.
#[inline(always)]
fn xor_chunks<const N: usize>([a, b, output]: [&[Cell<u8>]; 3]) -> [&[Cell<u8>]; 3] {
    let [a, b, output] = [a.as_chunks::<N>(), b.as_chunks(), output.as_chunks()];
    for ((a, b), output) in a.0.iter().zip(b.0).zip(output.0) {
        let mut bytes = [0; N];
        for index in 0..N {
            bytes[index] = a[index].get() ^ b[index].get();
        }
        for index in 0..N {
            output[index].set(bytes[index]);
        }
    }
    [a.1, b.1, output.1]
}
