//! The record of one exception, made when the VM throws it.

use std::collections::VecDeque;
use std::sync::Arc;

use ijen_classfile::{Bci, Constant, Instruction, JavaStr};
use ijen_jdk::evidence;
use ijen_loader::LoaderId;
use ijen_runtime::{ClassRef, Context, Fault, Global, MethodRef, Obj};

use super::access::ModuleDenial;
use super::descriptions::{self, ClassInfo, LoaderInfo, Site};
use super::initializers::InitializerFailure;
use super::probes::{self, Handling};
use super::requests::RecentRequests;
use super::{EarlyRead, History, LAUNCHER, is_launcher_aborting, objects, packaging};
use crate::disassemble::pool_index;

/// How many of the latest exceptions keep their facts. An older one is explained from its message and trace.
const MAX_RECORDS: usize = 1024;
/// How many of them are searched when only a backtrace is known.
const RECENT_RECORDS: usize = 64;
/// Bounds the chain of causes, which may be cyclic.
const MAX_CAUSES: usize = 32;

/// The library's exception classes that can have a diagnosis; a subclass comes before its superclass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ExceptionKind {
    ClassNotFound,
    NoClassDefFound,
    NoSuchMember,
    AbstractMethod,
    IllegalAccess,
    UnsupportedVersion,
    InvalidClass,
    ExceptionInInitializer,
    IncompatibleClassChange,
    UnsatisfiedLink,
    Linkage,
    ServiceConfiguration,
    Security,
    ClassCast,
    NullPointer,
    OutOfMemory,
}

impl ExceptionKind {
    pub fn of(class: ClassRef) -> Option<Self> {
        class.superclasses().filter(|it| it.loader().is_boot()).find_map(|class| {
            if class.name() == "java/util/ServiceConfigurationError" {
                return Some(Self::ServiceConfiguration);
            }
            Some(match class.name().strip_prefix(b"java/lang/")? {
                b"ClassNotFoundException" => Self::ClassNotFound,
                b"NoClassDefFoundError" => Self::NoClassDefFound,
                b"NoSuchMethodError" | b"NoSuchFieldError" => Self::NoSuchMember,
                b"AbstractMethodError" => Self::AbstractMethod,
                b"IllegalAccessError" | b"IllegalAccessException" | b"reflect/InaccessibleObjectException" => {
                    Self::IllegalAccess
                }
                b"UnsupportedClassVersionError" => Self::UnsupportedVersion,
                b"VerifyError" | b"ClassFormatError" => Self::InvalidClass,
                b"ExceptionInInitializerError" => Self::ExceptionInInitializer,
                b"IncompatibleClassChangeError" => Self::IncompatibleClassChange,
                b"UnsatisfiedLinkError" => Self::UnsatisfiedLink,
                b"SecurityException" => Self::Security,
                b"LinkageError" => Self::Linkage,
                b"ClassCastException" => Self::ClassCast,
                b"NullPointerException" => Self::NullPointer,
                b"OutOfMemoryError" => Self::OutOfMemory,
                _ => return None,
            })
        })
    }
}

/// A fact about an exception, such as a [`Fault`], copied so that it refers to nothing in the VM.
#[derive(Clone)]
pub enum Fact {
    /// `loader` threw when it was asked for `name`.
    LoaderThrew { loader: LoaderInfo, name: Vec<u8> },
    /// The VM found no class `name` through `loader`.
    MissingClass { loader: LoaderInfo, name: Vec<u8> },
    /// The class file declares another name than it was requested by.
    WrongName,
    /// The internal name of the direct supertype that the class being defined does not fit.
    Supertype(Vec<u8>),
    /// The class that declares the member at fault.
    DeclaringClass(ClassInfo),
    /// The module system denied an access.
    ModuleAccess(ModuleDenial),
    /// This class file could not be defined.
    Definition(ClassInfo),
    /// Verification stopped in `method`. There is no `violation` if a class that it needed failed to load.
    Verification { class: ClassInfo, method: Site, violation: Option<Box<ijen_verifier::Fault>> },
    /// A member was not found in `hierarchy`, which starts with the class that the reference names.
    Member { hierarchy: Vec<ClassInfo>, name: Vec<u8>, descriptor: Vec<u8> },
    /// No method of `hierarchy`, which starts with the receiver's class, implements the method of `declarer`.
    Selection { hierarchy: Vec<ClassInfo>, declarer: ClassInfo, name: Vec<u8>, descriptor: Vec<u8> },
    /// The `receiver` of a call does not implement `interface`. Its hierarchy starts with its own class.
    Receiver { receiver: Vec<ClassInfo>, interface: ClassInfo },
    /// An interface's `invokespecial` has met a receiver that does not implement it (JVMS §4.10.1.9).
    ForeignReceiver,
    /// No library has a function for this native method.
    UnboundNative { class: ClassInfo, name: Vec<u8>, descriptor: Vec<u8> },
    /// A cast failed between two classes of one name: the supertype `found` of the object, and `wanted`.
    DuplicateClass { object: String, found: ClassInfo, wanted: ClassInfo },
    /// A loading constraint on `name` could not be imposed (JVMS §5.3.4). Each side has its class, if it has loaded
    /// one.
    ConstraintViolation {
        reason: String,
        first: (LoaderInfo, Option<ClassInfo>),
        second: (LoaderInfo, Option<ClassInfo>),
        name: Vec<u8>,
    },
    /// `loader` may not load `class`, because a loading constraint binds it to `existing`.
    ConstrainedLoad { loader: LoaderInfo, class: ClassInfo, existing: ClassInfo },
    /// The class is in the erroneous state (JVMS §5.5 step 5).
    Erroneous(Arc<InitializerFailure>),
    /// The class that the failing instruction names.
    Operand(ClassInfo),
    /// The null came from a static field that was read before its initialization.
    EarlyRead(EarlyRead),
}

/// What is known about one exception.
#[derive(Clone)]
pub struct FailureRecord {
    pub kind: ExceptionKind,
    pub message: String,
    /// The innermost frame of the program's own code.
    pub user_frame: Option<Site>,
    /// The facts that the VM reported, innermost first.
    pub facts: Vec<Fact>,
    /// Whether it was thrown while the launcher looked for `main`.
    pub at_launch: bool,
    /// Whether it was thrown while reflection listed the members of a class.
    pub in_reflection: bool,
    /// Whether its cause is a `LinkageError`.
    pub has_linkage_cause: bool,
    /// The loader that lacks the class, if that was looked up while it was fresh.
    pub asked: Option<LoaderId>,
    /// What the handlers on its stack make of it, if it is a linkage error that the VM threw.
    pub handling: Option<Handling>,
}

impl FailureRecord {
    /// Starts a record from the exception's own message and stack trace.
    fn new(context: &Context, throwable: Obj<'_>, kind: ExceptionKind) -> Self {
        let frames = evidence::frames(context, throwable);
        // A class loader's code only passes requests on, unless an instruction of its own has failed.
        let failed =
            frames.first().filter(|(method, _)| !descriptions::is_jdk(method.class()) && !method.class().is_hidden());
        let failed = failed.filter(|_| !matches!(kind, ExceptionKind::ClassNotFound | ExceptionKind::UnsatisfiedLink));
        let user_frame =
            failed.map(|&(method, bci)| Site::new(method, bci)).or_else(|| Site::user_frames(&frames).next());
        let message = evidence::message(context, throwable).unwrap_or_default();
        let cause = evidence::cause(context, throwable).map(|cause| context.class_of(cause));
        let in_launcher = frames.last().is_some_and(|(method, _)| method.class().name() == LAUNCHER);
        Self {
            kind,
            at_launch: in_launcher && user_frame.is_none() && !is_launcher_aborting(context),
            in_reflection: frames.iter().take(2).any(|(it, _)| it.is_native() && it.name().starts_with(b"getDeclared")),
            user_frame,
            facts: frames.first().map(|&(method, bci)| facts_at(method, bci, kind, &message)).unwrap_or_default(),
            has_linkage_cause: cause.is_some_and(|class| class.extends_boot_class("java/lang/LinkageError")),
            asked: None,
            handling: None,
            message,
        }
    }

    /// A request to `loader` for the class with the binary name `name`, of which no exception is at hand.
    pub fn lookup(name: &str, loader: LoaderId) -> Self {
        Self {
            kind: ExceptionKind::ClassNotFound,
            message: name.to_owned(),
            user_frame: None,
            facts: Vec::new(),
            at_launch: false,
            in_reflection: false,
            has_linkage_cause: false,
            asked: Some(loader),
            handling: None,
        }
    }

    /// The key that distinguishes one failure from another.
    pub fn identity(&self) -> (ExceptionKind, &str) {
        (self.kind, &self.message)
    }

    pub fn is_out_of_memory(&self) -> bool {
        self.kind == ExceptionKind::OutOfMemory
    }

    /// Whether a class was looked up by name and not found, which is how programs probe for what is optional.
    pub fn is_lookup(&self) -> bool {
        self.kind == ExceptionKind::ClassNotFound
    }

    /// The internal name of the class that is missing, if one is.
    pub fn missing_name(&self) -> String {
        match self.facts.first() {
            Some(Fact::MissingClass { name, .. }) => JavaStr(name).to_string().replace('.', "/"),
            // Java code threw it. By convention, the message is the name of the class.
            _ => self.message.replace('.', "/"),
        }
    }

    /// The loader that was asked for the missing class.
    pub fn asked_loader(&self, requests: &RecentRequests) -> Option<LoaderId> {
        let missing = self.missing_name();
        let reported = self.facts.iter().find_map(|fact| match fact {
            Fact::MissingClass { loader, .. } => Some(loader.id),
            Fact::LoaderThrew { loader, name } if name == missing.as_bytes() => Some(loader.id),
            _ => None,
        });
        reported.or(self.asked).or_else(|| requests.get(missing.as_bytes()))
    }

    /// The innermost class file that failed to become a class.
    pub fn definition(&self) -> Option<&ClassInfo> {
        self.facts.iter().find_map(|fact| if let Fact::Definition(subject) = fact { Some(subject) } else { None })
    }

    /// Formats the innermost user frame as `{verb} p.C.m (C.java:7, app.jar)`.
    pub fn user_note(&self, verb: &str) -> Option<String> {
        self.user_frame.as_ref().map(|site| format!("{verb} {}", site.with_location()))
    }
}

/// What the instruction or native method that has thrown shows.
fn facts_at(method: MethodRef, bci: u16, kind: ExceptionKind, message: &str) -> Vec<Fact> {
    let class = method.class();
    match kind {
        _ if descriptions::is_jdk(class) => Vec::new(),
        ExceptionKind::UnsatisfiedLink if method.is_native() && message == format!("'{method}'") => {
            let name = method.name().to_vec();
            vec![Fact::UnboundNative { class: ClassInfo::of(class), name, descriptor: method.descriptor().to_vec() }]
        }
        ExceptionKind::IllegalAccess | ExceptionKind::IncompatibleClassChange | ExceptionKind::AbstractMethod => {
            let Some((instruction, named)) = operand(&method, bci) else { return Vec::new() };
            let is_super_call = matches!(instruction, Instruction::InvokeSpecial(_)) && class.is_subtype_of(named);
            let is_foreign = kind == ExceptionKind::IllegalAccess && class.is_interface() && is_super_call;
            [Fact::Operand(ClassInfo::of(named))]
                .into_iter()
                .chain(is_foreign.then_some(Fact::ForeignReceiver))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// An instruction and the class that it names, if that is loaded.
fn operand(method: &MethodRef, bci: u16) -> Option<(Instruction<'_>, ClassRef)> {
    let class = method.class();
    let (instruction, _) = Instruction::decode(method.bytecode()?.bytecode, Bci(bci)).ok()?;
    let name = match class.file()?.pool.constant(pool_index(&instruction)?)? {
        Constant::Class(name) => name,
        Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member) => member.class_name,
        _ => return None,
    };
    Some((instruction, class.loader().find_loaded(name)?))
}

/// An exception's class, with the first line of its message.
pub fn summary(context: &Context, throwable: Obj<'_>) -> String {
    match evidence::message(context, throwable) {
        Some(message) => format!("{}: {}", context.class_of(throwable), message.lines().next().unwrap_or_default()),
        None => context.class_of(throwable).to_string(),
    }
}

/// The root cause of an exception that has only come through a launcher's reflective call, or else that exception.
pub fn unwrapped<'t>(context: &'t Context, throwable: Obj<'t>) -> Obj<'t> {
    let is_wrapper = context.class_of(throwable).name() == "java/lang/reflect/InvocationTargetException";
    if is_wrapper { causes(context, throwable).last().unwrap_or(throwable) } else { throwable }
}

/// The records of the latest exceptions.
#[derive(Default)]
pub struct FailureLog {
    /// The records, oldest first, each with a weak reference to its exception.
    latest: VecDeque<(Global, FailureRecord)>,
    initializer_failures: super::initializers::InitializerFailures,
}

impl FailureLog {
    fn position(&self, context: &Context, throwable: Obj<'_>) -> Option<usize> {
        self.latest.iter().rposition(|(weak, _)| weak.get(context) == Some(throwable))
    }

    pub fn find(&self, context: &Context, throwable: Obj<'_>) -> Option<&FailureRecord> {
        Some(&self.latest[self.position(context, throwable)?].1)
    }

    /// The recent exception whose frames `backtrace` holds.
    pub fn with_backtrace<'t>(&self, context: &'t Context, backtrace: Obj<'_>) -> Option<Obj<'t>> {
        let mut recent = self.latest.iter().rev().take(RECENT_RECORDS).filter_map(|(weak, _)| weak.get(context));
        recent.find(|&throwable| evidence::backtrace(context, throwable) == Some(backtrace))
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &FailureRecord> {
        self.latest.iter().rev().map(|(_, failure)| failure)
    }

    pub fn last_at_launch(&self) -> Option<&FailureRecord> {
        self.newest_first().find(|failure| failure.at_launch)
    }

    /// The `NoClassDefFoundError` that the VM made of a failed lookup. Some programs report only the root cause.
    pub fn wrapper_of(&self, lookup: &FailureRecord) -> Option<&FailureRecord> {
        let name = lookup.is_lookup().then(|| lookup.missing_name())?;
        let is_nearby =
            |it: &&FailureRecord| it.kind == ExceptionKind::NoClassDefFound && it.user_frame == lookup.user_frame;
        self.newest_first().filter(is_nearby).find(|it| it.missing_name() == name)
    }

    /// The record of `throwable`. Creating one may evict the oldest.
    fn entry(&mut self, context: &Context, throwable: Obj<'_>, kind: ExceptionKind) -> &mut FailureRecord {
        let position = self.position(context, throwable).unwrap_or_else(|| {
            if self.latest.len() == MAX_RECORDS
                && let Some((oldest, _)) = self.latest.pop_front()
            {
                oldest.release(context);
            }
            self.latest.push_back((Global::weak(context, throwable), FailureRecord::new(context, throwable, kind)));
            self.latest.len() - 1
        });
        &mut self.latest[position].1
    }
}

/// An exception and its causes.
pub fn causes<'t>(context: &Context, throwable: Obj<'t>) -> impl Iterator<Item = Obj<'t>> {
    let cause = move |&it: &Obj<'t>| match context.class_of(it) {
        class if class.extends_boot_class("java/lang/reflect/InvocationTargetException") => {
            objects::reference(context, it, "target")
        }
        _ => evidence::cause(context, it),
    };
    std::iter::successors(Some(throwable), cause).take(MAX_CAUSES)
}

impl History {
    /// Adds `fault` to the record of the pending exception.
    pub(super) fn record_fault(&mut self, context: &Context, fault: Fault<'_>) {
        let Some(throwable) = context.pending_exception() else { return };
        if let Fault::InitializerThrew(class) = fault {
            let first = InitializerFailure::new(context, class, throwable, self.chain(context, throwable));
            return self.failures.initializer_failures.add(context, first);
        }
        let Some(kind) = ExceptionKind::of(context.class_of(throwable)) else { return };
        let is_first = !matches!(fault, Fault::Repeated(_) | Fault::Erroneous(_));
        let facts = match fault {
            Fault::Repeated(first) => {
                self.failures.find(context, context.obj(first)).map(|failure| failure.facts.clone())
            }
            Fault::Incompatible => Some(Vec::new()),
            _ => self.fact(context, fault, kind).map(|fact| vec![fact]),
        };
        if let Some(facts) = facts {
            let failure = self.failures.entry(context, throwable, kind);
            let known = failure.facts.len();
            // An exception that is rethrown repeatedly would collect facts without bound.
            failure.facts.extend(facts.into_iter().take(MAX_CAUSES.saturating_sub(known)));
            if is_first && known == 0 && context.class_of(throwable).extends_boot_class("java/lang/LinkageError") {
                failure.handling = probes::handling(context, throwable, failure);
            }
        }
    }

    fn fact(&self, context: &Context, fault: Fault<'_>, kind: ExceptionKind) -> Option<Fact> {
        let copy = |text: JavaStr<'_>| text.to_vec();
        Some(match fault {
            Fault::LoaderThrew { loader, name }
                if matches!(kind, ExceptionKind::ClassNotFound | ExceptionKind::NoClassDefFound) =>
            {
                Fact::LoaderThrew { loader: LoaderInfo::of(loader), name: copy(name) }
            }
            Fault::MissingClass { loader, name } => {
                Fact::MissingClass { loader: LoaderInfo::of(loader), name: copy(name) }
            }
            Fault::WrongName => Fact::WrongName,
            Fault::Supertype(supertype) => Fact::Supertype(copy(supertype.name())),
            Fault::DeclaringClass(class) => Fact::DeclaringClass(ClassInfo::of(class)),
            Fault::ModuleAccess { from, to, denial } => {
                Fact::ModuleAccess(ModuleDenial::new(context, from, to, denial))
            }
            Fault::Definition { loader, definition, transformation } => {
                Fact::Definition(ClassInfo::undefined(loader, definition, transformation))
            }
            Fault::Verification { method, violation } => Fact::Verification {
                class: ClassInfo::of(method.class()),
                method: Site::new(method, 0),
                violation: violation.cloned().map(Box::new),
            },
            // The library probes for the code that it has made ahead of time.
            Fault::Member(member) if member.class.name().ends_with(b"$Holder") && member.class.is_trusted() => {
                return None;
            }
            Fault::Member(it) => Fact::Member {
                hierarchy: ClassInfo::hierarchy(it.class),
                name: copy(it.name),
                descriptor: copy(it.descriptor),
            },
            Fault::Selection { receiver, resolved } => Fact::Selection {
                hierarchy: ClassInfo::hierarchy(receiver),
                declarer: ClassInfo::of(resolved.class()),
                name: copy(resolved.name()),
                descriptor: copy(resolved.descriptor()),
            },
            Fault::Receiver { receiver, interface } => {
                Fact::Receiver { receiver: ClassInfo::hierarchy(receiver), interface: ClassInfo::of(interface) }
            }
            Fault::Cast { mut from, mut to } => {
                while let Some(components) = from.component().zip(to.component()) {
                    (from, to) = components;
                }
                let mut supertypes = from.superclasses().chain(from.all_interfaces().iter().copied());
                let namesake = supertypes.find(|it| it.name() == to.name())?;
                Fact::DuplicateClass {
                    object: from.to_string(),
                    found: ClassInfo::of(namesake),
                    wanted: ClassInfo::of(to),
                }
            }
            Fault::Disagreement(agreement) => {
                let side = |class: ClassRef| {
                    (LoaderInfo::of(class.loader()), class.loader().find_loaded(agreement.name).map(ClassInfo::of))
                };
                let first = side(agreement.user);
                let second = side(agreement.member.class);
                Fact::ConstraintViolation {
                    reason: super::loaders::reason(agreement),
                    first,
                    second,
                    name: copy(agreement.name),
                }
            }
            Fault::Bound { loader, class, existing } => Fact::ConstrainedLoad {
                loader: LoaderInfo::of(loader),
                class: ClassInfo::of(class),
                existing: ClassInfo::of(existing),
            },
            Fault::Erroneous(class) => Fact::Erroneous(self.failures.initializer_failures.get(class)?),
            Fault::LoaderThrew { .. } | Fault::InitializerThrew(_) | Fault::Repeated(_) | Fault::Incompatible => {
                return None;
            }
        })
    }

    /// The records of an exception and its causes, outermost first. Those that do not concern classes are left out.
    pub(super) fn chain(&self, context: &Context, throwable: Obj<'_>) -> Vec<FailureRecord> {
        let failure = |throwable: Obj<'_>| match ExceptionKind::of(context.class_of(throwable))? {
            ExceptionKind::ClassCast => self.failures.find(context, throwable).cloned(),
            ExceptionKind::Security if !packaging::concerns_signatures(context, throwable) => None,
            ExceptionKind::NullPointer if self.early_reads.is_empty() => None,
            ExceptionKind::NullPointer => {
                let failure = FailureRecord::new(context, throwable, ExceptionKind::NullPointer);
                let what = evidence::what_was_null(context, throwable).unwrap_or_default();
                let field = evidence::null_field(context, throwable);
                let read =
                    self.early_reads.iter().rfind(|read| read.explains(field.as_ref(), failure.user_frame.as_ref()))?;
                Some(FailureRecord { facts: vec![Fact::EarlyRead(read.clone())], message: what, ..failure })
            }
            kind => self
                .failures
                .find(context, throwable)
                .cloned()
                .or_else(|| Some(FailureRecord::new(context, throwable, kind))),
        };
        causes(context, throwable).filter_map(failure).collect()
    }
}
