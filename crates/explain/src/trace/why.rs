//! `--why`: the history of one class.

use super::{ClassRecord, PhaseStart, Trace, milliseconds};
use crate::TextWriter;
use crate::report::STRONG;

const NEVER_USED: &str = "never initialized: nothing made an instance, used a static member that it declares, \
                          or initialized a subclass (JVMS §5.5)";

/// Whether `given`, which may omit the package, names `class`.
pub(super) fn name_matches(given: &str, class: &str) -> bool {
    // Source code writes a dot where a nested class's name has a dollar.
    let given = given.replace('$', ".");
    let class = class.replace('$', ".");
    class.strip_suffix(&given).is_some_and(|outer| outer.is_empty() || outer.ends_with('.'))
}

/// Writes the history of every class, and every failed lookup, that `name` matches.
pub(super) fn write(trace: &Trace, name: &str, out: &mut TextWriter) {
    let mut is_known = false;
    for record in trace.classes.iter().filter(|record| name_matches(name, &record.name)) {
        is_known = true;
        trace.write_class(record, out);
    }
    for lookup in trace.absent.iter().filter(|lookup| name_matches(name, &lookup.name)) {
        is_known = true;
        out.blank_line();
        out.styled(0, STRONG, format_args!("{} was looked for and not loaded", lookup.name));
        trace.write_phase("asked for", &lookup.first, out);
        out.line(2, format_args!("the loaders asked: {}", trace.loader_names(&lookup.asked)));
    }
    if !is_known {
        out.blank_line();
        out.styled(0, STRONG, format_args!("No loader was asked for {name} while the program ran"));
        out.line(
            2,
            "a constant that the compiler copied needs no class, and some of the JDK's are there from the start",
        );
    }
}

impl Trace {
    fn write_class(&self, record: &ClassRecord, out: &mut TextWriter) {
        let source = record.source.as_ref().map(|source| format!(" from {source}")).unwrap_or_default();
        out.blank_line();
        out.styled(0, STRONG, format_args!("{}, defined by {}{source}", record.name, self.loader_name(record.loader)));
        match &record.loaded {
            Some(phase_start) => self.write_phase("loaded", phase_start, out),
            None => out.line(2, "loaded as the VM started"),
        }
        if !record.asked.is_empty() {
            out.line(2, format_args!("the loaders asked: {}", self.loader_names(&record.asked)));
        }
        if let Some((start, end)) = record.verified.as_ref().zip(record.prepared) {
            out.line(
                2,
                format_args!(
                    "verified and prepared at {}, in {}",
                    milliseconds(start.time),
                    milliseconds(end.saturating_sub(start.time))
                ),
            );
        }
        match &record.initialized {
            Some(it) => {
                self.write_phase("initialized", &it.start, out);
                for outer in self.outer(it).filter(|outer| !outer.system) {
                    let rule =
                        outer.initialized.as_ref().and_then(|it| it.start.trigger.as_deref()).unwrap_or_default();
                    out.line(4, format_args!("while initializing {} ({rule})", outer.name));
                }
                let outcome = match it.end {
                    _ if it.failed => "failed after",
                    Some(_) => "took",
                    None => "had not ended after",
                };
                out.line(2, format_args!("its initialization {outcome} {}", milliseconds(self.elapsed(it))));
            }
            None if record.loaded.is_none() => {}
            None if record.verified.is_some() && record.prepared.is_none() => {
                out.line(2, "never initialized: linking it failed")
            }
            None => out.line(2, NEVER_USED),
        }
        if let Some(time) = record.unloaded {
            out.line(2, format_args!("unloaded at {}", milliseconds(time)));
        }
    }

    fn write_phase(&self, step: &str, phase_start: &PhaseStart, out: &mut TextWriter) {
        let trigger = phase_start.trigger.as_ref().map(|trigger| format!(": {trigger}")).unwrap_or_default();
        out.line(
            2,
            format_args!(
                "{step} at {} on thread \"{}\"{trigger}",
                milliseconds(phase_start.time),
                self.threads[phase_start.thread]
            ),
        );
        for site in phase_start.site.iter().chain(&phase_start.callers) {
            out.line(4, format_args!("at {site}"));
        }
    }
}
