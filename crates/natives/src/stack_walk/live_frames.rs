//! `LiveStackFrame`: the variables, operands and monitors of the frames that a `StackWalker` shows.

use ijen_binding::{KnownField, KnownMethod, Reference};
use ijen_runtime::{Context, Frame, Handle, LockOwner, Obj, Thread, Thrown, Value};

const INFO: &str = "java/lang/LiveStackFrameInfo";

static PARTS: [KnownField<Reference>; 3] =
    [KnownField::new(INFO, "locals"), KnownField::new(INFO, "operands"), KnownField::new(INFO, "monitors")];

/// The contents of one frame, in the order of [`PARTS`].
pub(super) struct LiveFrame([Vec<Value>; 3]);

impl LiveFrame {
    /// # Safety
    /// A walk of the stack is visiting the frame now.
    pub unsafe fn of(context: &Context, frame: Frame, monitors: &[(Obj<'_>, LockOwner)]) -> Self {
        // SAFETY: the caller's promise.
        let [variables, operands] = unsafe { context.frame_values(frame) };
        let held = monitors.iter().filter(|&&(_, owner)| owner == frame.lock_owner);
        Self([variables, operands, held.map(|&(object, _)| context.root(object).into()).collect()])
    }

    /// An `Object[]` with an `Object[]` for each part.
    pub fn into_array(self, t: &mut Thread) -> Result<Handle, Thrown> {
        static PRIMITIVE: KnownMethod =
            KnownMethod::new(INFO, "asPrimitive", "(J)Ljava/lang/LiveStackFrame$PrimitiveSlot;");
        let slot = |t: &mut Thread, value: Value| match value {
            Value::Reference(object) => Ok(object),
            _ => PRIMITIVE.call(t, &[value]).map(|slot| slot.handle()),
        };
        t.new_object_array(t.core().object, self.0, |t, part| t.new_object_array(t.core().object, part, slot).map(Some))
    }
}

/// Gives a `LiveStackFrameInfo` what [`LiveFrame::into_array`] has made.
pub(super) fn fill(context: &Context, info: Obj<'_>, parts: Obj<'_>) {
    for (index, field) in PARTS.iter().enumerate() {
        field.set(context, info, parts.ref_element(index));
    }
}
