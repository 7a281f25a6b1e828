//! The interface between the interpreter and a debugger.
//!
//! Under a debugger every method is translated with [probes](Probe), so all its frames have one form and none need be
//! converted. A probe costs the interpreter two tests, and compiled code only the keeping of its variables. It asks the
//! debugger if it is *armed*, or if its thread [probes all](Context::probes_all). A method with an armed probe is neither
//! compiled nor inlined, and such a thread enters no compiled code.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use ijen_classfile::BasicType;
pub use ijen_regcode::Probe;
use ijen_regcode::Style;
use ijen_runtime::{Assumption, Context, Frame, Handle, Method, MethodRef, Thread, Thrown, Value};

use crate::code::Code;
use crate::frames::Position;
pub use crate::variables::has_variable;

static DEBUGGER: OnceLock<&'static dyn Debugger> = OnceLock::new();
static REPORTS_EXCEPTIONS: AtomicBool = AtomicBool::new(false);

/// Decides where frames stop, and what becomes of them. Its methods that take a thread may run Java code, and concern
/// the thread's innermost frame.
///
/// # Safety
/// Each [`Action`] that it returns keeps the conditions of its variant.
pub unsafe trait Debugger: Sync {
    /// The probes of a method that are to be armed. It must not wait for a thread that runs Java code.
    fn armed(&self, method: MethodRef) -> Armed;

    /// The frame has reached a probe that is armed, or its thread probes all.
    fn on_probe(&self, t: &mut Thread, stop: &Stop) -> Result<Action, Thrown>;

    /// The frame has thrown the pending exception. Any action but [`Action::Continue`] drops that.
    fn on_throw(&self, t: &mut Thread) -> Action;

    /// The frame is at the start of its handler for `exception`.
    fn on_catch(&self, t: &mut Thread, exception: Handle);

    /// The pending exception is about to end the frame.
    fn on_unwind(&self, t: &mut Thread);
}

/// Some of a method's probes.
pub enum Armed {
    /// The [`Probe::Before`] of the instructions at these offsets.
    At(Vec<u16>),
    /// Every probe.
    All,
}

/// How a frame goes on.
pub enum Action {
    /// As it would have.
    Continue,
    /// It leaves its monitors and returns this value, which has the method's result type.
    Return(Value),
    /// Only at a [`Probe::Returned`]: it goes back to before the call, with these arguments of the right types.
    RepeatCall(Vec<Value>),
}

/// A frame that is at a probe.
pub struct Stop {
    /// The frame's method, in the version that it runs.
    pub method: MethodRef,
    /// The offset of the instruction that the probe belongs to.
    pub bci: u16,
    /// The probe.
    pub probe: Probe,
    pub(crate) at: Position,
}

impl Stop {
    /// The value of one of the probe's registers.
    ///
    /// # Safety
    /// It holds an operand of this type.
    pub unsafe fn read(&self, context: &Context, register: ijen_regcode::Register, kind: BasicType) -> Value {
        // SAFETY: the caller's promise. The collector follows the operand stack of a frame that is at a probe.
        unsafe { Value::from_slot(context, kind, self.at.fp.get(register)) }
    }
}

/// The probes of one method's code.
pub(crate) struct Probes {
    /// In ascending order.
    offsets: Box<[u32]>,
    is_any_armed: AtomicBool,
}

impl Probes {
    pub fn at(offsets: Vec<u32>) -> Option<Box<Self>> {
        (!offsets.is_empty()).then(|| Box::new(Self { offsets: offsets.into(), is_any_armed: false.into() }))
    }

    /// The offset of the last probe before an offset.
    pub fn before(&self, offset: u32) -> u32 {
        self.offsets[self.offsets.partition_point(|&it| it < offset) - 1]
    }
}

impl Code {
    #[inline(always)]
    pub(crate) fn is_armed(&self) -> bool {
        self.probes.as_ref().is_some_and(|probes| probes.is_any_armed.load(Relaxed))
    }

    /// Arms the probes that the debugger asks for, and no others. Returns whether none was armed before and one is now.
    fn arm(&self) -> bool {
        let Some((probes, debugger)) = self.probes.as_ref().zip(debugger()) else { return false };
        let _one_at_a_time = self.links.lock();
        let armed = debugger.armed(self.method);
        let is_any_armed = !matches!(&armed, Armed::At(offsets) if offsets.is_empty());
        let was_any_armed = probes.is_any_armed.swap(is_any_armed, SeqCst);
        for &offset in probes.offsets.iter().filter(|_| is_any_armed || was_any_armed) {
            let ip = self.at(offset);
            let is_armed = match (&armed, Probe::from_fields([ip.field(1), 0, 0])) {
                (Armed::All, _) => true,
                (Armed::At(offsets), Probe::Before(_)) => offsets.contains(&self.site(ip).bci),
                (Armed::At(_), _) => false,
            };
            let fields = &self.words[offset as usize + 1];
            fields.store(fields.load(Relaxed) & !u64::from(u16::MAX) | u64::from(is_armed), Relaxed);
        }
        is_any_armed && !was_any_armed
    }
}

/// Gives the process its debugger. Only the methods that are first called from now on get probes.
pub fn install(debugger: &'static dyn Debugger) {
    DEBUGGER.get_or_init(|| debugger);
}

/// The debugger of the process, if it has one.
#[inline]
pub fn debugger() -> Option<&'static dyn Debugger> {
    DEBUGGER.get().copied()
}

pub(crate) fn style() -> Style {
    if debugger().is_some() { Style::Probed } else { Style::Plain }
}

pub(crate) fn arm_new_code(method: &Method) {
    if debugger().is_some() {
        // Either this sees a new wish of the debugger's, or `rearm` sees the code.
        std::sync::atomic::fence(SeqCst);
        Code::existing(method).map(Code::arm);
    }
}

/// Asks the debugger again which probes of these methods are armed, and drops the compiled code that would miss one.
pub fn rearm(t: &mut Thread, methods: impl IntoIterator<Item = MethodRef>) {
    std::sync::atomic::fence(SeqCst);
    let newly_armed = methods.into_iter().filter(|method| Code::existing(method).is_some_and(Code::arm));
    invalidate(t, newly_armed.map(|method| Assumption::NotProbed(method.id())).collect());
}

/// Drops the compiled code that makes any of these assumptions. Its frames go on in the interpreter.
pub fn invalidate(t: &mut Thread, broken: Vec<Assumption>) {
    if !broken.is_empty() {
        t.stop_the_world("Deoptimize", |context, _| {
            // SAFETY: the world is stopped, and no collection is under way.
            unsafe { context.runtime().break_assumptions(&broken.into_iter().collect()) }
        });
    }
}

/// Whether compiled code must leave each throw and catch to the interpreter, where the debugger sees it.
pub fn reports_exceptions() -> bool {
    REPORTS_EXCEPTIONS.load(SeqCst)
}

/// Sets [`reports_exceptions`].
pub fn report_exceptions(t: &mut Thread, is_wanted: bool) {
    if !REPORTS_EXCEPTIONS.swap(is_wanted, SeqCst) && is_wanted {
        invalidate(t, vec![Assumption::ExceptionsUnreported]);
    }
}

/// Whether [`set_variable`] can reach a frame of `thread`: it is interpreted, and not parked with a continuation.
pub fn is_writable(thread: &Context, frame: Frame) -> bool {
    frame.args.is_some() && (thread.stack().base()..=thread.stack().top().frame).contains(&frame.anchor.frame)
}

/// Writes a local variable; `None` if the frame has no such variable, or if only one of the two values is a reference.
///
/// # Safety
/// A walk is visiting the frame, which [`is_writable`]. An object has a class that the method's code expects there.
pub unsafe fn set_variable(context: &Context, frame: Frame, index: usize, value: Value) -> Option<()> {
    // SAFETY: the caller's promise.
    unsafe { crate::variables::set_variable(context, Position::from_anchor(frame.anchor)?, index, value) }
}
