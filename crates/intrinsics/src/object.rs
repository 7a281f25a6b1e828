//! The natives of `Object` that do not concern its monitor.

use ijen_binding::{Bindings, allocate, intrinsics};
use ijen_heap::layout::UNIT;
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{Context, Obj};

pub(crate) const OBJECT: Bindings = Bindings {
    class: "java/lang/Object",
    natives: &[],
    intrinsics: intrinsics![
        Id::ObjectGetClass.signature() => |context: &Context, this: Obj| context.mirror(context.class_of(this)),
        Id::ObjectHashCode.signature() => |context: &Context, this: Obj| context.identity_hash(this),
        Id::ObjectClone.signature() => |context: &Context, this: Obj| try_clone(context, this)?,
    ],
};

/// Clones an array or a `Cloneable` without a finalizer, unless that would need a collection.
#[inline(always)]
fn try_clone<'t>(context: &'t Context, original: Obj<'_>) -> Option<Obj<'t>> {
    allocate::unless_watched()?;
    let length = original.is_array().then(|| original.len() as u32);
    if length.is_none() {
        let entry = context.entry_of(original);
        if entry.is_finalizable() || entry.itable(context.core().cloneable.id()).is_none() {
            return None;
        }
    }
    let units = (original.size() / UNIT) as u32;
    // SAFETY: the class, the size and the length are those of an object that is no mirror, and the reference is new.
    let copy = unsafe { allocate::try_allocate(context, original.class_id(), units, length) }?;
    // SAFETY: the copy is new, and has the original's class and length.
    unsafe { copy.copy_body_from(original) };
    Some(copy)
}
