//! Classes that were compiled against other versions of each other.

use ijen_classfile::{ClassFile, FieldType, JavaStr, MethodDescriptor, MethodFlags};

use super::Diagnosis;
use super::case::{Case, Fact};
use super::facts::{Subject, parse, tidy};
use super::inquiry::Inquiry;
use crate::report::some_of;

/// `int size` or `void pad(java.lang.String, int)`.
pub fn spell(name: &[u8], descriptor: &[u8]) -> String {
    match (MethodDescriptor::parse(descriptor), FieldType::parse(descriptor)) {
        (Some(method), _) => method.named(JavaStr(name)).to_string(),
        (_, Some(field)) => format!("{field} {}", JavaStr(name)),
        _ => JavaStr(name).to_string(),
    }
}

fn namesakes(file: &ClassFile, name: &[u8]) -> Vec<String> {
    let members = file
        .methods
        .iter()
        .map(|it| (it.name, it.descriptor))
        .chain(file.fields.iter().map(|it| (it.name, it.descriptor)));
    let members = members.filter(|(other, _)| *file.pool.utf8(*other) == *name);
    members.map(|(_, descriptor)| format!("`{}`", spell(name, &file.pool.utf8(descriptor)))).collect()
}

impl Inquiry<'_> {
    pub(super) fn missing_member(&self, case: &Case, lineage: &[Subject], name: &[u8], descriptor: &[u8]) -> Diagnosis {
        let (class, sort) = (&lineage[0], if descriptor.starts_with(b"(") { "method" } else { "field" });
        let user = case.by(", used by").unwrap_or_default();
        let similar: Vec<_> =
            lineage.iter().filter_map(|it| parse(&it.bytes)).flat_map(|it| namesakes(&it, name)).collect();
        let only = if similar.is_empty() { String::new() } else { format!(", and has only {}", some_of(&similar)) };
        let diagnosis = Diagnosis::new(format!("{class} has no {sort} `{}`{user}", spell(name, descriptor)))
            .note([format!("{class} came from {}{only}", class.place())])
            .note(inherited(lineage))
            .note(changed_by_agents(class));
        if class.is_jdk {
            let release = self.launch.release;
            return diagnosis.help(format!(
                "the caller was built for another JDK than Java {release}; compile it with `--release {release}`"
            ));
        }
        let has_it = |file: &ClassFile| {
            file.find_method(name, descriptor).is_some() || file.find_field(name, descriptor).is_some()
        };
        let caller =
            case.asker.as_ref().and_then(|site| self.loaded(site.loader, site.class.replace('.', "/").as_bytes()));
        // A class that lacks a member of its own jar's making must have meant to inherit it.
        let stale = lineage.iter().find(|it| caller.as_ref().is_none_or(|caller| caller.source != it.source));
        let class = stale.unwrap_or(class);
        self.with_shadowed(diagnosis, lineage, &format!("has the {sort}"), has_it)
            .help(self.mismatch(caller.as_ref(), class))
    }

    pub(super) fn unimplemented(
        &self,
        case: &Case,
        lineage: &[Subject],
        declarer: &Subject,
        name: &[u8],
        descriptor: &[u8],
    ) -> Diagnosis {
        let (class, method) = (&lineage[0], spell(name, descriptor));
        let has_body = |file: &ClassFile| {
            file.find_method(name, descriptor).is_some_and(|it| !it.flags.contains(MethodFlags::ABSTRACT))
        };
        let headline = format!("{} does not implement `{method}` of {}", class.located(), declarer.located());
        let help = format!(
            "{} was built for an older {declarer}; upgrade it, or downgrade {}",
            class.place(),
            declarer.place()
        );
        self.with_shadowed(Diagnosis::new(headline).note(case.by("called by")), lineage, "implements it", has_body)
            .help(help)
    }

    /// Any other change that breaks a client: of access, of a class into an interface, of a member into a static one.
    pub(super) fn incompatible(&self, case: &Case) -> Option<Diagnosis> {
        let (user, used) = match case.definition() {
            Some(class) => {
                let file = parse(&class.bytes)?;
                let supertypes = file.super_name().into_iter().chain(file.interface_names());
                let mut supertypes: Vec<_> =
                    supertypes.filter_map(|name| self.loaded(class.loader.id, &name)).collect();
                let is_at_fault = |supertype: &Subject| {
                    case.facts.iter().any(|fact| matches!(fact, Fact::Supertype(name) if *name == supertype.name))
                };
                supertypes.sort_by_key(|supertype| !is_at_fault(supertype));
                (class.clone(), supertypes.into_iter().next()?)
            }
            None => {
                let named = case.facts.iter().find_map(|fact| match fact {
                    Fact::Operand(class) => Some(class),
                    _ => None,
                })?;
                // An instruction names an inherited member through a subclass, which is not what has changed.
                let declaring = case.facts.iter().find_map(|fact| match fact {
                    Fact::DeclaringClass(class) => Some(class),
                    _ => None,
                });
                let used = declaring.unwrap_or(named);
                let site = case.asker.as_ref()?;
                (self.loaded(site.loader, site.class.replace('.', "/").as_bytes())?, used.clone())
            }
        };
        let diagnosis =
            Diagnosis::new(format!("{} does not fit this {}", user.located(), used.located())).note(case.by("met in"));
        let same_package = ijen_loader::package_of(&user.name) == ijen_loader::package_of(&used.name);
        if case.kind == super::case::Kind::Access && same_package && user.loader.id != used.loader.id {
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

    /// Advises the first copy of one of the classes that lost, differs, and `fits`.
    pub(super) fn with_shadowed(
        &self,
        diagnosis: Diagnosis,
        classes: &[Subject],
        claim: &str,
        fits: impl Fn(&ClassFile) -> bool,
    ) -> Diagnosis {
        let shadowed = classes.iter().filter(|class| !class.is_jdk).find_map(|class| {
            // A child's copy loses to its parent's, so the paths of the other loaders count too.
            let loaders = [class.loader.id].into_iter().chain(self.memory.loaders.keys().rev().copied().take(16));
            loaders.map(|loader| self.search(loader)).find_map(|search| {
                let place = class.place();
                let mut losers =
                    search.copies(&class.name).skip_while(|it| it.place != place).filter(|it| it.place != place);
                let copy = losers.find(|it| it.bytes != class.bytes && parse(&it.bytes).is_some_and(|it| fits(&it)))?;
                Some((class, copy.place, search.has_wildcard))
            })
        });
        let Some((class, loser, has_wildcard)) = shadowed else { return diagnosis };
        let (winner, order) =
            (class.place(), "a wildcard lists jars in directory order, which differs between machines");
        let folder = |place: &str| std::path::Path::new(place).parent().map(ToOwned::to_owned);
        diagnosis
            .note((has_wildcard && folder(&winner) == folder(&loser)).then(|| order.to_owned()))
            .help(format!("{loser} {claim}, but its {class} is shadowed; remove {winner}, or put it later"))
    }

    fn mismatch(&self, user: Option<&Subject>, used: &Subject) -> String {
        match user.filter(|user| user.place() != used.place()) {
            Some(user) => format!(
                "{} was built against another version of {}; use versions that match",
                user.place(),
                used.place()
            ),
            None => format!("{} has classes of different builds; rebuild it from clean", used.place()),
        }
    }
}

/// The member might have been inherited, so the stale jar may be that of a supertype.
fn inherited(lineage: &[Subject]) -> Option<String> {
    let foreign: Vec<_> = lineage.iter().filter(|it| it.source != lineage[0].source).map(Subject::located).collect();
    (!foreign.is_empty()).then(|| format!("it inherits from {}", some_of(&foreign)))
}

pub fn changed_by_agents(class: &Subject) -> Option<String> {
    let agents: Vec<_> = class.agents.iter().map(|jar| format!("-javaagent:{}", tidy(jar))).collect();
    (!agents.is_empty()).then(|| format!("{class} was changed by {}", agents.join(", then ")))
}
