//! Resolving what the instructions of a method refer to, as running each of them would (JVMS §5.4.3, §6.5).

use ijen_classfile::{ClassFile, Constant, FieldType, Instruction, JavaStr, MethodDescriptor, RefKind};
use ijen_runtime::{
    CallKind, CallTarget, ClassRef, ClassState, Exception, FieldAccess, MethodRef, Thread, Thrown, Uncaught,
};

use crate::disassemble::pool_index;
use crate::world::attempt;

/// Constants nest through bootstrap arguments, and may do so in a cycle.
const MOST_NESTED_CONSTANTS: usize = 1024;

/// A reference that does not resolve, or a class that does not load or link.
#[derive(Clone)]
pub struct Break {
    pub error: Uncaught,
    pub asker: Asker,
    /// The class that was asked for, or whose member was.
    pub class: Vec<u8>,
    /// The name and descriptor of that member.
    pub member: Option<(Vec<u8>, Vec<u8>)>,
}

#[derive(Clone, Copy)]
pub enum Asker {
    Instruction(MethodRef, u16),
    /// Linking this class.
    Linker(ClassRef),
    /// Selecting a method for an instance of this class.
    Receiver(ClassRef),
    /// Whoever loads the class.
    Anyone,
}

impl Break {
    pub fn of_class(error: Uncaught, asker: Asker, class: JavaStr<'_>) -> Self {
        Self { error, asker, class: class.to_vec(), member: None }
    }
}

/// What an instruction leads to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effect {
    Initialize(ClassRef),
    /// There is now an instance of this class; for an interface, a lambda.
    Instance(ClassRef),
    Run(MethodRef),
    /// A virtual call of a method on an instance of a class.
    Dispatch(ClassRef, MethodRef),
}

pub struct Use {
    pub bci: u16,
    /// Whether it happens only if a method handle is called.
    pub is_deferred: bool,
    pub outcome: Result<Effect, Box<Break>>,
}

/// The effects and the breaks of a method of a linked class, in the order of its code.
pub fn uses(t: &mut Thread, method: MethodRef) -> Vec<Use> {
    let class = method.class();
    let (Some(code), Some(file)) = (method.bytecode(), class.file()) else { return Vec::new() };
    let mut scanner = Scanner { method, file, bci: 0, is_deferred: false, uses: Vec::new() };
    for (bci, instruction) in code.instructions().map_while(Result::ok) {
        if let Some(index) = pool_index(&instruction) {
            (scanner.bci, scanner.is_deferred) = (bci.0, false);
            scanner.guarded(t, index, |scanner, t| scanner.instruction(t, &instruction, index));
        }
    }
    scanner.uses
}

/// Links a class. The break names the supertype that is at fault, if one is.
pub fn link(t: &mut Thread, class: ClassRef) -> Result<(), Break> {
    let Err(error) = attempt(t, |t| t.link(class)) else { return Ok(()) };
    // Supertypes link first and in this order, so the first that is not linked has failed.
    let unlinked = |it: &ClassRef| {
        it.superclass().iter().chain(it.interfaces()).copied().find(|it| it.state() == ClassState::Loaded)
    };
    let culprit = std::iter::successors(Some(class), unlinked).last().unwrap_or(class);
    Err(Break::of_class(error, Asker::Linker(culprit), culprit.name()))
}

/// Selects the method that a call of `resolved` runs on an instance of `receiver`.
pub fn select(t: &mut Thread, receiver: ClassRef, resolved: MethodRef) -> Result<MethodRef, Break> {
    attempt(t, |t| t.select(receiver, resolved)).map_err(|error| Break {
        member: Some((resolved.name().to_vec(), resolved.descriptor().to_vec())),
        ..Break::of_class(error, Asker::Receiver(receiver), resolved.class().name())
    })
}

/// Resolves the classes in a field or method descriptor.
pub fn resolve_types(t: &mut Thread, from: ClassRef, descriptor: JavaStr<'_>) -> Result<Vec<ClassRef>, Thrown> {
    let types: Vec<_> = match MethodDescriptor::parse(descriptor) {
        Some(method) => method.parameters().chain(method.result()).collect(),
        None => FieldType::parse(descriptor).into_iter().collect(),
    };
    types.into_iter().map(|it| t.load_type(from, Some(it))).collect()
}

struct Scanner<'a> {
    method: MethodRef,
    file: &'a ClassFile,
    bci: u16,
    is_deferred: bool,
    uses: Vec<Use>,
}

impl Scanner<'_> {
    fn add(&mut self, effect: Effect) {
        self.uses.push(Use { bci: self.bci, is_deferred: self.is_deferred, outcome: Ok(effect) });
    }

    /// Records what `work` throws as a break of the constant at `index`.
    fn guarded(&mut self, t: &mut Thread, index: u16, work: impl FnOnce(&mut Self, &mut Thread) -> Result<(), Thrown>) {
        let Err(error) = attempt(t, |t| work(self, t)) else { return };
        let (class, member) = match (self.file.pool.member(index), self.file.pool.constant(index)) {
            (Some(it), _) => (it.class_name, Some((it.name.to_vec(), it.descriptor.to_vec()))),
            (_, Some(Constant::Class(name))) => (name, None),
            _ => (crate::world::missing_class(&error).unwrap_or(JavaStr(b"")), None),
        };
        let broken = Break { class: class.to_vec(), member, asker: Asker::Instruction(self.method, self.bci), error };
        self.uses.push(Use { bci: self.bci, is_deferred: false, outcome: Err(Box::new(broken)) });
    }

    fn instruction(&mut self, t: &mut Thread, instruction: &Instruction<'_>, index: u16) -> Result<(), Thrown> {
        use Instruction::*;
        match instruction {
            GetStatic(_) | PutStatic(_) | GetField(_) | PutField(_) => {
                let is_static = matches!(instruction, GetStatic(_) | PutStatic(_));
                let writes = matches!(instruction, PutStatic(_) | PutField(_));
                let field = t.link_field(self.method, index, FieldAccess { is_static, writes })?;
                if is_static {
                    self.add(Effect::Initialize(field.class()));
                }
            }
            InvokeStatic(_) => self.call(t, index, CallKind::Static)?,
            InvokeSpecial(_) => self.call(t, index, CallKind::Special)?,
            InvokeVirtual(_) => self.call(t, index, CallKind::Virtual)?,
            InvokeInterface(..) => self.call(t, index, CallKind::Interface)?,
            New(_) => self.instantiate(t, index)?,
            _ => self.constants(t, index),
        }
        Ok(())
    }

    fn instantiate(&mut self, t: &mut Thread, index: u16) -> Result<(), Thrown> {
        let class = t.resolve_class(self.method.class(), index)?;
        if !class.is_concrete() {
            return Err(t.throw(Exception::InstantiationError, class));
        }
        self.add(Effect::Instance(class));
        Ok(())
    }

    fn call(&mut self, t: &mut Thread, index: u16, kind: CallKind) -> Result<(), Thrown> {
        let from = self.method.class();
        let (named, resolved) = t.resolve_method_at(from, index)?;
        // Linking such a call runs Java code, and cannot fail for want of a member.
        if resolved.is_signature_polymorphic() {
            return Ok(());
        }
        match t.link_call(from, index, kind)? {
            CallTarget::Direct(method) => {
                if kind == CallKind::Static {
                    self.add(Effect::Initialize(method.class()));
                }
                self.add(Effect::Run(method));
            }
            CallTarget::Selected { method, .. } => self.add(Effect::Dispatch(named, method)),
            CallTarget::Dynamic(_) | CallTarget::Handle(_) => {}
        }
        Ok(())
    }

    /// Resolves a constant, and those that its bootstrap method takes (JVMS §5.4.3.5, §5.4.3.6).
    fn constants(&mut self, t: &mut Thread, first: u16) {
        let (from, file) = (self.method.class(), self.file);
        let (mut pending, mut next, mut budget) = (Vec::new(), Some(first), MOST_NESTED_CONSTANTS);
        while let Some(index) = next.take().or_else(|| pending.pop()).filter(|_| budget > 0) {
            budget -= 1;
            match file.pool.constant(index) {
                Some(Constant::Class(_)) => self.guarded(t, index, |_, t| t.resolve_class(from, index).map(drop)),
                Some(Constant::MethodType(it)) => self.guarded(t, index, |_, t| resolve_types(t, from, it).map(drop)),
                Some(Constant::MethodHandle { kind, member }) => {
                    self.guarded(t, member, |it, t| it.handle(t, kind, member))
                }
                Some(Constant::Dynamic(site) | Constant::InvokeDynamic(site)) => {
                    let Some(bootstrap) = file.bootstrap_method(site.bootstrap) else { continue };
                    pending.extend(bootstrap.arguments.take(budget).chain([bootstrap.handle]));
                    self.guarded(t, index, |scanner, t| {
                        let result = resolve_types(t, from, site.descriptor)?.pop();
                        result.filter(|it| it.is_interface()).inspect(|&lambda| scanner.add(Effect::Instance(lambda)));
                        Ok(())
                    });
                }
                _ => {}
            }
        }
    }

    fn handle(&mut self, t: &mut Thread, kind: RefKind, index: u16) -> Result<(), Thrown> {
        let from = self.method.class();
        let Some(member) = self.file.pool.member(index) else { return Ok(()) };
        self.is_deferred = true;
        match kind {
            RefKind::InvokeStatic => self.call(t, index, CallKind::Static)?,
            RefKind::InvokeSpecial => self.call(t, index, CallKind::Special)?,
            RefKind::InvokeVirtual => self.call(t, index, CallKind::Virtual)?,
            RefKind::InvokeInterface => self.call(t, index, CallKind::Interface)?,
            RefKind::NewInvokeSpecial => {
                self.instantiate(t, member.class.get())?;
                self.call(t, index, CallKind::Special)?;
            }
            RefKind::GetField | RefKind::GetStatic | RefKind::PutField | RefKind::PutStatic => {
                _ = t.resolve_field_at(from, index)?;
            }
        }
        resolve_types(t, from, member.descriptor).map(drop)
    }
}
