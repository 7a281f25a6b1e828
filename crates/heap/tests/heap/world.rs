//! A tiny runtime for tests and benchmarks: some classes, one thread, and roots in vectors.

use std::num::NonZeroU32;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ijen_heap::layout::{ARRAY_LENGTH, array_size};
use ijen_heap::*;

pub const KB: usize = 1 << 10;
pub const MB: usize = 1 << 20;

pub const EMPTY: ClassId = ClassId(1);
/// Two references and a `u64`.
pub const NODE: ClassId = ClassId(2);
/// References on both sides of offset 256.
pub const WIDE: ClassId = ClassId(3);
pub const MIRROR: ClassId = ClassId(4);
pub const OBJECTS: ClassId = ClassId(5);
/// The primitive arrays, by element shift.
pub const PRIMITIVES: [ClassId; 4] = [ClassId(6), ClassId(7), ClassId(8), ClassId(9)];
pub const BYTES: ClassId = PRIMITIVES[0];
pub const SOFT: ClassId = ClassId(10);
pub const WEAK: ClassId = ClassId(11);
pub const FINAL: ClassId = ClassId(12);
pub const PHANTOM: ClassId = ClassId(13);
pub const CLASSES: usize = 14;

pub const LEFT: usize = 8;
pub const RIGHT: usize = 12;
pub const VALUE: usize = 16;
pub const WIDE_SLOTS: [usize; 4] = [8, 252, 256, 396];
pub const MIRROR_STATICS: usize = 24;
pub const REFERENT: usize = 8;
pub const QUEUE: usize = 12;
pub const NEXT: usize = 16;
pub const DISCOVERED: usize = 20;
pub const TIMESTAMP: usize = 24;

#[derive(Default)]
pub struct Tables {
    pub strong: Vec<RawRef>,
    /// Set to null when the object dies.
    pub weak: Vec<RawRef>,
    /// One root for each class id, set to null when the class and the object die.
    pub classes: [RawRef; CLASSES],
    /// The classes that markings have reported since the last full collection began.
    pub reported: Mutex<Vec<ClassId>>,
    pub pinned: Vec<RawRef>,
}

impl ClassRoots for Tables {
    fn class(&self, class: ClassId, mark: &mut dyn FnMut(RawRef)) {
        self.reported.lock().unwrap().push(class);
        mark(self.classes[class.0 as usize]);
    }
}

impl Roots for Tables {
    fn strong(&mut self, phase: Phase, visit: &mut dyn FnMut(&mut RawRef)) {
        self.strong.iter_mut().for_each(&mut *visit);
        match phase {
            Phase::Minor => self.classes.iter_mut().for_each(visit),
            Phase::Mark => self.reported.get_mut().unwrap().clear(),
            Phase::Remark | Phase::Update => {}
        }
    }

    fn pinned(&self) -> Vec<RawRef> {
        self.pinned.clone()
    }

    fn weak(&mut self, collected: Collected, forward: &dyn Fn(RawRef) -> Option<RawRef>) {
        for root in self.weak.iter_mut().chain(self.classes.iter_mut().filter(|_| collected != Collected::Young)) {
            *root = forward(*root).unwrap_or_default();
        }
    }
}

/// Checked stores. The classes of this runtime have no types.
pub trait Stores {
    fn put<T: Primitive>(self, offset: usize, value: T);
    fn put_ref(self, offset: usize, value: Option<Obj<'_>>);
    fn put_element(self, index: usize, value: Option<Obj<'_>>);
}

impl Stores for Obj<'_> {
    #[inline]
    fn put<T: Primitive>(self, offset: usize, value: T) {
        assert!(offset >= 8 && self.has_field::<T>(offset) && !self.has_reference_at(offset));
        // SAFETY: it is a primitive field.
        unsafe { self.set(offset, value) };
    }

    #[inline]
    fn put_ref(self, offset: usize, value: Option<Obj<'_>>) {
        assert!(self.has_reference_at(offset));
        // SAFETY: it is a reference field, and each test has one heap.
        unsafe { self.set_ref(offset, value) };
    }

    #[inline]
    fn put_element(self, index: usize, value: Option<Obj<'_>>) {
        // SAFETY: each test has one heap.
        unsafe { self.set_ref_element(index, value) };
    }
}

pub struct World {
    pub heap: Heap,
    pub tlab: Tlab,
    pub roots: Tables,
}

impl World {
    /// A `stress` of 0 means none.
    pub fn new(limit: usize, stress: u32) -> Self {
        Self::with(Config { limit, stress: NonZeroU32::new(stress), ..Self::config() })
    }

    /// A heap that does not depend on the machine's memory.
    pub fn config() -> Config {
        Config { soft_limit: Some(usize::MAX), ..Config::default() }
    }

    /// A heap that always prefers cycles, and whose pauses do as little for them as they can.
    pub fn concurrent(limit: usize) -> Self {
        Self::with(Config { limit, pause_goal: Duration::ZERO, ..Self::config() })
    }

    pub fn with(config: Config) -> Self {
        let heap = Heap::new(config).unwrap();
        if cfg!(miri) {
            // Counting the processors reads files, which Miri does not allow.
            heap.set_collector_threads(2.try_into().unwrap());
        }
        let offsets = |offsets: &[usize]| offsets.iter().map(|&offset| offset as u32).collect();
        // SAFETY: each id is defined once, before any object exists.
        let define = |class, shape| unsafe { heap.define_shape(class, shape) };
        define(EMPTY, Shape::Instance { size: 8, references: vec![] });
        define(NODE, Shape::Instance { size: 24, references: offsets(&[LEFT, RIGHT]) });
        define(WIDE, Shape::Instance { size: 400, references: offsets(&WIDE_SLOTS) });
        define(MIRROR, Shape::Mirror { size: MIRROR_STATICS as u32, references: offsets(&[MIRROR_FIELDS]) });
        define(OBJECTS, Shape::ReferenceArray);
        for (element_shift, class) in (0..).zip(PRIMITIVES) {
            define(class, Shape::PrimitiveArray { element_shift });
        }
        let [referent, discovered, next, timestamp] = [REFERENT, DISCOVERED, NEXT, TIMESTAMP].map(|at| at as u32);
        let fields = ReferenceFields { referent, discovered, next, timestamp };
        let strengths = [Strength::Soft, Strength::Weak, Strength::Final, Strength::Phantom];
        for (class, strength) in [SOFT, WEAK, FINAL, PHANTOM].into_iter().zip(strengths) {
            define(class, Shape::Reference { size: 32, references: offsets(&[QUEUE, NEXT]), strength, fields });
        }
        Self { heap, tlab: Tlab::default(), roots: Tables::default() }
    }

    #[inline]
    pub fn obj(&self, raw: RawRef) -> Option<Obj<'_>> {
        // SAFETY: tests pass current references, and collecting takes `&mut self`.
        unsafe { self.heap.obj(raw) }
    }

    #[inline]
    pub fn root(&self, index: usize) -> Obj<'_> {
        self.obj(self.roots.strong[index]).unwrap()
    }

    pub fn collect(&mut self, request: Request) -> Outcome {
        self.tlab.reset();
        // SAFETY: this is the only thread, and every reference that outlives the call is in the tables.
        unsafe { self.heap.collect(request, &mut self.roots) }
    }

    /// Does a step of the cycle.
    pub fn step(&self, budget: u32) -> Progress {
        // SAFETY: collecting takes `&mut self`.
        unsafe { self.heap.step(&self.roots, budget) }
    }

    /// Goes on with the cycle until it is at `stage` or over, and checks the heap after each pause.
    pub fn advance_to(&mut self, stage: Stage) {
        while ![stage, Stage::Idle].contains(&self.heap.stage()) {
            if self.step(Heap::STEP) == Progress::NeedsPause {
                self.collect(Request::Minor);
                self.check().unwrap();
            }
        }
    }

    pub fn start_cycle(&mut self) {
        self.advance_to(Stage::Idle);
        self.collect(Request::Cycle { is_short_of_memory: false });
    }

    pub fn run_cycle(&mut self) {
        self.start_cycle();
        self.advance_to(Stage::Idle);
    }

    /// Allocates an object with `len` elements or static references. `None` is out of memory.
    #[inline]
    pub fn allocate(&mut self, class: ClassId, len: usize) -> Option<RawRef> {
        let bytes = match class {
            EMPTY => 8,
            NODE => 24,
            WIDE => 400,
            MIRROR => (MIRROR_STATICS + 4 * len).next_multiple_of(8) + 8,
            OBJECTS => array_size(len as u32, 2),
            SOFT | WEAK | FINAL | PHANTOM => 32,
            _ => array_size(len as u32, (class.0 - BYTES.0) as u8),
        };
        let raw = self.tlab.bump((bytes / 8) as u32).or_else(|| self.allocate_slowly(bytes))?;
        let object = self.obj(raw).unwrap();
        // SAFETY: the object is new, and has the size of this class and length.
        unsafe {
            object.header().store(class.header(), Relaxed);
            if class == MIRROR {
                object.set(MIRROR_SIZE, bytes as u32);
                object.set(MIRROR_STATIC_REFERENCES, len as u32);
            } else if class == OBJECTS || PRIMITIVES.contains(&class) {
                object.set(ARRAY_LENGTH, len as u32);
            }
        }
        Some(raw)
    }

    #[cold]
    fn allocate_slowly(&mut self, bytes: usize) -> Option<RawRef> {
        while self.heap.needs_assistance() && self.step(Heap::STEP) == Progress::Working {}
        // SAFETY: this is the only thread.
        unsafe { self.heap.allocate(&self.tlab, bytes) }.or_else(|| self.collect(Request::Allocate { bytes }).allocated)
    }

    /// Allocates an object in a new strong root, and returns the root's index.
    #[inline]
    pub fn push(&mut self, class: ClassId, len: usize) -> usize {
        let object = self.allocate(class, len).expect("out of memory");
        self.roots.strong.push(object);
        self.roots.strong.len() - 1
    }

    pub fn check(&self) -> Result<Census, Corruption> {
        // SAFETY: this is the only thread.
        unsafe { self.heap.check(self.roots.strong.iter().chain(&self.roots.classes).copied()) }
    }

    /// Runs one collection of the given kind and checks the heap.
    pub fn run(&mut self, full: bool) -> Outcome {
        let outcome = self.collect(if full { Request::Full } else { Request::Allocate { bytes: 8 } });
        assert_eq!(outcome.collected == Collected::All, full);
        self.check().unwrap();
        outcome
    }

    /// Empties the pending list as the JDK's reference handler does, and returns it sorted.
    pub fn take_pending(&self) -> Vec<RawRef> {
        let first = self.obj(self.heap.take_pending_references());
        // SAFETY: the list holds references, which have that field.
        let list = std::iter::successors(first, |reference| unsafe { reference.swap_ref(DISCOVERED, None) });
        let mut list: Vec<_> = list.map(Obj::raw).collect();
        list.sort();
        list
    }
}
