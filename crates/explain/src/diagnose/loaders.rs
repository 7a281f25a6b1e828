//! Failed casts and violated loading constraints, where two loaders have different classes of one name.

use hashbrown::HashMap;
use ijen_classfile::JavaStr;
use ijen_loader::LoaderId;
use ijen_runtime::{Agreement, Context};

use super::Diagnosis;
use super::analysis::Analysis;
use super::descriptions::{ClassInfo, LoaderInfo, Site, is_jdk};
use super::failure::FailureRecord;
use super::members::format_member;
use super::objects::ancestry;

/// How many constraints keep their reason.
const MAX_CONSTRAINTS: usize = 16_384;

/// For each loader and class name, the use that first imposed a loading constraint on them.
#[derive(Default)]
pub struct ConstraintOrigins(HashMap<(LoaderId, Vec<u8>), String>);

impl ConstraintOrigins {
    pub fn add(&mut self, context: &Context, agreement: Agreement<'_>) {
        // Constraints that involve the JDK are common and almost never violated.
        if is_jdk(agreement.user) || is_jdk(agreement.member.class) {
            return;
        }
        if self.0.len() >= MAX_CONSTRAINTS {
            self.0.clear();
        }
        for class in [agreement.user, agreement.member.class] {
            self.0.entry((class.loader().id(), agreement.name.to_vec())).or_insert_with(|| {
                let site = Site::innermost_user(context).filter(|site| site.class == agreement.user.to_string());
                reason(agreement) + &site.map(|site| format!(", in {site}")).unwrap_or_default()
            });
        }
    }
}

/// Describes the use behind a constraint: which class uses or overrides which member of which other.
pub fn reason(Agreement { user, member, .. }: Agreement<'_>) -> String {
    let overrides = user.is_subtype_of(member.class) && user.declared_method(member.name, member.descriptor).is_some();
    format!(
        "{user} {} `{}` of {}",
        if overrides { "overrides" } else { "uses" },
        format_member(&member.name, &member.descriptor),
        member.class
    )
}

impl Analysis<'_> {
    /// Explains a failed cast between two classes of one name.
    pub(super) fn duplicate_class(
        &self,
        failure: &FailureRecord,
        object: &str,
        found: &ClassInfo,
        wanted: &ClassInfo,
    ) -> Diagnosis {
        let bytes = if found.bytes == wanted.bytes { "identical bytes" } else { "different bytes" };
        let locations = match (found.location(), wanted.location()) {
            (first, second) if first == second => format!("both from {first}"),
            (first, second) => format!("from {first} and {second}"),
        };
        let role = if object == found.to_string() {
            "the object's".to_owned()
        } else {
            format!("the one that {object} inherits from")
        };
        let at = failure.user_frame.as_ref().map(|site| format!(" in {site}")).unwrap_or_default();
        Diagnosis::new(format!("two classes are named {wanted} ({bytes}, {locations})"))
            .about(wanted)
            .note([format!("{role} was defined by {}", self.describe_loader(&found.loader))])
            .note([format!("the cast{at} wants that of {}", self.describe_loader(&wanted.loader))])
            .help(self.advise_removal(found, wanted))
    }

    /// Explains a loading constraint that could not be imposed.
    pub(super) fn constraint_violation(
        &self,
        failure: &FailureRecord,
        reason: &str,
        sides: [&(LoaderInfo, Option<ClassInfo>); 2],
        name: &[u8],
    ) -> Diagnosis {
        let [(first, own), (second, other)] = sides;
        let headline = format!("loaders {first} and {second} must agree on {}, since {reason}", JavaStr(name).dotted());
        let has = |(loader, class): &(LoaderInfo, Option<ClassInfo>)| match class {
            Some(class) => format!("{loader} has it from {}", class.location()),
            None => format!("{loader} is already bound to a third loader's"),
        };
        Diagnosis::new(headline)
            .note(sides.map(has))
            .note(failure.user_note("met in"))
            .help(own.as_ref().zip(other.as_ref()).map(|(own, other)| self.advise_removal(own, other)))
    }

    /// Explains a class that `loader` could not load because of an earlier constraint.
    pub(super) fn constrained_load(&self, loader: &LoaderInfo, class: &ClassInfo, existing: &ClassInfo) -> Diagnosis {
        let since = self
            .history
            .constraint_origins
            .0
            .get(&(loader.id, class.name.clone()))
            .map(|reason| format!(", since {reason}"));
        Diagnosis::new(format!(
            "loaders {loader} and {} must agree on {class}{}",
            existing.loader,
            since.unwrap_or_default()
        ))
        .note([
            format!("{loader} finds it in {}", class.location()),
            format!("{} has it from {}", existing.loader, existing.location()),
        ])
        .help(self.advise_removal(class, existing))
    }

    /// The name of a loader, with the location of its first use.
    fn describe_loader(&self, loader: &LoaderInfo) -> String {
        match self.history.loaders.get(&loader.id) {
            Some(Some(site)) => format!("{loader}, first used in {site}"),
            _ => loader.to_string(),
        }
    }

    fn is_descendant_of(&self, child: &LoaderInfo, parent: &LoaderInfo) -> bool {
        let context = self.context;
        let parent = self.context.loader(parent.id);
        context.loader(child.id).zip(parent).is_some_and(|(child, parent)| {
            parent.object(context).is_none_or(|parent| ancestry(context, child).contains(&parent))
        })
    }

    /// Advice on which of two copies of a class to remove.
    fn advise_removal(&self, first: &ClassInfo, second: &ClassInfo) -> String {
        let related = [(first, second), (second, first)]
            .into_iter()
            .find(|(child, parent)| self.is_descendant_of(&child.loader, &parent.loader));
        match related {
            Some((child, parent)) if child.location() != parent.location() && child.source.is_some() => {
                format!(
                    "leave {child} out of {}, so that {} gets it from its parent {}",
                    child.location(),
                    child.loader,
                    parent.loader
                )
            }
            Some((child, parent)) => {
                format!(
                    "{} defined it although its parent {} can see it; let only one of them have it",
                    child.loader, parent.loader
                )
            }
            None => format!("neither loader is a parent of the other; move {first} to a loader that both ask"),
        }
    }
}
