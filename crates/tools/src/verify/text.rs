//! The report of a verification as text.

use indexmap::IndexMap;

use super::{Fault, Unjudged, VerifyReport};
use crate::report::{ERROR, Report, STRONG, TextWriter, WARNING, abbreviate, count};

/// How many reasons are named. The JSON has them all.
const MAX_REASONS: usize = 20;

impl Report for VerifyReport {
    fn write(&self, out: &mut TextWriter) {
        for fault in &self.faults {
            write_fault(out, fault);
        }
        if !self.unjudged.is_empty() {
            write_unjudged(out, &self.unjudged);
        }
        let classes = count(self.classes, "class");
        let faults = count(self.faults.len(), "fault");
        let unjudged = self.unjudged.len();
        out.styled(0, STRONG, format_args!("{classes}: {} verified, {faults}, {unjudged} not judged", self.verified));
    }
}

fn write_fault(out: &mut TextWriter, fault: &Fault) {
    out.headline(ERROR, "error", format_args!("{}: {}", fault.error, fault.message));
    let method = fault.method.as_ref().map(|method| format!(".{method}")).unwrap_or_default();
    out.line(2, format_args!("--> {}{method} in {}", fault.class, fault.source));
    for line in &fault.code {
        if Some(line.offset) == fault.offset {
            out.styled(2, ERROR, format_args!("> {:5}: {}", line.offset, line.text));
        } else {
            out.line(2, format_args!("| {:5}: {}", line.offset, line.text));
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
        if let Some(text) = text {
            out.annotation(label, text);
        }
    }
    out.blank_line();
}

fn write_unjudged(out: &mut TextWriter, unjudged: &[Unjudged]) {
    let mut by_reason: IndexMap<String, Vec<&str>> = IndexMap::new();
    for class in unjudged {
        let reason = class.missing.as_ref().map_or_else(|| class.reason.clone(), |name| format!("{name} is missing"));
        by_reason.entry(reason).or_default().push(&class.class);
    }
    by_reason.sort_by(|_, first, _, second| second.len().cmp(&first.len()));
    out.headline(WARNING, "warning", format_args!("{} could not be judged", count(unjudged.len(), "class")));
    for (reason, classes) in by_reason.iter().take(MAX_REASONS) {
        out.line(2, format_args!("{reason}: {}", abbreviate(classes)));
    }
    if by_reason.len() > MAX_REASONS {
        out.line(2, format_args!("and for {} more", count(by_reason.len() - MAX_REASONS, "reason")));
    }
    out.annotation("help", "give their dependencies with -cp; --json lists every class");
    out.blank_line();
}
