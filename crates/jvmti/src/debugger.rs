//! The events of running code, and the changes that agents make to frames.

use std::sync::atomic::Ordering::SeqCst;

use ijen_classfile::{BasicType, Bci, Instruction, MemberRef};
use ijen_interpreter::debugging::{self, Action, Armed, Debugger, Probe, Stop};
use ijen_jni::tools::Argument;
use ijen_natives::stack_walk::Stack;
use ijen_runtime::{ClassRef, Context, FieldRef, Frame, Handle, MethodRef, Slot, Thread, Thrown, Trigger, Value};

use crate::environment::{environments, is_in_function};
use crate::events::{Event, keeping_exception, post, post_to};
use crate::ids::{self, FieldId, MethodId, mirror};
use crate::pointers::hold;
use crate::stacks::{self, FrameInfo};
use crate::state::{FrameId, Held, Order, Watch, state};
use crate::suspension::stop_if_suspended;
use crate::threads::JavaThread;

/// The interpreter's [`Debugger`].
pub(crate) struct Agents;

/// Arms the probes that agents now want in these classes, in all their versions.
pub(crate) fn rearm(t: &mut Thread, classes: impl IntoIterator<Item = ClassRef>) {
    let versions = Vec::from_iter(classes.into_iter().flat_map(|class| state().versions_of(t, class)));
    debugging::rearm(t, versions.iter().flat_map(|version| version.bodies()));
}

/// The reference in an instruction that accesses a field, and whether it writes.
fn field_access<'a>(method: &'a MethodRef, instruction: &Instruction<'_>) -> Option<(u16, MemberRef<'a>, bool)> {
    let (index, is_write) = match *instruction {
        Instruction::GetField(index) | Instruction::GetStatic(index) => (index, false),
        Instruction::PutField(index) | Instruction::PutStatic(index) => (index, true),
        _ => return None,
    };
    Some((index, method.class_file().pool.member(index)?, is_write))
}

impl Watch {
    /// Whether an access may be of its field. Only resolution can tell.
    fn may_match(&self, member: &MemberRef<'_>, is_write: bool) -> bool {
        self.is_write == is_write && self.field.name() == member.name && self.field.descriptor() == member.descriptor
    }
}

// SAFETY: the functions that give orders check the type of a result, and that a popped frame's caller has called it.
unsafe impl Debugger for Agents {
    fn armed(&self, method: MethodRef) -> Armed {
        let state = state();
        if state.writes.iter().any(|write| write.frame.method == method) {
            return Armed::All;
        }
        let breakpoints =
            state.breakpoints.iter().filter(|it| it.method == method.original() && ids::is_current(method));
        let mut offsets = Vec::from_iter(breakpoints.map(|breakpoint| breakpoint.bci));
        let awaits_return = state.frame_pops.iter().any(|pop| pop.frame.method == method);
        if let Some(code) = method.bytecode().filter(|_| awaits_return || !state.watches.is_empty()) {
            let is_wanted = |instruction: &Instruction<'_>| match field_access(&method, instruction) {
                Some((_, member, is_write)) => state.watches.iter().any(|watch| watch.may_match(&member, is_write)),
                None => awaits_return && matches!(instruction, Instruction::Return(_)),
            };
            offsets.extend(code.instructions().flatten().filter(|(_, it)| is_wanted(it)).map(|(bci, _)| bci.0));
        }
        Armed::At(offsets)
    }

    fn on_probe(&self, t: &mut Thread, stop: &Stop) -> Result<Action, Thrown> {
        let Some(thread) = visible_thread(t, stop.method) else { return Ok(Action::Continue) };
        let mut running = Running { thread, method: stop.method, bci: stop.bci, has_exited: false };
        running.apply_writes(t);
        running.post_events(t, stop)?;
        stop_if_suspended(t);
        running.apply_writes(t);
        let action = running.take_order(t, matches!(stop.probe, Probe::Returned { .. }));
        t.probes_all.set(needs_all_probes(thread));
        if matches!(action, Action::Continue) {
            t.check_async_exception()?;
        }
        Ok(action)
    }

    fn on_throw(&self, t: &mut Thread) -> Action {
        if !Event::EXCEPTION.is_wanted() {
            return Action::Continue;
        }
        let Some((mut running, exception)) = Running::innermost(t).zip(hold(t, t.pending_exception())) else {
            return Action::Continue;
        };
        keeping_exception(t, |t| {
            let handler = find_handler(t, exception);
            let [method, location] = running.place(t);
            let catcher = [handler.method.argument(), Argument::Bits(handler.location.cast_unsigned())];
            let arguments = [method, location, Argument::Object(Some(exception)), catcher[0], catcher[1]];
            // SAFETY: these are the event's arguments.
            unsafe { post(t, Event::EXCEPTION, &arguments) };
            running.take_order(t, false)
        })
    }

    fn on_catch(&self, t: &mut Thread, exception: Handle) {
        if Event::EXCEPTION_CATCH.is_wanted()
            && let Some(running) = Running::innermost(t)
        {
            let [method, location] = running.place(t);
            // SAFETY: these are the event's arguments.
            unsafe { post(t, Event::EXCEPTION_CATCH, &[method, location, Argument::Object(Some(exception))]) };
        }
    }

    fn on_unwind(&self, t: &mut Thread) {
        let is_awaited = {
            let state = state();
            !state.frame_pops.is_empty() || !state.writes.is_empty()
        };
        if is_awaited || Event::METHOD_EXIT.is_wanted() {
            t.scope(|t| Running::innermost(t).map(|mut running| running.exit(t, None)));
        }
    }
}

/// C code is about to read a field, or to write `value`. Only that of a native method is watched.
pub(crate) fn accessed_by_jni(t: &mut Thread, field: FieldRef, holder: Handle, value: Option<Value>) {
    let is_watched = state().watches.iter().any(|watch| watch.field == field);
    if is_watched && let Some(running) = Running::innermost(t).filter(|running| running.method.is_native()) {
        running.post_access(t, field, (!field.is_static()).then_some(holder), value);
    }
}

/// The current Java thread, unless the code that it runs is hidden from agents.
fn visible_thread(context: &Context, method: MethodRef) -> Option<JavaThread> {
    let is_switching = || {
        context.carries_virtual_thread() && method.class().name() == "jdk/internal/vm/Continuation"
            || stacks::is_hidden(method)
            || stacks::switching_frames(Stack::Running(context)) > 0
    };
    JavaThread::running_on(context, context)
        .filter(|thread| thread.has_events(context) && !is_in_function() && !is_switching())
}

fn needs_all_probes(thread: JavaThread) -> bool {
    let for_all = environments().iter().fold(0, |all, environment| all | environment.enabled.load(SeqCst));
    let state = state();
    let own = state.threads.get(&thread.id);
    let enabled = own.iter().flat_map(|it| &it.slots).fold(for_all, |all, slot| all | slot.enabled);
    enabled & Event::OF_ALL_CODE != 0 || state.is_suspended(thread) || own.is_some_and(|it| it.order.is_some())
}

/// Where an exception of the innermost frame will be caught; a null method if nowhere.
fn find_handler(t: &mut Thread, exception: Handle) -> FrameInfo {
    for Frame { method, bci, .. } in stacks::frames(Stack::Running(t)) {
        let Some(code) = method.bytecode() else { continue };
        for handler in code.handlers().filter(|it| (it.start.0..it.end.0).contains(&bci)) {
            let catches = handler.catch_type.is_none_or(|index| match t.resolve_class(method.version(), index.get()) {
                Ok(class) => t.is_instance(t.obj(exception), class),
                Err(thrown) => t.take_exception(thrown).is_err(),
            });
            if catches {
                return FrameInfo { method: MethodId::of_body(t, method), location: handler.handler.0.into() };
            }
        }
    }
    FrameInfo { method: MethodId::default(), location: 0 }
}

/// A `jvalue`.
fn value_argument(context: &Context, value: Value) -> Argument {
    if let Value::Reference(object) = value {
        Argument::Object(object)
    } else {
        Argument::Bits(value.to_slot(context).0)
    }
}

/// The innermost frame of the current thread.
struct Running {
    thread: JavaThread,
    method: MethodRef,
    bci: u16,
    /// Whether the events of its end have been posted.
    has_exited: bool,
}

impl Running {
    fn innermost(context: &Context) -> Option<Self> {
        let Frame { method, bci, .. } = context.walk(std::ops::ControlFlow::Break)?;
        Some(Self { thread: visible_thread(context, method)?, method, bci, has_exited: false })
    }

    /// Tells whether a frame is this one. It counts the frames only for one of the same method.
    fn is(&self, context: &Context, frame: FrameId) -> bool {
        frame.method == self.method
            && frame.thread == self.thread.id
            && frame.height == stacks::height(Stack::Running(context))
    }

    fn place(&self, context: &Context) -> [Argument; 2] {
        [MethodId::of_body(context, self.method).argument(), Argument::Bits(self.bci.into())]
    }

    /// The height of the frame for which the thread has an order.
    fn ordered_height(&self) -> Option<usize> {
        Some(state().threads.get(&self.thread.id)?.order.as_ref()?.0)
    }

    fn has_order(&self, context: &Context) -> bool {
        self.ordered_height().is_some_and(|height| height == stacks::height(Stack::Running(context)))
    }

    /// Posts the events of a probe, up to the first in which the frame is told to end.
    fn post_events(&mut self, t: &mut Thread, stop: &Stop) -> Result<(), Thrown> {
        if self.has_order(t) {
            return Ok(());
        }
        let method = self.method;
        let result = |t: &Thread, register| match method.result_type() {
            BasicType::Void => Value::Void,
            // SAFETY: the register holds what the method is about to return.
            kind => unsafe { stop.read(t, register, kind) },
        };
        match stop.probe {
            // SAFETY: this is the event's argument.
            Probe::Entry => unsafe { post(t, Event::METHOD_ENTRY, &self.place(t)[..1]) },
            Probe::Returned { .. } => {}
            Probe::Exit(register) => self.exit(t, Some(result(t, register))),
            Probe::Before(operands) => {
                self.post_step_and_breakpoint(t);
                let code = method.bytecode().expect("it has instructions");
                match Instruction::decode(code.bytecode, Bci(self.bci)).expect("it was translated").0 {
                    _ if self.has_order(t) => {}
                    Instruction::Return(_) => {
                        self.apply_writes(t);
                        self.exit(t, Some(result(t, operands[0])));
                    }
                    other => self.post_field_event(t, stop, &other)?,
                }
            }
        }
        Ok(())
    }

    fn post_step_and_breakpoint(&self, t: &mut Thread) {
        if Event::SINGLE_STEP.is_wanted() {
            // SAFETY: these are the event's arguments.
            unsafe { post(t, Event::SINGLE_STEP, &self.place(t)) };
        }
        let here = (self.method.original(), self.bci);
        let owners = Vec::from_iter(
            state().breakpoints.iter().filter(|it| (it.method, it.bci) == here).map(|it| it.environment),
        );
        if !owners.is_empty() && ids::is_current(self.method) && !self.has_order(t) {
            // SAFETY: these are the event's arguments.
            unsafe { post_to(t, Event::BREAKPOINT, |it| owners.contains(&it.index), &self.place(t)) };
        }
    }

    fn post_field_event(&self, t: &mut Thread, stop: &Stop, instruction: &Instruction<'_>) -> Result<(), Thrown> {
        let (Some((index, member, is_write)), Probe::Before(operands)) =
            (field_access(&self.method, instruction), stop.probe)
        else {
            return Ok(());
        };
        if !state().watches.iter().any(|watch| watch.may_match(&member, is_write)) {
            return Ok(());
        }
        let field = t.resolve_field_at(self.method.version(), index)?;
        let is_static = matches!(instruction, Instruction::GetStatic(_) | Instruction::PutStatic(_));
        if is_static != field.is_static() || state().watches.iter().all(|watch| watch.field != field) {
            return Ok(());
        }
        let object = if is_static {
            t.initialize(field.class(), if is_write { Trigger::PutStatic } else { Trigger::GetStatic })?;
            None
        } else {
            // SAFETY: the object is below any value that is stored.
            let object = unsafe { stop.read(t, operands[usize::from(is_write)], BasicType::Reference) };
            let Some(object) = object.handle() else { return Ok(()) };
            Some(object)
        };
        // SAFETY: the value is the last operand.
        let value = is_write.then(|| unsafe { stop.read(t, operands[0], field.kind()) });
        self.post_access(t, field, object, value);
        Ok(())
    }

    /// Tells those who watch a field that the frame is about to read it, or to write `value`.
    fn post_access(&self, t: &mut Thread, field: FieldRef, object: Option<Handle>, value: Option<Value>) {
        let watches = state().watches.clone();
        let is_watched_by =
            |environment: usize| watches.contains(&Watch { environment, field, is_write: value.is_some() });
        let mut arguments = self.place(t).to_vec();
        arguments.extend([Some(mirror(t, field.class())), object].map(Argument::Object));
        arguments.push(FieldId::of(field).argument());
        if let Some(value) = value {
            arguments.extend([Argument::Bits(field.kind().letter().into()), value_argument(t, value)]);
        }
        let event = if value.is_some() { Event::FIELD_MODIFICATION } else { Event::FIELD_ACCESS };
        // SAFETY: these are the event's arguments.
        unsafe { post_to(t, event, |it| is_watched_by(it.index), &arguments) };
    }

    /// Posts the events for the frame's end, with a result or else by an exception.
    fn exit(&mut self, t: &mut Thread, result: Option<Value>) {
        if std::mem::replace(&mut self.has_exited, true) {
            return;
        }
        let [method, _] = self.place(t);
        let has_thrown = Argument::Bits(result.is_none().into());
        let value = value_argument(t, result.unwrap_or(Value::Void));
        // SAFETY: these are the event's arguments.
        unsafe { post(t, Event::METHOD_EXIT, &[method, has_thrown, value]) };
        let owners = self.forget(t);
        if !owners.is_empty() {
            // SAFETY: these are the event's arguments.
            unsafe { post_to(t, Event::FRAME_POP, |it| owners.contains(&it.index), &[method, has_thrown]) };
        }
    }

    /// Drops what was asked of the frame, which is ending. Returns the environments that wait for that.
    fn forget(&self, t: &mut Thread) -> Vec<usize> {
        let mut state = state();
        let owners =
            Vec::from_iter(state.frame_pops.extract_if(.., |it| self.is(t, it.frame)).map(|it| it.environment));
        let writes = Vec::from_iter(state.writes.extract_if(.., |it| self.is(t, it.frame)));
        drop(state);
        if !writes.is_empty() || !owners.is_empty() {
            debugging::rearm(t, [self.method]);
        }
        for write in writes {
            write.value.release(t);
        }
        owners
    }

    fn apply_writes(&self, t: &mut Thread) {
        let writes = Vec::from_iter(state().writes.extract_if(.., |it| self.is(t, it.frame)));
        if writes.is_empty() {
            return;
        }
        for write in writes {
            let value = write.value.release(t);
            // SAFETY: the frame is at a probe, and the function that has asked for the write has checked the class.
            _ = stacks::with_frame(Stack::Running(t), 0, |frame| unsafe {
                debugging::set_variable(t, frame, write.index, value)
            });
        }
        debugging::rearm(t, [self.method]);
    }

    /// Carries out the thread's order, if that is for this frame. One for a frame that has ended is dropped.
    fn take_order(&mut self, t: &mut Thread, is_after_call: bool) -> Action {
        let Some(wanted) = self.ordered_height() else { return Action::Continue };
        let height = stacks::height(Stack::Running(t));
        let Some((_, order)) = state().thread(self.thread).order.take_if(|_| wanted >= height) else {
            return Action::Continue;
        };
        match order {
            Order::Return(value) if wanted == height => {
                let value = value.release(t);
                self.exit(t, Some(value));
                Action::Return(value)
            }
            Order::Pop if wanted == height => {
                // SAFETY: the walk is visiting the frame.
                let arguments =
                    stacks::with_frame(Stack::Running(t), 0, |frame| unsafe { stacks::read_arguments(t, frame) });
                let arguments = arguments.into_iter().flatten().map(|value| Held::new(t, value)).collect();
                self.forget(t);
                state().thread(self.thread).order = Some((height - 1, Order::RepeatCall(arguments)));
                t.probes_all.set(true);
                Action::Return(Value::primitive(self.method.result_type(), Slot(0)))
            }
            order @ Order::RepeatCall(_) if wanted == height && is_after_call => Action::RepeatCall(order.release(t)),
            order => {
                order.release(t);
                Action::Continue
            }
        }
    }
}
