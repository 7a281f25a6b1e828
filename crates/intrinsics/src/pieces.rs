//! Long work that lets a safepoint in.
//!
//! An intrinsic has no frame, so it cannot stop and go on. It works in pieces, and declines if a request has come
//! between two of them. The bytecode then starts over, and polls.

use ijen_runtime::Context;

/// The bytes for about a millisecond of work, at some 16 GB/s and at 1 GB/s.
pub(crate) const FAST_PIECE: usize = 16 << 20;
pub(crate) const SLOW_PIECE: usize = 1 << 20;

/// Folds the pieces of `items` that have `size` bytes; `None` if the thread is asked to poll before the last.
#[inline(always)]
pub(crate) fn fold_pieces<'a, T, S>(
    context: &Context,
    mut items: &'a [T],
    size: usize,
    mut state: S,
    mut step: impl FnMut(S, &'a [T]) -> S,
) -> Option<S> {
    loop {
        let piece;
        (piece, items) = items.split_at(items.len().min(size / size_of::<T>()));
        state = step(state, piece);
        if items.is_empty() {
            return Some(state);
        }
        // No frame is at this address, so only a request counts.
        if context.must_poll(std::ptr::null()) {
            return None;
        }
    }
}
