//! Random programs, run on the heap and on a plain graph that says what the heap must hold.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::Relaxed;

use ijen_heap::layout::ARRAY_DATA;
use ijen_heap::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::world::*;

const ROOTS: usize = 12;

/// An object's index in the weak table, also stored as its hash. 0 is null.
type Id = usize;

/// A root, and the slots to follow from it for as long as they are not null.
type Path = (usize, Vec<usize>);

#[derive(Clone, Debug)]
enum Step {
    /// Puts a new object in a root. Its first slot, or its referent, gets the object at `holding`.
    New {
        class: ClassId,
        len: usize,
        root: usize,
        holding: Path,
        seed: usize,
    },
    Store {
        holder: Path,
        slot: usize,
        value: Option<Path>,
    },
    Load {
        root: usize,
        value: Option<Path>,
    },
    Clone {
        root: usize,
        original: Path,
    },
    ClassRoot {
        class: usize,
        value: Path,
    },
    Minor,
    Full,
    StartCycle,
    Advance(u32),
}

fn step() -> impl Strategy<Value = Step> {
    let path = || (0..ROOTS, prop::collection::vec(0..1_000_000_usize, 0..3));
    let len = prop_oneof![12 => 0..40_usize, 2 => 0..3000_usize, 1 => 0..30_000_usize];
    let class = prop_oneof![
        Just(NODE),
        Just(OBJECTS),
        (1..CLASSES as u32).prop_map(ClassId),
        (SOFT.0..=PHANTOM.0).prop_map(ClassId)
    ];
    prop_oneof![
        30 => (class, len, 0..ROOTS, path(), any::<usize>())
            .prop_map(|(class, len, root, holding, seed)| Step::New { class, len, root, holding, seed }),
        20 => (path(), 0..1_000_000_usize, prop::option::weighted(0.9, path()))
            .prop_map(|(holder, slot, value)| Step::Store { holder, slot, value }),
        4 => (0..ROOTS, prop::option::of(path())).prop_map(|(root, value)| Step::Load { root, value }),
        3 => (0..ROOTS, path()).prop_map(|(root, original)| Step::Clone { root, original }),
        1 => (1..CLASSES, path()).prop_map(|(class, value)| Step::ClassRoot { class, value }),
        4 => Just(Step::Minor),
        1 => Just(Step::Full),
        2 => Just(Step::StartCycle),
        8 => (1..20_u32).prop_map(Step::Advance),
    ]
}

#[derive(Clone)]
struct Node {
    class: ClassId,
    len: usize,
    size: usize,
    /// Decides the lock bits, the primitive content, a mirror's class and a soft reference's age.
    seed: usize,
    /// The strong slots that are not null, by offset.
    slots: BTreeMap<usize, Id>,
    referent: Id,
    finalized: bool,
}

impl Node {
    fn is_reference(&self) -> bool {
        self.class >= SOFT
    }

    fn recently_used(&self) -> bool {
        self.seed & 8 != 0
    }

    fn mirrored_class(&self) -> usize {
        if self.class == MIRROR { self.seed % CLASSES } else { 0 }
    }

    fn slot(&self, choice: usize) -> Option<usize> {
        match self.class {
            NODE => Some([LEFT, RIGHT][choice % 2]),
            WIDE => Some(WIDE_SLOTS[choice % 4]),
            MIRROR => Some(MIRROR_FIELDS + 4 * (choice % (self.len + 1))),
            OBJECTS => (self.len > 0).then(|| ARRAY_DATA + 4 * (choice % self.len)),
            _ => self.is_reference().then_some(QUEUE),
        }
    }

    /// Some words without references, and what they hold.
    fn payload(&self) -> impl Iterator<Item = (usize, u64)> {
        let words = match self.class {
            NODE | WIDE => VALUE..VALUE + 8,
            MIRROR => self.size - 8..self.size,
            SOFT => TIMESTAMP..TIMESTAMP + 8,
            class if PRIMITIVES.contains(&class) => ARRAY_DATA..self.size,
            _ => 0..0,
        };
        words.rev().step_by(8 * (1 + self.len / 16)).map(|last_byte| match self.class {
            SOFT => (TIMESTAMP, if self.recently_used() { i64::MAX - 1 } else { i64::MIN }.cast_unsigned()),
            _ => (last_byte - 7, (self.seed ^ last_byte) as u64),
        })
    }
}

struct Model {
    world: World,
    nodes: BTreeMap<Id, Node>,
    roots: [Id; ROOTS],
    class_roots: [Id; CLASSES],
    stats: Stats,
}

impl Model {
    fn new(limit: usize, stress: u32) -> Self {
        let mut world = World::new(limit, stress);
        (world.roots.strong, world.roots.weak) = (vec![RawRef::NULL; ROOTS], vec![RawRef::NULL]);
        Self { world, nodes: BTreeMap::new(), roots: [0; ROOTS], class_roots: [0; CLASSES], stats: Stats::default() }
    }

    fn raw(&self, id: Id) -> RawRef {
        self.world.roots.weak[id]
    }

    fn obj(&self, id: Id) -> Option<Obj<'_>> {
        assert_eq!(self.raw(id).is_null(), id == 0, "reachable object {id} was collected");
        self.world.obj(self.raw(id))
    }

    fn follow(&self, (root, choices): &Path) -> Id {
        choices.iter().fold(self.roots[*root], |id, choice| match self.nodes.get(&id) {
            Some(node) if !node.slots.is_empty() => *node.slots.values().nth(choice % node.slots.len()).unwrap(),
            _ => id,
        })
    }

    fn set_root(&mut self, root: usize, id: Id) {
        (self.roots[root], self.world.roots.strong[root]) = (id, self.raw(id));
    }

    fn store(&mut self, holder: Id, choice: usize, value: Id) {
        let Some(offset) = self.nodes.get(&holder).and_then(|node| node.slot(choice)) else { return };
        self.obj(holder).unwrap().put_ref(offset, self.obj(value));
        let slots = &mut self.nodes.get_mut(&holder).unwrap().slots;
        if value == 0 {
            slots.remove(&offset)
        } else {
            slots.insert(offset, value)
        };
    }

    /// Allocates an object with nothing in it but its id and lock bits.
    fn allocate(&mut self, class: ClassId, len: usize, seed: usize) -> Option<Id> {
        let raw = self.world.allocate(class, len);
        if self.world.heap.stats() != self.stats {
            self.compare();
        }
        let object = self.world.obj(raw?).unwrap();
        let first_free = if class == MIRROR { MIRROR_STATICS } else { ARRAY_DATA };
        assert!((first_free..object.size()).step_by(8).all(|offset| object.get::<u64>(offset) == 0), "not zeroed");
        let id = self.world.roots.weak.len();
        assert_eq!(object.hash_word().swap(id as u32, Relaxed), 0);
        // SAFETY: at most the lock bits change.
        unsafe { object.header() }.fetch_or(seed as u32 & LOCK_BITS, Relaxed);
        let node =
            Node { class, len, size: object.size(), seed, slots: BTreeMap::new(), referent: 0, finalized: false };
        self.world.roots.weak.push(raw?);
        self.nodes.insert(id, node);
        Some(id)
    }

    fn run(&mut self, step: Step) -> Option<()> {
        match step {
            Step::New { class, len, root, holding, seed } => {
                let id = self.allocate(class, len, seed)?;
                let (object, node, held) = (self.obj(id).unwrap(), &self.nodes[&id], self.follow(&holding));
                node.payload().for_each(|(offset, value)| object.put(offset, value));
                if class == MIRROR {
                    object.put(MIRROR_CLASS, node.mirrored_class() as u32);
                }
                if node.is_reference() {
                    object.put_ref(REFERENT, self.obj(held));
                    self.nodes.get_mut(&id).unwrap().referent = held;
                } else {
                    self.store(id, 0, held);
                }
                self.set_root(root, id);
            }
            Step::Store { holder, slot, value } => {
                self.store(self.follow(&holder), slot, value.map_or(0, |path| self.follow(&path)));
            }
            Step::Load { root, value } => self.set_root(root, value.map_or(0, |path| self.follow(&path))),
            Step::Clone { root, original } => {
                let original = self.follow(&original);
                let node = self.nodes.get(&original).filter(|node| !node.is_reference())?.clone();
                let id = self.allocate(node.class, node.len, node.seed)?;
                // SAFETY: the two have one class and one size.
                unsafe { self.obj(id).unwrap().copy_body_from(self.obj(original).unwrap()) };
                self.nodes.insert(id, node);
                self.set_root(root, id);
            }
            Step::ClassRoot { class, value } => {
                self.class_roots[class] = self.follow(&value);
                self.world.roots.classes[class] = self.raw(self.class_roots[class]);
            }
            Step::Minor => {
                self.world.collect(Request::Allocate { bytes: 8 });
                self.compare();
            }
            Step::StartCycle => {
                self.world.collect(Request::Cycle { is_short_of_memory: false });
                self.compare();
            }
            Step::Advance(budget) => _ = self.world.step(budget),
            // A cycle that is given up may have cleared some references by its own rules.
            Step::Full if self.world.heap.stage() > Stage::Marking => {
                self.world.collect(Request::Full);
                self.compare();
            }
            Step::Full => {
                let expected = self.predict_full();
                self.world.collect(Request::Full);
                let pending = self.compare();
                assert_eq!((self.nodes.keys().copied().collect(), pending), expected);
            }
        }
        Some(())
    }

    /// Everything reachable from `work`, through the referents of the references that `passes` accepts.
    fn reach(&self, mut work: Vec<Id>, passes: impl Fn(Id, &Node) -> bool) -> BTreeSet<Id> {
        let mut reached = BTreeSet::new();
        while let Some(id) = work.pop() {
            if id != 0 && reached.insert(id) {
                let node = &self.nodes[&id];
                work.extend(node.slots.values());
                work.extend([self.class_roots[node.class.0 as usize], self.class_roots[node.mirrored_class()]]);
                work.extend((node.finalized || passes(id, node)).then_some(node.referent));
            }
        }
        reached
    }

    /// The objects that a full collection leaves, and the references that it makes pending.
    fn predict_full(&self) -> (BTreeSet<Id>, BTreeSet<Id>) {
        let strong = self.reach(self.roots.to_vec(), |_, node| node.class == SOFT && node.recently_used());
        let loses = |node: &Node, live: &BTreeSet<Id>| node.referent != 0 && !live.contains(&node.referent);
        let live =
            self.reach(strong.iter().copied().collect(), |id, node| node.class == FINAL || !strong.contains(&id));
        let pending = strong.iter().copied().filter(|id| {
            let node = &self.nodes[id];
            loses(node, if node.class == PHANTOM { &live } else { &strong })
        });
        (live.clone(), pending.collect())
    }

    /// Checks the heap against the graph after a collection, and adopts what the collection was free to decide.
    fn compare(&mut self) -> BTreeSet<Id> {
        self.stats = self.world.heap.stats();
        self.world.check().unwrap();
        let strong = self.reach(self.roots.to_vec(), |_, _| false);
        let id_of = |raw| self.world.obj(raw).unwrap().hash_word().load(Relaxed) as Id;
        let pending: BTreeSet<Id> = self.world.take_pending().into_iter().map(id_of).collect();
        for id in &pending {
            let node = self.nodes.get_mut(id).unwrap();
            assert!(node.referent != 0 && !node.finalized && !strong.contains(&node.referent), "{id} is pending");
            if node.class == FINAL { node.finalized = true } else { node.referent = 0 }
        }
        self.nodes.retain(|&id, _| !self.world.roots.weak[id].is_null());
        for (id, raw) in self.class_roots.iter_mut().zip(self.world.roots.classes) {
            *id = if raw.is_null() { 0 } else { *id };
        }

        assert!(strong.iter().all(|id| self.nodes.contains_key(id)));
        assert_eq!(self.world.roots.strong, self.roots.map(|id| self.raw(id)));
        assert_eq!(self.world.roots.classes, self.class_roots.map(|id| self.raw(id)));
        for (&id, node) in &self.nodes {
            let object = self.obj(id).unwrap();
            assert_eq!((object.class_id(), object.size()), (node.class, node.size));
            assert_eq!(object.hash_word().load(Relaxed) as Id, id);
            // SAFETY: at most the lock bits change.
            assert_eq!(unsafe { object.header() }.load(Relaxed) & LOCK_BITS, node.seed as u32 & LOCK_BITS);
            node.payload().for_each(|(offset, value)| assert_eq!(object.get::<u64>(offset), value));
            node.slots.iter().for_each(|(&offset, &target)| assert_eq!(object.get_ref(offset), self.obj(target)));
            let is_clearing = [Stage::ClearingWeak, Stage::ClearingPhantom].contains(&self.world.heap.stage());
            // Such a reference becomes pending only at the end of marking.
            if node.is_reference() && (!is_clearing || strong.contains(&node.referent)) {
                assert_eq!(object.get_ref(REFERENT), self.obj(node.referent));
                assert_eq!(object.get_ref(NEXT), node.finalized.then_some(object));
            }
        }
        assert!(self.world.heap.used() <= self.world.heap.committed());
        assert!(self.world.heap.committed() <= self.world.heap.limit());
        pending
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_heap_agrees_with_the_graph(
        limit in prop_oneof![Just(256 * KB), 256 * KB..MB, Just(64 * MB)],
        stress in prop_oneof![2 => Just(0), 1 => 1..5_u32],
        steps in prop::collection::vec(step(), 0..600),
    ) {
        let mut model = Model::new(limit, stress);
        for step in steps.into_iter().chain([Step::Full]) {
            model.run(step);
        }
    }
}
