//! The interface between the interpreter and a compiler.
//!
//! The interpreter reports samples to a [`Compiler`], which decides what is hot, owns the machine code, and puts it to
//! use with [`MethodCode::install`]. [`ijen_codecache`] describes what that code must do.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Acquire, Release};

use ijen_codecache::CompiledCode;
use ijen_regcode::frame::EntryPoint;
use ijen_regcode::profile::{Profile, StepProfile};
use ijen_regcode::{Form, Op, translate_as};
use ijen_runtime::{Collected, Context, Intrinsic, Method, MethodRef, Runtime, Thread, World};

use crate::code::{COMPILED_WORD, Code, ENTRY, ENTRY_HANDLER_WORD};
use crate::execute::calls::Call;
use crate::execute::compiled::stubs::{self, interpreted_entry};
use crate::execute::compiled::{Activation, EnterLoop, EnterMethod};
use crate::execute::{Handler, Ip, slow};
use crate::frames::Position;
use crate::variants::{Variant, pick};

/// The [position](StepProfile::position) of a method's first instruction, which tries its intrinsic if it has one.
pub const ENTRY_POSITION: u32 = ENTRY as u32;

/// The address that compiled code calls at its [sites](ijen_codecache::SiteKind).
pub fn runtime_entry() -> usize {
    stubs::runtime_entry as *const () as usize
}

/// What compiled code calls, as if it were a method's entry, to run a C function. It passes the function, twice the
/// number of floating-point arguments plus 1 if the result is such a number, six integer arguments, and then the others.
pub fn downcall_entry() -> usize {
    static CODE: unsafe extern "C" fn() = stubs::downcall_entry;
    (&raw const CODE).expose_provenance().wrapping_add_signed(-ijen_codecache::convention::CODE_ADDRESS as isize)
}

/// Visits the code of each compiled frame of the current or a stopped thread.
pub fn visit_active_code(context: &Context, mut visit: impl FnMut(&CompiledCode)) {
    for frame in Position::all(context).filter_map(Activation::at).flat_map(Activation::frames) {
        visit(frame.code);
    }
}

/// The kind of code that has made a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum CallerKind {
    Interpreted,
    Compiled,
}

/// Turns hot code into machine code. Each sample that it is told of stands for `events` calls or iterations.
///
/// # Safety
/// It keeps the promises of [`MethodCode::install`] for all code that it installs, and keeps no [`MethodCode`] past the
/// call that has given it. One that wraps another compiler passes on every call, and keeps that compiler alive.
pub unsafe trait Compiler: Send + Sync {
    /// The mean number of calls and loop iterations between two samples.
    fn sample_period(&self) -> u32;

    /// Reports a sampled call.
    fn on_call(&self, context: &Context, callee: MethodCode<'_>, caller: CallerKind, events: u32);

    /// Reports a sampled iteration of the loop whose backward jump is `step`.
    fn on_iteration(&self, context: &Context, code: MethodCode<'_>, step: u32, events: u32);

    /// Reports that code has deoptimized at a site with this trap, or for an exception that it had no handler for.
    fn on_failed_speculation(&self, context: &Context, code: &CompiledCode, trap: Option<u32>);

    /// Puts code out of use until its method is found hot again.
    fn withdraw(&self, code: &CompiledCode);

    /// Reports that the countdown of code has run out. Returns whether its frame should go on in it.
    fn on_tick(&self, t: &mut Thread, code: &CompiledCode) -> bool;

    /// Uninstalls and invalidates the code with this number, of which a registered assumption has broken.
    ///
    /// # Safety
    /// The world is stopped.
    unsafe fn invalidate(&self, runtime: &Runtime, number: u32);

    /// Called after a sample wherever the thread may block, for a compiler that makes threads wait for their code.
    fn wait(&self, t: &mut Thread);

    /// See [`ijen_runtime::Engine::collected`].
    ///
    /// # Safety
    /// As for that.
    unsafe fn collected(&self, context: &Context, world: &World, collected: Collected);
}

/// The interpreter's code for a method, as a compiler sees it.
#[derive(Clone, Copy)]
pub struct MethodCode<'a>(pub(crate) &'a Code);

impl<'a> MethodCode<'a> {
    /// The code of a method; `None` if it has never been called.
    ///
    /// # Safety
    /// If the method is a class's initializer, the compiler has been told of one of its loops. The code of any other
    /// initializer is freed as soon as it has run.
    pub unsafe fn of(method: &'a Method) -> Option<Self> {
        Code::existing(method).map(Self)
    }

    /// The method that the code was made from.
    pub fn method(self) -> MethodRef {
        self.0.method
    }

    /// The address that stands for the method in frames and dispatch tables.
    pub fn entry(self) -> u64 {
        self.0.entry().address() as u64
    }

    /// The Rust function that calls try before the method's own body.
    pub fn intrinsic(self) -> Option<Intrinsic> {
        self.0.intrinsic
    }

    /// Whether it has probes for a debugger, which can then read the variables of any frame.
    pub fn has_probes(self) -> bool {
        self.0.probes.is_some()
    }

    /// Whether a debugger waits at one of its probes, so that it must be interpreted.
    pub fn is_armed(self) -> bool {
        self.0.is_armed()
    }

    /// The number of its instructions.
    pub fn instruction_count(self) -> usize {
        self.0.sites.len()
    }

    /// The compiler's state for this method, which is made at first use and dropped with the method.
    ///
    /// # Panics
    /// If an earlier call has asked for another type.
    pub fn compiler_state<T: Any + Default + Send + Sync>(self) -> &'a T {
        let state = self.0.compiler_state.get_or_init(|| Box::new(T::default()));
        state.downcast_ref().expect("a method has one compiler")
    }

    /// The register form that the code was encoded from.
    pub fn form(self) -> Form {
        translate_as(&self.0.method, self.0.style()).expect("it has been translated before")
    }

    /// The profile so far, for the steps of [`MethodCode::form`].
    pub fn profile(self, form: &Form) -> Profile {
        let code = self.0;
        // A call does the work of a trivial callee, whose instructions would link without fail.
        let is_trivial = slow::is_trivial(code);
        let links = code.links.lock();
        let mut steps = vec![None; form.steps.len()];
        // In reverse, so that a step with two instructions is left with the first.
        for (index, site) in code.sites.iter().enumerate().rev() {
            let Some(step) = form.steps.get(site.step as usize) else { continue };
            let call = Call(code.at(site.offset));
            let samples = links.samples.get(&site.step).cloned().unwrap_or_default();
            let (inner_position, only_receiver) = match &step.op {
                Op::Call { arguments, .. } => {
                    (code.offset_of(call.next(arguments.len()).back()), call.cached_receiver())
                }
                _ => (site.offset, None),
            };
            steps[site.step as usize] = Some(StepProfile {
                position: site.offset,
                inner_position,
                is_linked: links.states[index].is_linked || is_trivial,
                has_thrown: links.states[index].has_thrown,
                events: samples.events,
                only_receiver,
                receivers: samples.receivers,
            });
        }
        steps
    }

    /// Whether the instruction at a [position](StepProfile::position) has been linked.
    pub fn is_linked(self, position: u32) -> bool {
        let code = self.0;
        (position as usize) < code.words.len()
            && (code.links.lock().states[code.sites.index_at(position)].is_linked || slow::is_trivial(code))
    }

    /// The address of the code that is installed for the method's start, if there is any.
    pub fn installed_address(self) -> Option<usize> {
        Some(self.0.entry().compiled_entry()).filter(|&address| address != interpreted_entry as *const () as usize)
    }

    /// Has the code at `address` run from now on, whenever the entry point is reached.
    ///
    /// # Safety
    /// - The code does what the method does from there, by the rules of [`ijen_codecache`].
    /// - A loop's step is one that [`Compiler::on_iteration`] has reported.
    /// - The code is uninstalled and invalidated when any of its assumptions breaks.
    /// - Its memory lasts until it has been uninstalled or replaced, the world has stopped since, and it has no frame.
    pub unsafe fn install(self, entry_point: EntryPoint, address: usize) {
        let code = self.0;
        let links = &mut *code.links.lock();
        match entry_point {
            EntryPoint::Method => {
                links.compiled.has_method_entry = true;
                code.words[COMPILED_WORD].store(address as u64, Release);
                let enter = pick!(PROBED = flag(code.probes.is_some()); EnterMethod<PROBED>);
                code.words[ENTRY_HANDLER_WORD].store(enter.handler as usize as u64, Release);
            }
            EntryPoint::Loop(step) => {
                let index = code.sites.iter().position(|site| site.step == step).expect("a sample fell there");
                // A backward jump starts no pair, so its handler is its own.
                let handler = code.at(code.sites.get(index).offset).handler();
                let jump = Variant { handler, pair_id: links.states[index].pair_id };
                let entry = LoopEntry { address, index, jump };
                links.compiled.loops.entry(step).or_insert(entry).address = address;
                code.install(links, index, pick!(PROBED = flag(code.probes.is_some()); EnterLoop<PROBED>));
            }
        }
    }

    /// Has the interpreter run its own instructions again from the entry point. Threads may still be in the old code.
    pub fn uninstall(self, entry_point: EntryPoint) {
        let code = self.0;
        let links = &mut *code.links.lock();
        match entry_point {
            EntryPoint::Method => {
                links.compiled.has_method_entry = false;
                code.words[COMPILED_WORD].store(interpreted_entry as *const () as u64, Release);
                code.words[ENTRY_HANDLER_WORD].store(code.words[ENTRY].load(Acquire), Release);
            }
            EntryPoint::Loop(step) => {
                if let Some(&LoopEntry { index, jump, .. }) = links.compiled.loops.get(&step) {
                    code.install(links, index, jump);
                }
            }
        }
    }
}

/// The ways into a method's compiled code.
#[derive(Default)]
pub(crate) struct CompiledEntries {
    pub has_method_entry: bool,
    /// By step. An entry stays after it is uninstalled, since a thread may have read [`EnterLoop`] just before.
    loops: BTreeMap<u32, LoopEntry>,
}

#[derive(Clone, Copy)]
struct LoopEntry {
    /// The newest code for the loop.
    address: usize,
    /// The index of the site at which [`EnterLoop`] is installed.
    index: usize,
    /// The backward jump that it replaces.
    jump: Variant,
}

impl Code {
    /// If the instruction at `ip` is a backward jump that has had code: the newest, and the jump's own handler.
    pub(crate) fn loop_entry(&self, ip: Ip) -> Option<(usize, Handler)> {
        let index = self.sites.index_at(self.offset_of(ip));
        let links = self.links.lock();
        let entry = links.compiled.loops.get(&self.sites.get(index).step).filter(|entry| entry.index == index)?;
        Some((entry.address, entry.jump.handler))
    }
}
