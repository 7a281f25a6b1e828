//! Keeping the objects of one heap away from the owner of another.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

/// The number of live local heaps, or [`CLAIMED`].
static LOCAL_HEAPS: AtomicUsize = AtomicUsize::new(0);
const CLAIMED: usize = usize::MAX;

/// Claims the process for the one runtime, or set of classes, that safe code may make. False if it has been claimed
/// before, or has a [`LocalHeap`](crate::LocalHeap). The claim is never given back.
///
/// The type of an [`Obj`](crate::Obj) or of a pointer to a class does not say whose it is. While there is only one owner,
/// a runtime cannot be handed another's.
pub fn claim_process() -> bool {
    LOCAL_HEAPS.compare_exchange(0, CLAIMED, SeqCst, SeqCst).is_ok()
}

/// Makes [`claim_process`] fail for as long as it lives. Local heaps may coexist, as none accepts an `Obj`.
pub(crate) struct LocalClaim(());

impl LocalClaim {
    /// `None` if the process has been claimed.
    pub fn new() -> Option<Self> {
        LOCAL_HEAPS.try_update(SeqCst, SeqCst, |count| count.checked_add(1)).ok()?;
        Some(Self(()))
    }
}

impl Drop for LocalClaim {
    fn drop(&mut self) {
        LOCAL_HEAPS.fetch_sub(1, SeqCst);
    }
}
