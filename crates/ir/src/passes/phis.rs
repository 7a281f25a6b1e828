//! Removing the phis that can have only one value.

use super::Replacements;
use crate::{Graph, Schedule};

/// Returns whether there were any.
pub(super) fn remove_redundant(graph: &mut Graph, schedule: &Schedule) -> bool {
    let mut replacements = Replacements::default();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &block in &schedule.order {
            let mut phis = std::mem::take(&mut graph[block].phis);
            phis.retain(|&phi| {
                let mut others = graph[phi].inputs.iter().map(|&it| replacements.resolve(it)).filter(|&it| it != phi);
                let first = others.next().expect("a phi has an input from outside its loop");
                if others.any(|other| other != first) {
                    return true;
                }
                replacements.insert(phi, first);
                has_changed = true;
                false
            });
            graph[block].phis = phis;
        }
    }
    replacements.apply(graph)
}
