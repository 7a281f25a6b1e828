//! A verdict, for people.

use indexmap::IndexMap;

use super::{Fault, Unjudged, Verdict};
use crate::report::{ERROR, Page, Report, STRONG, WARNING, count, some_of};

/// How many reasons are named. The JSON has them all.
const MOST_REASONS: usize = 20;

impl Report for Verdict {
    fn write(&self, page: &mut Page) {
        self.faults.iter().for_each(|fault| write_fault(page, fault));
        if !self.unjudged.is_empty() {
            write_unjudged(page, &self.unjudged);
        }
        let (classes, faults) = (count(self.classes, "class"), count(self.faults.len(), "fault"));
        let unjudged = self.unjudged.len();
        page.styled(0, STRONG, format_args!("{classes}: {} verified, {faults}, {unjudged} not judged", self.verified));
    }
}

fn write_fault(page: &mut Page, fault: &Fault) {
    page.headline(ERROR, "error", format_args!("{}: {}", fault.error, fault.message));
    let method = fault.method.as_ref().map(|method| format!(".{method}")).unwrap_or_default();
    page.line(2, format_args!("--> {}{method} in {}", fault.class, fault.source));
    for line in &fault.code {
        if Some(line.offset) == fault.offset {
            page.styled(2, ERROR, format_args!("> {:5}: {}", line.offset, line.text));
        } else {
            page.line(2, format_args!("| {:5}: {}", line.offset, line.text));
        }
    }
    let list = |types: &Option<Vec<String>>| types.as_ref().map(|types| format!("[{}]", types.join(", ")));
    let remarks = [
        ("reason", fault.reason.clone()),
        ("expected", fault.expected.clone()),
        ("found", fault.found.clone()),
        ("locals", list(&fault.locals)),
        ("stack", list(&fault.stack)),
    ];
    for (label, text) in remarks {
        text.inspect(|text| page.remark(label, text));
    }
    page.gap();
}

fn write_unjudged(page: &mut Page, unjudged: &[Unjudged]) {
    let mut by_reason: IndexMap<String, Vec<&str>> = IndexMap::new();
    for class in unjudged {
        let reason = class.missing.as_ref().map_or_else(|| class.reason.clone(), |name| format!("{name} is missing"));
        by_reason.entry(reason).or_default().push(&class.class);
    }
    by_reason.sort_by(|_, first, _, second| second.len().cmp(&first.len()));
    page.headline(WARNING, "warning", format_args!("{} could not be judged", count(unjudged.len(), "class")));
    for (reason, classes) in by_reason.iter().take(MOST_REASONS) {
        page.line(2, format_args!("{reason}: {}", some_of(classes)));
    }
    if by_reason.len() > MOST_REASONS {
        page.line(2, format_args!("and for {} more", count(by_reason.len() - MOST_REASONS, "reason")));
    }
    page.remark("help", "give their dependencies with -cp; --json lists every class");
    page.gap();
}
