//! A checkup, for people.

use super::{Checkup, Finding, Problem, Severity, Status};
use crate::report::{ERROR, NOTE, Page, Report, STRONG, WARNING, count, some_of};

/// How many of a finding's problems are shown. The JSON has them all.
const MOST_PROBLEMS: usize = 5;
/// How many calls are shown at each end of a long path.
const PATH_END: usize = 6;

const HARMLESS: [(Status, &str); 5] = [
    (Status::Internal, "within one package of a jar"),
    (Status::Accepted, "in the baseline"),
    (Status::Optional, "optional"),
    (Status::Guarded, "guarded"),
    (Status::Unreachable, "unreachable"),
];

impl Report for Checkup {
    fn write(&self, page: &mut Page) {
        let shown = self.findings.iter().filter(|finding| self.lists_notes || finding.severity != Severity::Note);
        shown.for_each(|finding| write_finding(page, finding));

        let problems = || self.findings.iter().flat_map(|finding| &finding.problems);
        let tallies = HARMLESS.map(|(status, word)| (problems().filter(|it| it.status == status).count(), word));
        let tallies: Vec<_> =
            tallies.iter().filter(|(number, _)| *number > 0).map(|(n, word)| format!("{n} {word}")).collect();
        if !tallies.is_empty() {
            let advice = if self.lists_notes { "" } else { "; --notes lists them" };
            page.remark("note", format_args!("broken references that are no errors: {}{advice}", tallies.join(", ")));
        }
        if !self.reflection.is_empty() {
            page.remark("note", format_args!("reflection ended the walk at {}", some_of(&self.reflection)));
        }
        let (errors, warnings) =
            (count(self.count(Severity::Error), "error"), count(self.count(Severity::Warning), "warning"));
        let (classes, methods) = (count(self.classes, "class"), count(self.reached_methods, "method"));
        let (places, start) = (count(self.entries, "place"), &self.start);
        page.styled(
            0,
            STRONG,
            format_args!("{errors}, {warnings}: {classes} in {places}, {methods} reached from {start}"),
        );
    }
}

fn write_finding(page: &mut Page, finding: &Finding) {
    match finding.severity {
        Severity::Error => page.headline(ERROR, "error", &finding.title),
        Severity::Warning => page.headline(WARNING, "warning", &finding.title),
        Severity::Note => page.headline(NOTE, "note", &finding.title),
    }
    for (number, problem) in finding.problems.iter().take(MOST_PROBLEMS).enumerate() {
        let status = HARMLESS.iter().find(|(status, _)| *status == problem.status);
        page.line(2, &problem.error);
        page.line(
            4,
            format_args!("{}{}", problem.site, status.map(|(_, word)| format!(": {word}")).unwrap_or_default()),
        );
        if number == 0 && finding.severity == Severity::Error {
            write_path(page, problem);
        }
    }
    if finding.problems.len() > MOST_PROBLEMS {
        page.line(2, format_args!("and {} more", finding.problems.len() - MOST_PROBLEMS));
    }
    finding.notes.iter().for_each(|note| page.remark("note", note));
    finding.help.iter().for_each(|help| page.remark("help", help));
    page.gap();
}

/// Innermost first, like a stack trace.
fn write_path(page: &mut Page, problem: &Problem) {
    let frames: Vec<_> = problem.path.iter().rev().skip_while(|frame| problem.site.contains(*frame)).collect();
    let omitted = PATH_END..frames.len().saturating_sub(PATH_END);
    for (depth, frame) in frames.iter().enumerate() {
        if omitted.len() < 2 || !omitted.contains(&depth) {
            page.line(4, format_args!("from {frame}"));
        } else if depth == omitted.start {
            page.line(4, format_args!("... {} more", omitted.len()));
        }
    }
}
