//! What is known of one exception, kept from the moment that the VM threw it.

use std::collections::VecDeque;
use std::sync::Arc;

use ijen_classfile::{Bci, Constant, Instruction, JavaStr};
use ijen_jdk::evidence;
use ijen_runtime::{ClassRef, Context, Fault, Global, MethodRef, Obj};

use super::access::ModuleDenial;
use super::facts::{self, Owner, Site, Subject};
use super::initializers::FirstFailure;
use super::{EarlyRead, LAUNCHER, Memory, fields, launcher_gives_up};
use crate::disassemble::pool_index;

/// How many of the latest exceptions keep their facts. An older one is explained from its message and trace.
const MAX_CASES: usize = 1024;
/// Causes can go in a circle.
const MAX_CAUSES: usize = 32;

/// The library's exception classes that can have a diagnosis; a subclass comes before its superclass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    NotFound,
    Undefined,
    NoMember,
    Abstract,
    Access,
    Version,
    Invalid,
    Initializer,
    Incompatible,
    Linkage,
    Cast,
    Null,
    OutOfMemory,
}

impl Kind {
    fn of(class: ClassRef) -> Option<Self> {
        class.superclasses().filter(|it| it.loader().is_boot()).find_map(|class| {
            Some(match class.name().strip_prefix(b"java/lang/")? {
                b"ClassNotFoundException" => Self::NotFound,
                b"NoClassDefFoundError" => Self::Undefined,
                b"NoSuchMethodError" | b"NoSuchFieldError" => Self::NoMember,
                b"AbstractMethodError" => Self::Abstract,
                b"IllegalAccessError" | b"IllegalAccessException" | b"reflect/InaccessibleObjectException" => {
                    Self::Access
                }
                b"UnsupportedClassVersionError" => Self::Version,
                b"VerifyError" | b"ClassFormatError" => Self::Invalid,
                b"ExceptionInInitializerError" => Self::Initializer,
                b"IncompatibleClassChangeError" => Self::Incompatible,
                b"LinkageError" => Self::Linkage,
                b"ClassCastException" => Self::Cast,
                b"NullPointerException" => Self::Null,
                b"OutOfMemoryError" => Self::OutOfMemory,
                _ => return None,
            })
        })
    }
}

/// A [`Fault`], or something else about an exception, that holds nothing of the VM's.
#[derive(Clone)]
pub enum Fact {
    /// `loader` threw when it was asked for `name`.
    LoaderThrew {
        loader: Owner,
        name: Vec<u8>,
    },
    /// The VM found no class `name` through `loader`.
    MissingClass {
        loader: Owner,
        name: Vec<u8>,
    },
    /// The class file declares another name than it was requested by.
    WrongName,
    /// The internal name of the direct supertype that the class being defined does not fit.
    Supertype(Vec<u8>),
    /// The class that declares the member at fault.
    DeclaringClass(Subject),
    /// The module system denied an access.
    ModuleAccess(ModuleDenial),
    Definition(Subject),
    Verification {
        class: Subject,
        method: Site,
        violation: Option<Box<ijen_verifier::Fault>>,
    },
    Member {
        lineage: Vec<Subject>,
        name: Vec<u8>,
        descriptor: Vec<u8>,
    },
    Selection {
        lineage: Vec<Subject>,
        declarer: Subject,
        name: Vec<u8>,
        descriptor: Vec<u8>,
    },
    /// Two classes of one name: the one that was there, and the one that was wanted.
    Twins {
        object: String,
        found: Subject,
        wanted: Subject,
    },
    Disagreement {
        reason: String,
        first: (Owner, Option<Subject>),
        second: (Owner, Option<Subject>),
        name: Vec<u8>,
    },
    Bound {
        loader: Owner,
        class: Subject,
        existing: Subject,
    },
    Erroneous(Arc<FirstFailure>),
    /// The class that the failing instruction names.
    Operand(Subject),
    Early(EarlyRead),
}

#[derive(Clone)]
pub struct Case {
    pub kind: Kind,
    pub message: String,
    /// The innermost frame of the program's own code.
    pub asker: Option<Site>,
    /// Innermost first.
    pub facts: Vec<Fact>,
    /// Whether the launcher met it while it looked for `main`.
    pub at_launch: bool,
    /// Whether reflection met it while it listed the members of a class.
    pub in_listing: bool,
}

impl Case {
    /// What the exception itself tells.
    fn new(context: &Context, throwable: Obj<'_>, kind: Kind) -> Self {
        let frames = evidence::frames(context, throwable);
        let is_linking = matches!(kind, Kind::Access | Kind::Incompatible | Kind::Abstract);
        let operand = frames.first().filter(|_| is_linking).and_then(|&(method, bci)| operand(method, bci));
        let asker = Site::users(&frames).next();
        let in_launcher = frames.last().is_some_and(|(method, _)| method.class().name() == LAUNCHER);
        Self {
            kind,
            message: evidence::message(context, throwable).unwrap_or_default(),
            at_launch: in_launcher && asker.is_none() && !launcher_gives_up(context),
            in_listing: frames.iter().take(2).any(|(it, _)| it.is_native() && it.name().starts_with(b"getDeclared")),
            asker,
            facts: operand.map(|class| Fact::Operand(Subject::of(class))).into_iter().collect(),
        }
    }

    /// What tells one failure from another.
    pub fn identity(&self) -> (Kind, &str) {
        (self.kind, &self.message)
    }

    pub fn is_out_of_memory(&self) -> bool {
        self.kind == Kind::OutOfMemory
    }

    /// Whether a loader only said that it has no such class, which is how programs probe for what is optional.
    pub fn is_probe(&self) -> bool {
        self.kind == Kind::NotFound
    }

    /// The innermost class file that failed to become a class.
    pub fn definition(&self) -> Option<&Subject> {
        self.facts.iter().find_map(|fact| if let Fact::Definition(subject) = fact { Some(subject) } else { None })
    }

    /// `{verb} p.C.m (C.java:7, app.jar)`.
    pub fn by(&self, verb: &str) -> Option<String> {
        self.asker.as_ref().map(|site| format!("{verb} {}", site.located()))
    }
}

/// The class that the instruction names, if that is loaded.
fn operand(method: MethodRef, bci: u16) -> Option<ClassRef> {
    let class = method.class();
    let (instruction, _) = Instruction::decode(method.bytecode()?.bytecode, Bci(bci)).ok()?;
    let name = match class.file()?.pool.constant(pool_index(&instruction)?)? {
        Constant::Class(name) => name,
        Constant::Field(member) | Constant::Method(member) | Constant::InterfaceMethod(member) => member.class_name,
        _ => return None,
    };
    class.loader().find_loaded(name).filter(|_| !facts::is_jdk(class))
}

#[derive(Default)]
pub struct Cases {
    /// Oldest first, each with a weak reference to its exception.
    latest: VecDeque<(Global, Case)>,
    first_failures: super::initializers::FirstFailures,
}

impl Cases {
    fn position(&self, context: &Context, throwable: Obj<'_>) -> Option<usize> {
        self.latest.iter().rposition(|(weak, _)| weak.get(context) == Some(throwable))
    }

    pub fn find(&self, context: &Context, throwable: Obj<'_>) -> Option<&Case> {
        Some(&self.latest[self.position(context, throwable)?].1)
    }

    pub fn last_at_launch(&self) -> Option<&Case> {
        self.latest.iter().map(|(_, case)| case).rfind(|case| case.at_launch)
    }

    fn entry(&mut self, context: &Context, throwable: Obj<'_>, kind: Kind) -> &mut Case {
        let position = self.position(context, throwable).unwrap_or_else(|| {
            if let Some((oldest, _)) = (self.latest.len() == MAX_CASES).then(|| self.latest.pop_front()).flatten() {
                oldest.release(context);
            }
            self.latest.push_back((Global::weak(context, throwable), Case::new(context, throwable, kind)));
            self.latest.len() - 1
        });
        &mut self.latest[position].1
    }
}

/// An exception and its causes.
pub fn causes<'t>(context: &Context, throwable: Obj<'t>) -> impl Iterator<Item = Obj<'t>> {
    let cause = move |&it: &Obj<'t>| match context.class_of(it) {
        class if class.extends_boot_class("java/lang/reflect/InvocationTargetException") => {
            fields::reference(context, it, "target")
        }
        _ => evidence::cause(context, it),
    };
    std::iter::successors(Some(throwable), cause).take(MAX_CAUSES)
}

impl Memory {
    /// Notes what the pending exception is about.
    pub(super) fn open_case(&mut self, context: &Context, fault: Fault<'_>) {
        let Some(throwable) = context.pending_exception() else { return };
        if let Fault::InitializerThrew(class) = fault {
            let first = FirstFailure::new(context, class, throwable, self.chain(context, throwable));
            return self.cases.first_failures.add(context, first);
        }
        let Some(kind) = Kind::of(context.class_of(throwable)) else { return };
        let facts = match fault {
            Fault::Repeated(first) => self.cases.find(context, context.obj(first)).map(|case| case.facts.clone()),
            Fault::Incompatible => Some(Vec::new()),
            _ => self.fact(context, fault, kind).map(|fact| vec![fact]),
        };
        if let Some(facts) = facts {
            let known = &mut self.cases.entry(context, throwable, kind).facts;
            // An exception that is thrown again and again meets faults without end.
            known.extend(facts.into_iter().take(MAX_CAUSES.saturating_sub(known.len())));
        }
    }

    fn fact(&self, context: &Context, fault: Fault<'_>, kind: Kind) -> Option<Fact> {
        let copy = |text: JavaStr<'_>| text.to_vec();
        Some(match fault {
            Fault::LoaderThrew { loader, name } if matches!(kind, Kind::NotFound | Kind::Undefined) => {
                Fact::LoaderThrew { loader: Owner::of(loader), name: copy(name) }
            }
            Fault::MissingClass { loader, name } => Fact::MissingClass { loader: Owner::of(loader), name: copy(name) },
            Fault::WrongName => Fact::WrongName,
            Fault::Supertype(supertype) => Fact::Supertype(copy(supertype.name())),
            Fault::DeclaringClass(class) => Fact::DeclaringClass(Subject::of(class)),
            Fault::ModuleAccess { from, to, denial } => {
                Fact::ModuleAccess(ModuleDenial::new(context, from, to, denial))
            }
            Fault::Definition { loader, definition, transformation } => {
                Fact::Definition(Subject::undefined(loader, definition, transformation))
            }
            Fault::Verification { method, violation } => Fact::Verification {
                class: Subject::of(method.class()),
                method: Site::new(method, 0),
                violation: violation.cloned().map(Box::new),
            },
            // The library probes for the code that it has made ahead of time.
            Fault::Member(member) if member.class.name().ends_with(b"$Holder") && member.class.is_trusted() => {
                return None;
            }
            Fault::Member(it) => Fact::Member {
                lineage: Subject::lineage(it.class),
                name: copy(it.name),
                descriptor: copy(it.descriptor),
            },
            Fault::Selection { receiver, resolved } => Fact::Selection {
                lineage: Subject::lineage(receiver),
                declarer: Subject::of(resolved.class()),
                name: copy(resolved.name()),
                descriptor: copy(resolved.descriptor()),
            },
            Fault::Cast { mut from, mut to } => {
                while let Some(components) = from.component().zip(to.component()) {
                    (from, to) = components;
                }
                let mut supertypes = from.superclasses().chain(from.all_interfaces().iter().copied());
                let twin = supertypes.find(|it| it.name() == to.name())?;
                Fact::Twins { object: from.to_string(), found: Subject::of(twin), wanted: Subject::of(to) }
            }
            Fault::Disagreement(agreement) => {
                let side = |class: ClassRef| {
                    (Owner::of(class.loader()), class.loader().find_loaded(agreement.name).map(Subject::of))
                };
                let (first, second) = (side(agreement.user), side(agreement.member.class));
                Fact::Disagreement {
                    reason: super::loaders::reason(agreement),
                    first,
                    second,
                    name: copy(agreement.name),
                }
            }
            Fault::Bound { loader, class, existing } => {
                Fact::Bound { loader: Owner::of(loader), class: Subject::of(class), existing: Subject::of(existing) }
            }
            Fault::Erroneous(class) => Fact::Erroneous(self.cases.first_failures.get(class)?),
            Fault::LoaderThrew { .. } | Fault::InitializerThrew(_) | Fault::Repeated(_) | Fault::Incompatible => {
                return None;
            }
        })
    }

    /// The cases of an exception and its causes, outermost first; none if nothing in it concerns classes.
    pub(super) fn chain(&self, context: &Context, throwable: Obj<'_>) -> Vec<Case> {
        let case = |throwable: Obj<'_>| match Kind::of(context.class_of(throwable))? {
            Kind::Cast => self.cases.find(context, throwable).cloned(),
            Kind::Null if self.early_reads.is_empty() => None,
            Kind::Null => {
                let case = Case::new(context, throwable, Kind::Null);
                let what = evidence::what_was_null(context, throwable).unwrap_or_default();
                let field = evidence::null_field(context, throwable);
                let read = self.early_reads.iter().rfind(|read| read.explains(field.as_ref(), case.asker.as_ref()))?;
                Some(Case { facts: vec![Fact::Early(read.clone())], message: what, ..case })
            }
            kind => self.cases.find(context, throwable).cloned().or_else(|| Some(Case::new(context, throwable, kind))),
        };
        causes(context, throwable).filter_map(case).collect()
    }
}
