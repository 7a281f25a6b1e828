//! `java.lang.ref`: handing the collector's findings to the library's threads.

use ijen_runtime::{Args, Context, Handle, Slot, SlotValue, Thread, Thrown};
use parking_lot::{Condvar, Mutex};

use super::{nothing_to_do, state};
use crate::binding::{Bindings, natives};
use crate::known::{KnownClass, KnownField, KnownMethod, Reference};

pub(super) const REFERENCE: Bindings = Bindings {
    class: "java/lang/ref/Reference",
    natives: natives![
        "getAndClearReferencePendingList" => take_pending,
        "hasReferencePendingList" => has_pending,
        "waitForReferencePendingList" => await_pending,
    ],
    // Only later updates of 21 and 25 have `get0`.
    intrinsics: &[("refersTo0", refers_to), ("clear0", clear), ("get0", get)],
};

pub(super) const PHANTOM_REFERENCE: Bindings =
    Bindings { class: "java/lang/ref/PhantomReference", natives: &[], intrinsics: REFERENCE.intrinsics };

pub(super) const FINALIZER: Bindings = Bindings {
    class: "java/lang/ref/Finalizer",
    natives: natives!["isFinalizationEnabled" => is_finalization_enabled, "reportComplete" => nothing_to_do],
    intrinsics: &[],
};

static REFERENT: KnownField<Reference> = KnownField::new(REFERENCE.class, "referent");

/// Wakes the Reference Handler.
#[derive(Default)]
pub(super) struct Wakeup(Mutex<()>, Condvar);

pub(crate) fn collected(context: &Context, references_enqueued: bool) {
    const SOFT: &str = "java/lang/ref/SoftReference";
    static SOFT_CLASS: KnownClass = KnownClass::new(SOFT);
    static CLOCK: KnownField<i64> = KnownField::new(SOFT, "clock");
    // A run starts its clock at 0, so a snapshot must hold no later time.
    if let Some(class) = SOFT_CLASS.if_loaded(context).filter(|_| state().watch.get().is_none()) {
        CLOCK.set(context, context.mirror(class), context.heap().soft_clock());
    }
    if references_enqueued {
        let Wakeup(lock, changed) = &state().references;
        let _guard = lock.lock();
        changed.notify_all();
    }
}

pub(crate) fn register_finalizer(t: &mut Thread, object: Handle) -> Result<(), Thrown> {
    static REGISTER: KnownMethod = KnownMethod::new(FINALIZER.class, "register", "(Ljava/lang/Object;)V");
    if !state().settings.runs_finalizers {
        return Ok(());
    }
    REGISTER.call(t, &[object.into()]).map(drop)
}

fn take_pending(t: &mut Thread) -> Result<Option<Handle>, Thrown> {
    // SAFETY: the collector keeps the list current, and cannot run while this thread does.
    Ok(unsafe { t.obj_at(t.heap().take_pending_references()) }.map(|first| t.root(first)))
}

fn has_pending(t: &mut Thread) -> Result<bool, Thrown> {
    Ok(t.heap().has_pending_references())
}

fn await_pending(t: &mut Thread) -> Result<(), Thrown> {
    let (runtime, Wakeup(lock, changed)) = (t.runtime(), &state().references);
    t.blocking(|| changed.wait_while(&mut lock.lock(), |()| !runtime.heap().has_pending_references()));
    Ok(())
}

fn get(context: &Context, args: Args) -> Option<Slot> {
    // SAFETY: the method's descriptor has this argument.
    Some(Slot::of(REFERENT.get(context, unsafe { args.obj(context, 0) }?)))
}

fn refers_to(context: &Context, args: Args) -> Option<Slot> {
    // SAFETY: the method's descriptor has this argument.
    Some((REFERENT.get(context, unsafe { args.obj(context, 0) }?) == unsafe { args.obj(context, 1) }).to_slot())
}

fn clear(context: &Context, args: Args) -> Option<Slot> {
    // SAFETY: the method's descriptor has this argument.
    REFERENT.set(context, unsafe { args.obj(context, 0) }?, None);
    Some(Slot::default())
}

fn is_finalization_enabled(_: &mut Thread) -> Result<bool, Thrown> {
    Ok(state().settings.runs_finalizers)
}
