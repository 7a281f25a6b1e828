//! The names that stand for more than one class file or class.

use indexmap::{IndexMap, IndexSet};

use super::{Account, Conflict};

/// `shadowed` has each loaded class that hides other bytes, with the place that won and the one that lost.
pub(super) fn find(account: &Account, shadowed: Vec<(String, [String; 2])>) -> Vec<Conflict> {
    let mut groups = IndexMap::<String, IndexSet<String>>::new();
    for (class, [winner, loser]) in shadowed {
        groups.entry(format!("{winner} shadows other bytes in {loser}")).or_default().insert(class);
    }
    let mut definers = IndexMap::<&str, Vec<&str>>::new();
    for life in account.classes.iter().filter(|life| !life.system) {
        definers.entry(&life.name).or_default().push(account.loader_name(life.loader));
    }
    for (class, loaders) in definers.into_iter().filter(|(_, loaders)| loaders.len() > 1) {
        groups
            .entry(format!("defined by each of {}", crate::report::some_of(&loaders)))
            .or_default()
            .insert(class.to_owned());
    }
    groups.into_iter().map(|(title, classes)| Conflict { title, classes: classes.into_iter().collect() }).collect()
}
