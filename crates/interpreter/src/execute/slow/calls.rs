//! Linking calls, and making the calls that their handlers cannot make.

use std::sync::atomic::Ordering::Release;

use ijen_regcode::CallRef;
use ijen_runtime::{
    CallKind, CallTarget, ClassId, ClassRef, Event, Exception, HandleIntrinsic, MethodRef, PoolValue, Slot, Thread,
    Thrown, Trigger,
};

use super::{SlowResult, members, trivial};
use crate::code::Code;
use crate::execute::calls::{Call, EXTRA, Selector, TARGET, UNLINKED, pack_layout};
use crate::execute::sampling;
use crate::execute::{Ip, Machine, Resume};
use crate::frames::Position;
use crate::variants::{self, Guard, Lookup};
use ijen_regcode::Register;

fn resolve(t: &mut Thread, at: Position) -> Result<(CallTarget, CallKind), Thrown> {
    let code = at.fp.code();
    let bci = code.site(at.ip).bci;
    let callee = CallRef::decode(&code.bytecode()[bci.into()..]).expect("the instruction is a call");
    Ok((callee.link(t, code.method, bci)?, callee.kind()))
}

pub(super) fn link_appendix(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let appendix = match resolve(t, at)?.0 {
        CallTarget::Dynamic(call) => PoolValue::Reference(call.appendix),
        _ => PoolValue::Primitive(Slot(0)),
    };
    members::load(at, appendix)
}

pub(super) fn link(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let ClassId(guard) = Call(at.ip).guard();
    if guard & UNLINKED != 0 {
        return call(t, at, u64::from(guard as u16));
    }
    // Another thread is linking it, and holds the lock until the handler is in place.
    at.fp.code().patch(at.ip, |_| {});
    Ok(at.retry())
}

/// Makes a call of `count` arguments, and gives the instruction the best handler for the receivers that it has seen.
pub(crate) fn call(t: &mut Thread, at: Position, count: u64) -> SlowResult {
    // An error of compiled code belongs here, not in what linking or the callee may run.
    t.check_fault()?;
    let count = count as usize;
    let (target, kind) = resolve(t, at)?;
    let callee = match target {
        CallTarget::Direct(method) => link_direct(t, at, method, kind, count)?,
        CallTarget::Dynamic(call) => link_direct(t, at, call.method, kind, count)?,
        CallTarget::Selected { method, interface } => link_selected(t, at, method, interface, count)?,
        CallTarget::Handle(intrinsic) => link_handle(t, at, intrinsic, count)?,
    };
    let call = Call(at.ip);
    let entry = Code::of(t, &callee)?.entry();
    let fp = call.callee_frame(at.fp);
    t.check_java_stack(fp.address())?;
    call.copy_arguments(at.fp, fp, count);
    fp.open(entry, call.next(count), at.ip.word(1));
    Position { ip: entry, fp }.publish(t);
    Ok(Resume { handler: entry.entry_handler(), accumulator: Slot(0) })
}

/// A call has found that a sample is due. `callee` is the entry that it was about to call.
pub(crate) fn poll_at_call(t: &mut Thread, at: Position, callee: u64) -> Result<Resume, Thrown> {
    if let Some(callee) = Ip::new(callee as *const u64) {
        sampling::sample_call(t, at, callee);
    }
    poll(t)?;
    Ok(at.retry())
}

/// A call of `count` arguments has found that the thread must poll, or that the stack is full.
pub(crate) fn poll_or_overflow(t: &mut Thread, at: Position, count: u64) -> SlowResult {
    poll(t)?;
    let callee = Call(at.ip).callee_frame(at.fp).address();
    if callee.addr() < t.stack().limit() {
        return Ok(at.retry());
    }
    t.check_java_stack(callee)?;
    // The limit stays where it is, so each call in the reserved zone comes here.
    call(t, at, count)
}

fn poll(t: &mut Thread) -> Result<(), Thrown> {
    t.poll();
    t.check_fault()?;
    t.check_async_exception()
}

/// The class of the receiver of a call that has been resolved.
fn receiver_class(t: &mut Thread, at: Position) -> Result<ClassRef, Thrown> {
    if let Some(receiver) = at.object(t, Call(at.ip).argument(0)) {
        return Ok(t.class_of(receiver));
    }
    if !at.fp.code().is_watched {
        at.fp.code().patch(at.ip, |patch| patch.mark_resolved());
    }
    Err(t.raise(Exception::NullPointerException))
}

/// Links a call that has one possible callee.
fn link_direct(
    t: &mut Thread,
    at: Position,
    method: MethodRef,
    kind: CallKind,
    count: usize,
) -> Result<MethodRef, Thrown> {
    let class = method.class();
    if kind != CallKind::Static {
        receiver_class(t, at)?;
    }
    if method.is_static() {
        t.initialize(class, Trigger::InvokeStatic)?;
    }
    let code = Code::of(t, &method)?;
    if at.fp.code().is_watched {
        t.emit(Event::Dispatched { resolved: None, selected: method });
        return Ok(method);
    }
    let runtime = t.runtime();
    if kind == CallKind::Static && !class.is_initialized() {
        let entry = code.entry().address() as u64;
        let variant = variants::call(Lookup::Initializing, count);
        at.fp.code().patch(at.ip, |patch| {
            patch.callee(&runtime, method, entry, count).word(EXTRA, class.as_ptr() as u64).install(variant)
        });
        return Ok(method);
    }
    // This may overwrite the target that `Lookup::Initializing` reads, whose guard no longer passes for any thread.
    let (callee, target) = trivial::callee(code);
    let guard = if kind == CallKind::Static { Guard::Always } else { Guard::NotNull };
    at.fp.code().patch(at.ip, |patch| {
        patch.callee(&runtime, method, target, count).install(variants::direct_call(guard, callee, count))
    });
    Ok(method)
}

/// Selects the method for the call's receiver, and stores it in the receiver's vtable or itable.
fn select(t: &mut Thread, at: Position, method: MethodRef, kind: CallKind) -> Result<MethodRef, Thrown> {
    let receiver = receiver_class(t, at)?;
    let selected =
        if kind == CallKind::Virtual { t.select_virtual(receiver, method) } else { t.select(receiver, method) }?;
    // `invokeinterface` reads the same slot, and must throw for such a method.
    if !selected.can_answer_interface_call(method) {
        return Ok(selected);
    }
    let entry = Code::of(t, &selected)?.entry();
    let m = Machine::resuming(t, at, Slot(0));
    if let Some((index, object)) = receiver.table_index(method).zip(m.object(at.fp.get(Call(at.ip).argument(0)).get()))
    {
        m.table(object, index).store(entry.address().cast_mut(), Release);
    }
    Ok(selected)
}

/// Links a virtual or interface call. It caches its first receiver's class, and uses the tables from the second on.
fn link_selected(
    t: &mut Thread,
    at: Position,
    method: MethodRef,
    interface: Option<ClassRef>,
    count: usize,
) -> Result<MethodRef, Thrown> {
    let receiver = receiver_class(t, at)?;
    if let Some(interface) = interface {
        t.check_implements(receiver, interface)?;
    }
    let selected = select(t, at, method, if interface.is_some() { CallKind::Interface } else { CallKind::Virtual })?;
    let code = Code::of(t, &selected)?;
    if at.fp.code().is_watched {
        t.emit(Event::Dispatched { resolved: Some(method), selected });
        return Ok(selected);
    }
    let runtime = t.runtime();
    at.fp.code().patch(at.ip, |patch| {
        if patch.is_unlinked_call() {
            let (callee, target) = trivial::callee(code);
            patch.guard(receiver.id()).callee(&runtime, selected, target, count).install(variants::direct_call(
                Guard::SameClass,
                callee,
                count,
            ));
        } else if Call(at.ip).guard() != receiver.id() {
            let id = |class: Option<ClassRef>| class.map_or(ClassId(0), |class| class.id());
            let declaring = Some(method.class()).filter(|class| class.is_interface());
            let named = interface.filter(|&named| named != method.class());
            let slot = method.table_slot().expect("a method that is selected for has a slot");
            let lookup = match (named, declaring) {
                (Some(_), _) => Lookup::CheckedItable,
                (None, Some(_)) => Lookup::Itable,
                (None, None) => Lookup::Vtable,
            };
            patch
                .forget_guard()
                .word(EXTRA, Selector { named: id(named), declaring: id(declaring), slot }.pack())
                .install(variants::call(lookup, count));
        }
    });
    Ok(selected)
}

/// Links a call of one of the VM's own signature polymorphic methods, and returns the method that it reaches.
fn link_handle(t: &mut Thread, at: Position, first: HandleIntrinsic, count: usize) -> Result<MethodRef, Thrown> {
    let call = Call(at.ip);
    let layout = t.runtime().library().linker.handle_layout(t)?;
    let last = |count: usize| call.argument(count.saturating_sub(1));
    let lookup = match first {
        HandleIntrinsic::InvokeBasic => Lookup::HandleForm,
        HandleIntrinsic::LinkTo(CallKind::Static) => Lookup::StaticMember,
        HandleIntrinsic::LinkTo(CallKind::Special) => Lookup::SpecialMember,
        HandleIntrinsic::LinkTo(CallKind::Virtual | CallKind::Interface) => Lookup::SelectedMember,
    };
    let Register(member) = last(count);
    at.fp.code().patch(at.ip, |patch| {
        patch.member(member).word(TARGET, pack_layout(layout)).install(variants::call(lookup, count))
    });

    // The target of one intrinsic may be another, when the library interprets a form.
    let mut intrinsic = first;
    let mut count = count;
    loop {
        let member = match intrinsic {
            HandleIntrinsic::InvokeBasic => {
                let form = at.object(t, call.argument(0)).and_then(|handle| handle.get_ref(layout.form as usize));
                form.and_then(|form| form.get_ref(layout.entry as usize))
            }
            HandleIntrinsic::LinkTo(_) => at.object(t, last(count)),
        };
        let Some(id) = member.map(|member| member.get::<u64>(layout.target as usize)) else {
            return Err(t.raise(Exception::NullPointerException));
        };
        if id == 0 {
            return Err(t.throw(Exception::InternalError, "a method handle's member is not resolved"));
        }
        let method = Machine::resuming(t, at, Slot(0)).method(id);
        if let Some(next) = HandleIntrinsic::of(method) {
            if intrinsic != HandleIntrinsic::InvokeBasic {
                count -= 1;
            }
            intrinsic = next;
            continue;
        }
        return match intrinsic {
            HandleIntrinsic::LinkTo(kind @ (CallKind::Virtual | CallKind::Interface)) => select(t, at, method, kind),
            HandleIntrinsic::LinkTo(CallKind::Special) => receiver_class(t, at).map(|_| method),
            HandleIntrinsic::InvokeBasic | HandleIntrinsic::LinkTo(CallKind::Static) => Ok(method),
        };
    }
}

pub(super) fn native(t: &mut Thread, at: Position, _: u64) -> SlowResult {
    let code = at.fp.code();
    // Under a debugger the intrinsic may have been skipped, and the method's body may do only what that declines.
    let intrinsic = code.intrinsic.filter(|_| code.probes.is_some());
    // SAFETY: it is the method's own, and the frame is of a call of that method.
    match intrinsic.and_then(|intrinsic| unsafe { intrinsic(t, at.fp.args()) }.get()) {
        Some(result) => t.check_fault().map(|()| result),
        None => run_native(t, at),
    }
    .map(|result| at.end_native(t, result))
}

/// Runs the body of the native method whose frame has been published.
#[inline(always)]
pub(crate) fn run_native(t: &mut Thread, at: Position) -> Result<Slot, Thrown> {
    let method = at.fp.code().method;
    let body = t.native_body(method)?;
    // SAFETY: the body is the method's own, and the frame is of a call of that method.
    let result = unsafe { body(t, method, at.fp.args()) }?;
    t.check_fault()?;
    Ok(result)
}
