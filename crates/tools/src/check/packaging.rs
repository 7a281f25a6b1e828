//! The findings on jars that were repacked badly.

use hashbrown::HashSet;

use super::inventory::Inventory;
use super::{Cause, Finding, Severity};
use crate::jars::{lost_versions, signature_fault};
use crate::report::{abbreviate, count};

/// Finds stale signatures and lost versions. `used` has the entries whose code is certainly reachable.
pub fn findings(inventory: &Inventory<'_>, release: u16, used: &HashSet<String>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for entry in &inventory.entries {
        let origin = &entry.origin;
        let about = |severity, title| Finding {
            supplier: Some(origin.clone()),
            ..Finding::new(severity, Cause::Packaging, title)
        };
        if let Some(fault) = signature_fault(entry.source) {
            // Whether a nested jar's signature is checked is up to the loader of the archive.
            let severity =
                if used.contains(origin) && !origin.contains("!/") { Severity::Error } else { Severity::Warning };
            let title = format!("the signature of {origin} is invalid: {fault}");
            findings.push(Finding { help: Some(fault.help()), ..about(severity, title) });
        }
        let lost: Vec<_> = lost_versions(entry.source, release).iter().map(|name| name.replace('/', ".")).collect();
        if !lost.is_empty() {
            let title = format!("{origin} has {} in META-INF/versions, which Java ignores", count(lost.len(), "class"));
            let help = Some("add `Multi-Release: true` to its manifest".to_owned());
            findings.push(Finding { notes: vec![abbreviate(&lost)], help, ..about(Severity::Warning, title) });
        }
    }
    findings
}
