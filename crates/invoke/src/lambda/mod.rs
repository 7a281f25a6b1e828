//! What `LambdaMetafactory` does, for the call sites that compilers emit.

mod convert;
mod generate;

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use ijen_binding::KnownClass;
use ijen_classfile::{BasicType, Constant, JavaStr, MethodFlags, RefKind};
use ijen_natives::{loaders, method_traits};
use ijen_runtime::{ClassRef, Exception, LinkedCall, Member, MethodRef, Reader, Thread, Thrown, Writer};

use self::convert::{Strictness, is_adaptable};
use super::fast_link::{self, Site};
use super::link::handle_member;
use super::resolve::{Resolved, resolve_member};
use super::types::MethodClasses;

/// Numbers the lambda classes, as release 17 does in their names.
static LAMBDA_COUNT: AtomicU32 = AtomicU32::new(0);

/// Writes this crate's state to a snapshot.
pub fn save(out: &mut Writer) {
    out.u32(LAMBDA_COUNT.load(Relaxed));
}

/// Reads what [`save`] has written.
pub fn restore(input: &mut Reader<'_>) {
    LAMBDA_COUNT.store(input.u32(), Relaxed);
}

/// A lambda, with everything that its call site names resolved.
struct Lambda<'a> {
    caller: ClassRef,
    /// The type of the call site: from the captured values to the functional interface.
    factory: MethodClasses<'a>,
    name: JavaStr<'a>,
    /// The type of the interface's method, then those of its bridges.
    methods: Vec<MethodClasses<'a>>,
    /// The interface method's type after generic instantiation, which the arguments are cast to.
    instantiated: MethodClasses<'a>,
    target: Target<'a>,
    interfaces: Vec<ClassRef>,
    serialization: Serialization,
}

/// The method that a lambda calls.
struct Target<'a> {
    kind: RefKind,
    named: Member<'a>,
    /// The class that the library regards as declaring the method.
    holder: ClassRef,
    /// The method's type as if it were static: a receiver is the first parameter, and a constructor returns its object.
    classes: MethodClasses<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Serialization {
    Irrelevant,
    Supported,
    /// An interface is `Serializable`, but the site did not ask for that.
    Refused,
}

/// The arguments of `altMetafactory` after the first three.
#[derive(Default)]
struct Options<'a> {
    is_serializable: bool,
    markers: Vec<u16>,
    bridges: Vec<JavaStr<'a>>,
}

impl<'a> Options<'a> {
    fn parse(arguments: &[(u16, Constant<'a>)]) -> Option<Self> {
        const SERIALIZABLE: i32 = 1;
        const MARKERS: i32 = 2;
        const BRIDGES: i32 = 4;
        let [(_, Constant::Integer(flags)), rest @ ..] = arguments else { return None };
        let mut rest = rest;
        let mut list = |flag: i32| match *rest {
            _ if flags & flag == 0 => Some(&[][..]),
            [(_, Constant::Integer(count)), ..] => Some(&rest.split_off(..=usize::try_from(count).ok()?)?[1..]),
            _ => None,
        };
        let markers = list(MARKERS)?.iter().map(|&(index, it)| matches!(it, Constant::Class(_)).then_some(index));
        let bridges =
            list(BRIDGES)?.iter().map(|&(_, it)| if let Constant::MethodType(it) = it { Some(it) } else { None });
        let markers = markers.collect::<Option<_>>()?;
        let bridges = bridges.collect::<Option<_>>()?;
        rest.is_empty().then_some(Self { is_serializable: flags & SERIALIZABLE != 0, markers, bridges })
    }
}

pub(super) fn link_plain(t: &mut Thread, site: &Site<'_>) -> Result<Option<LinkedCall>, Thrown> {
    link(t, site, &site.arguments, Options::default())
}

pub(super) fn link_with_options(t: &mut Thread, site: &Site<'_>) -> Result<Option<LinkedCall>, Thrown> {
    match site.arguments.split_at_checked(3).and_then(|(first, rest)| Some((first, Options::parse(rest)?))) {
        Some((first, options)) => link(t, site, first, options),
        None => Ok(None),
    }
}

fn link<'a>(
    t: &mut Thread,
    site: &'a Site<'a>,
    arguments: &[(u16, Constant<'a>)],
    options: Options<'a>,
) -> Result<Option<LinkedCall>, Thrown> {
    let Some(lambda) = Lambda::resolve(t, site, arguments, options)? else { return Ok(None) };
    if !lambda.has_ordinary_shape(t) || !lambda.is_well_typed(t)? {
        return Ok(None);
    }
    // SAFETY: the lambda's shape and types have been checked.
    let Some(class) = unsafe { fast_link::define(t, site.caller, &mut generate::class(&lambda)) }? else {
        return Ok(None);
    };
    let method = class.methods().find(|it| it.name() == generate::FACTORY).expect("every lambda class has a factory");
    let appendix = if lambda.factory.parameters.is_empty() { Some(t.allocate_object(class)?) } else { None };
    Ok(Some(LinkedCall { method, appendix }))
}

impl<'a> Lambda<'a> {
    /// Resolves the constants in the order of JVMS §5.4.3.6, so that any error is the one that linking must throw.
    fn resolve(
        t: &mut Thread,
        site: &'a Site<'a>,
        arguments: &[(u16, Constant<'a>)],
        options: Options<'a>,
    ) -> Result<Option<Self>, Thrown> {
        static SERIALIZABLE: KnownClass = KnownClass::new("java/io/Serializable");
        use Constant::{MethodHandle, MethodType};
        let [(_, MethodType(erased)), (_, MethodHandle { kind, member }), (_, MethodType(instantiated))] = *arguments
        else {
            return Ok(None);
        };
        let caller = site.caller;
        // Another class cannot name a hidden one.
        if caller.is_hidden() || kind.is_field() {
            return Ok(None);
        }
        let factory = MethodClasses::resolve(t, caller, site.call.descriptor)?;
        let mut methods = vec![MethodClasses::resolve(t, caller, erased)?];
        let Some(target) = Target::resolve(t, &site.caller, kind, member)? else { return Ok(None) };
        let instantiated = MethodClasses::resolve(t, caller, instantiated)?;
        let mut interfaces = vec![factory.result];
        for index in options.markers {
            let marker = t.resolve_class(caller, index)?;
            if !interfaces.contains(&marker) {
                interfaces.push(marker);
            }
        }
        for bridge in options.bridges {
            methods.push(MethodClasses::resolve(t, caller, bridge)?);
        }

        let serializable = SERIALIZABLE.load(t)?;
        let inherits = interfaces.iter().any(|it| it.is_subtype_of(serializable));
        if options.is_serializable && !inherits {
            interfaces.push(serializable);
        }
        let serialization = match (options.is_serializable, inherits) {
            (true, _) => Serialization::Supported,
            (false, true) => Serialization::Refused,
            (false, false) => Serialization::Irrelevant,
        };
        let name = site.call.name;
        Ok(Some(Self { caller, factory, name, methods, instantiated, target, interfaces, serialization }))
    }

    /// Whether the class would pass the format and derivation checks (JVMS §4.8, §5.3.5) that it will skip.
    fn has_ordinary_shape(&self, t: &Thread) -> bool {
        /// The limit of 255 parameter slots (JVMS §4.3.3), with room for a receiver.
        const MAX_SLOTS: usize = 250;
        let is_open =
            |it: &ClassRef| it.is_interface() && it.file().is_some_and(|it| it.permitted_subclasses().is_none());
        let is_repeated =
            |index: usize| self.methods[..index].iter().any(|it| it.descriptor == self.methods[index].descriptor);
        let mut types = self.methods.iter().chain([&self.factory, &self.target.classes]);
        self.interfaces.iter().all(is_open)
            && !self.name.starts_with(b"<")
            && !generate::SERIALIZATION_METHODS.iter().any(|&name| self.name == name)
            && !t.core().object.methods().any(|it| it.name() == self.name)
            && types.all(|it| it.parameters.iter().map(|it| it.basic_type().slots()).sum::<usize>() <= MAX_SLOTS)
            && !(0..self.methods.len()).any(is_repeated)
    }

    /// Whether the lambda meets the linkage invariants that `LambdaMetafactory` documents.
    fn is_well_typed(&self, t: &mut Thread) -> Result<bool, Thrown> {
        let captured = &self.factory.parameters;
        let given = &self.instantiated;
        let target = &self.target.classes;
        if target.parameters.len() != captured.len() + given.parameters.len() {
            return Ok(false);
        }
        let has_receiver = !matches!(self.target.kind, RefKind::InvokeStatic | RefKind::NewInvokeSpecial);
        let mut adaptations = vec![(target.result, given.result, Strictness::Result)];
        for (index, (&from, &to)) in captured.iter().chain(&given.parameters).zip(&target.parameters).enumerate() {
            match index {
                0 if has_receiver => adaptations.push((from, to, Strictness::Subtype)),
                _ if index < captured.len() && from != to => return Ok(false),
                _ => adaptations.push((from, to, Strictness::Argument)),
            }
        }
        for method in &self.methods {
            let is_void = |it: &MethodClasses<'_>| it.result.basic_type() == BasicType::Void;
            if method.parameters.len() != given.parameters.len() || is_void(method) != is_void(given) {
                return Ok(false);
            }
            let parameters = given.parameters.iter().zip(&method.parameters);
            adaptations.extend(parameters.map(|(&from, &to)| (from, to, Strictness::Subtype)));
            adaptations.push((given.result, method.result, Strictness::Argument));
            // The generated code converts the result in one step.
            adaptations.push((target.result, method.result, Strictness::Result));
        }
        for (from, to, strictness) in adaptations {
            if !is_adaptable(t, from, to, strictness)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'a> Target<'a> {
    /// Resolves the method; `None` unless a nestmate of `caller` could call it with one plain instruction.
    fn resolve(t: &mut Thread, caller: &'a ClassRef, kind: RefKind, index: u16) -> Result<Option<Self>, Thrown> {
        let named = handle_member(t, caller, index)?;
        let found = named.class.find_method(named.name, named.descriptor);
        if named.class.is_array() || found.is_some_and(|it| it.is_signature_polymorphic()) {
            return Ok(None);
        }
        let Resolved::Method { method, class: holder, .. } = resolve_member(t, Some(*caller), kind, named)? else {
            return Ok(None);
        };
        let mut classes = MethodClasses::resolve(t, *caller, named.descriptor)?;
        if !is_directly_callable(*caller, kind, named.class, method) {
            return Ok(None);
        }
        // The library asks a security manager about the package of another loader's method.
        if !caller.loader().is_boot() && holder.loader() != caller.loader() && loaders::has_security_manager(t) {
            return Ok(None);
        }
        if let Err(thrown) = t.check_class_access(*caller, holder) {
            return t.catch_kind(thrown, Exception::IllegalAccessError).map(|_| None);
        }
        match kind {
            RefKind::InvokeStatic => {}
            RefKind::NewInvokeSpecial => classes.result = named.class,
            _ => classes.parameters.insert(0, named.class),
        }
        Ok(Some(Self { kind, named, holder, classes }))
    }
}

fn is_directly_callable(caller: ClassRef, kind: RefKind, named: ClassRef, method: MethodRef) -> bool {
    let needs_subclass = method.flags().contains(MethodFlags::PROTECTED) && !caller.shares_package(&method.class());
    let is_own_private = method.is_private() && named == caller && method.class() == caller;
    !needs_subclass && !method_traits::is_caller_sensitive(method) && (kind != RefKind::InvokeSpecial || is_own_private)
}
