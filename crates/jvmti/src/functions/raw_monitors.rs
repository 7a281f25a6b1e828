//! Raw monitors, which are an agent's own locks.
//!
//! A thread that is suspended while it waits for one does not get it until it has been resumed. A debugger relies on that.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::{Duration, Instant};

use ijen_jni::tools::{self, CText};
use ijen_natives::threads::INTERRUPTED;
use ijen_runtime::{Thread, ThreadRoot};
use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::environment::{self, ANY, Env, ON_LOAD_OR_LIVE, Phase, is_in_pause};
use crate::error::{Error, Result, require};
use crate::events;
use crate::pointers::Out;

const VALID: u32 = u32::from_be_bytes(*b"RAWM");
const SPINS: u32 = 32;
const PAUSES_IN_SPIN: u32 = 16;

/// It is never freed, so that a destroyed one can be recognized.
#[derive(Default)]
pub struct RawMonitor {
    state: Mutex<State>,
    released: Condvar,
    /// [`VALID`] until it is destroyed, which other memory is unlikely to hold.
    mark: AtomicU32,
}

#[derive(Default)]
struct State {
    /// The result of [`current_thread`], while there are entries.
    owner: usize,
    entries: usize,
    /// Whether the owner is the carrier of a virtual thread, which has been pinned to it.
    has_pinned: bool,
    waiters: VecDeque<Arc<Waiter>>,
}

struct Waiter {
    thread: std::thread::Thread,
    is_notified: AtomicBool,
}

type Id = Option<&'static RawMonitor>;

/// A number that no other live thread has.
fn current_thread() -> usize {
    ijen_os::thread::errno_address().addr()
}

fn monitor_of(id: Id) -> Result<&'static RawMonitor> {
    id.filter(|monitor| monitor.mark.load(SeqCst) == VALID).ok_or(Error::INVALID_MONITOR)
}

/// Clears the interrupt status of the current thread and of its carrier, and returns what it was.
fn take_interrupt() -> bool {
    let take = |t: &mut Thread| {
        let own = [ThreadRoot::Current, ThreadRoot::Carrier].map(|root| t.own(root));
        let is_interrupted = own[0].is_some_and(|thread| INTERRUPTED.get(t, thread));
        own.into_iter().flatten().filter(|_| is_interrupted).for_each(|thread| INTERRUPTED.set(t, thread, false));
        Ok(is_interrupted)
    };
    Phase::now() == Phase::Live && environment::enter(take) == Ok(true)
}

fn count_pins(change: i64) -> bool {
    environment::enter(|t| Ok(t.count_critical_section(change))) == Ok(true)
}

impl RawMonitor {
    fn owned(&self) -> Result<MutexGuard<'_, State>> {
        let state = self.state.lock();
        require(state.entries > 0 && state.owner == current_thread(), Error::NOT_MONITOR_OWNER).map(|()| state)
    }

    fn acquire(&self, entries: usize, has_pinned: bool) {
        loop {
            let mut state = self.state.lock();
            // A debugger holds its monitors only briefly, but on each event of each thread.
            for _ in 0..SPINS {
                if state.entries == 0 {
                    break;
                }
                MutexGuard::unlocked(&mut state, || (0..PAUSES_IN_SPIN).for_each(|_| std::hint::spin_loop()));
            }
            self.released.wait_while(&mut state, |state| state.entries > 0);
            if is_in_pause() || !tools::is_suspended() {
                state.owner = current_thread();
                state.entries = entries;
                state.has_pinned = has_pinned;
                return;
            }
            drop(state);
            self.released.notify_one();
            _ = environment::enter(|_| Ok(()));
        }
    }

    fn release(&self, mut state: MutexGuard<'_, State>) {
        state.entries = 0;
        let has_pinned = std::mem::take(&mut state.has_pinned);
        drop(state);
        self.released.notify_one();
        if has_pinned {
            count_pins(-1);
        }
    }

    fn wait(&self, timeout: Option<Duration>) -> Result {
        let waiter = Arc::new(Waiter { thread: std::thread::current(), is_notified: false.into() });
        let mut state = self.owned()?;
        let entries = std::mem::take(&mut state.entries);
        let has_pinned = std::mem::take(&mut state.has_pinned);
        state.waiters.push_back(Arc::clone(&waiter));
        drop(state);
        self.released.notify_one();
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut is_interrupted = false;
        while !waiter.is_notified.load(SeqCst) {
            is_interrupted = take_interrupt();
            match deadline.map(|deadline| deadline.saturating_duration_since(Instant::now())) {
                _ if is_interrupted || waiter.is_notified.load(SeqCst) => break,
                Some(Duration::ZERO) => break,
                Some(left) => std::thread::park_timeout(left),
                None => std::thread::park(),
            }
        }
        self.state.lock().waiters.retain(|other| !Arc::ptr_eq(other, &waiter));
        self.acquire(entries, has_pinned);
        require(!is_interrupted, Error::INTERRUPT)
    }
}

pub extern "C" fn create(env: Env, name: CText, result: Out<Id>) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |_| {
        name.get().ok_or(Error::NULL_POINTER)?;
        result.set(Some(Box::leak(Box::new(RawMonitor { mark: VALID.into(), ..Default::default() }))))
    })
}

pub extern "C" fn destroy(env: Env, id: Id) -> Error {
    env.plain(ON_LOAD_OR_LIVE, |_| {
        let monitor = monitor_of(id)?;
        let state = monitor.state.lock();
        require(state.entries == 0 || state.owner == current_thread(), Error::NOT_MONITOR_OWNER)?;
        monitor.mark.store(0, SeqCst);
        monitor.release(state);
        monitor.released.notify_all();
        Ok(())
    })
}

pub extern "C" fn enter(env: Env, id: Id) -> Error {
    env.plain(ANY, |_| {
        let monitor = monitor_of(id)?;
        match monitor.owned() {
            Ok(mut state) => state.entries += 1,
            // In a callback a virtual thread cannot leave its carrier anyway.
            Err(_) => monitor.acquire(1, !events::is_in_callback() && tools::is_virtual() && count_pins(1)),
        }
        Ok(())
    })
}

pub extern "C" fn exit(env: Env, id: Id) -> Error {
    env.plain(ANY, |_| {
        let monitor = monitor_of(id)?;
        let mut state = monitor.owned()?;
        state.entries -= 1;
        if state.entries == 0 {
            monitor.release(state);
        }
        Ok(())
    })
}

pub extern "C" fn wait(env: Env, id: Id, millis: i64) -> Error {
    env.plain(ANY, |_| monitor_of(id)?.wait((millis > 0).then(|| Duration::from_millis(millis.cast_unsigned()))))
}

pub extern "C" fn notify<const ALL: bool>(env: Env, id: Id) -> Error {
    env.plain(ANY, |_| {
        let waiters = &mut monitor_of(id)?.owned()?.waiters;
        for waiter in waiters.drain(..if ALL { waiters.len() } else { waiters.len().min(1) }) {
            waiter.is_notified.store(true, SeqCst);
            waiter.thread.unpark();
        }
        Ok(())
    })
}
