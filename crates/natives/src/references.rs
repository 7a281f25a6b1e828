//! `java.lang.ref`: passing the references that the collector has cleared to the library's threads.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use std::sync::atomic::Ordering::Relaxed;

use ijen_binding::{
    Bindings, KnownClass, KnownField, KnownMethod, Reference, intrinsics, natives, nothing_to_do, vm_options,
};
use ijen_heap::Stage;
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{Context, Exception, Handle, Obj, References, Thread, Thrown};
use parking_lot::{Condvar, Mutex};

pub(crate) const REFERENCE: Bindings = Bindings {
    class: "java/lang/ref/Reference",
    natives: natives![
        "getAndClearReferencePendingList" => take_pending,
        "hasReferencePendingList" => has_pending,
        "waitForReferencePendingList" => await_pending,
    ],
    // Only later updates of 21 and 25 have `get0`.
    intrinsics: intrinsics![
        Id::RefersTo.signature() => |_context: &Context, this: Obj, object: Option<Obj>| this.referent() == object,
        Id::ReferenceClear.signature() => |context: &Context, this: Obj| REFERENT.set(context, this, None),
        Id::ReferenceGet.signature() => |_context: &Context, this: Obj| this.referent(),
        "get0" => |_context: &Context, this: Obj| this.referent(),
    ],
};

pub(crate) const PHANTOM_REFERENCE: Bindings = Bindings {
    class: "java/lang/ref/PhantomReference",
    natives: &[],
    intrinsics: intrinsics![
        Id::RefersTo.signature() => |_context: &Context, this: Obj, object: Option<Obj>| this.referent() == object,
        Id::ReferenceClear.signature() => |context: &Context, this: Obj| REFERENT.set(context, this, None),
    ],
};

pub(crate) const FINALIZER: Bindings = Bindings {
    class: "java/lang/ref/Finalizer",
    natives: natives!["isFinalizationEnabled" => is_finalization_enabled, "reportComplete" => nothing_to_do],
    intrinsics: &[],
};

/// Cloning is here because the copy may need a finalizer. An intrinsic handles the other cases.
const OBJECT: Bindings = Bindings { class: "java/lang/Object", natives: natives!["clone" => clone], intrinsics: &[] };

pub(crate) const BINDINGS: &[Bindings] = &[REFERENCE, PHANTOM_REFERENCE, FINALIZER, OBJECT];

static REFERENT: KnownField<Reference> = KnownField::new(REFERENCE.class, "referent");

const FIRST_BATCH: usize = 2048;
/// Each batch is larger than the last by its size divided by this.
const BATCH_GROWTH: usize = 64;
const BATCH_INTERVAL: Duration = Duration::from_millis(1);

/// How many references the Reference Handler gets next; 0 unless it is working through those of a cycle.
static NEXT_BATCH: AtomicUsize = AtomicUsize::new(0);

/// Wakes the Reference Handler thread when the pending list has references.
struct Wakeup(Mutex<()>, Condvar);

static WAKEUP: Wakeup = Wakeup(Mutex::new(()), Condvar::new());
static IS_SOFT_CLOCK_STOPPED: AtomicBool = AtomicBool::new(false);

/// Keeps the clock of `SoftReference` at 0, where each run starts it, so that a snapshot holds no later time.
pub fn stop_soft_clock() {
    IS_SOFT_CLOCK_STOPPED.store(true, Relaxed);
}

/// The part of the library that handles references and finalizers.
pub struct ReferenceObjects;

impl References for ReferenceObjects {
    fn register_finalizer(&self, t: &mut Thread, object: Handle) -> Result<(), Thrown> {
        register_finalizer(t, object)
    }

    /// Runs after each collection, while the world is stopped.
    fn collected(&self, context: &Context, references_enqueued: bool) {
        collected(context, references_enqueued);
    }
}

pub(crate) fn collected(context: &Context, references_enqueued: bool) {
    const SOFT: &str = "java/lang/ref/SoftReference";
    static SOFT_CLASS: KnownClass = KnownClass::new(SOFT);
    static CLOCK: KnownField<i64> = KnownField::new(SOFT, "clock");
    if let Some(class) = SOFT_CLASS.if_loaded(context).filter(|_| !IS_SOFT_CLOCK_STOPPED.load(Relaxed)) {
        CLOCK.set(context, context.mirror(class), context.heap().soft_clock());
    }
    if references_enqueued {
        let Wakeup(lock, changed) = &WAKEUP;
        let _guard = lock.lock();
        changed.notify_all();
    }
}

pub(crate) fn register_finalizer(t: &mut Thread, object: Handle) -> Result<(), Thrown> {
    static REGISTER: KnownMethod = KnownMethod::new(FINALIZER.class, "register", "(Ljava/lang/Object;)V");
    if !vm_options().runs_finalizers {
        return Ok(());
    }
    REGISTER.call(t, &[object.into()]).map(drop)
}

/// A cycle clears very many references at once. Their consumer is often a thread with other work, as with a
/// `WeakHashMap`, which would stall on them all. So they are handed over in batches, which grow until the list is empty.
fn take_pending(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    let heap = t.heap();
    let batch = match NEXT_BATCH.load(Relaxed) {
        0 if heap.stage() >= Stage::Evacuating => FIRST_BATCH,
        batch => batch,
    };
    let first = match NonZeroUsize::new(batch) {
        // SAFETY: only the Reference Handler comes here, and no collection runs while it does.
        Some(batch) => unsafe { heap.take_some_pending_references(batch) },
        None => heap.take_pending_references(),
    };
    NEXT_BATCH
        .store(if heap.has_pending_references() { batch.saturating_add(batch / BATCH_GROWTH) } else { 0 }, Relaxed);
    // SAFETY: the collector keeps the list current.
    Ok(unsafe { t.obj_at(first) }.map(|first| t.root(first)))
}

/// The caller waits for the references to be processed, so the next batch has them all.
fn has_pending(t: &mut Thread) -> Result<bool, Thrown> {
    let has_pending = t.heap().has_pending_references();
    if has_pending {
        NEXT_BATCH.store(usize::MAX, Relaxed);
    }
    Ok(has_pending)
}

fn await_pending(t: &mut Thread) -> Result<(), Thrown> {
    let runtime = t.runtime();
    let Wakeup(lock, changed) = &WAKEUP;
    t.blocking(|| {
        if (1..usize::MAX).contains(&NEXT_BATCH.load(Relaxed)) {
            std::thread::sleep(BATCH_INTERVAL);
        }
        changed.wait_while(&mut lock.lock(), |()| !runtime.heap().has_pending_references());
    });
    Ok(())
}

fn is_finalization_enabled(_: &mut Thread) -> Result<bool, Thrown> {
    Ok(vm_options().runs_finalizers)
}

fn clone(t: &mut Thread, original: Handle) -> Result<Handle, Thrown> {
    let class = t.class_of(t.obj(original));
    if !class.is_subtype_of(t.core().cloneable) {
        return Err(t.throw(Exception::CloneNotSupportedException, class));
    }
    let copy = t.copy_object(original).inspect(|&made| t.announce(ijen_runtime::Notice::Made(made)))?;
    if class.is_finalizable() {
        register_finalizer(t, copy)?;
    }
    Ok(copy)
}
