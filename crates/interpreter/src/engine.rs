//! The interpreter as the runtime sees it.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ijen_runtime::{ClassId, Context, Engine, Exception, Frame, MethodRef, RawRef, SlotValue, Thread, Thrown, Value};

use crate::code::Code;
use crate::execute;
use crate::frames::Position;
use crate::tiering::Compiler;
use crate::translate::Register;

/// The [`Engine`] that interprets. It keeps its state in the methods and threads of its runtime.
#[derive(Clone, Default)]
pub struct Interpreter {
    pub(crate) compiler: Option<Arc<dyn Compiler>>,
}

impl Interpreter {
    /// An interpreter that hands hot code to a compiler.
    pub fn with_compiler(compiler: Arc<dyn Compiler>) -> Self {
        Self { compiler: Some(compiler) }
    }
}

impl Engine for Interpreter {
    fn invoke(&self, t: &mut Thread, method: MethodRef, args: &[Value]) -> Result<Value, Thrown> {
        debug_assert_eq!(args.len(), method.argument_types().count(), "the arguments of {method}");
        let entry = Code::of(t, &method)?.entry();
        let Some(start) = Position::open_from_rust(t, entry) else {
            return Err(t.raise(Exception::StackOverflowError));
        };
        for (register, value) in (0..=u8::MAX.into()).map(Register).zip(args) {
            start.fp.set(register, value.to_slot(t));
        }
        let anchor = t.stack().top.get();
        let result = execute::run(t, start);
        t.stack().top.set(anchor);
        // SAFETY: the method has just returned it.
        result.map(|slot| unsafe { Value::from_slot(t, method.basic_types().1, slot) })
    }

    fn walk(&self, context: &Context, visit: &mut dyn FnMut(Frame) -> ControlFlow<()>) {
        _ = Position::all(context).try_for_each(|Position { ip, fp }| {
            let code = fp.code();
            visit(Frame { method: code.method, bci: code.site(ip).bci, args: fp.args(), lock_owner: fp.lock_owner() })
        });
    }

    fn visit_references(&self, context: &Context, visit: &mut dyn FnMut(&mut RawRef)) {
        for Position { ip, fp } in Position::all(context) {
            for &register in fp.code().references_at(ip) {
                let mut reference = fp.get(register).get();
                visit(&mut reference);
                fp.set(register, reference.to_slot());
            }
        }
    }

    fn forget_classes(&self, method: MethodRef, is_gone: &dyn Fn(ClassId) -> bool) {
        if let Some(code) = Code::existing(&method) {
            code.forget_classes(is_gone);
        }
    }

    fn forget_callees(&self, method: MethodRef) {
        method.entry.store(std::ptr::null_mut(), Relaxed);
        if let Some(code) = Code::existing(&method) {
            code.forget_callees();
        }
    }
}
