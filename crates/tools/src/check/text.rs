//! The report of a check as text.

use super::{CheckReport, Finding, Problem, Severity, Status};
use crate::report::{ERROR, NOTE, Report, STRONG, TextWriter, WARNING, abbreviate, count};

/// How many of a finding's problems are shown. The JSON has them all.
const MAX_PROBLEMS: usize = 5;
/// How many calls are shown at each end of a long path.
const PATH_END: usize = 6;

/// The statuses that are not errors, with their wording.
const NON_ERRORS: [(Status, &str); 5] = [
    (Status::Internal, "within one package of a jar"),
    (Status::Accepted, "in the baseline"),
    (Status::Optional, "optional"),
    (Status::Guarded, "guarded"),
    (Status::Unreachable, "unreachable"),
];

impl Report for CheckReport {
    fn write(&self, out: &mut TextWriter) {
        let shown = self.findings.iter().filter(|finding| self.lists_notes || finding.severity != Severity::Note);
        for finding in shown {
            write_finding(out, finding, self.lists_notes);
        }

        let problems = || self.findings.iter().flat_map(|finding| &finding.problems);
        let tallies = NON_ERRORS.map(|(status, word)| (problems().filter(|it| it.status == status).count(), word));
        let tallies: Vec<_> =
            tallies.iter().filter(|(number, _)| *number > 0).map(|(n, word)| format!("{n} {word}")).collect();
        if !tallies.is_empty() {
            let advice = if self.lists_notes { "" } else { "; --notes lists them" };
            out.annotation(
                "note",
                format_args!("broken references that are no errors: {}{advice}", tallies.join(", ")),
            );
        }
        if !self.reflection.is_empty() {
            out.annotation("note", format_args!("reflection ended the walk at {}", abbreviate(&self.reflection)));
        }
        let errors = count(self.count(Severity::Error), "error");
        let warnings = count(self.count(Severity::Warning), "warning");
        let classes = count(self.classes, "class");
        let methods = count(self.reached_methods, "method");
        let locations = count(self.entries, "place");
        let start = &self.start;
        out.styled(
            0,
            STRONG,
            format_args!("{errors}, {warnings}: {classes} in {locations}, {methods} reached from {start}"),
        );
    }
}

fn write_finding(out: &mut TextWriter, finding: &Finding, lists_all: bool) {
    match finding.severity {
        Severity::Error => out.headline(ERROR, "error", &finding.title),
        Severity::Warning => out.headline(WARNING, "warning", &finding.title),
        Severity::Note => out.headline(NOTE, "note", &finding.title),
    }
    // A warning shows one example.
    let shown = if finding.severity == Severity::Warning && !lists_all { 1 } else { MAX_PROBLEMS };
    for (number, problem) in finding.problems.iter().take(shown).enumerate() {
        let status = NON_ERRORS.iter().find(|(status, _)| *status == problem.status);
        out.line(2, &problem.error);
        out.line(
            4,
            format_args!("{}{}", problem.site, status.map(|(_, word)| format!(": {word}")).unwrap_or_default()),
        );
        if number == 0 && (finding.severity == Severity::Error || finding.severity == Severity::Warning && lists_all) {
            write_path(out, problem);
        }
    }
    if finding.problems.len() > shown {
        out.line(2, format_args!("and {} more", finding.problems.len() - shown));
    }
    for note in &finding.notes {
        out.annotation("note", note);
    }
    if let Some(help) = &finding.help {
        out.annotation("help", help);
    }
    out.blank_line();
}

/// Writes the call path of a problem innermost first, like a stack trace.
fn write_path(out: &mut TextWriter, problem: &Problem) {
    let frames: Vec<_> = problem.path.iter().rev().skip_while(|frame| problem.site.contains(*frame)).collect();
    let omitted = PATH_END..frames.len().saturating_sub(PATH_END);
    for (depth, frame) in frames.iter().enumerate() {
        if omitted.len() < 2 || !omitted.contains(&depth) {
            out.line(4, format_args!("from {frame}"));
        } else if depth == omitted.start {
            out.line(4, format_args!("... {} more", omitted.len()));
        }
    }
}
