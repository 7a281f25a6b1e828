//! A heap for one thread, with no unsafe interface.

use std::sync::atomic::Ordering::Relaxed;

use crate::claim::LocalClaim;
use crate::layout::{ARRAY_LENGTH, HEADER_SIZE, SLOT, array_size};
use crate::{
    ClassId, ClassRoots, Collected, Config, Heap, HeapError, Obj, Phase, Primitive, Progress, RawRef, Request, Roots,
    Shape, Stats, Tlab,
};

/// A [`Heap`] with its one allocation buffer and its roots. Whatever may collect takes it by `&mut`, which ends every
/// [`Obj`]:
///
/// ```compile_fail,E0502
/// # fn stale(heap: &mut ijen_heap::LocalHeap, root: &ijen_heap::LocalRoot) {
/// let object = heap.get(root);
/// heap.collect();
/// object.class_id();
/// # }
/// ```
pub struct LocalHeap {
    heap: Heap,
    tlab: Tlab,
    /// The object size of each class, indexed by its id minus one.
    sizes: Vec<Size>,
    roots: RootTable,
    _claim: LocalClaim,
}

/// Keeps an object of a [`LocalHeap`] alive until it is released.
#[derive(Debug)]
pub struct LocalRoot(usize);

#[derive(Clone, Copy)]
enum Size {
    Instance { bytes: usize },
    Array { element_shift: u8 },
}

#[derive(Default)]
struct RootTable {
    objects: Vec<RawRef>,
    free: Vec<usize>,
}

impl ClassRoots for RootTable {}

impl Roots for RootTable {
    fn strong(&mut self, _: Phase, visit: &mut dyn FnMut(&mut RawRef)) {
        for root in &mut self.objects {
            visit(root);
        }
    }

    fn weak(&mut self, _: Collected, _: &dyn Fn(RawRef) -> Option<RawRef>) {}
}

impl LocalHeap {
    /// Reserves addresses for a heap. It fails in a process that has a runtime.
    pub fn new(config: Config) -> Result<Self, HeapError> {
        let _claim = LocalClaim::new().ok_or(HeapError::ProcessClaimed)?;
        Ok(Self {
            heap: Heap::new(config)?,
            tlab: Tlab::default(),
            sizes: Vec::new(),
            roots: RootTable::default(),
            _claim,
        })
    }

    /// Makes a class of instances or arrays.
    ///
    /// # Panics
    /// If the shape is impossible, or is that of a mirror or a `java.lang.ref.Reference`, which need a runtime.
    pub fn define(&mut self, shape: Shape) -> ClassId {
        let size = match shape {
            Shape::Instance { size, .. } => Size::Instance { bytes: size as usize },
            Shape::PrimitiveArray { element_shift } => Size::Array { element_shift },
            Shape::ReferenceArray => Size::Array { element_shift: SLOT.ilog2() as u8 },
            Shape::Reference { .. } | Shape::Mirror { .. } => panic!("a local heap has only instances and arrays"),
        };
        let class = ClassId(self.sizes.len() as u32 + 1);
        // SAFETY: the id is new.
        unsafe { self.heap.define_shape(class, shape) };
        self.sizes.push(size);
        class
    }

    /// Allocates a zeroed object, collecting if need be; `None` if the heap is full. An instance ignores `length`.
    ///
    /// # Panics
    /// If this heap has not defined the class.
    pub fn allocate(&mut self, class: ClassId, length: u32) -> Option<LocalRoot> {
        let size = self.sizes[class.0 as usize - 1];
        let bytes = match size {
            Size::Instance { bytes } => bytes,
            Size::Array { element_shift } => array_size(length, element_shift),
        };
        // SAFETY: no other thread collects. With no thread of its own, a cycle gets all its steps here.
        while self.heap.needs_assistance() && unsafe { self.heap.step(&self.roots, Heap::STEP) } == Progress::Working {}
        // SAFETY: only `run_collector` collects, and the header is written before it can run again.
        let raw = unsafe { self.heap.allocate(&self.tlab, bytes) };
        let raw = raw.or_else(|| self.run_collector(Request::Allocate { bytes }))?;
        // SAFETY: the memory is new, and has the size of this class's objects.
        unsafe {
            let object = self.heap.obj(raw)?;
            object.header().store(class.header(), Relaxed);
            if let Size::Array { .. } = size {
                object.set(ARRAY_LENGTH, length);
            }
        }
        Some(self.add_root(raw))
    }

    /// Collects both generations.
    pub fn collect(&mut self) {
        self.run_collector(Request::Full);
    }

    fn run_collector(&mut self, request: Request) -> Option<RawRef> {
        self.tlab.reset();
        // SAFETY: `&mut self` has ended every `Obj`, so the table has all references from outside.
        unsafe { self.heap.collect(request, &mut self.roots) }.allocated
    }

    /// The object that a root of this heap keeps.
    pub fn get(&self, root: &LocalRoot) -> Obj<'_> {
        // SAFETY: the collector updates the table, and does not run while `self` is borrowed.
        unsafe { self.heap.obj(self.roots.objects[root.0]) }.expect("the root is another heap's")
    }

    /// Makes a root for what a reference field or element of a rooted object holds; `None` for null.
    pub fn follow(&mut self, root: &LocalRoot, offset: usize) -> Option<LocalRoot> {
        let raw = self.get(root).get_ref(offset)?.raw();
        Some(self.add_root(raw))
    }

    fn add_root(&mut self, raw: RawRef) -> LocalRoot {
        let Some(index) = self.roots.free.pop() else {
            self.roots.objects.push(raw);
            return LocalRoot(self.roots.objects.len() - 1);
        };
        self.roots.objects[index] = raw;
        LocalRoot(index)
    }

    /// Drops a root, so that its object can be collected.
    pub fn release(&mut self, root: LocalRoot) {
        self.roots.objects[root.0] = RawRef::NULL;
        self.roots.free.push(root.0);
    }

    /// Writes a primitive field of an instance.
    ///
    /// # Panics
    /// If the object has no such field.
    pub fn set<T: Primitive>(&self, root: &LocalRoot, offset: usize, value: T) {
        let object = self.get(root);
        assert!(object.has_field::<T>(offset) && offset >= HEADER_SIZE && !object.is_array(), "no field at {offset}");
        let mut words = (offset / SLOT * SLOT..offset + size_of::<T>()).step_by(SLOT);
        assert!(!words.any(|word| object.has_reference_at(word)), "{object:?} has a reference at {offset}");
        // SAFETY: it is in the instance, and overlaps no reference.
        unsafe { object.set(offset, value) };
    }

    /// Writes a reference field or element.
    ///
    /// # Panics
    /// If the object has no reference there.
    pub fn set_ref(&self, root: &LocalRoot, offset: usize, value: Option<&LocalRoot>) {
        let object = self.get(root);
        assert!(object.has_reference_at(offset), "{object:?} has no reference at {offset}");
        // SAFETY: it is a reference slot, and a local heap's slots have no types.
        unsafe { object.set_ref(offset, value.map(|value| self.get(value))) };
    }

    /// The bytes that objects take now.
    pub fn used(&self) -> usize {
        self.heap.used()
    }

    /// The counts and times of the collections so far.
    pub fn stats(&self) -> Stats {
        self.heap.stats()
    }
}
