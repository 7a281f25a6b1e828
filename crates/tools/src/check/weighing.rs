//! Weighing the broken references that the analysis cannot show to be reached, by what the jars declare.

use hashbrown::{HashMap, HashSet};
use ijen_classfile::JavaStr;
use ijen_loader::package_of;
use ijen_runtime::Exception;

use super::causes::baseline_key;
use super::exposure::Risks;
use super::inventory::Inventory;
use super::reachability::{Reachability, Reached};
use super::scan::{BrokenRef, Referrer};
use super::{Baseline, Status};
use crate::jars::Need;
use crate::offline::missing_class;

/// Why a broken reference is undecided.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Doubt {
    /// Only a framework's reflection may lead to it.
    Reflection,
    /// It is under a condition, but its jar declares that it needs the package.
    Required,
    /// It is under a condition, and its jar does not say whether it needs the package.
    Undeclared,
    /// No guard is seen, but its jar imports the package as optional.
    OptionalImport,
}

/// A broken reference with its final status.
pub struct Weighed {
    pub reached: Reached,
    pub key: String,
    pub doubt: Option<Doubt>,
}

/// The jar or folder that needs what is missing or does not fit.
pub fn asker_of(inventory: &Inventory<'_>, broken: &BrokenRef) -> Option<String> {
    let user = match broken.referrer {
        Referrer::Instruction(method, _) => method.class().source().map(str::to_owned),
        Referrer::Linking(class) | Referrer::Receiver(class) | Referrer::Annotated(class) => {
            class.source().map(str::to_owned)
        }
        Referrer::Loading => None,
    };
    let Some(missing) = missing_class(&broken.error) else { return user };
    // If the requested class exists, the missing one is something that it needs.
    let listed = || Some(inventory.listing_of(&missing)?.origin.clone());
    inventory.source_of(&broken.class).or_else(listed).or(user)
}

/// Weighs the references that the analysis has reached, and then the rest of `all_broken`. Each key is kept once.
pub fn weigh(
    inventory: &Inventory<'_>,
    baseline: &Baseline,
    analysis: &mut Reachability,
    all_broken: Vec<BrokenRef>,
) -> Vec<Weighed> {
    let reached = std::mem::take(&mut analysis.broken_refs);
    let unreached =
        all_broken.into_iter().map(|broken| Reached { broken, status: Status::Unreachable, path: Vec::new() });
    let mut scale = Scale { inventory, analysis, needs: HashMap::new() };
    let mut seen = HashSet::new();
    let mut all = Vec::new();
    for mut reached in reached.into_iter().chain(unreached) {
        let key = baseline_key(&reached.broken);
        if !seen.insert(key.clone()) {
            continue;
        }
        let mut doubt = scale.doubt(&reached);
        reached.status = match reached.status {
            _ if doubt.is_some() => Status::Undecided,
            Status::Undecided => Status::Optional,
            status => status,
        };
        if reached.status < Status::Accepted && baseline.accepts(&key) {
            reached.status = Status::Accepted;
            doubt = None;
        }
        all.push(Weighed { reached, key, doubt });
    }
    all
}

struct Scale<'a> {
    inventory: &'a Inventory<'a>,
    analysis: &'a Reachability,
    /// By asking jar and package, what the jar declares.
    needs: HashMap<(String, String), Need>,
}

impl Scale<'_> {
    fn doubt(&mut self, Reached { broken, status, .. }: &Reached) -> Option<Doubt> {
        let may_run = match status {
            Status::Reachable => return self.is_optional_import(broken).then_some(Doubt::OptionalImport),
            Status::Undecided | Status::Optional => true,
            Status::Unreachable => !self.analysis.reflection.is_empty() && !has_handler(broken),
            _ => false,
        };
        if !may_run {
            return None;
        }
        let asker = asker_of(self.inventory, broken);
        let missing = missing_class(&broken.error);
        let Some(absent) = missing.filter(|name| self.inventory.package_source(name).is_none()) else {
            let is_suspect =
                *status == Status::Undecided || *status == Status::Unreachable && self.is_mismatch(broken, asker);
            return is_suspect.then_some(Doubt::Reflection);
        };
        let asker = asker?;
        let is_own = Some(&asker) == self.analysis.own_source.as_ref();
        let libraries = &self.inventory.libraries;
        let need = self.needs.entry((asker, JavaStr(package_of(&absent)).dotted()));
        match (need.or_insert_with_key(|(asker, package)| libraries.need(asker, package)), status) {
            (Need::Optional, _) => None,
            (Need::Required(_), Status::Optional) => Some(Doubt::Required),
            (Need::Required(_), _) | (Need::Undeclared, Status::Undecided) => Some(Doubt::Reflection),
            (Need::Undeclared, Status::Optional) => Some(Doubt::Undeclared),
            (Need::Undeclared, _) => is_own.then_some(Doubt::Undeclared),
        }
    }

    fn is_optional_import(&self, broken: &BrokenRef) -> bool {
        let absent = missing_class(&broken.error).filter(|name| self.inventory.package_source(name).is_none());
        absent.zip(asker_of(self.inventory, broken)).is_some_and(|(absent, asker)| {
            self.inventory.libraries.is_optional_import(&asker, &JavaStr(package_of(&absent)).dotted())
        })
    }

    /// Whether a reference shows that two jars outside the JDK are versions that do not fit each other.
    fn is_mismatch(&self, broken: &BrokenRef, asker: Option<String>) -> bool {
        let supplier = match (missing_class(&broken.error), broken.error.kind) {
            (Some(missing), _) => self.inventory.package_source(&missing),
            (
                _,
                Exception::NoSuchMethodError | Exception::NoSuchFieldError | Exception::IncompatibleClassChangeError,
            ) => self.inventory.source_of(&broken.class),
            _ => None,
        };
        supplier.is_some_and(|supplier| !supplier.starts_with("jrt:/") && Some(supplier) != asker)
    }
}

/// Whether the method that has the reference handles linkage errors anywhere.
fn has_handler(broken: &BrokenRef) -> bool {
    let Referrer::Instruction(method, _) = broken.referrer else { return false };
    let mut caught = method.bytecode().into_iter().flat_map(|code| code.handlers()).filter_map(|it| it.catch_type);
    caught.any(|index| !Risks::caught_as(&method.class_file().pool.class_name(index)).is_empty())
}
