//! The global references that C code has made and not deleted.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::{Checked, require, slot};
use crate::env::Env;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Strong,
    Weak,
}

static LIVE: Mutex<BTreeMap<u64, Kind>> = Mutex::new(BTreeMap::new());

pub(super) fn is_live(reference: u64) -> bool {
    LIVE.lock().contains_key(&reference)
}

/// Checks a deletion, and forgets its reference before another thread can get the same address.
pub(super) fn before(slot: usize, reference: u64) -> Checked {
    let delete = |kind, fault| require(reference == 0 || LIVE.lock().remove(&reference) == Some(kind), fault);
    if slot == slot!(DeleteGlobalRef) {
        delete(Kind::Strong, "Invalid global JNI handle passed to DeleteGlobalRef")
    } else if slot == slot!(DeleteWeakGlobalRef) {
        delete(Kind::Weak, "Invalid weak global JNI handle passed to DeleteWeakGlobalRef")
    } else {
        require(
            slot != slot!(DeleteLocalRef) || !is_live(reference),
            "Invalid local JNI handle passed to DeleteLocalRef",
        )
    }
}

pub(super) fn after(slot: usize, env: Env, reference: u64) {
    for (maker, kind) in [(slot!(NewGlobalRef), Kind::Strong), (slot!(NewWeakGlobalRef), Kind::Weak)] {
        if slot == maker {
            env.enter(|_| LIVE.lock().insert(reference, kind));
        }
    }
}
