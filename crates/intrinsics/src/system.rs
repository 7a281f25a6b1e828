//! `System`: array copies, identity hashes and clocks.

use ijen_binding::{Bindings, intrinsics, natives, nothing_to_do};
use ijen_os::clock::Clock;
use ijen_runtime::{ClassRef, Context, Exception, Handle, Obj, Thread, Thrown};

pub(crate) const SYSTEM: Bindings = Bindings {
    class: "java/lang/System",
    natives: natives!["registerNatives" => nothing_to_do, "arraycopy" => arraycopy],
    intrinsics: intrinsics![
        "arraycopy" => |context: &Context, source: Obj, from: usize, target: Obj, to: usize, count: usize| {
            try_copy(context, source, from, target, to, count)?
        },
        "identityHashCode" => |context: &Context, object: Option<Obj>| object.map_or(0, |it| context.identity_hash(it)),
        "nanoTime" => |_context: &Context| Clock::MONOTONIC.read()?,
        "currentTimeMillis" => |_context: &Context| Clock::WALL.read()? / 1_000_000,
    ],
};

/// Copies as `arraycopy` does; `None` where that throws. The elements before one that does not fit have been copied by
/// then, between two different arrays, so trying again changes nothing more.
#[inline]
pub(crate) fn try_copy(
    context: &Context,
    source: Obj<'_>,
    from: usize,
    target: Obj<'_>,
    to: usize,
    count: usize,
) -> Option<()> {
    let (given, wanted) = (context.class_of(source).component()?, context.class_of(target).component()?);
    if from + count > source.len() || to + count > target.len() {
        return None;
    }
    if given == wanted {
        // SAFETY: the store check has been made.
        unsafe { source.copy_elements(from, target, to, count) };
    } else if given.is_primitive() || wanted.is_primitive() {
        return None;
    } else if context.entry_of(target).holds_anything() || given.is_subtype_of(wanted) {
        // SAFETY: the store check has been made.
        unsafe { source.copy_elements(from, target, to, count) };
    } else {
        for index in 0..count {
            let element = source.ref_element(from + index);
            element.is_none_or(|it| context.is_instance(it, wanted)).then_some(())?;
            // SAFETY: the store check has been made.
            unsafe { target.set_ref_element(to + index, element) };
        }
    }
    Some(())
}

fn arraycopy(t: &mut Thread, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> Result<(), Thrown> {
    let copied = copy_or_explain(t, t.obj(source), from.into(), t.obj(target), to.into(), count.into());
    copied.map_err(|(kind, fault)| t.throw(kind, format_args!("arraycopy: {fault}")))
}

/// Looks for faults in HotSpot's order, and gives them in its words.
fn copy_or_explain(
    context: &Context,
    source: Obj<'_>,
    from: i64,
    target: Obj<'_>,
    to: i64,
    count: i64,
) -> Result<(), (Exception, String)> {
    let component = |role, array| {
        let class = context.class_of(array);
        class
            .component()
            .ok_or_else(|| (Exception::ArrayStoreException, format!("{role} type {class} is not an array")))
    };
    let (given, wanted) = (component("source", source)?, component("destination", target)?);
    let sort = |class: ClassRef| if class.is_primitive() { class.basic_type().keyword() } else { "object array" };
    if given.basic_type() != wanted.basic_type() {
        let fault = format!("type mismatch: can not copy {}[] into {}[]", sort(given), sort(wanted));
        return Err((Exception::ArrayStoreException, fault));
    }

    let bounds = [
        ("source index", from, source, from < 0),
        ("destination index", to, target, to < 0),
        ("last source index", from + count, source, count >= 0 && from + count > source.len() as i64),
        ("last destination index", to + count, target, count >= 0 && to + count > target.len() as i64),
    ];
    if let Some((role, index, array, _)) = bounds.into_iter().find(|&(.., is_outside)| is_outside) {
        let fault = format!("{role} {index} out of bounds for {}[{}]", sort(given), array.len());
        return Err((Exception::ArrayIndexOutOfBoundsException, fault));
    }
    if count < 0 {
        return Err((Exception::ArrayIndexOutOfBoundsException, format!("length {count} is negative")));
    }

    try_copy(context, source, from as usize, target, to as usize, count as usize).ok_or_else(|| {
        let fault = if wanted.is_subtype_of(given) {
            format!(
                "element type mismatch: can not cast one of the elements of {given}[] to the type of the destination \
                 array, {wanted}"
            )
        } else {
            format!("type mismatch: can not copy {given}[] into {wanted}[]")
        };
        (Exception::ArrayStoreException, fault)
    })
}
