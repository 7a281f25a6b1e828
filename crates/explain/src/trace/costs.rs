//! Where the time went: to loading, linking or initializing, and to the classes of which jar.

use std::cmp::Reverse;

use indexmap::IndexMap;
use serde::Serialize;

use super::Trace;

/// The time spent on the classes of one source, on all threads. A step's time excludes that of the steps within it.
#[derive(Default, Serialize)]
pub(super) struct Cost {
    pub source: String,
    pub classes: usize,
    pub loading: u64,
    pub linking: u64,
    pub initializing: u64,
}

impl Cost {
    pub fn total(&self) -> u64 {
        self.loading + self.linking + self.initializing
    }
}

#[derive(Clone, Copy)]
enum Step {
    Loading,
    Linking,
    Initializing,
}

/// One step for one class.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub thread: usize,
    pub start: u64,
    pub end: u64,
}

/// The costs by source, the highest first.
pub(super) fn by_source(trace: &Trace) -> Vec<Cost> {
    let mut costs = IndexMap::<&str, Cost>::new();
    let mut spans = Vec::new();
    for record in &trace.classes {
        let source = match &record.source {
            _ if record.system => "the JDK, and hidden classes",
            Some(source) => source,
            None => "generated classes",
        };
        let entry = costs.entry(source);
        let index = entry.index();
        entry.or_insert_with(|| Cost { source: source.to_owned(), ..Cost::default() }).classes += 1;
        let linking = record.verified.as_ref().zip(record.prepared).map(|(it, end)| (it, end, Step::Linking));
        let initializing = record.initialized.as_ref().and_then(|it| Some((&it.start, it.end?, Step::Initializing)));
        for (it, end, step) in linking.into_iter().chain(initializing) {
            spans.push((Span { thread: it.thread, start: it.time, end }, step, index));
        }
        spans.extend(record.loading.map(|span| (span, Step::Loading, index)));
    }
    let mut costs: Vec<_> = costs.into_values().collect();
    spans.sort_by_key(|(span, ..)| (span.thread, span.start, Reverse(span.end)));
    let own = own_times(&spans.iter().map(|(span, ..)| *span).collect::<Vec<_>>());
    for ((_, step, index), time) in spans.into_iter().zip(own) {
        let cost = &mut costs[index];
        *match step {
            Step::Loading => &mut cost.loading,
            Step::Linking => &mut cost.linking,
            Step::Initializing => &mut cost.initializing,
        } += time;
    }
    costs.sort_by_key(|cost| Reverse(cost.total()));
    costs
}

/// The length of each span without the spans within it. They are sorted by thread and start, the outer first.
fn own_times(spans: &[Span]) -> Vec<u64> {
    let mut own: Vec<_> = spans.iter().map(|span| span.end.saturating_sub(span.start)).collect();
    let mut open: Vec<usize> = Vec::new();
    for (index, span) in spans.iter().enumerate() {
        open.retain(|&outer| spans[outer].thread == span.thread && spans[outer].end > span.start);
        if let Some(&outer) = open.last() {
            own[outer] = own[outer].saturating_sub(span.end.min(spans[outer].end).saturating_sub(span.start));
        }
        open.push(index);
    }
    own
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_time_counts_once() {
        let spans = [(0, 0, 100), (0, 10, 40), (0, 20, 25), (0, 40, 50), (1, 5, 15)];
        assert_eq!(own_times(&spans.map(|(thread, start, end)| Span { thread, start, end })), [60, 25, 5, 10, 10]);
    }
}
