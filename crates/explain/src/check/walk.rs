//! Which methods can run, and with which guards above them.
//!
//! A virtual call reaches the methods of the classes that reached code instantiates. The JDK is not entered; instead,
//! it is taken to call whatever such a class overrides of it. A node is visited again when a path exposes it to more.

use std::path::Path;
use std::rc::Rc;

use hashbrown::HashMap;
use ijen_classfile::{Bci, JavaStr};
use ijen_loader::AccessDenial;
use ijen_runtime::{ClassRef, LinkageDetail, MethodRef, Thread};

use super::causes::{Reached, key_of, place};
use super::exposure::{Exposure, Guard, Risk, Risks};
use super::guards::{self, Flow};
use super::inventory::Inventory;
use super::probes::Probes;
use super::program::Program;
use super::scan::{self, Asker, Break, Effect, Use};
use super::start::Start;
use super::{Finding, Status, reflection};
use crate::world::missing_class;

/// For a step that may or may not happen.
const PERHAPS: Guard = Guard { expected: Risks::of(&[Risk::AbsentPackage]), catches_all: false };

pub struct Walk {
    pub start: String,
    pub launch_failure: Option<Finding>,
    pub reached_methods: usize,
    pub breaks: Vec<Reached>,
    pub reflection: Vec<String>,
}

/// One arrival at a node.
#[derive(Clone, Copy)]
struct Visit {
    effect: Effect,
    exposure: Exposure,
    from: Origin,
}

/// The visit of a method, and the offset in it, that something follows from; none for the start.
type Origin = Option<(usize, u16)>;

struct Walker<'a> {
    program: &'a Program,
    inventory: &'a Inventory<'a>,
    /// Where the application's own classes come from.
    own_source: Option<String>,
    /// Whether that is a folder.
    is_unpacked: bool,
    probes: Probes,
    visits: Vec<Visit>,
    best: HashMap<Effect, Exposure>,
    bodies: HashMap<MethodRef, Rc<[(Use, Guard)]>>,
    links: HashMap<ClassRef, Result<(), Break>>,
    /// By class, the visits that instantiate it or a subtype, and those that dispatch on it.
    instances: HashMap<ClassRef, Vec<usize>>,
    dispatches: HashMap<ClassRef, Vec<usize>>,
    breaks: indexmap::IndexMap<String, (Break, Status, Origin)>,
    reflection: Vec<String>,
}

pub fn run(t: &mut Thread, program: &Program, inventory: &Inventory<'_>) -> Walk {
    let start = Start::find(t, program, inventory);
    let mut walker = Walker {
        program,
        inventory,
        is_unpacked: start.own_source.as_ref().is_some_and(|it| it.ends_with('/') || Path::new(it).is_dir()),
        own_source: start.own_source,
        probes: Probes::default(),
        visits: Vec::new(),
        best: HashMap::new(),
        bodies: HashMap::new(),
        links: HashMap::new(),
        instances: HashMap::new(),
        dispatches: HashMap::new(),
        breaks: Default::default(),
        reflection: Vec::new(),
    };
    for root in start.roots {
        walker.follow(root.as_ref().copied(), Exposure::FULL, None);
    }
    let mut next = 0;
    while next < walker.visits.len() {
        walker.visit(t, next);
        next += 1;
    }
    let breaks = std::mem::take(&mut walker.breaks).into_values();
    Walk {
        start: start.description,
        launch_failure: start.failure,
        reached_methods: walker.bodies.len(),
        breaks: breaks.map(|(broken, status, from)| Reached { broken, status, path: walker.path(from) }).collect(),
        reflection: walker.reflection,
    }
}

impl Walker<'_> {
    fn follow(&mut self, outcome: Result<Effect, &Break>, exposure: Exposure, from: Origin) {
        let effect = match outcome {
            Ok(Effect::Initialize(class) | Effect::Instance(class)) if class.is_trusted() => return,
            Ok(Effect::Run(method)) if method.class().is_trusted() => return,
            Ok(effect) => effect,
            Err(broken) => return self.record(broken, exposure, from),
        };
        let known = self.best.get(&effect).copied();
        let joined = known.map_or(exposure, |known| known.join(exposure));
        if known != Some(joined) {
            self.best.insert(effect, joined);
            self.visits.push(Visit { effect, exposure, from });
        }
    }

    fn record(&mut self, broken: &Break, exposure: Exposure, from: Origin) {
        let is_wholly_absent =
            missing_class(&broken.error).is_some_and(|it| self.inventory.home_of_package(it.as_bytes()).is_none());
        let is_concealed =
            matches!(broken.error.detail.as_deref(), Some(LinkageDetail::ModuleAccess(_, AccessDenial::NotExported)));
        let status = match exposure.exposes(Risk::of(broken.error.kind)) {
            false => Status::Guarded,
            true if (is_wholly_absent || is_concealed) && !exposure.exposes(Risk::AbsentPackage) => Status::Optional,
            true if self.is_internal(broken) => Status::Internal,
            true => Status::Reachable,
        };
        let key = key_of(broken);
        if self.breaks.get(&key).is_none_or(|(_, known, _)| status < *known) {
            self.breaks.insert(key, (broken.clone(), status, from));
        }
    }

    fn is_internal(&self, broken: &Break) -> bool {
        let Asker::Instruction(method, _) = broken.asker else { return false };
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
                    self.follow(Ok(Effect::Run(selected)), exposure.through(PERHAPS), from);
                }
            }
        }
    }

    fn dispatch(&mut self, t: &mut Thread, call: usize, instance: usize) {
        let (call, instance) = (self.visits[call], self.visits[instance]);
        let (Effect::Dispatch(named, resolved), Effect::Instance(receiver)) = (call.effect, instance.effect) else {
            return;
        };
        let mut exposure = call.exposure.on_object(instance.exposure);
        if receiver != named && !self.is_own(receiver) {
            exposure = exposure.without(PERHAPS.expected);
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

    fn body(&mut self, t: &mut Thread, method: MethodRef) -> Rc<[(Use, Guard)]> {
        if method.bytecode().is_none() {
            return Rc::default();
        }
        if let Some(known) = self.bodies.get(&method) {
            return known.clone();
        }
        let (flow, mut uses, is_library) = (Flow::of(&method), scan::uses(t, method), !self.is_own(method.class()));
        let dead_ends = reflection::follow(t, self.program, method, &flow, &mut uses);
        self.reflection.extend(dead_ends.into_iter().map(|bci| place(method, bci)));
        let guards = guards::of(t, &mut self.probes, method, &flow, is_library);
        let with_guard = |it: Use| {
            let mut guard = guards[flow.position(Bci(it.bci))];
            if it.is_deferred && is_library {
                guard.expected = guard.expected | PERHAPS.expected;
            }
            (it, guard)
        };
        self.bodies.entry(method).or_insert(uses.into_iter().map(with_guard).collect()).clone()
    }

    fn path(&self, end: Origin) -> Vec<String> {
        let steps = std::iter::successors(end, |&(visit, _)| self.visits[visit].from);
        let frame = |(visit, bci): (usize, u16)| match self.visits[visit].effect {
            Effect::Run(method) => Some(place(method, bci)),
            _ => None,
        };
        let mut path: Vec<_> = steps.filter_map(frame).collect();
        path.reverse();
        path
    }
}
