//! Suspending Java threads.
//!
//! What is suspended is a Java thread, so a virtual thread runs on although its carrier is suspended. A thread that is
//! blocked or in native code is held back where it is. Under a debugger, one that is running Java code goes on to its next
//! probe, where its innermost frame is interpreted and between two instructions.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use ijen_interpreter::debugging;
use ijen_runtime::{Context, Peer, Thread};

use crate::state::{State, ThreadState, state};
use crate::threads::JavaThread;

/// How often a thread is let go on from a poll. One that polls in the VM's own code may never reach a probe.
const MAX_ATTEMPTS: u32 = 100;
const PAUSE: Duration = Duration::from_micros(50);

/// False only if no thread is suspended. It changes under the lock of the state.
static IS_ANY_SUSPENDED: AtomicBool = AtomicBool::new(false);

pub(crate) fn is_any_suspended() -> bool {
    IS_ANY_SUSPENDED.load(SeqCst)
}

/// Brings [`is_any_suspended`] up to date.
pub(crate) fn recount(state: &State) {
    let is_any = state.are_virtual_threads_suspended || state.threads.values().any(|it| it.is_suspended == Some(true));
    IS_ANY_SUSPENDED.store(is_any, SeqCst);
}

/// Makes a stopped thread ask at its next probe what agents want of it.
fn poke(thread: &Context) {
    thread.probes_all.set(true);
    thread.must_deoptimize.set(true);
}

/// Has these threads ask at their next probes what agents want of them.
pub(crate) fn poke_all(t: &mut Thread, peers: impl IntoIterator<Item = Peer>) {
    t.handshake_each(&Vec::from_iter(peers), |_, other| poke(other));
}

/// The Java thread that `other` runs, if that is suspended.
fn suspended_on(state: &State, own: &Context, other: &Context) -> Option<JavaThread> {
    JavaThread::running_on(own, other).filter(|&thread| state.is_suspended(thread))
}

fn hold_back(state: &mut State, own: &Context, other: &Context, thread: JavaThread) {
    state.thread(thread).stopped_on = own.runtime().thread(other.id());
    own.mark_suspended(other);
}

/// Waits for as long as the current Java thread is suspended.
pub(crate) fn stop_if_suspended(t: &mut Thread) {
    while is_any_suspended() {
        let mut state = state();
        let Some(thread) = suspended_on(&state, t, t) else { return };
        hold_back(&mut state, t, t, thread);
        state.thread(thread).has_stopped_itself = true;
        drop(state);
        t.blocking(|| ());
    }
}

/// Returns once no suspended Java thread runs on any of these threads. The current one goes on, up to
/// [`stop_if_suspended`].
pub(crate) fn enforce(t: &mut Thread, peers: impl IntoIterator<Item = Peer>) {
    let mut peers = Vec::from_iter(peers.into_iter().filter(|peer| peer.id() != t.id()));
    for attempt in 1.. {
        let mut running = Vec::new();
        t.handshake_each(&peers, |own, other| {
            poke(other);
            let mut state = state();
            let Some(thread) = suspended_on(&state, own, other).filter(|_| !other.is_suspended()) else { return };
            if other.is_at_poll.get() && debugging::debugger().is_some() && attempt < MAX_ATTEMPTS {
                running.push(other.id());
            } else {
                hold_back(&mut state, own, other, thread);
            }
        });
        peers.retain(|peer| running.contains(&peer.id()));
        if peers.is_empty() {
            break;
        }
        t.blocking(|| std::thread::sleep(PAUSE * attempt));
    }
}

impl ThreadState {
    pub fn resume(&mut self) {
        self.is_suspended = Some(false);
        self.has_stopped_itself = false;
        if let Some(peer) = self.stopped_on.take() {
            peer.resume();
        }
    }
}
