//! Identity hashes, and the random numbers that they come from.

use std::sync::atomic::Ordering::Relaxed;

use ijen_heap::Obj;

use crate::Context;

impl Context {
    /// 31 bits from the thread's own fast generator.
    #[inline]
    pub fn random(&self) -> u32 {
        let mut state = self.hash_state.get();
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        self.hash_state.set(state);
        (state >> 33) as u32
    }

    /// The identity hash of an object: 31 bits, never 0, chosen at first use.
    #[inline]
    pub fn identity_hash(&self, object: Obj<'_>) -> i32 {
        let word = object.hash_word();
        let mut hash = word.load(Relaxed);
        if hash == 0 {
            let chosen = self.random().max(1);
            hash = word.compare_exchange(0, chosen, Relaxed, Relaxed).err().unwrap_or(chosen);
        }
        hash.cast_signed()
    }
}
