//! The trace as text for a terminal.

use std::cmp::Reverse;

use serde::Serialize;

use super::{ClassRecord, Initialization, Trace, TraceOptions, milliseconds, why};
use crate::diagnose::Diagnosis;
use crate::report::{STRONG, WARNING, count};
use crate::{Report, TextWriter};

const MAX_SLOWEST: usize = 5;
const MAX_FINDINGS: usize = 20;
/// Deeper initializations are indented no further.
const MAX_DEPTH: usize = 32;

/// The part of a trace that the options ask to print.
#[derive(Serialize)]
pub(super) struct TraceSummary<'a> {
    pub trace: &'a Trace,
    #[serde(skip)]
    pub options: &'a TraceOptions,
    /// The diagnoses that were not already printed during the run.
    pub findings: Vec<&'a Diagnosis>,
}

impl Report for TraceSummary<'_> {
    fn write(&self, out: &mut TextWriter) {
        let Self { trace, options, findings } = self;
        let is_general = options.why.is_empty() && !options.leaks && options.steps.is_empty();
        if is_general && options.json.is_none() && options.html.is_none() {
            trace.write_tree(out);
        }
        for name in &options.why {
            why::write(trace, name, out);
        }
        if is_general {
            trace.write_slowest(out);
        }
        trace.write_leaks(out);
        let concerns = |it: &&&Diagnosis| is_general || options.why.iter().any(|name| it.headline.contains(&**name));
        let findings: Vec<_> = findings.iter().filter(concerns).collect();
        if !findings.is_empty() {
            out.blank_line();
            out.styled(0, STRONG, "What the program caught or did not notice:");
        }
        for finding in findings.iter().take(MAX_FINDINGS) {
            finding.write(out);
        }
        if findings.len() > MAX_FINDINGS {
            out.line(0, format_args!("and {} more, which --json and --html list", findings.len() - MAX_FINDINGS));
        }
        let own = trace.classes.iter().filter(|record| !record.system);
        let loaded = own.clone().count();
        let initialized = own.filter(|record| record.initialized.is_some()).count();
        let absent = trace.absent.iter().filter(|it| it.first.site.is_some()).count();
        out.blank_line();
        out.line(
            0,
            format_args!(
                "The program: {} loaded, {initialized} initialized, {absent} looked for in vain, in {}",
                count(loaded, "class"),
                milliseconds(trace.duration)
            ),
        );
    }
}

impl Trace {
    /// The initializations of the program's own classes.
    fn own_initializations(&self) -> impl Iterator<Item = (&ClassRecord, &Initialization)> {
        self.classes
            .iter()
            .filter(|record| !record.system)
            .filter_map(|record| Some((record, record.initialized.as_ref()?)))
    }

    fn write_tree(&self, out: &mut TextWriter) {
        let mut all: Vec<_> = self.own_initializations().collect();
        all.sort_by_cached_key(|(_, it)| (it.start.thread, it.start.time, self.outer(it).count()));
        let mut thread = None;
        for (record, it) in all {
            if thread.replace(it.start.thread) != Some(it.start.thread) {
                out.blank_line();
                out.styled(0, STRONG, format_args!("Initialized on thread \"{}\":", self.threads[it.start.thread]));
            }
            let depth = self.outer(it).filter(|outer| !outer.system).count().min(MAX_DEPTH);
            let rule = it.start.trigger.as_deref().unwrap_or_default();
            let site = it
                .start
                .site
                .as_ref()
                .filter(|_| !it.is_for_subclass)
                .map(|site| format!(" in {site}"))
                .unwrap_or_default();
            let outcome = match it.end {
                None => ", not finished",
                Some(_) if it.failed => ", FAILED",
                Some(_) => "",
            };
            out.line(2 + 2 * depth, format_args!("{}  <- {rule}{site}{outcome}", record.name));
        }
    }

    /// The classes whose initializations enclose this one, innermost first.
    pub(super) fn outer(&self, initialization: &Initialization) -> impl Iterator<Item = &ClassRecord> {
        let record = |class_index: Option<usize>| self.classes.get(class_index?);
        std::iter::successors(record(initialization.within), move |it| record(it.initialized.as_ref()?.within))
    }

    fn write_slowest(&self, out: &mut TextWriter) {
        let own_time = |it: &Initialization| self.elapsed(it).saturating_sub(it.nested);
        let mut all: Vec<_> = self.own_initializations().filter(|(_, it)| own_time(it) >= 100).collect();
        all.sort_by_key(|(_, it)| Reverse(own_time(it)));
        if !all.is_empty() {
            out.blank_line();
            out.styled(0, STRONG, "Slowest initializers, without those that they set off:");
        }
        for (record, it) in all.into_iter().take(MAX_SLOWEST) {
            out.line(
                2,
                format_args!(
                    "{:>10}  {} ({} in all)",
                    milliseconds(own_time(it)),
                    record.name,
                    milliseconds(self.elapsed(it))
                ),
            );
        }
    }

    fn write_leaks(&self, out: &mut TextWriter) {
        let Some(leaks) = &self.leaks else { return };
        if leaks.is_empty() {
            out.blank_line();
            out.line(0, "No loader that was closed or replaced is still reachable.");
        }
        for leak in leaks {
            out.blank_line();
            out.headline(
                WARNING,
                "warning",
                format_args!(
                    "{} was {}, but is still reachable ({})",
                    leak.loader,
                    leak.state,
                    count(leak.classes, "class")
                ),
            );
            for (depth, step) in leak.path.iter().enumerate() {
                out.line(2, format_args!("{}{step}", if depth == 0 { "" } else { "  -> " }));
            }
        }
    }
}
