//! The fast paths of monitors, which do not wait. The work is in functions of its own, which may use the native stack freely.

use ijen_classfile::MethodFlags;
use ijen_runtime::{Context, RawRef};

use super::operands::{InFrame, Location, operation};
use crate::execute::slow;
use crate::frames::Fp;
use ijen_regcode::Register;

#[inline(never)]
fn try_enter(context: &Context, fp: Fp, object: RawRef) -> bool {
    slow::object_at(context, object).is_some_and(|object| context.try_lock(object, fp.lock_owner()))
}

#[inline(never)]
fn try_exit(context: &Context, fp: Fp, object: RawRef) -> bool {
    slow::object_at(context, object).is_some_and(|object| context.unlock(object, fp.lock_owner()))
}

/// Leaves all the monitors of a frame that is ending; false unless that was exactly a synchronized method's own.
#[inline(never)]
pub(crate) fn leave_all(context: &Context, fp: Fp) -> bool {
    let mut left = 0;
    while let Some(object) = context.last_lock_of(fp.lock_owner()) {
        context.unlock(object, fp.lock_owner());
        left += 1;
    }
    left == usize::from(fp.code().method.flags().contains(MethodFlags::SYNCHRONIZED))
}

operation!(Enter, |m, K| {
    let object = InFrame::read::<RawRef>(m, 1, 2);
    if try_enter(m.context(), m.fp, object) {
        K::run(m.without_accumulators().advance(2))
    } else {
        m.slow_with(slow::enter_monitor, object.0.into())
    }
});

operation!(EnterForMethod, |m, K| {
    let method = m.fp.code().method;
    let object = if method.is_static() { method.class().mirror_root().raw() } else { m.fp.get(Register(0)).get() };
    if try_enter(m.context(), m.fp, object) {
        K::run(m.without_accumulators().advance(2))
    } else {
        m.slow_with(slow::enter_monitor, object.0.into())
    }
});

operation!(Exit, |m, K| {
    let object = InFrame::read::<RawRef>(m, 1, 2);
    if try_exit(m.context(), m.fp, object) {
        K::run(m.without_accumulators().advance(2))
    } else {
        m.slow(if object.is_null() { slow::null_pointer } else { slow::not_owner })
    }
});

operation!(LeaveAll, |m, K| if leave_all(m.context(), m.fp) {
    K::run(m.without_accumulators().advance(2))
} else {
    m.slow(slow::not_owner)
});
