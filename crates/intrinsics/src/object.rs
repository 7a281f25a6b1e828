//! The natives of `Object` that do not concern its monitor.

use ijen_binding::{Bindings, intrinsics};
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
#[inline]
fn try_clone<'t>(context: &'t Context, original: Obj<'_>) -> Option<Obj<'t>> {
    let class = context.class_of(original);
    let copy = if class.is_array() {
        context.try_new_array(class, original.len() as u32)?
    } else if !class.is_finalizable() && context.is_instance(original, context.core().cloneable) {
        context.try_new_object(class)?
    } else {
        return None;
    };
    // SAFETY: the copy is new, and has the original's class and length.
    unsafe { copy.copy_body_from(original) };
    Some(copy)
}
