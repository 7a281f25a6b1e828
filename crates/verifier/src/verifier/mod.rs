//! The state of one verification, and the walk over a class's methods.

mod check;
mod classes;
mod constants;
mod execute;
mod infer;
mod layout;
mod members;
mod operands;

use ijen_classfile::{Bci, ClassFile, Code, MethodFlags, MethodInfo, Opcode};

use self::check::StackMap;
use self::classes::Classes;
use self::constants::Constants;
use self::infer::Flow;
use self::layout::Layout;
use crate::budget::Budget;
use crate::fault::{Checked, Violation};
use crate::frame::Frame;
use crate::order::method_order;
use crate::types::{Names, Type};
use crate::{Algorithm, Failure, Fault, FrameState, Hierarchy, Problem};

/// The first version that has stack maps, and the only one that may fall back on inference (JVMS §4.10).
const STACK_MAP_MAJOR: u16 = 50;

/// Verifies one class. Its buffers serve each method in turn.
pub(crate) struct Verifier<'a, H: Hierarchy> {
    pub file: &'a ClassFile,
    pub algorithm: Algorithm,
    pub names: Names<'a>,
    pub constants: Constants,
    pub classes: Classes<'a, H>,
    pub budget: Budget,
    /// The class being verified.
    pub this: Type,
    /// Its direct superclass; top if it has none.
    pub parent: Type,

    pub bytecode: &'a [u8],
    /// What the method returns; top for `void`.
    pub result: Type,
    pub is_constructor: bool,
    /// The instruction being looked at, if any.
    pub bci: Option<Bci>,
    /// The depth of the stack before that instruction, once `frame` describes it.
    pub entry_depth: Option<usize>,
    pub frame: Frame,
    pub layout: Layout,
    pub stack_map: StackMap,
    pub flow: Flow,
}

impl<'a, H: Hierarchy> Verifier<'a, H> {
    pub fn new(file: &'a ClassFile, hierarchy: &'a mut H) -> Self {
        let has_stack_maps = file.version.major >= STACK_MAP_MAJOR;
        Self {
            file,
            algorithm: if has_stack_maps { Algorithm::TypeChecking } else { Algorithm::TypeInference },
            names: Names::with_capacity(file.pool.len() / 8),
            constants: Constants::new(file.pool.len()),
            classes: Classes::new(hierarchy),
            budget: Budget::new(),
            this: Type::TOP,
            parent: Type::TOP,
            bytecode: &[],
            result: Type::TOP,
            is_constructor: false,
            bci: None,
            entry_depth: None,
            frame: Frame::default(),
            layout: Layout::default(),
            stack_map: StackMap::default(),
            flow: Flow::default(),
        }
    }

    /// Verifies the class, and stops after `limit` failures.
    pub fn run(&mut self, limit: usize) -> Vec<Failure<H::Error>> {
        let checked = self.methods(limit, |_| true);
        let faults = || checked.iter().filter_map(Failure::fault);
        // HotSpot tries again with inference, unless it could not decode a stack map or load a class.
        let is_final = |fault: &Fault| matches!(fault.problem, Problem::MalformedStackMap { .. });
        if self.file.version.major != STACK_MAP_MAJOR || faults().next().is_none() || faults().any(is_final) {
            return checked;
        }
        // HotSpot takes the methods in no fixed order, so it may come to any such stack map first.
        let is_malformed = |code: &Code<'_>| code.stack_map_table().is_some_and(|mut it| it.any(|it| it.is_err()));
        let mut suspects = self.methods(usize::MAX, is_malformed).into_iter();
        if let Some(failure) = suspects.find(|failure| failure.fault().is_some_and(is_final)) {
            return vec![failure];
        }
        self.algorithm = Algorithm::TypeInference;
        let mut inferred = self.methods(limit, |_| true);
        // Inference gives the verdict, but HotSpot keeps the type checker's message.
        let earlier: Vec<_> = faults().collect();
        for failure in &mut inferred {
            if let Failure::Fault(fault) = failure
                && let Ok(number) = earlier.binary_search_by_key(&fault.method, |earlier| earlier.method)
                && earlier[number].java_error() == fault.java_error()
            {
                fault.as_mut().clone_from(earlier[number]);
            }
        }
        inferred
    }

    #[inline]
    pub fn uses_inference(&self) -> bool {
        self.algorithm == Algorithm::TypeInference
    }

    fn methods(&mut self, limit: usize, is_wanted: fn(&Code<'_>) -> bool) -> Vec<Failure<H::Error>> {
        let file = self.file;
        let mut order = method_order(file);
        // HotSpot's inference goes backwards.
        if self.uses_inference() {
            order.reverse();
        }
        let failures = order.into_iter().filter_map(|number| {
            let method = &file.methods[number];
            self.classes.begin_method(number);
            let violation = self.method(method, &file.code(method).filter(is_wanted)?).err()?;
            let error = self.classes.error.take();
            let fault = || Failure::Fault(Box::new(self.fault(number, &violation)));
            Some((number, error.map_or_else(fault, Failure::Hierarchy)))
        });
        let mut failures: Vec<_> = failures.take(limit).collect();
        failures.sort_by_key(|&(number, _)| number);
        failures.into_iter().map(|(_, failure)| failure).collect()
    }

    fn method(&mut self, method: &MethodInfo, code: &Code<'a>) -> Checked {
        self.budget.start_method();
        self.bytecode = code.bytecode;
        self.bci = None;
        self.entry_depth = None;
        if self.this == Type::TOP {
            self.name_class()?;
        }
        self.enter(method, code)?;
        self.find_instructions()?;
        if self.uses_inference() { self.infer(code) } else { self.check(code) }
    }

    fn name_class(&mut self) -> Checked {
        let file = self.file;
        self.parent = file.super_class.map_or(Ok(Type::TOP), |index| self.class_at(index.get()))?;
        let name = file.name();
        self.this = if self.classes.is_hidden() { self.names.unlisted(name.0.into()) } else { self.names.class(name) }?;
        self.constants.set_class(file.this_class, self.this);
        Ok(())
    }

    /// Sets up the frame in which a method starts (JVMS §4.10.1.6).
    fn enter(&mut self, method: &MethodInfo, code: &Code<'a>) -> Checked {
        let pool = &self.file.pool;
        let signature = self.signature(pool.utf8(method.descriptor), true)?;
        self.result = signature.result;
        self.is_constructor = pool.utf8(method.name) == "<init>";
        let frame = &mut self.frame;
        frame.reset(code);
        if !method.flags.contains(MethodFlags::STATIC) {
            frame.this_uninitialized = self.is_constructor && self.this != Type::OBJECT;
            frame.locals.push(if frame.this_uninitialized { Type::UNINITIALIZED_THIS } else { self.this });
        }
        frame.locals.extend_from_slice(&self.constants.parameters[signature.parameters()]);
        if frame.locals.len() > frame.max_locals {
            return Err(Problem::ArgumentsExceedLocals.into());
        }
        self.budget.spend(frame.locals.len())
    }

    /// Whether a value of type `from` may be used as a `to`. It loads the classes that it must.
    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type) -> Checked<bool> {
        if from == to || to == Type::TOP {
            Ok(true)
        } else if self.uses_inference() {
            self.is_assignable_by_inference(from, to)
        } else {
            self.is_assignable_by_checking(from, to)
        }
    }

    /// Checks or merges the current locals into each handler that covers the current instruction.
    #[inline]
    pub fn reach_handlers(&mut self) -> Checked {
        if self.layout.handlers_are_stale { self.reach_stale_handlers() } else { Ok(()) }
    }

    fn reach_stale_handlers(&mut self) -> Checked {
        self.layout.handlers_are_stale = false;
        let mut next = 0;
        let mut work = 0;
        while let Some(number) = self.bci.and_then(|bci| self.layout.coverage.find(next, bci, &mut work)) {
            let handler = self.layout.handlers[number];
            if self.uses_inference() { self.flow_to_handler(handler) } else { self.check_handler(handler) }?;
            next = number + 1;
        }
        self.budget.spend(work)
    }

    #[cold]
    fn fault(&self, number: usize, violation: &Violation) -> Fault {
        let pool = &self.file.pool;
        let method = &self.file.methods[number];
        let bci = violation.bci.or(self.bci);
        let (expected, found) = violation.reason.types(&self.names).unzip();
        Fault {
            problem: violation.problem,
            algorithm: self.algorithm,
            class_name: self.file.name().to_string(),
            method: number,
            method_name: pool.utf8(method.name).to_string(),
            method_descriptor: pool.utf8(method.descriptor).to_string(),
            bci,
            opcode: bci.and_then(|bci| Opcode::of(*self.bytecode.get(bci.index())?)),
            expected,
            found,
            reason: violation.reason.sentence(&self.names),
            frame: self.frame_state(),
        }
    }

    /// The current frame in words, unless it is too large to read.
    fn frame_state(&self) -> Option<FrameState> {
        const MAX_BYTES: usize = 16 * 1024;
        let mut bytes = 0;
        let mut describe = |types: &[Type]| -> Option<Vec<String>> {
            let words = types.iter().map(|&slot| self.names.quote(slot));
            let mut names = Vec::new();
            for word in words {
                bytes += word.len();
                if bytes >= MAX_BYTES {
                    return None;
                }
                names.push(word);
            }
            Some(names)
        };
        Some(FrameState {
            bci: self.bci?,
            this_uninitialized: self.frame.this_uninitialized,
            stack: describe(self.frame.slots(0..self.entry_depth?))?,
            locals: describe(&self.frame.locals)?,
        })
    }
}
