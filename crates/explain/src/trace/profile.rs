//! `--profile`: where the threads run and allocate, as two call trees made of samples.

use std::cell::Cell;
use std::cmp::Reverse;
use std::ops::ControlFlow;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};
use std::thread;
use std::time::Duration;

use hashbrown::HashMap;
use ijen_jdk::is_hidden;
use ijen_runtime::{Activity, ClassId, ClassRef, Context, Event};
use indexmap::{IndexMap, IndexSet};
use parking_lot::Mutex;
use serde::Serialize;

use crate::TextWriter;
use crate::diagnose::descriptions::is_jdk;
use crate::diagnose::full_heap::{size, type_name};
use crate::report::{STRONG, count};

const PERIOD: Duration = Duration::from_millis(2);
/// Of a deeper stack, only the innermost frames are kept.
const MAX_DEPTH: usize = 512;
/// A tree of this size gets no more nodes, so a new path is charged to as much of it as the tree has.
const MAX_NODES: usize = 200_000;
const MAX_LISTED: usize = 5;

thread_local! {
    /// What the thread had allocated at its last sample.
    static SAMPLED_BYTES: Cell<u64> = const { Cell::new(0) };
    /// The stack from just before the sampled object was made.
    static ALLOCATING: Cell<Option<Vec<usize>>> = const { Cell::new(None) };
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    /// A method of the program or its libraries.
    Own,
    /// A method of the JDK.
    System,
    /// The class of an allocated object.
    Object,
}

/// What a node of a tree stands for.
#[derive(PartialEq, Eq, Hash, Serialize)]
struct Label {
    name: String,
    kind: Kind,
}

/// A path of calls.
#[derive(Serialize)]
struct Node {
    /// The index of its caller's node, which is an earlier one.
    parent: Option<usize>,
    /// An index into [`Profile::labels`].
    label: usize,
    /// The samples or bytes that are its own, without those of its children.
    weight: u64,
}

/// The result.
#[derive(Serialize)]
pub(super) struct Profile {
    labels: Vec<Label>,
    time: Vec<Node>,
    allocation: Vec<Node>,
}

/// The weight of each node, by its parent and label.
#[derive(Default)]
struct CallTree(IndexMap<(Option<usize>, usize), u64>);

impl CallTree {
    /// Charges a path of labels, outermost first.
    fn add(&mut self, path: &[usize], weight: u64) {
        let mut node = None;
        for &label in path {
            if node.is_some() && self.0.len() >= MAX_NODES && !self.0.contains_key(&(node, label)) {
                break;
            }
            let entry = self.0.entry((node, label));
            node = Some(entry.index());
            entry.or_default();
        }
        if let Some(node) = node {
            self.0[node] += weight;
        }
    }

    fn into_nodes(self) -> Vec<Node> {
        self.0.into_iter().map(|((parent, label), weight)| Node { parent, label, weight }).collect()
    }
}

#[derive(Default)]
struct Samples {
    labels: IndexSet<Label>,
    /// The labels of each live class's methods, by their indexes.
    methods: HashMap<ClassId, HashMap<u16, usize>>,
    time: CallTree,
    allocation: CallTree,
}

impl Samples {
    /// The labels of the thread's frames, outermost first.
    fn stack(&mut self, context: &Context) -> Vec<usize> {
        let mut path = Vec::new();
        let cut = context.walk(|frame| {
            let method = frame.method;
            if is_hidden(method) {
                return ControlFlow::Continue(());
            }
            if path.len() == MAX_DEPTH {
                return ControlFlow::Break(());
            }
            let class = method.class();
            path.push(*self.methods.entry(class.id()).or_default().entry(method.index()).or_insert_with(|| {
                let kind = if is_jdk(class) { Kind::System } else { Kind::Own };
                self.labels.insert_full(Label { name: format!("{class}.{}", method.name()), kind }).0
            }));
            ControlFlow::Continue(())
        });
        path.extend(
            cut.map(|()| self.labels.insert_full(Label { name: "(deep stacks)".into(), kind: Kind::System }).0),
        );
        path.reverse();
        path
    }
}

/// Samples the threads, from the program's first class until [`Profiler::finish`].
pub(super) struct Profiler {
    start: Once,
    is_running: Arc<AtomicBool>,
    samples: Mutex<Samples>,
}

impl Profiler {
    pub fn new() -> Self {
        Self { start: Once::new(), is_running: Arc::default(), samples: Mutex::default() }
    }

    pub fn on_event(&self, context: &Context, event: Event<'_>) {
        if matches!(event, Event::Loaded(class) if !class.loader().is_boot()) {
            self.start.call_once(|| self.start_timer(context));
        }
    }

    fn start_timer(&self, context: &Context) {
        SAMPLED_BYTES.set(context.allocated_bytes());
        self.is_running.store(true, Relaxed);
        let is_running = Arc::clone(&self.is_running);
        let runtime = context.runtime();
        let timer = thread::Builder::new().name("profiler".to_owned()).spawn(move || {
            while is_running.load(Relaxed) {
                for peer in runtime.all_threads() {
                    peer.request_sample();
                }
                runtime.request_allocation_sample();
                thread::sleep(PERIOD);
            }
        });
        if let Err(error) = timer {
            eprintln!("error: --profile cannot start its thread: {error}");
        }
    }

    pub fn on_activity(&self, context: &Context, activity: Activity<'_>) {
        match activity {
            Activity::Sampled => {
                let samples = &mut *self.samples.lock();
                let path = samples.stack(context);
                samples.time.add(&path, 1);
            }
            Activity::Allocating => ALLOCATING.set(Some(self.samples.lock().stack(context))),
            // A sample stands for all that its thread has allocated since the one before.
            Activity::Allocated { class, was_announced } => {
                let samples = &mut *self.samples.lock();
                let mut path = ALLOCATING.take().filter(|_| was_announced).unwrap_or_else(|| samples.stack(context));
                path.push(samples.labels.insert_full(Label { name: type_name(class), kind: Kind::Object }).0);
                let total = context.allocated_bytes();
                samples.allocation.add(&path, total.saturating_sub(SAMPLED_BYTES.replace(total)));
            }
            Activity::ThreadEnding if self.is_running.load(Relaxed) => {
                let samples = &mut *self.samples.lock();
                let label = Label { name: "(threads after their last sample)".into(), kind: Kind::System };
                let path = [samples.labels.insert_full(label).0];
                samples.allocation.add(&path, context.allocated_bytes().saturating_sub(SAMPLED_BYTES.get()));
            }
            _ => {}
        }
    }

    pub fn forget(&self, class: ClassRef) {
        self.samples.lock().methods.remove(&class.id());
    }

    pub fn finish(&self) -> Profile {
        self.is_running.store(false, Relaxed);
        let Samples { labels, time, allocation, .. } = std::mem::take(&mut *self.samples.lock());
        Profile { labels: labels.into_iter().collect(), time: time.into_nodes(), allocation: allocation.into_nodes() }
    }
}

impl Profile {
    /// Writes where the most samples and bytes fell.
    pub fn write(&self, out: &mut TextWriter) {
        let total = |tree: &[Node]| tree.iter().map(|node| node.weight).sum::<u64>();
        let samples = count(total(&self.time) as usize, "sample");
        let bytes = size(total(&self.allocation));
        for (tree, title) in
            [(&self.time, format!("Time, in {samples}:")), (&self.allocation, format!("Allocation, about {bytes}:"))]
        {
            let mut weights = IndexMap::<_, u64>::new();
            for node in tree.iter().filter(|node| node.weight > 0) {
                *weights.entry(self.describe(tree, node)).or_default() += node.weight;
            }
            weights.sort_by_cached_key(|_, &weight| Reverse(weight));
            out.blank_line();
            out.styled(0, STRONG, title);
            for (place, &weight) in weights.iter().take(MAX_LISTED) {
                out.line(2, format_args!("{:>5.1}%  {place}", weight as f64 * 100.0 / total(tree) as f64));
            }
        }
    }

    /// A node's name, with the nearest of the program's methods that it is under.
    fn describe(&self, tree: &[Node], node: &Node) -> String {
        let name = &self.labels[node.label].name;
        let path = std::iter::successors(Some(node), |it| Some(&tree[it.parent?]));
        match path.map(|it| &self.labels[it.label]).find(|label| label.kind == Kind::Own) {
            Some(own) if own.name != *name => format!("{name}, under {}", own.name),
            _ => name.clone(),
        }
    }
}
