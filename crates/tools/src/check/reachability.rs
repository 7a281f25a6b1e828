//! The reachability analysis: which methods can run, and under which guards.
//!
//! This is rapid type analysis: a virtual call reaches the methods of the classes that reachable code instantiates. The
//! JDK is not analysed, and is assumed to call any of its methods that such a class overrides. A node is visited again
//! when a new path exposes it to more risks.
//!
//! A second pass starts from the classes that frameworks may use by reflection. What only it reaches is undecided.

use std::rc::Rc;

use hashbrown::{HashMap, HashSet};
use ijen_classfile::{Bci, JavaStr};
use ijen_loader::AccessDenial;
use ijen_runtime::{ClassRef, LinkageDetail, MethodRef, Thread};

use super::causes::{baseline_key, format_location};
use super::entry_points::EntryPoints;
use super::exposure::{Exposure, Guard, Risk, Risks};
use super::guards;
use super::inventory::Inventory;
use super::probes::Probes;
use super::program::Program;
use super::scan::{self, BrokenRef, Effect, Referrer, Use};
use super::{Finding, Status, mentions, reflection};
use crate::flow::DecodedMethod;
use crate::jars::is_folder;
use crate::offline::missing_class;

/// The guard for an effect that may or may not happen.
const CONDITIONAL: Guard = Guard { expected: Risks::of(&[Risk::AbsentPackage]), catches_all: false };

/// A broken reference, with its status and the call path that reaches it.
pub struct Reached {
    pub broken: BrokenRef,
    pub status: Status,
    pub path: Vec<String>,
}

/// The result of the analysis.
pub struct Reachability {
    pub start: String,
    pub launch_failure: Option<Finding>,
    pub reached_methods: usize,
    pub broken_refs: Vec<Reached>,
    pub reflection: Vec<String>,
    /// Where the application's own classes come from.
    pub own_source: Option<String>,
    /// The entries whose code the first pass has reached.
    pub used_sources: HashSet<String>,
}

/// One arrival at a node.
#[derive(Clone, Copy)]
struct Visit {
    effect: Effect,
    exposure: Exposure,
    from: Origin,
}

/// The instruction that caused something, as an index into `visits` and an offset. It is `None` for a root.
type Origin = Option<(usize, u16)>;

struct Analyzer<'a> {
    program: &'a Program,
    inventory: &'a Inventory<'a>,
    /// Where the application's own classes come from.
    own_source: Option<String>,
    /// Whether `own_source` is a folder.
    is_unpacked: bool,
    probes: Probes,
    /// The mentions that the first pass has met; `None` in the second.
    postponed: Option<Vec<Visit>>,
    visits: Vec<Visit>,
    /// For each effect, the join of the exposures with which it has been reached.
    exposures: HashMap<Effect, Exposure>,
    bodies: HashMap<MethodRef, Rc<[(Use, Guard)]>>,
    links: HashMap<ClassRef, Result<(), BrokenRef>>,
    /// For each class, the visits that instantiate it or a subtype.
    instances: HashMap<ClassRef, Vec<usize>>,
    /// For each class, the visits that make a virtual call on it.
    dispatches: HashMap<ClassRef, Vec<usize>>,
    broken_refs: indexmap::IndexMap<String, (BrokenRef, Status, Origin)>,
    reflection: Vec<String>,
}

pub fn run(t: &mut Thread, program: &Program, inventory: &Inventory<'_>) -> Reachability {
    let start = EntryPoints::find(t, program, inventory);
    let mut analyzer = Analyzer {
        program,
        inventory,
        is_unpacked: start.own_source.as_deref().is_some_and(is_folder),
        own_source: start.own_source,
        probes: Probes::default(),
        postponed: Some(Vec::new()),
        visits: Vec::new(),
        exposures: HashMap::new(),
        bodies: HashMap::new(),
        links: HashMap::new(),
        instances: HashMap::new(),
        dispatches: HashMap::new(),
        broken_refs: Default::default(),
        reflection: Vec::new(),
    };
    for root in start.roots {
        analyzer.follow(root.as_ref().copied(), Exposure::FULL, None);
    }
    analyzer.visit_from(t, 0);
    let reached_methods = analyzer.bodies.len();
    let reflection = std::mem::take(&mut analyzer.reflection);
    let sources = analyzer.bodies.keys().filter_map(|method| Some(method.class().source()?.to_owned()));
    let used_sources = sources.collect();
    analyzer.follow_mentions(t);
    let broken_refs = std::mem::take(&mut analyzer.broken_refs).into_values();
    Reachability {
        start: start.description,
        launch_failure: start.failure,
        reached_methods,
        broken_refs: broken_refs
            .map(|(broken, status, from)| Reached { broken, status, path: analyzer.path(from) })
            .collect(),
        reflection,
        own_source: analyzer.own_source,
        used_sources,
    }
}

impl Analyzer<'_> {
    /// Makes the queued visits from the one at `first` on, and those that they queue.
    fn visit_from(&mut self, t: &mut Thread, first: usize) {
        let mut next = first;
        while next < self.visits.len() {
            self.visit(t, next);
            next += 1;
        }
    }

    /// The second pass.
    fn follow_mentions(&mut self, t: &mut Thread) {
        let first = self.visits.len();
        for Visit { effect, exposure, from } in self.postponed.take().unwrap_or_default() {
            self.follow(Ok(effect), exposure, from);
        }
        let mut broken: HashSet<_> = self.broken_refs.values().map(|(known, ..)| known.class.clone()).collect();
        for named in mentions::in_resources(t, self.program, self.inventory) {
            // The first pass has met a missing provider if it has reached the loading of its service.
            if named.as_ref().is_err_and(|it| !broken.insert(it.class.clone())) {
                continue;
            }
            let is_library = matches!(named, Ok(Effect::Mention(class)) if !self.is_own(class));
            let exposure = if is_library { Exposure::FULL.through(CONDITIONAL) } else { Exposure::FULL };
            self.follow(named.as_ref().copied(), exposure, None);
        }
        // Libraries come in jars, so a folder has the application's classes even if a library's `main` starts it.
        let folders: Vec<_> = self.inventory.entries.iter().map(|entry| is_folder(&entry.origin)).collect();
        for (name, entry) in self.inventory.visible_classes() {
            let Some(class) = self.program.loader.find_loaded(JavaStr(name)) else { continue };
            if (folders[entry] || self.is_own(class)) && mentions::is_annotated(class) {
                self.follow(Ok(Effect::Mention(class)), Exposure::FULL, None);
                for broken in mentions::broken_annotations(t, class) {
                    self.record(&broken, Exposure::FULL, None);
                }
            }
        }
        self.visit_from(t, first);
    }

    /// Queues a visit to an effect if this path exposes it to more than before, or records a broken reference.
    fn follow(&mut self, outcome: Result<Effect, &BrokenRef>, exposure: Exposure, from: Origin) {
        let effect = match outcome {
            Ok(Effect::Initialize(class) | Effect::Instance(class) | Effect::Mention(class)) if class.is_trusted() => {
                return;
            }
            Ok(Effect::Run(method)) if method.class().is_trusted() => return,
            Ok(effect) => effect,
            Err(broken) => return self.record(broken, exposure, from),
        };
        if let (Effect::Mention(_), Some(postponed)) = (effect, &mut self.postponed) {
            return postponed.push(Visit { effect, exposure, from });
        }
        let known = self.exposures.get(&effect).copied();
        let joined = known.map_or(exposure, |known| known.join(exposure));
        if known != Some(joined) {
            self.exposures.insert(effect, joined);
            self.visits.push(Visit { effect, exposure, from });
        }
    }

    /// Keeps the most serious status with which a broken reference is reached.
    fn record(&mut self, broken: &BrokenRef, exposure: Exposure, from: Origin) {
        let is_wholly_absent =
            missing_class(&broken.error).is_some_and(|it| self.inventory.package_source(it.as_bytes()).is_none());
        let is_concealed =
            matches!(broken.error.detail.as_deref(), Some(LinkageDetail::ModuleAccess(_, AccessDenial::NotExported)));
        let status = if !exposure.exposes(Risk::of(broken.error.kind)) {
            Status::Guarded
        } else if (is_wholly_absent || is_concealed) && !exposure.exposes(Risk::AbsentPackage) {
            Status::Optional
        } else if self.is_internal(broken) {
            Status::Internal
        } else if self.postponed.is_none() {
            Status::Undecided
        } else {
            Status::Reachable
        };
        let key = baseline_key(broken);
        // The second pass enters methods behind the backs of the callers that guard them.
        let outranks = |known: Status| status < known && (self.postponed.is_some() || known != Status::Guarded);
        if self.broken_refs.get(&key).is_none_or(|(_, known, _)| outranks(*known)) {
            self.broken_refs.insert(key, (broken.clone(), status, from));
        }
    }

    /// Whether the reference is an incompatible use within one package of a library's jar.
    fn is_internal(&self, broken: &BrokenRef) -> bool {
        let Referrer::Instruction(method, _) = broken.referrer else { return false };
        let user = method.class();
        let holder = user.loader().find_loaded(JavaStr(&broken.class)).filter(|_| !self.is_own(user));
        let is_sibling = |it: ClassRef| it.shares_package(&user) && it.source() == user.source();
        // A member that is missing may be one that a supertype in another jar should have.
        Risk::of(broken.error.kind) == Risk::Incompatibility && holder.is_some_and(is_sibling)
    }

    /// Whether a class links. If it does not, none of its code runs.
    fn links(&mut self, t: &mut Thread, class: ClassRef, visit: Visit) -> bool {
        let Err(broken) = self.links.entry(class).or_insert_with(|| scan::link(t, class)).clone() else { return true };
        self.record(&broken, visit.exposure, visit.from);
        false
    }

    fn visit(&mut self, t: &mut Thread, id: usize) {
        let visit @ Visit { effect, exposure, from } = self.visits[id];
        match effect {
            Effect::Run(method) if self.links(t, method.class(), visit) => {
                for (it, guard) in &*self.body(t, method) {
                    self.follow(
                        it.outcome.as_ref().copied().map_err(|it| &**it),
                        exposure.through(*guard),
                        Some((id, it.bci)),
                    );
                }
            }
            Effect::Initialize(class) if self.links(t, class, visit) => {
                // JVMS §5.5 step 7.
                let has_defaults =
                    |it: &ClassRef| it.methods().any(|method| !method.is_static() && !method.is_abstract());
                let before =
                    class.superclass().into_iter().chain(class.all_interfaces().iter().copied().filter(has_defaults));
                let initializer = class.declared_method("<clinit>", "()V").map(Effect::Run);
                for effect in before.filter(|_| !class.is_interface()).map(Effect::Initialize).chain(initializer) {
                    self.follow(Ok(effect), exposure, from);
                }
            }
            Effect::Instance(class) if self.links(t, class, visit) => self.instantiate(t, class, id),
            Effect::Mention(class) => {
                for effect in mentions::effects(t, class) {
                    self.follow(Ok(effect), exposure, from);
                }
            }
            Effect::Dispatch(class, _) => {
                self.dispatches.entry(class).or_default().push(id);
                for instance in self.instances.get(&class).cloned().unwrap_or_default() {
                    self.dispatch(t, id, instance);
                }
            }
            _ => {}
        }
    }

    fn instantiate(&mut self, t: &mut Thread, class: ClassRef, id: usize) {
        let Visit { exposure, from, .. } = self.visits[id];
        if !class.is_interface() {
            self.follow(Ok(Effect::Initialize(class)), exposure, from);
        }
        for supertype in class.superclasses().chain(class.all_interfaces().iter().copied()) {
            self.instances.entry(supertype).or_default().push(id);
            for call in self.dispatches.get(&supertype).cloned().unwrap_or_default() {
                self.dispatch(t, call, id);
            }
            for callback in supertype.methods().filter(|it| supertype.is_trusted() && it.table_slot().is_some()) {
                if let [selected] = class.selection(callback)[..] {
                    self.follow(Ok(Effect::Run(selected)), exposure.through(CONDITIONAL), from);
                }
            }
        }
    }

    /// Follows the virtual call of the visit `call` on the object that the visit `instance` created.
    fn dispatch(&mut self, t: &mut Thread, call: usize, instance: usize) {
        let call = self.visits[call];
        let instance = self.visits[instance];
        let (Effect::Dispatch(named, resolved), Effect::Instance(receiver)) = (call.effect, instance.effect) else {
            return;
        };
        let mut exposure = call.exposure.on_object(instance.exposure);
        if receiver != named && !self.is_own(receiver) {
            exposure = exposure.without(CONDITIONAL.expected);
        }
        if receiver.is_interface() {
            // A lambda's own method was reached where it was made.
            if let Some(default) = receiver.find_method(resolved.name(), resolved.descriptor()) {
                self.follow(Ok(Effect::Run(default)), exposure, call.from);
            }
            return;
        }
        match scan::select(t, receiver, resolved) {
            Ok(selected) => self.follow(Ok(Effect::Run(selected)), exposure, call.from),
            Err(broken) => self.record(&broken, exposure, call.from),
        }
    }

    /// Whether a class is surely the application's, and not that of a library with optional parts. A jar can hold both.
    fn is_own(&self, class: ClassRef) -> bool {
        let main_package = self.program.main_class.as_deref().map(ijen_loader::package_of);
        let is_below_main = main_package
            .and_then(|package| {
                class
                    .package()
                    .strip_prefix(package)
                    .filter(|rest| package.is_empty() || matches!(rest, [] | [b'/', ..]))
            })
            .is_some();
        class.source() == self.own_source.as_deref() && (is_below_main || self.is_unpacked)
    }

    /// The uses of a method, each with the guard of its instruction.
    fn body(&mut self, t: &mut Thread, method: MethodRef) -> Rc<[(Use, Guard)]> {
        if method.bytecode().is_none() {
            return Rc::default();
        }
        if let Some(known) = self.bodies.get(&method) {
            return known.clone();
        }
        let decoded = DecodedMethod::of(&method);
        let mut uses = scan::uses(t, method);
        let is_library = !self.is_own(method.class());
        let unknown_targets = reflection::follow(t, self.program, method, &decoded, &mut uses);
        self.reflection.extend(unknown_targets.into_iter().map(|bci| format_location(method, bci)));
        mentions::in_code(t, self.inventory, method, &decoded, &mut uses);
        let guards = guards::of(t, &mut self.probes, method, &decoded, is_library);
        let with_guard = |it: Use| {
            let mut guard = guards[decoded.position(Bci(it.bci))];
            if it.is_deferred && is_library {
                guard.expected = guard.expected | CONDITIONAL.expected;
            }
            (it, guard)
        };
        self.bodies.entry(method).or_insert(uses.into_iter().map(with_guard).collect()).clone()
    }

    /// The call path from a root to `end`.
    fn path(&self, end: Origin) -> Vec<String> {
        let steps = std::iter::successors(end, |&(visit, _)| self.visits[visit].from);
        let frame = |(visit, bci): (usize, u16)| match self.visits[visit].effect {
            Effect::Run(method) => Some(format_location(method, bci)),
            _ => None,
        };
        let mut path: Vec<_> = steps.filter_map(frame).collect();
        path.reverse();
        path
    }
}
