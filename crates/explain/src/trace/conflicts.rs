//! The names that stand for more than one class file or class.

use indexmap::{IndexMap, IndexSet};

use super::{Conflict, Trace};
use crate::diagnose::Shadowed;

/// Groups the classes that shadow a different class file, and those that several loaders define.
pub(super) fn find(trace: &Trace, shadowed: Vec<Shadowed>) -> Vec<Conflict> {
    let mut groups = IndexMap::<String, IndexSet<String>>::new();
    for Shadowed { class, winner, loser } in shadowed {
        groups.entry(format!("{winner} shadows other bytes in {loser}")).or_default().insert(class);
    }
    let mut definers = IndexMap::<&str, Vec<&str>>::new();
    for record in trace.classes.iter().filter(|record| !record.system) {
        definers.entry(&record.name).or_default().push(trace.loader_name(record.loader));
    }
    for (class, loaders) in definers.into_iter().filter(|(_, loaders)| loaders.len() > 1) {
        groups
            .entry(format!("defined by each of {}", crate::report::abbreviate(&loaders)))
            .or_default()
            .insert(class.to_owned());
    }
    groups.into_iter().map(|(title, classes)| Conflict { title, classes: classes.into_iter().collect() }).collect()
}
