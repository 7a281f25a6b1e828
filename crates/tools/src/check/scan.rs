//! Resolving what the instructions of a method refer to, as running each of them would (JVMS §5.4.3, §6.5).

use ijen_classfile::{ClassFile, Constant, FieldType, Instruction, JavaStr, MethodDescriptor, RefKind};
use ijen_runtime::{
    CallKind, CallTarget, ClassRef, ClassState, Exception, FieldAccess, MethodRef, Thread, Thrown, Uncaught,
};

use crate::disassemble::pool_index;
use crate::offline::try_catch;

/// Constants nest through bootstrap arguments, and may do so in a cycle.
const MAX_NESTED_CONSTANTS: usize = 1024;

/// A name or descriptor in modified UTF-8.
type Name = Box<[u8]>;

/// A reference that does not resolve, or a class that does not load or link.
#[derive(Clone)]
pub struct BrokenRef {
    pub error: Uncaught,
    pub referrer: Referrer,
    /// The class that was requested, or through which the member was named.
    pub class: Vec<u8>,
    /// The name and descriptor of that member.
    pub member: Option<(Name, Name)>,
}

/// What caused a reference to be resolved.
#[derive(Clone, Copy)]
pub enum Referrer {
    /// The instruction at this offset of a method.
    Instruction(MethodRef, u16),
    /// Linking this class.
    Linking(ClassRef),
    /// Selecting a method for an instance of this class.
    Receiver(ClassRef),
    /// Reading the annotations of this class.
    Annotated(ClassRef),
    /// Loading the class itself.
    Loading,
}

impl BrokenRef {
    pub fn of_class(error: Uncaught, referrer: Referrer, class: JavaStr<'_>) -> Self {
        Self { error, referrer, class: class.to_vec(), member: None }
    }
}

/// A consequence of running an instruction: a node in the reachability graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Effect {
    /// The class is initialized.
    Initialize(ClassRef),
    /// The class is instantiated; for an interface, by a lambda.
    Instance(ClassRef),
    /// The method runs.
    Run(MethodRef),
    /// A virtual call of a method on an instance of a class.
    Dispatch(ClassRef, MethodRef),
    /// The class is named where a framework may find it, and use it by reflection.
    Mention(ClassRef),
}

/// An effect of one instruction, or its failure to link.
pub struct Use {
    pub bci: u16,
    /// Whether it happens only if a method handle is called.
    pub is_deferred: bool,
    pub outcome: Result<Effect, Box<BrokenRef>>,
}

/// The effects and broken references of a method of a linked class, in the order of its code.
pub fn uses(t: &mut Thread, method: MethodRef) -> Vec<Use> {
    let class = method.class();
    let (Some(code), Some(file)) = (method.bytecode(), class.file()) else { return Vec::new() };
    let mut scanner = Scanner { method, file, bci: 0, is_deferred: false, uses: Vec::new() };
    for (bci, instruction) in code.instructions().map_while(Result::ok) {
        if let Some(index) = pool_index(&instruction) {
            scanner.bci = bci.0;
            scanner.is_deferred = false;
            scanner.try_resolve(t, index, |scanner, t| scanner.instruction(t, &instruction, index));
        }
    }
    scanner.uses
}

/// Links a class. If a supertype is at fault, the error names that supertype.
pub fn link(t: &mut Thread, class: ClassRef) -> Result<(), BrokenRef> {
    let Err(error) = try_catch(t, |t| t.link(class)) else { return Ok(()) };
    // Supertypes link first and in this order, so the first that is not linked has failed.
    let unlinked = |it: &ClassRef| {
        it.superclass().iter().chain(it.interfaces()).copied().find(|it| it.state() == ClassState::Loaded)
    };
    let culprit = std::iter::successors(Some(class), unlinked).last().unwrap_or(class);
    Err(BrokenRef::of_class(error, Referrer::Linking(culprit), culprit.name()))
}

/// Selects the method that a call of `resolved` runs on an instance of `receiver`.
pub fn select(t: &mut Thread, receiver: ClassRef, resolved: MethodRef) -> Result<MethodRef, BrokenRef> {
    try_catch(t, |t| t.select(receiver, resolved)).map_err(|error| BrokenRef {
        member: Some((resolved.name().as_bytes().into(), resolved.descriptor().as_bytes().into())),
        ..BrokenRef::of_class(error, Referrer::Receiver(receiver), resolved.class().name())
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

/// Collects the [`Use`]s of one method.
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

    /// Runs `work`, and records what it throws as a broken reference through the constant at `index`.
    fn try_resolve(
        &mut self,
        t: &mut Thread,
        index: u16,
        work: impl FnOnce(&mut Self, &mut Thread) -> Result<(), Thrown>,
    ) {
        let Err(error) = try_catch(t, |t| work(self, t)) else { return };
        let (class, member) = match (self.file.pool.member(index), self.file.pool.constant(index)) {
            (Some(it), _) => (it.class_name, Some((it.name.as_bytes().into(), it.descriptor.as_bytes().into()))),
            (_, Some(Constant::Class(name))) => (name, None),
            _ => (crate::offline::missing_class(&error).unwrap_or(JavaStr(b"")), None),
        };
        let broken =
            BrokenRef { class: class.to_vec(), member, referrer: Referrer::Instruction(self.method, self.bci), error };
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
        let from = self.method.class();
        let file = self.file;
        let mut pending = Vec::new();
        let mut next = Some(first);
        let mut budget = MAX_NESTED_CONSTANTS;
        while let Some(index) = next.take().or_else(|| pending.pop()).filter(|_| budget > 0) {
            budget -= 1;
            match file.pool.constant(index) {
                Some(Constant::Class(_)) => self.try_resolve(t, index, |_, t| t.resolve_class(from, index).map(drop)),
                Some(Constant::MethodType(it)) => {
                    self.try_resolve(t, index, |_, t| resolve_types(t, from, it).map(drop))
                }
                Some(Constant::MethodHandle { kind, member }) => {
                    self.try_resolve(t, member, |it, t| it.handle(t, kind, member))
                }
                Some(Constant::Dynamic(site) | Constant::InvokeDynamic(site)) => {
                    let Some(bootstrap) = file.bootstrap_method(site.bootstrap) else { continue };
                    pending.extend(bootstrap.arguments.take(budget).chain([bootstrap.handle]));
                    self.try_resolve(t, index, |scanner, t| {
                        let result = resolve_types(t, from, site.descriptor)?.pop();
                        if let Some(lambda) = result.filter(|it| it.is_interface()) {
                            scanner.add(Effect::Instance(lambda));
                        }
                        Ok(())
                    });
                }
                _ => {}
            }
        }
    }

    /// Resolves a method handle constant, whose effects are deferred until it is called.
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
