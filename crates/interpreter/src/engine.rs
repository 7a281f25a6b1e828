//! The interpreter's implementation of [`Engine`].

use std::ops::ControlFlow;
use std::sync::Arc;

use ijen_runtime::{
    Anchor, Assumption, ClassRef, CodePart, Collected, Context, Dependent, Engine, Exception, Frame, HeldLock,
    Intrinsic, MethodRef, ParkedFrames, ParkedStack, RawRef, Runtime, SlotValue, Thread, Thrown, Value, World, Writer,
};

use crate::code::Code;
use crate::encode::encode;
use crate::execute;
use crate::execute::compiled::Activation;
use crate::execute::slow::continuations;
use crate::frames::Position;
use crate::tiering::{self, Compiler};
use ijen_regcode::{Register, translate};

/// The [`Engine`] that interprets. It keeps its state in the methods and threads of its runtime.
#[derive(Default)]
pub struct Interpreter {
    pub(crate) compiler: Option<Arc<dyn Compiler>>,
}

impl Interpreter {
    /// An interpreter that hands hot code to a compiler.
    pub fn with_compiler(compiler: Arc<dyn Compiler>) -> Self {
        Self { compiler: Some(compiler) }
    }
}

// SAFETY: see the crate's documentation.
unsafe impl Engine for Interpreter {
    unsafe fn invoke(&self, t: &mut Thread, method: MethodRef, args: &[Value]) -> Result<Value, Thrown> {
        debug_assert_eq!(args.len(), method.argument_types().count(), "the arguments of {method}");
        let entry = Code::of(t, &method)?.entry();
        let Some(start) = Position::open_from_rust(t, entry) else {
            return Err(t.raise(Exception::StackOverflowError));
        };
        for (register, value) in (0..=u8::MAX.into()).map(Register).zip(args) {
            start.fp.set(register, value.to_slot(t));
        }
        let anchor = t.stack().top();
        let result = execute::run(t, start);
        // SAFETY: it was the top before this call, whose frames are gone.
        unsafe { t.stack().set_top(anchor) };
        // SAFETY: the method has just returned it.
        result.map(|slot| unsafe { Value::from_slot(t, method.basic_types().1, slot) })
    }

    fn walk(&self, context: &Context, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) {
        _ = Position::all(context).try_for_each(|position| position.walk(&mut *visit));
    }

    unsafe fn frame_values(&self, context: &Context, frame: Frame) -> [Vec<Value>; 2] {
        crate::variables::frame_values(context, frame)
    }

    unsafe fn visit_references(&self, context: &Context, visit: &mut dyn FnMut(&mut RawRef)) {
        for position in Position::all(context) {
            if let Some(activation) = Activation::at(position) {
                // SAFETY: the caller's promise.
                activation.frames().for_each(|frame| unsafe { frame.visit_references(&mut *visit) });
                continue;
            }
            let Position { ip, fp } = position;
            for register in fp.code().references_at(ip) {
                let mut reference = fp.get(register).get();
                visit(&mut reference);
                fp.set(register, reference.to_slot());
            }
        }
    }

    fn visit_code_classes(&self, context: &Context, visit: &mut dyn FnMut(ClassRef)) {
        tiering::visit_active_code(context, |code| code.metadata.keepers.iter().copied().for_each(&mut *visit));
    }

    unsafe fn caller_of_rust(&self, anchor: Anchor) -> Anchor {
        continuations::caller_of_rust(anchor)
    }

    unsafe fn park(&self, t: &mut Thread) -> Result<ParkedStack, Thrown> {
        continuations::park(t)
    }

    unsafe fn discard(&self, context: &Context, stack: ParkedStack) {
        continuations::discard(context, stack);
    }

    unsafe fn resume(
        &self,
        t: &mut Thread,
        stack: ParkedStack,
        arrive: &mut dyn FnMut(&mut Thread) -> Result<(), Thrown>,
    ) -> Result<(), Thrown> {
        // SAFETY: the caller's promise.
        unsafe { continuations::resume(t, stack, arrive) }
    }

    unsafe fn parked_contents(&self, context: &Context, stack: ParkedStack) -> (Vec<HeldLock>, ParkedFrames) {
        let (locks, frames) = continuations::contents(context, stack);
        (locks.collect(), frames)
    }

    unsafe fn walk_parked(
        &self,
        context: &Context,
        frames: ParkedFrames,
        origin: usize,
        visit: &mut dyn FnMut(Frame) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        // SAFETY: the caller's promise.
        unsafe { continuations::walk(context, frames, origin, visit) }
    }

    fn save_code(&self, method: MethodRef, intrinsic: Option<Intrinsic>, out: &mut Writer) -> bool {
        let Ok(form) = translate(&method) else { return false };
        encode(&method, &form, intrinsic).save(out);
        true
    }

    unsafe fn prepare(&self, t: &mut Thread, method: MethodRef) {
        match Code::of(t, &method) {
            // Linking reads the bytecode, so this maps its page ahead of time.
            Ok(code) => _ = std::hint::black_box(code.bytecode().first().copied()),
            Err(thrown) => _ = t.take_exception(thrown),
        }
    }

    unsafe fn retire(&self, runtime: &Runtime, initializer: MethodRef) {
        // The compiler may be reading code in which a loop has been sampled.
        let is_sampled = |code: &Code| {
            let links = code.links.lock();
            !links.samples.is_empty()
                && code.sites.iter().any(|site| site.closes_loop && links.samples.contains_key(&site.step))
        };
        if let Some(code) = Code::existing(&initializer).filter(|code| !is_sampled(code) && code.probes.is_none()) {
            // SAFETY: an initializer runs once.
            unsafe { code.release_assumptions(runtime) };
            // SAFETY: its one frame is gone, and no instruction can call an initializer (JVMS §2.9.2). The compiler
            // has not seen it, and whatever walks the code of all methods has stopped the world.
            unsafe { initializer.retire() };
        }
    }

    unsafe fn invalidate(&self, runtime: &Runtime, dependent: Dependent, broken: Assumption) {
        let Some(code) = Code::existing(&dependent.method) else { return };
        match (dependent.part, broken) {
            (CodePart::Compiled(number), _) => {
                if let Some(compiler) = &self.compiler {
                    // SAFETY: the world is stopped.
                    unsafe { compiler.invalidate(runtime, number) };
                }
            }
            (CodePart::CallSite(offset), Assumption::StaysLoaded(class)) => code.forget_cached_receiver(offset, class),
            // SAFETY: the world is stopped.
            (CodePart::CallSite(offset), Assumption::NotRedefined(_)) => unsafe { code.unlink_call(runtime, offset) },
            (CodePart::Profile, Assumption::StaysLoaded(class)) => code.forget_sampled_receiver(class),
            // Only compiled code makes the other assumptions.
            (CodePart::CallSite(_) | CodePart::Profile, _) => {}
        }
    }

    unsafe fn restate_assumptions(&self, runtime: &Runtime, method: MethodRef) {
        if let Some(code) = Code::existing(&method) {
            code.restate_assumptions(runtime);
        }
    }

    unsafe fn follow_layouts(&self, method: MethodRef) {
        if let Some(code) = Code::existing(&method).filter(|_| !method.class().loader().is_boot()) {
            // SAFETY: the caller's promise.
            unsafe { code.follow_layouts() };
        }
    }

    unsafe fn collected(&self, context: &Context, world: &World, collected: Collected) {
        if let Some(compiler) = &self.compiler {
            // SAFETY: the caller's promise.
            unsafe { compiler.collected(context, world, collected) };
        }
    }
}
