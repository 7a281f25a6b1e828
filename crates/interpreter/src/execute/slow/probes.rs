//! Stopping a frame for a debugger, and going on as that says.

use ijen_regcode::{Probe, Register};
use ijen_runtime::{Slot, Thread, Value};

use super::SlowResult;
use crate::debugging::{Action, Stop, debugger};
use crate::execute::calls::{INTRINSIC_WORDS, TryIntrinsic};
use crate::execute::control::return_slot;
use crate::execute::operands::operation;
use crate::execute::{Resume, handler, monitors};
use crate::frames::Position;

operation!(
    /// Field 0 says whether the probe is armed, and the others hold the [`Probe`].
    CheckProbe,
    |m, K| if m.ip.field(0) != 0 || m.context().probes_all.get() { m.slow(stop) } else { K::run(m.advance(2)) }
);

operation!(
    /// Like [`TryIntrinsic`], but runs the method's own body while a debugger wants to see that.
    TryIntrinsicUnlessProbed,
    |m, K| if m.context().probes_all.get() || m.fp.code().is_armed() {
        K::run(m.advance(INTRINSIC_WORDS))
    } else {
        TryIntrinsic::run::<K>(m)
    }
);

operation!(ForcedReturn, |m, K| return_slot(m, Slot(m.integer)));

fn probe_at(at: Position) -> Probe {
    Probe::from_fields([1, 2, 3].map(|field| at.ip.field(field)))
}

fn stop(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let code = at.fp.code();
    let stop = Stop { method: code.method, bci: code.site(at.ip).bci, probe: probe_at(at), at };
    let action = debugger().expect("only a debugger has probes made").on_probe(t, &stop)?;
    Ok(perform(t, at, action))
}

/// Goes on from a probe, or from an instruction whose exception has been dropped.
pub(super) fn perform(t: &mut Thread, at: Position, action: Action) -> Resume {
    let code = at.fp.code();
    match action {
        Action::Continue => at.done(t),
        Action::Return(value) => {
            monitors::leave_all(t, at.fp);
            Resume { handler: handler::<ForcedReturn>, accumulator: value.to_slot(t) }
        }
        Action::RepeatCall(arguments) => {
            let Probe::Returned { first, count } = probe_at(at) else { unreachable!("no call has just returned") };
            let values = arguments.into_iter().chain(std::iter::repeat(Value::NULL));
            for (register, value) in (first.0..first.0 + count).zip(values) {
                at.fp.set(Register(register), value.to_slot(t));
            }
            let probes = code.probes.as_ref().expect("it is at a probe");
            at.go_to(t, code.at(probes.before(code.offset_of(at.ip))), Slot(0))
        }
    }
}
