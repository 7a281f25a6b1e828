//! The bytes that threads allocate, and the time for which they wait.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use hashbrown::HashMap;
use ijen_natives::threads::{self, THREADS};
use ijen_runtime::{Context, Handle, Peer, Thread, Thrown};

use super::thread_bean::peers_by_id;

static HIDES_ALLOCATION: AtomicBool = AtomicBool::new(false);
/// The greatest total of allocated bytes so far. A thread that ends while the total is taken is missed that once.
static GREATEST_TOTAL: AtomicU64 = AtomicU64::new(0);

pub(super) fn shows_allocation(_: &mut Thread) -> Result<bool, Thrown> {
    Ok(!HIDES_ALLOCATION.load(Relaxed))
}

pub(super) fn show_allocation(_: &mut Thread, enabled: bool) -> Result<(), Thrown> {
    HIDES_ALLOCATION.store(!enabled, Relaxed);
    Ok(())
}

/// The bytes that one thread has allocated, or -1 if it is not alive. The id 0 is the current thread.
pub(super) fn allocated_by_one(t: &mut Thread, id: i64) -> Result<i64, Thrown> {
    if id == 0 {
        return Ok(t.allocated_bytes().cast_signed());
    }
    let peer = peers_by_id(t, &[id]).pop().flatten();
    Ok(peer.and_then(|peer| t.handshake(&peer, |_, other| other.allocated_bytes().cast_signed())).unwrap_or(-1))
}

pub(super) fn allocated_by_each(t: &mut Thread, ids: Handle, results: Handle) -> Result<(), Thrown> {
    let peers = peers_by_id(t, &t.obj(ids).to_vec());
    let mut bytes = HashMap::new();
    t.handshake_each(peers.iter().flatten(), |_, other| _ = bytes.insert(other.id(), other.allocated_bytes()));
    let results = t.obj(results);
    for (index, peer) in peers.iter().enumerate().take(results.len()) {
        let allocated = peer.as_ref().and_then(|peer| bytes.get(&peer.id()));
        results.set_element(index, allocated.map_or(-1, |bytes| bytes.cast_signed()));
    }
    Ok(())
}

/// The bytes that all threads have allocated, alive or not.
pub(super) fn allocated_in_total(t: &mut Thread) -> Result<i64, Thrown> {
    let mut total = THREADS.counts().allocated_by_ended;
    let peers = live_peers(t);
    t.handshake_each(&peers, |_, other| total += other.allocated_bytes());
    Ok(GREATEST_TOTAL.fetch_max(total, Relaxed).max(total).cast_signed())
}

pub(super) fn time_waits(t: &mut Thread, enabled: bool) -> Result<(), Thrown> {
    t.runtime().set_times_waits(enabled);
    Ok(())
}

/// Resets the contention times of one thread, or of all for the id 0.
pub(super) fn reset_wait_times(t: &mut Thread, id: i64) -> Result<(), Thrown> {
    let peers = if id == 0 { live_peers(t) } else { peers_by_id(t, &[id]).into_iter().flatten().collect() };
    t.handshake_each(&peers, |_, other| other.reset_wait_times());
    Ok(())
}

fn live_peers(context: &Context) -> Vec<Peer> {
    threads::platform_threads(context).filter_map(|thread| threads::peer_of(context, thread)).collect()
}
