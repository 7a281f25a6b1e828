//! The frames of one Java thread, wherever they are.

use std::ops::ControlFlow;

use hashbrown::HashMap;
use ijen_runtime::{Context, Frame, Handle, LockOwner, Obj, ThreadRoot};

use crate::method_traits::is_hidden;
use crate::threads;

/// The stack of one Java thread. Each context is that of the current thread or of a stopped one.
#[derive(Clone, Copy)]
pub enum Stack<'t> {
    /// The stack of the Java thread that is running there, which may be virtual.
    Running(&'t Context),
    /// The stack of the platform thread, without the frames of a virtual thread that it carries.
    Platform(&'t Context),
    /// The stack of a parked continuation, which no thread may enter meanwhile, with the context that owns its handle.
    Parked(&'t Context, Handle),
}

impl<'t> Stack<'t> {
    /// Visits the frames, innermost first, until `visit` breaks with a result.
    #[inline]
    pub fn walk<T>(self, visit: impl FnMut(Frame) -> ControlFlow<T>) -> Option<T> {
        match self {
            Self::Running(thread) => thread.walk(visit),
            Self::Platform(thread) => thread.walk_carrier(visit),
            Self::Parked(context, continuation) => {
                let (_, stack) = threads::parked(context, continuation)?;
                // SAFETY: the chunk is full, and stays so.
                unsafe { stack.walk(context, visit) }
            }
        }
    }

    /// The monitor that the thread waits on, or waits to enter.
    pub fn awaited_monitor(self) -> Option<Obj<'t>> {
        match self {
            Self::Running(thread) | Self::Platform(thread) => thread.own(ThreadRoot::Blocker),
            Self::Parked(context, continuation) => {
                threads::MONITOR.get(context, context.obj(threads::parked(context, continuation)?.0))
            }
        }
    }

    /// The thread's lock entries, oldest first, which may include the monitor that it awaits.
    pub fn lock_entries(self) -> Vec<(Obj<'t>, LockOwner)> {
        let mut locks = match self {
            Self::Running(thread) | Self::Platform(thread) => thread.held_locks(),
            Self::Parked(context, continuation) => {
                let Some((_, stack)) = threads::parked(context, continuation) else { return Vec::new() };
                // SAFETY: these are the arrays of a parked continuation.
                unsafe { stack.held_locks(context) }
            }
        };
        if !locks.is_empty() {
            self.walk(|frame| {
                frame.claim_locks(&mut locks);
                ControlFlow::<()>::Continue(())
            });
        }
        locks
    }

    /// The monitors that the thread holds, oldest first.
    pub fn monitors(self) -> Vec<(Obj<'t>, LockOwner)> {
        let awaited = self.awaited_monitor();
        self.lock_entries().into_iter().filter(|&(object, _)| awaited != Some(object)).collect()
    }

    /// Pairs each of `locks` that one of the first `limit` visible frames has entered with that frame's depth, newest
    /// first. A lock that native code has entered gets -1.
    pub fn lock_depths(self, context: &Context, locks: &[(Obj<'_>, LockOwner)], limit: usize) -> Vec<(Handle, i32)> {
        let mut depths: HashMap<_, _> = HashMap::from([(LockOwner::NATIVE.0, -1)]);
        let mut depth = 0;
        self.walk(|frame| {
            if depth == limit {
                return ControlFlow::Break(());
            }
            if !is_hidden(frame.method) {
                depths.insert(frame.lock_owner.0, depth as i32);
                depth += 1;
            }
            ControlFlow::Continue(())
        });
        locks.iter().rev().filter_map(|&(object, owner)| Some((context.root(object), *depths.get(&owner.0)?))).collect()
    }
}
