//! Two loaders that mean different classes by one name.

use hashbrown::HashMap;
use ijen_classfile::JavaStr;
use ijen_loader::LoaderId;
use ijen_runtime::{Agreement, Context};

use super::Diagnosis;
use super::case::Case;
use super::facts::{Owner, Site, Subject, is_jdk};
use super::fields::ancestry;
use super::inquiry::Inquiry;
use super::members::spell;

/// How many constraints keep their reason.
const MAX_TIES: usize = 16_384;

/// What first made a loader agree with another on a name.
#[derive(Default)]
pub struct Ties(HashMap<(LoaderId, Vec<u8>), String>);

impl Ties {
    pub fn add(&mut self, context: &Context, agreement: Agreement<'_>) {
        // Every loader gets the JDK's classes from the JDK, unless it goes out of its way.
        if is_jdk(agreement.user) || is_jdk(agreement.member.class) {
            return;
        }
        if self.0.len() >= MAX_TIES {
            self.0.clear();
        }
        for class in [agreement.user, agreement.member.class] {
            self.0.entry((class.loader().id(), agreement.name.to_vec())).or_insert_with(|| {
                let site = Site::of_user(context).filter(|site| site.class == agreement.user.to_string());
                reason(agreement) + &site.map(|site| format!(", in {site}")).unwrap_or_default()
            });
        }
    }
}

/// `p.A uses `void m(p.T)` of p.B`.
pub fn reason(Agreement { user, member, .. }: Agreement<'_>) -> String {
    let overrides = user.is_subtype_of(member.class) && user.declared_method(member.name, member.descriptor).is_some();
    format!(
        "{user} {} `{}` of {}",
        if overrides { "overrides" } else { "uses" },
        spell(&member.name, &member.descriptor),
        member.class
    )
}

impl Inquiry<'_> {
    pub(super) fn twins(&self, case: &Case, object: &str, found: &Subject, wanted: &Subject) -> Diagnosis {
        let bytes = if found.bytes == wanted.bytes { "identical bytes" } else { "different bytes" };
        let places = match (found.place(), wanted.place()) {
            (first, second) if first == second => format!("both from {first}"),
            (first, second) => format!("from {first} and {second}"),
        };
        let role = if object == found.to_string() {
            "the object's".to_owned()
        } else {
            format!("the one that {object} inherits from")
        };
        let at = case.asker.as_ref().map(|site| format!(" in {site}")).unwrap_or_default();
        Diagnosis::new(format!("two classes are named {wanted} ({bytes}, {places})"))
            .note([format!("{role} was defined by {}", self.introduce(&found.loader))])
            .note([format!("the cast{at} wants that of {}", self.introduce(&wanted.loader))])
            .help(self.which_to_drop(found, wanted))
    }

    pub(super) fn disagreement(
        &self,
        case: &Case,
        reason: &str,
        sides: [&(Owner, Option<Subject>); 2],
        name: &[u8],
    ) -> Diagnosis {
        let [(first, own), (second, other)] = sides;
        let headline = format!("loaders {first} and {second} must agree on {}, since {reason}", JavaStr(name).dotted());
        let has = |(loader, class): &(Owner, Option<Subject>)| match class {
            Some(class) => format!("{loader} has it from {}", class.place()),
            None => format!("{loader} is already bound to a third loader's"),
        };
        Diagnosis::new(headline)
            .note(sides.map(has))
            .note(case.by("met in"))
            .help(own.as_ref().zip(other.as_ref()).map(|(own, other)| self.which_to_drop(own, other)))
    }

    pub(super) fn bound(&self, loader: &Owner, class: &Subject, existing: &Subject) -> Diagnosis {
        let since = self.memory.ties.0.get(&(loader.id, class.name.clone())).map(|reason| format!(", since {reason}"));
        Diagnosis::new(format!(
            "loaders {loader} and {} must agree on {class}{}",
            existing.loader,
            since.unwrap_or_default()
        ))
        .note([
            format!("{loader} finds it in {}", class.place()),
            format!("{} has it from {}", existing.loader, existing.place()),
        ])
        .help(self.which_to_drop(class, existing))
    }

    fn introduce(&self, loader: &Owner) -> String {
        match self.memory.loaders.get(&loader.id) {
            Some(Some(site)) => format!("{loader}, first used in {site}"),
            _ => loader.to_string(),
        }
    }

    fn descends(&self, child: &Owner, parent: &Owner) -> bool {
        let (context, parent) = (self.context, self.context.loader(parent.id));
        context.loader(child.id).zip(parent).is_some_and(|(child, parent)| {
            parent.object(context).is_none_or(|parent| ancestry(context, child).contains(&parent))
        })
    }

    fn which_to_drop(&self, first: &Subject, second: &Subject) -> String {
        let related = [(first, second), (second, first)]
            .into_iter()
            .find(|(child, parent)| self.descends(&child.loader, &parent.loader));
        match related {
            Some((child, parent)) if child.place() != parent.place() && child.source.is_some() => {
                format!(
                    "leave {child} out of {}, so that {} gets it from its parent {}",
                    child.place(),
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
