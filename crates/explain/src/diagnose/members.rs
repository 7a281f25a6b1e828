//! Classes that were compiled against other versions of each other.

use ijen_classfile::{ClassFile, FieldType, JavaStr, MethodDescriptor, MethodFlags};

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{ClassInfo, display_path, parse};
use super::failure::{Fact, FailureRecord};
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
        let similar: Vec<_> =
            hierarchy.iter().filter_map(|it| parse(&it.bytes)).flat_map(|it| same_named(&it, name)).collect();
        let only = if similar.is_empty() { String::new() } else { format!(", and has only {}", abbreviate(&similar)) };
        let diagnosis =
            Diagnosis::new(format!("{class} has no {member_kind} `{}`{user}", format_member(name, descriptor)))
                .note([format!("{class} came from {}{only}", class.location())])
                .note(inherited(hierarchy))
                .note(changed_by_agents(class));
        if class.is_jdk {
            let release = self.launch.release;
            return diagnosis.help(format!(
                "the caller was built for another JDK than Java {release}; compile it with `--release {release}`"
            ));
        }
        let has_member = |file: &ClassFile| {
            file.find_method(name, descriptor).is_some() || file.find_field(name, descriptor).is_some()
        };
        let caller = failure
            .user_frame
            .as_ref()
            .and_then(|site| self.loaded(site.loader, site.class.replace('.', "/").as_bytes()));
        // A class from the caller's own jar was compiled with it, so the member must have been inherited from
        // elsewhere.
        let stale = hierarchy.iter().find(|it| caller.as_ref().is_none_or(|caller| caller.source != it.source));
        let class = stale.unwrap_or(class);
        self.with_shadowed(diagnosis, hierarchy, &format!("has the {member_kind}"), has_member)
            .help(self.mismatch(caller.as_ref(), class))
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
        let help = format!(
            "{} was built for an older {declarer}; upgrade it, or downgrade {}",
            class.location(),
            declarer.location()
        );
        self.with_shadowed(
            Diagnosis::new(headline).note(failure.user_note("called by")),
            hierarchy,
            "implements it",
            has_body,
        )
        .help(help)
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
                let site = failure.user_frame.as_ref()?;
                (self.loaded(site.loader, site.class.replace('.', "/").as_bytes())?, used.clone())
            }
        };
        let diagnosis = Diagnosis::new(format!("{} does not fit this {}", user.with_location(), used.with_location()))
            .note(failure.user_note("met in"));
        let same_package = ijen_loader::package_of(&user.name) == ijen_loader::package_of(&used.name);
        if failure.kind == super::failure::ExceptionKind::IllegalAccess
            && same_package
            && user.loader.id != used.loader.id
        {
            let note = format!(
                "their package is split between the loaders {} and {}, which makes it two packages",
                user.loader, used.loader
            );
            return Some(diagnosis.note([note]).help("let one loader define both classes".to_owned()));
        }
        let both = [used, user];
        Some(
            self.with_shadowed(diagnosis, &both, "has another version", |_| true)
                .help(self.mismatch(Some(&both[1]), &both[0])),
        )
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
            let loaders = [class.loader.id].into_iter().chain(self.history.loaders.keys().rev().copied().take(16));
            loaders.map(|loader| self.search(loader)).find_map(|search| {
                let location = class.location();
                let mut losers = search
                    .copies(&class.name)
                    .skip_while(|it| it.location != location)
                    .filter(|it| it.location != location);
                let copy = losers.find(|it| it.bytes != class.bytes && parse(&it.bytes).is_some_and(|it| fits(&it)))?;
                Some((class, copy.location, search.has_wildcard))
            })
        });
        let Some((class, loser, has_wildcard)) = shadowed else { return diagnosis };
        let winner = class.location();
        let order = "a wildcard lists jars in directory order, which differs between machines";
        let folder = |location: &str| std::path::Path::new(location).parent().map(ToOwned::to_owned);
        diagnosis
            .note((has_wildcard && folder(&winner) == folder(&loser)).then(|| order.to_owned()))
            .help(format!("{loser} {claim}, but its {class} is shadowed; remove {winner}, or put it later"))
    }

    /// Advice for two classes that come from different builds.
    fn mismatch(&self, user: Option<&ClassInfo>, used: &ClassInfo) -> String {
        match user.filter(|user| user.location() != used.location()) {
            Some(user) => format!(
                "{} was built against another version of {}; use versions that match",
                user.location(),
                used.location()
            ),
            None => format!("{} has classes of different builds; rebuild it from clean", used.location()),
        }
    }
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
