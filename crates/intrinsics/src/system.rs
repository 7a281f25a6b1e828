//! `System`: array copies, identity hashes and clocks.

use ijen_binding::{Bindings, intrinsics, natives, nothing_to_do};
use ijen_os::clock::Clock;
use ijen_regcode::intrinsics::IntrinsicId as Id;
use ijen_runtime::{ClassRef, Context, Exception, Handle, Obj, Thread, Thrown};

pub(crate) const SYSTEM: Bindings = Bindings {
    class: "java/lang/System",
    natives: natives!["registerNatives" => nothing_to_do, "arraycopy" => arraycopy],
    intrinsics: intrinsics![
        Id::ArrayCopy.signature() => |context: &Context, source: Obj, from: usize, target: Obj, to: usize, count: usize| {
            try_copy(context, source, from, target, to, count)?
        },
        Id::IdentityHashCode.signature() => |context: &Context, object: Option<Obj>| object.map_or(0, |it| context.identity_hash(it)),
        "nanoTime" => |_context: &Context| Clock::MONOTONIC.read()?,
        "currentTimeMillis" => |_context: &Context| Clock::WALL.read()? / 1_000_000,
    ],
};

/// Copies as `arraycopy` does; `None` where that throws. The elements before one that does not fit have been copied by
/// then, between two different arrays, so trying again changes nothing more.
#[inline(always)]
pub(crate) fn try_copy(
    context: &Context,
    source: Obj<'_>,
    from: usize,
    target: Obj<'_>,
    to: usize,
    count: usize,
) -> Option<()> {
    if source.class_id() == target.class_id() {
        // SAFETY: the two have one class.
        unsafe { source.try_copy_elements(from, target, to, count) }
    } else {
        try_copy_between_classes(context, source, from, target, to, count)
    }
}

#[inline(never)]
fn try_copy_between_classes(
    context: &Context,
    source: Obj<'_>,
    from: usize,
    target: Obj<'_>,
    to: usize,
    count: usize,
) -> Option<()> {
    let source_type = context.class_of(source).component()?;
    let target_type = context.class_of(target).component()?;
    if from + count > source.len() || to + count > target.len() {
        return None;
    }
    if source_type.is_primitive() || target_type.is_primitive() {
        return None;
    } else if context.entry_of(target).holds_anything() || source_type.is_subtype_of(target_type) {
        // SAFETY: the store check has been made.
        unsafe { source.copy_elements(from, target, to, count) };
    } else {
        for index in 0..count {
            let element = source.ref_element(from + index);
            if element.is_some_and(|element| !context.is_instance(element, target_type)) {
                return None;
            }
            // SAFETY: the store check has been made.
            unsafe { target.set_ref_element(to + index, element) };
        }
    }
    Some(())
}

fn arraycopy(t: &mut Thread, source: Handle, from: i32, target: Handle, to: i32, count: i32) -> Result<(), Thrown> {
    let copied = copy_or_explain(t, t.obj(source), from.into(), t.obj(target), to.into(), count.into());
    copied.map_err(|(kind, problem)| t.throw(kind, format_args!("arraycopy: {problem}")))
}

/// Copies, or says what to throw. The checks are in HotSpot's order, and the messages are its own.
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
    let source_type = component("source", source)?;
    let target_type = component("destination", target)?;
    let type_name = |class: ClassRef| if class.is_primitive() { class.basic_type().keyword() } else { "object array" };
    if source_type.basic_type() != target_type.basic_type() {
        let problem =
            format!("type mismatch: can not copy {}[] into {}[]", type_name(source_type), type_name(target_type));
        return Err((Exception::ArrayStoreException, problem));
    }

    let bounds = [
        ("source index", from, source, from < 0),
        ("destination index", to, target, to < 0),
        ("last source index", from + count, source, count >= 0 && from + count > source.len() as i64),
        ("last destination index", to + count, target, count >= 0 && to + count > target.len() as i64),
    ];
    if let Some((role, index, array, _)) = bounds.into_iter().find(|&(.., is_outside)| is_outside) {
        let problem = format!("{role} {index} out of bounds for {}[{}]", type_name(source_type), array.len());
        return Err((Exception::ArrayIndexOutOfBoundsException, problem));
    }
    if count < 0 {
        return Err((Exception::ArrayIndexOutOfBoundsException, format!("length {count} is negative")));
    }

    try_copy(context, source, from as usize, target, to as usize, count as usize).ok_or_else(|| {
        let problem = if target_type.is_subtype_of(source_type) {
            format!(
                "element type mismatch: can not cast one of the elements of {source_type}[] to the type of the \
                 destination array, {target_type}"
            )
        } else {
            format!("type mismatch: can not copy {source_type}[] into {target_type}[]")
        };
        (Exception::ArrayStoreException, problem)
    })
}
