//! Finding an exception's handler (JVMS §2.10).

use ijen_runtime::{Exception, Slot, Thread, Thrown};

use crate::debugging::{Action, debugger};
use crate::execute::{Resume, exit_instruction, monitors};
use crate::frames::{Caller, Position};

/// Like [`unwind`], for an exception that the instruction at `at` has just thrown.
pub(crate) fn raise(t: &mut Thread, at: Position, thrown: Thrown) -> Resume {
    let Some(debugger) = debugger().filter(|_| !t.is_leaving_continuation()) else { return unwind(t, at, thrown) };
    at.publish(t);
    match debugger.on_throw(t) {
        Action::Continue => unwind(t, at, thrown),
        action => {
            _ = t.take_exception(thrown);
            super::probes::perform(t, at, action)
        }
    }
}

/// Pops frames from `at` until one has a handler for the pending exception, or Rust called it.
pub(crate) fn unwind(t: &mut Thread, mut at: Position, mut thrown: Thrown) -> Resume {
    if t.is_leaving_continuation() {
        return at.go_to(t, exit_instruction(), Slot(0));
    }
    let mut is_origin = true;
    loop {
        at.publish(t);
        let code = at.fp.code();
        if std::mem::take(&mut is_origin) || code.sites.has_handlers() {
            code.links.lock().states[code.sites.index_at(code.offset_of(at.ip))].has_thrown = true;
        }
        if code.sites.has_handlers() {
            thrown = match catch(t, at, thrown) {
                Ok(resume) => return resume,
                Err(thrown) => thrown,
            };
        }
        if let Some(debugger) = debugger() {
            debugger.on_unwind(t);
        }
        // JVMS §6.5 athrow: unbalanced monitors replace the exception.
        if code.uses_monitors && !monitors::leave_all(t, at.fp) {
            _ = t.take_exception(thrown);
            thrown = t.raise(Exception::IllegalMonitorStateException);
        }
        match at.fp.caller() {
            Caller::Java(caller) => at = caller,
            Caller::Rust(_) | Caller::Compiled(_) => return at.go_to(t, exit_instruction(), Slot(0)),
        }
    }
}

/// Like [`unwind`], for a frame that has nothing more to do with the exception.
pub(crate) fn unwind_caller(t: &mut Thread, at: Position, thrown: Thrown) -> Resume {
    match at.fp.caller() {
        Caller::Java(caller) => unwind(t, caller, thrown),
        Caller::Rust(_) | Caller::Compiled(_) => at.go_to(t, exit_instruction(), Slot(0)),
    }
}

/// Enters the frame's handler for the pending exception, or leaves an exception pending if it has none.
fn catch(t: &mut Thread, at: Position, thrown: Thrown) -> Result<Resume, Thrown> {
    let code = at.fp.code();
    let mut exception = t.catch(thrown)?;
    let site = code.site(at.ip);
    for (handler, class) in code.sites.handlers_of(site.bci) {
        match class.map(|index| t.resolve_class(code.method.version(), index)) {
            Some(Ok(class)) if !t.is_instance(t.obj(exception), class) => continue,
            Some(Err(failure)) => {
                exception = t.catch(failure)?;
                continue;
            }
            _ => {}
        }
        let Some(ip) = code.sites.handler_entry(handler, site.subroutine).map(|offset| code.at(offset)) else {
            continue;
        };
        // A handler that throws to itself is a loop with no jump.
        if t.must_poll(at.fp.address()) {
            t.poll();
        }
        at.fp.set(code.first_temporary, Slot::of(Some(t.obj(exception))));
        let resume = at.go_to(t, ip, Slot(0));
        if let Some(debugger) = debugger() {
            debugger.on_catch(t, exception);
        }
        return Ok(resume);
    }
    Err(t.throw_object(t.obj(exception)))
}
