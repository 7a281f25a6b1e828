//! Classes that were compiled against other versions of each other.

use ijen_classfile::{ClassFile, FieldType, JavaStr, MethodDescriptor, MethodFlags};
use indexmap::IndexSet;

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{ClassInfo, display_path, parse};
use super::failure::{ExceptionKind, Fact, FailureRecord};
use crate::report::abbreviate;

/// Formats a member as in Java source: `int size` or `void pad(java.lang.String, int)`.
pub fn format_member(name: &[u8], descriptor: &[u8]) -> String {
    match (MethodDescriptor::parse(descriptor), FieldType::parse(descriptor)) {
        (Some(method), _) => method.named(JavaStr(name)).to_string(),
        (_, Some(field)) => format!("{field} {}", JavaStr(name)),
        _ => JavaStr(name).to_string(),
    }
}

/// The members of `file` that are called `name`, formatted.
fn same_named(file: &ClassFile, name: &[u8]) -> Vec<String> {
    let members = file
        .methods
        .iter()
        .map(|it| (it.name, it.descriptor))
        .chain(file.fields.iter().map(|it| (it.name, it.descriptor)));
    let members = members.filter(|(other, _)| *file.pool.utf8(*other) == *name);
    members.map(|(_, descriptor)| format!("`{}`", format_member(name, &file.pool.utf8(descriptor)))).collect()
}

impl Analysis<'_> {
    /// Explains a `NoSuchMethodError` or `NoSuchFieldError`.
    pub(super) fn missing_member(
        &self,
        failure: &FailureRecord,
        hierarchy: &[ClassInfo],
        name: &[u8],
        descriptor: &[u8],
    ) -> Diagnosis {
        let class = &hierarchy[0];
        let member_kind = if descriptor.starts_with(b"(") { "method" } else { "field" };
        let user = failure.user_note(", used by").unwrap_or_default();
        // A constructor is not inherited.
        let hierarchy = if name == b"<init>" { &hierarchy[..1] } else { hierarchy };
        let similar: Vec<_> =
            hierarchy.iter().filter_map(|it| parse(&it.bytes)).flat_map(|it| same_named(&it, name)).collect();
        let only = if similar.is_empty() { String::new() } else { format!(", and has only {}", abbreviate(&similar)) };
        let diagnosis =
            Diagnosis::new(format!("{class} has no {member_kind} `{}`{user}", format_member(name, descriptor)))
                .about(class)
                .note([format!("{class} came from {}{only}", class.location())])
                .note(inherited(hierarchy))
                .note(changed_by_agents(class));
        if class.is_jdk {
            let release = self.launch.release;
            return diagnosis.help(format!(
                "the caller was built for another JDK than Java {release}; use that JDK, or a build for Java {release}"
            ));
        }
        let has_member = |file: &ClassFile| {
            file.find_method(name, descriptor).is_some() || file.find_field(name, descriptor).is_some()
        };
        let diagnosis = self.with_shadowed(diagnosis, hierarchy, &format!("has the {member_kind}"), has_member);
        let jdk_superclass = class.jdk_superclass.as_ref().filter(|_| diagnosis.help.is_none() && name != b"<init>");
        let mut diagnosis = self.mismatch(diagnosis, self.caller(failure).as_ref(), hierarchy);
        if let Some((help, superclass)) = diagnosis.help.as_mut().zip(jdk_superclass) {
            help.push_str(&format!(
                ". Or the caller was built for another JDK, whose {superclass} has the {member_kind}"
            ));
        }
        diagnosis
    }

    /// The class whose instruction has failed.
    fn caller(&self, failure: &FailureRecord) -> Option<ClassInfo> {
        let site = failure.user_frame.as_ref()?;
        self.loaded(site.loader, site.class.replace('.', "/").as_bytes())
    }

    /// Explains a call on an object whose class does not implement the interface that the call names.
    pub(super) fn unrelated_receiver(
        &self,
        failure: &FailureRecord,
        receiver: &[ClassInfo],
        interface: &ClassInfo,
    ) -> Diagnosis {
        let class = &receiver[0];
        let diagnosis =
            Diagnosis::new(format!("{} does not implement {}", class.with_location(), interface.with_location()))
                .about(class)
                .note(failure.user_note("called by"));
        let implements = |file: &ClassFile| file.interface_names().any(|name| *name == *interface.name);
        self.mismatch(
            self.with_shadowed(diagnosis, receiver, "does", implements),
            self.caller(failure).as_ref(),
            receiver,
        )
    }

    /// Explains an `AbstractMethodError`.
    pub(super) fn unimplemented(
        &self,
        failure: &FailureRecord,
        hierarchy: &[ClassInfo],
        declarer: &ClassInfo,
        name: &[u8],
        descriptor: &[u8],
    ) -> Diagnosis {
        let class = &hierarchy[0];
        let method = format_member(name, descriptor);
        let has_body = |file: &ClassFile| {
            file.find_method(name, descriptor).is_some_and(|it| !it.flags.contains(MethodFlags::ABSTRACT))
        };
        let headline =
            format!("{} does not implement `{method}` of {}", class.with_location(), declarer.with_location());
        let diagnosis = Diagnosis::new(headline).about(class).note(failure.user_note("called by"));
        let others = locations(hierarchy, Some(&declarer.location()));
        let help = if others.is_empty() {
            mixed_builds(&class.location())
        } else {
            let declarer_jar = declarer.location();
            format!(
                "{} and {declarer_jar} are for different versions of {declarer}; use versions that match",
                others.join(" or ")
            )
        };
        self.with_shadowed(diagnosis, hierarchy, "implements it", has_body).help(help)
    }

    /// Explains any other incompatible change: of access, of a class into an interface, of a member into a static one.
    pub(super) fn incompatible(&self, failure: &FailureRecord) -> Option<Diagnosis> {
        let (user, used) = match failure.definition() {
            Some(class) => {
                let file = parse(&class.bytes)?;
                let supertypes = file.super_name().into_iter().chain(file.interface_names());
                let mut supertypes: Vec<_> =
                    supertypes.filter_map(|name| self.loaded(class.loader.id, &name)).collect();
                let is_at_fault = |supertype: &ClassInfo| {
                    failure.facts.iter().any(|fact| matches!(fact, Fact::Supertype(name) if *name == supertype.name))
                };
                supertypes.sort_by_key(|supertype| !is_at_fault(supertype));
                (class.clone(), supertypes.into_iter().next()?)
            }
            None => {
                let named = failure.facts.iter().find_map(|fact| match fact {
                    Fact::Operand(class) => Some(class),
                    _ => None,
                })?;
                // An instruction names an inherited member through a subclass, which is not what has changed.
                let declaring = failure.facts.iter().find_map(|fact| match fact {
                    Fact::DeclaringClass(class) => Some(class),
                    _ => None,
                });
                let used = declaring.unwrap_or(named);
                let user = self.caller(failure)?;
                let is_foreign = failure.facts.iter().any(|fact| matches!(fact, Fact::ForeignReceiver));
                if is_foreign && declaring.is_none() || user.name == used.name {
                    return Some(invalid_instruction(failure, &user));
                }
                (user, used.clone())
            }
        };
        let diagnosis = Diagnosis::new(format!("{} does not fit this {}", user.with_location(), used.with_location()))
            .about(&used)
            .note(failure.user_note("met in"));
        let same_package = ijen_loader::package_of(&user.name) == ijen_loader::package_of(&used.name);
        if failure.kind == ExceptionKind::IllegalAccess && same_package && user.loader.id != used.loader.id {
            let note = format!(
                "their package is split between the loaders {} and {}, which makes it two packages",
                user.loader, used.loader
            );
            return Some(diagnosis.note([note]).help("let one loader define both classes".to_owned()));
        }
        let both = [used, user];
        let diagnosis = self.with_shadowed(diagnosis, &both, "has another version", |_| true);
        Some(self.mismatch(diagnosis, Some(&both[1]), &both[..1]))
    }

    /// Adds advice about the first shadowed copy of one of `classes` that differs from the loaded one and satisfies
    /// `fits`.
    pub(super) fn with_shadowed(
        &self,
        diagnosis: Diagnosis,
        classes: &[ClassInfo],
        claim: &str,
        fits: impl Fn(&ClassFile) -> bool,
    ) -> Diagnosis {
        let shadowed = classes.iter().filter(|class| !class.is_jdk).find_map(|class| {
            // A child's copy loses to its parent's, so the paths of the other loaders count too.
            let loaders = [class.loader.id].into_iter().chain(self.loaders().map(|loader| loader.id()));
            loaders.into_iter().find_map(|loader| {
                let search = self.search(loader);
                let location = class.location();
                let mut losers = search
                    .copies(&class.name)
                    .skip_while(|it| it.location != location)
                    .filter(|it| it.location != location);
                let copy = losers.find(|it| it.bytes != class.bytes && parse(&it.bytes).is_some_and(|it| fits(&it)))?;
                drop(losers);
                Some((class, copy.location, loader))
            })
        });
        let Some((class, loser, loader)) = shadowed else { return diagnosis };
        let search = self.search(loader);
        let winner = class.location();
        let order = "a wildcard lists jars in directory order, which differs between machines";
        let folder = |location: &str| std::path::Path::new(location).parent().map(ToOwned::to_owned);
        let remedy = if loader == class.loader.id {
            search.libraries().unshadow(&winner, &loser)
        } else {
            format!("the parent loader {} is asked first, so update its {winner}", class.loader)
        };
        diagnosis
            .note((search.has_wildcard && folder(&winner) == folder(&loser)).then(|| order.to_owned()))
            .help(format!("{loser} {claim}, but its {class} is shadowed; {remedy}"))
    }

    /// Adds advice for a `user` that was built against other versions of one of the classes `used`.
    pub(super) fn mismatch(&self, diagnosis: Diagnosis, user: Option<&ClassInfo>, used: &[ClassInfo]) -> Diagnosis {
        // A class from the user's own jar was compiled with it.
        let user_jar = user.map(ClassInfo::location);
        let suspects = locations(used, user_jar.as_deref());
        if suspects.is_empty() {
            return diagnosis.help(mixed_builds(&used[0].location()));
        }
        let stated = user.zip(user_jar.as_ref()).into_iter().flat_map(|(user, user_jar)| {
            let search = self.search(user.loader.id);
            suspects.iter().filter_map(move |suspect| search.libraries().version_mismatch(user_jar, suspect))
        });
        let user_jar = user_jar.as_deref().unwrap_or("the caller");
        let help = format!(
            "{user_jar} was built against another version of {}; use versions that match",
            suspects.join(" or of ")
        );
        diagnosis.note(stated).help(help)
    }
}

/// The jars and folders of some classes, without `except`.
fn locations(classes: &[ClassInfo], except: Option<&str>) -> Vec<String> {
    let all: IndexSet<_> = classes.iter().map(ClassInfo::location).collect();
    all.into_iter().filter(|location| Some(&**location) != except).collect()
}

fn mixed_builds(location: &str) -> String {
    format!("{location} has classes of different builds: either it bundles libraries that do not match, or it is stale")
}

/// Explains an instruction that cannot link, although it involves no class but its own and that one's supertypes.
fn invalid_instruction(failure: &FailureRecord, class: &ClassInfo) -> Diagnosis {
    Diagnosis::new(format!("the code of {} breaks a rule of linking: {}", class.with_location(), failure.message))
        .about(class)
        .note(failure.user_note("met in"))
        .note(changed_by_agents(class))
        .help("either the tool that made this code is at fault, or its classes are of different builds".to_owned())
}

/// The member might have been inherited, so the stale jar may be that of a supertype.
fn inherited(hierarchy: &[ClassInfo]) -> Option<String> {
    let foreign: Vec<_> =
        hierarchy.iter().filter(|it| it.source != hierarchy[0].source).map(ClassInfo::with_location).collect();
    (!foreign.is_empty()).then(|| format!("it inherits from {}", abbreviate(&foreign)))
}

/// A note that names the agents which transformed `class`, if any did.
pub fn changed_by_agents(class: &ClassInfo) -> Option<String> {
    let agents: Vec<_> = class.agents.iter().map(|jar| format!("-javaagent:{}", display_path(jar))).collect();
    (!agents.is_empty()).then(|| format!("{class} was changed by {}", agents.join(", then ")))
}
