//! Passing an exception through compiled frames.

use ijen_codecache::{CompiledFrame, SiteKind};
use ijen_runtime::{Context, Slot, Thread, Thrown};

use super::Activation;
use super::deoptimize::{Arrival, deoptimize};
use super::runtime::report_failure;
use super::stubs::{DEPARTURE_OFFSET, Departure, Resumption};
use crate::execute::monitors;

/// Pops frames until one takes the pending exception, or the activation has none left.
pub(super) fn unwind(t: &mut Thread, activation: Activation, mut thrown: Thrown) -> Resumption {
    while !t.is_leaving_continuation() {
        let Some(frame) = activation.innermost() else { return depart(activation.top(), Departure::Unwind) };
        let may_be_caught = matches!(
            frame.site.kind(),
            SiteKind::Call { may_be_caught: true, .. } | SiteKind::Throw { may_be_caught: true }
        );
        // A debugger may wait for the end of a frame that it has sent to the interpreter.
        let is_probed = frame.code.is_invalid() && crate::debugging::debugger().is_some();
        if !may_be_caught && !is_probed {
            leave_monitors(t, activation, frame);
            activation.pop(frame);
        } else if let Some(pad) = landing_pad(t, frame) {
            let Slot(value) = Slot::of(t.pending_exception());
            _ = t.take_exception(thrown);
            // SAFETY: the word is the frame's return address, and the pad expects the frame as the call left it.
            unsafe { frame.top().write(pad as u64) };
            return Resumption { value, top: frame.top() };
        } else {
            activation.publish(t);
            report_failure(t, frame, None);
            match deoptimize(t, activation, frame, Arrival::Threw(thrown)) {
                Ok(resumption) => return resumption,
                Err(next) => thrown = next,
            }
        }
    }
    depart(activation.end(), Departure::Unwind)
}

fn landing_pad(context: &Context, frame: CompiledFrame<'_>) -> Option<usize> {
    let offset = frame.code.metadata.tables.landing_pad(frame.site)?;
    (!frame.code.is_invalid() && context.pending_exception().is_some())
        .then(|| frame.code.block.address() + offset as usize)
}

/// Pops the innermost frame without running its handlers.
pub(super) fn abandon(context: &Context, activation: Activation, frame: CompiledFrame<'_>) {
    leave_monitors(context, activation, frame);
    if activation.is_base(frame) {
        // The interpreter may have entered monitors, before it went on in the code for a loop.
        monitors::leave_all(context, activation.base());
    }
    activation.pop(frame);
}

/// Leaves the monitors that the innermost frame has entered.
fn leave_monitors(context: &Context, activation: Activation, frame: CompiledFrame<'_>) {
    for _ in frame.inlined().flat_map(|(_, record)| 0..record.locks()) {
        if let Some(object) = context.last_lock_of(activation.lock_owner()) {
            context.unlock(object, activation.lock_owner());
        }
    }
}

/// Ends the activation whose outermost frame returns to the address in `bottom`.
pub(super) fn depart(bottom: *mut u64, departure: Departure) -> Resumption {
    // SAFETY: the word is the return address of the stub that has made the activation, or stands for it.
    unsafe { *bottom += DEPARTURE_OFFSET };
    Resumption { value: departure as u64, top: bottom }
}
