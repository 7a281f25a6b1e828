//! The interface between the interpreter and a compiler.
//!
//! The interpreter reports samples to a [`Compiler`], which decides what is hot, owns the machine code, and puts it to
//! use with [`MethodCode::install`]. [`ijen_regcode::frame`] describes what that code must do.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::{Acquire, Release};

use ijen_regcode::frame::{CompiledFn, EntryPoint};
use ijen_regcode::profile::{CallProfile, Profile, StepProfile};
use ijen_regcode::{Form, Op, translate_as};
use ijen_runtime::{Context, Intrinsic, Method, MethodRef, Runtime, Thread, World};

use crate::code::{COMPILED_WORD, Code, ENTRY, ENTRY_HANDLER_WORD};
use crate::execute::calls::Call;
use crate::execute::compiled::{EnterLoop, EnterMethod, call_interpreted, call_native};
use crate::execute::{Ip, slow};
use crate::variants::{Variant, pick};

/// Runs the body of the native method of a frame, whose instruction has been published.
pub const CALL_NATIVE: CompiledFn = call_native;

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
///
/// ```compile_fail,E0200
/// # use ijen_interpreter::tiering::{CallerKind, Compiler, MethodCode};
/// # use ijen_regcode::frame::EntryPoint;
/// # use ijen_runtime::{Context, Runtime, Thread, World};
/// struct Wrapper;
///
/// impl Compiler for Wrapper {
/// #   fn sample_period(&self) -> u32 { 1 }
/// #   fn on_call(&self, _: &Context, _: MethodCode<'_>, _: CallerKind, _: u32) {}
/// #   fn on_iteration(&self, _: &Context, _: MethodCode<'_>, _: u32, _: u32) {}
/// #   fn on_failed_speculation(&self, _: &Context, _: MethodCode<'_>, _: EntryPoint) {}
///     fn invalidate(&self, _: &Runtime, _: MethodCode<'_>, _: EntryPoint) {}
/// #   fn wait(&self, _: &mut Thread) {}
/// #   fn free_unused_code(&self, _: &World) {}
/// }
/// ```
pub unsafe trait Compiler: Send + Sync {
    /// The mean number of calls and loop iterations between two samples.
    fn sample_period(&self) -> u32;

    /// Reports a sampled call.
    fn on_call(&self, context: &Context, callee: MethodCode<'_>, caller: CallerKind, events: u32);

    /// Reports a sampled iteration of the loop whose backward jump is `step`.
    fn on_iteration(&self, context: &Context, code: MethodCode<'_>, step: u32, events: u32);

    /// Reports that installed code has deoptimized because a speculation failed.
    fn on_failed_speculation(&self, context: &Context, code: MethodCode<'_>, entry_point: EntryPoint);

    /// Uninstalls code of which a registered assumption has broken. The world is stopped.
    fn invalidate(&self, runtime: &Runtime, code: MethodCode<'_>, entry_point: EntryPoint);

    /// Called after a sample wherever the thread may block, for a compiler that makes threads wait for their code.
    fn wait(&self, t: &mut Thread);

    /// Frees replaced code that no thread is in any more. Called at each collection.
    fn free_unused_code(&self, world: &World);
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

    /// The register form that the code was encoded from, and its profile so far.
    pub fn form_and_profile(self) -> (Form, Profile) {
        let code = self.0;
        let form = translate_as(&code.method, code.is_watched).expect("it has been translated before");
        // A call does the work of a trivial callee, whose instructions would link without fail.
        let is_trivial = slow::is_trivial(code);
        let links = code.links.lock();
        let mut steps = vec![None; form.steps.len()];
        // In reverse, so that a step with two instructions is left with the first.
        for (index, site) in code.sites.iter().enumerate().rev() {
            let Some(step) = form.steps.get(site.step as usize) else { continue };
            let ip = code.at(site.offset);
            let samples = links.samples.get(&site.step).cloned().unwrap_or_default();
            let call = match &step.op {
                Op::Call { arguments, .. } => Some(CallProfile {
                    distance: ip.field(0),
                    return_to: Call(ip).next(arguments.len()).address() as u64,
                    link: ip.word(1) as u32,
                    only_receiver: Call(ip).cached_receiver(),
                    receivers: samples.receivers,
                }),
                _ => None,
            };
            let is_linked = links.states[index].is_linked || is_trivial;
            steps[site.step as usize] =
                Some(StepProfile { address: ip.address() as u64, is_linked, events: samples.events, call });
        }
        (form, Profile { entry: self.entry(), steps })
    }

    /// Whether each step that is true in `steps` has been linked.
    pub fn has_linked(self, steps: &[bool]) -> bool {
        let is_wanted = |index: usize| {
            let site = self.0.sites.get(index);
            !site.closes_loop && steps.get(site.step as usize) == Some(&true)
        };
        let links = self.0.links.lock();
        links.states.iter().enumerate().all(|(index, state)| state.is_linked || !is_wanted(index))
            || slow::is_trivial(self.0)
    }

    /// Has the interpreter run `function` from now on, whenever it reaches the entry point.
    ///
    /// # Safety
    /// - `function` does what the method does from there, by the rules of [`ijen_regcode::frame`].
    /// - A loop's step is one that [`Compiler::on_iteration`] has reported.
    /// - The function is uninstalled before any of its assumptions breaks.
    /// - Its memory lasts until the method is freed, or else until other code has been installed for the entry point
    ///   and all frames that the method had by then are gone.
    ///
    /// ```compile_fail,E0133
    /// use ijen_regcode::frame::EntryPoint;
    /// use ijen_interpreter::tiering::{CALL_NATIVE, MethodCode};
    ///
    /// fn replace(code: MethodCode<'_>) {
    ///     code.install(EntryPoint::Method, CALL_NATIVE);
    /// }
    /// ```
    pub unsafe fn install(self, entry_point: EntryPoint, function: CompiledFn) {
        let code = self.0;
        let links = &mut *code.links.lock();
        match entry_point {
            EntryPoint::Method => {
                links.compiled.has_method_entry = true;
                code.words[COMPILED_WORD].store(function as usize as u64, Release);
                code.words[ENTRY_HANDLER_WORD].store(pick!(EnterMethod).handler as usize as u64, Release);
            }
            EntryPoint::Loop(step) => {
                let index = code.sites.iter().position(|site| site.step == step).expect("a sample fell there");
                // A backward jump starts no pair, so its handler is its own.
                let handler = code.at(code.sites.get(index).offset).handler();
                let jump = Variant { handler, pair_id: links.states[index].pair_id };
                let entry = LoopEntry { function, index, jump };
                links.compiled.loops.entry(step).or_insert(entry).function = function;
                code.install(links, index, pick!(EnterLoop));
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
                code.words[COMPILED_WORD].store(call_interpreted as *const () as u64, Release);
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
    function: CompiledFn,
    /// The index of the site at which [`EnterLoop`] is installed.
    index: usize,
    /// The backward jump that it replaces.
    jump: Variant,
}

impl Code {
    /// The newest code for the loop whose backward jump is at `ip`. Some must have been installed.
    pub(crate) fn loop_function(&self, ip: Ip) -> CompiledFn {
        self.links.lock().compiled.loops[&self.site(ip).step].function
    }
}
