//! The trace as text for a terminal.

use std::cmp::Reverse;

use serde::Serialize;

use super::costs::Cost;
use super::{ClassRecord, Finding, Initialization, Trace, TraceOptions, milliseconds, why};
use crate::diagnose::Role;
use crate::report::{ERROR, NOTE, STRONG, WARNING, count};
use crate::{Report, TextWriter};

/// How many entries each list of the summary has, so that all of it fits one screen.
const MAX_LISTED: usize = 3;
/// Deeper initializations are indented no further.
const MAX_DEPTH: usize = 32;

/// The part of a trace that the options ask to print.
#[derive(Serialize)]
pub(super) struct TraceSummary<'a> {
    pub trace: &'a Trace,
    #[serde(skip)]
    pub options: &'a TraceOptions,
}

impl Report for TraceSummary<'_> {
    fn write(&self, out: &mut TextWriter) {
        let Self { trace, options } = self;
        if options.tree {
            trace.write_tree(out);
        }
        for name in &options.why {
            why::write(trace, name, out);
        }
        let is_asked_for = |finding: &&Finding| {
            let class = finding.diagnosis.class.as_deref().unwrap_or_default();
            options.handled || options.why.iter().any(|name| why::name_matches(name, class))
        };
        for finding in trace.findings.iter().filter(|it| !it.was_printed).filter(is_asked_for) {
            finding.write_whole(out);
        }
        trace.write_leaks(out);
        if options.why.is_empty() && !options.leaks && options.steps.is_empty() {
            trace.write_outcome(out, options.handled);
            trace.write_costs(out);
            trace.write_slowest(out);
        }
        if let Some(profile) = &trace.profile {
            profile.write(out);
        }
        trace.write_totals(out);
    }
}

impl Finding {
    fn write_whole(&self, out: &mut TextWriter) {
        if self.role != Role::Handled {
            return self.diagnosis.write(out);
        }
        out.blank_line();
        out.headline(NOTE, "handled", &self.diagnosis.headline);
        self.diagnosis.write_annotations(out);
    }
}

impl Trace {
    /// Writes what went wrong. A diagnosis that has been printed already is only recalled by its headline.
    fn write_outcome(&self, out: &mut TextWriter, lists_handled: bool) {
        let (handled, serious): (Vec<_>, Vec<_>) = self.findings.iter().partition(|it| it.role == Role::Handled);
        out.blank_line();
        out.styled(0, if self.failed { ERROR } else { STRONG }, &self.outcome);
        for finding in serious.iter().take(MAX_LISTED) {
            let label = match finding.role {
                Role::Fatal => "cause",
                Role::Reported => "reported",
                _ => "warning",
            };
            out.line(2, format_args!("{label}: {}", finding.diagnosis.headline));
            if let Some(help) = &finding.diagnosis.help {
                out.line(4, help);
            }
        }
        if serious.len() > MAX_LISTED {
            out.line(2, format_args!("and {} more, which --html lists", serious.len() - MAX_LISTED));
        }
        if !handled.is_empty() && !lists_handled {
            let events = count(handled.len(), "event");
            out.line(2, format_args!("it handled or lived with {events}, such as failed probes; --handled lists them"));
        }
    }

    fn write_costs(&self, out: &mut TextWriter) {
        let sum = |part: fn(&Cost) -> u64| milliseconds(self.costs.iter().map(part).sum());
        let [loading, linking, initializing] = [sum(|it| it.loading), sum(|it| it.linking), sum(|it| it.initializing)];
        out.blank_line();
        out.styled(
            0,
            STRONG,
            format_args!("Classes took {loading} to load, {linking} to link and {initializing} to initialize:"),
        );
        for cost in self.costs.iter().take(MAX_LISTED + 1) {
            let file = cost.source.rsplit("!/").next().unwrap_or_default();
            out.line(2, format_args!("{:>10}  {file} ({})", milliseconds(cost.total()), count(cost.classes, "class")));
        }
    }

    fn write_totals(&self, out: &mut TextWriter) {
        let own = self.classes.iter().filter(|record| !record.system);
        let loaded = count(own.clone().count(), "class");
        let initialized = own.filter(|record| record.initialized.is_some()).count();
        let absent = self.absent.iter().filter(|it| it.first.site.is_some()).count();
        let duration = milliseconds(self.duration);
        out.blank_line();
        out.line(
            0,
            format_args!(
                "The program: {loaded} loaded, {initialized} initialized, {absent} looked for in vain, in {duration}"
            ),
        );
    }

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
        for (record, it) in all.into_iter().take(MAX_LISTED) {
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
